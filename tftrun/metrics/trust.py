"""What an agent makes of its sources, and what they do to its model."""

import numpy as np

from tftrun.agents.trusting import FixedTrust
from tftrun.envs.advised import Advised
from tftrun.metrics.base import Averages, Metric
from tftrun.part import Array, compiled
from tftrun.protocol import Advice, Trait


@compiled
class Trust(Metric):
    """Trust in each source, the query rate, and the squared error over all arms.

    `injected` sums what each source's answers added to that error, and is negative when they
    helped. `injected_by_pulls` is the same for the agent's own pulls.
    """

    applies_to = frozenset({Trait.TRUST})
    curves = ("trust", "query_rate", "belief_mse", "injected")
    cumulative = ("injected", "injected_by_pulls", "queries")
    gauges = ("trust", "query_rate", "belief_mse", *cumulative)

    def __init__(self, env: Advised) -> None:
        self.trust, self.injected, self.queries = np.zeros((3, env.sources))
        self.query_rate = self.belief_mse = self.injected_by_pulls = 0.0
        self.previous = np.zeros(env.actions)
        """The truth at the last step, whose update is only now seen."""
        self.last_action = -1

    def record(self, env: Advised, agent: FixedTrust, policy: Array, outcome: Advice) -> None:
        arms, before, after, now = len(env.means), self.belief_mse, 0.0, 0.0
        for arm in range(arms):
            after += (agent.means[arm] - self.previous[arm]) ** 2 / arms
            now += (agent.means[arm] - env.means[arm]) ** 2 / arms
            self.previous[arm] = env.means[arm]
        if self.last_action >= arms:
            self.injected[self.last_action - arms] += after - before
        elif self.last_action >= 0:
            self.injected_by_pulls += after - before
        self.belief_mse, self.last_action, self.query_rate = now, outcome.action, 0.0
        for source in range(len(self.trust)):
            self.trust[source] = agent.trust(source)
            self.query_rate += policy[arms + source]
            self.queries[source] += outcome.action == arms + source

    def columns(self, mean: Averages) -> dict[str, Array]:
        return super().columns(mean) | {"late_trust": mean.last_tenth["trust"]}


@compiled
class AnswerInformation(Metric):
    """−½·ln(1 − r²) nats, with r the correlation of an answer with the truth across the arms.

    This is regime C's information, apart from the disturbance: a mirrored answer has all of it.
    """

    applies_to = frozenset({Trait.TRUST})
    gauges = ("answers", "nats")

    def __init__(self) -> None:
        self.answers = self.nats = 0.0

    def record(self, env: Advised, agent: FixedTrust, policy: Array, outcome: Advice) -> None:
        if outcome.action >= len(env.means):
            said, true = outcome.answer.mean(), env.means.mean()
            xx = xy = yy = 0.0
            for arm in range(len(env.means)):
                x, y = outcome.answer[arm] - said, env.means[arm] - true
                xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
            self.answers += 1
            self.nats -= np.log(max(1 - xy**2 / (xx * yy + 1e-300), 1e-12)) / 2

    def columns(self, mean: Averages) -> dict[str, Array]:
        totals = mean.last_step
        return {"answer_information": totals["nats"] / np.maximum(totals["answers"], 1)}
