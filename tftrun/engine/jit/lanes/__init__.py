"""Plays several runs at once, one in each lane of the processor's vectors.

The methods of built-in parts are read as they stand, and each number in them becomes a vector.
Where runs part ways at an `if` or a loop, a mask says which lanes a statement applies to. Every
lane gets, bit for bit, the numbers that the scalar kernel gives its run.

`census.py` lists what the parts hold, `translator.py` turns their source into vector code, and
`kernel.py` compiles and calls that. Source beyond a plain subset is left to the scalar kernel.
"""

LANES = 8
"""The floats in the widest vector that processors have. More lanes are no quicker."""


class UnsupportedError(Exception):
    """The parts hold or do something that has no version in lanes."""
