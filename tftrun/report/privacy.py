"""Keeps the folders of someone's machine out of a report, which gets shared."""

import re

QUOTED = re.compile(r"""(['"])([\w.]+=)?/[^'"\n]*/([^'"/\n]+)/?\1""")
BARE = re.compile(r"""(?<![^\s='"(\[,:])/(?:[^/\s'"]+/)+([^/\s'"]+)""")


def without_folders(text: str) -> str:
    """Each absolute path as `…/` and its last name."""
    return BARE.sub(r"…/\1", QUOTED.sub(r"\1\2…/\3\1", text))
