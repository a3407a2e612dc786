"""Temporal Feedback Theory's worked example: Q-learning on four arms that walk."""

from tftrun.store.findings import Analysis, Findings
from tftrun.store.results import Results
from tftrun.studies.base import Study
from tftrun.studies.lab import Lab
from tftrun.studies.tracking import agents, gain, persistence


class Tracking(Study):
    least_steps = 2000  # five time constants of the slowest tempo tested, before measuring begins

    def analyse(self, results: Results, lab: Lab) -> Findings:
        findings = Findings(Analysis(title="Tracking a drifting bandit"))
        for section in (
            persistence.at_the_source_setting,
            persistence.two_rules,
            persistence.boundary_map,
            gain.mismatch_split,
            gain.best_fixed_gain,
            gain.uncertainty_ratio,
            persistence.remedies,
            agents.concentration,
            agents.aggregate_tempo,
            agents.model_based,
            gain.source_arithmetic,
        ):
            section(results, findings)
        return findings
