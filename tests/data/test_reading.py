"""Files as people really save them: the clean file's result, or a message that names the cause."""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftrun.data import grid
from tftrun.data.options import ReadOptions
from tftrun.data.shapes import Log, read_data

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
    FRAME.to_excel("a.xlsx", startrow=2, startcol=1, index=False)
    assert is_clean(read_data(Path("a.xlsx").resolve(), ReadOptions()))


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


@pytest.mark.parametrize(
    ("header", "arms"),
    [("t,US,ROW", ["US", "ROW"]), ("id,Variant (A),Variant (B)", ["Variant (A)", "Variant (B)"])],
)
def test_an_arm_is_not_lost_for_its_name(header, arms):
    assert read(f"{header}\n1,0,7\n2,1,3\n3,0,4").arms == arms


def test_a_log_is_told_from_a_long_table():
    log = read("time,action,reward,propensity\n2,1,7,0.5\n2,0,6,0.25\n1,1,5,0.75")
    assert isinstance(log, Log)
    assert isinstance(read("time,ad,click\n1,7,0\n2,9,1"), Log)
    assert (log.actions.tolist(), log.values.tolist()) == ([1, 0, 1], [5, 6, 7])
    assert is_clean(read(LONG.rename(columns={"city": "action"}).to_csv(index=False)))


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet"])
def test_a_file_past_the_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr(grid, "MOST_CELLS", 11)
    (FRAME.to_parquet if "parquet" in name else FRAME.to_csv)(name)
    with pytest.raises(ValueError, match="past the limit"):
        read_data(Path(name).resolve(), ReadOptions())
