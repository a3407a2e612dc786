"""Keeps the folders of someone's machine out of a report, which gets shared."""

import re

_QUOTED_PATH = re.compile(
    r"""
    (?P<quote>['"])
    (?P<key>[\w.]+=)?
    /[^'"\n]*/              # the folders, which may hold spaces
    (?P<name>[^'"/\n]+)/?
    (?P=quote)
    """,
    re.VERBOSE,
)
_BARE_PATH = re.compile(
    r"""
    (?<![^\s='"(\[,:])      # at the start of a word or a value
    /(?:[^/\s'"]+/)+        # the folders
    (?P<name>[^/\s'"]+)
    """,
    re.VERBOSE,
)


def without_folders(text: str) -> str:
    """Shorten each absolute path to `…/` and its last name."""
    if "/" not in text:
        return text
    text = _QUOTED_PATH.sub(r"\g<quote>\g<key>…/\g<name>\g<quote>", text)
    return _BARE_PATH.sub(r"…/\g<name>", text)
