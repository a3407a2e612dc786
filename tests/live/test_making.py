"""What `make_agent` takes, and what it makes of the rewards' units."""

import warnings
from functools import partial

import numpy as np
import pytest
from support import own_agent

import tftrun
from tftrun import InputError, Units

make_agent = partial(tftrun.make_agent, arms=["a", "b"], compile=False)


def play(agent, means, noise, steps):
    rng = np.random.default_rng(0)
    played = []
    for _ in range(steps):
        choice = agent.choose()
        agent.update(choice, means[choice.arm] + noise * rng.uniform(-1, 1))
        played.append(choice.arm)
    return played


@pytest.mark.parametrize(
    ("setting", "options", "message"),
    [
        ("agent=oracle", {}, "sees the truth"),
        ("agent=ucb agent/detector=oracle", {}, "sees the truth"),
        ("agent=sdar", {}, "cannot run live"),
        ("agent=kalman agent/explore=knowledge_gradient", {}, "best guess as steps="),
        ("agent=ucb env.arms=3", {}, "not a key of the agent"),
        ("agent=thompson agent.sigma=2", {"reward_range": (0, 1)}, "no effect"),
        ("agent=klucb", {"units": Units(5, 2, 1)}, "needs reward_range"),
        ("agent=ucb", {"arms": ["a", "b", "a"]}, "two arms are called 'a'"),
        ("agent=ucb", {"arms": [1, "1"]}, "two arms are called '1'"),
        ("agent=ucb", {"arms": "ab"}, "list of names"),
        ("agent=ucb", {"arms": [0.5, 1.5]}, "text or a whole number"),
        ("agent=ucb", {"arms": []}, "at least 1"),
        ("agent=ucb", {"seed": -1}, "seed=-1"),
        ("agent=ucb", {"reward_range": (1, 0)}, "low below high"),
        ("agent=ucb", {"units": Units(0, 0, 1)}, "greater than 0"),
        (len, {}, "the setting must be a subclass"),
    ],
)
def test_a_wrong_request_is_refused(setting, options, message):
    with pytest.raises(InputError, match=message):
        make_agent(setting, **options)


def test_auto_makes_the_same_choices_in_any_units():
    plain = play(make_agent("agent=auto"), {"a": 0, "b": 0.5}, 1, 40)
    latency = make_agent("agent=auto", lower_is_better=True)
    assert play(latency, {"a": 512, "b": 480}, -64, 40) == plain
    assert plain.count("b") > 25


@pytest.mark.parametrize(
    ("setting", "options"),
    [
        ("agent=klucb", {"reward_range": (100, 300)}),
        ("agent=thompson", {"reward_range": (100, 300)}),
        ("agent=thompson agent.sigma=20", {}),
        ("agent=sw_ucb agent.explore.c=20", {}),
        ("agent=kalman", {"units": Units(200, 50, 10)}),
    ],
)
def test_an_agent_that_is_told_the_units_finds_the_lower_cost_without_a_warning(setting, options):
    agent = make_agent(setting, lower_is_better=True, **options)
    with warnings.catch_warnings(action="error"):
        assert play(agent, {"a": 280, "b": 120}, 20, 150).count("b") > 120


def test_lower_is_better_turns_errors_into_successes():
    errors, clicks = (
        make_agent("agent=thompson", lower_is_better=True),
        make_agent("agent=thompson"),
    )
    assert play(errors, {"a": 0.75, "b": 0.5}, 0, 50) == play(clicks, {"a": 0.25, "b": 0.5}, 0, 50)


@pytest.mark.parametrize("means", [{"a": 480, "b": 500}, {"a": 0.001, "b": 0.002}])
def test_defaults_in_other_units_than_the_rewards_get_one_warning(means):
    with pytest.warns(UserWarning, match="defaults of agent.explore.c suit") as caught:
        play(make_agent("agent=ucb"), means, 0, 120)
    assert [each.filename for each in caught] == [__file__]


def test_a_reward_outside_the_range_is_refused():
    for options, message in [
        ({}, "assumes; give make_agent units"),
        ({"reward_range": (0, 9)}, "9"),
    ]:
        agent = make_agent("agent=thompson", **options)
        with pytest.raises(InputError, match=message):
            agent.update(agent.choose(), 500)


@pytest.mark.parametrize("name", ["exp3s", "glr_klucb", "m_ucb"])
def test_a_default_that_uses_the_horizon_takes_ten_thousand_steps(name):
    agents = [make_agent(f"agent={name}", **keys) for keys in ({}, {"steps": 10_000})]
    for agent in agents:
        for _ in range(30):
            choice = agent.choose()
            agent.update(choice, choice.arm == agent.arms[0])
    assert agents[0].policy() == agents[1].policy()


def test_steps_do_not_shorten_a_window():
    agent = make_agent("agent=sw_ucb agent.window=30", steps=5)
    play(agent, {"a": 0, "b": 1}, 0, 50)
    assert agent._stepper.parts["agent"].counts.sum() == 30


def test_an_option_of_the_users_plays_as_python_unless_it_is_marked():
    own_agent("return self.t % 2", mark="")
    agent = make_agent("agent=mine", config_dir="own", compile=True)
    assert not agent.is_compiled
    assert [agent.choose()[:2] for _ in range(3)] == [("b", 1.0), ("a", 1.0), ("b", 1.0)]


def test_a_policy_that_is_not_a_distribution_is_not_drawn_from():
    own_agent("self.choice[0] = 0.7", mark="")
    with pytest.raises(tftrun.RunError, match="Mine's policy is not a distribution"):
        make_agent("agent=mine", config_dir="own").choose()
