"""Names a request: the command that results record, and the default folder for them."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tftrun.config.catalog import Catalog
from tftrun.config.compose import LAUNCH_KEYS
from tftrun.config.experiment_file import safe_name
from tftrun.config.overrides import Setting, as_listed_paths, key_of
from tftrun.core.files import portable
from tftrun.store.cell import digest, slug


class Asked(NamedTuple):
    """What the user typed. It holds nothing that the experiment file says."""

    file: Path | None
    config_dirs: list[str]
    overrides: Sequence[str]
    settings: dict[str, Setting]
    agents: dict[str, list[str]]
    """Each named agent's own overrides."""
    sweeps: dict[str, dict[str, Setting]]
    """Each named agent's settings."""

    def words(self) -> list[str]:
        """The shell command."""
        words = ["tftrun"]
        for folder in self.config_dirs:
            words += ["--config-dir", folder]
        if any(setting.swept for setting in self.settings.values()):
            words.append("-m")
        return words + self._file_and_overrides()

    def python_call(self) -> str:
        """No shell command can name agents."""
        agents = {
            name: shlex.join(_portable(overrides, self.sweeps[name]))
            for name, overrides in self.agents.items()
        }
        folders = [f"config_dir={folder!r}" for folder in self.config_dirs]
        arguments = [repr(shlex.join(self._file_and_overrides())), *folders, f"agents={agents!r}"]
        return f"tftrun.run({', '.join(arguments)})"

    def default_out(self, catalog: Catalog) -> Path:
        """The same for any order of the words, so that repeating a command resumes it.

        A file counts by its path, so that after an edit only the changed cells are played.
        """
        values = _values(self.settings)
        names = [safe_name(self.file)] if self.file else []
        for key in filter(catalog.is_group, values):
            names += map(str, values[key])
        identity = repr(values)
        if self.file:
            identity += os.path.relpath(self.file.resolve())
        if self.agents:
            names += sorted(self.agents)
            identity += repr({name: _values(self.sweeps[name]) for name in sorted(self.agents)})
        return Path("outputs") / f"{slug(*names) or 'run'}-{digest(identity, 8)}"

    def _file_and_overrides(self) -> list[str]:
        file = [portable(self.file)] if self.file else []
        return [*file, *_portable(self.overrides, self.settings)]


def _values(settings: dict[str, Setting]) -> dict[str, list[object]]:
    return {key: settings[key].values for key in sorted(settings.keys() - LAUNCH_KEYS)}


def _portable(overrides: Sequence[str], settings: dict[str, Setting]) -> Iterator[str]:
    """The overrides that the results depend on, with no path that is absolute needlessly."""
    for override in overrides:
        if key_of(override) in LAUNCH_KEYS:
            continue
        key, _, text = override.partition("=")
        setting = settings[key_of(override)]
        if setting.is_path and setting.swept:
            yield f"{key}={as_listed_paths(path and portable(path) for path in setting.values)}"
        elif setting.is_path and Path(text).is_absolute():
            yield f"{key}={portable(text)}"
        else:
            yield override
