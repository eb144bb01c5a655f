"""Transitive graphs: the orders are the paths of a network, so a cover is a flow and the oracle a longest path."""

from collections.abc import Iterator
from typing import ClassVar, TypeVar

import numpy as np
import scipy

from fgraph._libraries import cp
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.programs.covers import (
    FlowCover,
    OrderProof,
    order_proof,
)
from fgraph.programs.model import Model, Parts, cover_cost
from fgraph.programs.neighborhoods import LONG_RUN, ListedNeighborhoods, LowerProof, Neighborhoods
from fgraph.programs.packings import Intervals
from fgraph.programs.structures.general import Structure, structure_of
from fgraph.solvers.colouring.timeline import heaviest_points
from fgraph.solvers.interior.method import Point, maximize
from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.interior.schedule import NodeTimes
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.networks.flows import chain_cover_size
from fgraph.solvers.progress import Progress

Kind = TypeVar("Kind", bound=TransitiveGraph)


@structure_of.register(TransitiveGraph)
class Transitive(Structure[Kind]):
    quick: ClassVar[tuple[str, ...]] = ("upper", "independent")

    def heaviest_order(self, x: Floats) -> Ints:
        return self.graph.network.heaviest_path(x)

    def heaviest_weight(self, x: Floats, at_least: float = 0.0) -> float:
        return float(self.graph.network.before(x)[-1])

    def solve_upper(self, weights: Floats, tol: float, clock: Progress) -> OrderProof:
        if not weights.any():
            return self._proof(weights, np.ones(self.graph.network.arcs), weights)
        if weights.all() and (guess := self._along_chains(weights)) is not None and guess.gap <= tol:
            return guess
        schedule = NodeTimes(self.graph.network, weights)

        def certify(point: Point) -> OrderProof:
            return self._proof(schedule.durations(point) * (weights > 0), schedule.flow(point), weights)

        return maximize(schedule.program, certify, tol, clock)

    def _proof(self, x: Floats, flow: Floats, weights: Floats) -> OrderProof:
        cover = self.cover_of(flow)
        return order_proof(x, self.heaviest_weight(x), cover, cover.flow[: len(x)], weights)

    def _along_chains(self, weights: Floats) -> OrderProof | None:
        """If as many rounds start as end at each inner node, the rounds fall into chains that need no free arc.
        Splitting each round's heaviest order in proportion to c^2 is then often optimal, and the certificates tell."""
        graph, network, squares = self.graph, self.graph.network, np.maximum(weights**2, 1e-300)
        if not np.array_equal(np.bincount(graph.starts)[1:], np.bincount(graph.ends)[1:-1]):
            return None
        longest = network.before(squares)[graph.starts] + squares + network.after(squares)[graph.ends]
        return self._proof(squares / longest, np.pad(np.sqrt(longest), (0, network.arcs - len(graph))), weights)

    def _binding(self) -> Ints:
        return np.flatnonzero(self.graph.unseen)

    def neighborhoods(self, closed: bool, weights: Floats) -> Neighborhoods:
        binding = self._binding()
        views = self.graph.starts[binding]
        if self._compresses(binding[np.unique(views, return_index=True)[1]]):
            return Neighborhoods(self.graph, closed, weights, binding)
        return ListedNeighborhoods(self.graph, closed, weights, binding, views)

    def _compresses(self, rounds: Ints) -> bool:
        """Whether what these rounds see is long as lists, and far shorter as runs."""
        graph = self.graph
        if graph.network.ancestors(rounds, 20 * len(graph)) is not None or graph.spans is None:
            return False
        runs = graph.spans.ends.take(graph.starts[rounds]).members.reshape(-1, 2)
        return bool(np.diff(runs).mean() > LONG_RUN)

    def solve_lower(self, constraints: Neighborhoods, tol: float, clock: Progress) -> LowerProof:
        if isinstance(constraints, ListedNeighborhoods):
            return constraints.solve(tol, clock)
        spans = self.graph.spans
        assert spans is not None
        return constraints.solve_on_runs(
            spans.position, spans.ends.take(self.graph.starts[constraints.binding]), tol, clock
        )

    def packing(self, x: Floats) -> Intervals:
        return Intervals(x)

    def colourings(self, weights: Floats, clock: Progress) -> Iterator[Ints]:
        """Give the nodes times that rise along every round. Rounds that share a moment are then an antichain."""
        graph, ones = self.graph, np.ones(len(weights))
        earliest, latest = graph.network.before(ones), -graph.network.after(ones)
        for early in 1.0, 0.0, 0.5:
            moments = np.unique(early * earliest + (1 - early) * latest, return_inverse=True)[1]
            yield heaviest_points(moments[graph.starts], moments[graph.ends], weights)
        yield from super().colourings(weights, clock)

    @property
    def is_worth_listing(self) -> bool:
        return len(self.graph) <= 400

    def laid_in_line(self, weights: Floats, tol: float, clock: Progress) -> tuple[Floats, Floats, Floats]:
        graph, network, proof = self.graph, self.graph.network, self.solve_upper(weights, tol, clock)
        assert isinstance(proof.above, FlowCover)
        x, flow = proof.below**2, proof.above.flow
        onward = flow / np.bincount(network.tail, flow)[network.tail]
        steps = scipy.sparse.csr_array((onward, (network.tail, network.head)), shape=(network.nodes,) * 2).toarray()
        visits = scipy.linalg.solve_triangular(-steps, np.eye(network.nodes), unit_diagonal=True)
        both = flow[: len(x), None] * visits[np.ix_(graph.ends, graph.starts)] * onward[: len(x)]
        return x, network.before(x)[graph.starts], both + both.T + np.diag(flow[: len(x)])

    def _orders_to_cover(self, rounds: Ints, clock: Progress) -> tuple[int, int]:
        size = chain_cover_size(self.graph.network, rounds)
        return size, size

    def upper_model(self, weights: Floats) -> Model:
        flow = cp.Variable(self.graph.network.arcs, nonneg=True, name="flow")
        inflow = self._incidence().T @ flow
        conserved = {"conservation": inflow[1:-1] == 0} if self.graph.network.nodes > 2 else {}
        cost = cover_cost(inflow[-1], flow[: len(weights)], weights)
        return Model(cost, {"flow": flow}, conserved, lambda model: (self.graph, self.cover_of(model.primal("flow"))))

    def order_constraints(self, x: "cp.Variable") -> Parts:
        """Each node has a time in [0, 1], and each round must fit between its two nodes."""
        time = cp.Variable(self.graph.network.nodes, name="time")
        fits = scipy.sparse.eye_array(self.graph.network.arcs, x.size) @ x <= self._incidence() @ time
        return Parts({"time": time}, {"orders": fits, "start": time[0] == 0, "end": time[-1] == 1})

    def cover_of(self, multipliers: Floats) -> FlowCover:
        return FlowCover(self.graph.network.unit_flow(multipliers))

    def _incidence(self) -> "scipy.sparse.csr_array":
        """A row per arc, with 1 at its head and -1 at its tail."""
        network = self.graph.network
        return Rows.differences(network.tail, network.head, network.nodes).matrix()
