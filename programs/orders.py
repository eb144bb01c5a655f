"""The heaviest orders of a graph: the separation oracle of the dual program, and its tight subgraph."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fgraph._checks import real_number
from fgraph._libraries import nx
from fgraph.graphs.base import MAX_NETWORKX_EDGES, Graph, check_edge_count, check_graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.programs.result import rounding_slack, weights_of
from fgraph.programs.structures import structure_of
from fgraph.solvers.kernel import Ints


class HeaviestOrder(NamedTuple):
    rounds: Ints
    weight: float


def heaviest_order(graph: Graph, weights: ArrayLike) -> HeaviestOrder:
    """The order with the greatest total of the non-negative `weights`.

    With weights mu^2 this separates the dual program: mu is feasible when the weight is at most 1. It takes
    linear time on transitive graphs and windows, and is an exact branch and bound elsewhere.

    >>> from fgraph import delayed
    >>> heaviest_order(delayed(5, 1), [1, 5, 1, 1, 2])
    HeaviestOrder(rounds=array([1, 4]), weight=7.0)
    """
    weights = weights_of(weights, len(check_graph(graph)), "weights")
    rounds = structure_of(graph).heaviest_order(weights)
    return HeaviestOrder(rounds.astype(np.int64), float(weights[rounds].sum()))


def tight_subgraph(graph: Graph, weights: ArrayLike, tol: float = 1e-4) -> "nx.DiGraph":
    """The edges s -> t of a transitive graph that are consecutive in some heaviest order.

    By Lemma 6, the heaviest orders are exactly the paths from a node with the attribute `source` to one with
    `sink`. An edge counts when an order through it is within the share `tol` of the heaviest. Nodes are round numbers.
    """
    check_graph(graph)
    if not isinstance(graph, TransitiveGraph):
        raise ValueError("the tight subgraph is defined for transitive graphs, and this one is not")
    weights, network = weights_of(weights, len(graph), "weights"), graph.network
    before, after = network.before(weights), network.after(weights)
    enough = before[-1] * (1 - real_number(tol, "tol", 0, 1) - rounding_slack(graph))
    ending, starting = before[graph.starts] + weights, weights + after[graph.ends]
    tight = nx.DiGraph()
    for t in np.flatnonzero(ending + starting - weights >= enough).tolist():
        tight.add_node(t, source=bool(starting[t] >= enough), sink=bool(ending[t] >= enough))
    edges = 0
    for t in list(tight):
        # Walk back along free arcs for as long as a heavy enough path can still arrive.
        nodes, visited = [int(graph.starts[t])], set()
        while nodes:
            for arc in network.entering[nodes.pop()].tolist():
                origin = int(network.tail[arc])
                if arc < len(graph) and ending[arc] + starting[t] >= enough and arc in tight:
                    tight.add_edge(arc, t)
                    edges += 1
                elif arc >= len(graph) and origin not in visited and before[origin] + starting[t] >= enough:
                    visited.add(origin)
                    nodes.append(origin)
        check_edge_count(edges, MAX_NETWORKX_EDGES)
    return tight
