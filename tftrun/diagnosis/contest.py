"""Tunes learners on the earlier half of a table, and tests them on the later half."""

import shlex
from typing import NamedTuple

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data.timeline import Timeline
from tftrun.diagnosis.figures import axis_times, time_label
from tftrun.diagnosis.learners import UNTUNED, learner_grids
from tftrun.report.labels import format_value
from tftrun.stats.intervals import Estimate, Sample
from tftrun.stats.means import Mean
from tftrun.store.cell import Cell
from tftrun.store.findings import Findings, Layer, Panel
from tftrun.store.stored_cell import StoredCell
from tftrun.study.session import Session
from tftrun.study.tuning import TUNING_SEEDS

LEAST_STEPS = 200
_VALUES_A_CELL = 400_000
"""A cell plays about this many of the table's values over all its runs, of which it has 1 to 20."""

_Agents = dict[str, list[str]]
"""The overrides of each agent, by its name."""


class Steps(NamedTuple):
    """A table for learners to play."""

    arms: list[str]
    rows: np.ndarray
    """The row of the user's file at which each step starts."""
    values: Array
    """Steps × arms, with NaN where an arm is unavailable."""

    def last(self, count: int) -> "Steps":
        """Without the arms that have retired before these."""
        values = self.values[-count:]
        kept = np.flatnonzero(~np.isnan(values).all(axis=0))
        return Steps([self.arms[arm] for arm in kept], self.rows[-count:], values[:, kept])


class Learner(NamedTuple):
    name: str
    setting: str
    """Its overrides, as `tftrun.make_agent` takes them."""
    gains: dict[str, Estimate]
    """What it gains a step over always playing each fixed arm, by the arm's name."""
    curve: pd.DataFrame
    """Its cumulative gain over the first of those arms."""
    command: str
    """What repeats its test."""

    @property
    def arms_beaten(self) -> list[str]:
        return [arm for arm, gain in self.gains.items() if gain.low > 0]


class _Halves:
    """Plays agents on either half of a table."""

    def __init__(self, session: Session, world: list[str], steps: Steps) -> None:
        self.session = session
        self.world = world
        self.half = len(steps.rows) // 2
        self.runs = int(np.clip(_VALUES_A_CELL // (self.half * len(steps.arms)), 1, 20))

    def tuning_cells(self, grids: _Agents) -> list[Cell]:
        earlier = [f"steps={self.half}", "points=1"]
        return [
            cell.changed(seed=cell.config.seed + TUNING_SEEDS).tagged(tuning=True)
            for name, grid in grids.items()
            for cell in self._cells("earlier", name, [*earlier, *grid])
        ]

    def test_cells(self, agents: _Agents) -> list[Cell]:
        return [
            cell
            for name, overrides in agents.items()
            for cell in self._cells("later", name, [f"env.skip={self.half}", *overrides])
        ]

    def test_command(self, overrides: list[str]) -> str:
        later_half = [*self.world, f"env.skip={self.half}", f"runs={self.runs}"]
        return shlex.join(["tftrun", *later_half, *overrides])

    def _cells(self, stage: str, agent: str, overrides: list[str]) -> list[Cell]:
        sweep = shlex.join([*self.world, f"runs={self.runs}", "traces=0", *overrides])
        names = {"world": f"The {stage} half", "agent": agent}
        return [cell.tagged(names=names) for cell in self.session.cells(stage, sweep)]


def _setting_of(trial: StoredCell, grid: list[str]) -> list[str]:
    """The grid's overrides, with each swept key at the trial's value."""
    swept = trial.entry.axes
    overrides = []
    for override in grid:
        key = override.partition("=")[0]
        overrides.append(f"{key}={format_value(swept[key])}" if key in swept else override)
    return overrides


def hold_contest(session: Session, world: list[str], steps: Steps, sign: int) -> list[Learner]:
    """The learners, the best first. `world` has the overrides that replay these steps."""
    halves = _Halves(session, world, steps)
    rewards = sign * steps.values
    grids = learner_grids(rewards[: halves.half])
    fixed_arms = {steps.arms[arm]: arm for arm in _fixed_arms(rewards, halves.half)}
    staying = {f"Always {name}": _always(arm, len(steps.arms)) for name, arm in fixed_arms.items()}

    # Those that need no tuning play beside it, since `auto` takes as long as all of it.
    first = session.play(halves.test_cells(UNTUNED | staying) + halves.tuning_cells(grids))
    trials = [cell for cell in first if cell.entry.tuning]
    trials.sort(key=lambda trial: trial.estimate("reward").mean)
    tuned = {trial.agent: _setting_of(trial, grids[trial.agent]) for trial in trials}  # the last
    second = session.play(halves.test_cells(tuned))
    tested = {cell.agent: cell for cell in [*second, *first] if not cell.entry.tuning}

    fixed = {name: tested.pop(f"Always {name}") for name in fixed_arms}
    level = 1 - 0.05 / (len(tested) * len(fixed))  # Bonferroni's, since any one gain may decide
    learners = []
    for cell in sorted(tested.values(), key=lambda cell: -cell.estimate("reward").mean):
        setting = (tuned | UNTUNED)[cell.agent]
        earned = cell.sample("reward")
        gains = {arm: _gain(earned - fixed[arm].sample("reward")).interval(level) for arm in fixed}
        curve = _cumulative_gain(cell, next(iter(fixed.values())), steps.rows[halves.half :])
        command = halves.test_command(setting)
        learners.append(Learner(cell.agent, " ".join(setting), gains, curve, command))
    return learners


def _gain(gains: Sample) -> Mean:
    """The mean gain on these very rows, whose error is that of their noise and of the runs.

    The gain rises and falls as the lead changes hands, and that is no error. So the noise is taken
    from the differences between neighbouring blocks of time, if that is less than their scatter.
    """
    assert gains.blocks is not None  # a replay has them
    runs, blocks = len(gains.runs), len(gains.blocks)
    noise = min(gains.blocks.var(ddof=1), np.mean(np.diff(gains.blocks) ** 2) / 2)
    variance = noise / blocks + (gains.runs.var(ddof=1) / runs if runs > 1 else 0.0)
    return Mean(float(gains.runs.mean()), float(variance), freedom=2 * (blocks - 1) / 3)


def _cumulative_gain(cell: StoredCell, fixed: StoredCell, rows: np.ndarray) -> pd.DataFrame:
    regret = cell.curve("regret")
    gain = fixed.curve("regret")["mean"].to_numpy() - regret["mean"]
    return regret[["agent", "step"]].assign(row=rows[regret["step"] - 1], gain=gain)


def _fixed_arms(rewards: Array, half: int) -> list[int]:
    """The best arm of each half, among those that are on offer for most of the later half."""
    is_offered = ~np.isnan(rewards)
    later_steps = is_offered[half:].sum(axis=0)
    lasts = later_steps >= 0.95 * later_steps.max()
    best = []
    for rows in (slice(half), slice(half, None)):
        steps = is_offered[rows].sum(axis=0)
        candidates = np.flatnonzero(lasts & (steps > 0))
        if len(candidates):
            means = np.nansum(rewards[rows], axis=0)[candidates] / steps[candidates]
            best.append(int(candidates[means.argmax()]))
    return best


def _always(arm: int, arms: int) -> list[str]:
    policy = ["0"] * arms
    policy[arm] = "1"
    return ["agent=constant", f"agent.policy=[{','.join(policy)}]"]


def add_learners(learners: list[Learner], timeline: Timeline, findings: Findings) -> None:
    if learners:
        _add_table(learners, findings)
        _draw_gains(learners, timeline, findings)


def _add_table(learners: list[Learner], findings: Findings) -> None:
    rows = []
    for learner in learners:
        row: dict[str, object] = {"learner": learner.name}
        for arm, gain in learner.gains.items():
            row |= gain.columns(f"gain over {arm}")
        rows.append(row | {"setting": learner.setting})
    findings.table(
        "learners",
        rows,
        "What each learner gains a step on the later half, once tuned on the earlier one, over "
        "always playing the best arm of the earlier half and, if that is another, of the later "
        "half. The intervals are for these rows, and hold together at 95%.",
    )


def _draw_gains(learners: list[Learner], timeline: Timeline, findings: Findings) -> None:
    arm = next(iter(learners[0].gains))
    gains = findings.stack("gains", [learner.curve for learner in learners])
    gains["time"] = axis_times(timeline.positions[gains.pop("row")], timeline)
    line = Layer(mark="line", table="gains", x="time", y="gain", by="agent")
    points = Layer(mark="points", table="learners", x="learner", y=f"gain over {arm}", by="learner")
    findings.draw(
        "learners",
        f"What each learner gains over always playing {arm}, on the later half.",
        Panel(xlabel=time_label(timeline), ylabel="Cumulative gain", layers=[line]),
        Panel(ylabel="Gain a step", layers=[points]),
    )
