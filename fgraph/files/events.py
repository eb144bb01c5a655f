"""Event logs: when each round starts, and when its loss is known."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fgraph._checks import one_of
from fgraph._errors import Option, OptionError
from fgraph.files.cells import EXACT_FLOATS, MISSING, NEVER, Cells, FileOptions, as_text
from fgraph.files.headers import is_value
from fgraph.files.readers import row_labels, with_gaps
from fgraph.files.sources import FilePath, reading
from fgraph.files.tables import Column, load_table
from fgraph.files.times import durations, times

Never = str | float | Sequence[str | float]
_MAY_MEAN_NEVER = "; if it means never, say so with ", Option("never")


def read_events(
    path: FilePath,
    start: Column,
    end: Column | None = None,
    *,
    duration: Column | None = None,
    time_unit: str | None = None,
    never: Never = (),
    skip_bad_rows: bool = False,
    **layout: Unpack[FileOptions],
) -> tuple[pd.Series, pd.Series]:
    """Read when each round starts and when its feedback comes, as numbers or datetimes in row order.

    An end that is missing or in `never` stays missing. A `duration` may stand for it; if only one of that and the start
    is a plain number, `time_unit` says what it counts. A row with no start, or that ends before it, is an error.
    `skip_bad_rows` leaves those out, and lists their positions in `starts.attrs["left_out"]`.
    """
    if len(given := [each for each in (end, duration) if each is not None]) != 1:
        raise OptionError("give exactly one of ", Option("end"), " and ", Option("duration"))
    with reading(path) as content:
        table = load_table(*content, [start, *given], **layout)
        count, positions = len(table.frame), list(map(table.position, [start, *given]))
        opening = closing = table.cells(*positions[: 2 if duration is None else 1])
        values = _parsed(opening, times, never, count)
        starts, ends = values.iloc[:count], values.iloc[count:].reset_index(drop=True)
        if duration is not None:
            closing = table.cells(positions[1])
            lengths = _parsed(closing, durations, never, 0)
            starts, ends = _start_and_end(starts, lengths, time_unit)
        backwards = (ends < starts).fillna(False).astype(bool)
        if (bad := starts.isna() | backwards).all() or (bad.any() and not skip_bad_rows):
            tally = f". Rows with no start or an earlier end: {bad.sum():,} of {count:,}"
            remedy = (tally,) if bad.all() else (tally, "; leave them out with ", Option("skip_bad_rows", "True"))
            opening.refuse(starts.isna(), "is no start time", *remedy)
            early = backwards.set_axis(closing.values.index[-count:])
            closing.refuse(early, f"is before its start in {opening.names[0]!r}", *_MAY_MEAN_NEVER, *remedy)
        labels = row_labels(table, table.labels[0]) if len(table.labels) == 1 else starts.index
    starts, ends = (each.set_axis(labels)[~bad.to_numpy() if bad.any() else slice(None)] for each in (starts, ends))
    starts, ends = (starts.astype("int64") if starts.dtype == "Int64" else starts), ends.rename(closing.names[-1])
    starts.name, starts.attrs["left_out"] = opening.names[0], tuple(np.flatnonzero(bad).tolist())
    return starts, ends


def read_expiries(path: FilePath, column: Column, never: Never, **layout: Unpack[FileOptions]) -> pd.Series:
    with reading(path) as content:
        table = load_table(*content, [column], **layout)
        return _parsed(table.cells(table.position(column)), times, never, 0)


def after_lifetime(starts: pd.Series, ends: pd.Series, lifetime: str, time_unit: str | None) -> tuple[Any, ...]:
    """The starts, the ends, and an array of the times `lifetime` after those, on one clock."""
    try:
        length = durations(Cells(as_text(pd.Series([lifetime])), [""], pd.RangeIndex(1), {"separator": ","}))
    except ValueError:
        raise OptionError(Option("lifetime"), f" must be a number or a length like 24h, not {lifetime!r}") from None
    lengths = length.repeat(len(ends)).set_axis(ends.index)
    ends, expiries = _start_and_end(ends, lengths, time_unit)
    return _start_and_end(starts, lengths, time_unit)[0], ends, expiries.array


def _start_and_end(starts: pd.Series, lengths: pd.Series, time_unit: str | None) -> tuple[pd.Series, pd.Series]:
    """The starts, and the times that lie `lengths` after them, on one clock."""
    if lengths.isna().all():
        return starts, with_gaps(starts.iloc[:0], len(starts))
    if (starts.dtype.kind in "mM") != (lengths.dtype.kind == "m"):
        if time_unit is None:
            plain = "starts" if lengths.dtype.kind == "m" else "durations"
            raise OptionError(f"the {plain} are plain numbers; say what they count with ", Option("time_unit"))
        unit = one_of(time_unit, "time_unit", ("ns", "us", "ms", "s", "min", "h", "d")).replace("d", "D")
        starts, lengths = (
            each if each.dtype.kind in "mM" else pd.to_timedelta(each, unit) for each in (starts, lengths)
        )
    if starts.dtype.kind + lengths.dtype.kind == "if" and starts.abs().max() >= EXACT_FLOATS:
        raise ValueError("adding fractions would round the starts; write the durations as whole numbers")
    return starts, starts + lengths


def _parsed(cells: Cells, parse: Callable[..., pd.Series], never: Never, starts: int) -> pd.Series:
    """The times, with a gap for never. A marker such as -1 may be a true time in the first `starts` of them."""
    markers = [str(each).strip().lower() for each in (never if isinstance(never, list | tuple) else [never])]
    absent = cells.missing(MISSING | NEVER | {marker for marker in markers if not is_value(marker)})
    if markers:
        codes, distinct = pd.factorize(cells.values.iloc[starts:], use_na_sentinel=False)
        spellings = rf"(?i:{'|'.join(map(re.escape, markers))})(?:\.0+|[T ]00:00:00.*)?"
        absent.iloc[starts:] |= cells._replace(values=as_text(pd.Series(distinct))).matches(spellings).to_numpy()[codes]
    if cells.values.dtype.kind in ("fm" if parse is durations else "fmM"):
        return cells.values.mask(absent | cells.values.eq(np.inf) if cells.values.dtype.kind == "f" else absent)
    return with_gaps(parse(cells.where(~absent), *_MAY_MEAN_NEVER), len(cells.values))
