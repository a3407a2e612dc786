"""The agent that needs no tuning."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import parts, play, taught

from tftrun import Outcome
from tftrun.families.bandits.auto.cycles import AMPLITUDE_VAR
from tftrun.families.bandits.auto.filters import FLAT_PRIOR_VAR, SWINGS, WALKS
from tftrun.families.bandits.auto.revisiting import HEAD_START, PATIENCE

TWO_ARMS = "env.arms=2 agent=auto"


def pulls(means, seed=0):
    """Round the arms in turn, under these means (steps × arms)."""
    rewards = np.random.default_rng(seed).normal(means)
    return [(t % means.shape[1], row[t % means.shape[1]]) for t, row in enumerate(rewards)]


def waves(steps, period):
    return 2 * np.sin(2 * np.pi * np.arange(steps)[:, None] / period + np.array([0, 2]))


def periods_found(agent):
    cycles = agent.models.cycles
    return 2 * np.pi / cycles.omegas[cycles.chosen[: cycles.seasons]]


@settings(max_examples=6)
@given(st.sampled_from([1e-6, 1e-2, 1e3, 1e9]), st.floats(-1e4, 1e4), st.booleans())
def test_it_does_not_care_about_units(scale, shift, is_binary):
    seen = pulls(np.repeat([[0, 1], [9, 0]], 20, axis=0))
    if is_binary:
        seen = [(arm, float(reward > 1)) for arm, reward in seen]
    plain = taught(TWO_ARMS, seen)
    other = taught(TWO_ARMS, [(arm, scale * (reward + shift)) for arm, reward in seen])
    assert other.jumps.is_binary == is_binary
    assert other.means / scale - shift == pytest.approx(plain.means, abs=1e-5)
    assert other.variances / scale**2 == pytest.approx(plain.variances, rel=1e-4)
    assert other.policy(None).tolist() == plain.policy(None).tolist()


def test_each_filter_is_a_gaussian_process_regression():
    filters, seen = parts(TWO_ARMS).agent.models.filters, pulls(np.zeros((20, 2)))
    for pull in seen:
        filters.add_reward(*pull)
        filters.tick()
    times, rewards = np.arange(0, 21, 2), np.array([reward for _, reward in seen[::2]])
    lags = abs(times - times[:, None])
    kernels = [q * np.minimum(times, times[:, None]) for q in (0, *WALKS)]
    kernels += [variance * np.exp(-lags / memory) for memory, variance in SWINGS]
    for row, kernel in enumerate(kernels):
        kernel = kernel + FLAT_PRIOR_VAR
        weights = np.linalg.solve(kernel[:-1, :-1] + np.eye(10), kernel[:-1, -1])
        assert filters.means[row, 0] == pytest.approx(weights @ rewards, abs=1e-5)
        assert filters.variances[row, 0] == pytest.approx(
            kernel[-1, -1] - weights @ kernel[:-1, -1], abs=1e-5
        )


@pytest.mark.parametrize("delay", [0, 15])
def test_it_finds_a_period_and_the_noise_and_forecasts_across_a_delay(delay):
    means = waves(201, 37)
    seen, agent = pulls(means[:-1]), parts(TWO_ARMS).agent
    for t in range(len(seen)):
        if t >= delay:
            agent.learn_late(Outcome(*seen[t - delay]), delay)
        agent.tick()
    assert periods_found(agent)[0] == pytest.approx(37, 0.02)
    assert agent.means == pytest.approx(means[-1], abs=0.6)
    assert agent.noise_var == pytest.approx(1, abs=0.5)


@pytest.mark.parametrize("arms", [2, 23])
def test_cycles_choose_and_forecast_as_a_regression_does_in_any_order_of_rewards(arms):
    rng, cycles = np.random.default_rng(0), parts(f"env.arms={arms} agent=auto").agent.models.cycles
    steps = np.arange(250)
    ages = np.where(rng.random(250) < 0.1, rng.integers(0, 70, 250), 0)
    pulled = np.where(steps < arms, steps, rng.integers(arms, size=250))
    rewards = rng.normal(np.sin((steps - ages) / 5 + pulled))
    for arm, reward, age in zip(pulled, rewards, ages, strict=True):
        cycles.add_reward(0, arm, reward, age)
        cycles.tick()

    def regression(arm):
        """At every frequency: the regressors' means, their precision, and their products with r."""
        phases = np.outer(cycles.omegas, (steps - ages)[pulled == arm])
        x = np.stack([np.cos(phases), np.sin(phases)], axis=1)
        centre = x.mean(axis=2)
        x -= centre[..., None]
        return centre, x @ x.mT + np.eye(2) / AMPLITUDE_VAR, x @ rewards[pulled == arm]

    evidence = 0.0
    for arm in range(arms):
        centre, precision, products = regression(arm)
        slopes = np.linalg.solve(precision, products[..., None])[..., 0]
        evidence += (slopes * products).sum(axis=1) / 1.5 - np.linalg.slogdet(precision)[1]
        now = cycles.regressors(0, age=0)
        expected = rewards[pulled == arm].mean() + slopes[0] @ (now - centre[0])
        assert cycles.forecast(0, arm, *now)[0] == pytest.approx(expected)
    cycles.search(0, noise_var=1.5)
    assert cycles.chosen[0] == np.argmax(evidence)


def test_it_finds_two_periods():
    agent = taught(TWO_ARMS, pulls(1.5 * waves(260, 37) + waves(260, 11)))
    assert periods_found(agent)[:2] == pytest.approx([37, 11], 0.02)


@pytest.mark.parametrize(("after", "jumps"), [([30, 30, 30], 1), ([30, 0, 0], 0)])
def test_it_tells_a_jump_from_an_outlier(after, jumps):
    agent = taught(TWO_ARMS, pulls(np.tile([0, 1], (60, 1))) + [(0, reward) for reward in after])
    assert agent.jumps.found == jumps
    assert agent.means[0] == pytest.approx(after[-1], abs=3)


@pytest.mark.parametrize("timeout", [-1e4, -1e12])
def test_one_wild_reward_does_not_swamp_the_noise(timeout):
    seen = pulls(np.tile([0.0, 3.0], (300, 1)))
    agent = taught(TWO_ARMS, [*seen[:200], (0, timeout), *seen[200:]])
    assert agent.noise_var < 200  # about (100 deviations of 1.8)² over 300 rewards
    assert agent.means[1] == pytest.approx(3, abs=1.5)


def test_two_successes_in_a_row_are_no_jump_where_successes_are_rare():
    rewards = [float(t % 50 < 2) for t in range(100)] + [0, 1, 0, 1]
    agent = taught(TWO_ARMS, [(t % 2, reward) for t, reward in enumerate(rewards)])
    assert agent.jumps.found == 0


def test_arms_that_differ_only_by_luck_are_drawn_together():
    agent = taught("env.arms=20 agent=auto", pulls(np.zeros((100, 20))))
    assert agent.means.std() < agent.models.means.std() / 2


def test_it_tries_each_arm_in_turn_while_all_pay_alike():
    for arm, following in pairwise(range(3)):
        agent = taught("env.arms=3 agent=auto", [(a % 3, 5) for a in range(4 + arm)])
        assert agent.policy(None)[following] > 0 == agent.policy(None)[arm]


@pytest.mark.parametrize("delay", [0, 20])
def test_a_known_poor_arm_is_revisited_on_time_and_once_however_late_its_reward(delay):
    """Its gap is twice the average, so it is due after √2 intervals of the shortest kind."""
    world = f"env.means=[0,1e3] env.sigma=0 env.delay={delay} steps=200 runs=1 compile=false"
    agent = "agent=bayesian agent.sigma=1e-3 agent.prior_var=1e9 agent/explore=revisiting"
    due = 2 * PATIENCE * np.sqrt(HEAD_START + 100) / 3
    wrong_pulls = [
        play(f"{world} {agent} steps={steps}").regret.item() / 1e3
        for steps in (round(due) - 5, round(due) + 2 * delay + 5)
    ]
    assert wrong_pulls[1] - wrong_pulls[0] == pytest.approx(1)


def test_it_beats_a_window_on_a_cycle():
    world = "drift=periodic drift.period=80 runs=40"
    window = play(f"{world} agent=sw_ucb agent.window=30").regret.mean()
    assert play(f"{world} agent=auto").regret.mean() < 0.5 * window


def test_it_finds_a_poor_arm_that_has_become_the_best():
    means = "drift.means=[[0,3,1,2],[7,3,1,2]]"
    world = f"drift=piecewise {means} drift.at=[1000] steps=3000 runs=20"
    uniform = 1000 * 1.5 + 2000 * 3.75
    assert play(f"{world} agent=auto").regret.mean() < uniform / 8
