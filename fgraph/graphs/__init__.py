"""Feedback graphs and their builders."""

from fgraph.graphs.base import Graph
from fgraph.graphs.compose import lexicographic, parallel, series
from fgraph.graphs.edges import from_adjacency, from_mask, from_networkx, from_visible, transitive
from fgraph.graphs.events import from_events
from fgraph.graphs.families import (
    batched,
    bounded_recall,
    delayed,
    longformer,
    random_dag,
    random_partial_order,
    window,
)

__all__ = [
    "Graph",
    "batched",
    "bounded_recall",
    "delayed",
    "from_adjacency",
    "from_events",
    "from_mask",
    "from_networkx",
    "from_visible",
    "lexicographic",
    "longformer",
    "parallel",
    "random_dag",
    "random_partial_order",
    "series",
    "transitive",
    "window",
]
