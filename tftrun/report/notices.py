"""What a reader must know before the findings: which cells are missing, and which differ unseen."""

from collections.abc import Callable
from typing import NamedTuple

from tftrun.report.labels import show
from tftrun.report.privacy import without_folders
from tftrun.store.manifest import Entry
from tftrun.store.results import Results
from tftrun.store.versions import AGENT_VERSION, WORLD_VERSION


class Notice(NamedTuple):
    title: str
    lines: list[str]
    is_warning: bool = True


def notices(results: Results) -> list[Notice]:
    standing_in = _stand_ins(results)

    def line(entry: Entry, text: str) -> str:
        return without_folders(text) + " (an earlier result is shown)" * standing_in(entry)

    found = [
        Notice("Cells that failed", [line(entry, entry.failure or "") for entry in results.failed]),
        Notice(
            "Cells that have not finished; repeat their command to resume",
            [line(entry, name_of(entry)) for entry in results.pending],
        ),
        Notice("Inputs that changed between cells", _changed_inputs(results)),
        Notice(
            "Earlier results that a later command replaced",
            [without_folders(f"{name_of(e)}, from {e.command}") for e in results.replaced],
            is_warning=False,
        ),
    ]
    return [notice for notice in found if notice.lines]


def lacking(results: Results) -> list[Entry]:
    """The cells that were asked for, and that nothing in the report stands in for."""
    standing_in = _stand_ins(results)
    return [entry for entry in [*results.failed, *results.pending] if not standing_in(entry)]


def name_of(entry: Entry) -> str:
    axes = [f"{key}={show(value)}" for key, value in entry.axes.items()]
    return " ".join([*entry.names.values(), *axes]) or entry.label


def _stand_ins(results: Results) -> Callable[[Entry], bool]:
    experiments = {cell.entry.experiment for cell in results}
    places = {cell.entry.place for cell in results}

    def has_stand_in(entry: Entry) -> bool:
        if entry.study:
            return entry.study in results.findings
        return entry.experiment in experiments or entry.place in places

    return has_stand_in


def _changed_inputs(results: Results) -> list[str]:
    consequences = {
        WORLD_VERSION: "Each version is a world of its own",
        AGENT_VERSION: "The cells differ by more than their settings, and are named by version",
    }
    by_age = sorted(results, key=lambda cell: cell.summary.provenance["created"])
    lines = []
    for key, consequence in consequences.items():
        if versions := dict.fromkeys(cell[key] for cell in by_age if key in cell.settings):
            lines.append(
                f"Oldest first: {', '.join(versions)}. {consequence}; repeat the older commands "
                "to bring them up to date."
            )
    return lines
