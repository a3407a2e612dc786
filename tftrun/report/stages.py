"""Parts cells by the stages that their experiment declares. Only a stage's cells are compared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tftrun.store.cell import TUNING_SUFFIX
from tftrun.store.stored_cell import StoredCell


@dataclass
class StageCells:
    """The cells of a sweep outside any study are one stage, whose name is empty."""

    name: str
    cells: list[StoredCell] = field(default_factory=list)
    trials: list[StoredCell] = field(default_factory=list)
    """The cells on which its agents were tuned."""


def stages_of(cells: Iterable[StoredCell], order: Sequence[str] = ()) -> list[StageCells]:
    """Within each stage, the worlds and agents that `order` names come first."""
    stages: dict[tuple[str | None, str], StageCells] = {}
    for cell in cells:
        entry = cell.entry
        name = entry.stage or ""
        if entry.tuning:
            name = name.removesuffix(TUNING_SUFFIX)
        stage = stages.setdefault((entry.study, name), StageCells(name))
        (stage.trials if entry.tuning else stage.cells).append(cell)
    return [
        StageCells(stage.name, in_order(stage.cells, order), in_order(stage.trials, order))
        for stage in stages.values()
    ]


def in_order(cells: list[StoredCell], first: Sequence[str]) -> list[StoredCell]:
    """The worlds and agents that are named in `first` lead, and the rest keep their order."""

    def place(cell: StoredCell) -> list[int]:
        names = (cell.world, cell.agent)
        return [first.index(name) if name in first else len(first) for name in names]

    return sorted(cells, key=place)
