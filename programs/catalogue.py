"""The programs by name, for the command line, `compare` and `regret_bounds`."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from fgraph._checks import one_of
from fgraph.graphs.base import Graph
from fgraph.programs.independent import independent_set_bound, solve_independent
from fgraph.programs.lower import lower_bound
from fgraph.programs.minimax import minimax_regret
from fgraph.programs.orthogonal import orthogonal_bound
from fgraph.programs.result import Bound, ConvergenceError, round_weights, start_clock
from fgraph.programs.structures import structure_of
from fgraph.programs.upper import DualBound, UpperBound, dual_bound, upper_bound


class Program(NamedTuple):
    """`family` is the program's name in a structure's `quick`."""

    solve: Callable[..., Bound]
    family: str


PROGRAMS = {
    "upper_bound": Program(upper_bound, "upper"),
    "dual_bound": Program(dual_bound, "upper"),
    "lower_bound": Program(lower_bound, "lower"),
    "independent_set_bound": Program(independent_set_bound, "independent"),
    "orthogonal_bound": Program(orthogonal_bound, "orthogonal"),
    "minimax_regret": Program(minimax_regret, "minimax"),
    "open_lower_bound": Program(partial(lower_bound, neighborhood="open"), "lower"),
    "open_independent_set_bound": Program(partial(independent_set_bound, neighborhood="open"), "independent"),
}


def is_quick(name: str, graph: Graph) -> bool:
    """Whether the program takes nearly linear time on this kind of graph."""
    return PROGRAMS[name].family in structure_of(graph).quick


class Solves:
    """The programs of one graph. Each is solved once, and UB also serves its dual and ILB."""

    def __init__(self, graph: Graph, weights: ArrayLike | None = None) -> None:
        self.graph, self.weights = graph, round_weights(graph, weights)
        self._solved: dict[str, Bound] = {}

    def get(self, name: str, tol: float = 1e-8, time_limit: float | None = None) -> Any:
        """The first request's `tol` and `time_limit` count. A bracket that misses `tol` is returned, not raised."""
        if one_of(name, "a program", list(PROGRAMS)) not in self._solved:
            try:
                self._solved[name] = self._solve(name, tol, time_limit)
            except ConvergenceError as stall:
                if stall.bound is None:
                    raise
                self._solved[name] = stall.bound
        return self._solved[name]

    def _solve(self, name: str, tol: float, time_limit: float | None) -> Bound:
        if name == "dual_bound":
            upper = self.get("upper_bound", tol, time_limit)
            return DualBound(**{each.name: getattr(upper, each.name) for each in fields(UpperBound)})
        if name == "independent_set_bound":
            with start_clock("independent-set bound", tol, time_limit) as clock:
                share = clock.part("upper bound", 1 if is_quick("upper_bound", self.graph) else 1 / 3)
                orders = self.get("upper_bound", tol, share.remaining).proof
                return solve_independent(self.graph, self.weights, "closed", tol, clock, orders=orders)
        return PROGRAMS[name].solve(self.graph, tol=tol, time_limit=time_limit, weights=self.weights)
