"""Chooses each agent's setting on seeds that the reported results never use."""

import json
from collections.abc import Iterable, Mapping

from tftrun.core.errors import InputError
from tftrun.report.labels import format_value, is_world
from tftrun.report.worlds import score_of
from tftrun.store.cell import TUNING_SUFFIX, Cell, settings
from tftrun.store.stored_cell import StoredCell
from tftrun.study.stages import Tune

TUNING_SEEDS = 2**62 + 1
"""Added to the seed. The sum is past the largest seed that a command may give."""
CAPTION = (
    "The setting that each agent was given, chosen on seeds that no other result uses. A choice "
    "at the edge of its grid may be beaten by one beyond it."
)


class Grid:
    """The settings that one agent may take in one world."""

    def __init__(self, candidates: list[Cell], tune: Tune) -> None:
        self.candidates = candidates
        self.tune = tune
        self.trials: list[Cell] = []
        """Each candidate on the tuning seeds. A single candidate needs no trial."""
        if len(candidates) > 1:
            self.trials = [_trial(candidate, tune.runs) for candidate in candidates]
            self.candidates = [candidate.tagged(tuned=True) for candidate in candidates]

    def best(self, played: Mapping[str, StoredCell]) -> Cell:
        """The first candidate with the lowest loss. `played` has each trial's result, by its id."""
        if not self.trials:
            return self.candidates[0]
        losses = [self._loss(played[trial.id]) for trial in self.trials]
        return self.candidates[losses.index(min(losses))]

    def describe(self, choice: Cell) -> dict[str, object]:
        """The row of the tuning table for this choice."""
        candidates = [_settings(candidate) for candidate in self.candidates]
        chosen = []
        at_the_edge = []
        for key, value in _settings(choice).items():
            tried = [candidate[key] for candidate in candidates if key in candidate]
            if any(other != value for other in tried):
                chosen.append(f"{key}={format_value(value)}")
                if _is_at_the_edge(value, tried):
                    at_the_edge.append(key)
        swept = [
            f"{key}={format_value(value)}" for key, value in choice.axes.items() if is_world(key)
        ]
        return {
            "stage": choice.stage,
            "world": " ".join([choice.names.get("world", ""), *swept]).strip(),
            "agent": choice.agent_name(_settings(choice)),
            "settings tried": len(self.candidates),
            "chosen": " ".join(chosen),
            "at the edge": ", ".join(at_the_edge),
        }

    def _loss(self, trial: StoredCell) -> float:
        column, metrics = self.tune.column, trial.summary.metrics
        if column is None:
            score = score_of([trial])
            return metrics[score].mean if score == "regret" else -metrics[score].mean
        if column not in metrics:
            raise InputError(f"cannot tune on '{column}', which the stage does not record")
        return -metrics[column].mean if self.tune.maximise else metrics[column].mean


def grids(cells: Iterable[Cell], tune: Tune) -> list[Grid]:
    """Sort the cells of a tuned stage into a grid for each world and agent."""
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        settings = _settings(cell)
        world = {key: value for key, value in settings.items() if is_world(key)}
        group = json.dumps([world, cell.names, cell.agent_name(settings)], sort_keys=True)
        groups.setdefault(group, []).append(cell)
    return [Grid(candidates, tune) for candidates in groups.values()]


def _trial(candidate: Cell, runs: int) -> Cell:
    reseeded = candidate.changed(seed=candidate.config.seed + TUNING_SEEDS, runs=runs, log=0)
    return reseeded.tagged(stage=f"{candidate.stage}{TUNING_SUFFIX}", tuning=True)


def _settings(cell: Cell) -> Mapping[str, object]:
    return settings(cell.config.model_dump())


def _is_at_the_edge(value: object, tried: list[object]) -> bool:
    """Whether it is the least or the greatest of several numbers."""
    numbers = {x for x in tried if isinstance(x, int | float) and not isinstance(x, bool)}
    return len(numbers) > 1 and value in (min(numbers), max(numbers))
