"""How agents, worlds, keys and columns are called: as they are typed, or in a paper's words."""

from collections.abc import Iterable, Mapping, Sequence

from tftrun.report.labels import format_value, metric_labels
from tftrun.store.stored_cell import StoredCell

Settings = Mapping[str, object]

_GREEK = {
    "alpha": "α",
    "beta": "β",
    "gamma": "γ",
    "delta": "δ",
    "epsilon": "ε",
    "eta": "η",
    "theta": "θ",
    "kappa": "κ",
    "lambda": "λ",
    "mu": "μ",
    "xi": "ξ",
    "rho": "ρ",
    "sigma": "σ",
    "tau": "τ",
    "phi": "φ",
}


class Wording:
    """Names settings as they are typed. `labels` gives the user's own text for any name."""

    def __init__(self, labels: Mapping[str, str] | None = None) -> None:
        self.labels = labels or {}

    def name(self, name: str) -> str:
        return self.labels.get(name, name)

    def agent(self, cell: StoredCell, details: Settings) -> str:
        """As in `kalman, ucb, q=0.1`: its name, then an option or a parameter for each detail."""
        words = [self.name(cell.agent)]
        for key, value in details.items():
            if "." in key:
                words.append(self._parameter(key, value))
            else:
                words.append(self.name(format_value(value)))
        return ", ".join(words)

    def world_titles(self, cells: Sequence[StoredCell], along: Sequence[str]) -> list[str]:
        """Each cell's world, before any details. The options in `along` are not mentioned."""
        groups = [group for group in ("env", "drift") if group not in along]
        varying = [group for group in groups if len({cell[group] for cell in cells}) > 1]
        return [
            self.name(cell.world)
            if "world" in cell.entry.names
            else self._options(cell, groups, varying)
            for cell in cells
        ]

    def world(self, title: str, details: Settings) -> str:
        overrides = [f"{key}={format_value(value)}" for key, value in details.items()]
        return " ".join([title, *overrides])

    def column(self, column: str, cells: Iterable[StoredCell]) -> str:
        """The user's label for it, or else its metric's."""
        return self.labels.get(column) or metric_labels(cells).get(column, column)

    def _parameter(self, key: str, value: object) -> str:
        return f"{key.rpartition('.')[2]}={format_value(value)}"

    def _options(self, cell: StoredCell, groups: list[str], varying: list[str]) -> str:
        return " ".join(f"{group}={cell[group]}" for group in groups)


class InWords(Wording):
    """Has `Random walk, σ = 2` for `env=bandit drift=random_walk env.sigma=2`."""

    def world(self, title: str, details: Settings) -> str:
        settings = [f"{self.key(key)} = {format_value(value)}" for key, value in details.items()]
        return ", ".join([title, *settings])

    def column(self, column: str, cells: Iterable[StoredCell]) -> str:
        return self.labels.get(column) or metric_labels(cells).get(column, self.axis(column))

    def key(self, key: str) -> str:
        """`detector δ`, for `agent.detector.delta`."""
        if key in self.labels:
            return self.labels[key]
        path = key.replace("/", ".").split(".")
        if len(path) > 1 and path[0] in ("env", "agent"):
            del path[0]
        return " ".join(map(_words, path))

    def axis(self, key: str) -> str:
        if key in self.labels:
            return self.labels[key]
        return "Steps in a run" if key == "steps" else _capitalised(self.key(key))

    def _parameter(self, key: str, value: object) -> str:
        name = self.labels.get(key) or _words(key.rpartition(".")[2])
        return f"{name} = {format_value(value)}"

    def _options(self, cell: StoredCell, groups: list[str], varying: list[str]) -> str:
        """The options that differ between worlds. If none does, the drift, or else the problem."""
        shown = list(varying)
        if not shown:
            shown = groups[:1] if cell["drift"] == "none" else groups[-1:]
        if len(shown) > 1 and cell["drift"] == "none":
            shown.remove("drift")
        return _capitalised(", ".join(self._option(cell[group]) for group in shown))

    def _option(self, option: str) -> str:
        words = "no drift" if option == "none" else _words(option).replace("+", " + ")
        return self.labels.get(option) or words


def _words(identifier: str) -> str:
    return " ".join(_GREEK.get(word, word) for word in identifier.split("_")).strip() or identifier


def _capitalised(text: str) -> str:
    """A symbol, such as `q` or `σ`, keeps its case."""
    first_word = text.partition(" ")[0]
    return text[0].upper() + text[1:] if len(first_word) > 1 and text[0].isascii() else text
