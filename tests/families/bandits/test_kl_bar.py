"""klUCB chooses as if it solved for every index."""

import math

import numpy as np
import pytest
from support import parts

from tftrun import Outcome, Task, build_agent, play_best
from tftrun.core.availability import SleepingArms
from tftrun.core.capabilities import Rewards, UnitRewards
from tftrun.stats.divergences import kl_upper_bound

WORLDS = [[0.2, 0.5, 0.55, 0.6], [0, 0, 0.01, 0.02], [0.98, 1, 1, 0.99], [0.5] * 12]


def exact_policy(agent, is_available):
    level = agent.explore.c * math.log(agent.experience())
    indices = [
        kl_upper_bound(mean, level / n) if n > 0 else math.inf
        for mean, n in zip(agent.means.clip(0, 1), agent.counts, strict=True)
    ]
    return play_best(np.where(is_available, indices, -math.inf), np.zeros(len(indices)))


@pytest.mark.parametrize("means", WORLDS)
@pytest.mark.parametrize(
    "setting",
    [
        "agent=klucb",
        "agent=klucb agent.explore.c=0",
        "agent=klucb agent.explore.c=30",
        "agent=sw_klucb agent.window=25",
        "agent=discounted agent.discount=0.9 agent/explore=kl_ucb",
    ],
)
def test_its_policy_is_that_of_the_exact_indices_ties_included(setting, means):
    rng, arms = np.random.default_rng(0), len(means)
    task = Task(actions=arms, capabilities=[Rewards, UnitRewards, SleepingArms])
    availability = task.availability
    agent = build_agent(setting, task)
    for t in range(300):
        if t > 200:
            availability.set((rng.random(arms) < 0.5) | (np.arange(arms) == t % arms))
        policy = agent.policy(None)
        assert policy.tolist() == exact_policy(agent, availability.mask).tolist()
        arm = rng.choice(arms, p=policy)
        agent.observe(Outcome(arm, float(rng.random() < means[arm])))


def test_it_seldom_solves_for_an_index(monkeypatch):
    solved = []

    def counted(p, level):
        solved.append(p)
        return kl_upper_bound(p, level)

    monkeypatch.setattr("tftrun.families.bandits.rules.kl_upper_bound", counted)
    rng, agent = np.random.default_rng(0), parts("env=bernoulli agent=klucb").agent
    for _ in range(1000):
        arm = agent.policy(None).argmax()
        agent.observe(Outcome(arm, float(rng.random() < WORLDS[0][arm])))
    assert len(solved) < 100
