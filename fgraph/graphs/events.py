"""The feedback graph of an event log."""

from typing import Any

import numpy as np

from fgraph.graphs.base import Graph, Labels, check_rounds
from fgraph.graphs.expiring import expiring_graph
from fgraph.graphs.transitive import arrival_graph
from fgraph.inputs import Times, common_clock, row_labels, times
from fgraph.solvers.ragged import inverse


def from_events(start: Any, end: Any, *, ties_visible: bool = False, expires: Any = None) -> Graph:
    """Round i starts at start[i] and its loss is known at end[i]; t sees s when end[s] < start[t].

    Times are numbers, datetimes (with a time zone on both columns or on neither), durations or ISO 8601 text,
    in any row order. A round with a missing end is never seen. With `ties_visible`, t sees s when
    end[s] <= start[t] and start[s] < start[t]. The index of pandas columns is kept as the graph's labels.

    `expires` is a third column of times, such as `end + pd.Timedelta("24h")`: t sees s only while
    start[t] <= expires[s]. A missing one never comes.

    >>> from_events([0, 1, 5], [2, None, 6]).visible(2)
    array([0])
    >>> from_events([0, 1, 5], [2, 2, 6], expires=[4, 5, None]).visible(2)
    array([1])
    """
    if expires is not None and (isinstance(expires, str) or not hasattr(expires, "__len__")):
        raise TypeError("expires must be a column with the time at which each loss expires, such as end + duration")
    columns, labels = _read_log({"start": start, "end": end} | ({} if expires is None else {"expires": expires}))
    starts, ends = columns["start"], columns["end"]
    begins, finishes, *expiry = common_clock(columns)
    if (early := (finishes < begins) & ~ends.missing).any():
        row = early.argmax()
        raise ValueError(f"row {row} has its end ({ends.values[row]}) before its start ({starts.values[row]})")

    rounds, order = len(begins), np.argsort(begins, kind="stable")
    started, turn = begins[order], inverse(order)
    first_viewer = np.searchsorted(started, finishes, "left" if ties_visible else "right")
    first_viewer[ends.missing] = rounds
    if ties_visible:
        first_viewer = np.maximum(first_viewer, np.searchsorted(started, begins, "right"))
    if expires is None:
        return arrival_graph(turn, first_viewer, labels)
    stop = np.where(columns["expires"].missing, rounds, np.searchsorted(started, expiry[0], "right"))
    return expiring_graph(turn, first_viewer, stop - 1, labels)


def _read_log(log: dict[str, Any]) -> tuple[dict[str, Times], Labels]:
    """The columns of a log, which begin with its starts, and its rows' labels."""
    indexes = {name: index for name, column in log.items() if (index := row_labels(column)) is not None}
    labels = next(iter(indexes.values()), None)
    if not all(index.equals(labels) for index in indexes.values()):
        names = " and ".join(indexes)
        raise ValueError(f"{names} have different indexes or lengths, so their rows may not belong together")
    for column in log.values():
        if hasattr(column, "__len__") and getattr(column, "ndim", 1) > 0:
            check_rounds(len(column))
    columns = {name: times(column, name) for name, column in log.items()}
    rounds = len(columns["start"].values)
    for name, column in columns.items():
        if len(column.values) != rounds:
            plural = "ends" if name == "end" else "times of expiry"
            raise ValueError(f"there are {rounds:,} starts and {len(column.values):,} {plural}")
    if columns["start"].missing.any():
        raise ValueError(f"row {columns['start'].missing.argmax()} has no start")
    if labels is not None and labels.dtype.kind in "iu" and np.array_equal(labels, np.arange(rounds)):
        labels = range(rounds)
    return columns, labels
