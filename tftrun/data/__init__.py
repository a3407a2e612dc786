"""Reads users' files as people really save them, and refuses what could be misread."""
