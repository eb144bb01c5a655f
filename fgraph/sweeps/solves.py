"""Programs on one graph: the unit of work of a sweep."""

import hashlib
import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from fgraph._checks import one_of, real_number
from fgraph.graphs.base import MAX_EDGES, Graph
from fgraph.programs.catalogue import PROGRAMS, Solves
from fgraph.programs.result import Bound
from fgraph.solvers.kernel import Floats

Programs = str | Callable[..., Bound] | Iterable[str | Callable[..., Bound]]

DEFAULT_PROGRAMS = ("upper_bound", "dual_bound", "lower_bound", "independent_set_bound")
SHARING = ("upper_bound", "dual_bound", "independent_set_bound")  # one solve of UB serves them all
STATUSES = ("ok", "timed out", "not converged", "failed")  # from best to worst
_LISTED_ROUNDS = 20_000  # up to here a checkpoint knows a general graph by its edges, however it is stored


class Figures(NamedTuple):
    status: str
    value: float = math.nan
    gap: float = math.nan
    seconds: float = math.nan
    message: str = ""
    time_limit: float | None = None  # that this solve was given

    @staticmethod
    def failure(fault: BaseException) -> "Figures":
        return Figures("failed", message=str(fault) if isinstance(fault, ValueError) else repr(fault))


def program_names(programs: Programs) -> list[str]:
    chosen = [programs] if isinstance(programs, str) or callable(programs) else list(programs)
    if not chosen:
        raise ValueError("programs is empty; name at least one, such as 'upper_bound'")
    names = (next((name for name in PROGRAMS if PROGRAMS[name].solve is each), each) for each in chosen)
    return list(dict.fromkeys(one_of(name, "a program", PROGRAMS) for name in names))


def tolerance(program: str, tol: float | None) -> float:
    """By default the program's own. The semidefinite solver is of first order, and slow to reach 1e-8."""
    default = 1e-3 if program == "orthogonal_bound" else 1e-8
    return default if tol is None else real_number(tol, "tol", 1e-14, 1)


def solve(solves: Solves, program: str, tol: float, time_limit: float | None) -> Figures:
    """Only the figures are returned: a certificate is as large as its graph, and would have to travel back."""
    started = time.monotonic()
    try:
        bound = solves.get(program, tol, time_limit)
        bound.verify()
    except Exception as fault:
        return Figures.failure(fault)
    figures = float(bound.value), float(bound.gap), time.monotonic() - started
    if bound.converged:
        return Figures("ok", *figures, time_limit=time_limit)
    # An inner solver may stop a little before its deadline, and a shared solve has spent its time already.
    ran_out = time_limit is not None and (figures[2] >= 0.9 * time_limit or program in SHARING[1:])
    status = "timed out" if ran_out else "not converged"
    return Figures(status, *figures, f"{status} at [{bound.lower:.10g}, {bound.upper:.10g}]", time_limit)


def fingerprint(graph: Graph, weights: Floats | None = None) -> str:
    """Equal for graphs that are stored alike and weigh alike, whatever their names or labels, on any machine."""
    digest = hashlib.sha256(graph.kind.encode())
    parts = graph.structure() if graph.kind != "general" else (graph.form, *graph.structure())
    if graph.kind == "general" and len(graph) <= _LISTED_ROUNDS and graph.edge_count <= MAX_EDGES:
        lists = graph.edge_lists()
        parts = lists.members, lists.offsets
    for part in parts:
        numbers = np.ascontiguousarray(part, "<i8")
        digest.update(f"/{numbers.size}/".encode())
        digest.update(numbers.data)
    if weights is not None:
        digest.update(b"/weights/" + np.asarray(weights, "<f8").tobytes())
    return digest.hexdigest()
