"""One program on one graph: the unit of work of a sweep."""

import hashlib
import math
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from fgraph._checks import one_of
from fgraph.graphs.base import MAX_EDGES, Graph
from fgraph.programs.independent import independent_set_bound
from fgraph.programs.lower import lower_bound
from fgraph.programs.minimax import minimax_regret
from fgraph.programs.result import Bound, ConvergenceError
from fgraph.programs.upper import dual_bound, upper_bound

Program = str | Callable[..., Bound]

PROGRAMS: dict[str, Callable[..., Bound]] = {
    "upper_bound": upper_bound,
    "dual_bound": dual_bound,
    "lower_bound": lower_bound,
    "independent_set_bound": independent_set_bound,
    "minimax_regret": minimax_regret,
    "open_lower_bound": partial(lower_bound, neighborhood="open"),
    "open_independent_set_bound": partial(independent_set_bound, neighborhood="open"),
}
DEFAULT_PROGRAMS = ("upper_bound", "dual_bound", "lower_bound", "independent_set_bound")
STATUSES = ("ok", "timed out", "not converged", "failed")  # from best to worst
_LISTED_ROUNDS = 20_000  # up to here a checkpoint knows a general graph by its edges, however it is stored


class Outcome(NamedTuple):
    status: str
    value: float = math.nan
    gap: float = math.nan
    seconds: float = math.nan
    message: str = ""

    @staticmethod
    def failure(fault: BaseException) -> "Outcome":
        return Outcome("failed", message=f"{type(fault).__name__}: {fault}")


def program_names(programs: Program | Iterable[Program]) -> list[str]:
    chosen = [programs] if isinstance(programs, str) or callable(programs) else list(programs)
    if not chosen:
        raise ValueError("programs is empty; name at least one, such as 'upper_bound'")
    names = (next((name for name, function in PROGRAMS.items() if function is each), each) for each in chosen)
    return list(dict.fromkeys(one_of(name, "a program", list(PROGRAMS)) for name in names))


def solve(graph: Graph, program: str, tol: float, time_limit: float | None) -> Outcome:
    """Only the figures are returned: a certificate is as large as its graph, and would have to travel back."""
    started = time.monotonic()
    try:
        bound = PROGRAMS[program](graph, tol=tol, time_limit=time_limit)
    except ConvergenceError as stall:
        if stall.bound is None:
            raise
        bound = stall.bound
    bound.verify()
    figures = float(bound.value), float(bound.gap), time.monotonic() - started
    if bound.converged:
        return Outcome("ok", *figures)
    # An inner solver may stop a little before the deadline that it was given.
    status = "timed out" if time_limit is not None and figures[2] >= 0.9 * time_limit else "not converged"
    return Outcome(status, *figures, f"{status} at [{bound.lower:.10g}, {bound.upper:.10g}]")


def fingerprint(graph: Graph) -> str:
    """Equal for graphs that are stored alike, whatever their names or labels, on any machine."""
    digest = hashlib.sha256(graph.kind.encode())
    parts = graph.structure() if graph.kind != "general" else (graph.form, *graph.structure())
    if graph.kind == "general" and len(graph) <= _LISTED_ROUNDS and graph.edge_count <= MAX_EDGES:
        lists = graph.edge_lists()
        parts = lists.members, lists.offsets
    for part in parts:
        numbers = np.ascontiguousarray(part, "<i8")
        digest.update(f"/{numbers.size}/".encode())
        digest.update(numbers.data)
    return digest.hexdigest()
