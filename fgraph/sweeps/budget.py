"""One time limit, shared among many solves."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from fgraph._checks import real_number
from fgraph.graphs.base import Graph
from fgraph.programs.catalogue import is_quick

_INSTANT = ("dual_bound", "minimax_regret")  # UB's own solve, and one that all but tiny graphs are refused by


class Budget(NamedTuple):
    """`deadline` is on the wall clock, which is the only one that workers on other machines share."""

    total: float
    per_solve: float
    deadline: float

    @staticmethod
    def start(time_limit: float | None, time_per_solve: float | None) -> "Budget":
        limits = {"time_limit": time_limit, "time_per_solve": time_per_solve}
        total, each = (
            math.inf if value in (None, math.inf) else real_number(value, name) for name, value in limits.items()
        )
        return Budget(total, each, time.time() + total)

    @property
    def longest(self) -> float | None:
        """The most that any solve can get."""
        return _finite(min(self.total, self.per_solve))

    def seconds(self, share: float = 1.0) -> float | None:
        """The `time_limit` of a solve that may take this share of what is left."""
        return _finite(min(self.per_solve, min(share, 1) * max(self.deadline - time.time(), 0)))


def slow_count(graph: Graph, programs: Sequence[str]) -> int:
    return sum(name not in _INSTANT and not is_quick(name, graph) for name in programs)


def fair_share(graph: Graph, programs: Sequence[str], elsewhere: int = 0) -> float:
    """The first program's share of the time, before the others and `elsewhere` further slow solves.

    Slow solves share equally. A quick one seldom uses its time, and cutting it short would gain little.
    """
    others = slow_count(graph, programs[1:]) + elsewhere
    return 1 / (1 + (min(others, 1) if is_quick(programs[0], graph) else others))


def _finite(seconds: float) -> float | None:
    return None if seconds == math.inf else seconds
