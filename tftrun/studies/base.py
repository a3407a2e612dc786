"""The study interface."""

from tftrun.store.findings import Analysis, Findings
from tftrun.store.results import Results
from tftrun.studies.lab import Lab


class Study:
    """The analysis of a study's stages. The constructor takes the other keys of its YAML file."""

    least_steps = 1

    def objection(self, steps: int) -> str | None:
        """Why a command's own `steps` cannot test the claims, which makes them inconclusive."""
        if steps < self.least_steps:
            return f"The claims need runs of at least {self.least_steps:,} steps."
        return None

    def analyse(self, results: Results, lab: Lab) -> Findings:
        """Draw claims and figures from the stages. `lab` can play more cells that depend on them.

        By default a study claims nothing, and its report compares its cells.
        """
        return Findings(Analysis(title=f"Study: {lab.study}"))
