"""Sparse solutions of program (3): the few orders on which `OrderHedge` runs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from fgraph._checks import real_number
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.covers import FlowCover, OrderCover, WindowCover
from fgraph.programs.result import CertificateError, ConvergenceError, Report, require
from fgraph.programs.upper import UpperBound, upper_bound
from fgraph.solvers.highs import minimise
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.networks.flows import decompose, rounded_flow
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists

if TYPE_CHECKING:
    import pandas as pd

MAX_ENTRIES = 100_000_000
EXACT = 1e-8


@dataclass(frozen=True, eq=False, repr=False)
class Basis(Report):
    """Orders with weights lambda that sum to 1 at every round. `value` is sum_C |lambda_C|_2.

    `bound` is the certified UB that `order_basis` measured it against.
    """

    graph: Graph
    cover: OrderCover
    bound: UpperBound | None = None

    def __len__(self) -> int:
        return len(self.cover.orders)

    @cached_property
    def coverage(self) -> Floats:
        """Order C's weight on round t is cover.shares[C] / coverage[t]."""
        coverage = self.cover.coverage(self.graph)
        require(coverage.all() and self.cover.shares.all(), "a round is in no order, or an order has no weight")
        return coverage

    @cached_property
    def norms(self) -> Floats:
        """|lambda_C|_2 for each order."""
        return _norms(self.cover, self.coverage)

    @property
    def value(self) -> float:
        return float(self.norms.sum())

    @cached_property
    def orders(self) -> list[Ints]:
        return self.cover.orders.split(self.cover.orders.members.copy())

    @cached_property
    def weights(self) -> list[Floats]:
        orders = self.cover.orders
        return orders.split(np.repeat(self.cover.shares, orders.sizes) / self.coverage[orders.members])

    def verify(self) -> None:
        """Raise CertificateError unless the orders are the graph's, cover every round, and `bound` verifies."""
        if self.bound is not None:
            self.bound.verify()
        try:
            value = Basis(self.graph, self.cover).value
        except ValueError as fault:
            raise CertificateError(f"the basis fails: {fault}") from None
        require(value == self.value, "the basis was changed after its value was computed")

    def summary(self) -> dict[str, Any]:
        sizes = {"orders": len(self), "entries": len(self.cover.orders.members), "value": self.value}
        return sizes | ({} if self.bound is None else {"gap": max(1 - self.bound.lower / self.value, 0.0)})

    def to_frame(self) -> "pd.DataFrame":
        """A row per order and round in it."""
        import pandas as pd

        orders = self.cover.orders
        return pd.DataFrame({"order": orders.owners, "round": orders.members, "weight": np.concatenate(self.weights)})


def order_basis(graph: Graph, tol: float = 1e-3, *, exact: bool = False) -> Basis:
    """At most T orders whose value is within the factor 1 + tol of UB (Lemma 4 and Theorem 6).

    On a transitive graph the optimal flow is rounded to n units and split into paths, for growing n. Elsewhere
    the lightest orders of the optimal cover are dropped. `exact`, like tol=0, asks for UB to within 1e-8, which
    can take about T^2 / delay entries.

    >>> from fgraph import delayed
    >>> basis = order_basis(delayed(6, 1))
    >>> [order.tolist() for order in basis.orders]
    [[0, 2, 4], [1, 3, 5]]
    """
    tol = EXACT if exact else max(real_number(tol, "tol"), EXACT)
    bound = upper_bound(check_graph(graph), tol=min(tol / 10, 1e-7))
    target = (1 + tol) * bound.lower
    covers = _rounded(bound, tol) if isinstance(bound.cover, FlowCover) else _heaviest(bound)
    for cover in covers:
        if _value(cover, len(graph)) <= target:
            if len(cover.orders) > len(graph):
                cover = _basic(cover, len(graph))
            basis = Basis(graph, cover, bound)
            if basis.value <= target and len(basis) <= len(graph):
                return basis
    raise ConvergenceError(f"no basis came within tol={tol:g} of UB = {bound.value:.12g}; raise tol", bound)


def _norms(cover: OrderCover, coverage: Floats) -> Floats:
    return cover.shares * np.sqrt(cover.orders.checked(len(coverage)).sums(coverage**-2.0))


def _value(cover: OrderCover, rounds: int) -> float:
    coverage = cover.orders.totals(cover.shares, rounds)
    return float(_norms(cover, coverage).sum()) if coverage.all() else math.inf


def _rounded(bound: UpperBound, tol: float) -> Iterator[OrderCover]:
    graph, cover = bound.graph, bound.cover
    assert isinstance(graph, TransitiveGraph) and isinstance(cover, FlowCover)
    # From 1 / min f units on, every round can keep one.
    least = math.ceil((1 - 1e-3) / cover.flow[: len(graph)].min())
    units = least * math.ceil(0.03 / math.sqrt(tol))
    while units < 2**44:
        # There is at most a path per unit, and per cycle of the network; a path holds about sum f rounds.
        _check_entries(min(units, graph.network.arcs - graph.network.nodes + 2) * cover.flow[: len(graph)].sum() / 4)
        flow = rounded_flow(graph.network, cover.flow, units)
        excess = math.inf if flow is None else math.sqrt(np.sum(units / flow[: len(graph)])) / bound.lower - 1
        if flow is not None and excess <= tol:
            paths = decompose(graph.network, flow, MAX_ENTRIES)
            if paths is None:
                raise _too_large()
            yield _merged(*paths)
        # Rounding costs about 1 / units^2.
        growth = 2.0 if flow is None else min(max(1.1 * math.sqrt(max(excess, 0) / tol), 1.2), 1000)
        units = least * math.ceil(units * growth / least)


def _merged(paths: Lists, units: Ints) -> OrderCover:
    first: dict[bytes, int] = {}
    leader = np.array([first.setdefault(path.tobytes(), number) for number, path in enumerate(paths)])
    totals = np.bincount(leader, units) * (paths.sizes[: leader.max() + 1] > 0)
    kept = np.flatnonzero(totals)
    return OrderCover(paths if len(kept) == len(paths) else paths.take(kept), totals[kept] / totals.sum())


def _heaviest(bound: UpperBound) -> Iterator[OrderCover]:
    """Ever more of the cover's orders, heaviest first."""
    graph, cover = bound.graph, bound.cover
    assert isinstance(cover, WindowCover | OrderCover)
    ranking = np.argsort(-cover.shares, kind="stable")
    count = len(graph) // graph.span if isinstance(graph, WindowGraph) else 1
    while True:
        kept = np.sort(ranking[:count])
        if isinstance(cover, OrderCover):
            orders = cover.orders.take(kept)
        else:
            assert isinstance(graph, WindowGraph)
            _check_entries(len(kept) * graph.span)
            orders = graph.runs(kept)
        yield OrderCover(orders, cover.shares[kept] / cover.shares[kept].sum())
        if count >= len(ranking):
            return
        count = math.ceil(1.25 * count)


def _basic(cover: OrderCover, rounds: int) -> OrderCover:
    """A vertex of program (10) that covers each round as well as `cover` does: at most T orders."""
    coverage = cover.orders.totals(cover.shares, rounds)
    relative = scipy.sparse.diags_array(1 / coverage) @ cover.orders.matrix(rounds).T
    with Progress("basic solution") as clock:
        shares = minimise(np.ones(len(cover.orders)), relative, np.ones(rounds), (0, np.inf), clock).solution
    if shares is None:
        return cover
    kept = np.flatnonzero(shares > 0)
    return OrderCover(cover.orders.take(kept), shares[kept] / shares[kept].sum())


def _check_entries(entries: float) -> None:
    if entries > MAX_ENTRIES:
        raise _too_large()


def _too_large() -> ValueError:
    return ValueError(
        f"this basis would hold more than the limit of {MAX_ENTRIES:,} entries; raise tol or, on a transitive "
        "graph, use FlowHedge, which needs no basis"
    )
