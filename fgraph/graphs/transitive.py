"""Transitive graphs, stored as networks, and arrival graphs, whose network is a timeline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph.graphs.base import MAX_EDGES, Graph, Labels, as_columns, check_edge_count, too_many_edges
from fgraph.graphs.rows import prefixes, within
from fgraph.solvers.kernel import Bools, Floats, Ints, lean_kernel
from fgraph.solvers.networks import dag
from fgraph.solvers.networks.network import Network
from fgraph.solvers.networks.spans import Spans
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists, inverse
from fgraph.solvers.segments import sums_around, sums_in

MAX_CHAIN_WORK = 2_000_000_000  # chains times arcs


@dataclass(frozen=True, eq=False, repr=False)
class TransitiveGraph(Graph):
    """A partial order on the rounds. Its orders are the source-sink paths of `network`."""

    network: Network

    def __len__(self) -> int:
        return self.network.rounds

    @property
    def kind(self) -> str:
        return "transitive"

    @property
    def starts(self) -> Ints:
        """The node at which each round is played."""
        return self.network.tail[: len(self)]

    @property
    def ends(self) -> Ints:
        """The node at which each round's loss arrives."""
        return self.network.head[: len(self)]

    @property
    def playing_order(self) -> Ints:
        arcs = self.network.leaving.members
        return arcs[arcs < len(self)]

    @property
    def unseen(self) -> Bools:
        return self.network.after(np.ones(len(self)))[self.ends] == 0

    @cached_property
    def spans(self) -> Spans | None:
        return Spans.of(self.network, MAX_EDGES // 2)

    def visible_sum(self, values: Floats) -> Floats:
        if self.spans is None:
            return self._sum_by_chains(values, of_viewers=False)
        sums = sums_in(self.spans.ends, self.spans.position, as_columns(values, len(self)))
        return sums[self.starts].reshape(values.shape)

    def viewer_sum(self, values: Floats) -> Floats:
        if self.spans is None:
            return self._sum_by_chains(values, of_viewers=True)
        per_node = self._per_node(self.starts, as_columns(values, len(self)))
        return sums_around(self.spans.ends, self.spans.position, per_node).reshape(values.shape)

    def _per_node(self, nodes: Ints, values: Floats) -> Floats:
        sums = np.zeros((self.network.nodes, *values.shape[1:]))
        np.add.at(sums, nodes, values)
        return sums

    def _sum_by_chains(self, values: Floats, of_viewers: bool) -> Floats:
        """Split the rounds into chains. A round sees a prefix of each, whose length is a longest path."""
        network, sums, left = self.network, np.zeros(values.shape), np.ones(len(self))
        affordable = MAX_CHAIN_WORK // network.arcs
        with Progress("visible sums", len(self)) as clock:
            while left.any():
                path = network.heaviest_path(left)
                chain, affordable = path[left[path] > 0], affordable - 1
                if left.sum() > affordable * len(chain):  # later chains are no longer than this one
                    return super().viewer_sum(values) if of_viewers else super().visible_sum(values)
                left[chain], on_chain = 0, np.bincount(chain, minlength=len(self)).astype(float)
                counts = network.after(on_chain)[self.ends] if of_viewers else network.before(on_chain)[self.starts]
                running = np.cumsum(np.insert(values[chain[::-1] if of_viewers else chain], 0, 0, axis=0), axis=0)
                sums += running[counts.astype(np.int64)]
                clock.tick(len(chain))
        return sums

    def visible_max(self, values: Floats) -> Floats:
        network, columns = self.network, as_columns(values, len(self))
        greatest = np.full((network.nodes, columns.shape[1]), -np.inf)
        _carry_greatest(network.leaving.members, network.tail, network.head, columns, greatest)
        return greatest[self.starts].reshape(values.shape)

    def visible_lists(self, rounds: Ints) -> Lists:
        # A round's depth is a lower bound on what it sees, so most oversized requests end here.
        check_edge_count(self.network.before(np.ones(len(self)))[self.starts[rounds]].sum())
        lists = self.network.ancestors(rounds, MAX_EDGES)
        if lists is None:
            raise too_many_edges()
        return lists

    def are_orders(self, orders: Lists) -> bool:
        follows = np.diff(orders.owners) == 0
        earlier, later = orders.members[:-1][follows], orders.members[1:][follows]
        return bool(self.network.reaches(self.ends[earlier], self.starts[later]).all())

    def are_independent(self, rounds: Ints, sets: Ints) -> bool:
        """Sets whose numbers rise along every edge need no other check."""
        least, greatest = np.full(len(self), np.inf), np.full(len(self), -np.inf)
        np.minimum.at(least, rounds, sets.astype(float))
        np.maximum.at(greatest, rounds, sets.astype(float))
        return bool((self.visible_max(greatest) < least).all()) or super().are_independent(rounds, sets)

    def _induced(self, rounds: Ints) -> Graph:
        if len(rounds) * len(self) <= MAX_EDGES // 10:
            return partial_order_of(within(self.visible_lists(rounds), rounds, len(self)))  # type: ignore[return-value]
        network = self.network  # the other rounds stay as free arcs
        arcs = np.append(rounds, np.delete(np.arange(network.arcs), rounds))
        return graph_of_network(Network(network.tail[arcs], network.head[arcs], len(rounds), network.nodes))

    def structure(self) -> tuple[Any, ...]:
        return self.network.rounds, self.network.tail, self.network.head


@dataclass(frozen=True, eq=False, repr=False)
class ArrivalGraph(TransitiveGraph):
    """A graph in which a loss, once it has arrived, is seen by every later round: delays, batches, event logs.

    The network is a timeline, so t sees s exactly when ends[s] <= starts[t].
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        free_tails, free_heads = self.network.tail[len(self) :], self.network.head[len(self) :]
        if not np.array_equal(free_tails, np.arange(self.network.nodes - 1)) or (free_heads != free_tails + 1).any():
            raise ValueError("a timeline's free arcs must join each node to the next")
        if not np.bincount(self.starts, minlength=self.network.nodes - 1).all():
            raise ValueError("a round must start at every node of a timeline but the last")

    @property
    def kind(self) -> str:
        return "arrival"

    @property
    def unseen(self) -> Bools:
        return self.ends == self.network.nodes - 1

    @property
    def backlog(self) -> int:
        """The most rounds that have started and not arrived at one moment."""
        return int(self.most_pending(np.ones(len(self))))

    def most_pending(self, weights: Floats) -> float:
        return float((self._per_node(self.starts, weights) - self._per_node(self.ends, weights)).cumsum().max())

    @cached_property
    def _arrivals(self) -> Lists:
        return Lists.grouping(self.ends, self.network.nodes)

    def visible_lists(self, rounds: Ints) -> Lists:
        counts = self._arrivals.offsets[self.starts[rounds] + 1]
        check_edge_count(counts.sum())
        return prefixes(self._arrivals.members, counts)

    def are_orders(self, orders: Lists) -> bool:
        return _each_arrives_in_time(orders.members, orders.offsets, self.starts, self.ends)

    def visible_sum(self, values: Floats) -> Floats:
        return self._per_node(self.ends, values).cumsum(axis=0).take(self.starts, axis=0)

    def viewer_sum(self, values: Floats) -> Floats:
        return self._per_node(self.starts, values)[::-1].cumsum(axis=0)[::-1].take(self.ends, axis=0)

    def stretches(self) -> tuple[Ints, Ints, Ints]:
        starting = Lists.grouping(self.starts, self.network.nodes)
        return inverse(starting.members), starting.offsets[self.ends], np.full(len(self), len(self) - 1, np.int32)

    def _induced(self, rounds: Ints) -> Graph:
        return graph_of_times(self.starts[rounds], self.ends[rounds])


def arrival_graph(turn: Ints, first_viewer: Ints, labels: Labels = None) -> ArrivalGraph:
    """Round t is played at turn[t] in 0..T-1, and is seen from turn first_viewer[t] on (T: never)."""
    opens_node = np.zeros(len(turn) + 1, np.int32)
    opens_node[first_viewer] = 1
    node = np.cumsum(opens_node, dtype=np.int32)
    chain = np.arange(node[-1], dtype=np.int32)
    tail, head = np.concatenate([node[turn], chain]), np.concatenate([node[first_viewer], chain + 1])
    return ArrivalGraph(Network(tail, head, len(turn), len(chain) + 1), labels=labels)


def graph_of_times(start: Any, end: Any, labels: Labels = None) -> ArrivalGraph:
    """The graph in which t sees s when end[s] <= start[t], given that every end is after its start."""
    started = np.sort(start)
    return arrival_graph(np.searchsorted(started, start), np.searchsorted(started, end), labels)


def graph_of_network(network: Network, labels: Labels = None) -> TransitiveGraph:
    """An arrival graph if the network's nodes form one chain, and a plain transitive graph otherwise."""
    steps = network.tail[network.head == network.tail + 1]
    if np.bincount(steps, minlength=network.nodes - 1).all():
        return graph_of_times(network.tail[: network.rounds], network.head[: network.rounds], labels)
    return TransitiveGraph(network, labels=labels)


def partial_order_of(sees: Lists, labels: Labels = None) -> TransitiveGraph | None:
    """The graph in which t sees the distinct rounds sees[t], or None if that is not transitive and acyclic."""
    rounds, counts = len(sees), sees.sizes
    # In a partial order a round sees more than any that it sees. If the visible sets are nested, that is a clock.
    first_seen = np.full(rounds, rounds, counts.dtype)
    np.minimum.at(first_seen, sees.members, np.repeat(counts, counts))
    if (first_seen <= counts).any():
        return None
    nested = graph_of_times(counts, first_seen, labels)
    if np.array_equal(nested.visible_counts, counts):
        return nested
    order, _ = dag.topological_order(sees)
    hasse = dag.covering_edges(dag.ranked(sees, order))
    return None if hasse is None else graph_of_network(dag.network_of(hasse, order), labels)


@lean_kernel
def _each_arrives_in_time(members: Ints, offsets: Ints, starts: Ints, ends: Ints) -> bool:
    for order in range(len(offsets) - 1):
        for entry in range(offsets[order] + 1, offsets[order + 1]):
            if ends[members[entry - 1]] > starts[members[entry]]:
                return False
    return True


@lean_kernel
def _carry_greatest(arcs: Ints, tail: Ints, head: Ints, values: Floats, greatest: Floats) -> None:
    for arc in arcs:
        for k in range(values.shape[1]):
            own = values[arc, k] if arc < len(values) else -np.inf
            greatest[head[arc], k] = max(greatest[head[arc], k], greatest[tail[arc], k], own)
