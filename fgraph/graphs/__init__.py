"""Feedback graphs and their builders."""

from fgraph.graphs.attention import block_sparse, longformer, sink_attention
from fgraph.graphs.base import Graph
from fgraph.graphs.compose import lexicographic, parallel, series
from fgraph.graphs.edges import from_adjacency, from_mask, from_networkx, from_visible, transitive
from fgraph.graphs.editing import add_edges, drop_edges, drop_losses, intersection, remove_edges
from fgraph.graphs.events import from_events
from fgraph.graphs.families import batched, bounded_recall, delayed, random_dag, random_partial_order, window
from fgraph.graphs.repeating import agents, lagged

__all__ = [
    "Graph",
    "add_edges",
    "agents",
    "batched",
    "block_sparse",
    "bounded_recall",
    "delayed",
    "drop_edges",
    "drop_losses",
    "from_adjacency",
    "from_events",
    "from_mask",
    "from_networkx",
    "from_visible",
    "intersection",
    "lagged",
    "lexicographic",
    "longformer",
    "parallel",
    "random_dag",
    "random_partial_order",
    "remove_edges",
    "series",
    "sink_attention",
    "transitive",
    "window",
]
