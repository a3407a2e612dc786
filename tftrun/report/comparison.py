"""Which agent wins in each world, in words and as a table."""

import pandas as pd

from tftrun.report.statistics import Standing, ranking
from tftrun.report.worlds import World


def standings(world: World) -> dict[str, Standing]:
    names = list(world.rivals)
    regrets = [cell.runs.regret.to_numpy() for cell in world.rivals.values()]
    return {names[standing.position]: standing for standing in ranking(regrets)}


def sentence(world: World, ranked: dict[str, Standing]) -> str:
    (leader, best), *others = ranked.items()
    if not others:
        reward = world.rivals[leader].estimate("reward")
        return f"Under {world.name}, {leader} has regret {best.loss} and earns {reward} a step."
    opening = f"Under {world.name}, {leader} has the lowest regret, {best.loss}"
    if tied := [name for name, standing in others if not standing.clear]:
        rivals = "; ".join(tied) if len(tied) <= 3 else f"{len(tied)} others"
        return f"{opening}, with no clear difference from {rivals}."
    runner_up, second = others[0]
    return f"{opening}, and leads {runner_up} by {second.behind}."


def ranking_rows(world: World, ranked: dict[str, Standing]) -> pd.DataFrame:
    rows = []
    for rank, (name, standing) in enumerate(ranked.items(), 1):
        verdict = "worse" if standing.clear else "no clear difference"
        regrets = world.rivals[name].runs.regret
        rows.append(
            {
                "world": world.name,
                "rank": rank,
                "agent": name,
                "regret": standing.loss.mean,
                "regret_low": standing.loss.low,
                "regret_high": standing.loss.high,
                "95th percentile": regrets.quantile(0.95),
                "behind": standing.behind.mean,
                "behind_low": standing.behind.low,
                "behind_high": standing.behind.high,
                "p (Holm)": standing.p if rank > 1 else None,
                "verdict": verdict if rank > 1 else "lowest",
            }
        )
    return pd.DataFrame(rows)
