"""Arrival graphs: transitive graphs whose visible sets are nested, which makes the lower bound a chain."""

from collections.abc import Iterator

import numpy as np
import scipy

from fgraph._libraries import cp
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.programs.model import Parts
from fgraph.programs.neighborhoods import LowerProof, Neighborhoods, portions
from fgraph.programs.structures.general import structure_of
from fgraph.programs.structures.transitive import Transitive
from fgraph.solvers.colouring.timeline import heaviest_points
from fgraph.solvers.interior.method import Point
from fgraph.solvers.interior.schedule import NodeTimes
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.networks.network import Network
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import sums_by


@structure_of.register(ArrivalGraph)
class Arrival(Transitive[ArrivalGraph]):
    quick = ("upper", "lower", "independent")

    def neighborhoods(self, closed: bool, weights: Floats) -> Neighborhoods:
        return Neighborhoods(self.graph, closed, weights, self._binding())

    def solve_lower(self, constraints: Neighborhoods, tol: float, clock: Progress) -> LowerProof:
        """A chain in the total x that has arrived when each unseen round starts; that round takes the rest.

        The rounds that arrive between two such starts split one link in proportion to c^2.
        """
        graph, weights, unseen = self.graph, constraints.weights, self.graph.unseen
        if not (constraints.closed and weights.any()):  # only the last round's visible set constrains anything
            return constraints.proof(weights**2, 1.0 * (np.arange(len(graph)) == graph.playing_order[-1]))
        stops, stop_of = np.unique(graph.starts[unseen], return_inverse=True)
        count, link = len(stops), np.arange(len(stops))
        arc = np.searchsorted(stops, graph.ends)
        arc[unseen] = count + stop_of
        claims = np.where(unseen, weights, weights**2)
        share, totals = portions(claims, arc), sums_by(arc, claims, 2 * count)
        tail, head = np.concatenate([link, link + 1]), np.concatenate([link + 1, np.full(count, count + 1)])
        chain = Network(tail, head, 2 * count, count + 2)
        schedule = NodeTimes(chain, np.concatenate([np.sqrt(totals[:count]), totals[count:]]))

        def read(point: Point) -> tuple[Floats, Floats]:
            x = schedule.durations(point)[arc] * np.where(unseen, 1, share)
            return x, schedule.flow(point)[arc] * share * unseen

        return constraints.maximize(schedule.program, read, tol, clock)

    def colourings(self, weights: Floats, clock: Progress) -> Iterator[Ints]:
        starts, ends = self.graph.starts, self.graph.ends
        yield from (heaviest_points(starts, ends, weights), starts, ends)

    def cover_number(self, clock: Progress) -> tuple[int, int]:
        seen = self.graph.visible(self.graph.playing_order[-1])
        return self._orders_to_cover(seen, clock) if len(seen) else (1, 1)

    def visible_sum(self, x: "cp.Variable") -> tuple["cp.Expression", Parts]:
        arrived = cp.Variable(self.graph.network.nodes, name="arrived")
        arriving = scipy.sparse.csr_array((np.ones(x.size), (self.graph.ends, np.arange(x.size))))
        constraints = {"start": arrived[0] == 0, "sums": cp.diff(arrived) == arriving[1:] @ x}
        return arrived[self.graph.starts], Parts({"arrived": arrived}, constraints)
