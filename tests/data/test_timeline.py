"""Times keep their gaps, and are told in the file's own clock and calendar."""

import numpy as np
import pandas as pd
import pytest

from tftrun.data.options import ReadOptions
from tftrun.data.shapes import read_frame
from tftrun.data.timeline import Timeline

MONTHS = pd.date_range("2023-01-01", periods=15, freq="MS")
NEW_YORK = {"periods": 15, "tz": "America/New_York"}
HOURS = pd.date_range("2024-11-02 20:00", freq="h", **NEW_YORK)


def timeline(times, name="date", **options):
    frame = pd.DataFrame({name: times, "level": np.sin(np.arange(len(times)))})
    return read_frame(frame, ReadOptions(**options)).timeline


EVEN = {
    "months": (MONTHS.strftime("%b %Y"), "2024-03", "6 months"),
    "months, day first": (MONTHS.strftime("%d/%m/%Y"), "2024-03", "6 months"),
    "ends of months": (MONTHS + pd.offsets.MonthEnd(), "2024-03-31", "6 months"),
    "quarters": (
        pd.period_range("2020Q1", periods=15, freq="Q").astype(str),
        "2023-07",
        "18 months",
    ),
    "years": (range(1600, 1615), "1614", "6 years"),
    "four weeks": (pd.date_range("2024-01-01", periods=15, freq="28D"), "2025-01-27", "168 days"),
    "business days": (pd.bdate_range("2024-01-01", periods=15), "2024-01-19", "6 business days"),
    "short years": (
        pd.date_range("2024-01-20", periods=40).strftime("%y-%m-%d"),
        "2024-02-28",
        "6 days",
    ),
    "digits": (range(20240101, 20240116), "2024-01-15", "6 days"),
    "milliseconds": (1704067200000 + 60_000 * np.arange(15), "2024-01-01 00:14", "6 minutes"),
    "a time zone": (HOURS, "2024-11-03 09:00", "6 hours"),
    "offsets": (HOURS.astype(str), "2024-11-03 09:00", "6 hours"),
    "a local clock": (HOURS.tz_localize(None)[::-1], "2024-11-03 09:00", "6 hours"),
    "local days": (pd.date_range("2024-10-28", **NEW_YORK), "2024-11-11", "6 days"),
    "times of day": ([f"{hour}:30 PM" for hour in (12, *range(1, 12))], "23:30", "6 hours"),
    "nanoseconds": (17 * 10**17 + np.arange(15), "date = 1700000000000000014", "6 steps"),
}


@pytest.mark.parametrize("kind", EVEN)
def test_even_times_are_even_steps(kind):
    times, last_label, six_steps = EVEN[kind]
    found = timeline(times)
    assert found.positions == pytest.approx(np.arange(len(times)))
    assert (found.label(len(times) - 1), found.duration(6)) == (last_label, six_steps)


def test_a_gap_stays_a_gap():
    assert timeline(MONTHS.delete([3, 4])).positions[:4].tolist() == [0, 1, 2, 5]
    assert timeline([10, 15, 20, 35], "t").positions.tolist() == [0, 1, 2, 5]


def test_dates_that_may_be_day_or_month_first_give_only_their_order():
    dates = ["03/01/2024", "01/01/2024", "02/01/2024"]
    unsure = timeline(dates)
    assert (unsure.is_dated, unsure.label(2), unsure.duration(2)) == (False, "row 3", "2 steps")
    assert timeline(dates, dates="month_first").duration(2) == "2 months"


def test_bursts_and_a_stray_time_leave_a_few_steps_to_a_row():
    bursts = np.add.outer(86400.0 * np.arange(10), np.arange(50)).ravel()
    assert Timeline(bursts).positions[-1] == pytest.approx(6 * len(bursts))
    stray = Timeline(np.array([0, *range(10**9, 10**9 + 100)]))
    assert stray.step == 1
    assert stray.positions[-1] == 2 * 99
