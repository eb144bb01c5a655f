"""Finding modules in a graph's edges. Without cycles the orders are the cliques, so directions do not count there."""

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.graphs.composite import CompositeGraph
from fgraph.graphs.families import batched
from fgraph.graphs.recognition import recognise
from fgraph.solvers.ragged import Lists, inverse
from fgraph.solvers.search.modules import find_modules


def most_solves(graph: Graph) -> int:
    """How many different parts are worth a solve each. Many small ones are quicker solved together."""
    return max(300, len(graph) // 200)


def modules_of(graph: Graph) -> CompositeGraph | None:
    """A graph of modules with the same orders. Parts with the same edges are one object."""
    sees = graph.edge_lists()
    module = find_modules(sees, not graph.is_acyclic)
    if module is None:
        return None
    rounds, local = Lists.grouping(module, module.max() + 1), np.empty(len(graph), np.int32)
    local[rounds.members] = np.arange(len(graph)) - rounds.offsets[rounds.owners]
    inside = sees.where(module[sees.members] == module[sees.owners])
    inside = Lists(local[inside.members], inside.offsets)
    parts, shapes = [batched(1, 1)] * len(rounds), dict[tuple[bytes, bytes], Graph]()
    for number in np.flatnonzero(rounds.sizes > 1).tolist():
        own = inside.take(rounds[number])
        if (key := (own.members.tobytes(), own.offsets.tobytes())) not in shapes:
            if len(shapes) == most_solves(graph):
                return None
            shapes[key] = recognise(own)
        parts[number] = shapes[key]
    return CompositeGraph(graph.labelled(None).induced(rounds.members[rounds.offsets[:-1]]), parts, rounds)


def same_orders(graph: Graph, other: Graph) -> bool:
    """Whether the same sets of rounds can be arranged as orders. Like `same_edges`, it compares pseudo-random sums."""
    if graph.same_edges(other):
        return True
    if len(graph) != len(other) or not (graph.is_acyclic and other.is_acyclic):
        return False
    probes = np.random.default_rng(len(graph)).integers(0, 2**29, (len(graph), 3)).astype(float)
    ours, theirs = (each.visible_sum(probes) + each.viewer_sum(probes) for each in (graph, other))
    return np.array_equal(ours, theirs)


def arranged(graph: Graph, orders: Lists) -> Lists:
    """The orders of a graph with the `same_orders`, as this graph's own."""
    return orders if graph.playing_order is None else orders.sorted_by(inverse(graph.playing_order))
