"""Sparse solutions of program (3): the few orders on which `OrderHedge` runs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from fgraph._checks import real_number
from fgraph._errors import Option
from fgraph._libraries import pd
from fgraph.graphs.base import Graph
from fgraph.programs.covers import OrderCover, shares_of
from fgraph.programs.listing import listed_covers
from fgraph.programs.result import (
    ConvergenceError,
    Report,
    checked,
    ones_or,
    require,
    round_weights,
    start_clock,
)
from fgraph.programs.structures import structure_of
from fgraph.programs.upper import OrderBound, UpperBound, upper_bound
from fgraph.solvers.highs import minimise
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.proof import relative_gap

EXACT = 1e-8


@dataclass(frozen=True, eq=False, repr=False)
class Basis(Report):
    """Orders with weights lambda that sum to 1 at every round. `value` is sum_C |c lambda_C|_2.

    `bound` is the certified UB that `order_basis` measured it against, and `ranges` is c, or None where all are 1.
    """

    graph: Graph
    cover: OrderCover
    bound: OrderBound | None = None
    ranges: Floats | None = None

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
        """|c lambda_C|_2 for each order."""
        return _norms(self.cover, self.coverage, ones_or(self.ranges, self.graph))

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
            same_weights = np.array_equal(self.bound._c, ones_or(self.ranges, self.graph))
            require(self.bound.graph.stored_like(self.graph) and same_weights, "the bound is that of another graph")
        value = checked(lambda: replace(self).value)
        require(value == self.value, "the basis was changed after its value was computed")

    def summary(self) -> dict[str, Any]:
        sizes = {"orders": len(self), "entries": len(self.cover.orders.members), "value": self.value}
        return sizes | ({} if self.bound is None else {"gap": max(relative_gap(self.bound.lower, self.value), 0.0)})

    def to_frame(self) -> "pd.DataFrame":
        """A row per order and round in it."""
        orders = self.cover.orders
        return pd.DataFrame({"order": orders.owners, "round": orders.members, "weight": np.concatenate(self.weights)})


def order_basis(
    graph: Graph,
    tol: float = 1e-3,
    *,
    exact: bool = False,
    weights: ArrayLike | None = None,
    time_limit: float | None = None,
) -> Basis:
    """At most T orders whose value is within the factor 1 + tol of UB. Lemma 4 says that so few reach UB,
    and Theorem 6 that on a transitive graph they are found in polynomial time.

    On a transitive graph the optimal flow is rounded to n units and split into paths, for growing n. Elsewhere
    the lightest orders of the optimal cover are dropped. `exact`, like tol=0, asks for UB to within 1e-8, which
    can take about T^2 / delay entries. With `time_limit`, the best cover found by then is used, and `gap` tells.

    >>> from fgraph import delayed
    >>> basis = order_basis(delayed(6, 1))
    >>> [order.tolist() for order in basis.orders]
    [[0, 2, 4], [1, 3, 5]]
    """
    tol = EXACT if exact else max(real_number(tol, "tol"), EXACT)
    given = round_weights(graph, weights)
    with start_clock("basis", 1, time_limit) as clock:
        accuracy = min(tol / 10, 1e-7) if "upper" in structure_of(graph).quick else tol / 2
        bound = upper_bound(
            graph, weights=given, tol=min(accuracy, 1), time_limit=clock.part("upper bound", 0.8).remaining
        )
        basis = basis_of(bound, tol)
        if len(basis) > len(graph) and not clock.expired:
            basis = replace(basis, cover=_basic(basis.cover, len(graph), clock))
    if time_limit is not None or (basis.value <= (1 + tol) * bound.lower and len(basis) <= len(graph)):
        return basis
    missed = f" of UB = {bound.value:.12g}; raise "
    raise ConvergenceError("no basis came within ", Option("tol", f"{tol:g}"), missed, Option("tol"), bound=bound)


def working_basis(graph: Graph, tol: float = 1e-3, weights: ArrayLike | None = None) -> Basis:
    """A basis for a learner: within the factor 1 + tol of UB, or the best after a fixed amount of work.

    The work is some seconds' worth, and grows with the graph. It is counted and not timed, so every run gives the same.
    """
    given, tol = round_weights(graph, weights), min(max(real_number(tol, "tol"), EXACT), 1)
    structure = structure_of(graph)
    is_quick = "upper" in structure.quick
    work = np.inf if is_quick else 2e9 + 2e4 * len(graph) + 100 * min(graph.edge_count, 1e8)
    # A loose flow can be far too thin on a few rounds, and the thinnest sets the number of orders.
    accuracy = tol / 100 if graph.is_transitive else min(tol / 10, 1e-7) if is_quick else tol / 2
    with Progress("basis", work_limit=work) as clock:
        proof = structure.solve_upper(ones_or(given, graph), accuracy, clock)
    return basis_of(UpperBound.of(graph, proof, accuracy, given), tol)


def basis_of(bound: OrderBound, tol: float = 1e-3) -> Basis:
    """Few orders from a solved UB: within the factor 1 + tol of its lower end or, if that is far off, of its cover."""
    graph, weights = bound.graph, bound._c
    value = bound.lower if bound.gap < 0.6 * tol else bound.upper
    for cover in listed_covers(bound.cover, graph, weights, value, tol):
        if _value(cover, weights) <= (1 + tol) * value:
            break
    return Basis(graph, cover, bound, bound.weights)


def _norms(cover: OrderCover, coverage: Floats, weights: Floats) -> Floats:
    return cover.shares * np.sqrt(cover.orders.checked(len(coverage)).sums(weights**2 * coverage**-2.0))


def _value(cover: OrderCover, weights: Floats) -> float:
    coverage = cover.orders.totals(cover.shares, len(weights))
    return float(_norms(cover, coverage, weights).sum()) if coverage.all() else np.inf


def _basic(cover: OrderCover, rounds: int, clock: Progress) -> OrderCover:
    """A vertex of program (10) that covers each round as well as `cover` does: at most T orders."""
    coverage = cover.orders.totals(cover.shares, rounds)
    relative = scipy.sparse.diags_array(1 / coverage) @ cover.orders.matrix(rounds).T
    shares = minimise(np.ones(len(cover.orders)), relative, np.ones(rounds), (0, np.inf), clock).solution
    if shares is None or clock.expired:
        return cover
    kept = np.flatnonzero(shares > 0)
    return OrderCover(cover.orders.take(kept), shares_of(shares[kept]))
