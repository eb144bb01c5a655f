"""Checks on sizes, reward tables and item ids, and the numbering of items."""

import numbers
from collections.abc import Hashable, Iterable, Mapping, Sized
from collections.abc import Set as AbstractSet
from typing import Any

import numpy as np

from fgraph._checks import whole_number
from fgraph.solvers.kernel import Floats, Ints

MAX_ITEMS = 5_000_000  # the sampler counts k * 2^40 ticks in 63 bits
MAX_ROUNDS = 100_000_000
MAX_CELLS = 500_000_000

Items = int | Iterable[Hashable]


def check_sizes(items: object, k: object) -> tuple[int, int]:
    count = whole_number(items, "the number of items", 1, MAX_ITEMS)
    picks = whole_number(k, "k", 1)
    if picks > count:
        raise ValueError(f"k must lie in 1..{count}, the number of items, not {picks}")
    return count, picks


def check_cells(rows: int, columns: int, what: str, limit: int = MAX_CELLS) -> None:
    if rows * columns > limit:
        raise ValueError(f"{what} would hold {rows:,} x {columns:,} numbers, above the limit of {limit:,}")


def as_floats(values: Any, name: str, dimensions: int) -> Floats:
    """`values` as a non-empty float array with that many dimensions."""
    if isinstance(values, np.ndarray):
        check_cells(values.size, 1, name)
        if values.dtype.kind in "cmM":
            raise TypeError(f"{name} must hold real numbers, not {values.dtype}")
    try:
        array = np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.ndim != dimensions or array.size == 0:
        kind = "vector" if dimensions == 1 else "table"
        raise ValueError(f"{name} must be a non-empty {kind}, but has shape {array.shape}")
    return array


def check_range(values: Floats, name: str, low: float = 0.0, high: float = 1.0) -> Floats:
    if not (values.min() >= low and values.max() <= high):  # NaN fails too
        place = np.argwhere(~((values >= low) & (values <= high)))[0]
        where = f"entry {place[0]}" if values.ndim == 1 else f"row {place[0]}, column {place[1]}"
        raise ValueError(f"{name} must lie in [{low:g}, {high:g}], but {where} is {values[tuple(place)]}")
    return values


def unit_rewards(rewards: Any, dimensions: int) -> Floats:
    return check_range(as_floats(rewards, "rewards", dimensions), "rewards")


def column_items(rewards: Any, table: Floats) -> Items:
    """The ids of a reward table's columns: a DataFrame's labels, or else their number."""
    return rewards.columns if hasattr(rewards, "columns") else table.shape[1]


def as_list(values: Any, name: str, limit: int = MAX_ROUNDS) -> list[Any]:
    """The entries of an ordered, non-empty collection."""
    if isinstance(values, str | bytes | Mapping | AbstractSet) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, array or Series, not a {type(values).__name__}")
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must have one dimension; a table of rewards goes to replay_rewards")
    if isinstance(values, Sized):
        whole_number(len(values), f"the length of {name}", 0, limit)
    # tolist gives plain Python values, but would turn numpy's datetimes into integers
    plain = hasattr(values, "tolist") and not (isinstance(values, np.ndarray) and values.dtype.kind in "mM")
    entries = values.tolist() if plain else list(values)  # type: ignore[attr-defined]
    if not entries:
        raise ValueError(f"{name} is empty")
    return entries


def _is_missing(item: Any) -> bool:
    try:
        return item is None or bool(item != item)
    except TypeError:  # pandas.NA has no truth value
        return True


class Catalog:
    """The items on offer, numbered 0..N-1 in the order given. A number N stands for the ids 0..N-1."""

    def __init__(self, items: Items) -> None:
        if isinstance(items, numbers.Real):
            items = range(whole_number(items, "the number of items", 1, MAX_ITEMS))
        elif isinstance(items, AbstractSet):
            items = sorted(items, key=repr)  # a set's own order changes from run to run
        self.ids: tuple[Hashable, ...] = tuple(as_list(items, "items", MAX_ITEMS))
        try:
            self._numbers = {item: number for number, item in enumerate(self.ids)}
        except TypeError as error:
            raise TypeError(f"item ids must be hashable: {error}") from None
        for number, item in enumerate(self.ids):
            if _is_missing(item):
                raise ValueError(f"item {number} is missing ({item})")
            if self._numbers[item] != number:
                raise ValueError(f"item {item!r} is listed twice")

    def __len__(self) -> int:
        return len(self.ids)

    def number(self, item: Any, name: str = "the item") -> int:
        try:
            return self._numbers[item]
        except KeyError:
            raise ValueError(f"{name} is {item!r}, which is not one of the {len(self):,} items") from None
        except TypeError:
            raise TypeError(f"{name} must be a hashable id, not a {type(item).__name__}") from None

    def named(self, chosen: Ints) -> list[Hashable]:
        return [self.ids[number] for number in chosen.tolist()]


def number_requests(requests: Any, items: Items | None, per_row: int = 1) -> tuple[Ints, Catalog]:
    """Each request's number in the catalog, which by default lists the ids as they first appear."""
    trace = as_list(requests, "requests")
    try:
        distinct = list(dict.fromkeys(trace))
    except TypeError as error:
        raise TypeError(f"requests must be hashable ids ({error}); rewards go to replay_rewards") from None
    if any(map(_is_missing, distinct)):
        place = next(place for place, item in enumerate(trace) if _is_missing(item))
        raise ValueError(f"row {place // per_row} has a missing id ({trace[place]}); drop such rows first")
    catalog = Catalog(distinct if items is None else items)
    known = {item: catalog.number(item, "a request") for item in distinct}
    return np.fromiter(map(known.__getitem__, trace), np.int64, len(trace)), catalog


def frozen(array: Any) -> Any:
    array.setflags(write=False)
    return array
