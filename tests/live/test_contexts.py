"""A live agent that is given a context with each choice."""

import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import CATALOG, ROOT, config

import tftrun
from tftrun import Agent, InputError, Trait, Units, load_agent
from tftrun.engine.block import Block

ARMS = ["a", "b", "c"]
ROWS = np.array([[1.0, 0.0], [0.0, 0.5], [-0.5, 0.25]])
STEPS = 24
FIXTURES = ROOT / "tests" / "fixtures" / "agents_2"
LINEAR = [f"agent={name}" for name in CATALOG.options("agent") if "lin_" in name]
QUICK_TO_ALARM = "agent/detector=cusum agent.detector.warm_up=2 agent.detector.threshold=1.5"
CROSSINGS = [
    "agent=sw_lin_ucb agent.window=7",
    f"agent=lin_ts {QUICK_TO_ALARM} agent.detector.forced=0",
]
make_agent = partial(tftrun.make_agent, arms=ARMS, dimensions=2, compile=False)


class Recorder(list):
    def record(self, env, agent, policy, outcome):
        self.append((env.cue(), dict(zip(ARMS, policy.tolist(), strict=True)), outcome))


def learner(agent):
    return agent._stepper.parts["agent"]


def contexts(count):
    return np.random.default_rng(0).uniform(-1, 1, (count, 3, 2))


@pytest.mark.parametrize(
    ("setting", "compile"),
    [*((each, False) for each in LINEAR + CROSSINGS), ("agent=lin_ucb", True)],
)
def test_it_publishes_the_policies_of_a_cell_across_a_save(setting, compile):
    world = f"env=linear env.arms=3 steps={STEPS} seed=3 compile=false"
    player = Block(config(f"{setting} {world}"), range(1)).player()
    player.metrics = steps = Recorder()
    player.start(0)
    player.play(0, 1, STEPS)

    agent = make_agent(setting, seed=3, steps=STEPS, compile=compile)
    assert agent.is_compiled == compile
    for t, (context, policy, outcome) in enumerate(steps):
        if t == STEPS // 2:
            agent.save("halfway")
            agent = load_agent("halfway", compile=compile)
        assert agent.policy(context) == pytest.approx(policy)
        choice = agent.choose(context)
        assert choice.arm == ARMS[outcome.action]
        agent.update(choice, outcome.reward)
    assert "detector" not in setting or player.actor.alarms.any()


def test_late_rewards_by_id_alone_give_the_ridge_estimate_though_the_array_is_reused():
    agent, buffer = make_agent("agent=lin_ucb agent/explore=uniform"), np.zeros((3, 2))
    ids, features = [], []
    for context in contexts(30):
        buffer[:] = context
        choice = agent.choose(buffer)
        ids.append(json.loads(json.dumps(choice))[2])
        features.append(context[ARMS.index(choice.arm)])
    agent.save("waiting")
    agent = load_agent("waiting", compile=False)
    rewards, features = np.random.default_rng(1).normal(size=30), np.array(features)
    for at in np.random.default_rng(2).permutation(30):
        agent.update(ids[at], rewards[at])
    agent.choose(ROWS)
    expected = np.linalg.solve(features.T @ features + 0.1 * np.eye(2), features.T @ rewards)
    assert learner(agent).estimate == pytest.approx(expected)


def test_a_request_is_the_same_model_as_blocks_of_features():
    of_request = make_agent("agent=lin_ts", context="request")
    of_arms = make_agent("agent=lin_ts", dimensions=6)
    for request in contexts(20)[:, 0]:
        first, second = of_request.choose(request), of_arms.choose(np.kron(np.eye(3), request))
        assert first.arm == second.arm
        of_request.update(first, request[0])
        of_arms.update(second, request[0])
    assert learner(of_request).estimate.tolist() == learner(of_arms).estimate.tolist()


def play_round(agent):
    """Twelve choices among rows that turn, each paid its first feature."""
    arms = ""
    for t in range(12):
        rows = np.roll(ROWS, t, axis=0)
        choice = agent.choose(rows)
        agent.update(choice, rows[ARMS.index(choice.arm), 0])
        arms += choice.arm
    return arms


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("*.agent")), ids=lambda file: file.stem)
def test_an_agent_of_format_2_goes_on_as_it_would_have(file):
    """If this fails, an agent has changed: add a format and a step to `MIGRATIONS`."""
    expected = json.loads((FIXTURES / "expected.json").read_text())[file.stem]
    agent = load_agent(file, compile=False)
    agent.update(expected["unanswered"], -1)
    assert play_round(agent) == expected["arms"]


def test_named_features_are_matched_by_name_across_a_save():
    agent = make_agent("agent=lin_ucb agent/explore=greedy")
    log = pd.DataFrame({"action": "a", "p": [1, 0], "q": [0, 1], "reward": [1, -1]})
    agent.warm_start(log, features=["p", "q"])
    agent.save("saved")
    agent = load_agent("saved", compile=False)
    swapped = pd.DataFrame(ROWS, index=ARMS, columns=["p", "q"])[["q", "p"]]
    for context in (swapped, dict(swapped.iterrows())):
        assert agent.policy(context) == {"a": 1, "b": 0, "c": 0}
    with pytest.raises(InputError, match=r"features are \['p', 'q'\], and not \['q', 'r'\]"):
        agent.choose(swapped.rename(columns={"p": "r"}))


def test_neither_asking_nor_a_refused_call_fixes_the_features_names():
    agent = make_agent("agent=lin_ucb")
    mistaken = pd.DataFrame(ROWS, index=ARMS, columns=["x", "y"])
    agent.policy(mistaken)
    for context in (mistaken * np.nan, mistaken[:2]):
        with pytest.raises(InputError, match=r"finite|no features for"):
            agent.choose(context)
    with pytest.raises(InputError, match="features are"):
        agent.choose({"a": mistaken.loc["a"], "b": pd.Series({"u": 0, "v": 1})})
    agent.choose(mistaken.set_axis(["p", "q"], axis=1))
    with pytest.raises(InputError, match=r"features are \['p', 'q'\]"):
        agent.policy(mistaken)


def test_labelled_rows_go_to_their_arms_and_only_available_arms_need_one():
    agent = make_agent("agent=lin_ucb")
    frame = pd.DataFrame(ROWS, index=ARMS)
    for context in (ROWS.tolist(), frame[::-1], pd.DataFrame(ROWS), dict(frame[::-1].iterrows())):
        assert agent.policy(context) == {"a": 1, "b": 0, "c": 0}  # the longest is the least known
    assert agent.choose(ROWS, available=["b", "c"])[:2] == ("c", 1)
    assert agent.choose({"b": [0, 1], "c": [0.5, False]}, available=["b", "c"])[:2] == ("b", 1)


@pytest.mark.parametrize(
    ("context", "message"),
    [
        (None, "needs a context"),
        (ROWS[:2], r"shape \(2, 2\), and needs \(3, 2\)"),
        (ROWS[0], "context='request'"),
        ([[1, 2], [3], [4, 5]], "give a list of 2 numbers for each of the 3 arms"),
        (ROWS.astype(str), "give a list of 2 numbers"),
        (ROWS * [1, np.nan], "finite number, not nan"),
        (ROWS * 1e12, "too large"),
        ({"a": [1, 0], "b": [0, 1]}, "no features for 'c'"),
        ({"a": [1, 0], "b": [0, 1], "c": [1]}, r"of 'c' has the shape \(1,\)"),
        ({"a": [1, 0], "b": [0, 1], "d": [1, 1]}, "no arm 'd'"),
    ],
)
def test_a_bad_context_is_refused_and_changes_nothing(context, message):
    agent = make_agent("agent=lin_ts")
    agent.update(agent.choose(ROWS), 1.0)
    agent.save("before")
    with pytest.raises(InputError, match=message):
        agent.choose(context)
    agent.save("after")
    assert Path("before").read_bytes() == Path("after").read_bytes()


@pytest.mark.parametrize(
    ("setting", "options", "message"),
    [
        ("agent=lin_ucb", {"dimensions": None}, "as dimensions="),
        ("agent=ucb", {}, "cannot use a context.*lin_ucb"),
        ("agent=tabular_q", {}, "cannot run live"),
        ("agent=lin_ucb", {"dimensions": 0}, "dimensions=0"),
        ("agent=lin_ucb", {"dimensions": 400, "context": "request"}, "1,200 entries"),
        ("agent=ucb", {"dimensions": None, "context": "request"}, "needs dimensions"),
        ("agent=lin_ucb agent/detector=glr agent.detector.restart=local", {}, "no effect"),
    ],
)
def test_a_wrong_request_is_refused(setting, options, message):
    with pytest.raises(InputError, match=message):
        make_agent(setting, **options)


def test_a_plain_bandit_agent_refuses_a_context():
    with pytest.raises(InputError, match=r"agent=ucb cannot use a context.*lin_ucb"):
        make_agent("agent=ucb", dimensions=None).choose(ROWS)


def test_with_units_it_makes_the_same_choices_for_costs_on_any_scale():
    plain = make_agent("agent=lin_kalman")
    costs = make_agent("agent=lin_kalman", lower_is_better=True, units=Units(0, 512, 512))
    for context in contexts(30):
        first, second = plain.choose(context), costs.choose(context)
        assert first.arm == second.arm
        reward = context[ARMS.index(first.arm), 0]
        plain.update(first, reward)
        with warnings.catch_warnings(action="error"):
            costs.update(second, -512 * reward)


@pytest.mark.parametrize(
    ("size", "level", "message"),
    [(80, 0, "each feature"), (0.01, 0, "each feature"), (1, 5, "units")],
)
def test_features_or_rewards_on_another_scale_get_one_warning(size, level, message):
    agent = make_agent("agent=lin_ucb")
    with pytest.warns(UserWarning, match=message) as caught:
        for context in contexts(110):
            agent.update(agent.choose(size * context), level + context[0, 0])
    assert [each.filename for each in caught] == [__file__]


class Hoarder(Agent):
    needs = {Trait.CONTEXTS}

    def __init__(self):
        self.outcomes = []

    def policy(self, cue):
        cue[:] = 0
        return 1

    def observe(self, outcome):
        self.outcomes.append(outcome)


def test_a_users_agent_may_keep_its_outcomes_and_write_into_its_context():
    agent, given = make_agent(Hoarder), contexts(3)
    for context in given:
        agent.update(agent.choose(context), 1.0)
        agent.save("mine")
        agent = load_agent("mine", classes=[Hoarder])
    agent.choose(ROWS)
    kept = [outcome.features for outcome in learner(agent).outcomes]
    assert np.array_equal(kept, contexts(3)[:, 1])


def test_threads_do_not_mix_up_their_features():
    agent = make_agent("agent=lin_ucb agent.regularisation=1e-9")

    def serve(context):
        choice = agent.choose(context)
        agent.update(choice, context[ARMS.index(choice.arm)] @ [0.3, -0.7])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, contexts(200)))
    assert learner(agent).estimate == pytest.approx([0.3, -0.7])


def test_a_warm_start_learns_each_arms_theta_from_a_log_or_else_nothing():
    log = pd.DataFrame(contexts(30)[:, 0], columns=["x", "y"]).assign(shown=ARMS * 10)
    log["paid"] = np.where(log.shown == "a", log.x, np.where(log.shown == "b", log.y, 0))
    agent = make_agent("agent=lin_ucb agent.regularisation=1e-9", context="request")
    keys = {"action": "shown", "reward": "paid", "features": ["x", "y"]}
    for data, changes, message in [
        (log, {"features": None}, "name its 2 columns"),
        (log, {"features": ["x"]}, "dimensions=2"),
        (log, {"reward": "payd"}, "no column 'payd'"),
        (log.assign(y=log.y.shift()), {}, "'y' must have a finite number"),
        (log.assign(shown="z"), {}, "no arm 'z'"),
    ]:
        with pytest.raises(InputError, match=message):
            agent.warm_start(data, **keys | changes)
    agent.warm_start(log, **keys)
    agent.choose([0, 0])
    assert learner(agent).estimate == pytest.approx([1, 0, 0, 1, 0, 0], abs=1e-6)
