"""Plays cells: the loop, its compilation, the random streams and the process pool."""
