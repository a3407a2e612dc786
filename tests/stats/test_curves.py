"""Fitted exponents, and smoothing."""

import numpy as np
import pytest

from tftrun.stats.power_law import fit_power_law
from tftrun.stats.smoothing import moving_average, widest_reach

X = np.array([100.0, 300, 1000, 5000])


def test_an_exact_power_law_is_recovered_whatever_each_run_scales_it_by():
    luck = np.array([0.5, 1.0, 1.5])
    law = fit_power_law(X, [3 * x**0.5 * luck for x in X])
    assert (law.factor, *law.exponent) == pytest.approx((3, 0.5, 0.5, 0.5))
    assert fit_power_law(X, [luck - 1 for _ in X]) is None


@pytest.mark.parametrize("runs", [(40, 40, 40, 40), (80, 60, 40, 30)])
def test_an_exponents_interval_covers_it_with_runs_that_share_noise(runs):
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(1000):
        shared = rng.gamma(8, 1 / 8, max(runs))
        values = [
            x**0.7 * shared[:n] * rng.gamma(8, 1 / 8, n) for x, n in zip(X, runs, strict=True)
        ]
        exponent = fit_power_law(X, values).exponent
        covered += exponent.low < 0.7 < exponent.high
    assert 930 <= covered <= 975


def test_a_moving_average_keeps_a_straight_line_from_its_start():
    line = np.arange(50.0)
    assert moving_average(line, 3)[:-3] == pytest.approx(line[:-3])


@pytest.mark.parametrize("errors", [np.ones(1000), np.full(1000, np.nan)])
def test_noise_is_smoothed_and_a_real_wave_is_kept(errors):
    noise = np.random.default_rng(0).normal(size=1000)
    wave = 10 * np.sin(np.arange(1000) * 2 * np.pi / 20)
    assert widest_reach(noise, errors) == 25
    smoothed = moving_average(wave + noise, widest_reach(wave + noise, errors))
    assert np.std(smoothed) > 0.9 * np.std(wave)
    assert widest_reach(np.cumsum(np.abs(noise)), errors) == 0
