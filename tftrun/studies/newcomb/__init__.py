"""Project-Newcomb's experiments, and the infra-Bayesian agent that it set out to build."""

from tftrun.store.findings import Analysis, Findings
from tftrun.store.results import Results
from tftrun.studies.base import Study
from tftrun.studies.lab import Lab
from tftrun.studies.newcomb import classical, experimental, figures, infrabayes


class Newcomb(Study):
    least_steps = 1000  # the source's claims are about where agents stand at that step

    def analyse(self, results: Results, lab: Lab) -> Findings:
        findings = Findings(Analysis(title="Newcomb-like games"))
        for section in (
            figures.rewards,
            figures.single_runs,
            figures.end_points,
            classical.convergence,
            classical.spread,
            experimental.committed,
            experimental.cool_down,
            experimental.payoff_table,
            experimental.policy_regression,
            infrabayes.simplest_case,
            infrabayes.trap,
        ):
            section(results, findings)
        return findings
