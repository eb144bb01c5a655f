"""The pricing problem of the independent-set program, posed as a clique search."""

import numpy as np

from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists, inverse
from fgraph.solvers.search import cliques
from fgraph.solvers.search.bitsets import bit_rows
from fgraph.solvers.search.cliques import CliqueGraph, Cliques
from fgraph.solvers.search.local_search import climb


class IndependentSetOracle:
    """Independent sets I that maximise gains(I) - prices(the rounds whose neighbourhood I meets)."""

    def __init__(self, sees: Lists, closed: bool) -> None:
        self._rounds, self._seen, self._viewer, self._closed = len(sees), sees.members, sees.owners, closed
        matrix = sees.matrix(len(sees))
        self._viewers, self._neighbours = Lists.rows_of(matrix.T.tocsr()), Lists.rows_of(matrix + matrix.T)

    def _net(self, gains: Floats, prices: Floats) -> Floats:
        """A round's own price moves into its gain: no other member of an independent set reaches it."""
        return np.where(gains > 0, gains - self._closed * prices, -np.inf)

    def nearby(self, starts: Lists, gains: Floats, prices: Floats, threshold: float, clock: Progress) -> list[Ints]:
        """The local optima, from each of `starts`, whose profit is above `threshold`."""
        found: list[Ints] = []
        inside, net = starts.matrix(self._rounds).toarray() > 0, self._net(gains, prices)
        at_once = 1 + 20_000_000 // (len(self._neighbours.members) + self._rounds)
        for first in range(0, len(inside), at_once):
            rows = inside[first : first + at_once]
            profits = climb(rows, first, self._neighbours, self._viewers, net, np.array(prices))
            found += [np.flatnonzero(row) for row in rows[profits > threshold]]
            if clock.expired:
                break
        return found

    def better(self, gains: Floats, prices: Floats, threshold: float, wanted: int, clock: Progress) -> Cliques:
        count = self._rounds
        # The search branches on the highest vertex first: the most expensive one, so that it prunes early.
        vertices = np.argsort(np.bincount(self._seen, prices[self._viewer], count) - gains, kind="stable")
        vertex, reach = inverse(vertices), np.zeros((count, count), bool)
        reach[vertex[self._seen], vertex[self._viewer]] = True
        apart, net = bit_rows(~(reach | reach.T | np.eye(count, dtype=bool))), self._net(gains, prices)[vertices]
        graph = CliqueGraph(apart, np.zeros((count, 0), np.int64), bit_rows(reach), net, prices[vertices])
        found = cliques.search(graph, threshold, wanted, clock)
        return Cliques([np.sort(vertices[clique]) for clique in found.cliques], found.bound)
