"""Files of the kinds that people have at work, each with the reading that is right for it."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from tftrun.data.options import ReadOptions
from tftrun.data.shapes import read_data

TABLES = ROOT / "tests" / "fixtures" / "tables"


def read(name, **options):
    return read_data(TABLES / name, ReadOptions(**options))


def test_numeric_arms_beside_a_user_id_are_a_log():
    log = read("ab_numeric_220.csv")
    assert list(log.layout.roles.values()) == ["time", "ignored", "action", "reward"]
    rates = [log.values[log.actions == log.arms.index(arm)].mean() for arm in "01"]
    assert rates == pytest.approx([0.098, 0.286], abs=0.001)


@pytest.mark.parametrize("name", ["id_column.csv", "grand_total_column.csv", "wide.jsonl"])
def test_only_the_arms_are_arms(name):
    table = read(name)
    assert (table.arms, table.values[0].tolist()) == (["A", "B"], [10.3, 13.1])


@pytest.mark.parametrize("name", ["counts_click.csv", "counts_200.csv"])
def test_clicks_are_divided_by_impressions(name):
    table = read(name)
    assert (table.layout.shape, table.arms) == ("counts", ["A", "B"])
    rates = np.average(table.values, axis=0, weights=table.trials)
    assert rates == pytest.approx([0.02, 0.04], abs=0.003)


@pytest.mark.parametrize(
    ("name", "options"), [("ab_ties.csv", {}), ("ab_variant.csv", {"arm": "variant"})]
)
def test_a_log_may_have_tied_times_and_other_columns(name, options):
    log, written = read(name, **options), pd.read_csv(TABLES / name)
    assert [log.arms[action] for action in log.actions] == written.variant.tolist()
    assert log.values.tolist() == written.converted.tolist()


def test_a_propensity_score_is_used():
    assert read("propensity_score.csv").propensities[:2].tolist() == [0.8, 0.2]


@pytest.mark.parametrize("time", [None, False])
def test_a_row_of_totals_is_no_step(time):
    table = read("grand_total_row.csv", time=time)
    assert table.values.mean(axis=0) == pytest.approx([9.92, 10.97], abs=0.005)
    assert table.layout.remarks == ("It leaves out row 32, 'Grand Total'.",)


@pytest.mark.parametrize("missing", ["error", "skip", "previous", "unavailable"])
def test_a_retired_arm_is_not_paid(missing):
    table = read("retired.csv", missing=missing)
    assert np.isnan(table.values).sum(axis=0).tolist() == [0, 0, 39]
    assert table.layout.remarks == ("'C' is unavailable after 2024-01-21.",)


def test_units_stay_in_the_names_of_arms():
    assert read("latency.csv").arms == ["east_ms", "west_ms", "eu_ms"]


def test_the_repeated_hour_of_daylight_saving_is_read_in_order():
    table = read("dst_naive.csv")
    assert (
        table.values.tolist() == pd.read_csv(TABLES / "dst_naive.csv")[["A", "B"]].values.tolist()
    )
    assert table.timeline.positions.tolist() == list(range(120))
    hours = [table.timeline.label(row)[-5:] for row in range(48, 52)]
    assert hours == ["00:00", "01:00", "01:00", "02:00"]
