"""Tables, losses, forecasts and request traces. Every fault in a file is a one-line `ValueError`."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from fgraph._errors import Option, OptionError
from fgraph.files.cells import TEXT, FileOptions, ids, is_number, normalised, numbers
from fgraph.files.headers import bare_name
from fgraph.files.roles import actions_and_labels, dated
from fgraph.files.sources import FilePath, reading
from fgraph.files.tables import Column, FileTable, listing, load_table
from fgraph.files.times import is_date, times

Columns = Column | Sequence[Column]


def read_table(path: FilePath, *, text: Columns = (), **layout: Unpack[FileOptions]) -> pd.DataFrame:
    """Read a table of any supported format. A stored index becomes its first columns.

    Text that spells numbers or dates gets that type, except for ids like 007 and the columns in `text`.
    """
    with reading(path) as content:
        table = load_table(*content, _listed(text), narrow=True, **layout)
        as_text = set(map(table.position, _listed(text)))
        columns = [_typed(table, position, position in as_text).reset_index(drop=True) for position in table.used]
        return pd.concat(columns, axis=1).set_axis([table.names[position] for position in table.used], axis=1)


def read_losses(
    path: FilePath,
    columns: Columns | None = None,
    index: Column | None = None,
    *,
    without: Columns = (),
    **layout: Unpack[FileOptions],
) -> pd.DataFrame:
    """Read a table of finite losses, a row per round and a column per action.

    `columns` lists the actions and `index` names the rounds' labels. By default a column of dates or the file's own
    index labels the rounds, the columns of numbers but `without` are actions, and a doubtful one is an error.
    """
    return _read_rounds(path, None, columns, index, without, layout)


def read_forecasts(
    path: FilePath,
    outcome: Column | None,
    columns: Columns | None = None,
    index: Column | None = None,
    *,
    without: Columns = (),
    **layout: Unpack[FileOptions],
) -> tuple[pd.DataFrame, pd.Series]:
    """Read the experts' forecasts as `read_losses` would, and the outcomes. Gaps are NaN, as is an outcome of None."""
    frame = _read_rounds(path, [] if outcome is None else [outcome], columns, index, without, layout)
    return (frame, pd.Series(np.nan, frame.index)) if outcome is None else (frame.iloc[:, :-1], frame.iloc[:, -1])


def read_trace(
    path: FilePath, item: Column | None = None, order_by: Column | None = None, **layout: Unpack[FileOptions]
) -> np.ndarray:
    """Read the requested ids, in row order or stably sorted by the numbers or dates in `order_by`.

    `item` may be left out when there is only one column to choose. The array holds ints or strings.
    """
    with reading(path) as content:
        table = load_table(*content, [item or "item", order_by], [order_by], ids=True, narrow=not order_by, **layout)
        clock = None if order_by is None else table.position(order_by)
        item = "item" if item is None and "item" in map(bare_name, table.names) else item
        choices = [table.position(item)] if item is not None else list({*table.used} - {clock, *table.labels})
        if len(choices) != 1:
            advice = "; or, if each line is one id, ", Option("separator", "';'")
            raise OptionError(listing(table.names), "; set ", Option("item"), " to the requested ids", *advice)
        found = ids(table.cells(*choices, coded=True), len(table.frame))
        requests = found.to_numpy(copy=found.dtype != object)  # integers may still lie in Arrow's buffer
        requests.setflags(write=True)
        return requests if clock is None else requests[times(table.cells(clock)).array.argsort(kind="stable")]


def row_labels(table: FileTable, position: int) -> pd.Index:
    """Dates are read as such, so that rows that run backwards in time are noticed."""
    cells = table.cells(position)
    are_times = cells.values.dtype.kind == "m" or is_date(cells).mean() > 0.5
    labels = times(cells) if are_times else ids(cells, len(cells.rows))
    return pd.Index(labels).rename(table.names[position] or None)


def with_gaps(values: pd.Series, length: int) -> pd.Series:
    """`values` at the positions that index them and missing elsewhere, without turning integers into floats."""
    if len(values) < length:
        places = np.full(length, -1)
        places[values.index] = np.arange(len(values))
        nullable = values.astype("Int64") if values.dtype == "int64" else values
        return pd.Series(nullable.array.take(places, allow_fill=True))
    return values.reset_index(drop=True)


def _read_rounds(
    path: FilePath,
    outcome: Columns | None,
    columns: Columns | None,
    index: Column | None,
    without: Columns,
    layout: FileOptions,
) -> pd.DataFrame:
    """The actions' columns, then those in `outcome`, under one decimal mark. If it is None, no cell may be missing."""
    with reading(path) as content:
        named = [_listed(() if each is None else each) for each in (columns, outcome, without)]
        table = load_table(*content, [*named[0], *named[1], *named[2], index], **layout)
        actions, outcomes, others = (list(map(table.position, each)) for each in named)
        free = sorted({*table.used} - {*actions, *outcomes, *others})
        labels = dated(table, free) if index is None else table.position(index)
        if columns is None:
            actions, labels = actions_and_labels(table, free, labels)
        if not actions:
            raise ValueError(f"no column is left to play; {listing(table.names)}")
        if len({*actions, *outcomes, labels}) <= len(actions + outcomes):
            raise OptionError(Option("columns"), " must list each action once, and not the outcome or the index")
        cells = table.cells(*actions, *outcomes)
        present = cells if outcome is None else cells.where(~cells.missing())
        values = with_gaps(numbers(present, exact=False).astype(float), len(cells.values)).to_numpy()
        rounds = None if labels is None else row_labels(table, labels)
        return pd.DataFrame(values.reshape(len(cells.names), -1).T, rounds, cells.names, copy=False)


def _listed(columns: Columns) -> list[Column]:
    return [columns] if isinstance(columns, str | int) else list(columns)


def _typed(table: FileTable, position: int, as_text: bool) -> pd.Series:
    if table.frame[position].dtype != TEXT:
        return table.frame[position].astype("string[pyarrow]") if as_text else table.frame[position]
    cells = table.cells(position)
    present = cells.where(~cells.missing())
    is_numeric = is_number(present).all() and not present.matches(r"0[0-9]+|[0-9]{20,}").any()
    if as_text or not len(present.values) or not (is_numeric or is_date(present).all()):
        return normalised(cells).values.mask(cells.values == "").astype("string[pyarrow]")
    values = with_gaps(times(present), len(cells.values))
    return values.astype("boolean") if present.matches("(?i:true|false)").all() else values
