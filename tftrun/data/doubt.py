"""The refusal of a file that could be read in more than one way."""

from collections.abc import Mapping


class Doubt(ValueError):
    """The message names the cause, and `settings` are options with which the file does read.

    They are those of the likeliest reading, by their names in `ReadOptions`, and are to be added
    to the options that the user gave, in place of any of the same name. Whoever talks to the user
    makes a command of them. `reading` ends the sentence "The suggested settings…".
    """

    def __init__(self, message: str, settings: Mapping[str, object], reading: str = "") -> None:
        super().__init__(f"{message}. The suggested settings {reading}." if reading else message)
        self.cause = message
        self.settings = dict(settings)

    def __reduce__(self) -> tuple[type, tuple[str, dict[str, object]]]:
        return Doubt, (str(self), self.settings)
