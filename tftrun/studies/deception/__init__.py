"""Temporal Feedback Theory's query actions, and their adversarial mirror."""

from tftrun.store.findings import Analysis, Findings
from tftrun.store.results import Results
from tftrun.studies.base import Study
from tftrun.studies.deception import lies, queries, trust
from tftrun.studies.lab import Lab


class Deception(Study):
    least_steps = 2000  # the turncoat turns after step 1,000

    def analyse(self, results: Results, lab: Lab) -> Findings:
        findings = Findings(Analysis(title="Queries, trust and deception"))
        for section in (
            trust.over_time,
            trust.against_silence,
            trust.against_fixed_trust,
            queries.worth,
            queries.conditions,
            lies.injection,
            lies.jamming,
            lies.spiral,
        ):
            section(results, findings)
        return findings
