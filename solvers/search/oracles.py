"""The two hard separation problems of a general graph, posed as clique searches."""

import numpy as np

from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.networks.dag import topological_order
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search import cliques
from fgraph.solvers.search.bitsets import all_bits, bit_rows
from fgraph.solvers.search.cliques import CliqueGraph, Search
from fgraph.solvers.search.local_search import climb


class OrderOracle:
    """A set of rounds can be arranged as an order when it is a clique whose one-way edges have no cycle."""

    def __init__(self, sees: Lists) -> None:
        self._rounds, self._seen, self._viewer = len(sees), sees.members, sees.owners
        matrix = sees.matrix(len(sees))
        self._one_way = (matrix - matrix.T) > 0
        _, cycle = topological_order(Lists.rows_of(self._one_way))
        self._has_cycles = len(cycle) > 0

    def _graph(self, vertices: Ints, weights: Floats) -> CliqueGraph:
        count, vertex = self._rounds, np.argsort(vertices).astype(np.int32)
        seen, viewer = vertex[self._seen], vertex[self._viewer]
        forward, backward = bit_rows(seen, viewer, count, count), bit_rows(viewer, seen, count, count)
        nothing = np.zeros((count, 0), np.int64)
        one_way = forward & ~backward if self._has_cycles else nothing
        return CliqueGraph(forward | backward, one_way, nothing, weights[vertices], np.zeros(0))

    def _best_numbering(self, weights: Floats) -> tuple[Ints, CliqueGraph]:
        """Heaviest first suits unstructured graphs; time order colours banded ones almost perfectly."""
        numberings = np.argsort(-weights, kind="stable"), np.arange(self._rounds)
        options = [(vertices, self._graph(vertices, weights)) for vertices in numberings]
        bounds = [cliques.colouring_bound(graph) for _, graph in options]
        return options[int(bounds[1] < 0.9 * bounds[0] or bounds[1] <= bounds[0] <= 1.1 * bounds[1])]

    def greedy(self, weights: Floats) -> list[Ints]:
        """A heavy order around every round, as sets."""
        vertices, graph = self._best_numbering(weights)
        return [np.sort(vertices[clique]) for clique in cliques.greedy_cliques(graph, np.arange(self._rounds))]

    def heavier(self, weights: Floats, threshold: float, wanted: int, clock: Progress) -> Search:
        """Orders heavier than `threshold`, as sets, and a bound on the heaviest."""
        vertices, graph = self._best_numbering(weights)
        found = cliques.search(graph, threshold, wanted, clock)
        return Search([np.sort(vertices[clique]) for clique in found.cliques], found.bound)

    def arrange(self, rounds: Ints) -> Ints:
        """The set in an order in which each round sees all earlier ones."""
        within = self._one_way[rounds][:, rounds]
        return rounds[topological_order(Lists.rows_of(within))[0]]


class IndependentSetOracle:
    """Independent sets I that maximise gains(I) - prices(the rounds whose neighbourhood I meets)."""

    def __init__(self, sees: Lists, closed: bool) -> None:
        self._rounds, self._seen, self._viewer, self._closed = len(sees), sees.members, sees.owners, closed
        matrix = sees.matrix(len(sees))
        self._viewers, self._neighbours = Lists.rows_of(matrix.T.tocsr()), Lists.rows_of(matrix + matrix.T)

    def _net(self, gains: Floats, prices: Floats) -> Floats:
        """A round's own price moves into its gain: no other member of an independent set reaches it."""
        return np.where(gains > 0, gains - self._closed * prices, -np.inf)

    def nearby(self, starts: Lists, gains: Floats, prices: Floats, threshold: float) -> list[Ints]:
        """The local optima, from each of `starts`, whose profit is above `threshold`."""
        inside = starts.matrix(self._rounds).toarray() > 0
        profits = climb(inside, self._neighbours, self._viewers, self._net(gains, prices), np.array(prices))
        return [np.flatnonzero(row) for row in inside[profits > threshold]]

    def better(self, gains: Floats, prices: Floats, threshold: float, wanted: int, clock: Progress) -> Search:
        count, every = self._rounds, np.arange(self._rounds)
        # The search branches on the highest vertex first: the most expensive one, so that it prunes early.
        vertices = np.argsort(np.bincount(self._seen, prices[self._viewer], count) - gains, kind="stable")
        vertex = np.argsort(vertices)
        seen, viewer, own = vertex[self._seen], vertex[self._viewer], bit_rows(every, every, count, count)
        reach = bit_rows(seen, viewer, count, count)
        apart = ~(reach | bit_rows(viewer, seen, count, count) | own) & all_bits(count)
        net = self._net(gains, prices)[vertices]
        graph = CliqueGraph(apart, np.zeros((count, 0), np.int64), reach, net, prices[vertices])
        found = cliques.search(graph, threshold, wanted, clock)
        return Search([np.sort(vertices[clique]) for clique in found.cliques], found.bound)
