import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import graphs, sees

import fgraph as fg
from fgraph.inputs import round_column, round_table, vector

DAYS = pd.date_range("2024-01-01", periods=4)
NUMBERED = fg.from_networkx(nx.path_graph(4, nx.DiGraph))


def rows_played(graph, index):
    return round_table(graph, pd.DataFrame({"row": range(len(graph))}, index), "losses").values[:, 0].tolist()


def log_graph(index):
    log = pd.DataFrame({"start": [0, 2, 4, 6], "end": [1, 3, 5, 7]}, index)
    return fg.from_events(log.start, log.end)


SPELLINGS = [
    lambda days: days,
    lambda days: days.tz_localize("Asia/Tokyo"),
    lambda days: days.to_period("D"),
    lambda days: days - DAYS[0],
    lambda days: pd.Index(days.date),
    lambda days: days.strftime("%Y-%m-%d"),
    lambda days: days.strftime("%d/%m/%Y"),
    lambda days: days.strftime("%b %d, %Y"),
    lambda days: days.strftime("%m/%d/%y"),
    lambda days: days.strftime("%d-%b-%y"),
    lambda days: days.strftime("%m/%d/%Y %I:%M %p"),
    lambda days: days.strftime("%Y%m%d"),
    lambda days: days.strftime("%Y%m%d").astype(int),
    lambda days: days.strftime("%d/%Y"),
    lambda days: (days - DAYS[0]).astype(str),
    lambda days: pd.Index([f"Q{day} 2024" for day in days.day]),
    lambda days: pd.Index(["Nov 2023", "Dec 2023", "Jan 2024", "Feb 2024"])[days.day - 1],
    lambda days: pd.Index([f"2024-W{day + 8}" for day in days.day]),
    lambda days: pd.IntervalIndex.from_arrays(days, days + pd.Timedelta("1h")),
    lambda days: pd.Index([("a", day) for day in days], tupleize_cols=False),
    lambda days: pd.CategoricalIndex(days),
    lambda days: days.astype("timestamp[us][pyarrow]"),
    lambda days: pd.MultiIndex.from_arrays([list("abcd"), days]),
]


@pytest.mark.parametrize("spell", SPELLINGS)
def test_a_round_never_sees_its_own_time_or_a_later_one(spell):
    for graph in (fg.delayed(4, 0), NUMBERED, log_graph(None)):
        assert rows_played(graph, spell(DAYS)) == [0, 1, 2, 3]
        with pytest.raises(ValueError, match="runs backwards, so round 1"):
            rows_played(graph, spell(DAYS[::-1]))
        with pytest.raises(ValueError, match="repeats, so round 1"):
            rows_played(graph, spell(DAYS[[0, 0, 1, 1]]))
    assert rows_played(fg.batched(4, 2), spell(DAYS[[0, 0, 1, 1]])) == [0, 1, 2, 3]
    assert rows_played(fg.from_events(DAYS[::-1], DAYS[::-1]), spell(DAYS[::-1])) == [0, 1, 2, 3]
    assert rows_played(log_graph(spell(DAYS[[0, 0, 1, 1]])), spell(DAYS[[0, 0, 1, 1]])) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "index",
    [
        ["11/01/2024", "12/01/2024", "01/02/2024", "02/02/2024"],
        ["01/11/2024", "01/12/2024", "02/01/2024", "02/02/2024"],
        ["2024-01-01", "2024-01-02", None, "total"],
        ["4012-77", "4011-x", "1999", "may"],
        ["2024", "1999", "7", "run 3"],
        ["22:00", "23:00", "00:00", "01:00"],
        ["Dec-30", "Dec-31", "Jan-01", "Jan-02"],
        [20240105, 20249999, 20240101, 20240101],
    ],
)
def test_text_is_not_refused_on_a_doubtful_reading(index):
    assert rows_played(fg.delayed(4, 0), index) == [0, 1, 2, 3]


def test_named_numbers_that_only_fall_are_times():
    assert rows_played(fg.delayed(4, 0), [3, 2, 1, 0]) == [0, 1, 2, 3]
    assert rows_played(fg.delayed(4, 0), pd.Index([7, 9, 3, 5], name="id")) == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="runs backwards"):
        rows_played(fg.delayed(4, 0), pd.Index([2024, 2023, 2022, 2021], name="year"))


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(["12:00", "11:30", "9:00", "08:00"]),
        pd.Index(pd.date_range("2024-01-01", periods=4, freq="h").time[::-1]),
        pd.Index(["Feb-24", "Jan-24", "Dec-23", "Nov-23"]),
        pd.MultiIndex.from_arrays([[2024, 2024, 2023, 2023], [2, 1, 12, 11]], names=["year", "month"]),
    ],
)
def test_doubtful_times_that_only_fall_are_refused(index):
    assert rows_played(fg.delayed(4, 0), index[::-1]) == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="runs backwards"):
        rows_played(fg.delayed(4, 0), index)


def test_a_row_without_a_date_does_not_hide_a_leak():
    with pytest.raises(ValueError, match="runs backwards"):
        rows_played(fg.delayed(4, 0), ["2024-01-03", "2024-01-02", "2024-01-01", "total"])


@given(graphs(), st.data())
def test_times_are_refused_exactly_when_an_edge_would_leak(graph, data):
    days = np.array(data.draw(st.lists(st.integers(0, 6), min_size=len(graph), max_size=len(graph))))
    index = pd.to_datetime(days, unit="D")
    if (sees(graph) & (days >= days[:, None])).any() and (np.diff(days) <= 0).any():
        with pytest.raises(ValueError, match="time index"):
            rows_played(graph, index)
    else:
        assert rows_played(graph, index) == list(range(len(graph)))


@pytest.mark.parametrize("labels", [pd.RangeIndex(4), pd.Index([7, 3, 9, 5]), pd.Index(list("wxyz")), DAYS])
def test_shuffled_rows_are_matched_to_their_log(labels):
    assert rows_played(log_graph(labels), labels[[2, 0, 3, 1]]) == [1, 3, 0, 2]


@pytest.mark.parametrize("index", [None, DAYS, list("abcd")])
def test_labels_of_another_sort_go_by_position(index):
    assert rows_played(log_graph([7, 3, 9, 5]), index) == rows_played(log_graph(None), index) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("graph", "index", "cause"),
    [
        (NUMBERED, [3, 2, 1, 1], "no row labelled 0"),
        (NUMBERED, list("3210"), "no row labelled 0"),
        (log_graph([7, 3, 9, 5]), [7, 3, 9, 6], "no row labelled 5"),
        (log_graph([7, 3, 9, 5]), list("3579"), "no row labelled 7"),
        (log_graph(DAYS), DAYS.tz_localize("UTC"), "no row labelled 2024"),
        (log_graph(list("aabb")), list("abab"), "in their order"),
        (log_graph([1, 0, 3, 2]), None, "by number or by position"),
    ],
)
def test_labels_that_contradict_the_graph_are_refused(graph, index, cause):
    with pytest.raises(ValueError, match=cause):
        rows_played(graph, index)


def test_a_column_follows_the_table_beside_it():
    graph, frame = log_graph(list("wxyz")), pd.DataFrame({"a": 0}, list("zyxw"))
    for column in ([3, 2, 1, 0], pl.Series([3, 2, 1, 0]), pd.Series([1, 0, 2, 3], list("xwyz"))):
        assert round_column(graph, column, "outcomes", frame).tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="different indexes"):
        round_column(graph, pd.Series(range(4)), "outcomes", frame)
    with pytest.raises(ValueError, match="runs backwards"):
        round_column(fg.delayed(4, 0), pd.Series(range(4), DAYS[::-1]), "outcomes", np.zeros((4, 2)))


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        (pd.Series({2: 7, 1: 6, 0: 5}), 3),
        ({2: 7, 1: 6, 0: 5}, 3),
        (pd.Series({"z": 5, "y": 6, "x": 7}), 3),
        (pd.Series({"c": 7, "a": 5, "b": 6}), tuple("abc")),
        (pd.Series([5, 6, 7]), tuple("abc")),
        (pd.Series([6, 7, 5]), (2, 0, 1)),
        (pl.Series([5, 6, 7]), tuple("abc")),
    ],
)
def test_a_vector_is_matched_to_its_keys(data, keys):
    assert vector(data, "the loss", keys).tolist() == [5, 6, 7]


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        (pd.Series([5, 6, 7], [2, 1, 1]), 3),
        (pd.Series([5, 6, 7], list("210")), 3),
        ({"a": 5, "b": 6, "c": 7}, 3),
        (pd.Series([5, 6, 7], list("abd")), tuple("abc")),
        (pd.Series([5, 6, 7]), (1, 2, 3)),
    ],
)
def test_a_vector_with_other_keys_is_refused(data, keys):
    with pytest.raises(ValueError, match="but the actions are"):
        vector(data, "the loss", keys)
