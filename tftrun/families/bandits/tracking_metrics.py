"""Temporal Feedback Theory's quantities on a bandit. Columns average the run's second half.

An arm with the true mean μ and the estimate μ̂ pays a reward r.
"""

import numpy as np

from tftrun.core.availability import check_all_available
from tftrun.core.backlog import Backlog
from tftrun.core.compiled import compiled
from tftrun.core.metric import Averages, Metric
from tftrun.core.outcome import ActionFeedback
from tftrun.core.task import Task
from tftrun.core.types import Array, Noise
from tftrun.drift.capabilities import UnboundedWalk
from tftrun.families.bandits.capabilities import ArmMeans, Estimates, GaussianArms


@compiled
class Mismatch(Metric[ArmMeans, Estimates, ActionFeedback]):
    """The mismatch δ = r − μ̂ on the pulled arm, and the gain that was used.

    The mean of δ² is split into the model's error U_M, from μ − μ̂, and the noise U_o, from r − μ.
    Under a delay, μ̂ and the gain are those of the step that is played, and not of the arrival.
    """

    needs = frozenset({ArmMeans, Estimates})
    gauges = ("mismatch_mse", "model_mse", "noise_mse", "gain")
    curves = ("mismatch_mse", "model_mse", "gain")
    labels = {"mismatch_mse": "Squared mismatch δ²", "gain": "Gain"}

    def __init__(self) -> None:
        self.mismatch_mse = self.model_mse = self.noise_mse = self.gain = 0.0

    def record(
        self, env: ArmMeans, agent: Estimates, policy: Array, outcome: ActionFeedback
    ) -> None:
        arm = outcome.action
        if arm >= len(env.means):  # a query, over which the last pull's figures stand
            return
        self.mismatch_mse = (outcome.reward - agent.means[arm]) ** 2
        self.model_mse = (env.means[arm] - agent.means[arm]) ** 2
        self.noise_mse = (outcome.reward - env.means[arm]) ** 2
        self.gain = agent.gain(arm)

    def columns(self, mean: Averages) -> dict[str, Array]:
        late = {name: mean.second_half[name] for name in self.gauges}
        ratio = _share(late["model_mse"], late["model_mse"] + late["noise_mse"])
        return late | {"uncertainty_ratio": ratio}


@compiled
class Persistence(Metric[ArmMeans, Estimates, ActionFeedback]):
    """Each arm's error, its tempo 𝒯 = pull rate × gain and its drift rate ρ, the RMS step.

    The theory says that an arm is tracked within `critical` when 𝒯 > ρ/critical. Both that
    prediction and the measured outcome are kept.
    """

    needs = frozenset({ArmMeans, Estimates})
    gauges = ("tracking_mse", "errors", "pulls", "tempos", "squared_steps")
    curves = ("tracking_mse",)
    labels = {
        "tracking_mse": "Squared error, over all arms",
        "drift_rate": "Drift rate ρ, summed over arms",
    }

    def __init__(self, env: ArmMeans, critical: Noise) -> None:
        check_all_available(env, "the tracking error")
        self.critical = critical
        self.sigma = env.sigma
        self.tracking_mse = 0.0
        arms = len(env.means)
        self.errors = np.zeros(arms)
        self.pulls = np.zeros(arms)
        self.tempos = np.zeros(arms)
        self.squared_steps = np.zeros(arms)
        self.last_means = np.zeros(arms)
        self.started = False

    def record(
        self, env: ArmMeans, agent: Estimates, policy: Array, outcome: ActionFeedback
    ) -> None:
        total = 0.0
        for arm in range(len(self.errors)):
            self.errors[arm] = (agent.means[arm] - env.means[arm]) ** 2
            step = env.means[arm] - self.last_means[arm]
            self.squared_steps[arm] = step**2 if self.started else 0.0
            self.last_means[arm] = env.means[arm]
            pulled = arm == outcome.action
            self.pulls[arm] = 1.0 if pulled else 0.0
            self.tempos[arm] = agent.gain(arm) if pulled else 0.0
            total += self.errors[arm]
        self.tracking_mse = total / len(self.errors)
        self.started = True

    def columns(self, mean: Averages) -> dict[str, Array]:
        # Each of these is runs × arms.
        errors = mean.second_half["errors"]
        pulls = mean.second_half["pulls"]
        tempos = mean.second_half["tempos"]
        rates = np.sqrt(mean.second_half["squared_steps"])

        arms = rates.shape[1]
        tempo = tempos.sum(axis=1)
        rate = rates.sum(axis=1)
        columns = {
            "tracking_mse": errors.mean(axis=1),
            "tempo": tempo,
            "drift_rate": rate,
            "active_arms": 1 / (pulls**2).sum(axis=1),
            "linear_rule_rms": rate / tempo,
            "walk_rule_rms": rate / np.sqrt(2 * tempo * arms),
            "persists_aggregate": (tempo > rate / self.critical).astype(float),
            "persists_predicted": (tempos > rates / self.critical).mean(axis=1),
            "persists_measured": (errors < self.critical**2).mean(axis=1),
            "tracking_mse_arm": errors,
            "pull_rate_arm": pulls,
            "tempo_arm": tempos,
            "drift_rate_arm": rates,
        }
        if self.sigma > 0:
            columns["drift_rate_sigmas"] = rate / self.sigma
            columns["drift_rate_sigmas_arm"] = rates / self.sigma
        return columns


@compiled
class Sufficiency(Metric[GaussianArms, object, ActionFeedback]):
    """The exact Kalman filter's error on the agent's own history, over the agent's error.

    It stands in for the theory's model sufficiency S(M). The filter is told the world's prior, its
    noise σ, and the variance q of a step of its drift. It gets each reward when the agent does.
    """

    applies_to = frozenset({GaussianArms, UnboundedWalk, Estimates})
    gauges = curves = ("kalman_mse",)
    labels = {"sufficiency": "Sufficiency"}

    def __init__(self, env: GaussianArms, drift: UnboundedWalk, task: Task) -> None:
        self.backlog = Backlog(task)
        self.q = drift.q
        self.means = env.base.copy()
        prior_var = 1.0 if env.random_base else 0.0
        self.variances = np.full(len(env.means), prior_var)
        self.kalman_mse = 0.0

    def record(
        self, env: GaussianArms, agent: object, policy: Array, outcome: ActionFeedback
    ) -> None:
        total = 0.0
        for arm in range(len(self.means)):
            total += (self.means[arm] - env.means[arm]) ** 2
        self.kalman_mse = total / len(self.means)
        self.backlog.add(outcome.action, outcome.reward, policy[outcome.action])
        while self.backlog.has_due():
            arrived, _ = self.backlog.take()
            self._filter(arrived.action, arrived.reward, env.sigma**2)

    def _filter(self, arm: int, reward: float, noise_var: float) -> None:
        """Move on by one step, whose reward this is. A walk's forecast is its last estimate."""
        for each in range(len(self.variances)):
            self.variances[each] += self.q
        gain = self.variances[arm] / (self.variances[arm] + noise_var)
        self.means[arm] += gain * (reward - self.means[arm])
        self.variances[arm] *= 1 - gain

    def columns(self, mean: Averages) -> dict[str, Array]:
        kalman_mse = mean.second_half["kalman_mse"]
        agent_mse = mean.second_half["tracking_mse"]  # a gauge of Persistence
        sufficiency = np.where(agent_mse > 0, _share(kalman_mse, agent_mse), 1)
        return {"kalman_mse": kalman_mse, "sufficiency": sufficiency}


def _share(part: Array, whole: Array) -> Array:
    """part/whole, and 0 where there is no whole."""
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)
