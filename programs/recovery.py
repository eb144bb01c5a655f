"""The linear programs (10) and (13), which recover a solution of program (3) from an optimal dual mu.

By complementary slackness only tight orders carry weight, and on them lambda_{C,t} = rho_C mu_t. A computed mu is
only nearly optimal, so both models ask that each round be covered at least once, not exactly once, and count
an order as tight within the share `tol`. Their value is then never below UB, and tends to it with mu's error.
"""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from fgraph._checks import real_number
from fgraph._libraries import cp
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.programs.covers import FlowCover, OrderCover, shares_of
from fgraph.programs.enumeration import maximal_orders
from fgraph.programs.model import Model
from fgraph.programs.orders import tight_subgraph
from fgraph.programs.result import weights_of
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists


def order_recovery_model(graph: Graph, mu: ArrayLike, tol: float = 1e-3) -> Model:
    """Program (10): min sum_C rho_C with sum_{C has t} rho_C mu_t >= 1. `rho` follows `maximal_orders`."""
    mu = weights_of(mu, len(check_graph(graph)), "mu")
    listed = Lists.of(maximal_orders(graph))
    orders = listed.matrix(len(graph))
    loads = orders @ mu**2
    is_slack = loads < (1 - real_number(tol, "tol", 0, 1)) * loads.max()
    rho = cp.Variable(orders.shape[0], nonneg=True, name="rho")
    constraints = {"rounds": cp.multiply(mu, orders.T @ rho) >= 1, "tight": is_slack.astype(float) @ rho == 0}

    def read(model: Model) -> tuple[Graph, OrderCover]:
        return graph, OrderCover(listed, shares_of(model.primal("rho")))

    return Model(cp.Minimize(cp.sum(rho)), {"rho": rho}, constraints, read)


def flow_recovery_model(graph: Graph, mu: ArrayLike, tol: float = 1e-3) -> Model:
    """Program (13), for transitive graphs: the least flow on `tight_subgraph` that sends 1 / mu_t through t.

    `flow` follows that subgraph's edges; `enter` and `leave` are the flow that starts and ends at each round.
    """
    rounds = len(check_graph(graph))
    mu = weights_of(mu, rounds, "mu")
    tight = tight_subgraph(graph, mu**2, tol)
    edges = np.array(tight.edges, int).reshape(-1, 2)
    out_of, into = (
        scipy.sparse.csr_array((np.ones(len(edges)), (end, np.arange(len(edges)))), shape=(rounds, len(edges)))
        for end in edges.T
    )
    source, sink = (
        np.array([t in tight and tight.nodes[t][role] for t in range(rounds)]) for role in ("source", "sink")
    )
    flow = cp.Variable(len(edges), nonneg=True, name="flow")
    enter, leave = (
        cp.Variable(rounds, nonneg=True, name="enter"),
        cp.Variable(rounds, nonneg=True, name="leave"),
    )
    constraints = {
        "conservation": enter + into @ flow == leave + out_of @ flow,
        "rounds": cp.multiply(mu, enter + into @ flow) >= 1,
        "tight": (1.0 - source) @ enter + (1.0 - sink) @ leave == 0,
    }

    def read(model: Model) -> tuple[Graph, FlowCover]:
        amounts = model.primal("flow")[: len(edges)]
        return cover_of_edges(graph, edges, amounts, model.primal("enter") + into @ amounts)

    return Model(cp.Minimize(cp.sum(enter)), {"flow": flow, "enter": enter, "leave": leave}, constraints, read)


def cover_of_edges(graph: Graph, edges: Ints, amounts: Floats, through: Floats) -> tuple[Graph, FlowCover]:
    """The closure of some of a transitive graph's edges, and a flow on it that sends at least `through` each round."""
    assert graph.playing_order is not None
    rounds, (seen, viewer) = len(graph), edges.T
    entering, leaving = np.bincount(viewer, amounts, rounds), np.bincount(seen, amounts, rounds)
    through, starts = np.maximum.reduce([entering, leaving, through]), 2 * np.argsort(graph.playing_order) + 1
    tail = np.concatenate([starts, starts[seen] + 1, np.zeros(rounds, int), starts + 1])
    head = np.concatenate([starts + 1, starts[viewer], starts, np.full(rounds, 2 * rounds + 1)])
    network = Network(tail, head, rounds, 2 * rounds + 2)
    flow = np.concatenate([through, amounts, through - entering, through - leaving])
    return TransitiveGraph(network), FlowCover(network.unit_flow(flow))
