# A world that stands still.
_target_: tftrun.drift.signals.Still
