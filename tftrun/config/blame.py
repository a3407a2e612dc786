"""Puts the name of the file that is at fault in front of an error."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tftrun.core.errors import InputError
from tftrun.core.files import portable

_SUBJECT = re.compile(r"(?:unknown key '|unknown group '|cannot read '|')?[+~]*([\w./-]+)")
"""A message about a key opens with it."""


@contextmanager
def naming_the_file(
    experiment: str, typed: Iterable[str], written: Mapping[str, Path]
) -> Iterator[None]:
    """Name the file that set the key, or else the experiment file, unless the key was typed."""
    try:
        yield
    except InputError as error:
        match = _SUBJECT.match(str(error))
        key = match[1] if match else ""
        if key in written and key not in typed:
            file = portable(written[key])
        else:
            file = "" if key in typed else experiment
        if not file or file in str(error):
            raise
        raise InputError(f"{file}: {error}") from error.__cause__
