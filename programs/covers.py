"""Distributions over orders: the primal certificates of the upper-bound program.

If an order drawn from the distribution holds round t with chance f_t, then lambda_{C,t} = rho_C / f_t is feasible
in program (3), and its value is at most sqrt(sum_t 1 / f_t).
"""

import math
from dataclasses import dataclass

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.result import require, weights_of
from fgraph.solvers.kernel import Floats
from fgraph.solvers.ragged import Lists
from fgraph.solvers.windows import trailing_sums


@dataclass(frozen=True, eq=False)
class FlowCover:
    """A unit flow on a transitive graph's network: a random walk from the source draws the order."""

    flow: Floats

    def coverage(self, graph: Graph) -> Floats:
        """The chance f_t for each round. Raises ValueError if this is no distribution over the graph's orders."""
        if not isinstance(graph, TransitiveGraph):
            raise ValueError("a flow needs a transitive graph")
        flow = weights_of(self.flow, graph.network.arcs, "the flow")
        exact = graph.network.unit_flow(flow)
        require((np.abs(exact - flow) <= 1e-8 * exact + 1e-100).all(), "the flow is not a unit flow")
        return exact[: len(graph)]


@dataclass(frozen=True, eq=False)
class WindowCover:
    """shares[i] is the chance of the run of rounds that begins at i, in a window graph."""

    shares: Floats

    def coverage(self, graph: Graph) -> Floats:
        if not isinstance(graph, WindowGraph):
            raise ValueError("runs of rounds need a window graph")
        shares = _distribution(self.shares, len(graph) - graph.span + 1)
        return trailing_sums(np.pad(shares, (0, graph.span - 1)), graph.span)


@dataclass(frozen=True, eq=False)
class OrderCover:
    """shares[i] is the chance of orders[i], in any graph."""

    orders: Lists
    shares: Floats

    def coverage(self, graph: Graph) -> Floats:
        orders = self.orders.checked(len(graph))
        require(graph.are_orders(orders), "a listed order is not an order of the graph")
        return orders.totals(_distribution(self.shares, len(orders)), len(graph))


Cover = FlowCover | WindowCover | OrderCover


def cover_value(coverage: Floats) -> float:
    return math.sqrt(np.sum(1 / coverage)) if coverage.all() else math.inf


def _distribution(shares: Floats, length: int) -> Floats:
    shares = weights_of(shares, length, "the shares")
    require(abs(shares.sum() - 1) <= 1e-9, "the shares do not sum to 1")
    return shares / shares.sum()
