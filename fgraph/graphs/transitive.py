"""Transitive graphs, stored as networks, and arrival graphs, whose network is a timeline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph.graphs.base import MAX_EDGES, Graph, Labels, check_edge_count, too_many_edges
from fgraph.solvers.kernel import Bools, Floats, Ints, kernel
from fgraph.solvers.networks.network import Network
from fgraph.solvers.networks.spans import Spans
from fgraph.solvers.ragged import Lists, sums_by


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
        return super().visible_sum(values) if self.spans is None else self.spans.sums(values)[self.starts]

    def viewer_sum(self, values: Floats) -> Floats:
        return super().viewer_sum(values) if self.spans is None else self.spans.spread(self.starts, values)

    def visible_max(self, values: Floats) -> Floats:
        network, greatest = self.network, np.full(self.network.nodes, -np.inf)
        _carry_greatest(network.leaving.members, network.tail, network.head, np.array(values, float), greatest)
        return greatest[self.starts]

    def visible_lists(self, rounds: Ints) -> Lists:
        # A round's depth is a lower bound on what it sees, so most oversized requests end here.
        check_edge_count(self.network.before(np.ones(len(self)))[self.starts[rounds]].sum())
        lists = self.network.ancestors(rounds, MAX_EDGES)
        if lists is None:
            raise too_many_edges()
        return lists

    def _sees(self, later: Ints, earlier: Ints) -> Bools:
        return self.network.reaches(self.ends[earlier], self.starts[later])

    def are_orders(self, orders: Lists) -> bool:
        follows = np.diff(orders.owners) == 0
        return bool(self._sees(orders.members[1:][follows], orders.members[:-1][follows]).all())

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
        nodes = self.network.nodes
        return int(np.cumsum(np.bincount(self.starts, minlength=nodes) - np.bincount(self.ends)).max())

    @cached_property
    def _arrivals(self) -> Lists:
        return Lists.grouping(self.ends, self.network.nodes)

    def visible_lists(self, rounds: Ints) -> Lists:
        counts = self._arrivals.offsets[self.starts[rounds] + 1]
        check_edge_count(counts.sum())
        prefixes = Lists.ranges(np.zeros_like(counts), counts)
        return Lists(self._arrivals.members[prefixes.members], prefixes.offsets)

    def _sees(self, later: Ints, earlier: Ints) -> Bools:
        return self.ends[earlier] <= self.starts[later]

    def visible_sum(self, values: Floats) -> Floats:
        arriving = np.zeros((self.network.nodes, *values.shape[1:]))
        np.add.at(arriving, self.ends, values)
        return np.cumsum(arriving, axis=0)[self.starts]

    def viewer_sum(self, values: Floats) -> Floats:
        starting = sums_by(self.starts, values, self.network.nodes)
        return np.cumsum(starting[::-1])[::-1][self.ends]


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


@kernel
def _carry_greatest(arcs: Ints, tail: Ints, head: Ints, values: Floats, greatest: Floats) -> None:
    for arc in arcs:
        own = values[arc] if arc < len(values) else -np.inf
        greatest[head[arc]] = max(greatest[head[arc]], greatest[tail[arc]], own)
