"""The public readers: tables, event logs, edge lists, losses, forecasts and request traces.

Every fault in a file is a one-line `ValueError`. Rows are numbered as in the file, from 1.
pandas, Arrow and networkx load on first use, so that importing this module costs nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict, Unpack

from fgraph.files.sources import FilePath, InputError, extension, reading

if TYPE_CHECKING:
    import networkx as nx
    import numpy as np
    import pandas as pd

    from fgraph.files.columns import Cells

Column = str | int  # a name, or a position from 0


class Layout(TypedDict, total=False):
    """Options of every reader, for files whose layout is not recognised unaided."""

    header: bool | None
    separator: str | None
    encoding: str
    sheet: str | None


def read_table(
    path: FilePath, *, date_order: str | None = None, decimal: str | None = None, **layout: Unpack[Layout]
) -> pd.DataFrame:
    """Read delimited text (also gzipped), Parquet or a spreadsheet.

    A column of numbers or of dates gets that type; any other, ids like 007 included, stays text.
    """
    import pandas as pd

    from fgraph.files.tables import load_table

    _check_spelling(date_order, decimal)
    with reading(path) as file:
        table = load_table(file, several=False, **layout)
        if table.typed:
            frame = table.frame.reset_index(drop=True)
        else:
            columns = [_typed(table.cells(position), date_order, decimal) for position in table.frame]
            frame = pd.concat(columns, axis=1)
        return frame.set_axis(table.names, axis=1)


def read_events(
    path: FilePath,
    start: Column,
    end: Column,
    *,
    date_order: str | None = None,
    decimal: str | None = None,
    **layout: Unpack[Layout],
) -> tuple[pd.Series, pd.Series]:
    """Read when each round starts and when its feedback comes, in row order.

    Both are numbers or both are datetimes, in UTC if they have offsets. A missing end stays missing.
    Integers stay integers: the ends are pandas' nullable `Int64` if any is missing.
    """
    from fgraph.files.columns import MISSING
    from fgraph.files.tables import load_table
    from fgraph.files.times import times

    _check_spelling(date_order, decimal)
    with reading(path) as file:
        table = load_table(file, [start, end], **layout)
        cells = table.cells(table.position(start), table.position(end))
        count = len(cells.rows)
        missing = cells.missing(MISSING | {"inf", "infinity", "never"})
        cells.refuse(missing.iloc[:count], "is no start time, and every row needs one")
        values = times(cells.where(~missing), date_order, decimal)
        starts, ends = values.iloc[:count], values.iloc[count:]
        cells.refuse(ends < starts.array[ends.index - count], f"is before its start in {cells.names[0]!r}")
        ends = _with_gaps(ends, cells.text.index[count:])
        return starts.reset_index(drop=True).rename(cells.names[0]), ends.rename(cells.names[1])


def read_edges(
    path: FilePath, source: Column | None = None, target: Column | None = None, **layout: Unpack[Layout]
) -> nx.DiGraph:
    """Read a directed graph from an edge table or GraphML. An edge s -> t means that t sees s.

    A row with an empty target declares a node. Nodes are ints if all ids are whole numbers, else text.
    """
    from fgraph.files.edges import graph_from_graphml, graph_from_table
    from fgraph.files.tables import load_table

    with reading(path) as file:
        if extension(file) in {".graphml", ".xml"}:
            return graph_from_graphml(file)
        return graph_from_table(load_table(file, [source, target], holds_ids=True, **layout), source, target)


def read_losses(
    path: FilePath,
    columns: Sequence[Column] | None = None,
    index: Column | None = None,
    *,
    without: Sequence[Column] = (),
    decimal: str | None = None,
    **layout: Unpack[Layout],
) -> pd.DataFrame:
    """Read a table of finite losses, a row per round and a column per action.

    `columns` lists the actions and `index` names the rounds' labels. By default a column that plainly
    holds labels becomes the index, all others but `without` are actions, and a doubtful one is an error.
    """
    return _read_rounds(path, None, columns, index, without, decimal, layout)


def read_forecasts(
    path: FilePath,
    outcome: Column,
    columns: Sequence[Column] | None = None,
    index: Column | None = None,
    *,
    without: Sequence[Column] = (),
    decimal: str | None = None,
    **layout: Unpack[Layout],
) -> tuple[pd.DataFrame, pd.Series]:
    """Read the experts' forecasts as `read_losses` would, and the column of outcomes, which may have gaps."""
    frame = _read_rounds(path, outcome, columns, index, without, decimal, layout)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def read_trace(
    path: FilePath,
    item: Column | None = None,
    order_by: Column | None = None,
    *,
    date_order: str | None = None,
    decimal: str | None = None,
    **layout: Unpack[Layout],
) -> np.ndarray:
    """Read the requested ids, in row order or stably sorted by the numbers or dates in `order_by`.

    `item` may be left out when there is only one column to choose. The array holds ints or strings.
    """
    from fgraph.files.tables import load_table
    from fgraph.files.times import times

    _check_spelling(date_order, decimal)
    with reading(path) as file:
        table = load_table(file, [item, order_by], holds_ids=True, several=order_by is not None, **layout)
        clock = None if order_by is None else table.position(order_by)
        choices = [position for position, name in enumerate(table.names) if name and position != clock]
        if item is None and len(choices) != 1:
            raise InputError(f"set item to the column of requested ids; {table.listing()}")
        requests = _all_ids(table.cells(choices[0] if item is None else table.position(item)))
        if clock is None:
            return requests
        return requests[times(table.cells(clock), date_order, decimal).argsort(kind="stable").to_numpy()]


def _read_rounds(
    path: FilePath,
    outcome: Column | None,
    columns: Sequence[Column] | None,
    index: Column | None,
    without: Sequence[Column],
    decimal: str | None,
    layout: Layout,
) -> pd.DataFrame:
    """The actions' columns, then the outcome's if there is one, all under one decimal mark."""
    import pandas as pd

    from fgraph.files.actions import actions_and_labels
    from fgraph.files.columns import numbers
    from fgraph.files.tables import load_table

    _check_spelling(None, decimal)
    columns = [columns] if isinstance(columns, str) else columns
    without = [without] if isinstance(without, str) else without
    with reading(path) as file:
        table = load_table(file, [*(() if columns is None else columns), index, outcome, *without], **layout)
        labels = None if index is None else table.position(index)
        outcomes = [] if outcome is None else [table.position(outcome)]
        if columns is None:
            actions, labels = actions_and_labels(table, labels, [*outcomes, *map(table.position, without)])
        else:
            actions = [table.position(column) for column in columns]
            if not actions or len({*actions, labels}) <= len(actions):
                raise InputError("columns must list at least one action, each once, and not the index")
            if set(outcomes) & set(actions):
                raise InputError("columns must list the experts, and not the outcome")
        cells = table.cells(*actions, *outcomes)
        present = cells
        if outcomes:
            present = cells.where(~cells.missing() | (cells.text.index < len(actions) * len(cells.rows)))
        values = numbers(present, decimal, exact=False).reindex(cells.text.index).to_numpy(float)
        rounds = None
        if labels is not None:
            rounds = pd.Index(_all_ids(table.cells(labels)), name=table.names[labels] or None)
        return pd.DataFrame(values.reshape(len(cells.names), -1).T, index=rounds, columns=cells.names)


def _check_spelling(date_order: str | None, decimal: str | None) -> None:
    from fgraph._checks import one_of
    from fgraph.files.times import DATE_ORDERS

    if date_order is not None:
        one_of(date_order, "date_order", DATE_ORDERS)
    if decimal is not None:
        one_of(decimal, "decimal", (".", ","))


def _all_ids(cells: Cells) -> np.ndarray:
    from fgraph.files.columns import required_ids

    return required_ids(cells, len(cells.rows)).to_numpy(copy=True)


def _typed(cells: Cells, date_order: str | None, decimal: str | None) -> pd.Series:
    from fgraph.files.columns import is_number
    from fgraph.files.times import is_date, times

    present = cells.where(~cells.missing())
    numeric = is_number(present).all() and not present.matches(r"0[0-9]+|[0-9]{20,}").any()
    if len(present.text) and (numeric or is_date(present).all()):
        return _with_gaps(times(present, date_order, decimal), cells.text.index)
    return cells.text.mask(cells.text == "")


def _with_gaps(values: pd.Series, positions: pd.Index) -> pd.Series:
    """`values` at `positions` and missing elsewhere, without turning integers into floats."""
    if len(values) < len(positions) and values.dtype == "int64":
        values = values.astype("Int64")
    return values.reindex(positions).reset_index(drop=True)
