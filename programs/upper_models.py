"""cvxpy models of the upper-bound program (3) and its dual (7).

The "literal" form is the paper's, over all maximal orders. The "compact" form has linear size on transitive
graphs and windows; other graphs have no such form, and get the literal one.
"""

import numpy as np
import scipy

from fgraph._checks import one_of
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.model import Model
from fgraph.programs.orders import maximal_orders
from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.ragged import Lists

FORMS = ("compact", "literal")


def upper_model(graph: Graph, form: str = "compact") -> Model:
    """Program (3). The literal variable `lambda` has a row per order of `maximal_orders`, padded on the right.

    The compact form minimises a + sum_t 1 / (4 f_t) over orders of total weight a, of which f_t holds round t.
    Its minimum over the scale a is sqrt(sum_t a / f_t), the value of that cover.
    """
    import cvxpy as cp

    rounds, compact = len(check_graph(graph)), one_of(form, "form", FORMS) == "compact"
    if compact and isinstance(graph, TransitiveGraph):
        flow = cp.Variable(graph.network.arcs, nonneg=True, name="flow")
        inflow = _incidence(graph).T @ flow
        cost = inflow[-1] + cp.sum(cp.inv_pos(4 * flow[:rounds]))
        conserved = {"conservation": inflow[1:-1] == 0} if graph.network.nodes > 2 else {}
        return Model(cp.Minimize(cost), {"flow": flow}, conserved)
    if compact and isinstance(graph, WindowGraph):
        begun = cp.Variable(rounds - graph.span + 2, name="begun")  # the weight of the runs that begin before i
        t = np.arange(rounds)
        holding = begun[np.minimum(t + 1, begun.size - 1)] - begun[np.maximum(t - graph.span + 1, 0)]
        cost = begun[-1] + cp.sum(cp.inv_pos(4 * holding))
        return Model(cp.Minimize(cost), {"begun": begun}, {"none": begun[0] == 0, "weights": cp.diff(begun) >= 0})
    orders = Lists.of(maximal_orders(graph))
    weights = cp.Variable((len(orders), int(orders.sizes.max())), nonneg=True, name="lambda")
    cells = Lists.ranges(np.arange(len(orders)) * weights.shape[1], orders.sizes).members
    per_round = scipy.sparse.csr_array((np.ones(len(cells)), (orders.members, cells)), shape=(rounds, weights.size))
    shared_out = per_round @ cp.vec(weights, order="C") == 1
    return Model(cp.Minimize(cp.sum(cp.norm(weights, 2, axis=1))), {"lambda": weights}, {"rounds": shared_out})


def dual_model(graph: Graph, form: str = "compact") -> Model:
    """Program (7) in the variable x = mu^2. The multipliers of the constraint "orders" are a cover.

    The compact form gives each node of the network a time in [0, 1], and each round must fit between its two
    nodes. For a window, the times are the prefix sums of x.
    """
    import cvxpy as cp

    rounds, compact = len(check_graph(graph)), one_of(form, "form", FORMS) == "compact"
    x = cp.Variable(rounds, name="x")
    objective = cp.Maximize(cp.sum(cp.sqrt(x)))
    if compact and isinstance(graph, TransitiveGraph):
        time = cp.Variable(graph.network.nodes, name="time")
        fits = scipy.sparse.eye_array(graph.network.arcs, rounds) @ x <= _incidence(graph) @ time
        return Model(objective, {"x": x, "time": time}, {"orders": fits, "start": time[0] == 0, "end": time[-1] == 1})
    if compact and isinstance(graph, WindowGraph):
        time = cp.Variable(rounds + 1, name="time")
        fits = time[graph.span :] - time[: -graph.span] <= 1
        return Model(
            objective,
            {"x": x, "time": time},
            {"orders": fits, "start": time[0] == 0, "sums": cp.diff(time) == x},
        )
    return Model(objective, {"x": x}, {"orders": Lists.of(maximal_orders(graph)).matrix(rounds) @ x <= 1})


def _incidence(graph: TransitiveGraph) -> "scipy.sparse.csr_array":
    """A row per arc, with 1 at its head and -1 at its tail."""
    return Rows.differences(graph.network.tail, graph.network.head, graph.network.nodes).matrix()
