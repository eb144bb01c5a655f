"""A graph with other edges on the same rounds: intersections, lost feedback, and edits. Labels are kept."""

from collections.abc import Hashable, Iterable
from functools import reduce

import numpy as np

from fgraph._checks import Seed, real_number
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.expiring import expiring_graph
from fgraph.graphs.recognition import FEW_EDGES, recognise, simplest
from fgraph.graphs.rows import increasing
from fgraph.graphs.transitive import TransitiveGraph, graph_of_network
from fgraph.graphs.views import EditedGraph
from fgraph.graphs.window import WindowGraph, window_graph
from fgraph.inputs import label_of
from fgraph.solvers.kernel import Bools, Ints
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists

Edges = Iterable[tuple[Hashable, Hashable]]


def intersection(graph: Graph, *others: Graph) -> Graph:
    """Round t sees s when it does in every one of the graphs.

    No edge is listed for windows, nor for delays, batches, recall and event logs that play their rounds in one order.
    Otherwise the edges of the sparser graph are.

    >>> from fgraph import batched, bounded_recall
    >>> intersection(batched(9, 3), bounded_recall(9, 4)).visible(7)
    array([3, 4, 5])
    """
    return reduce(_intersect, map(check_graph, others), check_graph(graph))


def drop_edges(graph: Graph, probability: float, seed: Seed = None) -> Graph:
    """Each round misses each loss that it would have seen, independently with this chance."""
    probability = real_number(probability, "probability", 0, 1)
    sees, rng = check_graph(graph).edge_lists(), np.random.default_rng(seed)
    return recognise(sees.where(rng.random(len(sees.members)) >= probability), graph.labels)


def drop_losses(graph: Graph, probability: float, seed: Seed = None) -> Graph:
    """Each round's loss reaches no round at all, independently with this chance."""
    probability = real_number(probability, "probability", 0, 1)
    lost = np.random.default_rng(seed).random(len(check_graph(graph))) < probability
    if (stretches := graph.stretches()) is not None:
        turn, first, last = stretches
        return expiring_graph(turn, np.where(lost, len(graph), first), last, graph.labels)
    if isinstance(graph, TransitiveGraph):
        # A free arc takes each lost round's place, so that what the round saw is still passed on.
        network = graph.network
        tail, head = np.append(network.tail, graph.starts[lost]), np.append(network.head, graph.ends[lost])
        head[np.flatnonzero(lost)] = network.nodes - 1
        return graph_of_network(Network(tail, head, len(graph), network.nodes), graph.labels)
    sees = graph.edge_lists()
    return recognise(sees.where(~lost[sees.members]), graph.labels)


def add_edges(graph: Graph, edges: Edges) -> Graph:
    """The graph in which t also sees s, for each pair (s, t). Rounds are named as in `graph.to_networkx()`.

    >>> from fgraph import bounded_recall
    >>> add_edges(bounded_recall(5, 1), [(0, 4)]).visible(4)
    array([0, 3])
    """
    return _edited(check_graph(graph), edges, adding=True)


def remove_edges(graph: Graph, edges: Edges) -> Graph:
    """The graph in which t no longer sees s, for each pair (s, t). A pair that is not an edge is an error."""
    return _edited(check_graph(graph), edges, adding=False)


def _intersect(one: Graph, other: Graph) -> Graph:
    rounds, named = len(one), [graph for graph in (one, other) if graph.is_named]
    if len(other) != rounds:
        raise ValueError(f"the graphs must have the same rounds, but one has {rounds:,} and another {len(other):,}")
    if len(named) == 2 and not one.same_labels(other):
        raise ValueError("the graphs must have the same labels, in the same order")
    labels = named[0].labels if named else one.labels or other.labels
    if isinstance(one, WindowGraph) and isinstance(other, WindowGraph):
        return window_graph(rounds, min(one.before, other.before), min(one.after, other.after), labels)
    if (stretches := _common_stretches(one, other)) is not None:
        return expiring_graph(*stretches, labels)
    sparser, denser = sorted((one, other), key=lambda graph: graph.edge_count)
    sees = sparser.edge_lists()
    return recognise(sees.where(_also_in(denser, sees)), labels)


def _common_stretches(one: Graph, other: Graph) -> tuple[Ints, Ints, Ints] | None:
    """Each loss's stretch in both graphs, if one playing order suits the two."""
    clocks = []
    for graph in (one, other):
        if (stretches := graph.stretches()) is None:
            return None
        # Rounds between which no stretch begins or ends can be played in any order, so they share a moment.
        turn, first, last = stretches
        changes = np.zeros(len(graph) + 1, np.int32)
        changes[first] = changes[last + 1] = 1
        moment = np.cumsum(changes, dtype=np.int32)
        clocks.append((moment[turn], moment[first], moment[last + 1]))
    order = np.lexsort((clocks[1][0], clocks[0][0]))
    if (np.diff(clocks[1][0][order]) < 0).any():
        return None
    first = np.maximum(*(np.searchsorted(moment[order], opens) for moment, opens, _ in clocks))
    stop = np.minimum(*(np.searchsorted(moment[order], closes) for moment, _, closes in clocks))
    return np.argsort(order), first, stop - 1


def _also_in(graph: Graph, sees: Lists) -> Bools:
    """Which entries of `sees` are edges of `graph`."""
    seen, viewers = sees.members, sees.owners
    if (stretches := graph.stretches()) is not None:
        turn, first, last = stretches
        return (first[seen] <= turn[viewers]) & (turn[viewers] <= last[seen])
    if isinstance(graph, WindowGraph):
        return (viewers - seen <= graph.before) & (seen - viewers <= graph.after)
    own = graph.edge_lists()
    return np.isin(_keys(seen, viewers, len(graph)), _keys(own.members, own.owners, len(graph)), assume_unique=True)


def _keys(seen: Ints, viewers: Ints, rounds: int) -> Ints:
    return viewers.astype(np.int64) * rounds + seen


def _edited(graph: Graph, edges: Edges, adding: bool) -> Graph:
    rounds, (seen, viewers) = len(graph), _numbered(graph, edges)
    if not len(seen):
        return graph
    edited, rows = np.unique(viewers, return_inverse=True)
    sees = increasing(graph.visible_lists(edited))
    present, given = _keys(sees.members, sees.owners, rounds), _keys(seen, rows, rounds)
    absent = ~np.isin(given, present)
    if adding:
        keys = np.insert(present, np.searchsorted(present, new := np.unique(given[absent])), new)
    elif absent.any():
        s, t = (label_of(graph.node_names, int(each[absent.argmax()])) for each in (seen, viewers))
        raise ValueError(f"({s}, {t}) is not an edge: round {t} does not see round {s}")
    else:
        keys = np.delete(present, np.searchsorted(present, given))
    sees = Lists.sized(keys % rounds, np.bincount(keys // rounds, minlength=len(edited)))
    view = EditedGraph(graph, edited, sees, labels=graph.labels)
    return simplest(view) if view.edge_count > FEW_EDGES else recognise(view.edge_lists(), graph.labels)


def _numbered(graph: Graph, edges: Edges) -> Ints:
    """Two rows: the round that is seen, and its viewer."""
    try:
        pairs = [(s, t) for s, t in (edges.to_numpy() if hasattr(edges, "to_numpy") else edges)]
    except (TypeError, ValueError):
        raise TypeError("edges must be pairs (s, t), each meaning that t sees s, such as [(0, 3)]") from None
    number = graph.check_round if isinstance(graph.node_names, range) else graph.index
    ends = np.array([(number(s), number(t)) for s, t in pairs], np.int64).reshape(-1, 2).T
    if (loops := ends[0] == ends[1]).any():
        raise ValueError(f"{pairs[loops.argmax()]} is a self loop, but no round may see its own loss")
    return ends
