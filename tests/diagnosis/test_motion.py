"""What a diagnosis says and draws of how the arms move."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import CITIES

from tftrun.data.options import ReadOptions
from tftrun.data.records import Layout, Log, Table
from tftrun.data.shapes import read_data
from tftrun.data.timeline import DAY, Timeline
from tftrun.diagnosis.motion import describe
from tftrun.families.bandits.tracking import best_gain
from tftrun.report import figures
from tftrun.report.figure_checks import check_new_figure
from tftrun.report.palette import assign_styles
from tftrun.store.findings import Findings

CASES = Path(__file__).parents[1] / "fixtures" / "tables"
NEW_YEAR = pd.Timestamp("2024-01-01").timestamp()


class Described:
    def __init__(self, data, sign=1):
        self.findings = Findings("Test")
        self.motion = describe(data, sign, self.findings)
        self.text = " ".join(self.findings.analysis.summary)
        self.tables = self.findings.tables
        self.arms = self.tables["arms"].set_index("arm")
        self.figure = self.findings.analysis.figures[0]
        for figure in self.findings.analysis.figures:
            check_new_figure(figure, self.tables)


def case(path):
    return Described(read_data(CASES / path, ReadOptions()))


def daily(values, days=None, trials=None):
    days = np.arange(len(values)) if days is None else days
    names = [f"a{index}" for index in range(values.shape[1])]
    return Table(Layout("wide", {}), names, Timeline(NEW_YEAR + DAY * days, True), values, trials)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_step_of_two_deviations_is_listed_with_its_row():
    found = case("step_2sd.csv")
    assert [(change.arm, change.row) for change in found.motion.changes] == [("A", 51)]
    assert "A jumps from -0.1 to 2.1 at t = 50" in found.text
    assert "keep up" not in found.text


@pytest.mark.parametrize(
    ("path", "period", "words"),
    [
        ("weekly_gaps.csv", 7, "The main period is 7 days, in A."),
        ("sunspots_flat.csv", 11, "The main period is 11"),
        (CITIES, 24, "The main period is 24 hours"),
        ("overtake.csv", None, "new rises gradually"),
        ("latency.csv", None, "No abrupt change, gradual drift or period was found."),
        ("counts_200.csv", None, "No abrupt change, gradual drift or period was found."),
    ],
)
def test_files_without_a_change(path, period, words):
    found = case(path)
    assert (found.motion.changes, found.motion.main_period) == ([], period)
    assert words in found.text


def test_rare_clicks_support_no_claim():
    found = case("rare_log.csv")
    assert found.text == "There are too few events to say how a and b move."
    assert list(found.arms) == ["pulls", "pull rate", "moves"]


def test_a_fall_that_a_log_s_arms_share_is_told_from_a_shift_in_traffic(rng):
    assert "together they are 0.39 lower from about t = 188" in case("ramp_log.csv").text
    actions = 1 * (rng.random(1000) < np.linspace(0.05, 0.95, 1000))
    values = rng.normal(5 * actions)
    log = Log(Layout("log", {}), ["a", "b"], Timeline(np.arange(1000)), actions, values)
    assert Described(log).text == "No abrupt change, gradual drift or period was found."


def test_months_have_a_period_of_twelve(rng):
    months = pd.date_range("2015-01-01", periods=96, freq="MS")
    values = rng.normal(np.arange(96) / 5 + 6 * (months.month == 12))[:, None]
    found = Described(daily(values, (months - pd.Timestamp("2024-01-01")).days.to_numpy()))
    assert found.motion.periods == [("a0", 12, "12 months")]
    assert "keep up" not in found.text  # one series has no rival


def test_a_log_with_tied_times_has_a_daily_cycle_and_a_change_between_times(rng):
    minutes = np.sort(rng.integers(14 * 1440, size=12_000)) // 5 * 5
    actions = rng.integers(2, size=len(minutes))
    rates = 0.3 + 0.1 * np.sin(2 * np.pi * minutes / 1440) + 0.3 * actions * (minutes >= 9 * 1440)
    timeline = Timeline(NEW_YEAR + 60 * minutes, True)
    clicks = 1.0 * (rng.random(len(rates)) < rates)
    found = Described(Log(Layout("log", {}), ["a", "b", "unused"], timeline, actions, clicks))
    assert found.motion.periods[0].duration == "24 hours"
    (change,) = found.motion.changes
    assert (change.arm, minutes[change.row - 1]) == ("b", pytest.approx(9 * 1440, abs=200))
    assert minutes[change.row - 2] < minutes[change.row - 1]
    assert found.arms.moves["unused"] == "never seen"
    assert 0.1 < found.figure.panels[0].ylim[0] < found.figure.panels[0].ylim[1] < 0.9


def test_a_logged_walk_gets_the_gain_and_tempo_of_its_pull_rate(rng):
    actions = 1 * (rng.random(4000) < 0.25)
    values = rng.normal(actions * rng.normal(0, 0.1, 4000).cumsum())
    log = Log(Layout("log", {}), ["a", "b"], Timeline(np.arange(4000)), actions, values)
    arms = Described(log).arms
    assert arms.gain["b"] == pytest.approx(best_gain(0.01, 1, 0.25), rel=0.3)
    assert arms.tempo["b"] == pytest.approx(arms["pull rate"]["b"] * arms.gain["b"])
    assert (arms.moves["a"], arms.persists["a"]) == ("still", "yes")


def test_the_walk_s_variance_grows_with_the_gap(rng):
    days = np.cumsum(rng.choice([1, 1, 1, 10], 1500))
    values = rng.normal(rng.normal(0, 0.5, days[-1] + 1).cumsum()[days])[:, None]
    assert Described(daily(values, days)).arms["drift q"].item() == pytest.approx(0.25, rel=0.25)


def test_money_for_each_trial_is_weighted_by_the_trials(rng):
    trials = rng.choice([1, 400], (120, 1))
    values = rng.normal(20 + 3 * (np.arange(120) >= 80)[:, None], 15 / trials**0.5)
    (change,) = Described(daily(values, trials=trials)).motion.changes
    assert change.row == pytest.approx(81, abs=4)
    assert (change.before, change.after) == pytest.approx((20, 23), abs=0.5)


def test_the_figure_has_dates_breaks_and_a_scale_that_ignores_an_outlier(rng):
    values = rng.normal([10, 14, 12], 1, (200, 3))
    values[:60, 0] = values[80:110, 1] = values[1:, 2] = np.nan
    values[150:, 0] += 6
    values[30, 1] = 1e5
    found = Described(daily(values))
    assert [change[:3] for change in found.motion.changes] == [("a0", 151, "2024-05-30")]
    assert found.arms.moves["a2"] == "too few times"
    assert found.tables["levels"].value.isna().sum() == 1
    assert found.figure.panels[0].ylim[1] < 25

    styles = assign_styles([list(found.arms.index)], [], {})
    drawn = figures._draw(found.figure, found.tables, styles, figures._layout(found.figure, None))
    assert "Mar" in [label.get_text() for label in drawn.axes[0].get_xticklabels()]


def test_of_many_arms_the_figure_shows_the_best(rng):
    found = Described(daily(rng.normal(np.arange(12), 0.1, (30, 12))), sign=-1)
    assert set(found.tables["series"].arm) == {f"a{index}" for index in range(8)}
    assert "Of 12 arms" in found.figure.caption
