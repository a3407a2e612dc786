"""A whole command: what to run, where, and on how many cores."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from tftrun.config.asked import Asked
from tftrun.config.blame import naming_the_file
from tftrun.config.catalog import Catalog, may_name_a_class
from tftrun.config.compose import LAUNCH_KEYS, SHARED_KEYS, Composer, Draft
from tftrun.config.experiment_file import is_file_name, open_folders, read_experiment
from tftrun.config.hydra_adapter import as_override_value
from tftrun.config.hydra_keys import (
    HydraKeys,
    from_command,
    from_files,
    is_for_hydra,
    launcher_overrides,
)
from tftrun.config.interpolation import resolve
from tftrun.config.launcher import read_launcher
from tftrun.config.overrides import (
    Setting,
    added_keys,
    first_values,
    key_of,
    parse,
    split,
)
from tftrun.config.trees import Tree, leaves
from tftrun.core.errors import InputError, blaming
from tftrun.core.files import portable
from tftrun.core.types import WHOLE
from tftrun.core.validation import validate
from tftrun.engine.users.workspace import importing_from
from tftrun.runners.cluster import Cluster
from tftrun.runners.pool import Pool
from tftrun.runners.runner import Runner
from tftrun.store.cell import role_of


class _LaunchKeys(BaseModel):
    workers: Annotated[int, Field(strict=True, ge=1, le=1024), WHOLE] | None = None
    out: Annotated[str, Field(min_length=1)] | None = None


def check_study_keys(keys: Iterable[str]) -> None:
    """A study takes only a few keys from the command, since its file sets the rest."""
    allowed = SHARED_KEYS + LAUNCH_KEYS
    for key in keys:
        if key not in allowed and role_of(key) != "study":
            raise InputError(
                f"a study sets its own {key}, so edit its file; from the command it takes "
                f"{', '.join(allowed)} and study.*"
            )


class Request:
    """A command's overrides, read and checked. Making one runs nothing and writes nothing.

    The first override may be an experiment file. `agents` gives each agent's own overrides, by
    its name.
    """

    def __init__(
        self,
        overrides: Sequence[str],
        may_sweep: bool = True,
        config_dirs: Sequence[str | Path] = (),
        agents: Mapping[str, str] = {},
    ) -> None:
        self.file, overrides = _without_file(overrides)
        self.composer = _composer(self.file, config_dirs)
        self.config_dirs = [portable(folder) for folder in config_dirs]
        self.agents = {name: split(line) for name, line in agents.items()}
        typed_keys = from_command([text for text in overrides if is_for_hydra(text)])
        overrides = [text for text in overrides if not is_for_hydra(text)]

        if self.composer.file.study:
            check_study_keys(map(key_of, overrides))

        with self._workspace(overrides):
            self._typed = parse(overrides, self.composer)
            self._typed_sweeps = self._agents_sweeps(overrides) or {"": self._typed}
            with self._reading_file():
                files_keys = self._files_hydra_keys()
                mode = typed_keys.mode or files_keys.mode
                params = {} if mode == "RUN" else files_keys.params
                from_file = self._overrides_in_file(params)
                self.settings = self._typed
                self.sweeps = self._typed_sweeps
                """The settings of each of `agents`, or else the command's, under the name ""."""
                if from_file:
                    self.settings = self._parse(from_file, overrides)
                    self.sweeps = self._agents_sweeps(overrides, from_file) or {"": self.settings}
                draft = self._first_draft(next(iter(self.sweeps.values())))

        _check_sweeps(self.settings, may_sweep or mode == "MULTIRUN" or bool(params))
        self.added = added_keys(self.settings)
        study = self.settings.get("study")
        self.studies: list[str | None] = study.values if study else [None]
        """None stands for the command's own cells."""
        self._check_studies()
        self._asked = Asked(
            self.file, self.config_dirs, overrides, self._typed, self.agents, self._typed_sweeps
        )
        self.words = self._asked.words()

        with self._reading_file():
            self.report: Tree = draft.sections.get("report") or {}
            """The `report:` section of an ordinary config, as it is written."""
            if not isinstance(self.report, dict):
                raise InputError("report must hold keys and values")
            self.launch = self._launch_keys(draft, typed_keys, files_keys, mode)
            """`workers` and `out` as they are written, with None for each that is left to us."""
            resolved = resolve(draft.tree | self.launch, LAUNCH_KEYS, self.composer.now)
            launch = validate(_LaunchKeys, resolved)
            default_out = self._asked.default_out(self.composer.catalog)
            self.out = Path(os.path.expanduser(launch.out or default_out))  # noqa: PTH111
            self.launcher = launcher_overrides(files_keys, typed_keys)
            launcher = read_launcher(self.composer.loader, self.launcher, self.out, launch.workers)
        self.runner: Runner = Cluster(launcher, self.out) if launcher else Pool(launch.workers)

    @property
    def command(self) -> str:
        """Reproduces the results anywhere, so it leaves out the folder, workers and launcher."""
        names = sorted(self.composer.variables & os.environ.keys())
        variables = [f"{name}={shlex.quote(os.environ[name])}" for name in names]
        call = self._asked.python_call() if self.agents else shlex.join(self.words)
        return " ".join([*variables, call])

    def _workspace(self, overrides: Sequence[str]) -> AbstractContextManager[None]:
        """Reading a part's keys imports its class, which must leave no trace if it is the user's.

        A request for built-in parts opens no workspace. `tftrun.sde` makes those, and may be
        called from a user's part, whose own workspace another one would disturb.
        """
        has_own_parts = self.file or self.config_dirs or self.agents
        if has_own_parts or any(map(may_name_a_class, overrides)):
            return importing_from(self.composer.catalog.module_folders())
        return nullcontext()

    @contextmanager
    def _reading_file(self) -> Iterator[None]:
        typed = [key for sweep in self._typed_sweeps.values() for key in sweep]
        with naming_the_file(self.composer.file.label, typed, written={}):
            yield

    def _first_draft(self, settings: dict[str, Setting]) -> Draft:
        return self.composer.draft(first_values(settings), added_keys(settings))

    def _files_hydra_keys(self) -> HydraKeys:
        """Typed keys are left out here, since they may be of an option that the sweeper chooses."""
        is_group = self.composer.catalog.is_group
        options = {key: setting for key, setting in self._typed.items() if is_group(key)}
        return from_files(self._first_draft(options).sections.get("hydra") or {})

    def _overrides_in_file(self, params: Mapping[str, str]) -> list[str]:
        """What the file says that belongs among the settings: its sweep, and what a study reads."""
        file = self.composer.file
        overrides = [key if key.startswith("~") else f"{key}={params[key]}" for key in params]
        if file.study:
            return [f"study={as_override_value(file.study)}", *overrides]
        if not (file.choices.get("study") or "study" in self._typed or "study" in params):
            if "study" in file.keys:
                raise InputError("study has keys, and no study is chosen; add 'study: NAME'")
            return overrides
        keys = {key: value for key, value in leaves(file.keys) if role_of(key) != "hydra"}
        parts = {group: spec["name"] for group, spec in file.parts.items()}
        written = {key: value for key, value in keys.items() if role_of(key) != "report"}
        for key, value in (file.choices | parts | written).items():
            if key not in LAUNCH_KEYS:
                overrides.insert(0, f"{key}={as_override_value(value)}")
        return overrides

    def _parse(self, from_file: Sequence[str], typed: Sequence[str]) -> dict[str, Setting]:
        settings = parse([*from_file, *typed], self.composer)
        for key in set(map(key_of, from_file)) - set(map(key_of, typed)):
            settings[key] = settings[key]._replace(in_file=True)
        return settings

    def _agents_sweeps(
        self, overrides: Sequence[str], from_file: Sequence[str] = ()
    ) -> dict[str, dict[str, Setting]]:
        sweeps = {}
        for name, words in self.agents.items():
            with blaming(f"agent '{name}'"):
                for word in words:
                    if is_for_hydra(word) or key_of(word) in (*LAUNCH_KEYS, "study"):
                        raise InputError(f"{word} is for the whole call; move it there")
                sweeps[name] = self._parse(from_file, [*overrides, *words])
        return sweeps

    def _check_studies(self) -> None:
        file = self.composer.file
        if file.study and self.studies != [file.study]:
            raise InputError(f"{file.label} is a study itself, so drop study=")
        if self.agents and self.studies != [None]:
            raise InputError("a study names its own agents; drop agents=, or add them to its file")

    def _launch_keys(
        self, draft: Draft, typed_keys: HydraKeys, files_keys: HydraKeys, mode: str | None
    ) -> Tree:
        """The command's folder wins over a file's, and `out` over Hydra's names for it."""
        is_swept = any(setting.swept for setting in self.settings.values())
        is_multirun = mode == "MULTIRUN" or is_swept or self.studies != [None]
        tree = {key: draft.tree[key] for key in LAUNCH_KEYS}
        if "out" not in self._typed:
            typed, in_file = typed_keys.folder(is_multirun), files_keys.folder(is_multirun)
            tree["out"] = typed or (in_file if tree["out"] is None else tree["out"])
        return tree


def _without_file(words: Sequence[str]) -> tuple[Path | None, Sequence[str]]:
    files = [word for word in words if is_file_name(word)]
    if len(files) > 1:
        raise InputError(
            f"give one experiment file, not {' and '.join(files)}; "
            "a file takes in another through its defaults list"
        )
    if not files:
        return None, words
    path = Path(os.path.expanduser(files[0]))  # noqa: PTH111 - never raises
    return path, [word for word in words if word != files[0]]


def _composer(file: Path | None, config_dirs: Sequence[str | Path]) -> Composer:
    if file is None:
        return Composer(Catalog(config_dirs))
    catalog = Catalog(config_dirs, open_folders(file))
    return Composer(catalog, read_experiment(file, catalog))


def _check_sweeps(settings: dict[str, Setting], may_sweep: bool) -> None:
    for key, setting in settings.items():
        if setting.swept and key in LAUNCH_KEYS:
            raise InputError(f"{key} cannot be swept: it does not change the results")
        if setting.swept and not may_sweep:
            raise InputError(f"{key} has several values: add -m to sweep, or [ ] for a list")
