from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from tftrun.stats.intervals import (
    Sample,
    bootstrap,
    interquartile_mean,
    mean_interval,
    mean_intervals,
    proportion,
    ratio_interval,
)
from tftrun.stats.ranking import holm, pairwise_p_values, ranking


def test_three_runs_give_students_interval():
    assert mean_interval([1, 2, 3]) == pytest.approx((2, 2 - 2.484, 2 + 2.484), abs=1e-3)
    assert str(mean_interval([1, 2, 3])) == "2.0 ± 2.5"


def test_intervals_cover_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)
    covered = np.zeros(2)
    for _ in range(2000):
        bottom = rng.normal(5, 1, 30)
        top = 2 * bottom + rng.normal(0, 1, 30)
        for at, (estimate, truth) in enumerate(
            [(mean_interval(bottom), 5), (ratio_interval(top, bottom), 2)]
        ):
            covered[at] += estimate.low < truth < estimate.high
    assert covered / 2000 == pytest.approx([0.95, 0.95], abs=0.02)


def test_tests_and_proportions_agree_with_scipy():
    values = np.random.default_rng(0).normal(0.3, 1, 20)
    assert pairwise_p_values([Sample(values), Sample(0 * values)]) == pytest.approx(
        [stats.ttest_1samp(values, 0).pvalue]
    )
    for hits in (0, 7, 200):
        exact = stats.binomtest(hits, 200).proportion_ci()
        assert proportion(np.arange(200) < hits)[1:] == pytest.approx(tuple(exact), abs=1e-9)


def test_holms_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_equal_agents_are_rarely_called_different_and_pairing_finds_a_small_gap():
    rng = np.random.default_rng(1)

    def called_different(gap):
        losses = rng.exponential(10, 30) + rng.normal(0, 1, (5, 30))
        losses[0] += gap
        return any(standing.clear for standing in ranking([Sample(loss) for loss in losses]))

    assert np.mean([called_different(0) for _ in range(1000)]) <= 0.05
    assert np.mean([called_different(1.5) for _ in range(100)]) > 0.95


def test_pairs_are_tested_together_as_each_would_be_alone():
    rng = np.random.default_rng(0)
    shapes = [(9, False), (5, True), (9, False), (9, True), (5, True), (1, False)]
    samples = [
        Sample(rng.normal(size=runs), rng.normal(size=6) if has_blocks else None)
        for runs, has_blocks in shapes
    ]
    expected = []
    for first, second in combinations(samples, 2):
        gap = first - second
        sem, count = gap.error()
        expected.append(2 * stats.t.sf(abs(gap.runs.mean()) / sem, count - 1) if count > 1 else 1)
    assert pairwise_p_values(samples) == pytest.approx(expected)


def test_the_interquartile_mean_is_a_bootstrap_stratified_by_world():
    worlds = list(np.random.default_rng(0).normal(size=(7, 33)))
    expected = bootstrap(lambda *strata: stats.trim_mean(np.concatenate(strata), 0.25), *worlds)
    assert interquartile_mean(worlds) == pytest.approx(expected)


@pytest.mark.parametrize("runs", [1, 2, 300])
def test_rows_get_the_intervals_that_each_would_alone(runs):
    rows = np.random.default_rng(0).normal(size=(5, runs))
    assert mean_intervals(rows) == [mean_interval(row) for row in rows]
