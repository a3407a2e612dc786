"""Weighted means, their intervals, and the shifts in them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tftrun.stats.means import Mean, difference
from tftrun.stats.off_policy import doubly_robust, self_normalised
from tftrun.stats.weighted import Weighted


def evenly(rewards):
    return Weighted(np.arange(len(rewards)), np.array(rewards, float), np.ones(len(rewards)))


@pytest.mark.parametrize("hits", [0, 1, 17, 40])
def test_equal_weights_give_wilsons_interval(hits):
    found = self_normalised(evenly(np.arange(40) < hits), is_binary=True).interval()
    assert found[1:] == pytest.approx(stats.binomtest(hits, 40).proportion_ci(method="wilson"))


def test_equal_weights_give_students_interval():
    rewards = np.random.default_rng(0).normal(size=12)
    found = self_normalised(evenly(rewards), is_binary=False).interval()
    assert found[1:] == pytest.approx(stats.ttest_1samp(rewards, 0).confidence_interval())


def test_the_gap_between_two_normal_means_adds_their_variances():
    gap = difference(Mean(5, 9).interval(), Mean(1, 16).interval())
    assert gap == pytest.approx((4, *stats.norm(4, 5).interval(0.95)))


def test_the_effective_size_is_kishs():
    assert Weighted(np.arange(3), np.zeros(3), np.array([1.0, 1, 4])).effective_size() == 2


@given(st.integers(0, 99), st.floats(-1e6, 1e6), st.floats(1e-3, 1e3))
def test_estimates_follow_the_units_of_the_rewards(seed, origin, unit):
    rng = np.random.default_rng(seed)
    pulls = Weighted(np.arange(0, 200, 2), rng.normal(size=100), rng.uniform(1, 5, 100))
    converted = pulls._replace(rewards=origin + unit * pulls.rewards)
    blocks = np.arange(0, 201, 20)
    for estimate in (self_normalised, doubly_robust):
        plain = np.array(estimate(pulls, False, blocks).interval())
        found = np.array(estimate(converted, False, blocks).interval())
        assert (found - origin) / unit == pytest.approx(plain, abs=1e-5)


def test_the_model_narrows_the_interval_where_the_drift_is_large():
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(rng.random(20_000) < 0.3)
    pulls = Weighted(rows, rng.normal(rows / 1000, 0.1), np.full(len(rows), 1 / 0.3))
    blocks = np.arange(0, 20_001, 20)
    robust, plain = (each(pulls, False, blocks) for each in (doubly_robust, self_normalised))
    assert robust.variance < plain.variance / 100
    assert robust.value == pytest.approx(10, abs=0.02)


def test_a_step_is_a_shift_and_an_outlier_is_not():
    noise = np.random.default_rng(0).normal(size=400)
    cuts = np.array([2, 200, 390])
    stepped = evenly(noise + (np.arange(400) >= 200)).shifts(cuts)
    assert stepped.scores()[:2] == pytest.approx([0, 10], abs=2)
    assert evenly(np.append(noise[1:], 1000)).shifts(cuts).scores().max() < 1.1
