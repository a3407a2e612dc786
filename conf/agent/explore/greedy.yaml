# The best estimate.
_target_: tftrun.agents.explore.Greedy
