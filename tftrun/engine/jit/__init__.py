"""Everything that knows about numba. Nobody who writes a part needs to read it."""
