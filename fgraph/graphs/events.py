"""The feedback graph of an event log."""

from typing import Any, NamedTuple

import numpy as np

from fgraph.graphs.base import check_rounds
from fgraph.graphs.transitive import ArrivalGraph, arrival_graph
from fgraph.solvers.kernel import Bools


class _Times(NamedTuple):
    values: Any
    missing: Bools
    kind: str


def from_events(start: Any, end: Any, *, ties_visible: bool = False) -> ArrivalGraph:
    """Round i starts at start[i] and its loss is known at end[i]; t sees s when end[s] < start[t].

    Times are numbers, datetimes (with a time zone on both columns or on neither), durations or ISO 8601 text,
    in any row order. A round with a missing end is never seen. With `ties_visible`, t sees s when
    end[s] <= start[t] and start[s] < start[t].

    >>> from_events([0, 1, 5], [2, None, 6]).visible(2)
    array([0])
    """
    if hasattr(start, "iloc") and hasattr(end, "iloc") and not start.index.equals(end.index):
        raise ValueError("start and end have different indexes or lengths, so their rows may not belong together")
    starts, ends = _times(start, "start"), _times(end, "end")
    rounds = len(starts.values)
    if len(ends.values) != rounds:
        raise ValueError(f"there are {rounds:,} starts and {len(ends.values):,} ends")
    if starts.missing.any():
        raise ValueError(f"row {starts.missing.argmax()} has no start")
    if starts.kind != ends.kind and not ends.missing.all():
        raise ValueError(f"start holds {starts.kind} and end holds {ends.kind}, which cannot be compared")
    known = np.flatnonzero(~ends.missing)
    begins, finishes = _comparable(starts.values, ends.values[known] if len(known) else starts.values[:0])
    if (early := finishes < begins[known]).any():
        row = known[early.argmax()]
        raise ValueError(f"row {row} has its end ({ends.values[row]}) before its start ({starts.values[row]})")

    order = np.argsort(begins, kind="stable")
    started, turn = begins[order], np.empty(rounds, np.int32)
    turn[order] = np.arange(rounds)
    first_viewer = np.full(rounds, rounds)
    first_viewer[known] = np.searchsorted(started, finishes, "left" if ties_visible else "right")
    if ties_visible:
        first_viewer = np.maximum(first_viewer, np.searchsorted(started, begins, "right"))
    return arrival_graph(turn, first_viewer)


def _comparable(starts: Any, ends: Any) -> tuple[Any, Any]:
    """The two columns in one numeric type that holds both exactly."""
    common = np.result_type(starts, ends)
    if common.kind in "mM":
        columns = starts.astype(common), ends.astype(common)
        if (columns[0].astype(starts.dtype) != starts).any() or (columns[1].astype(ends.dtype) != ends).any():
            raise ValueError(f"some times lie outside the range of {common}; give both columns in one unit")
        return columns[0].view(np.int64), columns[1].view(np.int64)
    if common.kind == "f" and any(each.dtype.kind != "f" and (abs(each) > 2**53).any() for each in (starts, ends)):
        common = np.dtype(object)  # Python compares an integer with a float exactly
    return starts.astype(common, copy=False), ends.astype(common, copy=False)


def _times(column: Any, name: str) -> _Times:
    if isinstance(column, str) or not hasattr(column, "__len__"):
        raise TypeError(f"{name} must be a column of times, not {type(column).__name__}")
    check_rounds(len(column))
    if getattr(column, "ndim", 1) != 1:
        raise ValueError(f"{name} must be one column, and its shape is {column.shape}")
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iufmM":
        values = np.asarray(column)
        kind = {"M": "datetimes without a time zone", "m": "durations"}.get(dtype.kind, "numbers")
        return _Times(values, np.isnan(values), kind)
    return _boxed_times(column, name)


def _boxed_times(column: Any, name: str) -> _Times:
    """Times in a list or a pandas array: with None, time zones, text or Python objects."""
    import pandas as pd

    series = pd.Series(column, dtype=None if hasattr(column, "dtype") else object)
    missing = series.isna().to_numpy()
    present = series[~missing].infer_objects()
    content = pd.api.types.infer_dtype(present)
    if missing.all() or content in ("integer", "floating", "mixed-integer-float", "decimal"):
        kind, values = "numbers", np.asarray(pd.to_numeric(present))
    elif content in ("timedelta", "timedelta64"):
        kind, values = "durations", pd.to_timedelta(present).to_numpy()
    elif content in ("datetime", "datetime64", "date", "string"):
        moments = pd.to_datetime(present, utc=True, format="ISO8601", errors="coerce")
        if moments.isna().any():
            value = present[moments.isna()].iloc[0]
            raise ValueError(f"{name} holds {value!r}, which is not an ISO 8601 time; convert it to a datetime")
        sample = present.iloc[:1] if present.dtype.kind == "M" else present.unique()
        zoned = {pd.Timestamp(each).tzinfo is not None for each in sample}
        if len(zoned) > 1:
            raise ValueError(f"{name} mixes datetimes with and without a time zone")
        kind = f"datetimes {'with' if zoned.pop() else 'without'} a time zone"
        values = moments.dt.tz_localize(None).to_numpy()
    else:
        raise TypeError(f"{name} must hold numbers or datetimes, not {content} values")
    full = np.zeros(len(series), values.dtype)
    full[~missing] = values
    return _Times(full, missing, kind)
