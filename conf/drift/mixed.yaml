# A sinusoid blended with uniform noise.
_target_: tftrun.drift.signals.Mixed
period: 50
noise: 0.25
amplitude: 0.8
