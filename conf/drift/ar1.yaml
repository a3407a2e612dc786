# A first-order autoregression, clipped to the amplitude.
_target_: tftrun.drift.signals.Autoregressive
correlation: 0.8
amplitude: 0.8
