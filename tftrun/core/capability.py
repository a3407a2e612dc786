"""Capabilities: what one part promises, and another may rely on.

A capability is a `Protocol` that lives with the family that needs it. Parts list capabilities in
`provides` and `needs`, and the engine checks both on the built instances.
"""

import inspect
from collections.abc import Callable, Iterable
from itertools import count
from typing import Literal, NamedTuple, TypeVar, get_args
from weakref import WeakKeyDictionary

Role = Literal["drift", "env", "agent"]
ROLES: tuple[Role, ...] = get_args(Role)
"""The parts that make a cell play. Their order keys the random streams, so it never changes."""

Marked = TypeVar("Marked", bound=type)


class Declaration(NamedTuple):
    provider: Role
    description: str
    number: int
    """In the order of definition, which puts the more basic capabilities first."""
    attributes: list[str]
    methods: list[str]
    inherited: tuple[type, ...]
    """The capabilities among its ancestors."""


_DECLARATIONS: WeakKeyDictionary[type, Declaration] = WeakKeyDictionary()
_numbers = count()


def capability(provider: Role, description: str) -> Callable[[Marked], Marked]:
    """Make a class a capability, which parts can list in `provides` and `needs`.

    The class's annotations and methods are the promise: a part that provides the capability must
    have them all once it is built. Providing a capability also provides those it inherits from.

    Parameters
    ----------
    provider : {"env", "drift", "agent"}
        The kind of part that provides it.
    description : str
        Completes the message "agent=... needs ...".

    Examples
    --------
    >>> from typing import Protocol
    >>> from tftrun import Env, capability
    >>> @capability("env", "a chance of rain")
    ... class Weather(Protocol):
    ...     chance_of_rain: float
    >>> class Garden(Env):
    ...     provides = {Weather}
    ...     chance_of_rain = 0.3
    >>> Weather in Garden().capabilities()
    True
    """
    if provider not in ROLES:
        raise ValueError(f"a capability's provider is one of {', '.join(ROLES)}, not {provider!r}")

    def declare(cls: Marked) -> Marked:
        attributes = list(inspect.get_annotations(cls))
        functions = (name for name, member in vars(cls).items() if inspect.isfunction(member))
        methods = [name for name in functions if not name.startswith("_")]
        for base in filter(is_capability, cls.__bases__):
            attributes += declaration(base).attributes
            methods += declaration(base).methods
        inherited = tuple(filter(is_capability, cls.__mro__[1:]))
        _DECLARATIONS[cls] = Declaration(
            provider, description, next(_numbers), attributes, methods, inherited
        )
        return cls

    return declare


def is_capability(value: object) -> bool:
    return isinstance(value, type) and value in _DECLARATIONS


def declaration(capability: type) -> Declaration:
    return _DECLARATIONS[capability]


def with_inherited(capabilities: Iterable[type]) -> frozenset[type]:
    """The capabilities, and those that they inherit from."""
    if not isinstance(capabilities, Iterable):
        raise ValueError("capabilities are given as a set, such as {Trait.REWARDS}")
    found: set[type] = set()
    for each in capabilities:
        if not is_capability(each):
            raise ValueError(f"{each!r} is not a capability; use a Trait, or mark it @capability")
        found.add(each)
        found.update(declaration(each).inherited)
    return frozenset(found)


def full_name(cls: type) -> str:
    """What classes are matched by, since a user's module is imported more than once."""
    return f"{cls.__module__}.{cls.__qualname__}"


def missing(needed: Iterable[type], present: Iterable[type]) -> list[type]:
    """The needed capabilities that are not present, the most basic first."""
    names = set(map(full_name, present))
    absent = [each for each in needed if full_name(each) not in names]
    return sorted(absent, key=lambda each: declaration(each).number)


def broken_promises(part: object, capability: type) -> list[str]:
    """The attributes and methods that the capability names and the part lacks."""
    promised = declaration(capability)
    methods = [name for name in promised.methods if not callable(getattr(part, name, None))]
    attributes = [name for name in promised.attributes if not hasattr(part, name)]
    return methods + attributes
