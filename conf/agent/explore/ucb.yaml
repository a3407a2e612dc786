# The best estimate + c·√(ln t / n).
_target_: tftrun.agents.explore.UpperConfidence
c: 1.0
