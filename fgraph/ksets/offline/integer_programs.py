"""CP-SAT models of the two NP-hard offline problems. Each returns its best set and an upper bound."""

import math
from typing import Any

import numpy as np

from fgraph._libraries import cp_model
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress

SCALE = 1e9  # CP-SAT is reliable only with integer weights


def max_coverage(rows: Floats, repeats: Floats, k: int, start: Ints, seconds: float) -> tuple[Ints, float]:
    """Maximise the sum over rows of repeats * (the row's largest entry in the set)."""
    model, chosen = _choose(rows.shape[1], k, start)
    reached, weights = [], []
    for row, repeat in zip(rows, repeats, strict=True):
        levels = np.unique(row[row > 0])[::-1]
        above: Any = 0
        for level, step in zip(levels, -np.diff(levels, append=0.0), strict=True):
            here = model.new_bool_var("")  # the set holds an entry at this level or higher
            model.add(here <= above + sum(chosen[i] for i in np.flatnonzero(row == level)))
            reached.append(here)
            weights.append(repeat * step)
            above = here
    return _maximise(model, chosen, reached, np.array(weights), start, seconds)


def densest_subgraph(weights: Floats, k: int, start: Ints, seconds: float) -> tuple[Ints, float]:
    """Maximise the sum of weights[i, j] over the pairs i < j in the set."""
    model, chosen = _choose(len(weights), k, start)
    first, second = np.nonzero(np.triu(weights, 1))
    inside = [model.new_bool_var("") for _ in first]
    touching: list[list[Any]] = [[] for _ in chosen]
    for pair, *ends in zip(inside, first, second, strict=True):
        for end in ends:
            model.add_implication(pair, chosen[end])
            touching[end].append(pair)
    for item, pairs in zip(chosen, touching, strict=True):
        model.add(sum(pairs) <= (k - 1) * item)  # implied, but it tightens the relaxation
    return _maximise(model, chosen, inside, weights[first, second], start, seconds)


def _choose(items: int, k: int, start: Ints) -> tuple[Any, list[Any]]:
    model = cp_model.CpModel()
    chosen = [model.new_bool_var("") for _ in range(items)]
    model.add(sum(chosen) == k)
    for variable, hinted in zip(chosen, np.isin(np.arange(items), start).tolist(), strict=True):
        model.add_hint(variable, hinted)
    return model, chosen


def _maximise(
    model: Any, chosen: list[Any], terms: list[Any], weights: Floats, start: Ints, seconds: float
) -> tuple[Ints, float]:
    # Rounding up keeps the solver's bound valid, and a power of two keeps whole weights exact.
    scale = 2.0 ** math.floor(math.log2(SCALE / weights.max()))
    model.maximize(cp_model.LinearExpr.weighted_sum(terms, np.ceil(weights * scale).astype(int).tolist()))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 2
    solver.parameters.catch_sigint_signal = False  # its own handler would swallow Ctrl-C
    with Progress("best set") as clock:
        status = clock.oversee(lambda: solver.solve(model), solver.stop_search)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return start, math.inf
    return np.flatnonzero([solver.value(item) for item in chosen]), solver.best_objective_bound / scale
