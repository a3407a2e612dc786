"""Environments: each maps a drift's path to a truth, and pays the agent from it."""
