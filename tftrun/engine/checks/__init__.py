"""Tries a user's parts before their numbers are trusted. A check that fails raises `PartError`."""
