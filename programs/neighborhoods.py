"""The constraints of the lower-bound program, and the proof that any solution and any prices give."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from fgraph._checks import one_of
from fgraph.graphs.base import MAX_EDGES, Graph
from fgraph.graphs.rows import increasing, renamed
from fgraph.programs.covers import cover_value, shares_of
from fgraph.solvers.interior.method import Point, SqrtProgram, maximize
from fgraph.solvers.interior.newton import fills_in
from fgraph.solvers.interior.packing import packing_program
from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.proof import Proof, Trend
from fgraph.solvers.ragged import Lists, first_twins, sums_by
from fgraph.solvers.search.descent import Descent

FEW_EDGES = 2_000_000  # listing and sorting so many takes a fraction of a second
LONG_RUN = 8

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
        return Proof(min(float((self.weights * epsilon).sum()), upper), upper, epsilon, prices)

    def maximize(self, program: SqrtProgram, read: Reading, tol: float, clock: Progress) -> LowerProof:
        return maximize(program, lambda point: self.proof(*read(point)), tol, clock)

    def solve_on_runs(self, position: Ints, ends: Lists, tol: float, clock: Progress) -> LowerProof:
        """Binding round i sees the runs start, stop, start, stop, ... in ends[i], where round t stands at position[t].

        In prefix sums each run is a difference of two. The rounds between two ends of runs split one variable. The
        sums start afresh wherever no run passes, so that unrelated rounds are not tied together.
        """
        rounds, binding = len(self.graph), self.binding
        is_cut = np.zeros(rounds + 1, bool)
        is_cut[np.concatenate([[0, rounds], ends.members, position[binding], position[binding] + 1])] = True
        number = np.cumsum(is_cut) - 1
        piece, first, stop, count = (
            number[position],
            number[ends.members[0::2]],
            number[ends.members[1::2]],
            number[-1],
        )
        is_passed = np.cumsum(np.bincount(first + 1, minlength=count + 1) - np.bincount(stop, minlength=count + 1)) > 0
        before = np.where(is_passed, np.arange(count + 1) - 1, -1)
        runs = Rows.differences(before[first], stop - 1, count).matrix()
        visible = Lists(np.arange(runs.shape[0], dtype=np.int32), ends.offsets // 2).matrix(runs.shape[0]) @ runs
        pieces = Rows.differences(before[:-1], np.arange(count), count).matrix()
        own = pieces[piece[binding]]
        rows = visible + own if self.closed else scipy.sparse.vstack([visible, own])
        inside = np.arange(1, count + 1) - np.maximum.accumulate(np.arange(count) * ~is_passed[:-1])
        squares = self.weights**2
        weights, share = np.sqrt(sums_by(piece, squares, count)), portions(squares, piece)
        program = SqrtProgram.of(weights, pieces, rows, np.ones(rows.shape[0]), inside / (2 * count))

        def read(point: Point) -> tuple[Floats, Floats]:
            return point.slacks[piece] * share, sums_by(
                binding, point.multipliers[count : count + len(binding)], rounds
            )

        return self.maximize(program, read, tol, clock)

    def _visible(self, x: Floats) -> Floats:
        return self.graph.visible_sum(x)[self.binding]

    def _viewers(self, prices: Floats) -> Floats:
        return self.graph.viewer_sum(prices)


class ListedNeighborhoods(Neighborhoods):
    """Binding rounds with equal `views` see the same. Binding round i sees the rounds in row `row[i]` of `matrix`."""

    def __init__(
        self, graph: Graph, closed: bool, weights: Floats, binding: Ints | None = None, views: Ints | None = None
    ) -> None:
        super().__init__(graph, closed, weights, binding)
        _, first, self.row = np.unique(self.binding if views is None else views, return_index=True, return_inverse=True)
        self.leaders = self.binding[first]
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
        joint = sums_by(stands_for, self.weights, rounds)
        holders = Lists.rows_of(matrix)
        twin = first_twins(holders.members, holders.owners, rounds) if matrix.nnz <= FEW_EDGES else np.arange(rounds)
        variables = np.flatnonzero(np.bincount(twin[holders.members]))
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


def runs_seen(graph: Graph, clock: Progress) -> tuple[Ints, Lists] | None:
    """The rounds' positions, and the ends of the runs that each round sees; None unless those are long.

    The edges are listed a few at a time, so there may be any number. Raises Expired at the clock's limit.
    """
    rounds, stretches = len(graph), graph.stretches()
    position = np.arange(rounds) if stretches is None else np.argsort(np.lexsort(stretches[:0:-1]))
    parts, room = [], min(graph.edge_count // LONG_RUN, MAX_EDGES // 2)
    clock.check()
    for _, sees in graph.edge_blocks():
        clock.check()
        seen = increasing(renamed(sees, position))
        is_first = np.append(np.diff(seen.members, prepend=-2) != 1, True)
        is_first[seen.offsets] = True
        starts = seen.where(is_first[:-1])
        ends = np.column_stack([starts.members, seen.members[is_first[1:]] + 1])
        parts.append(Lists(ends.ravel(), 2 * starts.offsets))
        if (room := room - len(ends)) < 0:
            return None
    return position, Lists.joined(parts)


def portions(values: Floats, groups: Ints) -> Floats:
    """Each value's share of its group's total; equal shares in a group of zeros."""
    values = np.maximum(values, 1e-300)
    return values / np.bincount(groups, values)[groups]
