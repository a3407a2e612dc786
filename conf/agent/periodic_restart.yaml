# Replans on the latest kernel at fixed intervals.
_target_: tftrun.agents.planners.PeriodicRestart
period: 10
epsilon: 0.0
