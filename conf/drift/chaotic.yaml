# Independent uniform noise at every step.
_target_: tftrun.drift.signals.Jumps
amplitude: 0.8
