"""k-set marginals and replays: beside the cps-sampling package, beside the release, and their hit rates.

--data may hold movielens/ratings.csv (GroupLens ml-latest-small), cdn_requests.csv and web_requests.txt.
Without it, the replays run on the bundled flights. cps-sampling comes with the `benchmarks` extra.
"""

import os

os.environ["NUMBA_NUM_THREADS"] = "1"  # cps-sampling would use every core, and ours uses one

import json
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import current, duration, heading, options, ratio, released, row, timed, warm

import fgraph as fg
from fgraph import data, ksets

SHARES = (0.1, 0.3)


def seconds(call: Callable[[], object], repeats: int) -> float:
    """One more call than `repeats`, since the first may compile."""
    return timed(call, np.inf, repeats + 1)[0]


def moderate_log_weights(items: int) -> np.ndarray:
    """cps-sampling takes probabilities, so it cannot be given the wide spreads that real traces reach."""
    return np.random.default_rng(0).normal(size=items)


def cps_marginals(log_weights: np.ndarray, k: int) -> np.ndarray:
    from cps_sampling import draw_matrix, inclusion_from_matrix

    return inclusion_from_matrix(draw_matrix(1 / (1 + np.exp(-log_weights)), k))


def cps_seconds(items: int, k: int) -> float:
    return seconds(partial(cps_marginals, moderate_log_weights(items), k), 10 if items * k < 5e6 else 2)


def marginals_row(items: int, k: int) -> dict[str, object]:
    logs = moderate_log_weights(items)
    ours, theirs = seconds(partial(ksets.hedge_marginals, logs, k), 50), cps_seconds(items, k)
    difference = abs(ksets.hedge_marginals(logs, k) - cps_marginals(logs, k)).max()
    return {
        "N": items, "k": k, "fgraph ms": 1e3 * ours, "cps ms": 1e3 * theirs,
        "ratio": round(theirs / ours), "largest difference": f"{difference:.0e}",
    }  # fmt: skip


def replay_row(name: str, requests: pd.Series, share: float) -> dict[str, object]:
    items = requests.nunique()
    k = round(share * items)
    run = partial(ksets.replay, requests, k, seed=0)
    per_round, theirs = seconds(run, 3) / len(requests), cps_seconds(items, k)
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "trace": name, "T": len(requests), "N": items, "k": k, "us a round": 1e6 * per_round,
        "cps ms": 1e3 * theirs, "ratio": round(theirs / per_round), "peak MB": peak / 1e6,
    }  # fmt: skip


def hit_rate_row(name: str, requests: pd.Series, share: float) -> dict[str, object]:
    k = round(share * requests.nunique())
    policies = ("sage-hedge", "sage-hedge-small-loss", "sage-adahedge", "sage-ftrl", "lru", "lfu")
    runs = [ksets.replay(requests, k, policy=policy, seed=0) for policy in policies]
    rates = {run.policy: run.hit_rate for run in runs}
    return {"trace": name, "k/N": f"{share:g}", "best fixed set": runs[0].best_hit_rate, **rates}


def load_traces(folder: Path | None) -> dict[str, pd.Series]:
    if folder is None:
        return {"flights": data.flights()["tailnum"].dropna()}
    traces = {}
    if (path := folder / "movielens" / "ratings.csv").exists():
        films = pd.read_csv(path).sort_values("timestamp", kind="stable")["movieId"]
        traces["movielens"] = films
        traces["movielens, top 2400"] = films[films.isin(films.value_counts().index[:2400])]
    if (path := folder / "cdn_requests.csv").exists():
        traces["cdn"] = pd.read_csv(path)["File_ID"]
    if (path := folder / "web_requests.txt").exists():
        traces["web"] = pd.read_csv(path, header=None)[0]
    if not traces:
        raise SystemExit(f"{folder} holds none of the traces that --help lists")
    return traces


def show(title: str, rows: list[dict[str, object]]) -> None:
    heading(title, *rows[0])
    for each in rows:
        row(*(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in each.values()))


def beside_cps(folder: Path | None) -> None:
    traces = load_traces(folder)
    show("One evaluation of the marginals", [marginals_row(2400, 240), marginals_row(20_000, 2000)])
    replayed = [name for name in traces if name.startswith(("movielens", "flights"))] or list(traces)
    show(
        "One round of a SAGE-Hedge replay, sampling included, against one cps-sampling evaluation",
        [replay_row(name, traces[name], share) for name in replayed for share in SHARES],
    )


def hit_rates(folder: Path | None) -> None:
    traces = load_traces(folder)
    show("Expected hit rates", [hit_rate_row(*trace, share) for trace in traces.items() for share in SHARES])


def print_round_times() -> None:
    """Runs on the release too. For each replay, as JSON: its seconds a round, solving included, and its hit rates."""
    rng, rounds = np.random.default_rng(1729), 10_000
    start, zipf = np.cumsum(rng.poisson(60, rounds)), rng.zipf(1.2, rounds) % 500
    log = fg.from_events(start, start + np.rint(rng.lognormal(6, 0.7, rounds)))
    ramp = (1000 * np.sqrt(rng.random(500_000))).astype(int)  # item i is requested in proportion to i
    cases = [
        *(("event log", zipf, 5, log, policy) for policy in ("sage-hedge", "sage-adahedge", "sage-ftrl")),
        ("event log", zipf, 50, log, "sage-hedge"),
        ("delay 10", zipf, 5, fg.delayed(rounds, 10), "sage-hedge"),
        ("batches of 20", zipf, 5, fg.batched(rounds, 20), "sage-hedge"),
        ("recall 7", zipf, 5, fg.bounded_recall(rounds, 7), "sage-hedge"),
        *(("none", ramp, 200, None, policy) for policy in ("sage-hedge", "sage-adahedge", "sage-ftrl")),
    ]
    for name, requests, k, graph, policy in cases:
        ksets.replay(range(3), 1, policy=policy)
        replay = partial(ksets.replay, requests, k, graph, policy, seed=0)
        spent, run = timed(replay, repeats=1) if graph is None else warm(replay, repeats=2)
        sizes = [name, policy, len(requests), len(run.items), k, len(set(np.bincount(requests)))]
        print(json.dumps([sizes, spent / len(requests), run.hit_rate]))


def beside_release(folder: Path | None) -> None:
    code = "import ksets; ksets.print_round_times()"
    now, then = (printed and list(map(json.loads, printed.splitlines())) for printed in (current(code), released(code)))
    columns = "graph", "policy", "T", "N", "k", "distinct counts", "a round", "at 0.1.0", "ratio", "change in hit rate"
    heading("Replays of requests, beside release 0.1.0", *columns)
    for number, (sizes, spent, rate) in enumerate(now):
        if then is None:
            row(*sizes, duration(spent), *["n/a"] * 3)
            continue
        _, old_spent, old_rate = then[number]
        row(*sizes, duration(spent), duration(old_spent), ratio(old_spent, spent), f"{rate - old_rate:.0e}")


if __name__ == "__main__":
    options(__doc__, {"cps": beside_cps, "hit-rates": hit_rates, "release": beside_release})
