"""The learners that a diagnosis tries, each with a grid of settings that suits the data."""

import numpy as np

from tftrun.core.types import Array
from tftrun.stats.level import fit_level

UNTUNED = {"auto": ["agent=auto"]}
_MOST_FITTED_ROWS = 20_000
_MOST_FITTED_ARMS = 20


def learner_grids(rewards: Array) -> dict[str, list[str]]:
    """Each learner's sweep as overrides, for rewards that are steps × arms, or NaN.

    It sets every key that is in units of reward, so that a setting means the same anywhere.
    """
    steps, arms = rewards.shape
    columns = [column[~np.isnan(column)] for column in rewards.T]
    columns = [column for column in columns if len(column)]
    centre = float(np.nanmean(rewards))
    scale = float(np.mean([column.std() for column in columns])) or 1.0
    optimistic = max(column.mean() for column in columns) + 2 * scale
    bonuses = _multiples(scale, 0.03, 0.2, 1)
    windows = np.geomspace(3 * arms, max(steps, 10 * arms), 5)
    sizes = ",".join(str(round(window)) for window in windows)
    discounts = ",".join(_discount(window) for window in windows)
    return {
        "Q-learning": [
            "agent=q_learning",
            f"agent.initial={_rounded(optimistic, scale)}",
            "agent.alpha=0.01,0.03,0.1,0.3,1",
            "agent.explore.epsilon=0.005,0.03,0.15",
        ],
        "Sliding window": ["agent=sw_ucb", f"agent.window={sizes}", f"agent.explore.c={bonuses}"],
        "Discounted": ["agent=d_ucb", f"agent.discount={discounts}", f"agent.explore.c={bonuses}"],
        "Kalman": _kalman_grid(columns, centre, scale),
    }


def _kalman_grid(columns: list[Array], centre: float, scale: float) -> list[str]:
    """Settings around the noise and the drift that fit the arms on average."""
    fits = [fit_level(column[-_MOST_FITTED_ROWS:]) for column in columns[:_MOST_FITTED_ARMS]]
    steps = max(map(len, columns))
    # A fit may find no noise or no drift, which would leave the filter nothing to tune.
    sigma = max(float(np.mean([fit.sigma for fit in fits])), scale / 100)
    q = max(float(np.mean([fit.q for fit in fits])), (scale / steps) ** 2)
    vague_prior = 1e4 * (scale**2 + np.var([column.mean() for column in columns]))
    return [
        "agent=kalman",
        f"agent.initial={_rounded(centre, scale)}",
        f"agent.prior_var={vague_prior:.1g}",
        f"agent.sigma={sigma:.2g}",
        f"agent.q={_multiples(q, 0.01, 0.1, 0.3, 1, 5)}",
        "agent.explore.width=0.7,1.5,3",
    ]


def _rounded(level: float, scale: float) -> str:
    """To about a hundredth of the scale."""
    return f"{round(level, 2 - round(np.log10(scale))):.12g}"


def _multiples(unit: float, *factors: float) -> str:
    return ",".join(f"{unit * factor:.2g}" for factor in factors)


def _discount(window: float) -> str:
    """A round discount that remembers about this many steps, such as 0.98 for 50."""
    forgetting = float(f"{1 / window:.1g}")  # to one significant digit
    return f"{1 - forgetting:.9g}"
