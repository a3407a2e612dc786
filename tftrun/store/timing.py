"""How long a cell took to play. It differs each time, so no checksum or seal covers it."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from tftrun.store.files import json_bytes

TIMING_FILE = "timing.json"


class Timing(BaseModel, frozen=True):
    """timing.json: the CPU time of the agent, with the environment's and the metrics' steps."""

    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    steps: Annotated[int, Field(ge=1, lt=2**63)]
    """How many steps were timed, over all runs."""
    compiled: bool
    """Whether the agent ran compiled. It may have, in a cell whose drift did not."""
    in_lanes: bool = False
    """Whether several runs were played at once, and shared the time."""

    @property
    def seconds_per_step(self) -> float:
        return self.seconds / self.steps


def pooled(first: Timing | None, second: Timing | None) -> Timing | None:
    """The timing of two blocks together."""
    if first is None or second is None:
        return first or second
    return Timing(
        seconds=first.seconds + second.seconds,
        steps=first.steps + second.steps,
        compiled=first.compiled and second.compiled,
        in_lanes=first.in_lanes or second.in_lanes,
    )


def write_timing(folder: Path, timing: Timing) -> None:
    (folder / TIMING_FILE).write_bytes(json_bytes(timing.model_dump()))


def read_timing(folder: Path) -> Timing | None:
    """The timing in a cell's folder, or None if it has none or the file is damaged."""
    path = folder / TIMING_FILE
    try:
        return Timing.model_validate_json(path.read_bytes()) if path.is_file() else None
    except (OSError, ValidationError):
        return None
