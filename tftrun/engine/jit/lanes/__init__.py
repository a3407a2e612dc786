"""Plays several runs at once, one in each lane of the processor's vectors.

The methods of built-in parts are read as they stand, and each number in them becomes a vector.
Where runs part ways at an `if` or a loop, a mask says which lanes a statement applies to. Every
lane gets, bit for bit, the numbers that the scalar kernel gives its run.

Start at `kernel.py`, which compiles and calls the result. `statements.py` and `expressions.py` read
the source, `library.py` and `draws.py` list what it may call, and `census.py` and `state.py` place
what the parts hold. Source beyond that plain subset is left to the scalar kernel.
"""

LANES = 8
"""The floats in the widest vector that processors have. More lanes are no quicker."""


class UnsupportedError(Exception):
    """The parts hold or do something that has no version in lanes."""
