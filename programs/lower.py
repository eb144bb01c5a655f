"""The lower-bound program (11):  LB = max sum_t eps_t  with  sum_{s in N[t]} eps_s^2 <= 1  for every t.

Prices pi >= 0 on the constraints bound it from above: with g_s the total price of the neighbourhoods that hold s,
Cauchy-Schwarz gives LB <= sqrt(sum_t pi_t * sum_s 1 / g_s).
"""

from dataclasses import dataclass

import numpy as np
import scipy

from fgraph._checks import one_of
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.model import Model
from fgraph.programs.neighborhoods import Neighborhoods, formulate, window_ends
from fgraph.programs.result import Bound, accepted, require, rounding_slack, start_clock, weights_of
from fgraph.programs.upper_models import FORMS
from fgraph.solvers.interior.method import maximize
from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress


@dataclass(frozen=True, eq=False, repr=False)
class LowerBound(Bound):
    """`epsilon` is feasible and proves `lower`. `prices`, one per neighbourhood, prove `upper`."""

    epsilon: Floats
    prices: Floats
    neighborhood: str

    def _proved(self) -> tuple[float, float]:
        epsilon = weights_of(self.epsilon, len(self.graph), "epsilon")
        constraints = Neighborhoods(self.graph, is_closed(self.neighborhood))
        load = max(constraints.load(epsilon**2), epsilon.max() ** 2)
        require(
            load <= 1 + rounding_slack(self.graph),
            "the squares of epsilon sum to more than 1 near some round",
        )
        return float(epsilon.sum()), constraints.priced(weights_of(self.prices, len(self.graph), "the prices"))

    def _per_round(self) -> dict[str, Floats]:
        return {"epsilon": self.epsilon, "price": self.prices}


def lower_bound(
    graph: Graph,
    *,
    neighborhood: str = "closed",
    tol: float = 1e-8,
    method: str = "tuned",
    time_limit: float | None = None,
) -> LowerBound:
    """LB, the value of program (11). Every learner has expected regret at least LB / 8 (Theorem 3).

    The closed neighbourhood N[t] holds t and the rounds that it sees. `neighborhood="open"` is the paper's form,
    which leaves t out and caps each eps at 1; it can exceed UB. Arrival graphs and windows take linear time
    and memory. The other arguments are those of `upper_bound`.

    >>> from fgraph import batched
    >>> round(lower_bound(batched(9, 3)).value ** 2, 5)
    15.0
    """
    one_of(method, "method", ("tuned", "cvxpy"))
    with start_clock("lower bound", tol, time_limit) as clock:
        if method == "tuned":
            return accepted(solve_lower(check_graph(graph), neighborhood, tol, clock), time_limit)
        model = lower_model(graph, neighborhood=neighborhood)
        model.solve_within(time_limit)
    constraints = Neighborhoods(graph, is_closed(neighborhood))
    return accepted(_certify(constraints, model.primal("x"), model.dual("neighborhoods"), tol), time_limit)


def lower_model(graph: Graph, form: str = "compact", *, neighborhood: str = "closed") -> Model:
    """Program (11) in the variable x = eps^2. The compact form of arrival graphs and windows uses prefix sums."""
    import cvxpy as cp

    rounds, compact = len(check_graph(graph)), one_of(form, "form", FORMS) == "compact"
    x = cp.Variable(rounds, name="x")
    variables, constraints = {"x": x}, {}
    if compact and isinstance(graph, ArrivalGraph):
        arrived = variables["arrived"] = cp.Variable(graph.network.nodes, name="arrived")
        arriving = scipy.sparse.csr_array((np.ones(rounds), (graph.ends, np.arange(rounds))))
        constraints = {"start": arrived[0] == 0, "sums": cp.diff(arrived) == arriving[1:] @ x}
        visible = arrived[graph.starts]
    elif compact and isinstance(graph, WindowGraph):
        prefix = variables["prefix"] = cp.Variable(rounds + 1, name="prefix")
        constraints = {"start": prefix[0] == 0, "sums": cp.diff(prefix) == x}
        first, stop = window_ends(graph)
        visible = prefix[stop] - prefix[first] - x
    else:
        visible = graph.matrix() @ x
    if is_closed(neighborhood):
        constraints["neighborhoods"] = visible + x <= 1
    else:  # a round that is seen is capped by its viewer's constraint
        constraints |= {"neighborhoods": visible <= 1, "cap": cp.multiply(graph.unseen, x) <= 1}
    return Model(cp.Maximize(cp.sum(cp.sqrt(x))), variables, constraints)


def is_closed(neighborhood: str) -> bool:
    return one_of(neighborhood, "neighborhood", ("closed", "open")) == "closed"


def solve_lower(graph: Graph, neighborhood: str, tol: float, clock: Progress) -> LowerBound:
    constraints = Neighborhoods(graph, is_closed(neighborhood))
    if not constraints.closed and isinstance(graph, ArrivalGraph):
        # The visible sets are nested, so only the last round's constrains anything.
        last = np.arange(len(graph)) == graph.playing_order[-1]
        return _certify(constraints, np.ones(len(graph)), last.astype(float), tol)
    program, read = formulate(constraints)
    return maximize(program, lambda point: _certify(constraints, *read(point), tol), tol, clock)


def _certify(constraints: Neighborhoods, x: Floats, prices: Floats, tol: float) -> LowerBound:
    x = x * constraints.counted
    epsilon = np.where(constraints.counted, np.sqrt(x / (constraints.load(x) or 1.0)), 1.0)
    upper = constraints.priced(prices := prices / prices.sum())
    lower = min(float(epsilon.sum()), upper)
    return LowerBound(constraints.graph, lower, upper, tol, epsilon, prices, "closed" if constraints.closed else "open")
