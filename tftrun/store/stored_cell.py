"""One finished cell, read from its folder."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tftrun.core.errors import InputError
from tftrun.stats.intervals import Estimate, Sample, pooled_sample, t_radius
from tftrun.store.cell import settings
from tftrun.store.cell_folder import cell_folder, read_summary
from tftrun.store.manifest import Entry
from tftrun.store.migrations import with_delay_keys
from tftrun.store.parquet import read_table


class StoredCell:
    """One finished cell: an agent in a world, played for many runs.

    Get one from `Results`, by iterating or with `one`. `cell["agent.alpha"]` is a setting. The
    tables are read from disk when they are first used.

    Parameters
    ----------
    out : Path
        The results folder.
    entry : Entry
        The cell's entry in that folder's manifest: its `id`, `study`, `stage` and swept `axes`.

    Attributes
    ----------
    folder : Path
        Where the cell's files are.
    settings : dict
        Its whole config, with keys as on the command line.
    summary : Summary
        The content of its summary.json.

    Examples
    --------
    >>> import tftrun
    >>> cell = tftrun.run(
    ...     "env.means=[0,1] agent=constant agent.policy=[1,0]"
    ...     " runs=3 steps=10 compile=false workers=1"
    ... ).one()
    >>> cell.agent, cell["agent.policy"], cell.estimate("regret").mean
    ('constant', [1.0, 0.0], 10.0)
    >>> cell.runs.regret.tolist()
    [10.0, 10.0, 10.0]
    """

    def __init__(self, out: Path, entry: Entry) -> None:
        self.out = out
        self.entry = entry
        self.folder = cell_folder(out, entry.id)
        self.summary = read_summary(self.folder)
        self.settings = settings(with_delay_keys(self.summary.config))

    @property
    def agent(self) -> str:
        """The study's name for the agent, or else its option, such as "kalman"."""
        return self.entry.agent_name(self.settings)

    @property
    def world(self) -> str:
        """The study's name for the world, or else its options, such as "env=bandit drift=none"."""
        return self.entry.world_name(self.settings)

    @property
    def caveat(self) -> str:
        """The warnings that its parts declare, in brackets, to follow the cell's name."""
        return "".join(f" ({caveat})" for caveat in self.summary.caveats)

    def __getitem__(self, key: str) -> Any:
        return self.settings[key]

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run: `run`, and a column for each metric."""
        return read_table(self.folder / "runs.parquet")

    @property
    def curves(self) -> pd.DataFrame:
        """A row for each `step` and `metric`, with the `mean`, `std` and `sem` over runs."""
        return read_table(self.folder / "curves.parquet")

    @property
    def traces(self) -> pd.DataFrame:
        """The curves of the first few runs: `run`, `step`, `metric` and `value`."""
        return read_table(self.folder / "traces.parquet")

    @property
    def steps(self) -> pd.DataFrame:
        """With `log=N`, the first N runs: `run`, `step`, `action`, `reward` and `propensity`."""
        if "steps" not in self.summary.checksums:
            raise InputError(f"{self.entry.label} kept no steps; play it with log=N for N runs")
        return read_table(self.folder / "steps.parquet")

    def estimate(self, metric: str) -> Estimate:
        """Return a metric's mean over runs, with its 95% interval.

        Parameters
        ----------
        metric : str
            A column of `runs`, such as "regret".

        Returns
        -------
        Estimate
            Its ends are infinite where there is no interval, as with a single run. A mean over
            events is NaN if no run had any.
        """
        if metric in self.summary.averaged_over and metric not in self.summary.metrics:
            return Estimate(np.nan, -np.inf, np.inf)
        return self.summary.metrics[metric].estimate()

    def sample(self, metric: str) -> Sample:
        """Return a metric's values, for a paired comparison with another cell.

        Parameters
        ----------
        metric : str
            A column of `runs`, such as "regret".

        Returns
        -------
        Sample
            The value of each run and, if the runs replay a recording, of each block of time. For a
            mean over events, it has each run's contribution to the mean over all of them.
        """
        if count := self.summary.averaged_over.get(metric):
            return pooled_sample(self.runs[metric].to_numpy(), self.runs[count].to_numpy())
        blocks = self.summary.metrics[metric].blocks
        return Sample(self.runs[metric].to_numpy(), None if blocks is None else np.array(blocks))

    def curve(self, metric: str) -> pd.DataFrame:
        """Return one curve, with a 95% interval at each step.

        Parameters
        ----------
        metric : str
            A metric of `curves`, such as "regret".

        Returns
        -------
        DataFrame
            `world`, `agent`, `step`, `mean`, `mean_low` and `mean_high`. It has no rows if the cell
            has no such curve.
        """
        curves = self.curves
        rows = curves[curves.metric == metric]
        radius = t_radius(rows["sem"].to_numpy(dtype=float), self["runs"])
        return pd.DataFrame(
            {
                "world": self.world,
                "agent": self.agent,
                "step": rows["step"],
                "mean": rows["mean"],
                "mean_low": rows["mean"] - radius,
                "mean_high": rows["mean"] + radius,
            }
        )
