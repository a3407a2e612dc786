"""Spectral Drift Entropy (Shah 2025): its key results and theory, under each reading of it."""

from tftrun.store.findings import Findings
from tftrun.store.results import Results
from tftrun.studies.base import Study
from tftrun.studies.lab import Lab
from tftrun.studies.sde import agents, headline, robustness, stages, theory


class SpectralDrift(Study):
    title = "Spectral Drift Entropy"
    sections = (
        headline.key_results,
        headline.curves,
        robustness.orderings,
        robustness.thresholds,
        theory.error_bound,
        theory.separation,
        theory.predictability,
        theory.orthogonality,
        agents.one_setting,
        agents.spectral_term,
        agents.forecasting,
        robustness.documents,
    )
    least_steps = 100  # two periods of the slow sinusoid

    def __init__(self, drifts: dict[str, str]) -> None:
        self.drifts = drifts

    def analyse(self, results: Results, lab: Lab) -> Findings:
        further = stages.dependent(results.stage("model"), self.drifts, lab)
        return super().analyse(Results([*results, *lab.play(further)]), lab)
