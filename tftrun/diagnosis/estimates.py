"""The table of the arms' values, from which the recommendation follows."""

import math

import pandas as pd

from tftrun.diagnosis.evidence import Evidence
from tftrun.diagnosis.standings import GAP_LEVEL, Standings
from tftrun.stats.intervals import Estimate
from tftrun.store.findings import Findings

_NO_GAP = Estimate(math.nan, math.nan, math.nan)


def add_estimates(
    evidence: Evidence, standings: Standings | None, sign: int, findings: Findings
) -> pd.DataFrame:
    """A row for each arm, the best first."""
    rows = [_row(evidence, standings, arm) for arm in range(len(evidence.arms))]
    table = pd.DataFrame(rows)
    now = pd.Series(standings.values if standings else {}, dtype=float)
    ranking = sign * table[["value"]].assign(now=now)
    best_first = ranking.sort_values(["now", "value"], ascending=False, kind="stable").index
    if not table["offered"].any():
        table = table.drop(columns="offered")

    caption = f'"Value" is the mean of all rows, with a 95% interval. {evidence.method}'
    if standings:
        when = rows_that_count(evidence, standings)
        now_is = f'"Now" is the mean {when}. ' if standings.start else ""
        behind_is = f'"Behind" is the gap to the first arm, with a {GAP_LEVEL:.0%} interval.'
        caption = f"{now_is}{behind_is} {caption}"
    return findings.table("estimates", table.loc[best_first].reset_index(drop=True), caption)


def rows_that_count(evidence: Evidence, standings: Standings) -> str:
    """Such as "over the last 40 rows, from 2024-03-01"."""
    rows = len(evidence.timeline.times) - standings.start
    if standings.start == 0:
        return "over the whole file"
    return f"over the last {rows:,} rows, from {evidence.timeline.label(standings.start)}"


def _row(evidence: Evidence, standings: Standings | None, arm: int) -> dict[str, object]:
    """The columns that decide come first."""
    now: dict[str, object] = {}
    whole = evidence.value(arm).columns("value")
    if standings and standings.start:
        now["now"] = standings.values.get(arm, math.nan)
    behind = standings.leads.get(arm, _NO_GAP).columns("behind") if standings else {}
    leading = now | behind | whole if now else whole | behind
    offered = _when_offered(evidence, arm)
    return {"arm": evidence.arms[arm], **leading, **evidence.details(arm), "offered": offered}


def _when_offered(evidence: Evidence, arm: int) -> str:
    """Nothing, for an arm that is there from the first row to the last."""
    start, stop, _ = evidence.spans[arm]
    timeline = evidence.timeline
    limits = []
    if start > 0:
        limits.append(f"since {timeline.label(start)}")
    if stop < len(timeline.times):
        limits.append(f"until {timeline.label(stop - 1)}")
    return " ".join(limits)
