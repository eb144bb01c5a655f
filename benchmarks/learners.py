"""The learners beside poold's DORM, DORM+ and AdaHedgeD: regret, and time per round."""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import poold
from harness import duration, heading, options, ratio, row, timed

import fgraph as fg
from fgraph.cli.demo import mistakes
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.solvers.kernel import Floats

PEERS = {"DORM": "dorm", "DORM+": "dormplus", "AdaHedgeD": "adahedged"}
OURS = {"default": None, "FlowHedge": fg.FlowHedge(), "tuning-free FlowHedge": fg.FlowHedge(fg.AdaHedge())}
ROUNDS = 5000


def schedule(graph: ArrivalGraph, in_order: bool = False) -> list[list[int]]:
    """The turns whose losses arrive before each turn. poold cannot take a loss before all that were outstanding
    at its round, so with `in_order` a loss waits for the earlier ones."""
    order = graph.playing_order
    first_seen = np.searchsorted(graph.starts[order], graph.ends[order])
    arrivals: list[list[int]] = [[] for _ in range(len(graph) + 1)]
    for turn, arrival in enumerate(np.maximum.accumulate(first_seen) if in_order else first_seen):
        arrivals[arrival].append(turn)
    return arrivals[:-1]


def poold_feedback(losses: Floats) -> list[tuple[int, dict]]:
    return [(t, {"fun": lambda w, g=g: g @ w, "grad": lambda w, g=g: g}) for t, g in enumerate(losses)]


def poold_plays(name: str, arrivals: list[list[int]], feedback: list[tuple[int, dict]], actions: int) -> Floats:
    learner = poold.create(name, list(range(actions)), T=len(arrivals))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return np.array([learner.update_and_play([feedback[s] for s in due], None).copy() for due in arrivals])


def poold_regret(name: str, graph: ArrivalGraph, losses: Floats, in_order: bool) -> float:
    losses = losses[graph.playing_order]
    try:
        plays = poold_plays(name, schedule(graph, in_order), poold_feedback(losses), losses.shape[1])
    except (AssertionError, ValueError):
        return math.nan
    return float((plays * losses).sum() - losses.sum(axis=0).min())


def coins(seed: int, actions: int = 10, rounds: int = ROUNDS) -> Floats:
    return 1.0 * (np.random.default_rng(seed).random((rounds, actions)) < 0.5 - 0.1 * (np.arange(actions) == 0))


def absolute_errors(frame: pd.DataFrame, target: str) -> Floats:
    """In units of the largest error, for every learner alike."""
    errors = frame.drop(columns=target).select_dtypes("number").sub(frame[target], axis=0).abs().to_numpy()
    return errors / errors.max()


def games(data: Path | None) -> Iterator[tuple[str, ArrivalGraph, Callable[[int], Floats], int, bool]]:
    yield "i.i.d., delay 10", fg.delayed(ROUNDS, 10), coins, 20, False
    yield "i.i.d., batches of 50", fg.batched(ROUNDS, 50), coins, 20, False
    for delay in (100, 500):
        yield f"i.i.d., delay {delay}", fg.delayed(ROUNDS, delay), coins, 5, False
    scattered = fg.delayed(ROUNDS, np.random.default_rng(0).integers(0, 41, ROUNDS))
    yield "i.i.d., delays 0..40", scattered, coins, 5, False
    yield "the same, poold fed in order", scattered, coins, 5, True
    graph = fg.delayed(ROUNDS, 10)
    yield "Brownian adversary, delay 10", graph, fg.brownian_adversary(graph).losses, 20, False
    blocks = np.arange(ROUNDS) // 11 % 2
    yield "alternating blocks, delay 10", graph, lambda _: np.stack([blocks, 1.0 - blocks], axis=1), 1, False
    polls = absolute_errors(fg.data.approval_polls(), "five_thirty_eight")
    yield "approval polls, delay 7", fg.delayed(len(polls), 7), lambda _: polls, 1, False
    if data:
        load = absolute_errors(pd.read_csv(data / "electric_load.csv"), "load")
        yield "electric load, delay 7", fg.delayed(len(load), 7), lambda _: load, 1, False
    flights = fg.data.flights()
    for name, some, in_order in (
        ("flights", flights, False),
        ("flights that land, poold fed in order", flights.dropna(), True),
    ):
        losses = mistakes(some).to_numpy(float)
        yield name, fg.from_events(some.scheduled, some.landed), lambda _, losses=losses: losses, 1, in_order


def regret(data: Path | None) -> None:
    heading("Mean regret", "losses and graph", "seeds", *OURS, *PEERS, "default / poold's best")
    for name, graph, draw, seeds, in_order in games(data):
        tables = [draw(seed) for seed in range(seeds)]
        ours = [np.mean([fg.play(graph, table, each).regret for table in tables]) for each in OURS.values()]
        theirs = [np.mean([poold_regret(each, graph, table, in_order) for table in tables]) for each in PEERS.values()]
        best = min((each for each in theirs if not math.isnan(each)), default=math.nan)
        cells = ["fails" if math.isnan(each) else f"{each:.1f}" for each in [*ours, *theirs]]
        row(name, seeds, *cells, f"{ours[0] / best:.2f}" if min(best, ours[0]) > 0 else "")


def step_live(arrivals: list[list[int]], losses: Floats) -> None:
    live = fg.LiveHedge(losses.shape[1])
    for turn, due in enumerate(arrivals):
        for s in due:
            live.observe(s, losses[s])
        live.predict(turn)


def speed(data: Path | None) -> None:
    heading("Time per round, T = 5000", "graph", "K", "poold's fastest", "play", "ratio", "LiveHedge", "ratio")
    drifting = 10 + np.rint(5 * np.sin(np.arange(ROUNDS) / 30))  # irregular, and still in order for poold
    graphs = {
        "delay 10": partial(fg.delayed, ROUNDS, 10),
        "batches of 50": partial(fg.batched, ROUNDS, 50),
        "delay drifting in 5..15": partial(fg.delayed, ROUNDS, drifting),
    }
    for name, build in graphs.items():
        for actions in (10, 1000):
            losses, arrivals = coins(0, actions), schedule(build())
            feedback = poold_feedback(losses)
            peer = min(timed(partial(poold_plays, each, arrivals, feedback, actions))[0] for each in PEERS.values())
            replay = timed(lambda: fg.play(build(), losses), 3)[0]  # noqa: B023
            live = timed(partial(step_live, arrivals, losses), 3)[0]
            cells = [cell for own in (replay, live) for cell in (duration(own / ROUNDS), ratio(peer, own))]
            row(name, actions, duration(peer / ROUNDS), *cells)


PARTS = {"regret": regret, "speed": speed}

if __name__ == "__main__":
    options(__doc__, PARTS)
