"""The agent that a user's program holds."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from tftrun.core.errors import InputError
from tftrun.core.part import is_built_in
from tftrun.core.types import Array
from tftrun.live.blueprint import Blueprint
from tftrun.live.choices import Arm, Choice, ChoiceRecord, action_of
from tftrun.live.contexts import ContextReader, Mask
from tftrun.live.private_draws import draws_in_private
from tftrun.live.refusals import no_use_for_context
from tftrun.live.rewards import RewardReader
from tftrun.live.state_file import write_state
from tftrun.live.stepper import Stepper
from tftrun.store.cell import settings

if TYPE_CHECKING:
    import pandas as pd


class LiveAgent:
    """A bandit agent with named arms and no horizon, from `make_agent` or `load_agent`.

    Each choice is one step. Threads may share it. A call that is refused leaves it as it was.

    Parameters
    ----------
    blueprint : object
        Its settings, as those two functions work them out.
    compile : bool
        Whether to compile it.

    Attributes
    ----------
    arms : tuple
        Their names.
    settings : dict
        The value of every key, defaults included.
    is_compiled : bool
        Otherwise it runs as plain Python.

    Examples
    --------
    >>> import tftrun
    >>> agent = tftrun.make_agent("agent=q_learning", arms=["a", "b"], compile=False)
    >>> first, second = agent.choose(), agent.choose()
    >>> agent.update(second, 1.0)
    >>> agent.update(first, 0.0)
    >>> round(agent.policy()[second.arm], 2)
    0.95
    """

    def __init__(self, blueprint: Blueprint, compile: bool) -> None:
        self._blueprint = blueprint
        self._stepper = Stepper(blueprint, compile)
        self.arms = tuple(blueprint.arms)
        self.settings = settings({"agent": blueprint.agent})
        self.is_compiled = self._stepper.is_compiled
        self._actions = {arm: action for action, arm in enumerate(self.arms)}
        self._choices = ChoiceRecord(self.arms)
        form = blueprint.contexts
        self._rewards = RewardReader(blueprint.rewards, has_contexts=form is not None)
        is_ours = is_built_in(self._stepper.parts["agent"])
        self._contexts = ContextReader(form, self._actions, is_ours) if form else None
        self._knows_propensity = not draws_in_private(self._stepper.parts.values())
        self._lock = threading.Lock()
        self._saving = threading.Lock()
        """Keeps saves in order, without holding up choices while the disk works."""

    def choose(self, context: object = None, *, available: Iterable[Arm] | None = None) -> Choice:
        """Draw an arm. Any number of choices may be waiting for their rewards.

        Parameters
        ----------
        context : array, dict or DataFrame, optional
            For an agent with `dimensions`: each arm's features, as rows in the order of `arms`
            or by arm. With `context="request"`, one list of features. It is copied.
        available : list of arms, optional
            Those that can be played this time. By default, all can.
        """
        mask = self._mask(available)
        with self._lock:
            rows = self._rows(context, mask, keep_names=True)
            stepper = self._stepper
            action = stepper.choose(mask, rows)
            probability = stepper.calls.published.item(action)
            features = None if rows is None else rows[action]
            choice_id = self._choices.add(stepper.step, action, probability, features)
        return Choice(self.arms[action], probability if self._knows_propensity else None, choice_id)

    def update(self, choice: Choice | str, reward: float) -> None:
        """Learn what a choice paid: at any later time, and in any order.

        Parameters
        ----------
        choice : Choice or str
            What `choose` returned, or its `id`, or the list or dict that JSON gives back for it.
        reward : float
            What it paid.

        Raises
        ------
        InputError
            If the choice is another agent's or has had its reward, or the reward is not a finite
            number within the agent's range.
        """
        with self._lock:
            draw = self._choices.unanswered(choice)
            result = draw.action, self._rewards.read(reward), draw.probability, draw.features
            if self._blueprint.rewards.is_discrete:
                with self._all_or_nothing(f"the reward {reward}"):
                    self._stepper.learn(result, draw.step)
            else:
                self._stepper.learn(result, draw.step)
            self._choices.mark_answered(draw)

    def policy(
        self, context: object = None, *, available: Iterable[Arm] | None = None
    ) -> dict[Arm, float]:
        """The probabilities from which a choice would be drawn now. Asking changes nothing.

        For an agent that makes random draws of its own, it is the policy given its next draws.

        Parameters
        ----------
        context : array, dict or DataFrame, optional
            As for `choose`.
        available : list of arms, optional
            As for `choose`.
        """
        mask = self._mask(available)
        with self._lock, self._stepper.trial(keep=False):
            self._stepper.choose(mask, self._rows(context, mask, keep_names=False))
            return dict(zip(self.arms, self._stepper.calls.published.tolist(), strict=True))

    def warm_start(
        self,
        data: "pd.DataFrame | str | Path",
        *,
        per: Literal["trial", "row"] | None = None,
        features: Sequence[str] | None = None,
        **keys: object,
    ) -> None:
        """Learn from a log or a table, oldest row first: all of it, or else none.

        Parameters
        ----------
        data : DataFrame, str or Path
            In any shape that `tftrun diagnose` reads. Each row is a step.
        per : {"trial", "row"}, optional
            Needed for counts: whether one choice is one trial, or one row with its rate.
        features : list of str, optional
            For an agent with `dimensions`, the columns of the request's features or of the played
            arm's. `data` must then be a DataFrame with its oldest row first, and the keys are
            `action` and `reward`, with `propensity` if the agent reads that.
        **keys
            Those of `env=replay` that say how to read it, without `env.`, as in `time="day"`.

        Raises
        ------
        InputError
            If it cannot be read, or has an arm or a reward that the agent does not take.
        """
        from tftrun.live.context_log import steps_with_features
        from tftrun.live.history import past_steps, read_history  # pandas is slow to import

        if self._stepper.late_fault:
            raise InputError(f"it can learn only from its own choices: {self._stepper.late_fault}")
        if self._contexts:
            columns = {**keys, "features": features} | ({"per": per} if per else {})
            read = partial(steps_with_features, data, columns, self._contexts, self._rewards)
        elif features is not None:
            raise no_use_for_context(self._blueprint.agent)
        else:
            read = partial(past_steps, read_history(data, keys), self.arms, self._rewards, per)
        with self._lock, self._contexts.trial(keep=True) if self._contexts else nullcontext():
            steps = read()
            with self._all_or_nothing("these rows"):
                self._stepper.learn_past(steps)

    def save(self, path: str | Path) -> None:
        """Write the agent for `load_agent`. The file is replaced whole, or not at all.

        Parameters
        ----------
        path : str or Path
            Any name will do.
        """
        if not isinstance(path, str | os.PathLike) or Path(path).is_dir():
            raise InputError(f"save takes the path of a file, not {path!r}")
        with self._saving:
            with self._lock:
                state = {
                    "choices": self._choices.state(),
                    "stepper": self._stepper.state(),
                    "features": self._contexts.names if self._contexts else None,
                }
            write_state(Path(path).resolve(), {"blueprint": self._blueprint.model_dump(), **state})

    def restore(
        self, choices: dict[str, Any], stepper: dict[str, Any], features: list[str] | None
    ) -> None:
        # For `load_agent`, on an agent that has just been constructed.
        self._choices.restore(**choices)
        self._stepper.restore(**stepper)
        if self._contexts:
            self._contexts.names = features

    @contextmanager
    def _all_or_nothing(self, what: str) -> Iterator[None]:
        """For outcomes that the agent's own parts may refuse."""
        try:
            with self._stepper.trial(keep=True):
                yield
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"the agent cannot learn from {what}: {error}") from error

    def _rows(self, context: object, available: Mask, keep_names: bool) -> Array | None:
        if self._contexts:
            with self._contexts.trial(keep_names):
                return self._contexts.read(context, available)
        if context is not None:
            raise no_use_for_context(self._blueprint.agent)
        return None

    def _mask(self, available: Iterable[Arm] | None) -> Mask:
        if available is None:
            return None
        if isinstance(available, str | Mapping) or not isinstance(available, Iterable):
            raise InputError(f"available must be a list of arms, not {available!r}")
        mask = [False] * len(self.arms)
        for arm in available:
            mask[action_of(arm, self._actions)] = True
        if not any(mask):
            raise InputError("at least one arm must be available")
        return mask

    def __reduce__(self) -> NoReturn:
        raise TypeError("a live agent cannot be pickled or copied; use save and tftrun.load_agent")

    def __repr__(self) -> str:
        return f"<LiveAgent agent={self.settings['agent']}, after {self._choices.made:,} choices>"
