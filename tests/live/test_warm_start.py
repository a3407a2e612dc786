"""Starting from a log or a table."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tftrun
from tftrun import InputError

ARMS = ["a", "b", "c"]
make_agent = partial(tftrun.make_agent, arms=ARMS, compile=False)


def learner(agent):
    return agent._stepper.parts["agent"]


@pytest.mark.parametrize("setting", ["agent=exp3", "agent=kalman agent/explore=softmax"])
def test_an_agents_own_log_teaches_what_the_agent_learned(setting):
    player, rows = make_agent(setting), []
    for t in range(60):
        choice = player.choose()
        rows.append((t, choice.arm, float(choice.arm == "c" or t % 3 == 0), choice.propensity))
        player.update(choice, rows[-1][2])
    log = pd.DataFrame(rows, columns=["step", "action", "reward", "propensity"])
    log[::-1].to_csv("newest_first.csv", index=False)
    for source in (log, "newest_first.csv"):
        agent = make_agent(setting)
        agent.warm_start(source)
        assert agent.policy() == pytest.approx(player.policy())


def test_a_table_teaches_each_arm_by_name_and_nothing_where_it_was_unavailable():
    table = pd.DataFrame(
        {"day": range(1, 7), "c": [np.nan] * 2 + [4, 5, 4, 5], "a": [1.0, 2.0] * 3}
    )
    agent = make_agent("agent=ucb", lower_is_better=True)
    agent.warm_start(table, time="day", missing="unavailable")
    assert learner(agent).counts.tolist() == [6, 0, 4]
    assert learner(agent).means == pytest.approx([-1.5, 0, -4.5])


def test_counts_are_trials_or_rates_as_the_caller_says():
    counts = pd.DataFrame(
        {
            "day": [1, 1, 2, 2],
            "arm": ["a", "b"] * 2,
            "clicks": [1, 6, 8, 2],
            "views": [10, 30, 20, 10],
        }
    )
    keys = {"time": "day", "arm": "arm", "reward": "clicks", "trials": "views"}
    for per, pulls, means in [
        ("trial", [30, 40, 0], [0.3, 0.2, 0]),
        ("row", [2, 2, 0], [0.25, 0.2, 0]),
    ]:
        agent = make_agent("agent=thompson")
        agent.warm_start(counts, per=per, **keys)
        assert learner(agent).counts.tolist() == pulls
        assert learner(agent).means == pytest.approx(means)
    with pytest.raises(InputError, match="per='trial'"):
        agent.warm_start(counts, **keys)


def test_a_log_that_is_refused_teaches_nothing():
    agent = make_agent("agent=exp3")
    agent.update(agent.choose(), 1.0)
    agent.save("before")
    log = pd.DataFrame({"action": ["a", "b"] * 5, "reward": [0.0, 1.0] * 5, "propensity": 0.5})
    for data, keys, message in [
        (log.replace("b", "z"), {}, "no arm 'z'"),
        (log.assign(reward=[0.0] * 9 + [7.0]), {}, r"7\.0 is outside"),
        (log.drop(columns="propensity"), {}, "needs the outcome's propensity"),
        (log, {"rewards": "reward"}, "did you mean 'reward'"),
        (log.to_numpy(), {}, "a DataFrame or a path"),
        ("nowhere.csv", {}, "nowhere.csv"),
    ]:
        with pytest.raises(InputError, match=message):
            agent.warm_start(data, **keys)
    agent.save("after")
    assert Path("after").read_bytes() == Path("before").read_bytes()


def test_a_tiny_propensity_does_not_overflow_a_weight():
    agent = make_agent("agent=exp3s agent.sharing=0.001")
    log = pd.DataFrame({"action": ["a", "b"] * 2, "reward": [0, 0, 0, 1], "propensity": 1e-9})
    agent.warm_start(log)
    assert agent.policy()["b"] == pytest.approx(0.9 + 0.1 / 3)


@pytest.mark.parametrize("logged", [["total"], ["shell", "total"]])
def test_a_log_may_have_one_arm_or_one_that_is_called_total(logged):
    log = pd.DataFrame({"station": logged * 10}).eval("paid = station == 'total'")
    agent = make_agent("agent=q_learning agent/explore=greedy", arms=["shell", "total"])
    agent.warm_start(log, action="station", reward="paid")
    assert agent.policy() == {"shell": 0, "total": 1}
