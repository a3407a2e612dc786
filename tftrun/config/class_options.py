"""A class can stand in for an option's YAML file, as in `agent=my_module.MyAgent`."""

from tftrun.config.interpolation import UNRESOLVED
from tftrun.config.trees import Tree
from tftrun.engine.parameters import RESERVED, arguments, part_class, supplied_arguments
from tftrun.store.cell import Spec


def constructor_keys(spec: Spec) -> list[str]:
    """The constructor's arguments that a config gives, and the engine does not."""
    cls = part_class(spec)
    others = {*supplied_arguments(cls), *RESERVED}
    return [name for name in arguments(cls) if name not in others]


def constructor_defaults(spec: Spec) -> Tree:
    """Those that YAML could hold. The others, such as a tuple, stay in the constructor."""
    found = arguments(part_class(spec))
    defaults = {name: found[name].default for name in constructor_keys(spec)}
    return {name: value for name, value in defaults.items() if _is_plain(value)}


def _is_plain(value: object) -> bool:
    if type(value) is list:
        return all(map(_is_plain, value))
    if type(value) is str:
        return not UNRESOLVED.search(value)
    if type(value) is float:
        return abs(value) < float("inf")
    return value is None or type(value) in (bool, int)
