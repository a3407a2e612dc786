"""Reads the keys under `hydra`, from files and from the command. It refuses those that tftrun has
no use for, and names what to use in their place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tftrun.config.hydra_adapter import as_override_value, read_override
from tftrun.config.overrides import as_path, key_of
from tftrun.config.trees import Tree, leaves
from tftrun.core.errors import InputError, suggestion

FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir")
_PARAMS = "hydra.sweeper.params"
_SUPPORTED = (*FOLDER_KEYS, "hydra.mode", _PARAMS, "hydra/launcher", "hydra.searchpath")
_ALREADY_SO: dict[str, tuple[object, ...]] = {
    "hydra/sweeper": ("basic",),
    "hydra.job.chdir": (False, None),
    "hydra.output_subdir": (None,),
    "hydra.verbose": (False,),
    "hydra/job_logging": ("none", "disabled"),
    "hydra/hydra_logging": ("none", "disabled"),
}
"""The values that ask for what tftrun does anyway."""
_EQUIVALENTS = {
    r"hydra[./]sweeper": (
        "tftrun sweeps grids, with -m or hydra.sweeper.params; to search, use a study's tune:, "
        "or call tftrun.run from Optuna"
    ),
    r"hydra\.job\.chdir": "tftrun stays in the working folder; out= sets the results folder",
    r"hydra\.job\.env_": "set the variable in your shell, and workers and jobs inherit it",
    r"hydra\.job\.name": "hydra.launcher.name names a cluster's jobs, and out= the results folder",
    r"hydra\.sweep\.subdir": "each cell's folder is named from its config, in cells/ under out=",
    r"hydra\.output_subdir": "each cell's folder holds its config, as config.yaml",
    r"hydra[./](\w+_logging|verbose)": "tftrun keeps no text log; log=N keeps the steps of N runs",
    r"hydra[./]callbacks": "call tftrun.run from Python, and then your own code",
    r"hydra\.searchpath": "on the command line, use --config-dir",
}


@dataclass
class HydraKeys:
    """What the files, or else the command, ask of Hydra."""

    mode: str | None = None
    folders: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    """The sweeper's: each key, with its values as a command would give them."""
    launcher: list[str] = field(default_factory=list)
    """The overrides that choose the launcher and set its keys."""

    def folder(self, is_multirun: bool) -> str | None:
        """Hydra would use one of the two. If only the other is set, it serves."""
        first, second = reversed(FOLDER_KEYS) if is_multirun else FOLDER_KEYS
        return self.folders.get(first) or self.folders.get(second)

    def _set(self, key: str, value: object) -> None:
        if key in FOLDER_KEYS:
            if not isinstance(value, str) or not value:
                raise InputError(f"{key} must name a folder")
            self.folders[key] = value
        elif key == "hydra.mode":
            self.mode = None if value is None else str(value).upper().removeprefix("RUNMODE.")
            if self.mode not in (None, "RUN", "MULTIRUN"):
                raise InputError(f"hydra.mode={value}: choose from RUN, MULTIRUN")
        elif key.startswith(f"{_PARAMS}."):
            text = value if isinstance(value, str) else as_override_value(value)
            self.params[key.removeprefix(f"{_PARAMS}.")] = text
        elif key == _PARAMS:
            if value is not None:
                raise InputError(f"{key} must hold keys and their values, as in 'seed: 1,2'")
        elif value not in _ALREADY_SO.get(key, ()):
            raise InputError(f"{key} is not supported: {_equivalent(key)}")


def is_for_hydra(override: str) -> bool:
    """Whether the override is of Hydra's own config, and not of the experiment's."""
    return bool(re.match(r"[+~]*hydra[./]", override))


def from_command(overrides: Sequence[str]) -> HydraKeys:
    keys = HydraKeys()
    for text in overrides:
        key = key_of(text)
        if text.startswith("~"):
            raise InputError(f"'{text}': set it instead; hydra.mode=RUN turns a file's sweep off")
        if _is_of_launcher(key):
            keys.launcher.append(text)
        elif key in FOLDER_KEYS:
            keys._set(key, as_path(text).values[0])
        elif key.startswith(_PARAMS):
            raise InputError(f"{_PARAMS} is for files; on the command line, write -m key=a,b")
        else:
            keys._set(key, read_override(text, lambda group: ()).values[0])
    return keys


def from_files(section: object) -> HydraKeys:
    """Beside the `hydra:` section's own keys are the choices of its groups, as `hydra/launcher`."""
    if not isinstance(section, dict):
        raise InputError("hydra must hold keys and values")
    keys = HydraKeys()
    for key, value in _keyed(section):
        if _is_of_launcher(key):
            is_entry_of_a_dict = key.count(".") > 2
            keys.launcher.append(f"{'++' * is_entry_of_a_dict}{key}={as_override_value(value)}")
        elif key != "hydra.searchpath":  # which was read before anything else
            keys._set(key, value)
    return keys


def launcher_overrides(in_files: HydraKeys, typed: HydraKeys) -> list[str]:
    """A command that chooses another launcher leaves the keys of the file's behind."""
    chosen = {text for text in typed.launcher if key_of(text) == "hydra/launcher"}
    if chosen - set(in_files.launcher) and "hydra/launcher" in map(key_of, in_files.launcher):
        return typed.launcher
    return list(dict.fromkeys(in_files.launcher + typed.launcher))


def _keyed(section: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    choices: Tree = {key: value for key, value in section.items() if "/" in str(key)}
    yield from choices.items()
    yield from leaves({key: section[key] for key in section if key not in choices}, "hydra.")


def _is_of_launcher(key: str) -> bool:
    return key == "hydra/launcher" or key.startswith("hydra.launcher.")


def _equivalent(key: str) -> str:
    for pattern, equivalent in _EQUIVALENTS.items():
        if re.match(pattern, key):
            return equivalent
    return suggestion(key, _SUPPORTED)
