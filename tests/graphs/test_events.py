import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import sees

import fgraph as fg

START, END = np.array([3, 0, 3, 5, 1]), np.array([3, 3, np.nan, 6, 2])
NOON = pd.Timestamp("2024-03-10 05:00")  # daylight saving time begins in New York two hours later


@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from([0, 0, 1, 2, np.nan])), min_size=1, max_size=10))
def test_the_definition_with_and_without_ties(events):
    start, wait = np.array(events).T
    end = start + wait
    assert (sees(fg.from_events(start, end)) == (end < start[:, None])).all()
    with_ties = (end <= start[:, None]) & (start < start[:, None])
    assert (sees(fg.from_events(start, end, ties_visible=True)) == with_ties).all()


def moments(hours):
    return pd.Series(NOON + pd.to_timedelta(hours, "h"))


def boxed(series, convert):
    return [None if pd.isna(each) else convert(each) for each in series]


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (START.tolist(), [3, 3, None, 6, 2]),
        (pd.array(START), pd.array(END, "Int64")),
        (START, np.nan_to_num(END, nan=np.inf)),
        (moments(START), moments(END)),
        (moments(START).to_numpy("datetime64[h]"), moments(END).to_numpy("datetime64[ns]")),
        (moments(START).dt.tz_localize("UTC").dt.tz_convert("America/New_York"), moments(END).dt.tz_localize("UTC")),
        (boxed(moments(START), pd.Timestamp.to_pydatetime), boxed(moments(END), pd.Timestamp.isoformat)),
        (boxed(START, lambda d: dt.date(2024, 1, 1 + d)), boxed(END, lambda d: dt.date(2024, 1, 1 + int(d)))),
        (pd.to_timedelta(START, "s"), pd.to_timedelta(END, "s")),
        (pl.from_pandas(moments(START)), pa.array(moments(END))),
        (moments(START).dt.to_period("h"), moments(END).dt.to_period("h")),
        (START + 2**62, boxed(END, lambda each: int(each) + 2**62)),
    ],
)
def test_every_kind_of_time_gives_the_same_graph(start, end):
    assert (sees(fg.from_events(start, end)) == (START[:, None] > END)).all()


def test_large_integers_are_compared_exactly_with_floats():
    graph = fg.from_events(np.array([0, 2**60, 2**60 + 1]), np.array([2.0**60, np.nan, np.nan]))
    assert [len(graph.visible(t)) for t in range(3)] == [0, 0, 1]


def test_no_end_at_all():
    assert not sees(fg.from_events(moments(START), [None] * 5)).any()


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        ([0, 5], [1, 4], "row 1 has its end .* before its start"),
        ([0, None], [1, 4], "row 1 has no start"),
        ([0, 1], [1], "2 starts and 1 ends"),
        (moments(START), END, "cannot be compared"),
        (moments(START), moments(END).dt.tz_localize("UTC"), "time zone"),
        (["2024-01-01T00:00Z", "2024-01-02"], [None, None], "with and without"),
        (["01/02/2024"], ["03/02/2024"], "ISO 8601"),
        (pd.Series([0, 1]), pd.Series([2, 3], [1, 0]), "different indexes"),
    ],
)
def test_bad_logs_name_their_cause(start, end, cause):
    with pytest.raises(ValueError, match=cause):
        fg.from_events(start, end)


@pytest.mark.parametrize("library", [pl.Series, pa.array])
def test_a_zone_on_one_column_is_named_in_every_library(library):
    zoned, naive = library([dt.datetime(2024, 1, 1, tzinfo=dt.UTC)]), library([dt.datetime(2024, 1, 2)])
    with pytest.raises(ValueError, match="start holds datetimes with a time zone and end holds datetimes without"):
        fg.from_events(zoned, naive)


def test_a_masked_end_never_comes():
    graph = fg.from_events([0, 5, 9], np.ma.array([1, 6, 10], mask=[1, 0, 0]))
    assert [graph.visible(t).tolist() for t in range(3)] == [[], [], [1]]


@pytest.mark.parametrize(("library", "never"), [(list, np.inf), (pl.Series, None), (pa.array, None)])
def test_nanoseconds_are_not_rounded(library, never):
    now = 1_700_000_000_000_000_000
    graph = fg.from_events(library([now, now + 10, now + 21]), library([now + 20, never, never]))
    assert [graph.visible(t).tolist() for t in range(3)] == [[], [], [0]]


def test_a_log_keeps_its_index():
    log = pd.DataFrame({"start": [0, 2, 4], "end": [1, 3, 5]}, list("aba"))
    graph = fg.from_events(log.start, log.end)
    assert (list(graph.labels), graph.index("b"), list(graph.to_networkx())) == (list("aba"), 1, [0, 1, 2])
    with pytest.raises(ValueError, match="several rounds"):
        graph.index("a")
