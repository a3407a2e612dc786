# The best of one posterior draw per arm.
_target_: tftrun.agents.explore.Thompson
