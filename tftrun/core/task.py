"""All that an agent is told about its environment."""

from collections.abc import Iterable
from numbers import Integral

from tftrun.core.availability import Availability, ChangingAvailability, SleepingArms
from tftrun.core.capabilities import Rewards, UnitRewards
from tftrun.core.capability import with_inherited


class Task:
    """All that an agent is told about its environment. A family may subclass it to tell more.

    Reading `steps` or `reward_range` where it is not known refuses the agent, with the reason.

    Parameters
    ----------
    actions : int
        How many actions there are.
    steps : int, optional
        The length of a run. Leave it out for an agent that is to play without end.
    reward_range : (float, float), optional
        Bounds on the rewards or, where there are none, a range that holds nearly all of them.
    capabilities : set of capabilities
        What the environment provides. `Trait.UNIT_REWARDS` gives the range (0, 1).

    Attributes
    ----------
    horizon : int or None
        `steps`, for an agent that can also do without it.
    delay, batch : int
        `env.delay` and `env.batch`. They are 0 and 1 where each reward arrives at once.
    loses_rewards : bool
        Whether rewards may come out of order or never, as they do for a live agent.
    availability : object
        Which arms can be played at the present step: `includes(arm)`, `count()`, and the array
        `mask`. Its `play_best(scores, policy)` chooses among them. They are all the arms, unless
        the task has `Trait.SLEEPING_ARMS`. In a loop of your own, `set(mask)` then changes them.

    Examples
    --------
    >>> from tftrun import Task, Trait
    >>> task = Task(actions=3, capabilities={Trait.REWARDS, Trait.UNIT_REWARDS})
    >>> task.actions, task.horizon, task.reward_range
    (3, None, (0.0, 1.0))
    """

    takes_arms = True
    delay = 0
    batch = 1
    loses_rewards = False

    def __init__(
        self,
        actions: int,
        steps: int | None = None,
        reward_range: tuple[float, float] | None = None,
        capabilities: Iterable[type] = (Rewards,),
    ) -> None:
        _check_count("actions", actions)
        if steps is not None:
            _check_count("steps", steps)
        self.actions = actions
        self.horizon = steps
        self.capabilities = with_inherited(capabilities)
        arms_sleep = SleepingArms in self.capabilities
        self.availability = ChangingAvailability(actions) if arms_sleep else Availability(actions)
        if reward_range is None and UnitRewards in self.capabilities:
            reward_range = 0.0, 1.0
        self._reward_range = reward_range
        self.relies_on_range = False
        """Whether an agent has read `reward_range`."""

    @property
    def steps(self) -> int:
        if self.horizon is None:
            raise ValueError("it needs the number of steps; give the task its steps")
        return self.horizon

    @property
    def reward_range(self) -> tuple[float, float]:
        if self._reward_range is None:
            raise ValueError(
                "it needs the range of the rewards, which this world does not declare; set "
                "reward_range in your environment's class or Task, and amplitude in your drift's"
            )
        self.relies_on_range = True
        return self._reward_range

    def is_delayed(self) -> bool:
        # If so, each step's outcome comes through `learn_late`, in the order of the draws.
        return self.delay > 0 or self.batch > 1

    def policy_shape(self) -> tuple[int, ...] | None:
        # That of the array which an arm stands for, or None where an arm stands for nothing.
        return (self.actions,) if self.takes_arms else None

    def steps_or_else(self, setting: str) -> int:
        """`steps`, for a default that is worked out from it.

        Parameters
        ----------
        setting : str
            The key that the default is for. Without a horizon, the refusal suggests setting it.
        """
        if self.horizon is None:
            raise ValueError(
                f"it needs the number of steps; give the task its steps, or set {setting}"
            )
        return self.horizon

    def at_most(self, steps: int) -> int:
        """These steps, or the horizon if that is shorter. It is for sizing a history.

        Parameters
        ----------
        steps : int
            How many steps the agent would keep in a run without end.
        """
        return min(steps, self.horizon or steps)


def _check_count(name: str, value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}")
