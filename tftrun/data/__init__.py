"""Reads users' tables as people really save them, and refuses what could be misread."""
