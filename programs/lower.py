"""The lower-bound program (11):  LB = max sum_t eps_t  with  sum_{s in N[t]} eps_s^2 <= 1  for every t.

Prices pi >= 0 on the constraints bound it from above: with g_s the total price of the neighbourhoods that hold s,
Cauchy-Schwarz gives LB <= sqrt(sum_t pi_t * sum_s 1 / g_s).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy

from fgraph._checks import one_of
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.transitive import ArrivalGraph, TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.covers import cover_value
from fgraph.programs.model import Model
from fgraph.programs.result import Bound, accepted, require, rounding_slack, start_clock, weights_of
from fgraph.programs.upper_models import FORMS
from fgraph.solvers.interior import Point, Program, maximize
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.network import Network
from fgraph.solvers.packing import packing_program, window_program
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists, first_twins
from fgraph.solvers.rows import Rows
from fgraph.solvers.schedule import Schedule

Reading = Callable[[Point], tuple[Floats, Floats]]  # from an iterate to x = eps^2 and the prices, up to scale


@dataclass(frozen=True, eq=False, repr=False)
class LowerBound(Bound):
    """`epsilon` is feasible and proves `lower`. `prices`, one per neighbourhood, prove `upper`."""

    epsilon: Floats
    prices: Floats
    neighborhood: str

    def _proved(self) -> tuple[float, float]:
        epsilon = weights_of(self.epsilon, len(self.graph), "epsilon")
        constraints = _Neighborhoods(self.graph, is_closed(self.neighborhood))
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
    constraints = _Neighborhoods(graph, is_closed(neighborhood))
    return accepted(constraints.certify(model.primal("x"), model.dual("neighborhoods"), tol), time_limit)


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
        first, stop = _window_ends(graph)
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


def counted_rounds(graph: Graph, closed: bool) -> Bools:
    """The rounds that some neighbourhood holds. Each of the others simply takes its cap, 1."""
    return np.ones(len(graph), bool) if closed else ~graph.unseen


def solve_lower(graph: Graph, neighborhood: str, tol: float, clock: Progress) -> LowerBound:
    constraints = _Neighborhoods(graph, is_closed(neighborhood))
    if not constraints.closed and isinstance(graph, ArrivalGraph):
        # The visible sets are nested, so only the last round's constrains anything.
        last = np.arange(len(graph)) == graph.playing_order[-1]
        return constraints.certify(np.ones(len(graph)), last.astype(float), tol)
    if isinstance(graph, ArrivalGraph):
        program, read = _on_timeline(graph)
    elif isinstance(graph, WindowGraph):
        program, read = _on_closed_windows(graph) if constraints.closed else _on_open_windows(graph)
    elif isinstance(graph, TransitiveGraph) and graph.is_forest:
        program, read = _on_forest(graph, constraints.counted)
    else:
        program, read = _on_matrix(constraints)
    return maximize(program, lambda point: constraints.certify(*read(point), tol), tol, clock)


class _Neighborhoods:
    """The constraints. In a transitive graph, those of the unseen rounds imply all others, and rounds that start
    at one node see the same. Binding round i sees the rounds in row `row[i]` of `matrix`."""

    def __init__(self, graph: Graph, closed: bool) -> None:
        self.graph, self.closed, self.counted = graph, closed, counted_rounds(graph, closed)
        self.binding = np.flatnonzero(graph.unseen) if graph.is_transitive else np.arange(len(graph))
        self.matrix = None
        is_forest = isinstance(graph, TransitiveGraph) and graph.is_forest
        if not (is_forest or isinstance(graph, ArrivalGraph | WindowGraph)):
            views = graph.starts[self.binding] if isinstance(graph, TransitiveGraph) else self.binding
            _, first, self.row = np.unique(views, return_index=True, return_inverse=True)
            self.leaders = self.binding[first]
            self.matrix = graph.matrix(self.leaders)

    def load(self, x: Floats) -> float:
        visible = self.graph.visible_sum(x)[self.binding] if self.matrix is None else (self.matrix @ x)[self.row]
        return float((visible + self.closed * x[self.binding]).max())

    def priced(self, prices: Floats) -> float:
        if self.matrix is None or np.count_nonzero(prices) > np.count_nonzero(prices[self.binding]):
            gains = self.graph.viewer_sum(prices)
        else:
            gains = self.matrix.T @ np.bincount(self.row, prices[self.binding])
        gains = (gains + self.closed * prices)[self.counted]
        return int(np.count_nonzero(~self.counted)) + math.sqrt(prices.sum()) * cover_value(gains)

    def certify(self, x: Floats, prices: Floats, tol: float) -> LowerBound:
        x = x * self.counted
        epsilon = np.where(self.counted, np.sqrt(x / (self.load(x) or 1.0)), 1.0)
        upper = self.priced(prices := prices / prices.sum())
        lower = min(float(epsilon.sum()), upper)
        return LowerBound(self.graph, lower, upper, tol, epsilon, prices, "closed" if self.closed else "open")


def _on_timeline(graph: ArrivalGraph) -> tuple[Program, Reading]:
    """A chain in the total x that has arrived when each unseen round starts; that round takes the rest.

    The n rounds that arrive between two such starts are interchangeable, and act as one of weight sqrt(n).
    """
    unseen = graph.unseen
    stops, stop_of, waiting = np.unique(graph.starts[unseen], return_inverse=True, return_counts=True)
    count, link = len(stops), np.arange(len(stops))
    arc = np.searchsorted(stops, graph.ends)
    arc[unseen] = count + stop_of
    sharing = np.bincount(arc, minlength=2 * count)
    tail, head = np.concatenate([link, link + 1]), np.concatenate([link + 1, np.full(count, count + 1)])
    schedule = Schedule(Network(tail, head, 2 * count, count + 2), np.concatenate([np.sqrt(sharing[:count]), waiting]))

    def read(point: Point) -> tuple[Floats, Floats]:
        x = schedule.durations(point)[arc] / np.where(unseen, 1, sharing[arc])
        return x, schedule.flow(point)[arc] / sharing[arc] * unseen

    return schedule.program, read


def _on_forest(graph: TransitiveGraph, counted: Bools) -> tuple[Program, Reading]:
    """Every neighbourhood is an order, so this is the upper-bound program."""
    schedule, unseen = Schedule(graph.network, counted.astype(float)), graph.unseen
    return schedule.program, lambda point: (schedule.durations(point), schedule.flow(point)[: len(graph)] * unseen)


def _on_closed_windows(graph: WindowGraph) -> tuple[Program, Reading]:
    rounds, span = len(graph), min(graph.before + graph.after + 1, len(graph))

    def read(point: Point) -> tuple[Floats, Floats]:
        return point.slacks[:rounds], np.pad(point.multipliers[rounds:], (graph.before, rounds))[:rounds]

    return window_program(rounds, span), read


def _on_open_windows(graph: WindowGraph) -> tuple[Program, Reading]:
    rounds, t = len(graph), np.arange(len(graph))
    first, stop = _window_ends(graph)
    own = Rows.differences(t - 1, t, rounds).matrix()
    others = Rows.differences(first - 1, stop - 1, rounds).matrix() - own
    rows = scipy.sparse.vstack([others, own[np.flatnonzero(graph.unseen)]])
    program = Program.of(own, rows, np.ones(rows.shape[0]), (t + 1) / (2 * min(graph.before + graph.after, rounds)))
    return program, lambda point: (point.slacks[:rounds], point.multipliers[rounds : 2 * rounds])


def _on_matrix(constraints: _Neighborhoods) -> tuple[Program, Reading]:
    """Twins are merged. The n rounds that lie in the same neighbourhoods split one variable, of weight sqrt(n).
    The m unseen rounds that share a view each take the whole of their leader's, which multiplies its weight."""
    rounds, binding, row = len(constraints.graph), constraints.binding, constraints.row
    own = scipy.sparse.eye_array(rounds, format="csr")[constraints.leaders]
    matrix = scipy.sparse.csr_array(constraints.matrix + own if constraints.closed else constraints.matrix)
    copies, stands_for = np.bincount(row), np.arange(rounds)
    stands_for[binding] = constraints.leaders[row]
    squares = np.bincount(stands_for, minlength=rounds) ** 2.0
    holders = Lists.rows_of(matrix)
    twin = first_twins(holders.members, holders.owners, rounds)
    totals = np.bincount(twin, squares, rounds)
    variables = np.unique(twin[holders.members])

    def read(point: Point) -> tuple[Floats, Floats]:
        merged, prices = np.zeros((2, rounds))
        merged[variables] = point.slacks[: len(variables)] / totals[variables]
        prices[binding] = (point.multipliers[len(variables) :] / copies)[row]
        return (merged[twin] * squares)[stands_for], prices

    return replace(packing_program(matrix[:, variables]), weights=np.sqrt(totals[variables])), read


def _window_ends(graph: WindowGraph) -> tuple[Ints, Ints]:
    t = np.arange(len(graph))
    return np.maximum(t - graph.before, 0), np.minimum(t + graph.after + 1, len(graph))
