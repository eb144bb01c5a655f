"""ILB on a graph without a compact form, by generating independent sets."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy

from fgraph.graphs.base import Graph
from fgraph.programs.covers import Cover
from fgraph.programs.enumeration import independent_sets
from fgraph.programs.model import Model
from fgraph.programs.neighborhoods import counted_rounds, priced_value
from fgraph.programs.packings import Packing, Sets, viewers_of
from fgraph.solvers.interior.method import Point, SqrtProgram, maximize
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.proof import Proof
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.columns import Restricted, generate
from fgraph.solvers.search.independent_sets import IndependentSetOracle


@dataclass(frozen=True, eq=False)
class SetPrices:
    """A price per neighbourhood and a gain per round, such that no independent set gains more than it pays."""

    prices: Floats
    gains: Floats

    def value(self, weights: Floats, counted: Bools) -> float:
        return min(priced_value(self.prices.sum(), self.gains, weights, counted), float(weights.sum()))


SetProof = Proof[Packing, Cover | SetPrices]


def meets_of(members: "scipy.sparse.csr_array", graph: Graph, closed: bool) -> "scipy.sparse.csr_array":
    """A row per set, with a 1 for each neighbourhood that it meets."""
    viewers = viewers_of(members, graph)
    return viewers + members if closed else viewers


class SetSearch:
    def __init__(self, graph: Graph, closed: bool, weights: Floats, clock: Progress) -> None:
        self.graph, self.closed, self.weights, self.clock = graph, closed, weights, clock
        self.counted, self.oracle = counted_rounds(graph, closed), IndependentSetOracle(graph.edge_lists(), closed)

    def improved(self, best: SetProof | None, tol: float) -> SetProof:
        return generate(self, np.argwhere(self.counted), best, len(self.graph), tol, self.clock)

    def from_model(self, model: Model, tol: float) -> SetProof:
        sets = Lists.of(independent_sets(self.graph))
        sets = sets.where(self.counted[sets.members])
        prices = SetPrices(model.dual("neighborhoods"), model.dual("rounds") * self.counted)
        return self.priced(self._repaired(sets, self._meets(sets), model.primal("z"), prices), tol / 4, True)[0]

    def restricted(self, sets: Lists, accuracy: float) -> Restricted:
        rounds, count = len(self.graph), int(self.counted.sum())
        members, meets = sets.matrix(rounds), self._meets(sets)
        crowding = (meets * meets.sum(axis=0)).max(axis=1).toarray()
        constraints = scipy.sparse.vstack([meets.T, -scipy.sparse.eye_array(len(sets))])
        bounds = np.concatenate([np.ones(rounds), np.zeros(len(sets))])
        objective = self.weights[self.counted], members.T.tocsr()[self.counted]

        def certify(point: Point) -> Proof[Sets, SetPrices]:
            gains = np.zeros(rounds)
            gains[self.counted] = point.multipliers[:count]
            prices = point.multipliers[count : count + rounds]
            prices = prices + max((members @ gains - meets @ prices).max(), 0.0)
            return self._repaired(sets, meets, point.slacks[count + rounds :], SetPrices(prices, gains))

        proof = maximize(SqrtProgram.of(*objective, constraints, bounds, 0.5 / crowding), certify, accuracy, self.clock)
        z = proof.below.weights[: len(sets)]
        unused = (z < 0.05 * z.mean()) & (sets.sizes > 1)
        return Restricted(proof, unused & (sets.sums(proof.above.gains) < 0.95 * (meets @ proof.above.prices)))

    def priced(self, proof: Proof[Sets, SetPrices], accuracy: float, exact: bool) -> tuple[SetProof, Iterable[Ints]]:
        """Make prices that hold for a pool hold for every set, by raising each by the greatest profit left."""
        gains, prices = proof.above.gains, proof.above.prices
        threshold = accuracy * prices.mean()
        if exact:
            found, profit = self.oracle.better(gains, prices, threshold, len(gains), self.clock)
        else:
            found, profit = self.oracle.nearby(proof.below.sets, gains, prices, threshold, self.clock), gains.sum()
        ceiling = SetPrices(prices + profit, gains)
        upper = ceiling.value(self.weights, self.counted)
        return Proof(min(proof.lower, upper), upper, proof.below, ceiling), found

    def _meets(self, sets: Lists) -> "scipy.sparse.csr_array":
        return meets_of(sets.matrix(len(self.graph)), self.graph, self.closed)

    def _repaired(
        self, sets: Lists, meets: "scipy.sparse.csr_array", z: Floats, ceiling: SetPrices
    ) -> Proof[Sets, SetPrices]:
        """Scale weights on sets of counted rounds to feasibility, and give every other round a set of its own."""
        capped = np.flatnonzero(~self.counted)
        sets = Lists.sized(np.append(sets.members, capped), np.append(sets.sizes, np.ones_like(capped)))
        z = np.append(z / (meets.T @ z).max(), np.ones(len(capped)))
        lower = float((self.weights * np.sqrt(sets.totals(z, len(self.graph)))).sum())
        return Proof(lower, max(ceiling.value(self.weights, self.counted), lower), Sets(sets, z), ceiling)
