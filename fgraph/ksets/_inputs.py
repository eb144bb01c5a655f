"""Checks on sizes, reward tables and item ids, and the numbering of items."""

import numbers
from collections.abc import Hashable, Iterable
from collections.abc import Set as AbstractSet
from typing import Any

import numpy as np

from fgraph import inputs
from fgraph._checks import real_number, whole_number
from fgraph.graphs.base import Graph, check_graph
from fgraph.solvers.kernel import Floats, Ints

MAX_ITEMS = 5_000_000  # the sampler counts k * 2^40 ticks in 63 bits
MAX_ROUNDS = 100_000_000

Items = int | Iterable[Hashable]


def check_sizes(items: object, k: object) -> tuple[int, int]:
    count = whole_number(items, "the number of items", 1, MAX_ITEMS)
    picks = whole_number(k, "k", 1)
    if picks > count:
        raise ValueError(f"k must lie in 1..{count}, the number of items, not {picks}")
    return count, picks


def check_positive(value: float, name: str) -> None:
    if real_number(value, name) == 0:
        raise ValueError(f"{name} must be above 0")


def number_vector(values: Any, name: str) -> Floats:
    array = inputs.floats(values, name)
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must be a non-empty vector, but has shape {array.shape}")
    return np.ascontiguousarray(array)


def check_unit(values: Floats, name: str) -> Floats:
    if not (values.min() >= 0 and values.max() <= 1):  # NaN fails too
        place = np.argwhere(~((values >= 0) & (values <= 1)))[0]
        where = f"entry {place[0]}" if values.ndim == 1 else f"row {place[0]}, column {place[1]}"
        value = values[tuple(place)]
        raise ValueError(f"{name} must lie in [0, 1], but {where} is {'missing' if np.isnan(value) else value}")
    return values


def reward_table(rewards: Any, graph: Graph | None = None) -> tuple[Floats, Items]:
    """Rounds by items, and the items: a frame's column labels, or else their number."""
    values, rows, columns = inputs.table(rewards, "rewards")
    order = round_rows(graph, rows, len(values), "rewards")
    return check_unit(values, "rewards")[order], values.shape[1] if columns is None else columns


def round_rows(graph: Graph | None, labels: Any, rows: int, name: str) -> Ints | slice:
    """Which row each round is. Without a graph a round sees all rows above it, so a time index must rise."""
    if graph is not None:
        if len(check_graph(graph)) != rows:
            raise ValueError(f"the graph has {len(graph):,} rounds, but {name} has {rows:,}")
        return inputs.round_order(graph, labels, name)
    for rank in [] if labels is None else inputs.time_ranks(labels):
        if (step := np.diff(rank[rank >= 0]).min(initial=1)) <= 0:
            raise ValueError(
                f"the time index of {name} {'runs backwards' if step else 'repeats'}, so a round would see a later or "
                "simultaneous one; sort by time, and drop the index if the rows of one time come one after another"
            )
    return slice(None)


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
        self.ids: tuple[Hashable, ...] = tuple(inputs.entries(items, "items", MAX_ITEMS))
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

    def rewards(self, given: Any) -> Floats:
        """A reward in [0, 1] for each item: in order, or by id in a mapping or Series, where an absent item earns 0."""
        if not (hasattr(given, "items") and len(given) < len(self)):
            return check_unit(inputs.vector(given, "rewards", self.ids, "items"), "rewards")
        vector, numbers = np.zeros(len(self)), [self.number(item, "a rewarded item") for item, _ in given.items()]
        if len(set(numbers)) < len(numbers):
            raise ValueError("rewards names an item twice")
        vector[numbers] = inputs.floats([reward for _, reward in given.items()], "rewards")
        return check_unit(vector, "rewards")


def number_requests(requests: Any, items: Items | None, per_row: int = 1) -> tuple[Ints, Catalog]:
    """Each request's number in the catalog, which by default lists the ids as they first appear."""
    if len(getattr(requests, "shape", ())) > 1:
        raise ValueError("requests must have one dimension; a table of rewards goes to replay_rewards")
    trace = inputs.entries(requests, "requests", MAX_ROUNDS)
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


def number_contacts(contacts: Any, items: Items | None) -> tuple[Ints, Catalog]:
    """`number_requests` for pairs of ids, with a row for each contact."""
    labels, contacts = inputs.row_labels(contacts), inputs.as_pandas(contacts)
    if getattr(contacts, "ndim", 1) == 2:
        contacts = np.ma.asarray(contacts, dtype=object).tolist()
    ends: list[Hashable] = []
    for row, contact in enumerate(inputs.entries(contacts, "contacts", MAX_ROUNDS)):
        pair = list(contact) if isinstance(contact, Iterable) and not isinstance(contact, str | bytes) else []
        if len(pair) != 2 or pair[0] is pair[1] or (pair[0] == pair[1]) is True:
            raise ValueError(f"contact {row} must be a pair of different ids, not {contact!r}")
        ends += pair
    round_rows(None, labels, len(ends) // 2, "contacts")
    numbers, catalog = number_requests(ends, items, per_row=2)
    return numbers.reshape(-1, 2), catalog
