"""The causal information yield of each arm of a randomised log."""

import numpy as np

from tftrun.data.records import Log
from tftrun.families.information.identification import GateError, estimate_ciy
from tftrun.store.findings import Findings

_MOST_ROWS_BY_ARMS = 2_000_000
"""A longer log is sampled, since the gate's checks hold a value for each row and arm."""


def add_ciy(log: Log, findings: Findings) -> None:
    """Add it to the table "arms", or say why the log has none."""
    total = len(log.values)
    size = min(total, _MOST_ROWS_BY_ARMS // len(log.arms))
    rows = np.sort(np.random.default_rng(0).choice(total, size, replace=False))
    actions = np.array(log.arms)[log.actions[rows]]
    propensities = None if log.propensities is None else log.propensities[rows]
    try:
        ciy = estimate_ciy(actions, log.values[rows], "A", propensities=propensities)
    except GateError as error:
        findings.say(f"Causal information yield (CIY) is not estimated: {error}.")
        return
    arms = findings.tables["arms"]
    arms["CIY"] = arms["arm"].map(dict(zip(np.unique(actions), ciy.values, strict=True)))
    sample = f", from a sample of {size:,} rows" if size < total else ""
    findings.say(
        f"Causal information yield (CIY) against the logged policy is {ciy.values.min():.3g} to "
        f"{ciy.values.max():.3g} nats{sample}."
    )
