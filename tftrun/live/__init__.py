"""Bandit agents that run in a program of your own, with named arms and no horizon."""
