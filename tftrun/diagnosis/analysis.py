"""The steps of a diagnosis, from a file that has been read to stored findings."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from tftrun.data.records import Log, Table
from tftrun.diagnosis import motion, wording
from tftrun.diagnosis.ciy import add_ciy
from tftrun.diagnosis.contest import add_learners
from tftrun.diagnosis.estimates import add_estimates
from tftrun.diagnosis.evidence import Evidence, has_too_few_events
from tftrun.diagnosis.log_evidence import LogEvidence
from tftrun.diagnosis.reading import Reading, describe_reading
from tftrun.diagnosis.recommendation import Recommendation, recommend
from tftrun.diagnosis.result import Diagnosis
from tftrun.diagnosis.standings import Standings, contenders, find_standings
from tftrun.diagnosis.table_evidence import TableEvidence
from tftrun.diagnosis.trials import Trials, try_learners
from tftrun.report.tables import readable
from tftrun.stats.intervals import Estimate
from tftrun.store.findings import Findings
from tftrun.study.session import Session

_LEADING_TABLES = ("estimates", "learners", "arms")
_MOST_PRINTED_ROWS = 20


class Analysis:
    """Analyses the data as it is made."""

    def __init__(
        self, session: Session, reading: Reading, randomised: bool, tries_learners: bool
    ) -> None:
        data, sign = reading.data, reading.sign
        self.session = session
        self.reading = reading
        self.findings = findings = Findings(f"Diagnosis of {reading.name}")

        evidence = LogEvidence(data, randomised) if isinstance(data, Log) else TableEvidence(data)
        self.evidence: Evidence = evidence
        with ThreadPoolExecutor(1) as thread:  # this process would only wait for its workers
            described = thread.submit(motion.describe, data, sign, findings)
            self.trials = try_learners(session, reading, evidence) if tries_learners else Trials()
        self.motion = described.result()
        add_learners(self.trials.learners, data.timeline, findings)

        self.standings: Standings | None = None
        if not evidence.obstacle and len(contenders(evidence)) > 1:
            latest = {change.arm: change.row - 1 for change in self.motion.changes}
            period = self.motion.main_period
            self.standings = find_standings(evidence, sign, period, list(latest.values()))
        self.estimates = add_estimates(evidence, self.standings, sign, findings)
        self.recommendation = recommend(reading, evidence, self.standings, self.trials)

        if isinstance(data, Table):
            _say_totals(data, sign, findings)
        elif not (evidence.obstacle or has_too_few_events(evidence)):
            add_ciy(data, findings)

    def finish(self) -> Diagnosis:
        """Store the findings, with the recommendation first."""
        findings = self.findings
        details = list(findings.analysis.summary)
        how_read = describe_reading(self.reading)
        next_steps = _next_steps(self.trials, self.recommendation, self.reading.sign)
        findings.analysis.summary = [self.recommendation.reason, *how_read, *next_steps, *details]
        findings.analysis.command = self.session.request.command
        captions = findings.analysis.captions
        leading = {name: captions[name] for name in _LEADING_TABLES if name in captions}
        findings.analysis.captions = leading | captions
        self.session.finish(findings)

        paragraphs = [
            "\n".join(how_read),
            self.recommendation.reason,
            *self._printed("estimates"),
            *self._printed("learners"),
            "\n".join(next_steps),
            "\n".join(["Details", *details]),
            *self._printed("arms"),
        ]
        return self._result([each for each in paragraphs if len(each)])

    def _printed(self, name: str) -> list[str | pd.DataFrame]:
        """A table as text, with its caption under it."""
        if name not in self.findings.analysis.captions:
            return []
        table = self.findings.tables[name].drop(columns="setting", errors="ignore")
        caption = self.findings.analysis.captions[name]
        if len(table) > _MOST_PRINTED_ROWS:
            caption += f" The report has all {len(table):,} rows."
        return [readable(table.head(_MOST_PRINTED_ROWS)), caption]

    def _result(self, paragraphs: list[str | pd.DataFrame]) -> Diagnosis:
        data = self.reading.data
        arm, learner, reason = self.recommendation
        rows = self.estimates.set_index("arm")
        return Diagnosis(
            shape=data.layout.shape,
            arms=data.arms,
            roles=dict(data.layout.roles),
            lower_is_better=self.reading.sign < 0,
            remarks=list(data.layout.remarks),
            recommendation={
                "arm": arm,
                "agent": learner.setting if learner else None,
                "reason": reason,
            },
            estimates={name: _estimates_of(rows.loc[name]) for name in data.arms},
            now=_now(self.evidence, self.standings) if self.standings else None,
            changes=[change._asdict() for change in self.motion.changes],
            periods=[period._asdict() for period in self.motion.periods],
            learners=[
                {
                    "name": each.name,
                    "setting": each.setting,
                    "gains": {arm: _as_dict(gain) for arm, gain in each.gains.items()},
                }
                for each in self.trials.learners
            ],
            tables=self.findings.tables,
            folder=self.session.request.out.resolve(),
            paragraphs=paragraphs,
        )


def _say_totals(table: Table, sign: int, findings: Findings) -> None:
    """Where every arm has a total. They are in the table's own terms."""
    if len(table.arms) < 2 or table.trials is not None or np.isnan(table.values).any():
        return
    best_of_rows = table.values.max(axis=1) if sign > 0 else table.values.min(axis=1)
    totals = table.values.sum(axis=0)
    best_arm = (sign * totals).argmax()
    findings.say(
        f"The best arm of each row totals {wording.total(best_of_rows.sum())}, and the best fixed "
        f"arm, {table.arms[best_arm]}, {wording.total(totals[best_arm])}. "
        "Some of that gap is noise."
    )


def _next_steps(trials: Trials, recommendation: Recommendation, sign: int) -> list[str]:
    lines = list(trials.remarks)
    if not trials.learners:
        return lines
    learner = recommendation.learner or trials.learners[0]
    direction = ", lower_is_better=True" if sign < 0 else ""
    call = f"tftrun.make_agent({learner.setting!r}, arms={trials.arms!r}{direction})"
    run = "To run it" if recommendation.learner else f"To run {learner.name} all the same"
    return [*lines, f"{run}: {call}", f"To repeat its test: {learner.command}"]


def _as_dict(estimate: Estimate) -> dict[str, float]:
    return dict(zip(("value", "low", "high"), map(float, estimate), strict=True))


def _estimates_of(row: pd.Series) -> dict[str, object]:
    def estimate(column: str) -> dict[str, float]:
        return _as_dict(Estimate(row[column], row[f"{column}_low"], row[f"{column}_high"]))

    if "doubly robust" not in row:
        return dict(estimate("value"))
    return {
        **estimate("value"),
        "doubly_robust": estimate("doubly robust"),
        "effective_size": float(row["effective size"]),
    }


def _now(evidence: Evidence, standings: Standings) -> dict[str, object]:
    names = evidence.arms
    return {
        "row": standings.start + 1,
        "time": evidence.timeline.label(standings.start),
        "leader": names[standings.leader],
        "values": {names[arm]: value for arm, value in standings.values.items()},
        "behind": {names[arm]: _as_dict(lead) for arm, lead in standings.leads.items()},
    }
