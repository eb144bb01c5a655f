"""Graphs in which each loss is visible for one stretch of time: recall with delay, and logs whose data expires."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph.graphs.base import MAX_EDGES, Graph, Labels, as_columns, check_edge_count, check_rounds
from fgraph.graphs.transitive import arrival_graph, graph_of_network, partial_order_of
from fgraph.graphs.window import window_graph
from fgraph.solvers.kernel import Bools, Floats, Ints, kernel
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists, index_array, inverse
from fgraph.solvers.segments import sums_around, sums_in
from fgraph.solvers.tournament import tournament


@dataclass(frozen=True, eq=False, repr=False)
class ExpiringGraph(Graph):
    """Round t is played at turn[t], and sees s when first_viewer[s] <= turn[t] <= last_viewer[s].

    `turn` is a permutation, and turn[s] < first_viewer[s]. A loss that is never seen has the stretch T .. T - 1.
    Sums go through a segment tree on the turns, in O(T log T). Nothing is subtracted, so a hidden round cannot change
    a result even by rounding.
    """

    turn: Ints
    first_viewer: Ints
    last_viewer: Ints

    def __post_init__(self) -> None:
        rounds = check_rounds(len(self.turn))
        for name, bound in (("turn", rounds), ("first_viewer", rounds + 1), ("last_viewer", rounds)):
            object.__setattr__(self, name, index_array(getattr(self, name), name, bound))
        if not len(self.first_viewer) == len(self.last_viewer) == rounds or not np.bincount(self.turn).max() == 1:
            raise ValueError("each round needs a turn of its own, a first viewer and a last viewer")
        if (self.first_viewer <= self.turn).any():
            raise ValueError("a round's first viewer must come after it")
        never = self.unseen
        self.first_viewer[never], self.last_viewer[never] = rounds, rounds - 1
        super().__post_init__()

    def __len__(self) -> int:
        return len(self.turn)

    @cached_property
    def playing_order(self) -> Ints:
        return inverse(self.turn)

    @property
    def unseen(self) -> Bools:
        return self.first_viewer > self.last_viewer

    @cached_property
    def visible_counts(self) -> Ints:
        changes = np.bincount(self.first_viewer, minlength=len(self) + 1)
        changes -= np.bincount(self.last_viewer + 1, minlength=len(self) + 1)
        return np.cumsum(changes, dtype=np.int32)[self.turn]

    @cached_property
    def _index(self) -> tuple[Ints, Floats]:
        """The rounds by first viewer, and over them a binary tree of the latest last viewer."""
        arrivals = Lists.grouping(self.first_viewer, len(self) + 1).members
        return arrivals, tournament(self.last_viewer[arrivals])

    def visible_lists(self, rounds: Ints) -> Lists:
        counts, (arrivals, latest) = self.visible_counts[rounds], self._index
        check_edge_count(counts.sum())
        lists = Lists.sized(np.empty(counts.sum(), np.int32), counts)
        _list_unexpired(arrivals, latest, self.turn[rounds], lists.offsets, lists.members)
        return lists

    def are_orders(self, orders: Lists) -> bool:
        owners, turns = orders.owners, self.turn[orders.members]
        followed = np.flatnonzero(owners[1:] == owners[:-1])
        seen, final_turn = orders.members[followed], turns[orders.offsets[owners[followed] + 1] - 1]
        return bool(((self.first_viewer[seen] <= turns[followed + 1]) & (final_turn <= self.last_viewer[seen])).all())

    @cached_property
    def _runs(self) -> Lists:
        return Lists.sized(np.column_stack([self.first_viewer, self.last_viewer + 1]).ravel(), np.full(len(self), 2))

    def visible_sum(self, values: Floats) -> Floats:
        return sums_around(self._runs, self.turn, as_columns(values, len(self))).reshape(values.shape)

    def visible_max(self, values: Floats) -> Floats:
        return sums_around(self._runs, self.turn, as_columns(values, len(self)), greatest=True).reshape(values.shape)

    def viewer_sum(self, values: Floats) -> Floats:
        return sums_in(self._runs, self.turn, as_columns(values, len(self))).reshape(values.shape)

    def stretches(self) -> tuple[Ints, Ints, Ints]:
        return self.turn, self.first_viewer, self.last_viewer

    def structure(self) -> tuple[Any, ...]:
        return self.stretches()


def expiring_graph(turn: Ints, first_viewer: Ints, last_viewer: Ints, labels: Labels = None) -> Graph:
    """An `ExpiringGraph`, unless it is an arrival graph, a window or a partial order. Viewers may lie beyond T."""
    rounds = len(turn)
    first, last = np.minimum(first_viewer, rounds), np.minimum(last_viewer, rounds - 1)
    never = first > last
    first[never], last[never] = rounds, rounds - 1
    if (last == rounds - 1).all():
        return arrival_graph(turn, first, labels)
    memory, numbers = int((last - turn).max()), np.arange(rounds)
    if (first == turn + 1).all() and (last == np.minimum(turn + memory, rounds - 1)).all():
        if np.array_equal(turn, numbers):
            return window_graph(rounds, memory, 0, labels)
        if np.array_equal(turn, numbers[::-1]):
            return window_graph(rounds, 0, memory, labels)
    graph = ExpiringGraph(turn, first, last, labels=labels)
    return _partial_order(graph) or graph


def graph_of_stretches(time: Ints, first: Ints, last: Ints, labels: Labels = None) -> Graph:
    """The graph in which t sees s when first[s] <= time[t] <= last[s], given that time[s] < first[s]."""
    order = np.argsort(time, kind="stable")
    times, turn = time[order], inverse(order)
    return expiring_graph(turn, np.searchsorted(times, first), np.searchsorted(times, last, "right") - 1, labels)


def _partial_order(graph: ExpiringGraph) -> Graph | None:
    """The graph as a network, if it is transitive: no loss outlasts one that its round saw."""
    seen, rounds = ~graph.unseen, len(graph)
    expiry = np.where(seen, graph.last_viewer, -1)
    # The first viewer alone refutes nearly every graph, at a fraction of the cost.
    if (expiry[graph.playing_order[graph.first_viewer[seen]]] > expiry[seen]).any():
        return None
    if (-graph.visible_max(-expiry.astype(float)) < expiry).any():
        return None
    opens, opener = np.unique(graph.first_viewer[seen], return_inverse=True)
    closes = np.zeros(len(opens), np.int32)
    closes[opener] = expiry[seen]
    continues = closes[:-1] == closes[1:]
    if (closes[opener] != expiry[seen]).any() or not (continues | (closes[:-1] < opens[1:])).all():
        return partial_order_of(graph.edge_lists(), graph.labels) if graph.edge_count <= MAX_EDGES else None
    # Sessions that do not overlap are timelines side by side, with a node for each arrival.
    node, sink = np.arange(1, len(opens) + 1), len(opens) + 1
    latest = np.searchsorted(opens, graph.turn, "right")
    starts, ends = np.where(graph.turn <= closes[latest - 1], latest, 0), np.full(rounds, sink)
    ends[seen] = opener + 1
    onward = np.where(np.append(continues, False), node + 1, sink)
    return graph_of_network(Network(np.append(starts, node), np.append(ends, onward), rounds, sink + 1), graph.labels)


@kernel
def _list_unexpired(arrivals: Ints, latest: Floats, turns: Ints, offsets: Ints, members: Ints) -> None:
    """Walk the tree from the left, past subtrees that have expired. The first leaves reached have all arrived."""
    leaves = len(latest) // 2
    for query in range(len(turns)):
        vertex, count = 1, offsets[query]
        while count < offsets[query + 1]:
            if latest[vertex] >= turns[query]:
                if vertex < leaves:
                    vertex *= 2
                    continue
                members[count] = arrivals[vertex - leaves]
                count += 1
            vertex += 1
            while not vertex & 1:
                vertex >>= 1
