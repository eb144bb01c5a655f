"""Windows: the maximal orders are runs of rounds, so every constraint is a difference of two prefix sums."""

import math
from collections.abc import Iterator

import numpy as np
import scipy

from fgraph._libraries import cp
from fgraph.graphs.window import WindowGraph
from fgraph.programs.covers import OrderProof, WindowCover, order_proof, shares_of
from fgraph.programs.model import Model, Parts, cover_cost
from fgraph.programs.neighborhoods import LowerProof, Neighborhoods
from fgraph.programs.structures.general import WORTH_LISTING, Structure, structure_of
from fgraph.solvers.interior.method import Point, SqrtProgram, maximize
from fgraph.solvers.interior.packing import window_program
from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.windows import trailing_sums


@structure_of.register(WindowGraph)
class Window(Structure[WindowGraph]):
    quick = ("upper", "lower", "independent")
    listed_for_colours = WORTH_LISTING

    @property
    def _reach(self) -> int:
        """The size of the largest closed neighbourhood."""
        return min(self.graph.before + self.graph.after + 1, len(self.graph))

    def _ends(self) -> tuple[Ints, Ints]:
        t = np.arange(len(self.graph))
        return np.maximum(t - self.graph.before, 0), np.minimum(t + self.graph.after + 1, len(self.graph))

    def _run_weights(self, x: Floats) -> Floats:
        return trailing_sums(x, self.graph.span)[self.graph.span - 1 :]

    def heaviest_order(self, x: Floats) -> Ints:
        return self.graph.runs(self._run_weights(x).argmax(0, keepdims=True)).members

    def heaviest_weight(self, x: Floats, at_least: float = 0.0) -> float:
        return float(self._run_weights(x).max())

    def solve_upper(self, weights: Floats, tol: float, clock: Progress) -> OrderProof:
        def certify(point: Point) -> OrderProof:
            x, cover = point.slacks[: len(weights)], self.cover_of(point.multipliers[len(weights) :])
            return order_proof(x, self.heaviest_weight(x), cover, cover.coverage(self.graph), weights)

        return maximize(window_program(self.graph.span, weights), certify, tol, clock)

    def neighborhoods(self, closed: bool, weights: Floats) -> Neighborhoods:
        return Neighborhoods(self.graph, closed, weights)

    def solve_lower(self, constraints: Neighborhoods, tol: float, clock: Progress) -> LowerProof:
        graph, rounds, weights = self.graph, len(self.graph), constraints.weights
        if constraints.closed:
            program, first_centre = window_program(self._reach, weights), graph.before
        else:
            t, (first, stop), first_centre = np.arange(rounds), self._ends(), 0
            own = Rows.differences(t - 1, t, rounds).matrix()
            others = Rows.differences(first - 1, stop - 1, rounds).matrix() - own
            rows = scipy.sparse.vstack([others, own[np.flatnonzero(graph.unseen)]])
            inside = (t + 1) / (2 * min(graph.before + graph.after, rounds))
            program = SqrtProgram.of(weights, own, rows, np.ones(rows.shape[0]), inside)

        def read(point: Point) -> tuple[Floats, Floats]:
            return point.slacks[:rounds], np.pad(point.multipliers[rounds:], (first_centre, rounds))[:rounds]

        return constraints.maximize(program, read, tol, clock)

    def colourings(self, weights: Floats, clock: Progress) -> Iterator[Ints]:
        yield np.arange(len(self.graph)) % self.graph.span
        if np.ptp(weights):  # with equal weights, that colouring meets UB
            yield from super().colourings(weights, clock)

    def laid_in_line(self, weights: Floats, tol: float, clock: Progress) -> tuple[Floats, Floats, Floats]:
        proof = self.solve_upper(weights, tol, clock)
        assert isinstance(proof.above, WindowCover)
        x, shares = proof.below**2, proof.above.shares
        runs = self.graph.runs(np.arange(len(shares))).matrix(len(x)).toarray()
        return x, np.cumsum(x) - x, (runs.T * shares) @ runs

    def cover_number(self, clock: Progress) -> tuple[int, int]:
        runs = math.ceil(self._reach / self.graph.span)
        return runs, runs

    def upper_model(self, weights: Floats) -> Model:
        t, span = np.arange(len(weights)), self.graph.span
        begun = cp.Variable(len(t) - span + 2, name="begun")  # the weight of the runs that begin before i
        holding = begun[np.minimum(t + 1, begun.size - 1)] - begun[np.maximum(t - span + 1, 0)]
        constraints = {"none": begun[0] == 0, "weights": cp.diff(begun) >= 0}

        def read(model: Model) -> tuple[WindowGraph, WindowCover]:
            return self.graph, self.cover_of(np.maximum(np.diff(model.primal("begun")), 1e-30))

        return Model(cover_cost(begun[-1], holding, weights), {"begun": begun}, constraints, read)

    def order_constraints(self, x: "cp.Variable") -> Parts:
        time, parts = _prefix_sums(x, "time")
        parts.constraints["orders"] = time[self.graph.span :] - time[: -self.graph.span] <= 1
        return parts

    def cover_of(self, multipliers: Floats) -> WindowCover:
        return WindowCover(shares_of(multipliers))

    def visible_sum(self, x: "cp.Variable") -> tuple["cp.Expression", Parts]:
        (prefix, parts), (first, stop) = _prefix_sums(x, "prefix"), self._ends()
        return prefix[stop] - prefix[first] - x, parts


def _prefix_sums(x: "cp.Variable", name: str) -> tuple["cp.Variable", Parts]:
    sums = cp.Variable(x.size + 1, name=name)
    return sums, Parts({name: sums}, {"start": sums[0] == 0, "sums": cp.diff(sums) == x})
