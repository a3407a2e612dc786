"""What each column is for, and what becomes of the rows."""

import numpy as np
import pandas as pd
import pytest

from tftrun.data.doubt import Doubt
from tftrun.data.options import ReadOptions
from tftrun.data.records import Table
from tftrun.data.shapes import read_frame

ROWS = 24
_rng = np.random.default_rng(0)
_days = pd.date_range("2024-01-01", periods=ROWS)
_x, _y = _rng.normal(10, 1, (2, ROWS)).round(2)
_many = _rng.integers(900, 5000, ROWS)
CONTENT = {
    "days": _days,
    "paired": _days[: ROWS // 2].repeat(2),
    "stamps": _days[0] + pd.to_timedelta(_rng.integers(10**6, size=ROWS), unit="s"),
    "epoch": 1_700_000_000_000 + np.sort(_rng.integers(10**9, size=ROWS)),
    "count": np.arange(ROWS),
    "years": 1949 + np.arange(ROWS) // 12,
    "months": np.arange(ROWS) % 12 + 1,
    "weekdays": _days.day_name(),
    "ids": _rng.integers(10**5, 10**6, ROWS),
    "turns": ["a", "b"] * (ROWS // 2),
    "labels": _rng.choice(["old", "new"], ROWS),
    "others": _rng.choice(["US", "UK", "CA"], ROWS),
    "codes": _rng.integers(3, size=ROWS),
    "bits": _rng.integers(2, size=ROWS),
    "yes": _rng.choice(["yes", "no"], ROWS),
    "many": _many,
    "few": _rng.binomial(_many, 0.03),
    "fewer": _rng.binomial(_many, 0.003),
    "x": _x,
    "y": _y,
    "sum": _x + _y,
    "chance": _rng.uniform(0.1, 0.9, ROWS),
    "holed": np.where(np.arange(ROWS) == 7, np.nan, _x),
}
LETTERS = {"time": "t", "arm": "a", "action": "d", "reward": "r", "trials": "n", "propensity": "p"}


def frame(columns):
    """From words such as `date=days`, each a column's name and its content."""
    pairs = (word.split("=") for word in columns.split())
    return pd.DataFrame({name: CONTENT[content] for name, content in pairs})


def read(content, **options):
    return read_frame(pd.DataFrame(content), ReadOptions(**options))


def summary(data):
    """The shape, and a letter for each role. A dash is an ignored column."""
    letters = (LETTERS.get(role, "-") for role in data.layout.roles.values())
    return f"{data.layout.shape} {''.join(letters)}"


PLAIN = {
    "user_id=ids timestamp=stamps group=labels landing_page=others converted=bits": "log -td-r",
    "timestamp=stamps item_id=codes position=codes click=bits propensity_score=chance": "log td-rp",
    "eventTime=epoch armId=codes isClicked=yes actionProb=chance": "log tdrp",
    "run=bits step=count action=codes reward=x propensity=chance": "log -tdrp",
    "user_id=ids variant=labels sessions=fewer converted=bits": "log -d-r",
    "t=count machine=codes reward=x": "log tdr",
    "date=paired campaign=turns impressions=many clicks=few spend=x ctr=chance": "counts tanr--",
    "date=days visitors=many conversions=few": "counts tnr",
    "date=days A_clicks=few A_views=many B_clicks=fewer B_views=many": "counts trnrn",
    "symbol=turns date=paired price=x": "long atr",
    "date=paired action=turns value=x": "long tar",
    "date=days id=ids A=x B=y Total=sum rank=codes weekday=weekdays notes=others": "wide t-aa----",
    "t=count control=bits treatment=codes": "wide taa",
    "time=count (control)=x (direct)=y [0,10)=x": "wide taaa",
    "id=count Variant(A)=bits Variant(B)=codes": "wide -aa",
    "date=days AAPL=x COST=y T=x ROW=y": "wide taaaa",
    "year=years month=months passengers=many": "series ttr",
    "date=days day=weekdays sales=x": "series t-r",
    "level=x": "series r",
}


@pytest.mark.parametrize("columns", PLAIN)
def test_an_ordinary_file_is_read_without_a_question(columns):
    assert summary(read(frame(columns))) == PLAIN[columns]


DOUBTFUL = {
    "userid=ids version=labels retention_1=bits retention_7=yes": {"reward": "retention_1"},
    "date=paired variant=turns impressions=many ctr=chance": {"trials": False},
    "date=paired variant=turns visitors=many conversion=chance": {"trials": False},
    "Tag=paired Variante=turns Besucher=many Klicks=few": {
        "reward": "Klicks",
        "trials": "Besucher",
    },
    "date=days x_A=few n_A=many x_B=few n_B=many": {
        "columns": ("x_A", "x_B"),
        "trials": ("n_A", "n_B"),
    },
    "date=days Open=x Close=y Volume=many": {"columns": ("Close",)},
    "date=days A=few B=fewer ticket=count": {"ignore": ("ticket",)},
    "date=days A=x B=y campaign=labels": {"ignore": ("campaign",)},
    "at=stamps server=labels latency_ms=x load=y": {"arm": "server", "reward": "latency_ms"},
    "date=days A=x B=y Gesamt=sum": {"ignore": ("Gesamt",)},
    "date=days A=x B=y ref=ids holiday=bits": {"ignore": ("ref", "holiday")},
    "date=days weather=labels sales=holed": {"ignore": ("weather",), "missing": "skip"},
    "timestamp=stamps colour=labels country=others converted=bits": {"arm": "colour"},
    "signed_up=stamps seen_at=days A=x B=y": {"time": "seen_at"},
    "t=count arm=labels reward=x propensity=y": {"ignore": ("propensity",)},
}


@pytest.mark.parametrize("columns", DOUBTFUL)
def test_two_readings_bring_a_question_with_the_likelier(columns):
    with pytest.raises(Doubt) as raised:
        read(frame(columns))
    assert raised.value.settings == DOUBTFUL[columns]


def test_the_settings_of_any_doubt_read_the_file():
    rng = np.random.default_rng(1)
    names = sorted({word.split("=")[0] for each in PLAIN | DOUBTFUL for word in each.split()})
    doubts = 0
    for _ in range(40):
        contents = [*rng.choice(list(CONTENT), 3), "holed"]
        chosen = zip(rng.choice(names, 4, replace=False), contents, strict=True)
        table = frame(" ".join(f"{name}={content}" for name, content in chosen))
        try:
            data = read(table)
        except Doubt as doubt:
            doubts += 1
            data = read(table, **doubt.settings)
        assert not np.isnan(data.values.reshape(len(data.values), -1)).all(axis=1).any()
        assert np.diff(data.timeline.times).min(initial=1) >= isinstance(data, Table) * 1e-9
    assert doubts > 20


def test_keys_overrule_the_rules():
    counts = frame("date=paired variant=turns impressions=many clicks=few spend=x")
    assert summary(read(counts, reward="SPEND")) == "counts tan-r"
    assert summary(read(counts, columns=("clicks",), trials=False)) == "long ta-r-"
    assert summary(read(counts, action="variant", ignore=("clicks",))) == "log td--r"
    with pytest.raises(ValueError, match=r"env\.reward and env\.trials both name 'clicks'"):
        read(counts, reward="clicks", trials="clicks")


def test_counts_are_summed_and_no_trials_is_unavailable():
    columns = ["day", "ad", "device", "views", "clicks"]
    rows = [[1, "a", "ios", 10, 1], [1, "a", "web", 30, 5], [1, "b", "ios", 0, 0]]
    rows += [[2, "b", "web", 50, 10], [1, "Total", "", 40, 6], [2, "Total", "", 50, 10]]
    table = read(pd.DataFrame(rows, columns=columns))
    np.testing.assert_array_equal(table.values, [[0.15, np.nan], [np.nan, 0.2]])
    assert table.trials.tolist() == [[40, 0], [0, 50]]
    assert "The rows of one time and arm are summed." in table.layout.remarks


def test_successes_and_failures_make_the_trials():
    table = read({"arm": ["a", "b"], "successes": [30, 5], "failures": [10, 45]})
    assert table.values.tolist() == [[0.75, 0.1]]


def test_a_code_for_no_value_is_a_hole_unless_values_may_be_negative():
    assert read({"co2": [3, -99.99, 4]}, missing="skip").values.ravel().tolist() == [3, 4]
    assert read({"profit": [3, -999, -4]}).values.ravel().tolist() == [3, -999, -4]


def test_a_summary_is_one_time():
    table = read({"variant": ["A", "B"], "visitors": ["1,000", "2,000"], "conversions": [50, 80]})
    assert (table.values.tolist(), table.trials.tolist()) == ([[0.05, 0.04]], [[1000, 2000]])


def test_a_log_that_is_only_grouped_by_arm_has_one_time():
    assert read({"variant": list("aabb"), "revenue": _x[:4]}).timeline.times.tolist() == [1] * 4
    assert read({"variant": list("abab"), "revenue": _x[:4]}).timeline.times.tolist() == [
        1,
        2,
        3,
        4,
    ]


def test_a_log_that_is_newest_first_is_turned_round_ties_and_all():
    log = read({"t": [2, 2, 1], "action": [1, 0, 1], "reward": [7, 6, 5], "pscore": [0.5, 0.25, 1]})
    assert (log.actions.tolist(), log.values.tolist()) == ([1, 0, 1], [5, 6, 7])
    assert log.propensities.tolist() == [1, 0.25, 0.5]


def test_a_mistyped_arm_is_named():
    table = frame("date=paired city=turns value=x").replace({"a": "Paris", "b": "Rome"})
    table.loc[6, "city"] = "Prais"
    with pytest.raises(ValueError, match=r"row 7 names the arm 'Prais'.*did you mean 'Paris'"):
        read(table)


def test_a_last_row_that_sums_the_others_is_left_out():
    table = read({"A": [*_x, _x.sum()], "B": [*_y, _y.sum()]})
    assert table.values[:, 0].tolist() == _x.tolist()


@pytest.mark.parametrize(
    ("missing", "expected"),
    [
        ("skip", [np.nan] * 3 + [4, 6]),
        ("previous", [np.nan] * 3 + [4, 4, 6, 6, 6]),
        ("unavailable", [np.nan] * 3 + [4, np.nan, 6, np.nan, np.nan]),
    ],
)
def test_three_blanks_at_an_end_are_an_absence_and_fewer_are_holes(missing, expected):
    wide = pd.DataFrame({"t": range(8), "a": _x[:8], "b": [None] * 3 + [4, None, 6, None, None]})
    for table in (wide, wide.melt("t").dropna()):
        np.testing.assert_array_equal(read(table, missing=missing).values[:, 1], expected)


def test_delta_is_an_arm_beside_alpha():
    names = ["alpha", "beta", "gamma", "delta"]
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)), columns=names)
    assert read_frame(values, ReadOptions()).arms == names


def settled(frame):
    """What the suggested settings read, and those settings."""
    with pytest.raises(Doubt) as asked:
        read_frame(frame, ReadOptions())
    return read_frame(frame, ReadOptions(**asked.value.settings)), asked.value.settings


def test_running_totals_are_asked_about_and_give_each_times_counts():
    days = pd.DataFrame({"day": np.repeat(range(6), 2), "variant": ["a", "b"] * 6})
    totals = days.assign(visitors=100 * (days.day + 1), conversions=[5, 9] * 6 * (days.day + 1))
    table, settings = settled(totals)
    assert settings == {"cumulative": True}
    assert table.values.tolist() == [[0.05, 0.09]] * 6
    assert (table.trials == 100).all()
    assert read_frame(totals, ReadOptions(cumulative=False)).trials[-1, 0] == 600


def test_blank_sales_are_taken_for_zeros_and_not_dropped():
    log, _ = settled(
        pd.DataFrame({"variant": ["a", "b"] * 20, "revenue": [9.5, None, None, None] * 10})
    )
    assert log.values.tolist() == [9.5, 0, 0, 0] * 10


def test_segments_are_summed_unless_their_mix_makes_the_gap():
    cells = pd.DataFrame({"variant": list("aabb"), "device": ["phone", "desk"] * 2})
    uneven = cells.assign(visitors=[8000, 2000, 2000, 8000], conversions=[160, 200, 30, 640])
    assert settled(uneven)[1] == {"ignore": ("device",)}
    even = cells.assign(visitors=5000, conversions=[100, 500, 75, 400])
    assert read_frame(even, ReadOptions()).values.tolist() == [[0.06, 0.0475]]
