"""Names for cells and metrics, as tables and figures show them."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tftrun.cell import digest
from tftrun.store.results import Results, StoredCell

HEADLINE = {
    "reward": "Reward per step",
    "late_reward": "Reward over the last tenth",
    "regret": "Cumulative regret",
    "best_rate": "P(best action)",
    "mismatch_mse": "Squared mismatch δ²",
    "tracking_mse": "Squared error, over all arms",
    "gain": "Gain",
    "drift_rate": "Drift rate ρ, summed over arms",
    "sufficiency": "Sufficiency",
}
"""The metrics that summaries show, with their axis labels. The files hold more."""


def is_world(key: str) -> bool:
    """Whether a setting shapes what agents face. Cells that differ in one are not rivals."""
    return key.partition(".")[0] in ("env", "drift", "steps", "seed")


def telling(results: Results) -> list[str]:
    """The settings that vary, less those that only follow from the choice of an option."""
    seen: dict[tuple[str, ...], set[str]] = {}
    for cell in results:
        groups = [key for key in cell.settings if "." not in key]
        for key, value in cell.settings.items():
            path = key.replace("/", ".")
            owners = [cell[g] for g in groups if path.startswith(f"{g.replace('/', '.')}.")]
            seen.setdefault((key, *owners), set()).add(json.dumps(value))
    return list(dict.fromkeys(key for (key, *_), values in seen.items() if len(values) > 1))


def labels(results: Results, always: Sequence[str] = ("env", "drift", "agent")) -> list[str]:
    """For each cell, the settings that tell it from the others, as overrides."""
    keys = telling(results) or list(always)
    names = [describe(cell, keys) for cell in results]
    cells = Counter(
        name for name, _ in {(n, c.entry.id) for n, c in zip(names, results, strict=True)}
    )
    return [
        name if cells[name] == 1 else f"{name} [{cell.entry.id[-6:]}]".strip()
        for name, cell in zip(names, results, strict=True)
    ]


def describe(cell: StoredCell, keys: list[str]) -> str:
    return " ".join(f"{key}={show(cell[key])}" for key in keys if key in cell.settings)


def show(value: Any) -> str:
    """A value as it would be typed. A long one is cut, and keeps a mark of its own."""
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, list):
        text = f"[{','.join(map(show, value))}]"
        return text if len(text) <= 30 else f"{text[:20]}…{digest(value, 4)}]"
    return value if isinstance(value, str) else json.dumps(value)


def agent_labels(results: Results) -> list[str]:
    """Short names for legends, such as `kalman, ucb, q=0.1`. One agent gets one name."""
    keys = {
        name: telling(Results(cell for cell in results if cell.agent == name))
        for name in {cell.agent for cell in results}
    }
    names = []
    for cell in results:
        words = [cell.agent]
        for key in keys[cell.agent]:
            if key.startswith("agent") and key in cell.settings:
                value = show(cell[key])
                words.append(f"{key.rpartition('.')[2]}={value}" if "." in key else value)
        names.append(", ".join(words))
    return names
