"""Every public feature at every size, through Python and the command line, and what a new process waits for."""

import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from harness import current, duration, heading, options, released, row, timed, warm
from matplotlib.figure import Figure

import fgraph as fg

SIZES = (10, 1000, 100_000, 1_000_000)
RELEASE_SIZES = (1000, 30_000)
SEED = 1729
Feature = tuple[str, Callable[[], object] | None]


def inputs(rounds: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """A log with Poisson starts and log-normal waits, ten experts' losses, and Zipf requests for 500 items."""
    rng = np.random.default_rng(SEED)
    start = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.cumsum(rng.poisson(60, rounds)), "s")
    log = pd.DataFrame({"start": start, "end": start + pd.to_timedelta(np.rint(rng.lognormal(6, 0.7, rounds)), "s")})
    requests = rng.zipf(1.2, rounds) % 500
    requests[:6] = np.arange(6)
    return log, rng.beta(2, np.linspace(2, 2.5, 10), (rounds, 10)).round(4), requests


def step(live: fg.LiveHedge | fg.LivePlay, losses: np.ndarray) -> None:
    for t, loss in enumerate(losses):
        live.predict(t)
        live.observe(t, loss)


def drawn(plot: Callable, subject: object) -> None:
    figure = Figure()
    plot(subject, figure.subplots())
    figure.savefig(io.BytesIO())


def python_features(rounds: int, folder: Path) -> Iterator[Feature]:
    log, losses, requests = inputs(rounds)
    graph, recall = fg.from_events(log.start, log.end), fg.bounded_recall(rounds, 7)
    order, bound = fg.random_partial_order(rounds, 0.4, SEED, reach=6), fg.upper_bound(graph)

    def upto(largest: int, work: Callable[[], object]) -> Callable[[], object] | None:
        return work if rounds <= largest else None

    yield "from_events", partial(fg.from_events, log.start, log.end)
    yield "transitive (networkx path)", partial(fg.transitive, nx.path_graph(rounds, nx.DiGraph))
    yield "random_partial_order", partial(fg.random_partial_order, rounds, 0.4, SEED, reach=6)
    yield "series and parallel", lambda: (fg.series(graph, order), fg.parallel(graph, order))
    for name, each in {"event log": graph, "bounded recall": recall, "partial order": order}.items():
        yield f"upper_bound, {name}", partial(fg.upper_bound, each)
        yield f"lower_bound, {name}", upto(100_000 if each is order else rounds, partial(fg.lower_bound, each))
    sparse = fg.random_dag(min(rounds, 1000), 0.4, SEED, reach=6)
    yield "upper_bound, sparse general DAG", upto(1000, partial(fg.upper_bound, sparse))
    yield "independent_set_bound", partial(fg.independent_set_bound, graph)
    yield "verify", bound.verify
    yield "heaviest_order", partial(fg.heaviest_order, graph, bound.mu**2)
    yield "tight_subgraph", upto(100_000, partial(fg.tight_subgraph, graph, bound.mu**2, 1e-9))
    yield "cover_number", partial(fg.cover_number, graph)
    yield "minimax_regret", upto(10, partial(fg.minimax_regret, graph))
    yield "worst_regret", upto(10, partial(fg.worst_regret, graph))
    yield "regret_bounds, 10 actions", partial(fg.regret_bounds, graph, 10)
    yield "regret_bounds, with its ends read", lambda: fg.regret_bounds(graph, 10).summary()
    yield "order_basis", partial(fg.order_basis, graph)
    yield "an adversary's losses", partial(fg.brownian_adversary(graph).losses, SEED)
    yield "play", partial(fg.play, graph, losses)
    for learner in fg.GuardedHedge(), fg.PooledHedge(), fg.FlowHedge(), fg.OrderHedge(), fg.VisibleHedge(0.1):
        yield f"play, {type(learner).__name__}", partial(fg.play, graph, losses, learner)
    yield "play, OrderHedge on bounded recall", partial(fg.play, recall, losses, fg.OrderHedge())
    yield "LiveHedge", lambda: step(fg.LiveHedge(10), losses)
    yield "LivePlay", lambda: step(fg.LivePlay(graph, 10), losses)
    yield "combine", partial(fg.combine, losses, losses.mean(axis=1), graph)
    # 0.1.0's default. Its guard had no choice of front.
    pooled = fg.GuardedHedge(fg.AdaHedge(), **({"front": fg.PooledHedge()} if hasattr(fg, "LeaderHedge") else {}))
    yield "combine, by a guarded PooledHedge", partial(fg.combine, losses, losses.mean(axis=1), graph, learner=pooled)
    yield "backtest", partial(fg.backtest, graph, losses)
    yield "save and load a bound", lambda: (fg.save(bound, folder / "bound"), fg.load(folder / "bound"))
    yield "ksets.replay", partial(fg.ksets.replay, requests, 5, seed=SEED)
    yield "ksets.replay on the graph", upto(100_000, partial(fg.ksets.replay, requests, 5, graph, seed=SEED))
    yield "compare", partial(fg.compare, {"log": graph})
    yield "monte_carlo, 4 runs", partial(fg.monte_carlo, graph, fg.brownian_adversary(graph), runs=4, seed=SEED)
    yield "plots.visibility", partial(drawn, fg.plots.visibility, graph)
    yield "plots.regret", partial(drawn, fg.plots.regret, fg.play(graph, losses))


def print_times(rounds: int, names: list[str] | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        features = {name: work for name, work in python_features(rounds, Path(folder)) if work}
        print(json.dumps({name: warm(features[name], 0.1, 20)[0] for name in names or features}))


def beside_release(data: Path | None) -> None:
    """Each side runs this file's features in a process of its own. What looks slower is timed again on both."""
    if released("") is None:
        return
    heading("Beside release 0.1.0", "feature", "T", "0.1.0", "now", "now / 0.1.0")
    for rounds in RELEASE_SIZES:
        times: dict[str, list[float]] = {}
        names = None
        for _ in range(3):
            code = f"import features; features.print_times({rounds}, {names})"
            then, now = json.loads(released(code) or ""), json.loads(current(code))
            for name in then:
                times[name] = np.minimum(times.get(name, np.inf), [then[name], now[name]]).tolist()
            if not (names := [name for name, (old, new) in times.items() if new > 1.1 * old]):
                break
        for name, (old, new) in times.items():
            row(name, f"{rounds:,}", duration(old), duration(new), f"{new / old:.2f}" + " (slower)" * (new > 1.1 * old))


def demo(data: Path | None) -> None:
    heading("fgraph demo", "version", "first ever run", "later runs")
    code = "import runpy, sys; sys.argv[1:] = ['demo']; runpy.run_module('fgraph', run_name='__main__')"
    runs = {name: run for name, run in {"0.1.0": released, "now": current}.items() if run("import fgraph.cli") == ""}
    times: dict[str, list[list[float]]] = {name: [] for name in runs}
    for name in [*runs] * 4:  # in turn, so that both feel the same load on the machine
        with tempfile.TemporaryDirectory() as cache:
            job = partial(runs[name], code, NUMBA_CACHE_DIR=cache)
            times[name].append([timed(job, repeats=1)[0] for _ in range(2)])
    for name, pairs in times.items():
        row(name, *map(duration, np.min(pairs, axis=0)))


def process(*arguments: object, **environment: str) -> str:
    command, settings = [sys.executable, *map(str, arguments)], os.environ | environment
    return subprocess.run(command, env=settings, check=True, capture_output=True, text=True).stdout


def commands(rounds: int, folder: Path) -> Iterator[Feature]:
    log, losses, requests = inputs(rounds)
    log.to_csv(folder / "log.csv", index=False)
    pd.DataFrame(losses).add_prefix("expert ").to_csv(folder / "losses.csv", index=False)
    pd.DataFrame({"item": requests}).to_csv(folder / "trace.csv", index=False)
    events = "--events", folder / "log.csv", "--start", "start", "--end", "end"
    run = partial(process, "-m", "fgraph")
    yield "fgraph bounds --delayed", partial(run, "bounds", "--delayed", 12, "--rounds", rounds)
    yield "fgraph bounds --events", partial(run, "bounds", *events)
    yield "fgraph play", partial(run, "play", "--losses", folder / "losses.csv", *events)
    yield "fgraph ksets", partial(run, "ksets", "--trace", folder / "trace.csv", "--item", "item", "-k", 5)
    yield "fgraph compare", partial(run, "compare", "--delayed", 12, "--batched", 40, "--rounds", rounds)


def _by_size(title: str, features: Callable[[int, Path], Iterator[Feature]]) -> None:
    cells: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for rounds in SIZES:
            clock = timed if rounds == SIZES[-1] else warm
            for name, work in features(rounds, Path(folder)):
                cells.setdefault(name, []).append("" if work is None else duration(clock(work, 0.2, 3)[0]))
    heading(title, "feature", *(f"T = {rounds:,}" for rounds in SIZES))
    for name, times in cells.items():
        row(name, *times)


def start_up(data: Path | None) -> None:
    heading("A new process", "what", "first ever run", "later runs", "later / import cvxpy")
    with tempfile.TemporaryDirectory() as folder:
        inputs(100)[0].to_csv(log := Path(folder, "log.csv"), index=False)
        small = "import fgraph as fg; g = fg.batched(100, [30, 20, 50]); "
        jobs = {
            "import fgraph": ["-c", "import fgraph"],
            "fgraph bounds, 100 batched rounds": ["-m", "fgraph", "bounds", "--batched", 7, "--rounds", 100],
            "fgraph bounds, a log of 100 events": [
                "-m",
                "fgraph",
                "bounds",
                "--events",
                log,
                "--start=start",
                "--end=end",
            ],
            "upper_bound": ["-c", small + "fg.upper_bound(g)"],
            "play": ["-c", small + "fg.play(g, [[0, 1]] * 100)"],
        }
        for number, (name, arguments) in enumerate(jobs.items()):
            job = partial(process, *arguments, NUMBA_CACHE_DIR=f"{folder}/{number}")
            first = timed(job, repeats=1)[0]
            # Alternate, so that both feel the same load on the machine.
            pairs = [
                [timed(each, repeats=1)[0] for each in (job, partial(process, "-c", "import cvxpy"))] for _ in range(3)
            ]
            later, peer = np.min(pairs, axis=0)
            row(name, duration(first), duration(later), f"{later / peer:.2f}")


_SCALING = """
import time, numpy as np, fgraph as fg, harness
def measure(rounds):
    rng = np.random.default_rng(1)
    delays = rng.integers(0, 21, rounds)
    losses = rng.random((rounds, 10)) if "losses" in {call!r} else None
    started = time.perf_counter()
    g = fg.delayed(rounds, delays)
    {call}
    return time.perf_counter() - started
measure(100)
print(min(measure({rounds}) for _ in range(2)), harness.peak_megabytes())
"""


def scaling(data: Path | None) -> None:
    heading("Delays uniform on 0..20", "call", "T = 100,000", "T = 1,000,000", "growth", "peak memory")
    calls = ["fg.upper_bound(g)", "fg.lower_bound(g)", "fg.lower_bound(fg.bounded_recall(len(g), 20))"]
    for call in [*calls, "fg.play(g, losses, fg.FlowHedge())", "fg.play(g, losses)"]:
        outputs = (current(_SCALING.format(call=call, rounds=rounds)) for rounds in (100_000, 1_000_000))
        (small, before), (large, peak) = (map(float, output.split()) for output in outputs)
        memory = f"{before:.0f} to {peak:.0f} MB"
        row(f"`{call}`", duration(small), duration(large), f"{large / small:.1f}x", memory)


PARTS = {
    "python": lambda _: _by_size("Python, once warm", python_features),
    "commands": lambda _: _by_size("The command line, reading included", commands),
    "start-up": start_up,
    "demo": demo,
    "scaling": scaling,
    "release": beside_release,
}

if __name__ == "__main__":
    options(__doc__, PARTS)
