"""Groups cells into worlds: the cells of one world are rivals, and meet the same noise."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from tftrun.report.labels import (
    as_declared,
    as_played,
    cell_labels,
    distinguishing_keys,
    is_agent,
    is_within,
    is_world,
    oracle_mark,
    without_redundant_lists,
)
from tftrun.report.wording import Wording
from tftrun.store.results import Results
from tftrun.store.stored_cell import StoredCell
from tftrun.store.versions import AGENT_VERSION

_MOST_CHANGES_MARKED = 20


class World(NamedTuple):
    """The cells that share an environment, a drift, a number of steps and a seed.

    Their agents meet the same noise, so they can be compared run by run. `worlds` finds them.

    Parameters
    ----------
    name : str
        What tables and figures call the world.
    rivals : dict of str to StoredCell
        Each agent's cell, by the agent's name.

    Examples
    --------
    >>> import tftrun
    >>> from tftrun.study import World
    >>> results = tftrun.run(
    ...     "drift=piecewise drift.at=[4] runs=3 steps=10 compile=false workers=1"
    ... )
    >>> world = World("One swap", {"Q-learning": results.one()})
    >>> world.has_regret, world.changes
    (True, [4])
    """

    name: str
    rivals: dict[str, StoredCell]

    @property
    def has_regret(self) -> bool:
        """Whether the best policy is known."""
        return self.score == "regret"

    @property
    def score(self) -> str:
        """The column that ranks its rivals: `regret`, or else the environment's `ranked_by`."""
        return score_of(self.rivals.values())

    @property
    def changes(self) -> list[int]:
        """The steps after which the world is set to change. It is empty if there are over 20."""
        cell = next(iter(self.rivals.values()))
        steps = cell.summary.change_points
        if len(steps) > _MOST_CHANGES_MARKED:
            return []
        return [step for step in steps if step < cell["steps"]]


def score_of(cells: Iterable[StoredCell]) -> str:
    """The column by which all of these cells can be judged. Only of regret is less better."""
    summaries = [cell.summary for cell in cells]
    if all("regret" in summary.metrics for summary in summaries):
        return "regret"
    declared = {summary.ranked_by for summary in summaries}
    return declared.pop() if len(declared) == 1 else "reward"


def worlds(results: Results) -> list[World]:
    """Group cells by the world that they played in, and name each world and agent.

    A name is the study's, or else the option's, with any settings that tell it from the others.
    Cells that differ only in `runs` or in what they record count as one agent, and the one with the
    most runs is used.

    Parameters
    ----------
    results : Results
        The cells, such as those of one stage.

    Returns
    -------
    list of World
        In the order of their first cells.

    Examples
    --------
    >>> import tftrun
    >>> from tftrun.study import worlds
    >>> results = tftrun.run(
    ...     "env.sigma=1,2 agent=ucb,kalman runs=3 steps=10 compile=false workers=1"
    ... )
    >>> for world in worlds(results):
    ...     print(world.name, list(world.rivals))
    env=bandit drift=none env.sigma=1 ['ucb', 'kalman']
    env=bandit drift=none env.sigma=2 ['ucb', 'kalman']
    """
    return named_worlds(results, Wording())


def named_worlds(
    cells: Iterable[StoredCell], wording: Wording, along: Sequence[str] = ()
) -> list[World]:
    """`worlds`, in any wording.

    For a plot along some keys, the names leave those keys out, and there is a `World` for each of
    their values. The cells of one line then share the name of their world and of their agent.
    """
    by_world = _group_by_world(cells)
    agent_names = _agent_names(by_world, wording, along)
    world_names = _world_names([group[0] for group in by_world], wording, along)
    found = []
    for name, group in zip(world_names, by_world, strict=True):
        for point in _grouped(group, lambda cell: [cell.settings.get(key) for key in along]):
            found.append(World(name, _rivals(point, agent_names)))
    return found


def cells_of(found: Iterable[World]) -> list[StoredCell]:
    return [cell for world in found for cell in world.rivals.values()]


def _grouped(
    cells: Iterable[StoredCell], identity: Callable[[StoredCell], object]
) -> list[list[StoredCell]]:
    """The cells with each identity, which may be anything that JSON can hold."""
    groups = defaultdict(list)
    for cell in cells:
        groups[json.dumps(identity(cell), sort_keys=True)].append(cell)
    return list(groups.values())


def _group_by_world(cells: Iterable[StoredCell]) -> list[list[StoredCell]]:
    """For each world, one cell for each agent."""
    return [
        [max(repeats, key=_size) for repeats in _grouped(world, _agent_identity)]
        for world in _grouped(cells, _world_identity)
    ]


def _world_identity(cell: StoredCell) -> object:
    settings = {key: value for key, value in cell.settings.items() if is_world(key)}
    return [cell.entry.names.get("world"), settings]


def _agent_identity(cell: StoredCell) -> object:
    """The agent's name, and all that decides how it plays."""
    return [
        cell.agent,
        cell.summary.config["agent"],
        cell.summary.provenance.source,
        cell.settings.get(AGENT_VERSION),
        cell["compile"],
    ]


def _size(cell: StoredCell) -> tuple[int, int]:
    return cell["runs"], len(cell.summary.metrics)


def _world_names(cells: list[StoredCell], wording: Wording, along: Sequence[str]) -> list[str]:
    """Given one cell of each world. A formula's value is mentioned only if nothing else differs."""
    titles = dict(zip(cells, wording.world_titles(cells, along), strict=True))
    names = {}
    for namesakes in _grouped(cells, titles.get):
        for view in (as_declared, as_played):
            keys = _other_keys(distinguishing_keys(namesakes, view), is_world, along)
            for cell in namesakes:
                names[cell] = wording.world(titles[cell], _picked(view(cell), keys)) + cell.caveat
            places = _grouped(namesakes, lambda cell: [names[cell], _picked(cell.settings, along)])
            if len(places) == len(namesakes):
                break
    return [names[cell] for cell in cells]


def _agent_names(
    by_world: list[list[StoredCell]], wording: Wording, along: Sequence[str]
) -> dict[StoredCell, str]:
    """Each agent's name, with the settings that tell its cells apart, alike in every world.

    An agent that the experiment names is one series however its settings differ between worlds.
    """
    by_agent = defaultdict(list)
    for world in by_world:
        for cells in _grouped(world, lambda cell: cell.agent):
            by_agent[cells[0].agent].append(cells)
    names = {}
    for own_by_world in by_agent.values():
        own = [cell for world in own_by_world for cell in world]
        is_named = all("agent" in cell.entry.names for cell in own)
        varying = []
        for cells in own_by_world if is_named else [own]:
            varying += distinguishing_keys(cells)
        keys = _other_keys(dict.fromkeys(varying), is_agent, along)
        keys = without_redundant_lists(keys, own_by_world)
        for cell in own:
            names[cell] = wording.agent(cell, _picked(as_declared(cell), keys))
    return names


def _other_keys(
    keys: Iterable[str], is_wanted: Callable[[str], bool], along: Sequence[str]
) -> list[str]:
    """The wanted keys that are neither in `along`, nor keys of an option that is."""
    others = [key for key in keys if is_wanted(key) and key not in along]
    return [key for key in others if not any(is_within(key, axis) for axis in along)]


def _picked(settings: Mapping[str, object], keys: Iterable[str]) -> dict[str, object]:
    return {key: settings[key] for key in keys if key in settings}


def _rivals(cells: list[StoredCell], names: Mapping[StoredCell, str]) -> dict[str, StoredCell]:
    """One world's cells, each under a name that no other of them has."""
    distinct = {}
    for namesakes in _grouped(cells, names.get):
        if len(namesakes) > 1:
            labels = cell_labels(Results(namesakes), fallback_keys=())
            for cell, details in zip(namesakes, labels, strict=True):
                distinct[cell] = f"{names[cell]} {details or cell.agent}"
    rivals = {}
    for cell in cells:
        name = distinct.get(cell, names[cell])
        rivals[name + oracle_mark(cell, name)] = cell
    return rivals
