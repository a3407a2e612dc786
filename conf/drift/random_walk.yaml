# Gaussian steps of variance q.
_target_: tftrun.drift.signals.RandomWalk
q: 0.01
amplitude: null  # if given, the walk is reflected at ± this
