"""The file of a saved agent: a line with its format and checksum, and then a zip archive.

The archive holds `state.json`, and a `.npy` file for each array that it refers to.
"""

import hashlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tftrun.core.errors import InputError
from tftrun.live.migrations import State, add_shortcuts, allow_for_contexts
from tftrun.store.atomic import write_atomically

FORMAT = 3
MIGRATIONS: dict[int, Callable[[State], State]] = {1: allow_for_contexts, 2: add_shortcuts}
"""By format, the step from it to the next. A change to the attributes of a built-in agent, or to
the keys of its constructor, needs a new format and a step here."""

_FIRST_LINE = re.compile(rb"tftrun-agent ([1-9]\d{0,8}) (\w*)\n")
_LONGEST_FIRST_LINE = 200
_ARRAY = "$array"


def write_state(path: Path, state: State) -> None:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def store_array(array: np.ndarray) -> dict[str, str]:
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w") as file:
                np.save(file, array, allow_pickle=False)
            return {_ARRAY: name}

        text = json.dumps(state, default=store_array, indent=1)
        with archive.open("state.json", "w") as file:  # unlike `writestr`, it records no time
            file.write(text.encode())
    content = packed.getvalue()
    first_line = f"tftrun-agent {FORMAT} {hashlib.sha256(content).hexdigest()}\n"
    write_atomically(path, first_line.encode() + content)


def read_state(path: Path) -> State:
    """In the present format, whichever it was written in."""
    version, content = _verified_content(path)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:

        def load_array(node: dict[str, Any]) -> object:
            if node.keys() != {_ARRAY}:
                return node
            return np.load(io.BytesIO(archive.read(node[_ARRAY])), allow_pickle=False)

        state = json.loads(archive.read("state.json"), object_hook=load_array)
    for older in range(version, FORMAT):
        state = MIGRATIONS[older](state)
    return state


@contextmanager
def refusing_damage() -> Iterator[None]:
    """For a file whose checksum is right, and whose content is not what `save` writes."""
    mismatches = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
    try:
        yield
    except InputError:
        raise
    except (*mismatches, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"it is damaged ({type(error).__name__}: {error})") from error


def _verified_content(path: Path) -> tuple[int, bytes]:
    try:
        with path.open("rb") as file:
            match = _FIRST_LINE.fullmatch(file.readline(_LONGEST_FIRST_LINE))
            content = file.read() if match else b""
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error
    if not match:
        raise InputError("it is not a saved agent, or its first line is damaged")
    version = int(match[1])
    if version > FORMAT:
        raise InputError(
            f"it has format {version}, and this tftrun reads up to {FORMAT}; upgrade tftrun"
        )
    if hashlib.sha256(content).hexdigest().encode() != match[2]:
        raise InputError("it is damaged or cut short: its checksum does not match")
    return version, content
