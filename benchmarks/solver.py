"""The tuned solver against cvxpy with Clarabel and QOCO. Our times include building the graph from the user's input."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from cvxpy_peers import SETTINGS, Attempt, Peer, arrival_lower_peers, fastest, network_peers, window_peers
from harness import duration, heading, options, ratio, row, warm

import fgraph as fg
from fgraph.graphs.transitive import ArrivalGraph, TransitiveGraph
from fgraph.graphs.window import WindowGraph

Case = tuple[str, Callable[[], fg.Graph]]
SEED = 2027
SIZES = (10, 1000, 10_000, 100_000)
SEARCHED = 10_000  # on larger graphs, each solver keeps the model and settings that won at this size


def arrival_cases(rounds: int) -> Iterator[Case]:
    rng = np.random.default_rng(SEED)
    delays = {
        "uniform delays 0..20": rng.integers(0, 21, rounds),
        "uniform delays 0..300": rng.integers(0, 301, rounds),
        "geometric delays, mean 15": rng.geometric(1 / 15, rounds),
        "Pareto delays, index 1.2": np.floor(5 * rng.pareto(1.2, rounds)),
        "constant delay 25": 25,
        "a fifth never arrive": np.where(rng.random(rounds) < 0.2, np.inf, rng.integers(0, 21, rounds)),
    }
    for name, delay in delays.items():
        yield name, partial(fg.delayed, rounds, delay)
    ends = np.unique(np.append(rng.integers(1, rounds, rounds // 20 + 1), rounds))
    yield "random batches, mean 20", partial(fg.batched, rounds, np.diff(ends, prepend=0))


def real_cases(data: Path | None) -> Iterator[Case]:
    flights = fg.data.flights()
    yield "flights", partial(fg.from_events, flights.scheduled, flights.landed)
    if data:
        dengue = pd.read_csv(data / "dengue_reports.csv", parse_dates=["onset_week", "report_week"])
        yield "dengue reports", partial(fg.from_events, dengue.onset_week, dengue.report_week)


def local_dag(rounds: int, parents: int, reach: int) -> nx.DiGraph:
    child = np.repeat(np.arange(rounds), parents)
    parent = child - np.random.default_rng(SEED).integers(1, reach + 1, len(child))
    dag = nx.empty_graph(rounds, nx.DiGraph)
    dag.add_edges_from(zip(parent[parent >= 0].tolist(), child[parent >= 0].tolist(), strict=True))
    return dag


def dag_cases(rounds: int) -> Iterator[Case]:
    for parents, reach in (2, 8), (3, 25), (4, 80):
        yield f"{parents} parents among the last {reach}", partial(fg.transitive, local_dag(rounds, parents, reach))
    if rounds <= 1000:  # at 10,000 rounds the peer takes minutes
        yield "3 parents anywhere", partial(fg.transitive, local_dag(rounds, 3, rounds // 2))


def _race(peers: list[Peer], truth: float, earlier: list[Attempt] | None = None) -> list[Attempt]:
    winners = {attempt.solver: attempt for attempt in earlier or []}
    return [fastest(peers, truth, solver, winners.get(solver)) for solver in SETTINGS]


def _upper_table(title: str, cases: list[Case]) -> None:
    heading(title, "graph", "T", "fgraph", "Clarabel", "QOCO", "ratio", "twins merged", "ratio")
    winners: dict[str, list[Attempt]] = {}
    for name, build in cases:
        own, bound = warm(lambda: fg.upper_bound(build()))  # noqa: B023
        bound.verify()
        graph = bound.graph
        assert isinstance(graph, TransitiveGraph)
        earlier = winners.get(name) if len(graph) > SEARCHED else None
        winners[name] = _race(network_peers(graph, False), bound.value, earlier)
        best, merged = min(winners[name]), ("", "")
        if len(np.unique(graph.network.parallel_classes())) < 0.8 * graph.network.arcs:
            twins = fastest(network_peers(graph, True), bound.value, best.solver, best)
            merged = str(twins), ratio(twins.seconds, own)
        row(name, f"{len(graph):,}", duration(own), *winners[name], ratio(best.seconds, own), *merged)


def arrival(data: Path | None) -> None:
    cases = [case for rounds in SIZES for case in arrival_cases(rounds)]
    _upper_table("upper_bound on arrival graphs", [*cases, *real_cases(data)])


def dags(data: Path | None) -> None:
    cases = [case for rounds in SIZES for case in dag_cases(rounds)]
    if data:
        commits = nx.from_pandas_edgelist(pd.read_csv(data / "commit_graph.csv"), "parent", "child", None, nx.DiGraph)
        cases.append(("commit history", partial(fg.transitive, commits)))
    _upper_table("upper_bound on the closure of a networkx DAG", cases)


def _lower_peers(graph: fg.Graph) -> list[Peer]:
    assert isinstance(graph, ArrivalGraph | WindowGraph)
    return arrival_lower_peers(graph) if isinstance(graph, ArrivalGraph) else window_peers(graph)


def lower(data: Path | None) -> None:
    heading(f"lower_bound at T = {SIZES[-1]:,}", "graph", "fgraph", "Clarabel", "QOCO", "ratio")
    builders = {f"bounded recall {m}": partial(fg.bounded_recall, memory=m) for m in (30, 700)}
    builders["uniform delays 0..20"] = partial(lambda rounds: next(arrival_cases(rounds))[1]())
    for name, build in builders.items():
        small = fg.lower_bound(build(SEARCHED // 4))
        own, bound = warm(lambda: fg.lower_bound(build(SIZES[-1])))  # noqa: B023
        bound.verify()
        attempts = _race(_lower_peers(bound.graph), bound.value, _race(_lower_peers(small.graph), small.value))
        row(name, duration(own), *attempts, ratio(min(attempts).seconds, own))


def general(data: Path | None) -> None:
    heading("Random DAGs of density 1/2", "program", "T", "tol", "fgraph", "enumeration with cvxpy", "ratio")
    own, bound = warm(lambda: fg.upper_bound(fg.random_dag(200, 0.5, SEED), tol=1e-6))
    bound.verify()
    row("upper_bound", 200, "1e-6", duration(own), "", "")
    graph = fg.random_dag(50, 0.5, SEED)
    own, bound = warm(lambda: fg.independent_set_bound(graph, tol=1e-5))
    bound.verify()
    peer = min(_race([lambda: (fg.programs.independent_set_model(graph).problem, float)], bound.upper))
    row("independent_set_bound", 50, "1e-5", duration(own), peer, ratio(peer.seconds, own))


def largest(data: Path | None) -> None:
    heading("The largest T certified in a minute", "program", "graph", "tol", "T", "time", "next T tried")
    delays = np.random.default_rng(SEED).integers(0, 21, 10_000_000)
    dag = partial(fg.random_dag, density=0.5, seed=SEED)
    ladders: list[tuple[Callable, str, Callable, float, list[int]]] = [
        (fg.lower_bound, "uniform delays 0..20", lambda size: fg.delayed(size, delays[:size]), 1e-8, [10_000_000]),
        (fg.lower_bound, "bounded recall 30", partial(fg.bounded_recall, memory=30), 1e-8, [10_000_000]),
        (fg.upper_bound, "random DAG, density 1/2", dag, 1e-6, [450, 500, 550]),
        (fg.independent_set_bound, "random DAG, density 1/2", dag, 1e-4, [380, 430]),
    ]
    for program, name, build, tol, sizes in ladders:
        reached, failed = ("none", ""), "none"
        for size in sizes:
            started = time.perf_counter()
            converged = program(build(size), tol=tol, time_limit=60).converged
            if (seconds := time.perf_counter() - started) > 60 or not converged:
                failed = f"{size:,}"
                break
            reached = f"{size:,}", duration(seconds)
        row(program.__name__, name, f"{tol:g}", *reached, failed)


PARTS = {"arrival": arrival, "dags": dags, "lower": lower, "general": general, "largest": largest}

if __name__ == "__main__":
    options(__doc__, PARTS, slow=["largest"])
