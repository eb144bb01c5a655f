"""The orthogonal bound, a relative of Lovasz's theta that a polynomial-time method solves on any graph.

OB^2 = max c'Xc   over X positive semidefinite, with X_tt = 1 and X_st = 0 on every edge
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from fgraph._checks import check_limit
from fgraph._libraries import cp
from fgraph.graphs.base import Graph
from fgraph.programs.certificate import Certificate
from fgraph.programs.model import Model, is_modelled
from fgraph.programs.orthogonal_exact import MAX_EXACT_ROUNDS, exact_price, exact_value
from fgraph.programs.orthogonal_matrices import Search, alignment, free_pairs, orthogonal_mu, priced
from fgraph.programs.result import Bound, accepted, ones_or, round_weights, start_clock
from fgraph.programs.structures import structure_of
from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress


@dataclass(frozen=True, eq=False, repr=False)
class OrthogonalBound(Bound):
    """`correlation` is a feasible X and proves `lower`. `prices`, a matrix M that is 0 off the edges and the
    diagonal and exceeds cc', proves `upper` = sqrt(trace M). A Cholesky factorisation proves each definite."""

    correlation: Floats
    prices: Floats

    @property
    def mu(self) -> Floats:
        """Xc / sqrt(c'Xc), which is feasible in UB's dual."""
        return np.abs(alignment(self.correlation, self._c))

    def _proved(self) -> tuple[float, float]:
        orthogonal_mu(self.graph, self.correlation, self._c)
        return _value(self.correlation, self._c), priced(self.graph, self.prices, self._c)

    def exact_ends(self) -> tuple[Fraction, Fraction | float]:
        instead = "the ordinary check allows for every rounding error of its factorisations"
        check_limit(len(self.graph), "the number of rounds for checking OB in integers", MAX_EXACT_ROUNDS, instead)
        return super().exact_ends()

    def _proved_exactly(self) -> tuple[Fraction, Fraction]:
        return exact_value(self.correlation, self._c), exact_price(self.prices, self._c)

    def _quoted(self, largest: int) -> Certificate:
        raise ValueError("the orthogonal bound's certificates are dense matrices: see its correlation and prices")

    def _per_round(self) -> dict[str, Floats]:
        return {"mu": self.mu, "price": self.prices.diagonal()}


def orthogonal_bound(
    graph: Graph,
    *,
    weights: ArrayLike | None = None,
    tol: float = 1e-3,
    method: str = "tuned",
    time_limit: float | None = None,
) -> OrthogonalBound:
    """OB, where OB^2 is the greatest variance of a sum of standard normals that are independent along every edge.

    The signs of those normals force a regret of OB / pi on every learner (`orthogonal_adversary`), and OB <= UB, with
    equality on partial orders, windows and other acyclic perfect graphs. `weights` scales each round's normal.

    Any graph of up to 1,500 rounds will do, and a step costs O(T^3). The default `tol` is loose because large graphs
    are solved by a first-order method; up to about 100 rounds, an interior point reaches 1e-8. `method="cvxpy"` solves
    `orthogonal_model(graph)` instead, and certifies the result in the same way.

    >>> from fgraph import from_visible
    >>> pentagon = from_visible([[], [0], [1], [2], [0, 3]])
    >>> round(orthogonal_bound(pentagon, tol=1e-8).value ** 4, 4)
    125.0
    """
    ranges = round_weights(graph, weights)
    c = ones_or(ranges, graph)
    with start_clock("orthogonal bound", tol, time_limit) as clock:
        search = Search(graph, c)
        if is_modelled(method):
            _offer_model(search, graph, c, clock)
        else:
            if c.any() and (solved := structure_of(graph).laid_in_line(c, max(tol / 10, 1e-10), clock)):
                search.offer(*_from_orders(c, *solved))
            search.run(tol, clock)
    correlation, prices = search.correlation(), search.prices()
    lower, upper = _value(correlation, c), float(np.sqrt(prices.trace()))
    return accepted(OrthogonalBound(graph, lower, upper, tol, correlation, prices, weights=ranges), time_limit)


def orthogonal_model(graph: Graph, *, weights: ArrayLike | None = None) -> Model:
    """The semidefinite program in the variable "correlation". Its optimal value is the square of OB."""
    c = ones_or(round_weights(graph, weights), graph)
    edges = np.nonzero(np.triu(~free_pairs(graph), 1))
    correlation = cp.Variable((len(graph), len(graph)), symmetric=True, name="correlation")
    constraints = {"semidefinite": correlation >> 0, "diagonal": cp.diag(correlation) == 1}
    if len(edges[0]):
        constraints["edges"] = correlation[edges] == 0
    return Model(cp.Maximize(c @ correlation @ c), {"correlation": correlation}, constraints)


def _value(correlation: Floats, c: Floats) -> float:
    return float(np.sqrt(c @ correlation @ c))


def _offer_model(search: Search, graph: Graph, c: Floats, clock: Progress) -> None:
    """Clarabel factors a dense matrix with T^2 / 2 rows, so SCS takes over from it."""
    unit = np.sqrt(c.max() * c.sum()) or 1.0
    model = orthogonal_model(graph, weights=c / unit)
    if len(graph) <= 50:
        model.solve_within(clock.remaining)
    else:
        model.solve(solver="SCS", eps=1e-6, time_limit_secs=0 if clock.remaining is None else clock.remaining + 1e-3)
    slack = np.reshape(model.constraints["semidefinite"].dual_value, (len(c), len(c))) * unit**2
    search.offer(np.array(model.variables["correlation"].value, float, ndmin=2), slack + np.outer(c, c))


def _from_orders(c: Floats, x: Floats, starts: Floats, together: Floats) -> tuple[Floats, Floats]:
    """Where OB = UB, UB's solution gives both matrices, and a first-order method would be slow to find them.

    X comes from the overlaps of arcs of length mu^2 on a circle. M is the mean of v v' over the cover, where v is
    c / f on the order drawn.
    """
    ahead = (starts - starts[:, None]) % 1
    shared = np.clip(x[:, None] - ahead, 0, x) + np.clip(x - (1 - ahead), 0, x[:, None])
    deviations = np.sqrt(np.maximum(x, 1e-300))
    scaled = np.divide(c, together.diagonal(), out=np.zeros(len(c)), where=c > 0)
    return shared / deviations / deviations[:, None], together * np.outer(scaled, scaled)
