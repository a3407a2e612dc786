"""Tells what each column is for.

A role comes from a key, or from a name that the content confirms, or from content that allows one
reading only. Where two readings remain, the rule raises a `Doubt`.
"""
