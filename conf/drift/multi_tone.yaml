# The mean of several sinusoids.
_target_: tftrun.drift.signals.Tones
periods: [50, 18.5, 8.2]
amplitude: 0.8
