# A uniform level, redrawn at random steps.
_target_: tftrun.drift.signals.Jumps
rate: 0.05
amplitude: 0.8
