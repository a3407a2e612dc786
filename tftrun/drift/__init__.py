"""Signals that move a world. A drift knows neither environment nor agent."""
