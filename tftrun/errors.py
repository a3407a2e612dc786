"""The errors that tftrun reports to its users, each as one line."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The request cannot be carried out as it stands. The command exits with 2."""


class RunError(RuntimeError):
    """Cells failed while running; all the others are stored. The command exits with 1."""

    def __init__(self, failures: list[str]) -> None:
        super().__init__("\n".join(failures))
        self.failures = failures


def suggestion(word: str, known: Iterable[str]) -> str:
    """Point from a mistyped word to the nearest known one, or else to all of them."""
    choices = sorted(known)
    if close := get_close_matches(word, choices, n=1, cutoff=0.7):
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(choices)}" if choices else "there are none to choose from"
