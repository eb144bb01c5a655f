"""Graphs made by putting a whole graph in the place of each round of another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph.graphs.base import Graph, NestedGraph, check_edge_count, check_rounds
from fgraph.graphs.rows import assembled, renamed
from fgraph.graphs.transitive import TransitiveGraph, graph_of_network
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.ragged import Lists


@dataclass(frozen=True, eq=False, repr=False)
class CompositeGraph(NestedGraph):
    """Round i of `outer` is replaced by parts[i], whose round j is round rounds[i][j] of the whole.

    A round sees what it sees in its part, and all of each part that its own part sees in `outer`. Parts that are one
    object are stored once and handled together: parts[i] is `shapes[shape_of[i]]`.
    """

    outer: Graph
    parts: Sequence[Graph]
    rounds: Lists

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", tuple(self.parts))
        object.__setattr__(self, "rounds", self.rounds.checked(check_rounds(len(self))))
        if not all(isinstance(graph, Graph) for graph in (self.outer, *self.shapes)):
            raise TypeError("the outer graph and the parts must be feedback graphs")
        sizes = np.array([len(shape) for shape in self.shapes], np.int64)[self.shape_of]
        if len(sizes) != len(self.outer) or not np.array_equal(sizes, self.rounds.sizes):
            raise ValueError("each round of the outer graph needs a part, and a list of as many rounds as that has")
        if np.bincount(self.rounds.members).max() > 1:
            raise ValueError("each round must lie in exactly one part")
        super().__post_init__()

    def __len__(self) -> int:
        return len(self.rounds.members)

    @cached_property
    def shapes(self) -> tuple[Graph, ...]:
        return tuple({id(part): part for part in self.parts}.values())

    @cached_property
    def shape_of(self) -> Ints:
        number = {id(shape): i for i, shape in enumerate(self.shapes)}
        return np.fromiter(map(number.__getitem__, map(id, self.parts)), np.int32, len(self.parts))

    @cached_property
    def places(self) -> Ints:
        """Two rows: each round's part, and its number within that part."""
        places, owners = np.empty((2, len(self)), np.int32), self.rounds.owners
        places[:, self.rounds.members] = owners, np.arange(len(self)) - self.rounds.offsets[owners]
        return places

    @cached_property
    def playing_order(self) -> Ints | None:
        order = self.outer.playing_order
        if order is None or any(shape.playing_order is None for shape in self.shapes):
            return None
        inner = Lists.of([shape.playing_order for shape in self.shapes]).take(self.shape_of[order])
        return self._in_whole(inner, order).members

    def visible_lists(self, rounds: Ints) -> Lists:
        check_edge_count(self.visible_counts[rounds].sum())
        part, local = self.places[:, rounds]
        blocks = self.outer.visible_lists(part)
        outside = self.rounds.take(blocks.members)
        pieces: list[tuple[Any, Lists]] = [(slice(None), Lists(outside.members, outside.offsets[blocks.offsets]))]
        for shape, rows in self._by_shape(part):
            pieces.append((rows, self._in_whole(shape.visible_lists(local[rows]), part[rows])))
        return assembled(len(rounds), pieces)

    def are_orders(self, orders: Lists) -> bool:
        part, local = self.places[:, orders.members]
        # A visit is what one order holds of one part.
        keys = orders.owners.astype(np.int64) * len(self.parts) + part
        entries = np.argsort(keys, kind="stable")
        edges = np.append(np.flatnonzero(np.diff(keys[entries], prepend=-1)), len(keys))
        visits, (order, part) = Lists.sized(entries, np.diff(edges)), divmod(keys[entries[edges[:-1]]], len(self.parts))
        inside = renamed(visits, local)
        if not all(shape.are_orders(inside.take(rows)) for shape, rows in self._by_shape(part)):
            return False
        by_start = np.argsort(entries[edges[:-1]])
        begins, ends, part = entries[edges[:-1]][by_start], entries[edges[1:] - 1][by_start], part[by_start]
        if not self.outer.are_orders(Lists.sized(part, np.bincount(order, minlength=len(orders)))):
            return False
        # Where two visits interleave, the earlier part must also see the later.
        following = np.arange(1, len(part) + 1)
        overlapping = Lists.ranges(following, np.searchsorted(begins, ends, "right") - following)
        return self.outer.has_edges(part[overlapping.members], part[overlapping.owners])

    def are_independent(self, rounds: Ints, sets: Ints) -> bool:
        part, local = self.places[:, rounds]
        if not self.outer.are_independent(part, sets):
            return False
        entries = Lists.grouping(part, len(self.parts))
        for shape, parts, _ in self.copies():
            # The copies of a small part are checked at once, each with sets of its own.
            for batch in [parts] if len(shape) < 1000 else parts[:, None]:
                chosen = entries.take(batch)
                numbers = chosen.owners * (int(sets.max(initial=0)) + np.int64(1)) + sets[chosen.members]
                if not shape.are_independent(local[chosen.members], np.unique(numbers, return_inverse=True)[1]):
                    return False
        return True

    def _combined(self, query: str, join: np.ufunc, nothing: float, values: Floats) -> Floats:
        """The outer graph's answer on the parts' totals, joined to each part's own. Copies go in as columns."""
        columns = np.asarray(values, float).reshape(len(self), -1)
        totals = join.reduceat(columns[self.rounds.members], self.rounds.offsets[:-1])
        answers = getattr(self.outer, query)(totals)[self.places[0]]
        for shape, _, copies in self.copies():
            rounds = copies.T
            inner = getattr(shape, query)(columns[rounds].reshape(len(shape), -1))
            answers[rounds] = join(answers[rounds], inner.reshape(*rounds.shape, -1))
        return answers.reshape(values.shape)

    def copies(self) -> Iterator[tuple[Graph, Ints, Ints]]:
        """Each distinct part, the outer rounds that it replaces, and a row of this graph's rounds for each of those."""
        for shape, parts in self._by_shape(np.arange(len(self.parts))):
            yield shape, parts, self.rounds.take(parts).members.reshape(len(parts), -1)

    def _by_shape(self, parts: Ints) -> list[tuple[Graph, Ints]]:
        """Each shape among these parts, and the positions at which it stands."""
        shapes = self.shape_of[parts]
        order = np.argsort(shapes, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1) if len(parts) else []
        return [(self.shapes[shapes[rows[0]]], rows) for rows in groups]

    def _in_whole(self, lists: Lists, parts: Ints) -> Lists:
        """List i, of rounds of parts[i], in the numbers of the whole graph."""
        entries = lists.members + np.repeat(self.rounds.offsets[parts], lists.sizes)
        return Lists(self.rounds.members[entries], lists.offsets)

    def _induced(self, rounds: Ints) -> Graph:
        part, local = self.places[:, rounds]
        order, (present, sizes) = np.lexsort((local, part)), np.unique(part, return_counts=True)
        groups = Lists.sized(order, sizes)
        parts = [self.parts[i] for i in present.tolist()]
        for i in np.flatnonzero(sizes < self.rounds.offsets[present + 1] - self.rounds.offsets[present]).tolist():
            parts[i] = parts[i].induced(local[groups[i]])
        return composite_graph(self.outer.induced(present), parts, groups)

    def structure(self) -> tuple[Any, ...]:
        nested = [(graph.form, *graph.structure()) for graph in (self.outer, *self.shapes)]
        return self.rounds.members, self.shape_of, *(each for one in nested for each in (len(one), *one))


def composite_graph(outer: Graph, parts: Sequence[Graph], rounds: Lists | None = None) -> Graph:
    """A `CompositeGraph`, unless it is a partial order or one of its own graphs. By default rounds go part by part."""
    if rounds is None:
        sizes = np.fromiter(map(len, parts), np.int64, len(parts))
        count = check_rounds(sizes.sum())
        if len(outer) not in (1, count) and (order := _partial_order(outer, parts)) is not None:
            return order
        rounds = Lists.sized(np.arange(count, dtype=np.int32), sizes)
    graph = CompositeGraph(outer, parts, rounds)
    position = graph.rounds.offsets[graph.places[0]] + graph.places[1]
    if len(outer) in (1, len(graph)):
        return (parts[0] if len(outer) == 1 else outer).labelled(None).induced(position)
    return graph if (order := _partial_order(outer, parts)) is None else order.induced(position)


def _partial_order(outer: Graph, parts: Sequence[Graph]) -> Graph | None:
    """The composition with its rounds part by part, if every graph in it is transitive."""
    networks = [graph.network for graph in (outer, *parts) if isinstance(graph, TransitiveGraph)]
    return graph_of_network(networks[0].substitute(networks[1:])) if len(networks) > len(parts) else None
