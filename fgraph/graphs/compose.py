"""New graphs from old. Each composition replaces the rounds of an outer graph by whole graphs."""

import math

import numpy as np

from fgraph._checks import whole_number
from fgraph.graphs.base import Graph, check_graph, check_rounds
from fgraph.graphs.composite import composite_graph
from fgraph.graphs.transitive import arrival_graph


def series(*graphs: Graph) -> Graph:
    """The graphs one after another: every round also sees all of the earlier graphs. UB squared adds."""
    turn = np.arange(whole_number(len(graphs), "the number of graphs", 1))
    return composite_graph(arrival_graph(turn, turn + 1), list(map(check_graph, graphs)))


def parallel(*graphs: Graph) -> Graph:
    """The graphs side by side, with no edge between them. UB adds."""
    count = whole_number(len(graphs), "the number of graphs", 1)
    return composite_graph(arrival_graph(np.arange(count), np.full(count, count)), list(map(check_graph, graphs)))


def lexicographic(outer: Graph, *inner: Graph) -> Graph:
    """The lexicographic product: round i * len(inner) + a sees round j * len(inner) + b when i sees j in
    `outer`, or when i = j and a sees b in `inner`. More factors nest further. UB multiplies.

    >>> from fgraph import from_visible
    >>> triangle = from_visible([[2], [0], [1]])
    >>> lexicographic(triangle, triangle).visible(0)
    array([2, 6, 7, 8])
    """
    *factors, product = map(check_graph, (outer, *inner))
    check_rounds(math.prod(map(len, [*factors, product])))
    for factor in reversed(factors):
        product = composite_graph(factor, [product] * len(factor))
    return product
