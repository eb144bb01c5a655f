"""The range of each round's losses, as the adversaries and the bracket keep it."""

from typing import Any

import numpy as np

from fgraph.graphs.base import Graph, check_graph
from fgraph.learners.losses import Scale
from fgraph.solvers.kernel import Floats

Ranges = tuple[Any, Any]


def checked_range(graph: Graph, loss_range: Ranges) -> Ranges:
    """Two numbers, or two vectors in the graph's order."""
    scale = Scale.of(loss_range, check_graph(graph))
    if not scale.declared:
        raise TypeError("loss_range must be (low, high): without a range, an adversary can force any regret")
    return scale.low, scale.high


def widths_of(graph: Graph, loss_range: Ranges) -> Floats:
    low, high = checked_range(graph, loss_range)
    return np.zeros(len(graph)) + (high - low)


def weights_for(graph: Graph, loss_range: Ranges) -> Floats | None:
    """The programs' weights: the widths if an end is given by round. One range for all only scales the results."""
    low, high = checked_range(graph, loss_range)
    return high - low if np.ndim(high - low) else None
