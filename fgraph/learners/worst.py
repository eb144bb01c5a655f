"""The losses on which a learner does worst: all binary sequences on a small graph, and a search on any other."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from fgraph._checks import Seed, check_limit, whole_number
from fgraph.graphs.base import Graph, check_graph
from fgraph.inputs import MAX_CELLS
from fgraph.learners.learner import ContractError, Learner, checked_plays
from fgraph.learners.live import LivePlay
from fgraph.learners.losses import Scale
from fgraph.learners.run import chosen_learner
from fgraph.programs.minimax import MAX_ROUNDS, binary_sequences
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import counted_off
from fgraph.solvers.ragged import inverse

ROUNDING = 1e-9  # plays closer than this are the same
PROBED_ROUNDS = 16


class WorstCase(NamedTuple):
    regret: float
    losses: Floats


def worst_regret(graph: Graph, learner: Learner | None = None) -> WorstCase:
    """The learner's greatest regret over all binary losses (X, 1 - X), on up to 16 rounds, and those losses.

    It raises `ContractError` if some play depends on a loss that its round does not see. An adaptive learner can do
    worse on fractional losses; the minimax strategy cannot. It takes 2^T replays.

    >>> from fgraph import delayed, VisibleHedge
    >>> worst_regret(delayed(4, 0), VisibleHedge(0)).regret
    2.0
    """
    check_limit(len(check_graph(graph)), "the number of rounds", MAX_ROUNDS, "search_worst_regret takes any graph")
    bits, learner = binary_sequences(graph), _ready(graph, learner, 2)
    tables = np.stack([bits, 1 - bits], axis=2).astype(float)
    plays = np.empty(tables.shape)
    for row, losses in enumerate(counted_off("worst regret", tables)):
        plays[row] = plays_of(graph, learner, losses)
    for t in range(len(graph)):
        visible = graph.visible(t)
        _, first, alike = np.unique(bits[:, visible] @ 2**visible, return_index=True, return_inverse=True)
        _require_same(learner, t, plays[:, t], plays[first[alike], t])
    regrets = _regret(plays, tables, learner.picks)
    return WorstCase(float(regrets.max()), tables[regrets.argmax()].copy())


def search_worst_regret(
    graph: Graph, learner: Learner | None = None, actions: int = 2, *, trials: int = 2000, seed: Seed = 0
) -> WorstCase:
    """The greatest regret that a search finds over losses in {0, 1}, and those losses: a floor on the worst case.

    It starts from alternating blocks, single switches, coin flips, and an adversary that charges whatever the learner
    favours. Then, `trials` times, it rewrites a random stretch of the best sequence, and keeps the change unless the
    regret falls. Each trial is one replay. Some rounds are probed for leaks, which raise `ContractError`.

    >>> from fgraph import delayed, VisibleHedge
    >>> search_worst_regret(delayed(200, 0), VisibleHedge(float("inf"))).regret
    50.0
    """
    actions = whole_number(actions, "actions", 1, MAX_CELLS // len(check_graph(graph)))
    trials, rng = whole_number(trials, "trials"), np.random.default_rng(seed)
    learner = _ready(graph, learner, actions)
    order = graph.sequence
    worst = WorstCase(-math.inf, np.zeros(0))
    rewritten = (_rewritten(worst.losses, order, rng) for _ in counted_off("worst regret", range(trials)))
    for losses in chain(_openings(graph, learner, actions, order, rng), rewritten):
        regret = float(_regret(plays_of(graph, learner, losses), losses, learner.picks))
        if regret >= worst.regret:
            worst = WorstCase(regret, losses)
    probe_for_leaks(graph, learner, worst.losses, rng)
    return worst


def plays_of(graph: Graph, learner: Learner, losses: Floats) -> Floats:
    """A prepared learner's checked plays. It gets a copy, so that it cannot change what it is scored on."""
    return checked_plays(learner, learner.replay(graph, losses.copy())[0], losses.shape, learner.picks).copy()


def probe_for_leaks(graph: Graph, learner: Learner, losses: Floats, rng: np.random.Generator) -> None:
    """Replace all that a round does not see, and require the same play of it. On ties the least leak shows."""
    first_loses = np.broadcast_to(np.eye(1, losses.shape[1]), losses.shape)
    for table in (losses, np.full(losses.shape, 0.5)):
        plays = plays_of(graph, learner, table)
        for t in np.sort(rng.permutation(len(graph))[:PROBED_ROUNDS]).tolist():
            visible = graph.visible(t)
            for changed in (first_loses.copy(), rng.random(losses.shape)):
                changed[visible] = table[visible]
                _require_same(learner, t, plays[t], plays_of(graph, learner, changed)[t])


def _require_same(learner: Learner, t: int, one: Floats, other: Floats) -> None:
    if np.abs(one - other).max() > ROUNDING:
        raise ContractError(
            f"{learner} peeks: its play in round {t} changed, though the losses that this round sees did not"
        )


def _ready(graph: Graph, learner: Learner | None, actions: int) -> Learner:
    return Scale.of((0, 1)).fit(chosen_learner(graph, learner, (0, 1), actions), graph)[1]


def _regret(plays: Floats, losses: Floats, picks: int) -> Floats:
    return (plays * losses).sum(axis=(-2, -1)) - np.sort(losses.sum(axis=-2))[..., :picks].sum(axis=-1)


def _openings(graph: Graph, learner: Learner, actions: int, order: Ints, rng: np.random.Generator) -> Iterable[Floats]:
    turn, winning = inverse(order), 1 - np.eye(min(actions, 2), actions)
    for length in np.unique(np.geomspace(1, len(graph), 24).astype(int)):
        yield winning[turn // length % len(winning)]
        yield winning[(turn >= length) % len(winning)]
        yield 1.0 * (rng.random((len(graph) // length + 1, actions)) < 0.5)[turn // length]
    if graph.is_acyclic:
        live, spiteful = LivePlay(graph, actions, learner), np.empty((len(graph), actions))
        for t in order.tolist():
            favoured = np.argsort(-live.predict(t), kind="stable")[: max(actions // 2, learner.picks)]
            spiteful[t] = np.isin(np.arange(actions), favoured)
            live.observe(t, spiteful[t])
        for last in np.linspace(len(graph), 0, 12, endpoint=False):
            yield np.where(turn[:, None] < last, spiteful, winning[0])


def _rewritten(losses: Floats, order: Ints, rng: np.random.Generator) -> Floats:
    length = int((len(order) + 1) ** (rng.random() ** 2))
    first, changed = rng.integers(len(order) - length + 1), losses.copy()
    stretch, move = order[first : first + length], rng.integers(4)
    if move == 0:
        changed[stretch] = np.arange(losses.shape[1]) != rng.integers(losses.shape[1])
    elif move == 1:
        changed[stretch] = losses[stretch][:, np.roll(np.arange(losses.shape[1]), 1)]
    elif move == 2:
        changed[stretch] = losses[np.roll(stretch, rng.integers(1, length + 1))]
    else:
        column = rng.integers(losses.shape[1])
        changed[stretch, column] = 1 - losses[stretch, column]
    return changed
