"""Imports the user's code, and records all that it reads, so that no result outlives an edit."""
