# The best estimate + width posterior deviations.
_target_: tftrun.agents.explore.Credible
width: 2.0
