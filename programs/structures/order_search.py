"""UB on a graph without a compact form: a descent on covers, finished by generating orders for the interior point."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.programs.covers import OrderCover, OrderProof, Witness, order_proof, shares_of
from fgraph.programs.orthogonal_matrices import MAX_ROUNDS, find_correlation, orthogonal_mu
from fgraph.solvers.interior.method import Point, maximize
from fgraph.solvers.interior.newton import fills_in
from fgraph.solvers.interior.packing import packing_program
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.proof import Proof, Trend
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.columns import Restricted, generate
from fgraph.solvers.search.descent import Descent, Sweep

FIRST_EFFORT = 3e4
HANDOVER = 1e-3  # the gap below which the interior point is quicker, if many more digits are wanted
PASSES = 10


class Oracle(Protocol):
    def sweep(self, x: Floats, threshold: float, effort: float, clock: Progress) -> Sweep:
        """For each round, a heavy order that ends in it. At effort 0 it only scouts, and proves nothing."""

    def heaviest_weight(self, x: Floats, at_least: float, clock: Progress) -> float: ...

    def heaviest_order(self, x: Floats, clock: Progress) -> Ints: ...

    def partition(self) -> Lists:
        """Disjoint orders that hold every round, in about the time that it takes to read the graph."""

    def arranged(self, sets: Lists) -> Lists: ...


@dataclass(frozen=True, eq=False)
class OrthogonalWitness(Witness):
    """A correlation that is 0 on every edge. Its mu is feasible by Bessel's inequality, with no search."""

    correlation: Floats
    weights: Floats

    def heaviest(self, graph: Graph, x: Floats, at_least: float) -> float:
        allowed = np.floor(at_least * orthogonal_mu(graph, self.correlation, self.weights) ** 2)
        return at_least + float(np.maximum(x - allowed, 0).sum())


def search_orders(graph: Graph, oracle: Oracle, weights: Floats, tol: float, clock: Progress) -> OrderProof:
    search = _Search(oracle, weights, tol, clock)
    if clock.remaining is not None and len(graph) <= MAX_ROUNDS:
        search.run(clock.part("upper bound", 0.6))
        # Some eigendecompositions must fit in what is left.
        if search.best.gap > max(2 * search.apparent, 0.02) and 2e-9 * len(graph) ** 3 < clock.remaining:
            correlation = find_correlation(graph, weights, 1e-2, clock.part("orthogonal bound", 0.8))
            mu = orthogonal_mu(graph, correlation, weights)
            witness = OrthogonalWitness(correlation, weights)
            search.keep(search.best._replace(lower=float(weights @ mu), below=mu, witness=witness))
    search.run(clock)
    cover = search.best.above
    assert isinstance(cover, OrderCover)
    used = np.flatnonzero(cover.shares)
    return search.best._replace(above=OrderCover(oracle.arranged(cover.orders.take(used)), cover.shares[used]))


def solve_on(sets: Lists, weights: Floats, tol: float, clock: Progress) -> OrderProof:
    """The program with no orders but these."""
    rounds = len(weights)

    def certify(point: Point) -> OrderProof:
        x, shares = point.slacks[:rounds], shares_of(point.multipliers[rounds:])
        return order_proof(x, sets.sums(x).max(), OrderCover(sets, shares), sets.totals(shares, rounds), weights)

    return maximize(packing_program(sets.matrix(rounds), weights), certify, tol, clock)


def _uncovered(sets: Lists, rounds: int) -> Ints:
    return np.flatnonzero(np.bincount(sets.members, minlength=rounds) == 0)


class _Search:
    """`best` is the bracket so far. `apparent` is what its gap would be if the oracle had missed no order."""

    def __init__(self, oracle: Oracle, weights: Floats, tol: float, clock: Progress) -> None:
        self._oracle, self._weights, self._tol, self._clock = oracle, weights, tol, clock
        # Equal gains, undamped, give each round its longest order.
        first = clock.part("first orders", 0.5)
        sets = oracle.sweep(np.ones(len(weights)), 0.0, 1.0, first).sets
        self._descent = Descent(oracle.partition() if len(_uncovered(sets, len(weights))) else sets, weights)
        self._effort, self._trend, self._fills_in = FIRST_EFFORT, Trend(12), False
        self.best, self.apparent = self._proof(weights**2, float(np.sum(weights**2))), 1.0

    def keep(self, proof: OrderProof) -> None:
        self.best = proof.tightened(self.best)

    def run(self, clock: Progress) -> None:
        self._clock = clock
        while self.best.gap > self._tol and not clock.expired:
            self._descend()
            if self.best.gap > self._tol and not clock.expired and self._should_hand_over():
                self.best = generate(self, self._descent.sets, self.best, len(self._weights), self._tol, clock)
                return

    def _should_hand_over(self) -> bool:
        """Where a factorisation would be slow, the descent goes on for as long as it gets anywhere."""
        if self._trend.is_slower_than(0.9 if self._clock.remaining is None else 0.99):
            return True
        if self._fills_in or not (self._trend.is_slower_than(0.6) or self.apparent <= HANDOVER > 10 * self._tol):
            return False
        self._fills_in = fills_in(packing_program(self._descent.sets.matrix(len(self._weights)), self._weights).rows)
        return not self._fills_in

    def _descend(self) -> None:
        """Prove a bracket, and then scout for orders for about as long as the proof took."""
        descent, clock = self._descent, self._clock
        descent.improve(PASSES, clock)
        x, started = descent.x, clock.spent
        sweep = self._oracle.sweep(x, 1 + max(self._tol, min(self.apparent, 1e-2) / 8) / 4, self._effort, clock)
        self.keep(proof := self._proof(x, sweep.heaviest))
        self.apparent = self._proof(x, np.maximum(sweep.apparent, 1)).gap
        self._trend.record(self.apparent)
        self._effort *= 4 if self.apparent < 0.1 * proof.gap else 2 if self.apparent < 0.75 * proof.gap else 1
        clock.tick(0, f"gap {self.best.gap:.0e}")
        sets, until, scouted = sweep.sets, 2 * clock.spent - started, 0
        while self.best.gap > self._tol and not clock.expired:
            if not descent.add(sets) or (scouted >= 2 and clock.spent >= until):
                break
            descent.improve(PASSES, clock)
            sets, scouted = self._oracle.sweep(descent.x, 1 + self._tol / 4, 0.0, clock).sets, scouted + 1
        if clock.expired:
            self.keep(self._proof(x, sweep.heaviest))

    def _proof(self, x: Floats, heaviest: Floats | float) -> OrderProof:
        descent = self._descent
        cover = OrderCover(descent.sets, shares_of(descent.shares))
        return order_proof(x, heaviest, cover, descent.coverage / descent.shares.sum(), self._weights)

    def restricted(self, sets: Lists, accuracy: float) -> Restricted:
        alone = Lists.singles(_uncovered(sets, len(self._weights)))  # rounds without weight can lose all their orders
        proof = solve_on(Lists.joined([sets, alone]), self._weights, accuracy, self._clock)
        assert isinstance(proof.above, OrderCover)
        return Restricted(
            proof, (proof.above.shares[: len(sets)] < 1e-2 / len(sets)) & (sets.sums(proof.below**2) < 0.97)
        )

    def priced(self, proof: OrderProof, accuracy: float, exact: bool) -> tuple[OrderProof, Iterable[Ints]]:
        x, threshold = proof.below**2, 1 + accuracy
        while True:
            sweep = self._oracle.sweep(x, threshold, self._effort if exact else 1.0, self._clock)
            is_open = exact and sweep.heaviest.max() > max(sweep.apparent.max(), threshold)
            self._effort *= 2 if is_open else 1
            if len(sweep.sets) or not is_open or self._clock.expired:
                break
        mu = np.sqrt(x / np.maximum(sweep.heaviest, 1e-300))
        return Proof(min(float(self._weights @ mu), proof.upper), proof.upper, mu, proof.above), sweep.sets
