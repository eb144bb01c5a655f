import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fgraph.inputs import common_clock, entries, floats, table, times

NAN = np.nan
COLUMNS = {"a": [1, None], "b": [0.5, 2.0]}
BIG = 2**60


@pytest.mark.parametrize(
    "column",
    [
        [1, None],
        (True, pd.NA),
        [Decimal(1), NAN],
        [1, np.ma.masked],
        np.ma.array([1, 7], mask=[0, 1]),
        np.ma.array([1, "x"], object, mask=[0, 1]),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([1, None], dtype="int64[pyarrow]"),
        pd.Series([1, None], dtype="category"),
        pd.array([True, None], "boolean"),
        pl.Series([1, None]),
        pl.Series([True, None]),
        pa.array([1, None], pa.uint8()),
        pa.chunked_array([[1.0], [None]], pa.float32()),
    ],
)
def test_whatever_is_missing_is_nan(column):
    np.testing.assert_array_equal(floats(column, "x"), [1, NAN])


@pytest.mark.parametrize(
    "frame",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
        pd.DataFrame(COLUMNS).to_records(index=False),
        [{"a": 1, "b": 0.5}, pd.Series({"b": 2.0, "a": None})],
    ],
)
def test_every_frame_keeps_its_columns(frame):
    values, _, columns = table(frame, "x")
    np.testing.assert_array_equal(values, [[1, 0.5], [NAN, 2]])
    assert list(columns) == ["a", "b"]
    assert values.flags.c_contiguous


def test_masked_rows_in_a_list_keep_their_masks():
    assert np.isnan(table([np.ma.array([1, 2], mask=[0, 1]), [3, 4]], "x").values).tolist() == [[0, 1], [0, 0]]


def test_an_arrow_table_keeps_the_index_that_it_stores():
    _, rows, columns = table(pa.table(pd.DataFrame(COLUMNS, pd.Index(["x", "y"], name="id"))), "x")
    assert (list(rows), list(columns)) == (["x", "y"], ["a", "b"])


def test_a_float_array_is_not_copied():
    array = np.zeros((2, 2))
    assert table(array, "x").values is array


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("day", [dt.date(2024, 1, 1), dt.datetime(2024, 1, 1), dt.timedelta(1), "1"])
def test_a_column_that_is_not_numbers_is_named(library, day):
    with pytest.raises(TypeError, match="column 'day' of x"):
        table(library({"a": [1.0], "day": [day]}), "x")


@pytest.mark.parametrize("data", [["1"], [1j], [[1], [1, 2]], [None, "1"], np.zeros(1, "M8[s]"), {1}, object()])
def test_only_real_numbers_are_numbers(data):
    with pytest.raises(TypeError, match="real numbers"):
        floats(data, "x")


def test_a_lazy_frame_is_named():
    with pytest.raises(TypeError, match="collect"):
        table(pl.LazyFrame(COLUMNS), "x")


@pytest.mark.parametrize(
    "column",
    [np.ma.array(["a", "b"], mask=[0, 1]), pl.Series(["a", None], dtype=pl.Categorical), pa.array(["a", None])],
)
def test_entries_are_python_values(column):
    assert entries(column, "x") == ["a", None]


@pytest.mark.parametrize(
    "column",
    [
        [BIG + 1, None],
        [BIG + 1, np.inf],
        [np.int64(BIG + 1), NAN],
        [Decimal(BIG + 1), None],
        np.ma.array([BIG + 1, 0], mask=[0, 1]),
        pd.array([BIG + 1, None], "Int64"),
        pd.Series([BIG + 1, None], dtype="int64[pyarrow]"),
        pl.Series([BIG + 1, None]),
        pl.Series([BIG + 1, None], dtype=pl.UInt64),
        pa.array([BIG + 1, None]),
    ],
)
def test_integer_times_stay_exact(column):
    ours, others = common_clock({"a": times(column, "a"), "b": times(np.array([BIG, BIG + 2]), "b")})
    assert others[0] < ours[0] < others[1]


def test_times_that_no_one_unit_holds_are_refused():
    far, fine = np.array(["3000-01-01"], "M8[s]"), np.array(["2000-01-01"], "M8[ns]")
    with pytest.raises(ValueError, match="one unit"):
        common_clock({"a": times(far, "a"), "b": times(fine, "b")})
