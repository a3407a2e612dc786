"""Files as people really save them: the clean file's result, or a message that names the cause."""

import gzip
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import config

import tftrun
from tftrun.config.overrides import first_values
from tftrun.config.request import Request
from tftrun.core.errors import InputError
from tftrun.data import grid
from tftrun.data.doubt import Doubt
from tftrun.data.options import ReadOptions, as_overrides
from tftrun.data.shapes import read_data, read_frame

DAYS = pd.date_range("2024-01-11 22:00", periods=4, freq="D")
FRAME = pd.DataFrame({"time": DAYS, "São Paulo": [1.5, -2, 1234.25, 0], "Zürich": [3, 4.125, 5, 6]})
CLEAN = FRAME.to_csv(index=False)
LONG = FRAME.melt("time", var_name="city")


def read(content, name="my tablé.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_data(Path(name).resolve(), ReadOptions(**options))


def is_clean(data):
    return data.arms == list(FRAME)[1:] and np.array_equal(data.values, FRAME.iloc[:, 1:])


SAVED = {
    "clean": CLEAN,
    "semicolons": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Prices, weekly\nExported today,,\n\n" + CLEAN,
    "padding": CLEAN.replace(",", " , ").replace("\n", ",,\n"),
    "newest first": FRAME[::-1].to_csv(index=False),
    "index": FRAME.to_csv(),
    "no time": FRAME.iloc[:, 1:].to_csv(index=False),
    "upper case": CLEAN.replace("time", "TIME"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "thousands": CLEAN.replace("1234.25", '"1,234.25"').replace("-2", "−2"),
    "title and no time": "Prices, weekly\n\n" + FRAME.iloc[:, 1:].to_csv(index=False),
    "two headers": "Info,Prices,Prices\n" + CLEAN,
    "totals and a footnote": CLEAN + "Total,1233.75,18.125\nSource: the till\n",
    "long": LONG.to_csv(index=False),
    "long, newest first": LONG[::-1].to_csv(index=False),
} | {
    spelling: FRAME[::-1].to_csv(index=False, date_format=spelling)
    for spelling in ("%d.%m.%Y %H:%M", "%m/%d/%y %I:%M %p", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d")
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_clean_table(way):
    assert is_clean(read(SAVED[way]))


def test_other_formats():
    assert is_clean(read(gzip.compress(CLEAN.encode()), "a.csv.gz"))
    assert is_clean(read(CLEAN.encode("cp1252"), encoding="cp1252"))
    assert is_clean(read(FRAME.set_index("time")[::-1].to_parquet(), "a.parquet"))
    assert is_clean(
        read(FRAME.to_json(orient="records", lines=True, date_format="iso"), "a.ndjson")
    )
    FRAME.to_excel("a.xlsx", startrow=2, startcol=1, index=False)
    assert is_clean(read_data(Path("a.xlsx").resolve(), ReadOptions()))


@settings(max_examples=10)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=4))
def test_numbers_come_back_exactly(values):
    frame = pd.DataFrame({"step": [1, 2], "a": values[:2], "b": values[2:]})
    for options, decimal in (({}, None), ({"sep": ";", "decimal": ","}, "comma")):
        data = read(frame.to_csv(index=False, **options), decimal=decimal)
        assert data.values.T.ravel().tolist() == values


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("4.125", "n/a"), "row 3, column 'Zürich' holds 'n/a'.*env.missing"),
        ("Title\n\n" + CLEAN.replace(",4.125", ""), "row 5, column 'Zürich' holds ''"),
        (CLEAN.replace("4.125", "inf"), "not a number"),
        (LONG[:-1].to_csv(index=False), "'Zürich' has no value at the time of row 5"),
        ("t;a;b\n1;1,234;5\n2;6;7", "row 2, column 'a' holds '1,234'.*env.decimal"),
        ("t;a;b\n1;1,5;2.5", "decimal mark is unclear"),
        ("date,a,b\n01/02/2024,1,2\n02/01/2024,3,4", "env.dates"),
        ("t,a,b\n1,1,2\n1,3,4", "rows 2 and 3 have the same time"),
        (CLEAN.partition("\n")[2], "row 1 should be a header"),
        ("t,a,a\n1,2,3", "two columns"),
        ("t,a,b\n1,$2,€3", "mixes the currencies"),
        ("n,a,b\n" + "".join(f"{n},1,2\n" for n in range(9)), "may be the time"),
        ("t,a,b\n1,987,5\n2,1.012,6", "decimal mark is unclear"),
        ("t,a,b\n1,3%,5\n2,3.2,6", "among percentages"),
        ("T,VZ,TMUS\n17.2,1,2\n16.1,2,1\n19.5,1,1", "'T' is named like a time"),
        ("time,a,b\n23:58,1,2\n23:59,2,1\n00:00,1,1", "out of order"),
        ("t,a,b\n1,2,3\n2,3,4,5\n3,4,5\n4,5,6", "row 3 holds '5' in column 4"),
        ("t,arm,clicks,views\n1,a,159,9.000\n1,b,41,1.000", "decimal mark is unclear"),
        ("t,arm,reward\n1,a,1\n2,A,1\n3,a,0", "'A' seems to be another spelling of 'a'"),
        ("t,a,b\n", "no rows"),
        ("", "empty"),
        (CLEAN.encode("cp1252"), "not utf-8 text"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(content, cause):
    with pytest.raises(ValueError, match=f"^{re.escape('my tablé.csv')}: .*{cause}"):
        read(content)


def test_the_options_that_settle_a_refusal():
    holed = CLEAN.replace("4.125", "")
    assert read(holed, missing="skip").values[:, 1].tolist() == [3, 5, 6]
    assert read(holed, missing="previous").values[:, 1].tolist() == [3, 3, 5, 6]
    dated = "date,a,b\n01/02/2024,1,2\n02/01/2024,3,4"
    assert read(dated, dates="day_first").values[:, 0].tolist() == [3, 1]
    assert read(dated, dates="month_first").values[:, 0].tolist() == [1, 3]
    assert read("t,a,b\n1,5%,2\n1,3%,4", time=False).values[:, 0].tolist() == [0.05, 0.03]


def test_one_suggestion_settles_every_doubt():
    content = "date;ä;b\n01/02/2024;1,234;2\n02/01/2024;3;\n01/03/2024;5;6\n".encode("cp1252")
    with pytest.raises(Doubt) as raised:
        read(content)
    assert list(raised.value.settings) == ["encoding", "dates", "decimal", "missing"]
    assert read(content, **raised.value.settings).arms == ["ä", "b"]


def test_a_replay_shows_the_settings_as_overrides():
    Path("t.csv").write_text("t,a,b,the total\n1,1,2,9\n2,3,4,1")
    with pytest.raises(InputError, match=r"""add 'env.ignore=\["the total"\]'""") as raised:
        config("env=replay env.path=t.csv")
    config("env=replay env.path=t.csv " + str(raised.value).partition(" add ")[2])


def test_overrides_give_back_any_name():
    names = ["a b", "a,b", "[0,10)", "it's", '"q"', "'\"", "${x}", "${a:'\"}", "\\${x}", "a\\"]
    names += ["${", "é", "2024", "1e3", "null", "True", "nan", "", "a=b", "{", "*"]
    words = as_overrides({"columns": names, "time": "${now:%Y}", "trials": False, "arm": None})
    request = Request(["env=replay", "env.path=t.csv", *shlex.split(shlex.join(words))])
    env = request.composer.compose(first_values(request.settings))["env"]
    assert (env["columns"], env["time"]) == (names, "${now:%Y}")
    assert (env["trials"], env["arm"]) == (False, None)


def test_no_name_is_taken_for_a_formula_or_a_missing_value():
    names = ["???", "${eval:1/0}", "${steps}"]
    pd.DataFrame([[1, 2, 3, 4], [2, 1, 5, 3]], columns=[*names, "x"]).to_csv("t.csv", index=False)
    words = ["env=replay", "env.path=t.csv", *as_overrides({"columns": names})]
    cell = tftrun.run([*words, "agent=oracle", "runs=1", "compile=false", "workers=1"]).cells.iloc[
        0
    ]
    assert cell.reward == 4


def test_rows_of_errors_in_a_sheet_are_holes():
    pd.DataFrame({"a": [1, "#N/A", 3, "#N/A"], "b": [4, "#N/A", 6, "#N/A"]}).to_excel(
        "a.xlsx", index=False
    )
    with pytest.raises(Doubt, match=r"row 3 is empty, or holds only errors.*2 rows of 4"):
        read_data(Path("a.xlsx").resolve(), ReadOptions())


def test_an_unnamed_index_of_dates_sorts_the_rows():
    for index in (DAYS, DAYS.date):
        assert is_clean(read(FRAME.iloc[:, 1:].set_axis(index)[::-1].to_parquet(), "a.parquet"))


def test_true_and_false_are_1_and_0():
    log = pd.DataFrame({"t": [1, 2, 3], "arm": ["a", "b", "a"], "clicked": [True, False, True]})
    log.to_excel("a.xlsx", index=False)
    sheet = read_data(Path("a.xlsx").resolve(), ReadOptions())
    assert sheet.values.tolist() == read(log.to_csv()).values.tolist() == [1, 0, 1]


def test_a_frame_may_have_any_types_and_is_left_alone():
    months = pd.period_range("2024-01", periods=3, freq="M")
    frame = pd.DataFrame({0: pd.array([1, None, 3], "Int64"), 1: pd.Categorical([4, 5, 6])}, months)
    before = frame.copy()
    table = read_frame(frame, ReadOptions(missing="previous"))
    assert (table.arms, table.values.tolist()) == (["0", "1"], [[1, 4], [1, 5], [3, 6]])
    assert table.timeline.label(2) == "2024-03"
    pd.testing.assert_frame_equal(frame, before)
    indexed = LONG.astype({"city": "category"}).set_index(["time", "city"])
    assert is_clean(read_frame(indexed, ReadOptions()))


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet"])
def test_a_file_past_the_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr(grid, "MOST_CELLS", 11)
    (FRAME.to_parquet if "parquet" in name else FRAME.to_csv)(name)
    with pytest.raises(ValueError, match="past the limit"):
        read_data(Path(name).resolve(), ReadOptions())
