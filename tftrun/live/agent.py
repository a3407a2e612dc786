"""The agent that a user's program holds."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from tftrun.core.arms import is_integer
from tftrun.core.errors import InputError
from tftrun.live.blueprint import Blueprint
from tftrun.live.choices import Arm, Choice, ChoiceRecord, unknown_arm
from tftrun.live.private_draws import draws_in_private
from tftrun.live.rewards import RewardReader
from tftrun.live.state_file import write_state
from tftrun.live.stepper import Mask, Stepper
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
        self._rewards = RewardReader(blueprint.rewards)
        self._knows_propensity = not draws_in_private(self._stepper.parts.values())
        self._lock = threading.Lock()
        self._saving = threading.Lock()
        """Keeps saves in order, without holding up choices while the disk works."""

    def choose(self, *, available: Iterable[Arm] | None = None) -> Choice:
        """Draw an arm. Any number of choices may be waiting for their rewards.

        Parameters
        ----------
        available : list of arms, optional
            Those that can be played this time. By default, all can.
        """
        mask = self._mask(available)
        with self._lock:
            stepper = self._stepper
            action = stepper.choose(mask)
            probability = stepper.calls.published.item(action)
            choice_id = self._choices.add(stepper.step, action, probability)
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
            learned = self._rewards.read(reward)
            if self._blueprint.rewards.is_discrete:
                with self._all_or_nothing(f"the reward {reward}"):
                    self._stepper.learn(draw.action, learned, draw.probability, draw.step)
            else:
                self._stepper.learn(draw.action, learned, draw.probability, draw.step)
            self._choices.mark_answered(draw)

    def policy(self, *, available: Iterable[Arm] | None = None) -> dict[Arm, float]:
        """The probabilities from which a choice would be drawn now. Asking changes nothing.

        For an agent that makes random draws of its own, it is the policy given its next draws.

        Parameters
        ----------
        available : list of arms, optional
            As for `choose`.
        """
        mask = self._mask(available)
        with self._lock, self._stepper.trial(keep=False):
            self._stepper.choose(mask)
            return dict(zip(self.arms, self._stepper.calls.published.tolist(), strict=True))

    def warm_start(
        self,
        data: "pd.DataFrame | str | Path",
        *,
        per: Literal["trial", "row"] | None = None,
        **keys: object,
    ) -> None:
        """Learn from a log or a table, oldest row first: all of it, or else none.

        Parameters
        ----------
        data : DataFrame, str or Path
            In any shape that `tftrun diagnose` reads. Each row is a step.
        per : {"trial", "row"}, optional
            Needed for counts: whether one choice is one trial, or one row with its rate.
        **keys
            Those of `env=replay` that say how to read it, without `env.`, as in `time="day"`.

        Raises
        ------
        InputError
            If it cannot be read, or has an arm or a reward that the agent does not take.
        """
        from tftrun.live.history import past_steps, read_history  # pandas is slow to import

        if self._stepper.late_fault:
            raise InputError(f"it can learn only from its own choices: {self._stepper.late_fault}")
        history = read_history(data, keys)
        with self._lock:
            steps = past_steps(history, self.arms, self._rewards, per)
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
                state = {"choices": self._choices.state(), "stepper": self._stepper.state()}
            write_state(Path(path).resolve(), {"blueprint": self._blueprint.model_dump(), **state})

    def restore(self, choices: dict[str, Any], stepper: dict[str, Any]) -> None:
        # For `load_agent`, on an agent that has just been constructed.
        self._choices.restore(**choices)
        self._stepper.restore(**stepper)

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

    def _mask(self, available: Iterable[Arm] | None) -> Mask:
        if available is None:
            return None
        if isinstance(available, str | Mapping) or not isinstance(available, Iterable):
            raise InputError(f"available must be a list of arms, not {available!r}")
        mask = [False] * len(self.arms)
        for arm in available:
            is_name = isinstance(arm, str) or is_integer(arm)
            if not is_name or arm not in self._actions:
                raise unknown_arm(arm, self.arms)
            mask[self._actions[arm]] = True
        if not any(mask):
            raise InputError("at least one arm must be available")
        return mask

    def __reduce__(self) -> NoReturn:
        raise TypeError("a live agent cannot be pickled or copied; use save and tftrun.load_agent")

    def __repr__(self) -> str:
        return f"<LiveAgent agent={self.settings['agent']}, after {self._choices.made:,} choices>"
