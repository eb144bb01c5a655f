"""Theorem 4: if R orders cover every closed neighbourhood, then UB <= sqrt(R) LB."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.edges import recognise
from fgraph.graphs.transitive import ArrivalGraph, TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.lower import lower_bound
from fgraph.programs.orders import maximal_orders
from fgraph.programs.result import Report, start_clock
from fgraph.solvers.highs import minimise
from fgraph.solvers.networks.flows import chain_cover_size
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists


@dataclass(frozen=True, eq=False, repr=False)
class CoverNumber(Report):
    """`value` orders cover every neighbourhood, and some neighbourhood needs `at_least`. UB <= `bound`."""

    value: int
    at_least: int
    bound: float

    def summary(self) -> dict[str, Any]:
        return {"value": self.value, "at_least": self.at_least, "bound": self.bound}


def cover_number(graph: Graph, *, time_limit: float | None = None) -> CoverNumber:
    """The least R of Theorem 4, and the bound sqrt(R) LB on UB that it gives.

    It is a maximum flow on transitive graphs. On general ones it is a set cover over each neighbourhood's
    maximal orders, and `time_limit` may leave `at_least` below `value`.

    >>> from fgraph import delayed
    >>> cover_number(delayed(20, 3)).value
    4
    """
    check_graph(graph)
    with start_clock("cover number", 1, time_limit) as clock:
        if isinstance(graph, WindowGraph):
            low = high = math.ceil(min(graph.before + graph.after + 1, len(graph)) / graph.span)
        else:
            low, high = _largest_cover(graph, clock)
    return CoverNumber(high, low, math.sqrt(high) * lower_bound(graph).upper)


def _largest_cover(graph: Graph, clock: Progress) -> tuple[int, int]:
    """A round extends any order that it sees, so only the visible sets need covering."""
    if isinstance(graph, ArrivalGraph):
        rounds = graph.playing_order[-1:]
    else:
        rounds = np.flatnonzero(graph.unseen) if graph.is_transitive else np.arange(len(graph))
    visible = graph.matrix(rounds)
    low = high = 1
    for seen in sorted(Lists.rows_of(visible), key=len, reverse=True):
        clock.tick()
        if len(seen) <= low or clock.expired:
            return low, max(high, len(seen))
        if isinstance(graph, TransitiveGraph):
            at_least = enough = chain_cover_size(graph.network, seen)
        else:
            within = graph.matrix(seen)[:, seen]
            at_least, enough = _set_cover(recognise(Lists.rows_of(within)), clock)
        low, high = max(low, at_least), max(high, enough)
    return low, high


def _set_cover(graph: Graph, clock: Progress) -> tuple[int, int]:
    holding = Lists.of(maximal_orders(graph)).matrix(len(graph)).T
    chosen, _, bound = minimise(np.ones(holding.shape[1]), holding, np.ones(len(graph)), (0, 1), clock, integer=True)
    chosen = np.zeros(holding.shape[1]) if chosen is None else np.rint(chosen)
    enough = int(chosen.sum()) + int(np.count_nonzero(holding @ chosen < 1))
    return math.ceil(max(bound, 1) - 1e-6), min(enough, len(graph))
