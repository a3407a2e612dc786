# The best Kullback–Leibler upper bound, for rewards in [0, 1].
_target_: tftrun.agents.explore.KullbackLeibler
c: 1.0
