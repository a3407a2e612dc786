"""The columns that the user has named, and those that are left for the rules."""

from collections.abc import Collection, Sequence

from tftrun.core.errors import suggestion
from tftrun.data.columns import Column, names_of
from tftrun.data.grid import plain_name
from tftrun.data.options import ReadOptions

_KEYS = ("time", "arm", "action", "reward", "trials", "propensity", "ignore", "columns")
_EXCLUSIVE = (
    ("arm", "action"),
    ("reward", "columns"),
    ("trials", "propensity"),
    ("trials", "action"),
)


class Keys:
    """`keys["time"]` is the list of columns that `env.time` names."""

    def __init__(self, columns: Sequence[Column], options: ReadOptions) -> None:
        self.options = options
        self.columns = columns
        self._named = {key: self._find_all(getattr(options, key)) for key in _KEYS}
        key_of: dict[Column, str] = {}
        for key, named in self._named.items():
            for column in named:
                if key_of.setdefault(column, key) != key:
                    raise ValueError(f"env.{key_of[column]} and env.{key} both name {column}")
        for one, other in _EXCLUSIVE:
            if self[one] and self[other]:
                raise ValueError(f"set env.{one} or env.{other}, not both")
        self.rewards = self["reward"] + self["columns"]
        self.free = [each for each in columns if each not in key_of and each.kind != "empty"]
        """The columns that have no role yet."""

    def __getitem__(self, key: str) -> list[Column]:
        return self._named[key]

    def claim(self, columns: Collection[Column | None]) -> None:
        self.free = [column for column in self.free if column not in columns]

    def ignoring(self, columns: Sequence[Column]) -> dict[str, object]:
        """The settings that leave these out as well."""
        return {"ignore": names_of(self["ignore"] + list(columns))}

    def unsetting(self, key: str) -> dict[str, object]:
        """The settings that take this key back, if the user gave it."""
        return {key: None} if self[key] else {}

    def _find_all(self, value: object) -> list[Column]:
        if value is None or value is False:
            return []
        wanted = value if isinstance(value, list | tuple) else [value]
        return list(dict.fromkeys(self._find(plain_name(name)) for name in wanted))

    def _find(self, name: str) -> Column:
        """In any letter case, though an exact match comes first."""
        alike = [column for column in self.columns if column.name.casefold() == name.casefold()]
        if not alike:
            raise ValueError(
                f"it has no column '{name}'; {suggestion(name, names_of(self.columns))}"
            )
        return max(alike, key=lambda column: column.name == name)
