import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import agrees, path

import tftrun
from tftrun.cli.main import main
from tftrun.drift.bounds import reflect
from tftrun.drift.signals import Tones
from tftrun.report.notices import notices

WIDE = "env.arms=400 steps=60"


@given(st.floats(-1e6, 1e6), st.floats(-5, 5), st.floats(0.01, 5))
def test_reflection_is_a_mirror(x, low, width):
    high = low + width
    folded = reflect(x, low, high)
    assert low - 1e-9 <= folded <= high
    assert reflect(2 * high - x, low, high) == pytest.approx(folded, abs=1e-6)
    assert folded == x or not low <= x <= high


def test_linear_drift_has_a_random_sign():
    x = path(f"drift=linear drift.rate=0.5 {WIDE}")
    assert np.allclose(abs(x), 0.5 * np.arange(1, 61)[:, None])
    assert agrees(np.sign(x[0]), 0)


def test_a_walk_spreads_by_q_a_step_and_its_dimensions_are_independent():
    x = path(f"drift=random_walk drift.q=0.04 {WIDE}")
    assert agrees(x[0] ** 2, 0.04)
    assert agrees(x[-1] ** 2, 0.04 * 60)
    assert agrees(x[-1, ::2] * x[-1, 1::2], 0)


@pytest.mark.parametrize(
    ("drift", "variance", "correlation"),
    [
        ("periodic drift.period=6", 0.32, 0.5),
        ("multi_tone drift.periods=[4,6]", 0.16, 0.25),
        ("mixed drift.period=6 drift.noise=0.5", 0.08 + 0.16 / 3, 0.3),
        ("ar1", 0.32**2 * 0.9776, 0.8),  # clipping at 2.5 deviations keeps 97.76% of the variance
        ("jumps drift.rate=0.25", 0.64 / 3, 0.75),
        ("chaotic", 0.64 / 3, 0),
    ],
)
def test_bounded_drifts_have_their_closed_form_moments(drift, variance, correlation):
    x = path(f"drift={drift} {WIDE}")
    assert abs(x).max() <= 0.8
    assert agrees(x[0] ** 2, variance)
    assert agrees((x**2).mean(axis=0), variance, 1e-9)
    assert agrees((x[1:] * x[:-1]).mean(axis=0), correlation * variance, 1e-3)


def test_a_reflected_walk_fills_its_range_evenly():
    x = path(f"drift=random_walk drift.q=0.25 drift.amplitude=1 {WIDE}")
    assert abs(x).max() < 1
    assert agrees(x[-1] ** 2, 1 / 3)


def test_piecewise_rows_change_after_their_step_counts():
    x = path("drift=piecewise drift.means=[[1,2,3],[4,5,6],[7,8,9]] drift.at=[2,3] steps=5")
    assert x.shape == (5, 3)
    assert x[:, 0].tolist() == [1, 1, 4, 7, 7]


@pytest.mark.parametrize(
    ("world", "is_told"),
    [
        ("drift=piecewise drift.at=[9]", True),
        ("drift=piecewise drift.at=[8]", False),
        ("drift=linear+problem_1", True),
        ("drift=none", False),
    ],
)
def test_a_run_that_reaches_no_set_change_says_so(world, is_told, capsys):
    assert main(f"{world} steps=9 runs=1 compile=false workers=1 out=o".split()) == 0
    assert ("a run of 9 steps never passes" in capsys.readouterr().out) == is_told
    assert bool(notices(tftrun.load("o"))) == is_told


@pytest.mark.parametrize("every", [1, 7])
def test_turned_phasors_stay_on_the_sinusoids(every):
    periods, steps = np.array([50, 2.3, 1e5]), np.arange(1, 3000)
    drift = Tones(2, np.random.default_rng(0), periods.tolist(), amplitude=0.8)
    drift.read_every(every)
    drift.start()
    x = np.array([[drift.offset(t, i) for i in range(2)] for t in steps])
    phases = 2 * np.pi * np.random.default_rng(0).random((2, 3))
    expected = 0.8 * np.sin(2 * np.pi * steps[:, None, None] / periods + phases).mean(axis=2)
    assert x[::every] == pytest.approx(expected[::every], abs=1e-11)
