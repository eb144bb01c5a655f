"""Tables of bounds: `compare` for named graphs, and `sweep` for families over a grid of parameters."""

import inspect
import itertools
import math
import os
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from fgraph._checks import whole_number
from fgraph._libraries import pd
from fgraph.graphs.base import Graph, check_graph
from fgraph.programs.catalogue import Solves
from fgraph.solvers.progress import Progress
from fgraph.sweeps.budget import Budget, fair_share, slow_count
from fgraph.sweeps.checkpoint import Checkpoint, Problem
from fgraph.sweeps.columns import FIGURES, RESULT_COLUMNS
from fgraph.sweeps.execution import check_executor, run_tasks
from fgraph.sweeps.solves import (
    DEFAULT_PROGRAMS,
    SHARING,
    STATUSES,
    Figures,
    Programs,
    fingerprint,
    program_names,
    solve,
    tolerance,
)

Family = Callable[..., Graph]
Grid = Mapping[str, Any] | Sequence[Mapping[str, Any]]
Weights = ArrayLike | Mapping[Any, ArrayLike | None] | Callable[[Graph], ArrayLike] | None

MAX_GRAPHS = 1_000_000
GRACE_SECONDS = 1.0  # past the limit, solves go on this long with no time of their own, for a first bracket


def compare(
    graphs: Mapping[Any, Graph],
    programs: Programs = DEFAULT_PROGRAMS,
    *,
    executor: Executor | None = None,
    weights: Weights = None,
    time_limit: float | None = None,
    time_per_solve: float | None = None,
    tol: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> "pd.DataFrame":
    """A row per graph and a column per program, with `<program>_gap`, `<program>_seconds`, `status` and `message`.

    `programs` are the library's functions or their names. `weights` is the range of each round's losses: one
    column for all graphs, a dict by name, or a function of the graph. `time_limit` is in seconds for the whole call,
    and `time_per_solve` for each program on each graph. A solve that fails or runs out of time marks its row, and the
    others go on. With `checkpoint`, a path, each solve is saved as it ends, and a later call skips those with the
    same graph, weights, program and `tol`.

    >>> import fgraph as fg
    >>> table = compare({"batched": fg.batched(9, 3), "recall": fg.bounded_recall(10, 3)})
    >>> table[["lower_bound", "upper_bound", "status"]].round(3).to_dict("index")["batched"]
    {'lower_bound': 3.873, 'upper_bound': 5.196, 'status': 'ok'}
    """
    if not isinstance(graphs, Mapping):
        raise TypeError(f"graphs must be a dict from names to graphs, not {type(graphs).__name__}")
    for name, graph in graphs.items():
        try:
            check_graph(graph)
        except TypeError as fault:
            raise TypeError(f"graph {name!r}: {fault}") from None
    budget, chosen = Budget.start(time_limit, time_per_solve), program_names(programs)
    pairs = [(graph, _weighted(weights, name, graph).weights) for name, graph in graphs.items()]
    # Quick graphs go first, so that the slow ones share the time that they leave.
    order = sorted(range(len(pairs)), key=lambda row: slow_count(pairs[row][0], chosen))
    builders = [partial(Solves, *pairs[row]) for row in order]
    table = _solve_all(builders, chosen, executor, budget, tol, checkpoint).set_axis(order).sort_index()
    return table.set_axis(pd.Index(list(graphs), name="graph", tupleize_cols=False))


def sweep(
    families: Family | Mapping[Any, Family],
    grid: Grid,
    programs: Programs = DEFAULT_PROGRAMS,
    *,
    executor: Executor | None = None,
    weights: Weights = None,
    time_limit: float | None = None,
    time_per_solve: float | None = None,
    tol: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> "pd.DataFrame":
    """`compare` on `family(**point)` for each family and point: a row each, led by `family` and the parameters.

    `grid` maps each parameter to its values, and every combination is a point; or it lists the points as dicts.
    Graphs are built one by one in this process, so a family may be a lambda with any executor.

    >>> import fgraph as fg
    >>> table = sweep(fg.delayed, {"rounds": [100, 400], "delay": [0, 3]}, fg.upper_bound)
    >>> table.upper_bound.round(6).tolist()
    [10.0, 20.0, 20.0, 40.0]
    """
    named, points = _named_families(families), _points(grid)
    whole_number(len(named) * len(points), "the number of graphs", 1, MAX_GRAPHS)
    if taken := sorted((RESULT_COLUMNS | {"family"}).intersection(points[0])):
        raise ValueError(f"the table has its own column {taken[0]!r}; give that parameter another name")
    for name, family in named.items():
        _check_parameters(name, family, points[0])
    budget = Budget.start(time_limit, time_per_solve)

    def build(name: Hashable, point: dict[str, Any]) -> Solves:
        return _weighted(weights, name, check_graph(named[name](**point)))

    builders = [partial(build, name, point) for name in named for point in points]
    results = _solve_all(builders, program_names(programs), executor, budget, tol, checkpoint)
    parameters = pd.DataFrame([{"family": name, **point} for name in named for point in points])
    return parameters.join(results.drop(columns=parameters.columns.intersection(["rounds"])))


def _weighted(weights: Weights, name: Hashable, graph: Graph) -> Solves:
    if not isinstance(weights, Mapping):
        return Solves(graph, weights(graph) if callable(weights) else weights)
    if name not in weights:
        raise ValueError(f"weights has no entry for {name!r}; None there means all 1")
    return Solves(graph, weights[name])


def _solve_all(
    builders: Sequence[Callable[[], Solves]],
    programs: list[str],
    executor: Executor | None,
    budget: Budget,
    tol: float | None,
    path: str | os.PathLike[str] | None,
) -> "pd.DataFrame":
    check_executor(executor)
    whole_number(len(builders), "the number of graphs", 1, MAX_GRAPHS)
    tols, workers = {name: tolerance(name, tol) for name in programs}, getattr(executor, "_max_workers", 1)
    checkpoint = Checkpoint(path, budget.longest)
    known, requested = dict(checkpoint.saved), set(checkpoint.saved)
    built: list[tuple[int, list[Problem]] | Figures] = []
    clock = Progress("sweep", len(builders) * len(programs))

    def tasks() -> Iterator[tuple[list[Problem], Callable[[], list[Figures]]]]:
        closing = math.inf
        for place, build in enumerate(builders, 1):
            if time.time() >= budget.deadline and time.time() > (closing := min(closing, time.time() + GRACE_SECONDS)):
                built.append(Figures("timed out", message="the time limit had passed"))
                continue
            try:
                solves = build()
            except Exception as fault:
                built.append(Figures.failure(fault))
                clock.tick(len(programs))
                continue
            identity = fingerprint(solves.graph, solves.weights)
            problems = [Problem(identity, program, tols[program]) for program in programs]
            built.append((len(solves.graph), problems))
            fresh = [problem for problem in problems if problem not in requested]
            requested.update(fresh)
            clock.tick(len(problems) - len(fresh))
            # A worker has its own copy of `solves`, so the programs that share one solve travel together.
            together = [each for each in fresh if executor is not None and each.program in SHARING]
            groups = list(filter(None, [together, *([each] for each in fresh if each not in together)]))
            left = [each.program for group in groups for each in group]
            elsewhere = slow_count(solves.graph, programs) * (len(builders) - place)  # if the rest are like this one
            shares = {name: workers * fair_share(solves.graph, left[at:], elsewhere) for at, name in enumerate(left)}
            for group in groups:
                yield group, partial(_solve_each, solves, group, budget, shares)

    def collect(group: list[Problem], future: Future[list[Figures]]) -> None:
        try:
            results = future.result()
        except Exception as fault:
            results = [Figures.failure(fault)] * len(group)
        for problem, figures in zip(group, results, strict=True):
            known[problem] = figures
            checkpoint.save(problem, figures)
        clock.tick(len(group))

    with clock:
        run_tasks(tasks(), executor, collect, clock)
    return pd.DataFrame([_row(entry, known, programs) for entry in built])


def _solve_each(solves: Solves, group: list[Problem], budget: Budget, shares: dict[str, float]) -> list[Figures]:
    return [solve(solves, each.program, each.tol, budget.seconds(shares[each.program])) for each in group]


def _row(entry: tuple[int, list[Problem]] | Figures, known: Mapping[Problem, Figures], programs: list[str]) -> dict:
    if isinstance(entry, Figures):
        rounds, results, message = math.nan, dict.fromkeys(programs, entry), f"building the graph: {entry.message}"
    else:
        rounds, results = entry[0], {problem.program: known[problem] for problem in entry[1]}
        message = "; ".join(f"{name}: {each.message}" for name, each in results.items() if each.message)
    row = {name + suffix: getattr(each, key) for key, suffix in FIGURES.items() for name, each in results.items()}
    status = max((each.status for each in results.values()), key=STATUSES.index)
    return {"rounds": rounds, **row, "status": status, "message": message}


def _named_families(families: Family | Mapping[Any, Family]) -> dict[Hashable, Family]:
    if isinstance(families, Mapping):
        return dict(families)
    if not callable(families):
        raise TypeError(f"families must be a function that builds graphs, or a dict of them, not {families!r}")
    return {getattr(getattr(families, "func", families), "__name__", "family").strip("<>"): families}


def _points(grid: Grid) -> list[dict[str, Any]]:
    if isinstance(grid, Mapping):
        axes = [_values(name, values) for name, values in grid.items()]
        whole_number(math.prod(map(len, axes)), "the number of points in the grid", 1, MAX_GRAPHS)
        return [dict(zip(grid, point, strict=True)) for point in itertools.product(*axes)]
    if not isinstance(grid, Sequence) or not all(isinstance(point, Mapping) for point in grid):
        raise TypeError("grid must be a dict from parameters to their values, or a list of dicts, one for each point")
    if any(point.keys() != grid[0].keys() for point in grid):
        raise ValueError("every point of the grid must name the same parameters")
    return [dict(point) for point in grid]


def _values(name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [values]
    listed = list(itertools.islice(values, MAX_GRAPHS + 1))
    if not listed:
        raise ValueError(f"the grid has no values for {name!r}")
    return listed


def _check_parameters(name: Hashable, family: Family, point: Mapping[str, Any]) -> None:
    """A misspelt parameter is a mistake in the call, so it raises rather than marking every row."""
    try:
        inspect.signature(family).bind(**point)
    except TypeError as fault:
        raise TypeError(f"the family {name!r} cannot be called with the grid's parameters: {fault}") from None
