"""The upper-bound program (3) and its dual (7), which share one solution.

UB = min sum_C |lambda_C|_2   over lambda >= 0 with sum_{C has t} lambda_{C,t} = 1 for every round t
   = max sum_t mu_t           with sum_{t in C} mu_t^2 <= 1 for every order C
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from fgraph._checks import one_of
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.covers import Cover, FlowCover, OrderCover, WindowCover, cover_value
from fgraph.programs.order_solver import Pair, pair_of, solve_orders
from fgraph.programs.orders import heaviest_weight, is_dual_feasible, maximal_orders
from fgraph.programs.result import Bound, accepted, require, start_clock, weights_of
from fgraph.programs.upper_models import dual_model
from fgraph.solvers.kernel import Floats
from fgraph.solvers.ragged import Lists


@dataclass(frozen=True, eq=False, repr=False)
class OrderBound(Bound):
    """`mu` is feasible in the dual and proves `lower`. `cover`, a distribution over orders, proves `upper`."""

    mu: Floats
    cover: Cover

    def _proved(self) -> tuple[float, float]:
        mu = weights_of(self.mu, len(self.graph), "mu")
        require(is_dual_feasible(self.graph, mu**2), "the squares of mu sum to more than 1 along some order")
        return float(mu.sum()), cover_value(self.cover.coverage(self.graph))

    def _per_round(self) -> dict[str, Floats]:
        return {"mu": self.mu, "coverage": self.cover.coverage(self.graph)}


class UpperBound(OrderBound):
    minimises = True


class DualBound(OrderBound):
    pass


Kind = TypeVar("Kind", bound=OrderBound)


def upper_bound(
    graph: Graph, *, tol: float = 1e-8, method: str = "tuned", time_limit: float | None = None
) -> UpperBound:
    """UB, the value of program (3). With K actions, `OrderHedge` has regret at most UB sqrt(ln K / 2).

    Transitive graphs and windows take nearly linear time. Other graphs need an NP-hard oracle, and a few
    hundred dense rounds are practical. `method="cvxpy"` solves `dual_model(graph)` instead, and certifies the
    result in the same way. With `time_limit` in seconds, the bracket reached by then is returned.

    >>> from fgraph import batched
    >>> bound = upper_bound(batched(7, [3, 4]))
    >>> round(bound.value, 6), bound.converged
    (5.0, True)
    >>> bound.verify()
    """
    return _solve(UpperBound, graph, tol, method, time_limit)


def dual_bound(graph: Graph, *, tol: float = 1e-8, method: str = "tuned", time_limit: float | None = None) -> DualBound:
    """The value of program (7). It equals UB, and `value` is the end of the bracket that `mu` attains."""
    return _solve(DualBound, graph, tol, method, time_limit)


def _solve(kind: type[Kind], graph: Graph, tol: float, method: str, time_limit: float | None) -> Kind:
    check_graph(graph)
    with start_clock("upper bound", tol, time_limit) as clock:
        if one_of(method, "method", ("tuned", "cvxpy")) == "tuned":
            pair = solve_orders(graph, tol, clock)
        else:
            pair = _solve_model(graph, time_limit)
    return accepted(kind(graph, pair.lower, pair.upper, tol, pair.mu, pair.cover), time_limit)


def _solve_model(graph: Graph, time_limit: float | None) -> Pair:
    model = dual_model(graph)
    model.solve_within(time_limit)
    x, multipliers = model.primal("x"), model.dual("orders")
    cover: Cover
    if isinstance(graph, TransitiveGraph):
        cover = FlowCover(graph.network.unit_flow(multipliers))
    elif isinstance(graph, WindowGraph):
        cover = WindowCover(multipliers / np.sum(multipliers))
    else:
        cover = OrderCover(Lists.of(maximal_orders(graph)), multipliers / np.sum(multipliers))
    return pair_of(x, heaviest_weight(graph, x), cover, cover.coverage(graph))
