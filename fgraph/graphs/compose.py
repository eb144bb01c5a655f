"""New graphs from old. Each composition replaces the rounds of an outer graph by whole graphs."""

from collections.abc import Sequence

import numpy as np
import scipy

from fgraph._checks import whole_number
from fgraph.graphs.base import Graph, check_edge_count, check_graph, check_rounds
from fgraph.graphs.edges import recognise
from fgraph.graphs.families import batched
from fgraph.graphs.general import check_general_rounds
from fgraph.graphs.transitive import TransitiveGraph, graph_of_network
from fgraph.solvers.ragged import Lists


def series(*graphs: Graph) -> Graph:
    """The graphs one after another: every round also sees all of the earlier graphs. UB squared adds."""
    return _substitute(batched(whole_number(len(graphs), "the number of graphs", 1), 1), graphs)


def parallel(*graphs: Graph) -> Graph:
    """The graphs side by side, with no edge between them. UB adds."""
    return _substitute(batched(whole_number(len(graphs), "the number of graphs", 1), len(graphs)), graphs)


def lexicographic(outer: Graph, *inner: Graph) -> Graph:
    """The lexicographic product: round i * len(inner) + a sees round j * len(inner) + b when i sees j in
    `outer`, or when i = j and a sees b in `inner`. More factors nest further.

    >>> from fgraph import from_visible
    >>> triangle = from_visible([[2], [0], [1]])
    >>> lexicographic(triangle, triangle).visible(0)
    array([2, 6, 7, 8])
    """
    rounds = check_rounds(np.prod([len(check_graph(graph)) for graph in (outer, *inner)], dtype=object))
    if not all(graph.is_transitive for graph in (outer, *inner)):
        check_general_rounds(rounds)
        edges, size = 0, 1
        for factor in (outer, *inner):
            edges, size = edges * len(factor) ** 2 + size * factor.matrix().nnz, size * len(factor)
        check_edge_count(edges)
    for factor in inner:
        outer = _substitute(outer, [factor] * len(outer))
    return outer


def _substitute(outer: Graph, parts: Sequence[Graph]) -> Graph:
    sizes = np.array([len(check_graph(part)) for part in parts])
    rounds = check_rounds(sizes.sum())
    networks = [part.network for part in parts if isinstance(part, TransitiveGraph)]
    if isinstance(outer, TransitiveGraph) and len(networks) == len(parts):
        return graph_of_network(outer.network.substitute(networks))
    check_general_rounds(rounds)
    between, within = outer.matrix(), {part: part.matrix() for part in set(parts)}
    check_edge_count(sizes @ (between @ sizes) + sum(within[part].nnz for part in parts))
    blocks = Lists.sized(np.arange(rounds), sizes).matrix(rounds)
    sees = scipy.sparse.csr_array(
        blocks.T @ between @ blocks + scipy.sparse.block_diag([within[part] for part in parts])
    )
    return recognise(Lists.rows_of(sees))
