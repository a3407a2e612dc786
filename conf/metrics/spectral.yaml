# The drift's spectral entropy, unpredictability and budget.
spectral:
  _target_: tftrun.metrics.spectral.Spectral
