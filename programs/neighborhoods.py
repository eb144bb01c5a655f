"""The constraints of the lower-bound program, and the proof that any solution and any prices give."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from fgraph._checks import one_of
from fgraph.graphs.base import Graph
from fgraph.programs.covers import cover_value, shares_of
from fgraph.solvers.interior.method import Point, SqrtProgram, maximize
from fgraph.solvers.interior.newton import fills_in
from fgraph.solvers.interior.packing import packing_program
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.proof import Proof, Trend
from fgraph.solvers.ragged import Lists, first_twins
from fgraph.solvers.search.descent import Descent

LowerProof = Proof[Floats, Floats]  # epsilon, and the prices
Reading = Callable[[Point], tuple[Floats, Floats]]  # from an iterate to x = eps^2 and the prices, up to scale


def is_closed(neighborhood: str) -> bool:
    return one_of(neighborhood, "neighborhood", ("closed", "open")) == "closed"


def counted_rounds(graph: Graph, closed: bool) -> Bools:
    """The rounds that some neighbourhood holds. Each of the others simply takes its cap, 1."""
    return np.ones(len(graph), bool) if closed else ~graph.unseen


def priced_value(total_price: float, gains: Floats, weights: Floats, counted: Bools) -> float:
    """Cauchy-Schwarz: sum c sqrt(x) <= sqrt(sum gain x * sum c^2 / gain), and the first sum is at most the price."""
    return float(weights[~counted].sum()) + math.sqrt(total_price) * cover_value(gains, weights * counted)


class Neighborhoods:
    """The constraints, evaluated by the graph's own sums. Those of the `binding` rounds imply all others."""

    def __init__(self, graph: Graph, closed: bool, weights: Floats, binding: Ints | None = None) -> None:
        self.graph, self.closed, self.weights, self.counted = graph, closed, weights, counted_rounds(graph, closed)
        self.binding = np.arange(len(graph)) if binding is None else binding

    def load(self, x: Floats) -> float:
        return float((self._visible(x) + self.closed * x[self.binding]).max())

    def gains(self, prices: Floats) -> Floats:
        """The total price of the neighbourhoods that hold each round."""
        return self._viewers(prices) + self.closed * prices

    def priced(self, prices: Floats) -> float:
        return priced_value(prices.sum(), self.gains(prices), self.weights, self.counted)

    def proof(self, x: Floats, prices: Floats) -> LowerProof:
        x = x * self.counted
        epsilon = np.where(self.counted, np.sqrt(x / (self.load(x) or 1.0)), 1.0)
        upper = self.priced(prices := shares_of(prices))
        return Proof(min(float(np.sum(self.weights * epsilon)), upper), upper, epsilon, prices)

    def maximize(self, program: SqrtProgram, read: Reading, tol: float, clock: Progress) -> LowerProof:
        return maximize(program, lambda point: self.proof(*read(point)), tol, clock)

    def _visible(self, x: Floats) -> Floats:
        return self.graph.visible_sum(x)[self.binding]

    def _viewers(self, prices: Floats) -> Floats:
        return self.graph.viewer_sum(prices)


class ListedNeighborhoods(Neighborhoods):
    """Binding rounds with equal `views` see the same. Binding round i sees the rounds in row `row[i]` of `matrix`."""

    def __init__(self, graph: Graph, closed: bool, weights: Floats, binding: Ints, views: Ints) -> None:
        super().__init__(graph, closed, weights, binding)
        _, first, self.row = np.unique(views, return_index=True, return_inverse=True)
        self.leaders = binding[first]
        self.matrix = graph.matrix(self.leaders)

    def _visible(self, x: Floats) -> Floats:
        return (self.matrix @ x)[self.row]

    def _viewers(self, prices: Floats) -> Floats:
        if np.count_nonzero(prices) > np.count_nonzero(prices[self.binding]):
            return super()._viewers(prices)
        return self.matrix.T @ np.bincount(self.row, prices[self.binding])

    def solve(self, tol: float, clock: Progress) -> LowerProof:
        """Twins are merged. The rounds that lie in the same neighbourhoods split one variable in proportion to c^2.
        The unseen rounds that share a view each take the whole of their leader's, so their weights add."""
        rounds, binding, row = len(self.graph), self.binding, self.row
        own = scipy.sparse.eye_array(rounds, format="csr")[self.leaders]
        matrix = scipy.sparse.csr_array(self.matrix + own if self.closed else self.matrix)
        stands_for = np.arange(rounds)
        stands_for[binding] = self.leaders[row]
        joint = np.bincount(stands_for, self.weights, rounds)
        holders = Lists.rows_of(matrix)
        twin = first_twins(holders.members, holders.owners, rounds)
        variables = np.unique(twin[holders.members])
        variable_share, price_share = portions(joint**2, twin), portions(self.weights[binding], row)

        def read(point: Point) -> tuple[Floats, Floats]:
            merged, prices = np.zeros((2, rounds))
            merged[variables] = point.slacks[: len(variables)]
            prices[binding] = point.multipliers[len(variables) :][row] * price_share
            return (merged[twin] * variable_share)[stands_for], prices

        weights = np.sqrt(np.bincount(twin, joint**2, rounds)[variables])
        program, best = packing_program(matrix := matrix[:, variables], weights), None
        if fills_in(program.rows):
            best = self._descend(Lists.rows_of(matrix), weights, read, tol, clock)
            if best.gap <= tol or clock.expired:
                return best
        return self.maximize(program, read, tol, clock).tightened(best)

    def _descend(self, sets: Lists, weights: Floats, read: Reading, tol: float, clock: Progress) -> LowerProof:
        """The descent on covers, with the neighbourhoods for orders, for as long as it converges well.

        Under a time limit, any progress is worth more than a factorisation that may not finish.
        """
        filled, trend, best = np.flatnonzero(sets.sizes), Trend(40), None
        slow = 0.6 if clock.remaining is None else 0.99
        descent, prices = Descent(sets := sets.take(filled), weights), np.zeros(len(self.leaders))
        while best is None or not (best.gap <= tol or clock.expired or trend.is_slower_than(slow)):
            descent.improve(30, clock)
            x, prices[filled] = descent.x, descent.shares
            x /= sets.greatest(sets.sums(x), len(x))
            best = self.proof(*read(Point(x, np.append(descent.coverage, prices), 0.0))).tightened(best)
            trend.record(best.gap)
            clock.tick(0, f"gap {best.gap:.0e}")
        return best


def portions(values: Floats, groups: Ints) -> Floats:
    """Each value's share of its group's total; equal shares in a group of zeros."""
    values = np.maximum(values, 1e-300)
    return values / np.bincount(groups, values)[groups]
