"""Says in one line why a block failed: the class, the line, the step and the run."""

import inspect
import re
from collections.abc import Sequence
from traceback import walk_tb
from types import CodeType

import numpy as np

from tftrun.core.arms import PolicyPart
from tftrun.core.errors import PolicyError
from tftrun.core.part import Part, is_built_in
from tftrun.engine.block import Block
from tftrun.engine.errors import PartError, PlayError, Position
from tftrun.engine.jit.layout import CompileError
from tftrun.engine.lines import Line
from tftrun.engine.parameters import classes_of
from tftrun.store.cell import Config
from tftrun.store.measurements import Measurements


def explain(block: Block, error: BaseException) -> str:
    """Why `block.play` raised."""
    config = block.config
    if isinstance(error, PartError):
        return with_classes(config, str(error))
    lacks_words = isinstance(error, PlayError) and not error.cause.args
    if block.compiled or (config.compile and lacks_words):
        # Compiled code keeps no traceback and formats no message, but its runs can be played again.
        run = error.position.run if isinstance(error, PlayError) else block.runs[0]
        error = _error_as_python(config, run) or error
    if isinstance(error, CompileError):
        names = ", ".join(_users_names(config)) or "the cell"
        return f"{names} does not compile: {_one_line(error)}. Run it with compile=false instead"
    return describe(error)


def describe(error: BaseException) -> str:
    """From the context that the error carries, and its traceback."""
    if not isinstance(error, PlayError):
        return _type_and_text(error)
    cause = error.cause
    if isinstance(cause, PolicyError) and cause.author:
        return _invalid_policy(cause, error.position)

    owners = _owners(error.parts)
    for frame, number in reversed(list(walk_tb(cause.__traceback__))):
        code = frame.f_code
        if code not in owners:
            continue
        if isinstance(cause, NotImplementedError) and not cause.args:
            return f"{owners[code]} must define {code.co_name}"
        line = Line(f"{owners[code]}.{code.co_name}", code.co_filename, number)
        return f"{line} raised {_type_and_text(cause)}, at {error.position}"
    return f"{_type_and_text(cause)}, at {error.position}"


def with_classes(config: Config, message: str) -> str:
    """The line may lie in a function or a base class, and the user must still learn which part."""
    names = _users_names(config)
    is_named = any(re.search(rf"\b{name}\b", message) for name in names)
    return message if is_named else f"with {' and '.join(names)}, {message}"


def not_finite(measured: Measurements, block: Block) -> str | None:
    """Name the first result that is NaN or infinite, if there is one."""
    for name, values in measured.rows[0].items():
        bad_runs = np.flatnonzero(~np.isfinite(values))
        if len(bad_runs) == 0:
            continue
        message = f"{name} is {values[bad_runs[0]]} in run {block.runs[bad_runs[0]]}"
        bad_steps = measured.steps[~np.isfinite(measured.mean).all(axis=1)]
        if len(bad_steps):
            message += f", by step {bad_steps[0]}"
        if suspects := _users_names(block.config):
            message += f"; check {', '.join(suspects)}"
        return message
    for point, curve in np.argwhere(~np.isfinite(measured.squares)):
        return f"the spread of {measured.curves[curve]} overflows at step {measured.steps[point]}"
    return None


def _error_as_python(config: Config, run: int) -> Exception | None:
    replay = Block(config.model_copy(update={"compile": False}), range(run, run + 1))
    try:
        replay.play()
    except Exception as error:
        return error
    return None


def _invalid_policy(error: PolicyError, position: Position) -> str:
    author = type(error.author)
    code = inspect.getattr_static(author, "policy").__code__
    line = Line(f"{author.__name__}.policy", code.co_filename, code.co_firstlineno)
    message = (
        f"{line} returned {_one_line(error.policy)} at {position}, which is not {error.wanted}"
    )
    if isinstance(error.policy, np.ndarray) and not error.policy.any():  # as `play_best` leaves it
        message += "; is a score NaN?"
    return message


def _owners(parts: Sequence[object]) -> dict[CodeType, str]:
    """For the code of each method, the name of the class of a part that has it."""
    own: dict[CodeType, str] = {}
    overridden: dict[CodeType, str] = {}
    for cls in (type(part) for part in parts if isinstance(part, Part)):
        for base in cls.__mro__:
            for name, member in vars(base).items():
                if inspect.isfunction(member) and base is not PolicyPart:  # it only passes calls on
                    methods = own if inspect.getattr_static(cls, name) is member else overridden
                    methods.setdefault(member.__code__, cls.__name__)
    return overridden | own


def _users_classes(config: Config) -> list[type]:
    return [cls for cls in classes_of(config) if not is_built_in(cls)]


def _users_names(config: Config) -> list[str]:
    return list(dict.fromkeys(cls.__name__ for cls in _users_classes(config)))


def _type_and_text(error: BaseException) -> str:
    return f"{type(error).__name__}: {_one_line(error)}"


def _one_line(value: object) -> str:
    return " ".join(str(value).split())[:200]
