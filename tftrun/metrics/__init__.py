"""Metrics: what is measured at each step, against the truth."""
