"""Builds a saved agent again. Nothing that its file names is imported or evaluated."""

from collections.abc import Iterable
from pathlib import Path

from tftrun.config.catalog import Catalog, class_name
from tftrun.core.errors import InputError, blaming
from tftrun.core.part import Part
from tftrun.core.validation import validate
from tftrun.engine.source import is_built_in_spec
from tftrun.engine.users.definitions import needs_copying, target_of
from tftrun.engine.users.workspace import importing_from
from tftrun.live.agent import LiveAgent
from tftrun.live.blueprint import Blueprint
from tftrun.live.state_file import read_state, refusing_damage
from tftrun.store.cell import Spec, nested_specs


def load_agent(
    path: str | Path, classes: type | Iterable[type] = (), *, compile: bool = True
) -> LiveAgent:
    """Load an agent that `LiveAgent.save` wrote. It goes on exactly as the saved one would have.

    Parameters
    ----------
    path : str or Path
        The file. It holds data alone, and loading runs no code of its choosing.
    classes : class or list of classes
        Those of your own that the agent's setting named, since the file cannot import them.
    compile : bool
        As for `make_agent`. It need not be what the saved agent had.

    Returns
    -------
    LiveAgent

    Raises
    ------
    InputError
        If the file is missing, damaged, not a saved agent, or from a later format.

    Examples
    --------
    >>> import tftrun
    >>> agent = tftrun.make_agent("agent=thompson", arms=["a", "b"], compile=False)
    >>> agent.save("banner.agent")
    >>> tftrun.load_agent("banner.agent", compile=False).choose() == agent.choose()
    True
    """
    given = _by_name(classes)
    with blaming(str(path)), refusing_damage():
        state = read_state(Path(path))
        blueprint = validate(Blueprint, state.pop("blueprint"))
        catalog = Catalog([])
        with importing_from(catalog.module_folders(), _retarget(blueprint.agent, given, catalog)):
            agent = LiveAgent(blueprint, compile)
        agent.restore(**state)
    return agent


def _by_name(classes: type | Iterable[type]) -> dict[str, type]:
    listed = list(classes) if isinstance(classes, Iterable) else [classes]
    if not all(isinstance(cls, type) and issubclass(cls, Part) for cls in listed):
        raise InputError("classes must be your agent's classes themselves, as in classes=[MyAgent]")
    return {cls.__name__: cls for cls in listed}


def _retarget(agent: Spec, given: dict[str, type], catalog: Catalog) -> dict[str, type]:
    """Point each spec at the built-in or given class of its name, in whatever module that now is.

    Returns the classes that must be copied from the calling program, by target.
    """
    copied = {}
    for key, spec in nested_specs({"agent": agent}):
        target = spec["_target_"]
        name = class_name(target)
        shipped = catalog.shipped_namesakes(target) if is_built_in_spec(spec) else []
        if shipped:
            spec["_target_"] = target if target in shipped else shipped[0]
        elif name in given:
            spec["_target_"] = target_of(given[name], key)
            if needs_copying(given[name], spec["_target_"]):
                copied[spec["_target_"]] = given[name]
        else:
            raise InputError(
                f"its {key} is a {name}, and a file may import nothing; import that class "
                f"yourself, and pass classes=[{name}]"
            )
    return copied
