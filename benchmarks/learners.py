"""The learners beside poold's DORM, DORM+ and AdaHedgeD: regret and time; and beside the released commit."""

import math
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import poold
from harness import current, duration, heading, options, ratio, released, row, timed, warm

import fgraph as fg
from fgraph.cli.demo import mistakes
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.solvers.kernel import Floats

PEERS = {"DORM": "dorm", "DORM+": "dormplus", "AdaHedgeD": "adahedged"}
OURS = {
    "default": None,
    "PooledHedge": fg.PooledHedge(),
    "FlowHedge": fg.FlowHedge(),
    "follow the leader": fg.VisibleHedge(math.inf),
}
ROUNDS = 5000
SEEDS = range(100, 108)  # LeaderHedge was designed on seeds below 100


class Game(NamedTuple):
    """With `in_order`, poold gets a loss only after all earlier ones. It plays once in `batch` rounds."""

    name: str
    graph: ArrivalGraph
    tables: list[Floats]
    in_order: bool = False
    batch: int = 1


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
    if name == "dorm":  # it returns to even weights on a call that brings no feedback, so make it hold its play
        update = learner.update
        learner.update = lambda t_fb, fb, hint: None if t_fb is None else update(t_fb, fb, hint)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return np.array([learner.update_and_play([feedback[s] for s in due], None).copy() for due in arrivals])


def poold_task(game: Game, losses: Floats) -> tuple[list[list[int]], Floats]:
    """The arrivals and the losses as poold is given them."""
    losses = losses[game.graph.playing_order].reshape(-1, game.batch, losses.shape[1]).sum(axis=1)
    return schedule(game.graph if game.batch == 1 else fg.delayed(len(losses), 0), game.in_order), losses


def poold_regret(name: str, game: Game, losses: Floats) -> float:
    arrivals, losses = poold_task(game, losses)
    try:
        plays = poold_plays(name, arrivals, poold_feedback(losses), losses.shape[1])
    except (AssertionError, ValueError):
        return math.nan
    return float((plays * losses).sum() - losses.sum(axis=0).min())


def coins(seed: int, actions: int = 10, gap: float = 0.1, spell: int = ROUNDS) -> Floats:
    """One action is better by `gap`, and it is drawn again every `spell` rounds."""
    rng = np.random.default_rng(seed)
    best = rng.integers(actions, size=ROUNDS)[np.arange(ROUNDS) // spell]
    return 1.0 * (rng.random((ROUNDS, actions)) < 0.5 - gap * (np.arange(actions) == best[:, None]))


def absolute_errors(frame: pd.DataFrame, target: str) -> Floats:
    """In units of the largest error, for every learner alike."""
    errors = frame.drop(columns=target).select_dtypes("number").sub(frame[target], axis=0).abs().to_numpy()
    return errors / errors.max()


def games(data: Path | None) -> Iterator[Game]:
    """The games on which the default front was chosen."""
    iid, graph = [coins(seed) for seed in SEEDS], fg.delayed(ROUNDS, 10)
    for delay in (10, 100, 500):
        yield Game(f"i.i.d., delay {delay}", fg.delayed(ROUNDS, delay), iid[: 8 if delay == 10 else 4])
    yield Game("i.i.d., batches of 50", fg.batched(ROUNDS, 50), iid)
    yield Game("the same, poold called once a batch", fg.batched(ROUNDS, 50), iid, batch=50)
    yield Game("Brownian adversary, delay 10", graph, list(map(fg.brownian_adversary(graph).losses, SEEDS)))
    yield Game("alternating blocks, delay 10", graph, [np.eye(2)[1 - np.arange(ROUNDS) // 11 % 2]])
    yield Game("a new best action every 1,000 rounds", graph, [coins(seed, 10, 0.2, 1000) for seed in SEEDS[:4]])
    polls = absolute_errors(fg.data.approval_polls(), "five_thirty_eight")
    yield Game("approval polls, delay 7", fg.delayed(len(polls), 7), [polls])
    if data:
        load = absolute_errors(pd.read_csv(data / "electric_load.csv"), "load")
        yield Game("electric load, delay 7", fg.delayed(len(load), 7), [load])
    landed = fg.data.flights().dropna()
    graph, losses = fg.from_events(landed.scheduled, landed.landed), mistakes(landed).to_numpy(float)
    yield Game("flights that land", graph, [losses])
    yield Game("the same, poold fed in order", graph, [losses], in_order=True)


def other_games(data: Path | None) -> Iterator[Game]:
    """Games that had no part in that choice."""
    scattered, some = fg.delayed(ROUNDS, np.random.default_rng(0).integers(0, 41, ROUNDS)), SEEDS[:2]
    yield Game("i.i.d., delays 0..40, poold fed in order", scattered, [coins(seed) for seed in some], in_order=True)
    for actions, gap in ((2, 0.02), (50, 0.05)):
        tables = [coins(seed, actions, gap) for seed in some]
        yield Game(f"i.i.d., K = {actions}, better by {gap}, delay 20", fg.delayed(ROUNDS, 20), tables)
    if data:
        weekly = absolute_errors(pd.read_csv(data / "weekly_load.csv", index_col=0), "outcome")
        yield Game("weekly load, delay 2", fg.delayed(len(weekly), 2), [weekly])
        for market in ("de", "np"):
            prices = absolute_errors(pd.read_csv(data / f"prices_{market}.csv.gz"), "outcome")
            yield Game(f"prices ({market}), poold called once a day", fg.batched(len(prices), 24), [prices], batch=24)


def regret(data: Path | None) -> None:
    for title, chosen in {"Mean regret": games, "Mean regret on other games": other_games}.items():
        heading(title, "losses and graph", "seeds", *OURS, *PEERS, "default / poold's best")
        for game in chosen(data):
            prepared = [each and each.prepare(game.graph) for each in OURS.values()]
            ours = [np.mean([fg.play(game.graph, table, each).regret for table in game.tables]) for each in prepared]
            theirs = [np.mean([poold_regret(each, game, table) for table in game.tables]) for each in PEERS.values()]
            best = min((each for each in theirs if not math.isnan(each)), default=math.nan)
            cells = ["fails" if math.isnan(each) else f"{each:.1f}" for each in [*ours, *theirs]]
            row(game.name, len(game.tables), *cells, f"{ours[0] / best:.2f}" if min(best, ours[0]) > 0 else "")


def step_live(arrivals: list[list[int]], losses: Floats) -> None:
    live = fg.LiveHedge(losses.shape[1], front=fg.LeaderHedge())
    for turn, due in enumerate(arrivals):
        for s in due:
            live.observe(s, losses[s])
        live.predict(turn)


def speed(data: Path | None) -> None:
    heading("Time per round, T = 5000", "graph", "K", "poold's fastest", "play", "ratio", "LiveHedge", "ratio")
    drifting = 10 + np.rint(5 * np.sin(np.arange(ROUNDS) / 30))  # irregular, and still in order for poold
    graphs = {
        "delay 10": partial(fg.delayed, ROUNDS, 10),
        "batches of 50, poold called once a batch": partial(fg.batched, ROUNDS, 50),
        "delay drifting in 5..15": partial(fg.delayed, ROUNDS, drifting),
    }
    for name, build in graphs.items():
        for actions in (10, 1000):
            losses, arrivals = coins(0, actions), schedule(build())
            due, given = poold_task(Game(name, build(), [], batch=50 if "batch" in name else 1), losses)
            peers = [partial(poold_plays, each, due, poold_feedback(given), actions) for each in PEERS.values()]
            peer = min(timed(each, 0.3)[0] for each in peers)
            replay = warm(lambda: fg.play(build(), losses))[0]  # noqa: B023
            live = warm(partial(step_live, arrivals, losses))[0]
            cells = [cell for own in (replay, live) for cell in (duration(own / ROUNDS), ratio(peer, own))]
            row(name, actions, duration(peer / ROUNDS), *cells)
            if "batch" in name:  # poold's time leaves out summing each batch, and it makes one play for each
                summed = partial(fg.play, fg.delayed(len(given), 0), given, loss_range=(0, 50))
                owns = warm(summed)[0], warm(partial(step_live, due, given / 50))[0]
                cells = [cell for own in owns for cell in (duration(own / ROUNDS), ratio(peer, own))]
                row("the same, with ours called once a batch too", actions, duration(peer / ROUNDS), *cells)


SETTING = """
import numpy as np, fgraph as fg
from harness import timed, warm
rng = np.random.default_rng(0)
def scattered(rounds):
    return fg.delayed(rounds, rng.integers(0, 21, rounds))
def replay(build, rounds):
    fg.play(build(2000), rng.random((2000, 10)), fg.OrderHedge())
    graph, losses = build(rounds), rng.random((rounds, 10))
    print(timed(lambda: fg.play(graph, losses, fg.OrderHedge()))[0])
def step(graph, learner):
    losses, learner = rng.random((len(graph), 10)), learner.prepare(graph)
    def run():
        live = fg.LivePlay(graph, 10, learner)
        for t, loss in enumerate(losses):
            live.predict(t)
            live.observe(t, loss)
    print(warm(run)[0])
"""
TASKS = {
    "OrderHedge, delays 0..20, T = 1e6": "replay(scattered, 10**6)",
    "OrderHedge, recall 20, T = 1e6": "replay(lambda rounds: fg.bounded_recall(rounds, 20), 10**6)",
    "LivePlay, the default, T = 20,000": "step(scattered(20_000), fg.GuardedHedge())",
    "LivePlay, FlowHedge, T = 20,000": "step(scattered(20_000), fg.FlowHedge())",
    "LivePlay, OrderHedge on recall 20, T = 20,000": "step(fg.bounded_recall(20_000, 20), fg.OrderHedge())",
}


def release(data: Path | None) -> None:
    heading("Beside the released commit, K = 10, solving included in replay", "work", "released", "now", "ratio")
    code = "\n".join([SETTING, *TASKS.values()])
    before, now = released(code), map(float, current(code).split())
    for position, (name, own) in enumerate(zip(TASKS, now, strict=True)):
        old = None if before is None else float(before.split()[position])
        row(name, "n/a" if old is None else duration(old), duration(own), "" if old is None else ratio(old, own))


PARTS = {"regret": regret, "speed": speed, "release": release}

if __name__ == "__main__":
    options(__doc__, PARTS)
