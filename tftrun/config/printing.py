"""Writes a request as one experiment file, which gives the same cells: `--cfg job`."""

import copy
from collections.abc import Sequence

from tftrun.config.catalog import BUILT_IN_GROUPS, PARTS
from tftrun.config.cells import sweep
from tftrun.config.compose import DELETED, LAUNCH_KEYS
from tftrun.config.hydra_adapter import as_override_value, read_override
from tftrun.config.interpolation import is_formula, is_interpolated, is_read
from tftrun.config.overrides import Setting, as_listed_paths, expand, first_values, key_of
from tftrun.config.request import Request
from tftrun.config.trees import Tree, find, holder, leaves, merge_into, nest, specs_within
from tftrun.core.errors import InputError
from tftrun.core.files import portable
from tftrun.engine.source import is_built_in_spec
from tftrun.engine.users.workspace import importing_from
from tftrun.store.cell import Cell, is_spec, role_of
from tftrun.store.config_file import AS_PLAYED, as_yaml, escaped

_ROLES = (*PARTS, "metrics")


def as_experiment_file(request: Request, resolves: bool) -> str:
    """With `resolves`, an interpolation that has one value in all cells gives way to that value."""
    comment = ""
    with importing_from(request.composer.catalog.module_folders()):
        if request.studies == [None]:
            file = _SweepFile(request, resolves)
            tree, params = file.keys_and_params()
            comment = f"# This cannot run here: {file.refusal}\n" if file.refusal else ""
        else:
            tree, params = _study_file(request, resolves)
        folders = _search_path(request, tree, params)

    for key, value in request.launch.items():
        if value is not None:
            tree[key] = value
    if resolves and "out" in tree:
        tree["out"] = escaped(str(request.out))
    if request.report:
        tree["report"] = request.report

    hydra: Tree = {"searchpath": folders} if folders else {}
    if params:
        hydra["sweeper"] = {"params": dict(map(_param, params.items()))}
    if any(setting.swept for setting in params.values()):
        hydra["mode"] = "MULTIRUN"
    defaults = tree.pop("defaults", [])
    for text in request.launcher:
        (value,) = read_override(text, lambda group: ()).values
        if key_of(text) == "hydra/launcher":
            defaults.append({"override hydra/launcher": value})
        else:
            merge_into(hydra, nest(key_of(text).removeprefix("hydra."), value))
    sections = {"defaults": defaults, **tree, "hydra": hydra}
    return comment + as_yaml(
        {key: _tidy(value) for key, value in sections.items() if value or key in tree}
    )


def _study_file(request: Request, resolves: bool) -> tuple[Tree, dict[str, Setting]]:
    """The command's `runs` and the like overrule every stage, as the sweeper's params do."""
    settings = {key: each for key, each in request.settings.items() if key not in LAUNCH_KEYS}
    if len(request.studies) > 1:
        return {}, settings
    draft = request.composer.draft(first_values(settings), request.added)
    study = (request.composer.resolve(draft) if resolves else draft.tree)["study"]
    keys = {key: value for key, value in study.items() if key != "name"}
    return keys, {key: each for key, each in settings.items() if role_of(key) != "study"}


class _SweepFile:
    """Spells out each part that all the cells share, and chooses the others by name."""

    def __init__(self, request: Request, resolves: bool) -> None:
        self.composer = request.composer
        self.resolves = resolves
        self.settings = {k: each for k, each in request.settings.items() if k not in LAUNCH_KEYS}
        self.drafts = [self.composer.draft(each, request.added) for each in expand(self.settings)]
        self.cells: list[Cell] = []
        self.refusal = ""
        try:
            self.cells = list(sweep(self.composer, self.settings))
            self.configs = [cell.config.model_dump() for cell in self.cells]
        except InputError as error:
            if request.file or any(is_formula(draft.tree) for draft in self.drafts):
                raise
            # A plain command's config can be shown on a machine that lacks its classes or data.
            self.refusal = " ".join(str(error).splitlines())
            self.configs = [self.composer.resolve(draft) for draft in self.drafts]
        self.converted = {key for cell in self.cells for key in cell.converted}

        self.options, self.parts = self.composer.choices(first_values(self.settings), request.added)
        self.own_groups = [key for key in self.options if role_of(key) not in BUILT_IN_GROUPS]
        """Those such as `experiment`, whose files may set any key."""

    def keys_and_params(self) -> tuple[Tree, dict[str, Setting]]:
        named = {role for role in _ROLES if self._differs(role)}
        if self.own_groups and (named or any(map(self._is_swept, self.own_groups))):
            return self._by_name(None), self.settings

        tree = self._by_name(named)
        for key in self.drafts[0].tree:
            if key not in {*named, *LAUNCH_KEYS}:
                tree |= self._spelled_out(key)
        params = {
            key: setting
            for key, setting in self.settings.items()
            if setting.swept or role_of(key) in named
        }
        self._drop_unread(tree, params)
        is_record = self.drafts[0].sections.get(AS_PLAYED)
        if is_record or any(role_of(key) not in named for key in self.converted):
            tree[AS_PLAYED] = True
        return tree, params

    def _drop_unread(self, tree: Tree, params: dict[str, Setting]) -> None:
        """Variables that are resolved away, and the env's defaults that now stand at the top."""
        readers = [tree, [setting.values for setting in params.values()]]
        copied_up = {f"env.{key}" for key in ("runs", "steps") if key in tree} - params.keys()
        for key in [*self.drafts[0].variables, *copied_up]:
            if not is_read(key, readers):
                node, name = holder(tree, key)
                node.pop(name, None)
                params.pop(key, None)

    def _is_swept(self, key: str) -> bool:
        return key in self.settings and self.settings[key].swept

    def _differs(self, role: str) -> bool:
        """Whether the cells differ in its options, or in the units that its defaults were given."""
        groups = [key for key in self.settings if self.composer.catalog.is_group(key)]
        varying = [key for key in groups if self._is_swept(key)]
        varying += [key for key in self.converted if not self._is_shared(key)]
        return role in map(role_of, varying)

    def _is_shared(self, key: str) -> bool:
        first, *others = (find(config, key.split(".")) for config in self.configs)
        return all(other == first for other in others)

    def _spelled_out(self, top_key: str) -> Tree:
        """The key as in the first cell, with the values that the world gave it."""
        draft = self.drafts[0]
        tree = {top_key: copy.deepcopy(draft.tree[top_key])}
        for key, written in [*leaves(tree), *((key, None) for key in self.converted)]:
            node, name = holder(tree, key)
            played, _ = holder(self.configs[0], key)
            if name not in played or not self._is_shared(key):
                continue
            is_size = role_of(key) == "env" and isinstance(written, int) and written != played[name]
            if key in self.converted or is_size or (self.resolves and is_interpolated(written)):
                node[name] = escaped(played[name])

        is_left_to_the_env = top_key not in {*draft.written, *self.settings}
        if top_key in ("runs", "steps") and is_left_to_the_env:
            return {top_key: self._default_of_env(top_key)} if self._has_one_env() else {}
        return tree

    def _has_one_env(self) -> bool:
        return not any(map(self._is_swept, ("env", "env.runs", "env.steps")))

    def _default_of_env(self, key: str) -> object:
        """It is null for the steps of a table."""
        env = self.drafts[0].tree["env"]
        return env[key] if key in env else self.configs[0][key]

    def _by_name(self, roles: set[str] | None) -> Tree:
        """What the experiment file says of these roles, or with None of anything."""
        file = self.composer.file
        tree: Tree = {}
        if roles is None:
            early = [
                g for g in self.own_groups if g in file.overruled_groups or not self._is_swept(g)
            ]
            tree["defaults"] = [*({group: self.options[group]} for group in early), "_self_"]
        is_typed = self.settings.keys() - ({"metrics"} & file.choices.keys())
        for group, option in file.choices.items():
            is_wanted = role_of(group) in (roles if roles is not None else _ROLES)
            if is_wanted and group in self.options and group not in is_typed:
                tree.setdefault("defaults", []).append({f"override {group}": option})
        for group, spec in file.parts.items():
            if roles is None or role_of(group) in roles:
                tree[group] = spec
        for key, value in leaves(file.keys):
            is_wanted = roles is None or role_of(key) in roles
            holds = any(draft.written.get(key) == file.path for draft in self.drafts)
            if is_wanted and holds and role_of(key) not in ("hydra", "report", *LAUNCH_KEYS):
                merge_into(tree, nest(key, value))
        return tree


def _tidy(value: object) -> object:
    """Each part opens with its name and class, and ends with the parts within it."""
    if not is_spec(value):
        return value
    keys = sorted(value, key=lambda key: (key != "name", key != "_target_", is_spec(value[key])))
    return {key: _tidy(value[key]) for key in keys}


def _param(item: tuple[str, Setting]) -> tuple[str, str | None]:
    key, setting = item
    if setting.values[0] is DELETED:
        return f"~{key}", None
    if setting.is_path:
        return "+" * setting.adds + key, as_listed_paths(setting.values)
    text = ",".join(map(as_override_value, setting.values))
    is_sweep_of_one = setting.swept and len(setting.values) == 1
    return "+" * setting.adds + key, f"choice({text})" if is_sweep_of_one else text


def _search_path(request: Request, tree: Tree, params: dict[str, Setting]) -> list[str]:
    """The user's folders, unless the file names nothing that could be in them."""
    catalog = request.composer.catalog
    has_own_class = not all(map(is_built_in_spec, specs_within(tree)))
    names_options = "defaults" in tree or any(map(catalog.is_group, params))
    if not (has_own_class or names_options or request.studies != [None]):
        return []
    folders: Sequence[str] = [portable(folder) for folder in catalog.folders[1:]]
    with_modules = [each for each in catalog.module_folders() if any(each.glob("*.py"))]
    return list(dict.fromkeys([*folders, *(p for p in map(portable, with_modules) if p != ".")]))
