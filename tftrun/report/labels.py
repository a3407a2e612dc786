"""Names for cells and metrics, as tables and figures show them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import PurePath

from tftrun.report.formulas import formula_texts
from tftrun.report.privacy import without_folders
from tftrun.store.cell import Tags, digest, is_of_world, role_of
from tftrun.store.results import Results
from tftrun.store.stored_cell import StoredCell

_LONGEST_LIST = 30
_MOST_LISTED = 12


def metric_labels(cells: Iterable[StoredCell]) -> dict[str, str]:
    """The columns that these cells' metrics ask to have shown, with their axis labels."""
    shown: dict[str, str] = {}
    for cell in cells:
        summary = cell.summary
        shown |= {name: label for name, label in summary.labels.items() if name in summary.metrics}
    leading = {name: shown[name] for name in ("regret", "reward") if name in shown}
    return leading | shown


def is_world(key: str) -> bool:
    """Whether a setting shapes what agents face. Cells that differ in one are not rivals."""
    return is_of_world(key) or key in ("steps", "seed")


def is_agent(key: str) -> bool:
    return role_of(key) == "agent"


def declared_settings(tags: Tags, played: Mapping[str, object]) -> dict[str, object]:
    """A cell's settings as the experiment gave them, which is what tells one series from another.

    A formula stands for its value, and a default for what it was converted to. A tuned agent has
    no settings, since it is one series whatever was chosen.
    """
    settings = {**played, **tags.converted, **formula_texts(tags, played)}
    if not tags.tuned:
        return settings
    return {key: value for key, value in settings.items() if not is_agent(key)}


def as_declared(cell: StoredCell) -> Mapping[str, object]:
    return declared_settings(cell.entry, cell.settings)


def as_played(cell: StoredCell) -> Mapping[str, object]:
    return cell.settings


def distinguishing_keys(
    cells: Iterable[StoredCell], view: Callable[[StoredCell], Mapping[str, object]] = as_declared
) -> list[str]:
    """The settings that vary among cells with the same options.

    So `agent.alpha` is not among them if it differs only between one agent and another.
    """
    viewed = [view(cell) for cell in cells]
    unset = {key: None for settings in viewed for key in settings if "/" in key}
    values = defaultdict(set)
    for settings in viewed:
        for key, value in {**unset, **settings}.items():
            options = [str(settings[group]) for group in _groups_above(key) if group in settings]
            values[key, tuple(options)].add(repr(value))
    varying = {key for (key, _), seen in values.items() if len(seen) > 1}
    in_order = dict.fromkeys(key for settings in viewed for key in settings)
    return [key for key in in_order if key in varying]


@cache
def _groups_above(key: str) -> list[str]:
    """Those that it could be within: `agent` and `agent/explore`, for `agent.explore.c`."""
    path = key.replace("/", ".").split(".")
    return ["/".join(path[:length]) for length in range(1, len(path))]


def swept_keys(cells: Iterable[tuple[Tags, Mapping[str, object]]]) -> list[str]:
    """Given each cell's tags and declared settings: the keys that vary under one pair of names."""
    values = defaultdict(set)
    for tags, settings in cells:
        for key, value in settings.items():
            if is_world(key) or is_agent(key):
                values[key, *tags.names.values()].add(repr(value))
        for key in tags.axes:
            if "/" in key and key not in settings and not tags.tuned:  # a subgroup set to null
                values[key, *tags.names.values()].add(repr(None))
    return list(dict.fromkeys(key for (key, *_), seen in values.items() if len(seen) > 1))


def swept_among(cells: Iterable[StoredCell]) -> list[str]:
    return swept_keys((cell.entry, as_declared(cell)) for cell in cells)


def is_within(key: str, group: str) -> bool:
    """For example, `agent.explore.c` is within both `agent` and `agent/explore`."""
    return key.replace("/", ".").startswith(group.replace("/", ".") + ".")


def without_redundant_lists(keys: list[str], groups: Sequence[Sequence[StoredCell]]) -> list[str]:
    """Lists make long names, so drop any that was not swept and tells no cells of a group apart."""
    unswept_lists = {
        key
        for group in groups
        for cell in group
        for key, value in cell.settings.items()
        if isinstance(value, list) and key not in cell.entry.axes
    }
    if unswept_lists.isdisjoint(keys):
        return keys
    texts = [[_texts(cell, keys) for cell in group] for group in groups]

    def count_names(dropped: set[str]) -> int:
        return sum(len({_without(dropped, each) for each in group}) for group in texts)

    dropped: set[str] = set()
    names = count_names(dropped)
    for key in keys:
        if key in unswept_lists and count_names(dropped | {key}) == names:
            dropped.add(key)
    return [key for key in keys if key not in dropped]


def _texts(cell: StoredCell, keys: Iterable[str]) -> dict[str, str]:
    """Those of these settings that the cell has, each as it would be typed."""
    return {key: f"{key}={format_value(cell[key])}" for key in keys if key in cell.settings}


def _without(dropped: set[str], texts: dict[str, str]) -> tuple[str, ...]:
    return tuple([text for key, text in texts.items() if key not in dropped])


def cell_labels(
    results: Results, fallback_keys: Sequence[str] = ("env", "drift", "agent")
) -> list[str]:
    """For each cell, the settings that tell it from the others, as overrides.

    If no setting varies, the `fallback_keys` are shown. If cells still share a label, each gets the
    end of its id.
    """
    keys = distinguishing_keys(results) or distinguishing_keys(results, as_played)
    keys = without_redundant_lists(keys, [results.stored]) or list(fallback_keys)
    no_subgroups = " ".join(f"{key}=null" for key in keys if "/" in key)
    labels = [as_overrides(cell, keys) or no_subgroups for cell in results]

    ids_by_label = defaultdict(set)
    for label, cell in zip(labels, results, strict=True):
        ids_by_label[label].add(cell.entry.id)
    for index, cell in enumerate(results):
        if len(ids_by_label[labels[index]]) > 1:
            labels[index] = f"{labels[index]} [{cell.entry.id[-6:]}]".strip()
    return labels


def row_labels(results: Results) -> list[str]:
    """The cells' labels for a table of cells: with a mark on each oracle, and any caveats."""
    rows = []
    for cell, label in zip(results, cell_labels(results), strict=True):
        about_agent = [word for word in label.split() if is_agent(word.partition("=")[0])]
        rows.append(label + oracle_mark(cell, " ".join(about_agent)) + cell.caveat)
    return rows


def oracle_mark(cell: StoredCell, name: str) -> str:
    """What follows the name of an agent that sees the truth, unless the name already says so."""
    return " (oracle)" if cell.summary.oracle and "oracle" not in name.lower() else ""


def listed(names: Iterable[str]) -> str:
    """Names for a sentence. They may hold commas, so semicolons part them."""
    distinct = list(dict.fromkeys(names))
    text = "; ".join(distinct[:_MOST_LISTED])
    if len(distinct) > _MOST_LISTED:
        text += f"; and {len(distinct) - _MOST_LISTED} more"
    return text


def as_overrides(cell: StoredCell, keys: Iterable[str]) -> str:
    """Those of these settings that the cell has, as they would be typed."""
    return " ".join(_texts(cell, keys).values())


def format_value(value: object) -> str:
    """A value as it would be typed. A long list or an absolute path is cut, and gets a digest."""
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, list):
        text = f"[{','.join(map(format_value, value))}]"
        return text if len(text) <= _LONGEST_LIST else f"{text[:20]}…{digest(value, 4)}]"
    if not isinstance(value, str):
        return without_folders(json.dumps(value))
    if value.startswith("/"):  # a report names no one's folders
        return f"…{digest(value, 4)}/{PurePath(value).name}"
    return value
