"""Which row is which round, and which entry is which action. Labels are matched or refused, never ignored.

A graph's labels are of three sorts: a tuple of nodes, which a frame must be indexed by; a range, for rounds known only
by their numbers; and the pandas index of an event log, which a frame need not share but must not contradict.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from fgraph._errors import Option, OptionError
from fgraph._libraries import pd
from fgraph.inputs.frames import row_labels
from fgraph.inputs.tables import Table, floats, label_of, table
from fgraph.inputs.time_index import holds_times, time_ranks
from fgraph.solvers.kernel import Floats, Ints

Order = Ints | slice
AS_THEY_LIE = slice(None)


class Rounds(Protocol):
    """What alignment asks of a feedback graph."""

    @property
    def labels(self) -> Any: ...

    def __len__(self) -> int: ...

    def visible(self, t: int) -> Ints: ...

    def visible_max(self, values: Floats) -> Floats: ...


def round_order(graph: Rounds, rows: Any, name: str) -> Order:
    """The row of each round, to index with. `rows` is `row_labels(data)`; the caller has checked the length.

    Rows taken by position are refused if their index holds times that run backwards or repeat, and the graph would
    then show a round a row of its own time or a later one.
    """
    if rows is None:
        return AS_THEY_LIE
    order = None if graph.labels is None else _by_label(graph.labels, rows, name)
    if order is None:
        _check_times(graph, rows, name)
    return AS_THEY_LIE if order is None else order


def round_table(graph: Rounds, data: Any, name: str) -> Table:
    """`table(data)` with a row for each round, in the graph's order. Rows without labels take the graph's."""
    values, rows, columns = table(data, name)
    if len(values) != len(graph):
        raise ValueError(f"{name} must have a row for each of the {len(graph):,} rounds, not the shape {values.shape}")
    order = round_order(graph, rows, name)
    return Table(values[order], graph.labels if rows is None else rows[order], columns)


def round_column(graph: Rounds, data: Any, name: str, beside: Any = None) -> Floats:
    """A number for each round, in the graph's order. A Series is matched to `beside`; an array follows its rows."""
    values, own, rows = floats(data, name), row_labels(data), row_labels(beside)
    if values.shape != (len(graph),):
        raise ValueError(f"{name} must be one column of {len(graph):,} rounds, not the shape {values.shape}")
    order = AS_THEY_LIE if own is None or rows is None else _found(rows, own)
    if order is None:
        raise ValueError(f"{name} and the table beside it have different indexes, so their rows cannot be matched")
    return values[order][round_order(graph, own if rows is None else rows, name)]


def vector(data: Any, name: str, keys: int | Sequence[Hashable], what: str = "actions") -> Floats:
    """A number for each of `keys`, or of 0..keys-1. A dict or Series is matched by its labels.

    A Series goes by position only if one side has no names at all. A float64 array is not copied.

    >>> vector({"b": 1, "a": 0}, "the loss", ("a", "b"))
    array([0., 1.])
    """
    count = keys if isinstance(keys, int) else len(keys)
    if not isinstance(data, np.ndarray | list | tuple):
        data = _by_key(data, name, range(keys) if isinstance(keys, int) else keys, what)
    values = floats(data, name)
    if values.shape != (count,):
        raise ValueError(f"{name} must have one entry for each of {count} {what}, not the shape {values.shape}")
    return values


def _by_key(data: Any, name: str, keys: Sequence[Hashable], what: str) -> Any:
    labels = row_labels(data)
    if isinstance(data, Mapping):
        if len(data) == len(keys) and all(key in data for key in keys):
            return [data[key] for key in keys]
    elif labels is None or np.ndim(data) != 1:
        return data
    elif (order := _found(_index(keys), labels)) is not None:
        return floats(data, name)[order]
    elif not _misnumbered(labels) if keys == range(len(keys)) else _is_default(labels) and not labels.isin(keys).any():
        return data
    given = list(data if labels is None else labels)
    raise ValueError(f"{name} is given for {_abridged(given)}, but the {what} are {_abridged(keys)}")


def _by_label(labels: Any, rows: Any, name: str) -> Order | None:
    """The row of each label, or None if the rows' labels say nothing about these."""
    wanted, from_log = _index(labels), not isinstance(labels, tuple | list | range)
    order = _found(wanted, rows)
    if from_log and order is not AS_THEY_LIE and _is_default(rows):
        if order is None:
            return None
        raise ValueError(
            f"{name} is numbered 0, 1, 2, ... and the graph's log has those numbers in another order, so rows could go "
            "by number or by position; pass .loc[log.index] for the first, or an array for the second"
        )
    if order is not None:
        return order
    if isinstance(labels, range) and not _misnumbered(rows):
        return None
    if from_log and _sort_of(rows) != _sort_of(wanted):
        return None
    absent = ~wanted.isin(rows)
    if absent.any():
        types = f" (its index is {rows.dtype}, and the graph's {wanted.dtype})" * (rows.dtype != wanted.dtype)
        label = label_of(labels, int(absent.argmax()))
        raise OptionError(
            f"{name} has no row labelled {label}{types}; give it the graph's labels as its ",
            Option("index"),
            ", or no labels and its rows in the graph's order",
        )
    raise ValueError(f"{name} must have the graph's {len(wanted):,} labels, and in their order if some repeat")


def _found(wanted: Any, given: Any) -> Order | None:
    """Where each wanted label is, if the two indexes pair off one to one."""
    if given.equals(wanted):
        return AS_THEY_LIE
    if len(given) != len(wanted) or not (wanted.is_unique and given.is_unique):
        return None
    order = given.to_flat_index().get_indexer(wanted.to_flat_index())
    return order if (order >= 0).all() else None


def _index(labels: Any) -> Any:
    return labels if isinstance(labels, pd.Index) else pd.Index(labels, tupleize_cols=False)


def _is_default(index: Any) -> bool:
    """Whether this is the index that pandas gives to a frame without one."""
    return index.name is None and index.equals(_index(range(len(index))))


def _numbers(index: Any) -> Floats:
    """Each label as a number, if it is or spells one, and else NaN."""
    if index.nlevels > 1 or holds_times(index) or index.inferred_type in ("mixed", "interval"):
        return np.full(len(index), np.nan)
    if index.dtype.kind not in "iuf":
        index = pd.to_numeric(pd.Series(index, dtype=object), errors="coerce")
    return index.to_numpy(float, na_value=np.nan)


def _misnumbered(index: Any) -> bool:
    """Whether most labels are or spell positions, and yet they are not in order."""
    if _sort_of(index) != "numbers":
        return False
    numbers = _numbers(index)
    are_positions = (numbers >= 0) & (numbers < len(index)) & (numbers == np.floor(numbers))
    return bool(are_positions.mean() > 0.5 and not (np.diff(numbers) > 0).all())


def _sort_of(index: Any) -> str:
    if index.nlevels > 1:
        return "levels"
    return "times" if holds_times(index) else "names" if np.isnan(_numbers(index[:100])).all() else "numbers"


def _check_times(graph: Rounds, rows: Any, name: str) -> None:
    if rows.dtype.kind in "mM" and rows.is_monotonic_increasing and rows.is_unique:
        return
    for rank in time_ranks(rows):
        if (np.diff(rank[rank >= 0]) > 0).all():
            continue
        leaks = (graph.visible_max(rank.astype(float)) >= rank) & (rank >= 0)
        if leaks.any():
            t = int(leaks.argmax())
            seen = graph.visible(t)
            s = int(seen[rank[seen].argmax()])
            fault, cure = ("runs backwards", "sort the rows by time")
            if rank[s] == rank[t]:
                fault, cure = ("repeats", "make the rows of one time a batch")
            later, earlier = rows[[s, t]].tolist()
            raise ValueError(
                f"the time index of {name} {fault}, so round {t} ({earlier}) would see the outcome of round {s} "
                f"({later}); {cure}, or build the graph from the times"
            )


def _abridged(labels: Sequence[Any]) -> str:
    return str(list(labels)) if len(labels) <= 12 else f"{str(list(labels[:12]))[:-1]}, ...]"
