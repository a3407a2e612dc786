"""The local level model, against dense linear algebra and known parameters."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from tftrun.stats.level import fit_level, fit_walk, still_deviance
from tftrun.stats.series import Series


def test_the_fit_maximises_the_exact_likelihood_with_gaps_and_weights():
    rng = np.random.default_rng(0)
    times = np.sort(rng.choice(300, 60, replace=False))
    weights = rng.integers(1, 9, 60) * 1.0
    values = rng.normal(0, 0.3, 300).cumsum()[times] + rng.normal(0, weights**-0.5)
    fit = fit_walk(Series(times * 1.0, values, weights))

    def walk(q):
        return q * np.minimum.outer(times, times) + 1e5

    def covariance(q, sigma):
        return walk(q) + np.diag(sigma**2 / weights)

    def likelihood(q, sigma):
        return multivariate_normal(cov=covariance(q, sigma)).logpdf(values)

    for a, b in ((1.05, 1), (0.95, 1), (1, 1.03), (1, 0.97)):
        assert likelihood(fit.q, fit.sigma) > likelihood(a * fit.q, b * fit.sigma)
    smoothed = walk(fit.q) @ np.linalg.solve(covariance(fit.q, fit.sigma), values)
    assert fit.smoothed == pytest.approx(smoothed, abs=1e-3)


def test_a_walk_that_stands_still_has_the_deviance_of_a_still_level():
    weights = np.arange(1.0, 41)
    zigzag = Series(np.arange(40.0) ** 1.5, (-1) ** np.arange(40) / weights**0.5, weights)
    fit = fit_walk(zigzag)
    assert fit.q == 0
    assert fit.deviance == pytest.approx(still_deviance(zigzag))


def test_the_drift_and_the_noise_are_recovered():
    rng = np.random.default_rng(0)
    walks = rng.normal(0, 0.1, (30, 10**4)).cumsum(axis=1) + rng.normal(size=(30, 10**4))
    fits = [fit_level(walk) for walk in walks]
    assert sum(abs(f.q / 0.01 - 1) < 0.25 and abs(f.sigma - 1) < 0.05 for f in fits) >= 29


@pytest.mark.parametrize("values", [[3.0], [3.0, 3.0], [1.0, 2.0], [3.0] * 50])
def test_a_series_that_is_constant_or_too_short_has_no_drift(values):
    assert fit_level(np.array(values)).q == 0
