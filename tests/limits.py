"""Ask for more than each stated limit under a 2 GB memory cap, and print how long each refusal takes."""

import os
import resource
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread reserves address space, which the cap counts

import networkx as nx
import numpy as np
from scipy import sparse

import fgraph as fg

HUGE = 10**12


def endless(*shape):
    return np.broadcast_to(0.0, shape)


def oversized_file(folder):
    with open(path := Path(folder, "huge.csv"), "wb") as file:
        file.truncate(3 * 2**30)
    return path


def requests(folder):
    long, recall, mid = fg.delayed(100_000, 3), fg.bounded_recall(1_000_000, 500), fg.random_dag(1001, 0.5, 0, reach=6)
    partial_order = fg.random_partial_order(40_000, 0.05, 0, reach=100)
    dense, triangle = fg.random_dag(400, 0.5, 0), fg.from_visible([[2], [0], [1]])
    wide, single = fg.delayed(400, 2), fg.from_networkx(nx.DiGraph([(0, 1)]))
    return {
        "rounds": lambda: fg.delayed(HUGE, 1),
        "delays": lambda: fg.delayed(5, endless(HUGE)),
        "batches": lambda: fg.batched(HUGE, 7),
        "window": lambda: fg.bounded_recall(HUGE, 7),
        "events": lambda: fg.from_events(endless(HUGE), endless(HUGE)),
        "product": lambda: fg.lexicographic(*[single] * 60),
        "series": lambda: fg.series(*[long] * 101),
        "general edges": lambda: fg.random_dag(20_001),
        "general product": lambda: fg.lexicographic(*[triangle] * 15),
        "longformer rounds": lambda: fg.longformer(HUGE, 5, [0]),
        "dropped edges": lambda: fg.drop_edges(long, 0.1),
        "agents": lambda: fg.agents(nx.empty_graph(2001), 2),
        "listing lags": lambda: fg.lagged(10**7, range(1, 99, 2)).matrix(),
        "random edges": lambda: fg.random_partial_order(10**6),
        "dense mask": lambda: fg.from_mask(endless(10**5, 10**5)),
        "sparse mask": lambda: fg.from_mask(sparse.coo_array((HUGE, HUGE))),
        "listing an arrival graph": long.matrix,
        "listing a window": recall.matrix,
        "listing a closure": partial_order.matrix,
        "networkx": fg.delayed(9000, 0).to_networkx,
        "enumerated rounds": lambda: fg.programs.maximal_orders(long),
        "enumerated orders": lambda: fg.programs.upper_model(wide, "literal"),
        "enumerated orders, general": lambda: fg.upper_bound(dense, method="cvxpy"),
        "enumerated sets": lambda: fg.programs.independent_set_model(dense),
        "independent-set search": lambda: fg.independent_set_bound(mid),
        "minimax": lambda: fg.minimax_regret(long),
        "minimax, three actions": lambda: fg.minimax_regret(fg.delayed(8, 1), 3),
        "orthogonal bound": lambda: fg.orthogonal_bound(fg.random_dag(1501, 0.5, 0, reach=6)),
        "spectral learner": lambda: fg.SpectralLearner().prepare(long),
        "expiring edges": lambda: fg.upper_bound(fg.bounded_recall(10**6, 10**5, delay=1)),
        "printed certificate": lambda: fg.upper_bound(long).certificate(),
        "searched losses": lambda: fg.search_worst_regret(long, None, 10**6),
        "experts": lambda: fg.combine(np.ones((2, 1001)), [0, 0], fg.delayed(2, 0)),
        "worst regret": lambda: fg.worst_regret(long),
        "basis": lambda: fg.order_basis(fg.delayed(100_000, np.arange(100_000) ** 2 % 23), exact=True),
        "losses": lambda: fg.play(long, endless(100_000, 10**6)),
        "actions": lambda: fg.LiveHedge(HUGE),
        "items": lambda: fg.ksets.Live(HUGE, 2),
        "requests": lambda: fg.ksets.replay(np.broadcast_to(0, HUGE), 1),
        "reward table": lambda: fg.ksets.replay_rewards(endless(10**6, 10**6), 2),
        "pairs": lambda: fg.ksets.LivePairs(10**5, 2),
        "sweep": lambda: fg.sweep(fg.delayed, {"rounds": range(1, 10**6), "delay": range(10**6)}),
        "file": lambda: fg.files.read_table(oversized_file(folder)),
    }


def main():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
    fg.order_basis(fg.batched(9, [2, 4, 3]))
    missed, slowest = 0, 0.0
    with tempfile.TemporaryDirectory() as folder:
        for name, request in requests(folder).items():
            started, outcome, refused = time.perf_counter(), "accepted", False
            try:
                request()
            except (ValueError, MemoryError) as error:
                outcome, refused = (
                    f"{type(error).__name__}: {error}",
                    isinstance(error, ValueError) and "limit" in str(error),
                )
            seconds = time.perf_counter() - started
            missed, slowest = missed + (not refused), max(slowest, seconds)
            print(f"{seconds:5.2f} s  {name}: {outcome}")
    print(f"the slowest took {slowest:.2f} s; {missed} not refused")


if __name__ == "__main__":
    main()
