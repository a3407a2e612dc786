# Sees the truth, and restarts at every change.
_target_: tftrun.agents.detectors.ChangeOracle
restart: local  # or global
