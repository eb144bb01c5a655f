"""Theorem 4: if R orders cover every closed neighbourhood, then UB <= sqrt(R) LB."""

import math
from dataclasses import dataclass
from typing import Any

from fgraph.graphs.base import Graph, check_graph
from fgraph.programs.lower import lower_bound
from fgraph.programs.result import Report, start_clock
from fgraph.programs.structures import structure_of


@dataclass(frozen=True, eq=False, repr=False)
class CoverNumber(Report):
    """`value` orders cover every neighbourhood, and some neighbourhood needs `at_least`. UB <= `bound`."""

    value: int
    at_least: int
    bound: float

    def summary(self) -> dict[str, Any]:
        return {"value": self.value, "at_least": self.at_least, "bound": self.bound}


def cover_number(graph: Graph, *, time_limit: float | None = None) -> CoverNumber:
    """The least number R of orders that cover every neighbourhood, and Theorem 4's bound UB <= sqrt(R) LB.

    It is a maximum flow on transitive graphs. On general ones it is a set cover over each neighbourhood's
    maximal orders, and `time_limit` may leave `at_least` below `value`.

    >>> from fgraph import delayed
    >>> cover_number(delayed(20, 3)).value
    4
    """
    with start_clock("cover number", 1, time_limit) as clock:
        lower = lower_bound(check_graph(graph), time_limit=None if time_limit is None else time_limit / 2)
        low, high = structure_of(graph).cover_number(clock)
    return CoverNumber(high, low, math.sqrt(high) * lower.upper)
