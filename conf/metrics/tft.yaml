# Mismatch, tracking error, gain, tempo, drift rate, persistence, CIY and sufficiency.
mismatch:
  _target_: tftrun.metrics.tft.Mismatch
persistence:
  _target_: tftrun.metrics.tft.Persistence
  critical: 1.0  # δ_critical: the RMS error that still counts as tracking
ciy:
  _target_: tftrun.metrics.tft.Distinctiveness
sufficiency:
  _target_: tftrun.metrics.tft.Sufficiency
