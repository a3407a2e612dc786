"""Turns Hydra overrides into validated cells."""
