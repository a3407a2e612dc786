"""Which agent wins in each world and over all of them, in words and as a table."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from tftrun.report.labels import listed
from tftrun.report.tables import P_VALUE
from tftrun.report.worlds import World
from tftrun.stats.intervals import Estimate, interquartile_mean
from tftrun.stats.ranking import Standing, ranking
from tftrun.store.findings import Findings
from tftrun.store.stored_cell import StoredCell

_MOST_TIES_NAMED = 3
_RANKINGS_KEPT = 4
OVERALL_CAPTION = (
    "Agents over all worlds. A run's score is its regret over the mean of all these agents in that "
    "world. The interquartile mean (IQM) pools the scores, with a bootstrap stratified by world."
)


def contestants(rivals: Mapping[str, StoredCell]) -> dict[str, StoredCell]:
    """Oracles are a standard for the others, and compete only where there are no others."""
    learners = {name: cell for name, cell in rivals.items() if not cell.summary.oracle}
    return learners or dict(rivals)


def standings(world: World) -> dict[str, Standing]:
    """Each contestant's standing, best first."""
    return standings_by(contestants(world.rivals), world.score, lowest_is_best=world.has_regret)


def standings_by(
    rivals: Mapping[str, StoredCell], column: str, lowest_is_best: bool
) -> dict[str, Standing]:
    names = list(rivals)
    ranked = _ranking(tuple(rivals.values()), column, lowest_is_best)
    return {names[standing.position]: standing for standing in ranked}


@lru_cache(maxsize=_RANKINGS_KEPT)
def _ranking(cells: tuple[StoredCell, ...], column: str, lowest_is_best: bool) -> list[Standing]:
    """It tests every pair, and a report asks for it for sentences, tables and figures."""
    samples = [cell.sample(column) for cell in cells]
    return ranking(samples if lowest_is_best else [-sample for sample in samples])


def sentence(world: World, ranked: dict[str, Standing]) -> str:
    """Who leads in this world, and whether clearly."""
    leader, *others = ranked
    cell = world.rivals[leader]
    subject = f"{world.name}: {leader}"
    name, score = world.score.replace("_", " "), cell.estimate(world.score)
    if not others:
        has_score = f"has {name} {score} and " if world.score != "reward" else ""
        return f"{subject} {has_score}earns {cell.estimate('reward')} a step."

    extreme = "lowest" if world.has_regret else "highest"
    unit = " a step" if world.score == "reward" else ""
    opening = f"{subject} has the {extreme} {name}, {score}{unit}"
    tied = [name for name in others if not ranked[name].clear]
    if tied:
        rivals = listed(tied) if len(tied) <= _MOST_TIES_NAMED else f"{len(tied)} others"
        return f"{opening}, with no clear difference from {rivals}."
    runner_up = others[0]
    return f"{opening}, and leads {runner_up} by {ranked[runner_up].behind}."


def ranking_rows(world: World, ranked: dict[str, Standing]) -> pd.DataFrame:
    """A row for each agent in this world, best first, and then for each oracle."""
    runs_differ = len({cell["runs"] for cell in world.rivals.values()}) > 1
    ranks = {name: rank for rank, name in enumerate(ranked, 1)}
    score, has_regret = world.score, world.has_regret
    rows = []
    for name in dict.fromkeys([*ranked, *world.rivals]):
        cell = world.rivals[name]
        row: dict[str, object] = {"world": world.name, "rank": ranks.get(name), "agent": name}
        if runs_differ:
            row["runs"] = cell["runs"]
        row |= cell.estimate(score).columns(score)
        if has_regret:
            row["95th percentile"] = np.quantile(cell.sample("regret").runs, 0.95)
        if name not in ranked:
            rows.append(row | {"verdict": "oracle"})
            continue
        standing = ranked[name]
        row |= standing.behind.columns("behind")
        if ranks[name] == 1:
            row[P_VALUE] = None
            row["verdict"] = "lowest" if has_regret else "highest"
        else:
            row[P_VALUE] = standing.p
            row["verdict"] = "worse" if standing.clear else "no clear difference"
        rows.append(row)
    return pd.DataFrame(rows).astype({"rank": "Int64", P_VALUE: float})


def add_overall_ranking(findings: Findings, worlds: Iterable[World]) -> pd.DataFrame | None:
    """Add the table "overall", which ranks the agents that played in every world.

    It gives each agent's mean rank by regret, and the interquartile mean (IQM) of its scores. A
    run's score is its regret over the mean of all these agents in that world.

    Parameters
    ----------
    findings : Findings
        Where the table goes. The report prints it.
    worlds : iterable of World
        As `worlds` gives them. Those without regret are left out. The caption names them, any
        oracles, and any agent that did not play in all the others.

    Returns
    -------
    DataFrame or None
        The table, best agent first. With under two worlds or two agents, there is none.

    References
    ----------
    Agarwal, Schwarzer, Castro, Courville and Bellemare (2021). Deep reinforcement learning at the
    edge of the statistical precipice.

    Examples
    --------
    >>> import tftrun
    >>> from tftrun.study import Findings, add_overall_ranking, worlds
    >>> results = tftrun.run(
    ...     "env.means=[0,1],[0,2] agent=constant agent.policy=[1,0],[0,1]"
    ...     " runs=1 steps=10 compile=false workers=1"
    ... )
    >>> table = add_overall_ranking(Findings("Two policies"), worlds(results))
    >>> table["mean rank"].tolist(), table["IQM"].tolist()
    ([1.0, 2.0], [0.0, 2.0])
    """
    worlds = list(worlds)
    table = overall_ranking(worlds)
    if table is None:
        return None
    return findings.table("overall", table, f"{OVERALL_CAPTION} {left_out_overall(worlds)}".strip())


def mean_ranks(worlds: list[World]) -> pd.Series | None:
    """By agent, best first. With under two worlds or two agents, there are none."""
    mean_regrets = _mean_regrets(*_scored(worlds))
    if min(mean_regrets.shape) < 2:
        return None
    return mean_regrets.rank(axis=1).mean().sort_values(kind="stable")


def overall_ranking(worlds: list[World]) -> pd.DataFrame | None:
    ranks = mean_ranks(worlds)
    if ranks is None:
        return None
    scored, agents = _scored(worlds)
    world_means = _mean_regrets(scored, agents).mean(axis=1)
    scales = np.where(world_means > 0, world_means, 1)
    rows = []
    for agent, rank in ranks.items():
        score = _pooled_score(agent, scored, scales)
        rows.append({"agent": agent, "mean rank": rank} | score.columns("IQM"))
    return pd.DataFrame(rows)


def left_out_overall(worlds: list[World]) -> str:
    """Sentences on the agents and worlds that a ranking over several worlds cannot hold."""
    scored, agents = _scored(worlds)
    if len(scored) < 2:
        return ""
    ranked = set(agents)
    absent = [name for world in scored for name in contestants(world.rivals) if name not in ranked]
    competing = ranked.union(absent)
    oracles = [name for world in scored for name in world.rivals if name not in competing]
    unscored = [world.name for world in worlds if not world.has_regret]
    sentences = []
    if absent:
        sentences.append(f"Not ranked overall, for want of some worlds: {listed(absent)}.")
    if oracles:
        sentences.append(f"Not ranked, since they see the truth: {listed(oracles)}.")
    if unscored:
        sentences.append(f"Not counted overall, since they have no regret: {listed(unscored)}.")
    return " ".join(sentences)


def _scored(worlds: list[World]) -> tuple[list[World], list[str]]:
    """The worlds that have regret, and the contestants that played in all of those."""
    scored = [world for world in worlds if world.has_regret]
    agents = dict.fromkeys(name for world in scored for name in contestants(world.rivals))
    return scored, [name for name in agents if all(name in world.rivals for world in scored)]


def _mean_regrets(worlds: list[World], agents: list[str]) -> pd.DataFrame:
    """A row for each world, and a column for each agent."""
    rows = [[world.rivals[agent].estimate("regret").mean for agent in agents] for world in worlds]
    return pd.DataFrame(rows, columns=agents)


def _pooled_score(agent: str, worlds: list[World], scales: np.ndarray) -> Estimate:
    """The interquartile mean of an agent's regrets, each over the scale of its world."""
    cells = [world.rivals[agent] for world in worlds]
    scores = [
        cell.runs.regret.to_numpy() / scale for cell, scale in zip(cells, scales, strict=True)
    ]
    score = interquartile_mean(scores)
    if any(cell.summary.replayed for cell in cells):
        # All runs replay one recording, so resampling them would understate the uncertainty.
        return Estimate(score.mean, -np.inf, np.inf)
    return score
