"""Dispatches subcommands, and turns every error into one line and an exit code."""

import argparse
import io
import os
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from tftrun.core.errors import InputError, RunError, suggestion
from tftrun.runners.collector import lasting_imports
from tftrun.runners.interrupts import interruptible

SUBCOMMANDS = {
    "diagnose": "diagnosing",
    "list": "listing",
    "report": "reporting",
    "verdicts": "verdicts",
}
"""The module of each. Only the one that is asked for is imported."""
CONFIG_DIR_FLAGS = ("--config-dir", "-cd")
_FILE = r"\.(?i:ya?ml)$"
_OWN_PARTS = re.compile(
    rf"^(--config-|-c[dnp])|{_FILE}|_target_|^\+*(env|drift|agent|metrics)[\w/]*=.*\w[.:]\w"
)
"""A word that may bring in the user's classes: a config folder, a file, or a class itself."""
_MOST_ALIKE = 12


class _Parser(argparse.ArgumentParser):
    """Raises `InputError`, where argparse would print its usage and exit."""

    def __init__(self, prog: str, description: str | None) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, None, description, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def main(argv: Sequence[str] | None = None) -> int:
    """Carry out a command, by default that of `sys.argv`, and return its exit code."""
    if argv is None:
        _restart_with_fixed_hash_seed()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack ±, or a user's accents
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with interruptible():
            code = _dispatch(list(sys.argv[1:] if argv is None else argv))
            sys.stdout.flush()
            return code
    except InputError as error:
        return _print_errors([" ".join(str(error).splitlines())], 2)
    except RunError as error:
        return _print_errors(_by_cause(error.failures), 1)
    except KeyboardInterrupt:
        message = (
            "interrupted; finished cells and saved runs are kept, and the same command resumes"
        )
        return _print_errors([message], 130)
    except BrokenPipeError:  # the reader has left, as `head` does; Python flushes again on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _print_errors([f"{place}{error.strerror or error}; finished cells are kept"], 1)
    return 0


def _restart_with_fixed_hash_seed() -> None:
    """A user's loop over a set of strings must take the same order in every process."""
    has_own_parts = any(map(_OWN_PARTS.search, sys.argv[1:]))
    is_the_program = Path(sys.argv[0]).stem in ("tftrun", "__main__")
    is_being_debugged = sys.gettrace() is not None
    can_restart = os.name == "posix" and is_the_program and not is_being_debugged
    if has_own_parts and can_restart and "PYTHONHASHSEED" not in os.environ:
        words = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, words, os.environ | {"PYTHONHASHSEED": "0"})


def _dispatch(words: list[str]) -> int:
    subcommand = _pop_subcommand(words)
    name = f"tftrun {subcommand}" if subcommand else "tftrun"
    module = SUBCOMMANDS[subcommand] if subcommand else "running"
    with lasting_imports():
        command = import_module(f"tftrun.cli.{module}")
    parser = _Parser(name, command.__doc__)
    command.add_arguments(parser)
    return command.main(parser.parse_intermixed_args(words)) or 0


def _pop_subcommand(words: list[str]) -> str | None:
    """Remove and return the subcommand, if there is one. Only `--config-dir DIR` may precede it."""
    index = 0
    while index < len(words) and words[index] in CONFIG_DIR_FLAGS:
        index += 2
    word = words[index] if index < len(words) else ""
    is_flag_or_override = "=" in word or word.startswith(("-", "+", "~"))
    if not word or is_flag_or_override or re.search(_FILE, word):
        return None
    if word not in SUBCOMMANDS:
        hint = suggestion(word, SUBCOMMANDS)
        raise InputError(f"'{word}' is not a subcommand, a .yaml file or key=value; {hint}")
    return words.pop(index)


def _by_cause(failures: Sequence[str]) -> list[str]:
    """A line for each failed cell. Many that share a cause, as in a tuning grid, get one."""
    groups = defaultdict(list)
    for failure in failures:
        _, _, cause = failure.partition(": ")
        groups[cause or failure].append(failure)
    lines = []
    for alike in groups.values():
        if len(alike) > _MOST_ALIKE:
            lines.append(f"{len(alike)} cells failed alike, the first of them: {alike[0]}")
        else:
            lines += [f"cell failed: {failure}" for failure in alike]
    return lines


def _print_errors(lines: list[str], code: int) -> int:
    for line in lines:
        print(f"tftrun: {line}", file=sys.stderr)
    return code
