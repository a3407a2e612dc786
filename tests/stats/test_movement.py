"""The power and the false alarms of the search for changes and cycles."""

import numpy as np
import pytest
from scipy.signal import lfilter

from tftrun.stats.movement import find_movement
from tftrun.stats.series import Series, effective_trials


def movement(values, level=0.01, times=None, **options):
    times = np.arange(len(values)) if times is None else times
    return find_movement(Series(times * 1.0, values * 1.0, np.ones(len(values))), level, **options)


def starts(found):
    return [step.start for step in found.steps]


def after(row, rows):
    return np.arange(rows) >= row


def walk(rng, rows, ratio):
    return rng.normal(0, ratio**0.5, rows).cumsum() + rng.normal(size=rows)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("rows", "size"), [(100, 2), (400, 1), (2000, 0.5)])
def test_a_step_is_found_nine_times_in_ten_among_four_arms(rng, rows, size):
    found = [movement(rng.normal(size * after(rows // 2, rows)), 0.01 / 4) for _ in range(30)]
    assert sum(starts(each) == pytest.approx([rows / 2], abs=rows / 20) for each in found) >= 27


@pytest.mark.parametrize(
    "noise",
    [
        lambda rng: rng.normal(size=100),
        lambda rng: rng.lognormal(size=600),
        lambda rng: rng.random(600) < 0.03,
        lambda rng: (rng.random(300) < 0.1) * rng.lognormal(size=300),
    ],
    ids=["Gaussian", "skewed", "rare", "mostly zero"],
)
def test_still_noise_keeps_the_rate_of_false_alarms(rng, noise):
    found = [movement(noise(rng), 0.05) for _ in range(100)]  # 5 are allowed on average
    assert sum(bool(each.steps) for each in found) <= 10
    assert sum(bool(each.cycles) for each in found) <= 10
    assert sum(bool(each.q or each.slope) for each in found) <= 10


def test_counts_with_shared_noise_and_ramped_trials_keep_it_too(rng):
    trials = np.geomspace(50, 50_000, 90).round()
    alarms = 0
    for _ in range(60):
        rates = rng.binomial(trials.astype(int), 0.03 * rng.lognormal(0, 0.1, 90)) / trials
        series = Series(np.arange(90.0), rates, effective_trials(rates, trials))
        alarms += bool(find_movement(series, 0.05, are_shares=True).steps)
    assert alarms <= 7


@pytest.mark.parametrize(
    "gradual",
    [
        lambda rng: walk(rng, 300, 0.03),
        lambda rng: rng.normal(np.linspace(0, 3, 300)),
        lambda rng: lfilter([1], [1, -0.6], rng.normal(size=300)),
        lambda rng: 5 * np.sin(np.arange(300) / 50) + lfilter([1], [1, -0.7], rng.normal(size=300)),
    ],
    ids=["walk", "trend", "AR(1)", "season in AR(1)"],
)
def test_a_gradual_movement_is_not_a_string_of_changes(rng, gradual):
    found = [movement(gradual(rng)) for _ in range(20)]
    assert sum(bool(each.steps) for each in found) <= 5
    assert sum(len(each.steps) > 1 for each in found) <= 1


def test_noise_and_drift_are_those_between_changes_and_without_cycles(rng):
    time = np.arange(3000)
    level = 3 * (time >= 1000) - 1.5 * (time >= 2200) + 0.6 * np.sin(2 * np.pi * time / 61.3)
    found = movement(rng.normal(level))
    assert starts(found) == pytest.approx([1000, 2200], abs=5)
    assert [step.after for step in found.steps] == pytest.approx([3, 1.5], abs=0.12)
    assert found.cycles == [pytest.approx((61.3, 0.6), abs=0.1)]
    assert (found.q, found.slope, found.sigma) == pytest.approx((0, 0, 1), abs=0.04)


def test_a_large_jump_is_found_on_a_walk_and_on_a_trend(rng):
    on_a_walk = movement(walk(rng, 400, 0.1) + 10 * after(150, 400))
    assert starts(on_a_walk) == [150]
    assert 0.04 < on_a_walk.q < 0.25
    on_a_trend = movement(rng.normal(np.arange(400) / 10 - 5 * after(150, 400)))
    assert starts(on_a_trend) == [150]
    assert on_a_trend.slope == pytest.approx(0.1, abs=0.005)


def test_a_level_that_switches_back_and_forth_is_changes_and_no_cycle(rng):
    found = movement(rng.normal(3 * (np.arange(800) // 100 % 2)))
    assert starts(found) == pytest.approx(range(100, 800, 100), abs=3)
    assert not found.cycles


def test_a_search_in_bins_places_changes_exactly_even_in_its_last_bin(rng):
    values = rng.normal(8 * after(4321, 10_000) - 8 * after(9994, 10_000))
    assert starts(movement(values, most_bins=200)) == [4321, 9994]


@pytest.mark.parametrize("ratio", [1e-3, 1])
def test_a_walk_is_measured_in_bins_whether_slow_or_fast(rng, ratio):
    found = movement(walk(rng, 30_000, ratio), most_bins=1000)
    assert (found.q, found.sigma) == pytest.approx((ratio, 1), rel=0.3)


def test_an_outlier_neither_hides_a_change_nor_sets_its_levels(rng):
    values = rng.normal(3 * after(60, 120))
    values[20] = 1e6
    (step,) = movement(values).steps
    assert (step.start, step.before, step.after) == pytest.approx((60, 0, 3), abs=1)


def test_units_change_nothing(rng):
    values = rng.normal(2 * after(70, 200))
    (plain,), (huge,) = movement(values).steps, movement(1e9 - 1e3 * values).steps
    assert (huge.start, huge.after) == pytest.approx((plain.start, 1e9 - 1e3 * plain.after))


def test_noiseless_series_show_only_what_they_hold():
    time = np.arange(60)
    assert starts(movement(after(25, 60))) == [25]
    line, parabola, wave = map(movement, (time / 7, time**2, np.sin(2 * np.pi * time / 12)))
    assert (line.slope, line.q, line.sigma) == pytest.approx((1 / 7, 0, 0))
    assert wave.cycles == [pytest.approx((12, 1), abs=0.01)]
    assert not (line.steps or parabola.steps or wave.steps or line.cycles or parabola.cycles)


def test_gaps_give_neither_a_harmonic_nor_an_alias(rng):
    days = np.flatnonzero(np.arange(350) % 7 < 5)
    mondays = movement(rng.normal(4 * (days % 7 == 0)), times=days)
    assert [cycle.period for cycle in mondays.cycles] == pytest.approx([7], abs=0.02)
    assert not movement(walk(rng, 350, 1)[days], times=days).cycles
