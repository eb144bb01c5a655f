"""Solving and verifying several programs on one graph, where one that fails does not lose the others."""

import math
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any, NamedTuple

import fgraph as fg
from fgraph.cli import values
from fgraph.cli.messages import explained
from fgraph.graphs.base import Graph
from fgraph.programs.independent import IndependentSetBound
from fgraph.programs.packings import Intervals
from fgraph.programs.result import Bound
from fgraph.programs.upper import DualBound, UpperBound
from fgraph.sweeps.solves import PROGRAMS

DEFAULT_SECONDS = 5.0

# The kinds of graph on which each program takes nearly linear time, and so needs no default limit.
_QUICK = {
    **dict.fromkeys(("upper_bound", "dual_bound"), ("arrival", "transitive", "window")),
    **dict.fromkeys(("lower_bound", "open_lower_bound"), ("arrival", "window")),
    **dict.fromkeys(("independent_set_bound", "open_independent_set_bound"), ("arrival", "transitive")),
}


class Outcome(NamedTuple):
    """A verified result, or the reason why there is none."""

    status: str
    bound: Bound | None = None
    reason: str | None = None

    def summary(self) -> dict[str, Any]:
        if self.bound is None:
            return {"value": None, "status": self.status, "reason": self.reason}
        return self.bound.summary() | {"status": self.status}


def add_program_options(parser: ArgumentParser, default: Sequence[str]) -> Any:
    """Returns the group, for a command's own additions."""
    group = parser.add_argument_group("solving")
    others = ", ".join(name for name in PROGRAMS if name not in default)
    group.add_argument(
        "--programs",
        nargs="+",
        choices=PROGRAMS,
        default=default,
        metavar="NAME",
        help=f"by default {', '.join(default)}; also {others}",
    )
    group.add_argument("--tol", type=values.real(1e-14, 1), default=1e-8, help="the relative gap (default: 1e-8)")
    group.add_argument(
        "--time-limit",
        type=values.real(0),
        metavar="SECONDS",
        help=f"for each solve, or inf (default: {DEFAULT_SECONDS:g} where a program can be slow)",
    )
    return group


def solve_programs(graph: Graph, names: Sequence[str], tol: float, seconds: float | None) -> dict[str, Outcome]:
    """`seconds` limits each program. None gives the slow ones the default limit."""
    solved: dict[str, Outcome] = {}
    outcomes = {}
    for name in dict.fromkeys(names):
        shares_solution = name == "dual_bound" or (name == "independent_set_bound" and graph.is_transitive)
        program = "upper_bound" if shares_solution else name
        if program not in solved:
            solved[program] = _solve(program, graph, tol, time_limit(seconds, [program], [graph]))
        outcome = solved[program]
        if shares_solution and isinstance(outcome.bound, UpperBound):
            outcome = _verified(_restated(outcome.bound, name))
        outcomes[name] = outcome
    return outcomes


def time_limit(seconds: float | None, programs: Sequence[str], graphs: Sequence[Graph]) -> float | None:
    """The library's `time_limit` for the value of --time-limit."""
    if seconds is not None:
        return None if seconds == math.inf else seconds
    all_quick = all(graph.kind in _QUICK.get(program, ()) for program in programs for graph in graphs)
    return None if all_quick else DEFAULT_SECONDS


def _solve(name: str, graph: Graph, tol: float, limit: float | None) -> Outcome:
    try:
        return _verified(PROGRAMS[name](graph, tol=tol, time_limit=limit))
    except fg.ConvergenceError as error:
        return Outcome("failed", reason=explained(error)) if error.bound is None else _verified(error.bound)
    except MemoryError:
        return Outcome("failed", reason="there is not enough memory")
    except ValueError as error:  # the flags are already checked, so the graph is beyond this program's limits
        return Outcome("not applicable", reason=explained(error))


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
