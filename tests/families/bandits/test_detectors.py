"""Change detectors, and the restarts that they make."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import rel_entr
from support import CATALOG, config, measure, parts, play

from tftrun.core.checkpoint import Checkpoint
from tftrun.core.errors import InputError
from tftrun.core.outcome import Outcome
from tftrun.core.part import Part

ONE_ARM = "env=bernoulli env.arms=1 agent=ucb"
FLIP = "env=bernoulli drift=piecewise drift.means=[[1,0],[0,1]] drift.at=[100] steps=200"


def first_alarm(overrides, rewards):
    actor = parts(overrides).actor
    for n, reward in enumerate(rewards, 1):
        actor.observe(Outcome(0, float(reward)))
        if actor.alarms.any():
            return n, actor
    return None, actor


def test_the_m_test_alarms_when_its_halves_differ():
    detector = "agent/detector=m_test agent.detector.window=20 agent.detector.threshold=6"
    assert first_alarm(f"{ONE_ARM} {detector}", [0] * 50 + [1] * 50)[0] == 57


@pytest.mark.parametrize("before", [0, 1])
def test_cusum_alarms_in_either_direction(before):
    rewards = [before] * 60 + [1 - before] * 60
    assert first_alarm(f"{ONE_ARM} agent/detector=cusum", rewards)[0] == 60 + np.ceil(10 / 0.9)


@given(st.integers(0, 10**6), st.booleans())
def test_glr_agrees_with_its_definition(seed, gaussian):
    means = np.repeat([0.15, 0.85], 40)
    rng = np.random.default_rng(seed)
    rewards = rng.normal(means, 0.4) if gaussian else 1.0 * (rng.random(80) < means)

    def kl(p, q):
        return (p - q) ** 2 / 0.32 if gaussian else rel_entr(p, q) + rel_entr(1 - p, 1 - q)

    def statistic(x):
        parts = [(x[:s], x[s:]) for s in range(1, len(x))]
        return [sum(len(half) * kl(half.mean(), x.mean()) for half in pair) for pair in parts]

    fired = (n for n in range(2, 81) if max(statistic(rewards[:n])) > np.log(30 * n**1.5))
    keys = ["every=1", "delta=0.1", *["sigma=0.4"] * gaussian]
    detector = " agent.detector.".join(["agent/detector=glr", *keys])
    n, actor = first_alarm(f"{ONE_ARM} {'env=bandit' * gaussian} {detector}", rewards)
    assert n == next(fired, None)
    if n:
        kept = actor.counts[0]
        assert statistic(rewards[:n])[n - kept - 1] == pytest.approx(max(statistic(rewards[:n])))
        assert actor.learner.means[0] == pytest.approx(rewards[n - kept : n].mean())


def best_of_all_splits(rewards, every, delta, gaussian):
    """How many rewards come before it, or 0 if none alarms."""
    n, sums = len(rewards), np.cumsum(rewards)
    splits, mean = np.arange(every, n, every), sums[-1] / n
    if n % every or n == every:
        return 0

    def gain(total, count):
        p = np.clip(total / count, *([-np.inf, np.inf] if gaussian else [0, 1]))
        kl = (p - mean) ** 2 / 2 if gaussian else rel_entr(p, mean) + rel_entr(1 - p, 1 - mean)
        return count * kl

    gains = gain(sums[splits - 1], splits) + gain(sums[-1] - sums[splits - 1], n - splits)
    is_best = gains > gains.max() - 1e-9
    return splits[is_best][0] if gains.max() > np.log(3 * n**1.5 / delta) else 0


@settings(max_examples=30, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    kind=st.sampled_from(["binary", "unit", "gaussian", "ramp"]),
    every=st.sampled_from([1, 3, 10]),
    keep=st.sampled_from(["nothing", "since_change"]),
    restart=st.sampled_from(["local", "global"]),
    room=st.sampled_from([45, 600]),
)
def test_glr_alarms_and_splits_as_a_scan_of_every_split_does(
    seed, kind, every, keep, restart, room
):
    rng = np.random.default_rng(seed)
    means = np.repeat(rng.choice([0, 0.1, 0.5, 0.9, 1], 8), 60)
    rewards = {
        "binary": 1.0 * (rng.random(480) < means),
        "unit": np.clip(rng.normal(means, 0.1), 0, 1).round(2),
        "gaussian": rng.normal(3 * means),
        "ramp": np.linspace(0, 12, 480),  # every point is a corner of the hull
    }[kind]
    gaussian = kind in ("gaussian", "ramp")
    keys = [f"every={every}", "delta=0.5", f"keep={keep}", f"restart={restart}"]
    detector = " agent.detector.".join(["agent/detector=glr", *keys])
    env = "bandit" if gaussian else "bernoulli"
    actor = parts(f"env={env} env.arms=2 agent=ucb steps={room} {detector}").actor

    held, alarms = [[], []], [0, 0]
    for arm, reward in zip(rng.choice(2, 480, p=[0.7, 0.3]), rewards, strict=True):
        actor.observe(Outcome(arm, reward))
        held[arm].append(reward)
        if len(held[arm]) > room:
            del held[arm][: (room + 1) // 2]
        if split := best_of_all_splits(held[arm], every, 0.5, gaussian):
            alarms[arm] += 1
            held[arm] = held[arm][split:] if keep == "since_change" else []
            if restart == "global":
                held[1 - arm] = []
        assert actor.alarms.tolist() == alarms
        assert actor.counts.tolist() == [len(each) for each in held]


def test_glr_tries_few_splits_of_a_long_still_series():
    rewards = np.random.default_rng(0).random(5000) < 0.3
    _, actor = first_alarm(
        f"{ONE_ARM} steps=5000 agent/detector=glr agent.detector.every=1", rewards
    )
    assert actor.counts[0] == 5000
    assert actor.hulls.sizes.sum() < 4 * np.log(5000)


@pytest.mark.parametrize("restart", ["local", "global"])
@pytest.mark.parametrize("detector", ["glr", "cusum"])
def test_an_alarm_keeps_the_rewards_since_the_change_or_nothing(detector, restart):
    setting = f"{ONE_ARM} agent/detector={detector} agent.detector.restart={restart}"
    rewards = [0] * 60 + [1] * 60
    n, keeping = first_alarm(f"{setting} agent.detector.keep=since_change", rewards)
    assert keeping.learner.counts[0] == n - 60
    assert keeping.learner.means[0] == pytest.approx(1)
    same_n, discarding = first_alarm(f"{setting} agent.detector.keep=nothing", rewards)
    assert same_n == n
    assert discarding.learner.counts[0] == discarding.counts[0] == 0


@pytest.mark.parametrize(("detector", "kept"), [("glr", 10), ("cusum", 0)])
def test_by_default_only_glr_keeps_rewards(detector, kept):
    _, actor = first_alarm(f"{ONE_ARM} agent/detector={detector}", [0] * 60 + [1] * 60)
    assert actor.learner.counts[0] == kept


@given(st.integers(0, 10**6), st.sampled_from([-2, 2]))
def test_cusum_keeps_the_last_stretch_that_strays_furthest(seed, change):
    rewards = np.random.default_rng(seed).normal(np.repeat([0, change], 60))
    detector = "agent/detector=cusum agent.detector.keep=since_change"
    n, actor = first_alarm(f"{ONE_ARM} env=bandit {detector}", rewards)
    strays = rewards[50:n] - rewards[:50].mean()
    evidence = [abs(strays[-k:].sum()) - 0.5 * k for k in range(1, len(strays) + 1)]
    kept = np.argmax(evidence) + 1
    assert actor.learner.counts[0] == kept
    assert actor.learner.means[0] == pytest.approx(rewards[n - kept : n].mean())


@pytest.mark.parametrize("compile", ["true", "false"])
@pytest.mark.parametrize("agent", ["sw_ucb", "gradient"])
def test_a_global_restart_is_a_fresh_learner(agent, compile):
    restarts = "agent/detector=oracle agent.detector.restart=global"
    measured = measure(f"{FLIP} agent={agent} {restarts} runs=2 compile={compile}")
    rates = measured.traces[:, :, measured.curves.index("best_rate")]
    assert rates[:, [0, 100]].tolist() == [[0.5, 0.5]] * 2
    assert (rates[:, [99, 199]] > 0.55).all()
    columns = measured.rows[0]
    assert [columns[c][0] for c in ("restarts", "changes", "false_alarms", "delay")] == [1, 2, 0, 0]


def test_a_checkpoint_restores_plain_python_state_and_leaves_the_stream():
    learner, inner = Part(), Part()
    learner.rng, learner.seen, learner.inner, inner.x = (
        np.random.default_rng(0),
        [],
        inner,
        np.zeros(2),
    )
    saved, draws = Checkpoint(learner), set()
    for _ in range(2):
        learner.seen.append(1)
        learner.extra, inner.x = 1, inner.x + 1
        draws.add(learner.rng.random())
        saved.restore()
        assert (learner.seen, inner.x.tolist(), hasattr(learner, "extra")) == ([], [0, 0], False)
    assert len(draws) == 2


def test_every_alarm_in_a_still_world_is_false():
    runs = play("agent=cusum_ucb agent.detector.threshold=2 runs=5 compile=false")
    assert runs.restarts.sum() > 0
    assert runs.false_alarms.tolist() == runs.restarts.tolist()


@pytest.mark.parametrize("env", ["bandit", "bernoulli"])
@pytest.mark.parametrize("detector", CATALOG.options("agent/detector"))
def test_defaults_raise_under_one_false_alarm_a_run(env, detector):
    runs = play(f"env={env} agent=ucb agent/detector={detector} steps=5000 runs=60")
    assert runs.false_alarms.mean() < 1


def test_cusums_defaults_still_find_a_change_of_two_deviations():
    change = "drift=piecewise drift.means=[[2,0],[0,0]] drift.at=[500]"
    assert play(f"{change} agent=cusum_ucb runs=20").detections.min() == 1


def test_forced_play_covers_every_arm():
    actor = parts("agent=constant agent.policy=[1,0,0,0] agent/detector=m_test").actor
    assert actor.policy(None) == pytest.approx([0.9625, 0.0125, 0.0125, 0.0125])


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("agent=exp3 agent/detector=glr", "restart=global"),
        ("agent=oracle agent/detector=m_test", "sees the truth"),
        ("env=mdp agent=sdar agent/detector=m_test", "m_test cannot use states"),
        ("agent=m_ucb agent.detector.window=7", "multiple of 2"),
    ],
)
def test_a_detector_that_cannot_work_is_refused(overrides, cause):
    with pytest.raises(InputError, match=cause):
        config(overrides)
