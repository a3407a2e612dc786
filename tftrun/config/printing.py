"""Writes a request as one experiment file, which gives the same cells: `--cfg job`."""

import copy
from collections.abc import Collection, Sequence

from tftrun.config.catalog import BUILT_IN_GROUPS, PARTS
from tftrun.config.cells import sweep
from tftrun.config.compose import DELETED, LAUNCH_KEYS
from tftrun.config.hydra_adapter import as_override_value, read_override
from tftrun.config.interpolation import is_formula, is_read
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

    def keys_and_params(self) -> tuple[Tree, dict[str, Setting]]:
        named = {role for role in _ROLES if self._differs(role)}
        file = self.composer.file
        groups = filter(self.composer.catalog.is_group, [*file.choices, *self.settings])
        own_groups = [group for group in groups if role_of(group) not in BUILT_IN_GROUPS]
        if own_groups and (named or any(map(self._is_swept, own_groups))):
            return self._with_own_groups(), self.settings

        tree = self._as_written(named)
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

    def _with_own_groups(self) -> Tree:
        """A group such as `experiment` may set any key, so nothing can be spelled out."""
        file = self.composer.file
        roles = set(map(role_of, [*file.choices, *file.parts, *file.keys]))
        tree = self._as_written(roles - {"hydra", "report", *LAUNCH_KEYS})
        if self.drafts[0].sections.get("hydra") != file.keys.get("hydra"):
            tree[AS_PLAYED] = True  # or the group's own sweep would overrule the command's
        return tree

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
        formulas = self.cells[0].formulas if self.cells else {}
        tree = {top_key: copy.deepcopy(draft.tree[top_key])}
        for key, written in [*leaves(tree), *((key, None) for key in self.converted)]:
            node, name = holder(tree, key)
            played, _ = holder(self.configs[0], key)
            if name not in played or not self._is_shared(key):
                continue
            is_size = role_of(key) == "env" and isinstance(written, int) and written != played[name]
            if key in self.converted or is_size or (self.resolves and key in formulas):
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

    def _as_written(self, roles: Collection[str]) -> Tree:
        """What the experiment file says of these top-level keys and groups."""
        file = self.composer.file
        chosen = {group: file.choices[group] for group in file.choices if role_of(group) in roles}
        early = [{group: chosen[group]} for group in chosen if group in file.overruled_groups]
        late = [{group: chosen[group]} for group in chosen if group not in file.overruled_groups]
        tree: Tree = {"defaults": [*early, "_self_", *late]} if chosen else {}
        tree |= {group: spec for group, spec in file.parts.items() if role_of(group) in roles}
        merge_into(tree, {key: value for key, value in file.keys.items() if key in roles})
        return copy.deepcopy(tree)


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
