"""Diagnoses a file or a frame. The command line goes through it too."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tftrun.config.hydra_adapter import as_override_value
from tftrun.config.request import Request
from tftrun.core.errors import InputError, suggestion
from tftrun.core.files import portable
from tftrun.data.doubt import Doubt
from tftrun.data.options import as_arguments, as_overrides, with_python_keys
from tftrun.diagnosis.analysis import Analysis
from tftrun.diagnosis.reading import ENV_KEYS, RUN_KEYS, read, replay_of
from tftrun.diagnosis.result import Diagnosis
from tftrun.runners.capacity import usable_cores
from tftrun.runners.execute import Progress, Tally
from tftrun.runners.interrupts import interruptible
from tftrun.runners.pool import Pool
from tftrun.store.folder import prepare_folder
from tftrun.study.session import Session

_STUDY = "diagnose"
"""A diagnosis is stored as a study of this name."""
_WORKERS = 2
"""One plays `auto`, and one the rest. More would take memory, and save little time."""


def diagnose(
    data: pd.DataFrame | str | Path,
    *,
    randomised: bool = False,
    learners: bool = True,
    **keys: object,
) -> Diagnosis:
    """Say which arm of a table or a log is best now, how the arms drift, and which learner to run.

    Parameters
    ----------
    data : DataFrame, str or Path
        A frame, or a file as `tftrun diagnose` takes it.
    randomised : bool, default False
        Whether the actions of a log without propensities were drawn at random.
    learners : bool, default True
        Whether to tune and test learners, which takes most of the time.
    **keys
        The keys of `env=replay` without "env.", such as `time="day"` or `lower_is_better=True`;
        and `seed`, `workers` and `out`.

    Raises
    ------
    InputError
        If the data cannot be read, or could be read in two ways. It names the keys to add.

    Examples
    --------
    >>> import pandas as pd, tftrun
    >>> counts = pd.DataFrame({"page": ["old", "new"], "seen": 1000, "sales": [50, 90]})
    >>> found = tftrun.diagnose(counts, arm="page", trials="seen", reward="sales")
    >>> found.shape, found.recommendation["arm"]
    ('counts', 'new')
    """
    if not isinstance(data, pd.DataFrame | str | os.PathLike):
        raise InputError(f"diagnose takes a DataFrame or a path, not a {type(data).__name__}")
    for key in keys.keys() - {*ENV_KEYS, *RUN_KEYS}:
        known = [*ENV_KEYS, *RUN_KEYS, "randomised", "learners"]
        raise InputError(f"diagnose has no key '{key}'; {suggestion(key, known)}")
    if isinstance(keys.get("out"), os.PathLike):
        keys["out"] = str(keys["out"])
    overrides = as_overrides({key: keys[key] for key in keys if key in ENV_KEYS})
    overrides += [f"{key}={as_override_value(keys[key])}" for key in keys if key in RUN_KEYS]

    source = data if isinstance(data, pd.DataFrame) else os.fspath(data)
    try:
        with interruptible(exits=False):
            return carry_out(source, overrides, randomised, learners, Progress())
    except Doubt as doubt:
        message, arguments = with_python_keys(str(doubt)), as_arguments(doubt.settings)
        raise InputError(f"{message} To read it so, add {arguments}") from None


def carry_out(
    source: str | pd.DataFrame,
    overrides: Sequence[str],
    randomised: bool,
    learners: bool,
    progress: Progress,
) -> Diagnosis:
    """Store the findings in a results folder. Raises `Doubt` if more keys are needed."""
    reading = read(source, overrides)
    if randomised and reading.data.layout.shape not in ("log", "counts"):
        raise InputError(f"--randomised is for a log, and {reading.name} is a table; drop it")

    words = [*replay_of(reading.file or "frame"), f"out={reading.default_out()}", *overrides]
    request = Request(words, may_sweep=False)
    shown = portable(reading.file) if reading.file else "FRAME"
    request.words = ["tftrun", "diagnose", shown, *reading.settings, *flags(randomised, learners)]
    if "workers" not in request.settings:
        request.runner = Pool(min(_WORKERS, usable_cores()))
    prepare_folder(request.out, [_STUDY])
    with request.runner:
        session = Session(request, progress, Tally(), _STUDY)
        return Analysis(session, reading, randomised, learners).finish()


def flags(randomised: bool, learners: bool) -> list[str]:
    """These arguments, as the command takes them."""
    given = {"--randomised": randomised, "--no-learners": not learners}
    return [flag for flag in given if given[flag]]
