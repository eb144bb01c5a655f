"""Solving and verifying several programs on one graph, where one that fails does not lose the others."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import fgraph as fg
from fgraph.cli.messages import with_flags
from fgraph.graphs.base import Graph
from fgraph.programs.independent import IndependentSetBound
from fgraph.programs.packings import Intervals
from fgraph.programs.result import Bound
from fgraph.programs.upper import DualBound, UpperBound

PROGRAMS = ("upper_bound", "dual_bound", "lower_bound", "independent_set_bound", "minimax_regret")
DEFAULT_SECONDS = 5.0

# The kinds of graph on which each program takes nearly linear time, and so needs no default limit.
_QUICK = {"upper_bound": ("arrival", "transitive", "window"), "lower_bound": ("arrival", "window")}


class Outcome(NamedTuple):
    """A verified result, or the reason why there is none."""

    status: str
    bound: Bound | None = None
    reason: str | None = None

    def summary(self) -> dict[str, Any]:
        if self.bound is None:
            return {"value": None, "status": self.status, "reason": self.reason}
        return self.bound.summary() | {"status": self.status}


def solve_programs(graph: Graph, names: Sequence[str], tol: float, seconds: float | None) -> dict[str, Outcome]:
    """`seconds` limits each program. None gives the slow ones the default limit."""
    solved: dict[str, Outcome] = {}
    outcomes = {}
    for name in dict.fromkeys(names):
        shares_solution = name == "dual_bound" or (name == "independent_set_bound" and graph.is_transitive)
        program = "upper_bound" if shares_solution else name
        if program not in solved:
            default = math.inf if graph.kind in _QUICK.get(program, ()) else DEFAULT_SECONDS
            solved[program] = _solve(program, graph, tol, default if seconds is None else seconds)
        outcome = solved[program]
        if shares_solution and isinstance(outcome.bound, UpperBound):
            outcome = _verified(_restated(outcome.bound, name))
        outcomes[name] = outcome
    return outcomes


def time_limit(seconds: float) -> float | None:
    """The library spells "no limit" as None."""
    return None if seconds == math.inf else seconds


def _solve(name: str, graph: Graph, tol: float, seconds: float) -> Outcome:
    try:
        return _verified(getattr(fg, name)(graph, tol=tol, time_limit=time_limit(seconds)))
    except fg.ConvergenceError as error:
        return Outcome("failed", reason=with_flags(str(error))) if error.bound is None else _verified(error.bound)
    except MemoryError:
        return Outcome("failed", reason="there is not enough memory")
    except ValueError as error:  # the flags are already checked, so the graph is beyond this program's limits
        return Outcome("not applicable", reason=with_flags(str(error)))


def _verified(bound: Bound) -> Outcome:
    try:
        bound.verify()
    except fg.CertificateError as error:
        return Outcome("failed", reason=str(error))
    return Outcome("converged" if bound.converged else "not converged", bound)


def _restated(upper: UpperBound, name: str) -> Bound:
    """UB's certificates also settle its dual and, on a transitive graph, the independent-set program."""
    bracket = upper.graph, upper.lower, upper.upper, upper.tol
    if name == "dual_bound":
        return DualBound(*bracket, upper.mu, upper.cover)
    return IndependentSetBound(*bracket, Intervals(upper.mu**2), upper.cover, "closed")
