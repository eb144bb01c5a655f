"""UB on a graph without a compact form, by generating orders."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fgraph.programs.covers import OrderCover, OrderProof, order_proof, shares_of
from fgraph.solvers.interior.method import Point, maximize
from fgraph.solvers.interior.packing import packing_program
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.columns import Restricted, generate
from fgraph.solvers.search.oracles import OrderOracle


def search_orders(oracle: OrderOracle, weights: Floats, tol: float, clock: Progress) -> OrderProof:
    proof = generate(_Pricing(oracle, weights, clock), oracle.greedy(weights), None, len(weights), tol, clock)
    orders = Lists.of([oracle.arrange(order) for order in proof.above.orders])
    return proof._replace(above=OrderCover(orders, proof.above.shares))


@dataclass
class _Pricing:
    oracle: OrderOracle
    weights: Floats
    clock: Progress

    def restricted(self, sets: Lists, accuracy: float) -> Restricted:
        rounds = len(self.weights)

        def certify(point: Point) -> OrderProof:
            x, shares = point.slacks[:rounds], shares_of(point.multipliers[rounds:])
            cover = OrderCover(sets, shares)
            return order_proof(x, sets.sums(x).max(), cover, sets.totals(shares, rounds), self.weights)

        proof = maximize(packing_program(sets.matrix(rounds), self.weights), certify, accuracy, self.clock)
        assert isinstance(proof.above, OrderCover)
        return Restricted(proof, (proof.above.shares < 1e-2 / len(sets)) & (sets.sums(proof.below**2) < 0.97))

    def priced(self, proof: OrderProof, accuracy: float, exact: bool) -> tuple[OrderProof, Iterable[Ints]]:
        x = proof.below**2
        if exact:
            found, heaviest = self.oracle.heavier(x, 1 + accuracy, len(x), self.clock)
        else:
            found, heaviest = [order for order in self.oracle.greedy(x) if x[order].sum() > 1 + accuracy], x.sum()
        mu = np.sqrt(x / heaviest)
        return proof._replace(lower=min(float(self.weights @ mu), proof.upper), below=mu), found
