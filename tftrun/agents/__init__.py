"""Agents. Most are a belief that holds an exploration rule."""
