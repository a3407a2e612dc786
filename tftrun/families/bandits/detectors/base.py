"""What every detector does: force exploration, pass rewards to its test, and restart."""

from typing import Literal

import numpy as np

from tftrun.core.agent import Agent, Wrapper
from tftrun.core.arms import accept_arms
from tftrun.core.checkpoint import Checkpoint
from tftrun.core.compiled import compiled
from tftrun.core.outcome import ActionFeedback
from tftrun.core.part import has
from tftrun.core.task import Task
from tftrun.core.types import Array
from tftrun.families.bandits.capabilities import Alarms, Estimates, Queries
from tftrun.families.bandits.detection_metrics import AlarmCount, Detections

Scope = Literal["local", "global"]
Keep = Literal["nothing", "since_change"]
"""Which of an arm's rewards outlive its alarm, for a test that estimates when the change came."""
SIGMA_IS_IMPLIED = "rewards in [0, 1] set the noise"
"""Why a detector's `sigma` is then unused."""
_NO_ARM = -1
_NEVER = -(2**62)


@compiled
class _NoEstimates:
    """Stands in for a learner that has no estimate of each arm, and so none to drop or restore."""

    def forget(self, arm: int) -> None:
        pass

    def recall(self, arm: int, reward: float) -> None:
        pass


class Detector(Wrapper[object, ActionFeedback]):
    """Wraps a learner, tests each arm's rewards for a change, and restarts the learner.

    Write `test`. Its options are `agent/detector`. It plays (1 − forced) times the learner's
    policy, plus `forced` times the uniform one over the available arms.

    Late rewards are tested as they arrive. Those still on their way at an alarm were drawn after
    the reward that raised it, so the restarted learner gets them. A restart from outside `test`
    is about the present step, and discards them.

    Parameters
    ----------
    task : Task
        Gives the number of arms.
    agent : Agent
        The learner.
    forced : float
        The share of uniform play, without which a change in a neglected arm goes unseen.
    restart : {"local", "global"}
        Whether an alarm restarts its own arm, which needs `Trait.ESTIMATES`, or the whole learner.

    Attributes
    ----------
    alarms : array
        How many alarms each arm has raised.

    Examples
    --------
    >>> from tftrun import Detector, Outcome, Task, build_agent
    >>> class Startled(Detector):
    ...     def test(self, arm, n, reward):
    ...         if reward < -5:
    ...             self.restart(arm)
    >>> task = Task(actions=2)
    >>> detector = Startled(task, build_agent("agent=ucb", task), forced=0.05, restart="local")
    >>> detector.observe(Outcome(action=1, reward=-9.0))
    >>> detector.alarms, detector.learner.counts
    (array([0., 1.]), array([0., 0.]))

    References
    ----------
    Liu, Lee and Shroff (2018), A Change-Detection based Framework for Piecewise-stationary
    Multi-Armed Bandit Problem.
    """

    provides = frozenset({Alarms})
    default_metrics = (AlarmCount, Detections)
    lifted_by = {Estimates: "restart=global"}

    def __init__(self, task: Task, agent: Agent, forced: float, restart: Scope) -> None:
        if Queries in task.capabilities:
            raise ValueError("a detector watches arms, and cannot watch the answers of sources")
        accept_arms(agent, task.policy_shape())  # for a learner that the engine did not build
        self.learner = agent
        self.estimates = agent if has(agent, Estimates) else _NoEstimates()
        self.first_state = Checkpoint(agent)
        self.forced = forced
        self.availability = task.availability
        self.local = restart == "local"
        if self.local:
            self.needs = self.needs | {Estimates}
        self.counts = np.zeros(task.actions, dtype=np.int64)
        """Each arm's rewards since its restart."""
        self.alarms = np.zeros(task.actions)
        self.probabilities = np.zeros(task.actions)
        self._step = 0
        self._restart_step = 0
        """The step that a restart would be about: that of the reward under test, or the present."""
        self._restarted_at = np.full(task.actions, _NEVER)
        """An arm's rewards from before this step are discarded."""
        self._age = 0
        """That of the outcome which is being learned."""
        self._untested_arm = _NO_ARM
        self._untested_reward = 0.0
        self._untested_step = 0

    def test(self, arm: int, n: int, reward: float) -> None:
        """See a reward, and call `restart` if its arm has changed.

        Parameters
        ----------
        arm : int
            The arm that was pulled.
        n : int
            How many rewards it has paid since its last restart, this one included.
        reward : float
            What it paid.
        """
        raise NotImplementedError

    def restart(self, arm: int) -> None:
        """Raise an alarm, and restart the arm or the whole learner.

        Parameters
        ----------
        arm : int
            The arm that has changed.
        """
        self.alarms[arm] += 1
        if self.local:
            self.estimates.forget(arm)
            self.counts[arm] = 0
            self._restarted_at[arm] = self._restart_step
        else:
            self.first_state.restore()
            self.counts.fill(0)
            self._restarted_at.fill(self._restart_step)

    def policy(self, cue: object) -> Array:
        policy = self.learner.policy(cue)
        if len(policy) != len(self.probabilities):
            raise ValueError("the learner's policy does not have a probability for each action")
        self.availability.mix_uniform(policy, self.forced, into=self.probabilities)
        return self.probabilities

    def learn(self, outcome: ActionFeedback) -> None:
        # The test waits for the next outcome or the tick, to keep the order that `observe` has.
        self._test_waiting()
        drawn_at = self._step - self._age
        if drawn_at >= self._restarted_at[outcome.action]:
            self.learner.learn_late(outcome, self._age)
            self._untested_arm = outcome.action
            self._untested_reward = outcome.reward
            self._untested_step = drawn_at

    def learn_late(self, outcome: ActionFeedback, age: int) -> None:
        self._age = age
        self.learn(outcome)
        self._age = 0

    def tick(self) -> None:
        self.learner.tick()
        self._test_waiting()
        self._end_step()

    def observe(self, outcome: ActionFeedback) -> None:
        # The learner ticks before the test, so that after a restart it is at step 1.
        self.learner.observe(outcome)
        self._watch(outcome.action, outcome.reward)
        self._end_step()

    def _test_waiting(self) -> None:
        arm = self._untested_arm
        if arm != _NO_ARM:
            self._untested_arm = _NO_ARM
            self._restart_step = self._untested_step
            self._watch(arm, self._untested_reward)

    def _watch(self, arm: int, reward: float) -> None:
        self.counts[arm] += 1
        self.test(arm, self.counts[arm], reward)

    def _end_step(self) -> None:
        self._step += 1
        self._restart_step = self._step
