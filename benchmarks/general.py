"""Graphs that are not transitive: beside version 0.1.0 and cvxpy, at scale, and under a time limit."""

import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import scipy
from harness import current, duration, heading, options, ratio, released, row, timed, warm

import fgraph as fg

SEED = 4242
TRIANGLE = fg.from_visible([[2], [0], [1]])
RELEASE_LIMIT = 25


def delay_with_recall(rounds: int) -> fg.Graph:
    return fg.bounded_recall(rounds, 50, delay=5)


def dropped(rounds: int) -> fg.Graph:
    return fg.drop_edges(fg.bounded_recall(rounds, 30), 0.1, SEED)


def expiring_flights() -> fg.Graph:
    log = fg.data.flights()
    return fg.from_events(log.scheduled, log.landed, expires=log.landed + pd.Timedelta(hours=24))


def bare(graph: fg.Graph) -> fg.Graph:
    return fg.from_adjacency(graph.matrix().T)


LOCAL = {"delay 5, recall 50": (delay_with_recall, 5000), "recall 30, a tenth dropped": (dropped, 3000)}
NAMED: dict[str, Callable[[], fg.Graph]] = {
    "flights, 24-hour expiry": expiring_flights,
    "ring of 8 agents, 1,000 steps, memory 16": lambda: fg.agents(nx.cycle_graph(8), 1000, 16),
    "causal window 1,024 with 4 sinks": lambda: fg.sink_attention(131_072, 1024, 4),
    "longformer(16384, 256, [0])": lambda: fg.longformer(16384, 256, [0]),
}
MODULAR: dict[str, Callable[[], fg.Graph]] = {
    "triangle power 6": lambda: fg.lexicographic(*[TRIANGLE] * 6),
    "120 batches of 9, recall 5": lambda: fg.batched(1080, 9, memory=5),
    "series of 10 windows": lambda: fg.series(*[fg.bounded_recall(50, 3)] * 10),
}
DENSE: dict[str, Callable[[], fg.Graph]] = {
    "random_dag(200, 0.9)": lambda: fg.random_dag(200, 0.9, 0),
    "random_dag(1000, 0.99)": lambda: fg.random_dag(1000, 0.99, 0),
}
EVERY = {name: partial(build, rounds) for name, (build, rounds) in LOCAL.items()} | NAMED | MODULAR | DENSE


def _certified(
    build: Callable[[], fg.Graph], tol: float, program: Callable[..., Any] = fg.upper_bound
) -> tuple[float, Any]:
    seconds, bound = timed(lambda: program(build(), tol=tol), 10, 3)
    bound.verify()
    return seconds, bound


def _compile() -> None:
    for graph in delay_with_recall(300), dropped(200), bare(MODULAR["series of 10 windows"]()):
        fg.upper_bound(graph, tol=1e-6).verify()


def _on_release(graph: fg.Graph, tol: float) -> tuple[float, str]:
    """Version 0.1.0 is handed the edges, and is stopped if it needs more than RELEASE_LIMIT seconds."""
    with tempfile.TemporaryDirectory() as folder:
        scipy.sparse.save_npz(path := Path(folder, "edges.npz"), graph.matrix().T.tocsr())
        code = f"""
import signal, time, scipy, fgraph as fg
fg.upper_bound(fg.random_dag(40, 0.5, 0))
graph = fg.from_adjacency(scipy.sparse.load_npz({str(path)!r}))
signal.alarm({RELEASE_LIMIT})
started = time.perf_counter()
fg.upper_bound(graph, tol={tol})
print(time.perf_counter() - started)"""
        try:
            printed = released(code)
        except subprocess.CalledProcessError as stop:
            if stop.returncode != -signal.SIGALRM:
                raise
            return RELEASE_LIMIT, "over "
    return float(printed or "nan"), ""


def _beside_release(name: str, graph: fg.Graph, own: float, tol: float, *more: str) -> None:
    old, over = _on_release(graph, tol)
    row(name, f"{len(graph):,}", *more, duration(own), over + duration(old), over + ratio(old, own))


def local(data: Path | None) -> None:
    _compile()
    heading("UB to 1e-3, beside version 0.1.0", "graph", "T", "fgraph", "0.1.0", "ratio")
    for name, (build, rounds) in LOCAL.items():
        own, bound = _certified(partial(build, rounds), 1e-3)
        _beside_release(name, bound.graph, own, 1e-3)


def modular(data: Path | None) -> None:
    _compile()
    heading("UB to 1e-8 by modules", "graph", "T", "from its builder", "from its edges", "0.1.0", "ratio")
    for name, build in MODULAR.items():
        edges = build().matrix().T
        own, bound = _certified(partial(fg.from_adjacency, edges), 1e-8)
        _beside_release(name, bound.graph, own, 1e-8, duration(_certified(build, 1e-8)[0]))


def peers(data: Path | None) -> None:
    """Each cvxpy model gets the loosest tolerance at which its value is right to 1e-3."""
    import cvxpy as cp

    def chains(rounds: int) -> cp.Problem:
        """For each round, the heaviest order within each prefix of what it sees."""
        x, best = cp.Variable(rounds), cp.Variable((rounds, 56))
        seen = cp.hstack([np.zeros(55), x])[np.arange(rounds)[:, None] + np.arange(50)]
        steps = [best[:, :6] == 0, best[:, 6:] >= best[:, 5:-1], best[:, 6:] >= best[:, :-6] + seen]
        return cp.Problem(cp.Maximize(cp.sum(cp.sqrt(x)) / 10**0.5), [*steps, best[:, -1] + x <= 10])

    def runs(rounds: int, span: int, hubs: int) -> cp.Problem:
        sums, hub = cp.Variable(rounds - hubs + 1), cp.Variable(hubs)
        roots = cp.sum(cp.sqrt(cp.diff(sums))) + cp.sum(cp.sqrt(hub))
        return cp.Problem(
            cp.Maximize(roots / span**0.5), [sums[0] == 0, sums[span:] - sums[:-span] + cp.sum(hub) <= span]
        )

    def solved(model: Callable[[], cp.Problem], solver: str, tol: float) -> float:
        clarabel = {"tol_gap_rel": tol, "tol_feas": tol, "iterative_refinement_enable": False}
        problem = model()
        problem.solve(
            solver, **(clarabel if solver == "CLARABEL" else {"abstol": tol, "reltol": tol, "max_ir_iters": 0})
        )
        return float(problem.solution.opt_val)

    def fastest(model: Callable[[], cp.Problem], solver: str, truth: float) -> float:
        attempts = (timed(partial(solved, model, solver, tol), 0.5, 2) for tol in (1e-3, 1e-4, 1e-6, 1e-8))
        return next((seconds for seconds, value in attempts if abs(value / truth - 1) < 1e-3), np.inf)

    _compile()
    heading("UB to 1e-3, beside compact cvxpy models", "graph", "T", "fgraph", "Clarabel", "QOCO", "ratio")
    for name, build, model in [
        ("delay 5, recall 50", partial(delay_with_recall, 1000), partial(chains, 1000)),
        ("longformer(16384, 256, [0])", NAMED["longformer(16384, 256, [0])"], partial(runs, 16384, 257, 1)),
    ]:
        own, bound = _certified(build, 1e-3)
        truth = fg.upper_bound(bound.graph, tol=2e-4).value
        times = [fastest(model, solver, truth) for solver in ("CLARABEL", "QOCO")]
        row(name, f"{len(bound.graph):,}", duration(own), *map(duration, times), ratio(min(times), own))


def scale(data: Path | None) -> None:
    _compile()
    heading("Growth, with building the graph", "program", "graph", "tol", "T", "time", "growth", "peak memory")
    ladders = [
        ("upper_bound", "delay 5, recall 50", "delay_with_recall(T)", 1e-3, (10**4, 10**5, 10**6)),
        ("upper_bound", "recall 30, a tenth dropped", "dropped(T)", 1e-3, (10**3, 10**4, 10**5)),
        ("upper_bound", "recall 0.3 T", "fg.bounded_recall(T, 3 * T // 10)", 1e-8, (3 * 10**4, 3 * 10**5, 3 * 10**6)),
        ("lower_bound", "local partial order", "fg.random_partial_order(T, 0.4, 0, reach=6)", 1e-8, (10**5, 10**6)),
    ]
    for program, name, build, tol, sizes in ladders:
        code = f"""
import general, harness
from general import *
build = lambda T: {build}
fg.{program}(build(2000), tol={tol}).verify()
for T in {sizes}:
    seconds = general._certified(lambda: build(T), {tol}, fg.{program})[0]
    print(seconds, harness.peak_megabytes())"""
        before = None
        for rounds, line in zip(sizes, current(code).splitlines(), strict=True):
            seconds, megabytes = float(line.split()[0]), line.split()[1]
            growth = "" if before is None else ratio(seconds, before)
            row(program, name, f"{tol:g}", f"{rounds:,}", duration(before := seconds), growth, f"{megabytes} MB")
    heading("UB on other graphs", "graph", "T", "tol", "UB", "time")
    for name, build_named in NAMED.items():
        tol = 1e-2 if build_named is expiring_flights else 1e-3
        seconds, bound = _certified(build_named, tol)
        row(name, f"{len(bound.graph):,}", f"{tol:g}", f"{bound.value:.1f}", duration(seconds))


def playing(data: Path | None) -> None:
    heading("Default play, 3 actions", "graph", "time", "guarantee", "the same plays twice")
    warm(lambda: fg.play(dropped(100), np.zeros((100, 3))))
    for name, build in EVERY.items():
        losses = np.random.default_rng(SEED).random((len(graph := build()), 3))
        (first, one), (second, other) = (timed(partial(fg.play, graph, losses), repeats=1) for _ in range(2))
        row(name, duration(min(first, second)), f"{one.guarantee:.1f}", np.array_equal(one.plays, other.plays))


def _watched(call: Callable[[], Any]) -> tuple[float, float] | None:
    """The call's time, and the longest that a signal such as Ctrl-C had to wait in it; None if it is refused."""
    moments = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: moments.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        call()
    except ValueError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    moments.append(time.perf_counter())
    return moments[-1] - moments[0], float(np.diff(moments).max())


def limits(data: Path | None) -> None:
    calls: dict[str, Callable[..., Any]] = {
        **{each.__name__: each for each in (fg.upper_bound, fg.lower_bound, fg.independent_set_bound)},
        **{each.__name__: each for each in (fg.order_basis, fg.cover_number, fg.regret_bounds)},
        "compare": lambda graph, time_limit: fg.compare({"graph": graph}, time_limit=time_limit),
    }
    for graph in (
        delay_with_recall(200),
        dropped(60),
        fg.random_dag(120, 0.9, 0),
        *(each() for each in MODULAR.values()),
    ):
        for call in calls.values():
            _watched(partial(call, graph, time_limit=0.3))
    heading("Seconds taken with time_limit=2", "graph", *calls, "longest wait for Ctrl-C")
    for name, build in (EVERY | {"random_dag(10000, 0.002)": lambda: fg.random_dag(10_000, 0.002, 0)}).items():
        runs = [_watched(partial(call, build(), time_limit=2)) for call in calls.values()]
        cells = ["refused" if run is None else f"{run[0]:.1f}" for run in runs]
        row(name, *cells, f"{max(run[1] for run in runs if run):.2f}")


PARTS = {"local": local, "modular": modular, "peers": peers, "scale": scale, "playing": playing, "limits": limits}

if __name__ == "__main__":
    options(__doc__, PARTS)
