"""Writes a report's files in place of the last report's. It replaces only our own files."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from tftrun.core.errors import InputError
from tftrun.core.files import file_digest
from tftrun.store.atomic import clear_scratch, locked, write_atomically, write_together
from tftrun.store.files import json_bytes

_RECORD = ".tftrun-report.json"
"""Lists the files of the last report, so that the next can tell them from a user's."""
_FOLDERS = ("figures", "tables")
_MOST_NAMED = 3

_Checksums = dict[str, list[str]]
"""For each file's name, the checksums that it may have if we wrote it."""


def write_files(out: Path, files: dict[str, bytes]) -> None:
    """Write these files, by their paths within `out`, and remove the rest of the last report."""
    new = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
    _check_existing(out, new)  # refuse before even the lock is made
    with locked(out):
        old = _check_existing(out, new)
        clear_scratch(out, *(out / folder for folder in _FOLDERS))
        # If the command is killed part of the way through, each file is either old or new.
        either = {name: old.get(name, []) + new.get(name, []) for name in old | new}
        write_atomically(out / _RECORD, json_bytes(either))
        write_together((out / name, content) for name, content in files.items())
        for name in old.keys() - new.keys():
            (out / name).unlink()
        write_atomically(out / _RECORD, json_bytes(new))


def _check_existing(out: Path, new: _Checksums) -> _Checksums:
    """Return the files that are as we left them. Refuse if another is in the way of a new one."""
    recorded = _read_record(out)
    paths = [out / "report.html", out / "report.tex"]
    for folder in _FOLDERS:
        paths += out.glob(f"{folder}/*")

    ours = {}
    in_the_way = []
    for path in filter(os.path.lexists, paths):
        name = path.relative_to(out).as_posix()
        expected = recorded.get(name, []) + new.get(name, [])
        checksum = file_digest(path) if expected and path.is_file() else None
        if checksum is not None and checksum in expected:
            ours[name] = [checksum]
        elif name in new:
            in_the_way.append(name)

    if in_the_way:
        named = ", ".join(sorted(in_the_way)[:_MOST_NAMED])
        if len(in_the_way) > _MOST_NAMED:
            named += f" and {len(in_the_way) - _MOST_NAMED} more"
        raise InputError(
            f"the report would replace files in {out} that tftrun did not write, or that were "
            f"edited since: {named}; move them, or give tftrun report another folder with --out"
        )
    return ours


def _read_record(out: Path) -> _Checksums:
    """A damaged record counts as empty."""
    if not (out / _RECORD).exists():
        return _earlier_release_files(out)
    with suppress(ValueError, TypeError, AttributeError):
        record = json.loads((out / _RECORD).read_bytes())
        return {name: list(checksums) for name, checksums in record.items()}
    return {}


def _earlier_release_files(out: Path) -> _Checksums:
    """Earlier releases kept no checksums, and listed each folder's files in `.written`."""
    ours = {}
    for folder in _FOLDERS:
        listing = out / folder / ".written"
        if not listing.is_file():
            continue
        names = listing.read_text().split()
        edited_after = listing.stat().st_mtime + 60
        for path in listing.parent.glob("*"):
            if path.name in names and path.stat().st_mtime <= edited_after:
                ours[path.relative_to(out).as_posix()] = [file_digest(path)]
    page = out / "report.html"
    if ours and page.is_file() and "· tftrun</title>".encode() in page.read_bytes():
        ours["report.html"] = [file_digest(page)]
    return ours
