"""Finding the most structured form that stores a graph."""

import numpy as np

from fgraph.graphs.base import MAX_EDGES, Graph, Labels
from fgraph.graphs.expiring import ExpiringGraph, expiring_graph, graph_of_stretches
from fgraph.graphs.general import GeneralGraph
from fgraph.graphs.rows import increasing, within
from fgraph.graphs.transitive import partial_order_of
from fgraph.graphs.views import Subgraph
from fgraph.graphs.window import window_graph
from fgraph.inputs import label_of
from fgraph.solvers.kernel import Ints
from fgraph.solvers.ragged import Lists, inverse

FEW_EDGES = 1_000_000  # listing so many takes no longer than looking for a way around it


def recognise(sees: Lists, labels: Labels = None) -> Graph:
    """The most structured form of the graph in which t sees the distinct rounds sees[t].

    It takes linear time, but for a partial order without nested visible sets, which is reduced to its Hasse diagram.
    """
    refuse_self_loops(sees, labels)
    if (order := partial_order_of(sees, labels)) is not None:
        return order
    lags = sees.owners - sees.members
    sliding = window_graph(len(sees), max(int(lags.max()), 0), max(-int(lags.min()), 0), labels)
    if sliding.edge_count == len(lags):
        return sliding
    graph = GeneralGraph(increasing(sees), labels=labels)
    return _expiring(graph) or graph


def simplest(graph: Graph) -> Graph:
    """A form that the solvers know better, if the graph has one. Many edges are listed only if it may be transitive."""
    if graph.edge_count > FEW_EDGES:
        if (expiring := _expiring(graph)) is not None:
            return expiring
        counts = graph.visible_counts.astype(float)
        if graph.edge_count > MAX_EDGES or (graph.visible_max(counts) >= counts).any():
            return graph
    listed = recognise(graph.edge_lists(), graph.labels)
    return graph if isinstance(listed, GeneralGraph) else listed


def subgraph(graph: Graph, rounds: Ints) -> Graph:
    """`Graph.induced` for a form that has no way of its own."""
    if (stretches := graph.stretches()) is not None:
        return graph_of_stretches(*(each[rounds] for each in stretches))
    if isinstance(graph, GeneralGraph) or graph.visible_counts[rounds].sum() <= FEW_EDGES:
        return recognise(within(graph.visible_lists(rounds), rounds, len(graph)))
    return simplest(Subgraph(graph, rounds))


def refuse_self_loops(sees: Lists, labels: Labels) -> None:
    loops = sees.members[sees.members == sees.owners]
    if len(loops):
        raise ValueError(f"round {label_of(labels, int(loops[0]))} has a self loop, but no round may see its own loss")


def _expiring(graph: Graph) -> Graph | None:
    """The graph, if each round's viewers are consecutive in its playing order. Their count and sum say where."""
    try:
        order = graph.playing_order
    except ValueError:  # only its edges would tell, and they are too many
        return None
    if order is None:
        return None
    rounds, turn = len(graph), inverse(order)
    count, total = graph.viewer_sum(np.column_stack([np.ones(rounds), turn])).astype(np.int64).T
    first, remainder = np.divmod(total - count * (count - 1) // 2, np.maximum(count, 1))
    first[count == 0] = rounds
    last = first + count - 1
    if remainder.any() or not graph.same_edges(ExpiringGraph(turn, first, last)):
        return None
    return expiring_graph(turn, first, last, graph.labels)
