# Steady drift of rate·t, with a random sign.
_target_: tftrun.drift.signals.Linear
rate: 0.001
