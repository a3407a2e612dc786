"""Decides whether learners can be tried on a file, and gives them a table to play."""

import io
from typing import NamedTuple

import numpy as np
import pandas as pd

from tftrun.core.files import portable
from tftrun.core.types import Array
from tftrun.data.options import as_overrides
from tftrun.diagnosis.contest import LEAST_STEPS, Learner, Steps, hold_contest
from tftrun.diagnosis.evidence import Evidence, current_arms, has_too_few_events
from tftrun.diagnosis.log_evidence import LogEvidence
from tftrun.diagnosis.reading import Reading, replay_of
from tftrun.diagnosis.rejection import rounds
from tftrun.diagnosis.standings import contenders
from tftrun.store.atomic import write_atomically
from tftrun.study.session import Session

_MOST_STEPS = 200_000
_MOST_REREAD = 2_000_000
"""Workers get a copy of a table with more values, which is quicker and smaller to read."""


class Trials(NamedTuple):
    learners: list[Learner] = []
    """The best first."""
    arms: list[str] = []
    """Those that are still on offer, for a learner to run on."""
    remarks: list[str] = []
    """Why none was tried, or what to bear in mind."""


def try_learners(session: Session, reading: Reading, evidence: Evidence) -> Trials:
    data = reading.data
    arms = contenders(evidence)
    if evidence.obstacle or len(arms) < 2 or has_too_few_events(evidence):
        return Trials()
    if data.layout.shape == "counts":
        return Trials(remarks=["No learner was tried, since counts do not show single trials."])

    remarks = []
    if isinstance(evidence, LogEvidence):
        steps = rounds(evidence, arms, reading.seed)
        remarks.append(
            f"Learners were replayed by rejection, which gave {len(steps.rows):,} steps from "
            f"{len(data.values):,} rows. That thins their view of the drift, so a longer memory "
            "may suit them better live."
        )
    else:
        steps = Steps(data.arms, np.arange(len(data.values)), data.values)
    if len(steps.rows) < LEAST_STEPS:
        lack = f"the data give {len(steps.rows):,} of the {LEAST_STEPS} steps needed"
        return Trials(remarks=[f"No learner was tried: {lack}."])
    if len(steps.rows) > _MOST_STEPS:
        steps = steps.last(_MOST_STEPS)
        remarks.append(f"The learners' two halves are those of the last {_MOST_STEPS:,} steps.")

    is_the_file = reading.file and steps.values is data.values and data.values.size <= _MOST_REREAD
    world = reading.world if is_the_file else _stored(steps.values, reading, session)
    on_offer = [data.arms[arm] for arm in current_arms(evidence)]
    return Trials(hold_contest(session, world, steps, reading.sign), on_offer, remarks)


def _stored(values: Array, reading: Reading, session: Session) -> list[str]:
    """Put the rewards, and nothing else of the user's, where workers can replay them."""
    path = session.request.out / "studies" / str(session.study) / "replayed.parquet"
    columns = [f"a{number}" for number in range(1, values.shape[1] + 1)]
    content = io.BytesIO()
    pd.DataFrame(values, columns=columns).to_parquet(content, index=False, use_dictionary=False)
    write_atomically(path, content.getvalue())

    keys: dict[str, object] = {"time": False, "columns": columns}
    if np.isnan(values).any():
        keys["missing"] = "unavailable"
    if reading.sign < 0:
        keys["lower_is_better"] = True
    seed = [f"seed={reading.seed}"] if reading.seed else []
    return [*replay_of(portable(path)), *as_overrides(keys), *seed]
