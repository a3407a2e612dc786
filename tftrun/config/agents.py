"""Builds an agent from its overrides, for playing without the runner."""

from collections.abc import Sequence

from tftrun.config.cells import canonical_agent
from tftrun.config.compose import Composer
from tftrun.config.overrides import added_keys, first_values, parse
from tftrun.config.user_keys import IgnoredKeys, UserKeys
from tftrun.core.agent import Agent
from tftrun.core.errors import InputError
from tftrun.core.task import Task
from tftrun.engine.assemble import assemble_agent
from tftrun.engine.streams import Stream
from tftrun.store.cell import nested_specs, role_of


def standalone_agent(composer: Composer, overrides: Sequence[str], task: Task, seed: int) -> Agent:
    """It draws the random numbers that it would in the first run of a cell with this seed."""
    settings = parse(overrides, composer)
    for key, setting in settings.items():
        if role_of(key) != "agent":
            raise InputError(f"{key} is not a key of the agent; the task describes its world")
        if setting.swept:
            raise InputError(f"{key} has several values, and an agent takes one")
    values = first_values(settings)
    draft = composer.draft(values, added_keys(settings))
    world = {"env": {"arms": task.actions, "actions": task.actions}, "steps": task.horizon}
    known = {**world, "seed": seed, "agent": draft.tree["agent"]}  # all that a formula may read
    spec = canonical_agent(composer.resolve(draft._replace(tree=known))["agent"])

    stream = Stream(seed, "agent", range(1))
    agent, built = assemble_agent(spec, task, stream.rng)
    stream.rewind(0)

    ignored = IgnoredKeys()
    ignored.note(
        dict(nested_specs({"agent": spec})), built, UserKeys(composer.catalog, draft, values)
    )
    ignored.refuse()
    return agent
