# The best Gittins index.
_target_: tftrun.agents.information.Gittins
discount: 0.99
