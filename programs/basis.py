"""Sparse solutions of program (3): the few orders on which `OrderHedge` runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from fgraph._checks import real_number
from fgraph._errors import Option
from fgraph.graphs.base import Graph
from fgraph.programs.covers import OrderCover, shares_of
from fgraph.programs.result import CertificateError, ConvergenceError, Report, ones_or, require
from fgraph.programs.structures import structure_of
from fgraph.programs.upper import UpperBound, upper_bound
from fgraph.solvers.highs import minimise
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.proof import relative_gap

if TYPE_CHECKING:
    import pandas as pd

EXACT = 1e-8


@dataclass(frozen=True, eq=False, repr=False)
class Basis(Report):
    """Orders with weights lambda that sum to 1 at every round. `value` is sum_C |c lambda_C|_2.

    `bound` is the certified UB that `order_basis` measured it against, and `ranges` is c, or None where all are 1.
    """

    graph: Graph
    cover: OrderCover
    bound: UpperBound | None = None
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
        try:
            value = Basis(self.graph, self.cover, ranges=self.ranges).value
        except ValueError as fault:
            raise CertificateError(f"the basis fails: {fault}") from None
        require(value == self.value, "the basis was changed after its value was computed")

    def summary(self) -> dict[str, Any]:
        sizes = {"orders": len(self), "entries": len(self.cover.orders.members), "value": self.value}
        return sizes | ({} if self.bound is None else {"gap": max(relative_gap(self.bound.lower, self.value), 0.0)})

    def to_frame(self) -> "pd.DataFrame":
        """A row per order and round in it."""
        import pandas as pd

        orders = self.cover.orders
        return pd.DataFrame({"order": orders.owners, "round": orders.members, "weight": np.concatenate(self.weights)})


def order_basis(graph: Graph, tol: float = 1e-3, *, exact: bool = False, weights: ArrayLike | None = None) -> Basis:
    """At most T orders whose value is within the factor 1 + tol of UB. Lemma 4 says that so few reach UB,
    and Theorem 6 that on a transitive graph they are found in polynomial time.

    On a transitive graph the optimal flow is rounded to n units and split into paths, for growing n. Elsewhere
    the lightest orders of the optimal cover are dropped. `exact`, like tol=0, asks for UB to within 1e-8, which
    can take about T^2 / delay entries.

    >>> from fgraph import delayed
    >>> basis = order_basis(delayed(6, 1))
    >>> [order.tolist() for order in basis.orders]
    [[0, 2, 4], [1, 3, 5]]
    """
    tol = EXACT if exact else max(real_number(tol, "tol"), EXACT)
    bound = upper_bound(graph, weights=weights, tol=min(tol / 10, 1e-7))
    target = (1 + tol) * bound.lower
    for cover in structure_of(graph).listed_covers(bound.proof, bound._c, tol):
        if _value(cover, bound._c) <= target:
            if len(cover.orders) > len(graph):
                cover = _basic(cover, len(graph))
            basis = Basis(graph, cover, bound, bound.weights)
            if basis.value <= target and len(basis) <= len(graph):
                return basis
    missed = f" of UB = {bound.value:.12g}; raise "
    raise ConvergenceError("no basis came within ", Option("tol", f"{tol:g}"), missed, Option("tol"), bound=bound)


def _norms(cover: OrderCover, coverage: Floats, weights: Floats) -> Floats:
    return cover.shares * np.sqrt(cover.orders.checked(len(coverage)).sums(weights**2 * coverage**-2.0))


def _value(cover: OrderCover, weights: Floats) -> float:
    coverage = cover.orders.totals(cover.shares, len(weights))
    return float(_norms(cover, coverage, weights).sum()) if coverage.all() else np.inf


def _basic(cover: OrderCover, rounds: int) -> OrderCover:
    """A vertex of program (10) that covers each round as well as `cover` does: at most T orders."""
    coverage = cover.orders.totals(cover.shares, rounds)
    relative = scipy.sparse.diags_array(1 / coverage) @ cover.orders.matrix(rounds).T
    with Progress("basic solution") as clock:
        shares = minimise(np.ones(len(cover.orders)), relative, np.ones(rounds), (0, np.inf), clock).solution
    if shares is None:
        return cover
    kept = np.flatnonzero(shares > 0)
    return OrderCover(cover.orders.take(kept), shares_of(shares[kept]))
