"""The refusal of a file that could be read in more than one way."""

from collections.abc import Mapping


class Doubt(ValueError):
    """The message names the cause, and `settings` are options with which the file does read.

    They are those of the likeliest reading, by their names in `ReadOptions`, and are to be added
    to the options that the user gave. Whoever talks to the user makes a command of them.
    """

    def __init__(self, message: str, settings: Mapping[str, object]) -> None:
        super().__init__(message)
        self.settings = dict(settings)
