"""Distributions over orders: the primal certificates of the upper-bound program.

If an order drawn from the distribution holds round t with chance f_t, then lambda_{C,t} = rho_C / f_t is feasible
in program (3), and its value is at most sqrt(sum_t c_t^2 / f_t), where c_t is round t's weight.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.exact import UNIT, Counts, whole
from fgraph.programs.result import require, weights_of
from fgraph.solvers.kernel import Floats
from fgraph.solvers.proof import Proof
from fgraph.solvers.ragged import Lists
from fgraph.solvers.windows import trailing_sums


class Cover(ABC):
    @abstractmethod
    def coverage(self, graph: Graph) -> Floats:
        """The chance f_t for each round. Raises ValueError if this is no distribution over the graph's orders."""

    @abstractmethod
    def counts(self, graph: Graph) -> Counts:
        """A cover by whole orders that is nearly the same. `coverage` must have accepted the graph."""


class Witness(ABC):
    """What shows that mu is feasible, where a search over the whole graph would take too long."""

    @abstractmethod
    def heaviest(self, graph: Graph, x: Floats, at_least: float) -> float:
        """A bound on the heaviest order, for whole x that are at most about `at_least` times mu^2."""


OrderProof = Proof[Floats, Cover]  # mu, which is feasible in the dual, and a cover


@dataclass(frozen=True, eq=False)
class FlowCover(Cover):
    """A unit flow on a transitive graph's network: a random walk from the source draws the order."""

    flow: Floats

    def coverage(self, graph: Graph) -> Floats:
        if not isinstance(graph, TransitiveGraph):
            raise ValueError("a flow needs a transitive graph")
        flow = weights_of(self.flow, graph.network.arcs, "the flow")
        exact = graph.network.unit_flow(flow)
        require((np.abs(exact - flow) <= 1e-8 * exact + 1e-100).all(), "the flow is not a unit flow")
        return exact[: len(graph)]

    def counts(self, graph: Graph) -> Counts:
        """Wherever more leaves a node than enters it, that many paths begin."""
        assert isinstance(graph, TransitiveGraph)
        network, flow = graph.network, np.rint(UNIT * self.flow)
        flow[: len(graph)] = np.maximum(flow[: len(graph)], 1)
        begun = np.bincount(network.tail, flow, network.nodes) - np.bincount(network.head, flow, network.nodes)
        return Counts.of(flow[: len(graph)], np.maximum(begun, 0))


@dataclass(frozen=True, eq=False)
class WindowCover(Cover):
    """shares[i] is the chance of the run of rounds that begins at i, in a window graph."""

    shares: Floats

    def coverage(self, graph: Graph) -> Floats:
        if not isinstance(graph, WindowGraph):
            raise ValueError("runs of rounds need a window graph")
        shares = _distribution(self.shares, len(graph) - graph.span + 1)
        return trailing_sums(np.pad(shares, (0, graph.span - 1)), graph.span)

    def counts(self, graph: Graph) -> Counts:
        assert isinstance(graph, WindowGraph)
        runs = whole(self.shares)
        return Counts.of(trailing_sums(np.pad(runs, (0, graph.span - 1)), graph.span), runs)


@dataclass(frozen=True, eq=False)
class OrderCover(Cover):
    """shares[i] is the chance of orders[i], in any graph."""

    orders: Lists
    shares: Floats

    def coverage(self, graph: Graph) -> Floats:
        orders = self.orders.checked(len(graph))
        require(graph.are_orders(orders), "a listed order is not an order of the graph")
        return orders.totals(_distribution(self.shares, len(orders)), len(graph))

    def counts(self, graph: Graph) -> Counts:
        copies = whole(self.shares)
        return Counts.of(self.orders.totals(copies, len(graph)), copies)


def cover_value(coverage: Floats, weights: Floats | None = None) -> float:
    """A round of weight zero need not be covered."""
    if weights is None:
        return math.sqrt((1 / coverage).sum()) if coverage.all() else math.inf
    with np.errstate(divide="ignore", over="ignore"):
        return math.sqrt((weights * weights / np.where(weights > 0, coverage, 1.0)).sum())


def order_proof(x: Floats, heaviest: Floats | float, cover: Cover, coverage: Floats, weights: Floats) -> OrderProof:
    """From any x >= 0, given for each round a bound `heaviest` on the x of the orders that hold it."""
    mu, upper = np.sqrt(x / np.maximum(heaviest, 1e-300)), cover_value(coverage, weights)
    return Proof(min(float((weights * mu).sum()), upper), upper, mu, cover)


def shares_of(weights: Floats) -> Floats:
    return weights / weights.sum()


def _distribution(shares: Floats, length: int) -> Floats:
    shares = weights_of(shares, length, "the shares")
    require(abs(shares.sum() - 1) <= 1e-9, "the shares do not sum to 1")
    return shares_of(shares)
