"""Choosing and updating: late, out of order, never, from threads, and with bad input."""

import json
import math
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from support import agrees

import tftrun
from tftrun import Agent, InputError, Rule, Task
from tftrun.families.bandits.detectors import glr
from tftrun.live import choices
from tftrun.live.private_draws import draws_in_private

ARMS = ["a", "b", "c"]
RATES = {"a": 0.2, "b": 0.5, "c": 0.8}
make_agent = partial(tftrun.make_agent, arms=ARMS, compile=False)


def learner(agent):
    return agent._stepper.parts["agent"]


def test_the_order_of_updates_does_not_change_a_mean():
    policies = []
    for order in (list, reversed):
        agent = make_agent("agent=ucb agent/explore=softmax")
        made = [agent.choose() for _ in range(30)]
        for reward, choice in order(list(enumerate(made))):
            agent.update(choice, reward / 30)
        policies.append(agent.policy())
    assert policies[0] == pytest.approx(policies[1])
    assert len(set(policies[0].values())) == 3


@pytest.mark.parametrize("name", ["sw_ucb", "d_ts", "cusum_ucb", "exp3", "gradient"])
def test_it_learns_from_rewards_that_are_shuffled_or_lost(name):
    agent, rng = make_agent(f"agent={name}"), random.Random(0)
    waiting, played = [], []
    for _ in range(1000):
        waiting.append(agent.choose())
        played.append(waiting[-1].arm)
        if len(waiting) > 20:
            choice = waiting.pop(rng.randrange(len(waiting)))
            if rng.random() < 0.7:
                agent.update(choice, rng.random() < RATES[choice.arm])
    assert played[500:].count("c") > 300  # uniform play would give 167 ± 11


@pytest.mark.parametrize("setting", ["auto", "ucb", "thompson", "thompson agent/explore=ids"])
def test_choices_before_any_reward_are_spread(setting):
    agent = make_agent(f"agent={setting}")
    counts = Counter(agent.choose().arm for _ in range(60))
    assert min(counts[arm] for arm in ARMS) >= 10


def test_propensities_are_the_frequencies_of_the_available_arms():
    agent = make_agent("agent=q_learning agent.explore.epsilon=0.5 agent/detector=cusum")
    agent.update(agent.choose(available=["b"]), 1.0)
    made = [agent.choose(available=["a", "b"]) for _ in range(2000)]
    of_b = 0.95 * (0.5 + 0.5 / 2) + 0.05 / 2
    expected = {"a": pytest.approx(1 - of_b), "b": pytest.approx(of_b)}
    assert all(choice.propensity == expected[choice.arm] for choice in made)
    assert agrees([choice.arm == "b" for choice in made], of_b)
    assert agent.policy()["c"] == pytest.approx(0.95 * 0.5 / 3 + 0.05 / 3)


class Fixed(Agent):
    def policy(self, cue):
        return np.array([0.2, 0.3, 0.5])


class GlobalDraw(Agent):
    def policy(self, cue):
        return random.randrange(3)


class FreshGenerator(Agent):
    def policy(self, cue):
        return self.pick()

    def pick(self):
        return np.random.default_rng().integers(3)


class DrawsAhead(Agent):
    def __init__(self, rng):
        self.rng, self.arm = rng, 0

    def policy(self, cue):
        return self.arm

    def tick(self):
        self.arm = int(self.rng.integers(3))


def coin(flip=random.getrandbits):
    return flip(1)


class CoinRule(Rule):
    def policy(self, belief):
        return coin()


@pytest.mark.parametrize(
    "setting",
    ["agent=thompson", "agent=adr_ts", "agent=committed", GlobalDraw, FreshGenerator, DrawsAhead],
)
def test_an_agent_that_draws_in_private_has_no_propensity(setting):
    assert make_agent(setting).choose().propensity is None


def test_a_draw_is_found_behind_a_helper_function():
    assert draws_in_private([CoinRule(Task(2))])
    assert not draws_in_private([Fixed()])


def test_an_agent_that_knows_nothing_of_availability_is_renormalised():
    choice = make_agent(Fixed).choose(available=["a", "b"])
    assert choice.propensity == pytest.approx({"a": 0.4, "b": 0.6}[choice.arm])


def test_a_choice_comes_back_through_json_and_a_load():
    agent = make_agent("agent=ucb", arms=[10, 20])
    first, second, third = (agent.choose() for _ in range(3))
    agent.save("saved")
    loaded = tftrun.load_agent("saved", compile=False)
    for stored in (third.id, first, second._asdict()):
        loaded.update(json.loads(json.dumps(stored)), 1)
    assert learner(loaded).counts.sum() == 3
    with pytest.raises(InputError, match="after the agent's state was saved"):
        loaded.update(agent.choose(), 1)


def test_a_refusal_leaves_the_agent_as_it_was(tmp_path):
    agent, twin = (make_agent("agent=exp3") for _ in range(2))
    answered, choice = agent.choose(), agent.choose()
    agent.update(answered, 1.0)
    other_arm = next(arm for arm in ARMS if arm != choice.arm)
    agent.save("before")
    for call, message in [
        (lambda: agent.update(choice, math.nan), "finite number, not nan"),
        (lambda: agent.update(choice, -math.inf), "finite number, not -inf"),
        (lambda: agent.update(choice, 10**400), "finite number"),
        (lambda: agent.update(choice, "1"), "must be a number"),
        (lambda: agent.update(choice, None), "must be a number"),
        (lambda: agent.update(choice, 1.5), r"outside \[0, 1\].*reward_range="),
        (lambda: agent.update(answered, 1.0), "already had its reward"),
        (lambda: agent.update(twin.choose(), 1.0), "another agent's"),
        (lambda: agent.update(choice._replace(arm="z"), 1.0), "no arm 'z'"),
        (lambda: agent.update(choice._replace(arm=other_arm), 1.0), "was of"),
        (lambda: agent.update(choice.arm, 1.0), "takes what choose returned"),
        (lambda: agent.choose(available=["a", "z"]), "no arm 'z'"),
        (lambda: agent.choose(available="ab"), "list of arms"),
        (lambda: agent.choose(available={"a": False, "b": True}), "list of arms"),
        (lambda: agent.choose(available=[]), "at least one"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    agent.policy(available=["a"])
    agent.save("after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()


def test_the_record_of_choices_is_bounded(monkeypatch):
    monkeypatch.setattr(choices, "REMEMBERED", 8)
    agent = make_agent("agent=ucb")
    made = [agent.choose() for _ in range(20)]
    for choice in made:  # the first of these share their places in the ring with the last
        agent.update(choice, 1.0)
    assert len(agent._choices.answered) == 8
    with pytest.raises(InputError, match="already"):
        agent.update(made[12], 1.0)


def test_a_glr_test_plays_past_its_history_and_still_finds_a_change(monkeypatch):
    monkeypatch.setattr(glr, "LEAST_HISTORY", 40)
    agent = make_agent("agent=glr_klucb agent.detector.delta=0.001", arms=["a"], steps=10)
    alarms = agent._stepper.parts["agent.detector"].alarms
    for t in range(300):
        agent.update(agent.choose(), t % 4 > 0)
    assert alarms[0] == 0
    for _ in range(40):
        agent.update(agent.choose(), 0)
    assert alarms[0] == 1


class Remembers(Agent):
    def policy(self, cue):
        self.arm = getattr(self, "next_arm", 0)
        return self.arm

    def observe(self, outcome):
        self.next_arm = (self.arm + 1) % 3


def test_an_agent_that_cannot_learn_late_takes_only_its_latest_choice():
    agent = make_agent(Remembers)
    first, second = agent.choose(), agent.choose()
    with pytest.raises(InputError, match="not the latest choice, and Remembers cannot"):
        agent.update(first, 1.0)
    agent.update(second, 1.0)
    assert agent.choose().arm == "b"


def test_a_reward_that_every_hypothesis_rules_out_is_refused():
    agent = make_agent("agent=infrabayes agent.hypotheses={independent:[0.2,0.8]}")
    choice = agent.choose()
    with pytest.raises(InputError, match=r"reward 0\.5: every hypothesis"):
        agent.update(choice, 0.5)
    agent.update(choice, 1)
    assert agent.policy()[choice.arm] == 1


def test_threads_lose_no_reward():
    agent = make_agent("agent=ucb")

    def serve(_):
        made = [agent.choose() for _ in range(300)]
        for choice in made:
            agent.update(choice, 0.5)
            if choice is made[100]:
                agent.policy()
        return made

    with ThreadPoolExecutor(4) as pool:
        made = [choice for each in pool.map(serve, range(4)) for choice in each]
    counts = Counter(choice.arm for choice in made)
    assert learner(agent).counts.tolist() == [counts[arm] for arm in ARMS]
