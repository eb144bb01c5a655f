"""Spellings of numbers, dates and ids."""

import pandas as pd
import pytest

from fgraph.files import read_events, read_losses, read_trace


@pytest.fixture
def column(tmp_path):
    """Write the values as the columns `a` and `b` of a semicolon-separated file."""

    def write(*values):
        path = tmp_path / "values.csv"
        path.write_text("a;b\n" + "".join(f"{value};{value}\n" for value in values), encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["0,123", "1,234"], None, [0.123, 1.234]),
        (["1.234,5", "1.234"], None, [1234.5, 1234]),
        (["1,234.5", "1,234"], None, [1234.5, 1234]),
        (["1\u00a0234,5", "\u22122"], None, [1234.5, -2]),
        (["1e-3", "+.5"], None, [0.001, 0.5]),
        (["1.234", "2"], ".", [1.234, 2]),
        (["1.234", "2"], ",", [1234, 2]),
    ],
)
def test_numbers(column, cells, decimal, expected):
    assert read_losses(column(*cells), ["a"], decimal=decimal)["a"].tolist() == expected


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-31T17:30",
        "2024/1/31 17:30:00",
        "31.01.2024 17:30",
        "1/31/2024 5:30 PM",
        "1/31/24, 5:30 pm",
        "31 Jan 2024 17:30",
        "January 31, 2024 17:30",
        "20240131T173000",
        "31/Jan/2024:17:30:00",
        "2024-Jan-31 17:30",
        "January 31, 2024 at 5:30 PM",
        "Wed, 31 Jan 2024 17:30:00",
        "31st Jan. 2024 05:30:00 PM",
    ],
)
def test_dates(column, spelling):
    assert read_events(column(spelling), "a", "b")[0].tolist() == [pd.Timestamp("2024-01-31 17:30")]


@pytest.mark.parametrize(("order", "day"), [("dmy", "2003-02-01"), ("mdy", "2003-01-02"), ("ymd", "2001-02-03")])
def test_date_order_settles_a_date(column, order, day):
    assert read_events(column("01/02/03"), "a", "b", date_order=order)[0][0] == pd.Timestamp(day)


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("01-Jan-70", "1970-01-01"),
        ("13/01/70", "1970-01-13"),
        ("01-Jan-68", "2068-01-01"),
        ("2024-01-31 10:00:01,500", "2024-01-31 10:00:01.5"),
        ("1/31/2024 12:05 AM", "2024-01-31 00:05"),
        ("1/31/2024 12pm", "2024-01-31 12:00"),
        ("1/31/2024 1pm", "2024-01-31 13:00"),
        ("1/31/2024 11:59:59 PM", "2024-01-31 23:59:59"),
    ],
)
def test_centuries_fractions_and_noon(column, spelling, expected):
    assert read_events(column(spelling), "a", "b")[0][0] == pd.Timestamp(expected)


def test_one_date_settles_the_order_of_all(column):
    starts, _ = read_events(column("01/02/2024", "13/02/2024"), "a", "b")
    assert starts.dt.month.tolist() == [2, 2]


def test_offsets_are_applied(column):
    starts, _ = read_events(column("2024-01-01T12:00+02:00", "2024-01-01 10:00 UTC"), "a", "b")
    assert starts.tolist() == [pd.Timestamp("2024-01-01T10:00Z")] * 2


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2", "1.234"], r"row 3.*'1\.234'.*set decimal"),
        (["0.5", "0,25", "0.75"], "row 3.*'0,25'.*decimal mark"),
        (["01/01/2024", "01/02/2024"], "row 3.*'01/02/2024'.*set date_order"),
        (["13/01/2024", "01/13/2024"], "row 3.*not a valid date"),
        (["2024-01-01", "2024-13-01"], "row 3.*not a valid date"),
        (["2024-01-01", "2024-02-30"], "row 3.*not a valid date"),
        (["2024-01-01T10:00Z", "2024-01-01T11:00"], "row 3.*no time zone"),
        (["2024-01-01 10:00 EST"], "row 2.*offset"),
        (["2024-01-01", "today"], "row 3.*not a date"),
        (["2024-01-01", "17"], "row 3.*not a date"),
        (["1", "soon"], "row 3.*not a finite number"),
        (["0.5", "1700000000000000001"], "row 3.*would be rounded"),
    ],
)
def test_doubtful_values_are_refused(column, cells, message):
    with pytest.raises(ValueError, match=message):
        read_events(column(*cells), "a", "b")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["7", "-1", "7.0"], [7, -1, 7]),
        (["7.000", "7"], ["7.000", "7"]),
        (["007", "7"], ["007", "7"]),
        (["1.200e+01", "3.000e+00"], [12, 3]),
        (["1e5", "100000"], ["1e5", "100000"]),
        (["NA", "FR"], ["NA", "FR"]),
        ([2**64 + 1, 2**64], [2**64 + 1, 2**64]),
        (["e\u0301", "\u00e9"], ["\u00e9", "\u00e9"]),
        (["\uff17", "7"], [7, 7]),
    ],
)
def test_ids(column, cells, expected):
    assert list(map(repr, read_trace(column(*cells), "a").tolist())) == list(map(repr, expected))
