"""What the environments and agents of bandits may promise."""

from typing import Protocol

from tftrun.core.capabilities import BestPolicy, Regret
from tftrun.core.capability import capability
from tftrun.core.types import Array


@capability("env", "arms with a true mean each")
class ArmMeans(Protocol):
    dimensions: int
    means: Array
    sigma: float
    """The deviation of the noise where it is Gaussian, and otherwise 0."""


@capability("env", "a best single action")
class BestAction(Regret, Protocol):
    actions: int
    best_fixed: int
    """The arm that is best over the whole run if that is known before it starts, or else −1.
    Where arms come and go, it is the first available arm of the best ranking."""

    def gap(self, action: int) -> float:
        """What an action is expected to lose against the best one, or ∞ if it is unavailable."""


@capability("env", "a known value for each action")
class ActionValues(Regret, BestPolicy, Protocol):
    actions: int
    best: float
    """The best policy's expected reward."""

    def action_value(self, policy: Array, action: int) -> float:
        """An action's expected reward while the environment reads this policy."""


@capability("env", "arms with Gaussian or Bernoulli noise")
class NoisyArms(ArmMeans, Protocol):
    """An arm's reward then has a distribution that an agent's model can describe."""


@capability("env", "unbounded arms with Gaussian noise")
class GaussianArms(NoisyArms, Protocol):
    """The means are the base plus the drift's path, and nothing else."""

    base: Array
    random_base: bool
    """Whether each run draws the base from N(0, 1)."""


@capability("env", "actions that pull no arm")
class Queries(Protocol):
    """They follow the arms in a policy, so an outcome's action may be past the last arm."""


@capability("agent", "an estimate of each arm's mean")
class Estimates(Protocol):
    means: Array

    def gain(self, arm: int) -> float:
        """The share of the mismatch that the next pull of this arm would correct."""

    def variance(self, arm: int) -> float:
        """The uncertainty of the estimate. It is 0 unless the agent provides `Variances`."""

    def forget(self, arm: int) -> None:
        """Drop all that is known of one arm."""

    def recall(self, arm: int, reward: float) -> None:
        """Relearn a pull that a detector kept through a restart."""


@capability("agent", "a variance for each estimate")
class Variances(Estimates, Protocol):
    """Its `variance` means something."""


@capability("agent", "a change detector")
class Alarms(Protocol):
    alarms: Array
    """How many each arm has raised."""
    local: bool
    """Whether an alarm restarts only its own arm."""
