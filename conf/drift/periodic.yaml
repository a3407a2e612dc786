# A sinusoid with a random phase.
_target_: tftrun.drift.signals.Periodic
period: 50
amplitude: 0.8
