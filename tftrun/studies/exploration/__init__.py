"""Temporal Feedback Theory's causal information yield, and its unified objective."""

from tftrun.store.findings import Analysis, Findings
from tftrun.store.results import Results
from tftrun.studies.base import Study
from tftrun.studies.exploration import measure, prices, regimes, rules
from tftrun.studies.lab import Lab


class Exploration(Study):
    least_steps = 500  # the short horizon is a tenth of it

    def analyse(self, results: Results, lab: Lab) -> Findings:
        results = Results([*results, *lab.play(prices.short_horizon(lab))])
        findings = Findings(Analysis(title="Exploration by causal information"))
        for section in (
            rules.contest,
            prices.best_price,
            measure.sign,
            measure.references,
            rules.confirmation,
            regimes.estimation,
            regimes.proxy,
        ):
            section(results, findings)
        return findings
