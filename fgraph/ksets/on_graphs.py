"""Running a SAGE policy through the graph learners, with one draw a round from the mixed marginals."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fgraph._checks import check_limit, one_of
from fgraph.graphs.base import Graph
from fgraph.inputs import MAX_CELLS
from fgraph.ksets.game import SetGame
from fgraph.ksets.policies.base import Policy
from fgraph.learners.flow import FlowHedge
from fgraph.learners.learner import BuiltOnBase
from fgraph.learners.order import OrderHedge
from fgraph.learners.stepping import LEARN, Walk
from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.progress import Progress
from fgraph.solvers.subsets.marginals import total_of
from fgraph.solvers.subsets.sampling import TICKS, is_selected, select

MIXINGS = {"flow": FlowHedge, "order": OrderHedge}
BLOCK_CELLS = 2**16


def play_on_graph(
    policy: Policy, game: SetGame, feedback: Any, graph: Graph, mixing: str | None, rng: np.random.Generator
) -> tuple[Floats, float | None]:
    """Two rows, the expected and the drawn hits, and the guarantee. `feedback` is a trace or a table of rewards."""
    if mixing is None:
        mixing = "flow" if graph.is_transitive else "order"
    learner = MIXINGS[one_of(mixing, "mixing", list(MIXINGS))](base=policy.base_learner(game))
    if not graph.is_acyclic:
        check_limit(len(graph) * game.items, "on a graph with cycles, the number of rounds times items", MAX_CELLS)
    learner, hits = learner.prepare(graph), np.empty((2, len(graph)))
    with Progress("replay", len(graph)) as progress:
        for rounds, losses, plays in _blocks(graph, learner, game, feedback):
            offsets = rng.integers(TICKS, size=len(rounds))
            if game.dense:
                hits[:, rounds] = _dense_hits(plays, losses, game.k, offsets)
            else:
                hits[:, rounds] = _request_hits(plays, feedback[rounds], offsets)
            progress.tick(len(rounds))
    return hits, learner.guarantee(graph, game.items)


def _blocks(graph: Graph, learner: BuiltOnBase, game: SetGame, feedback: Any) -> Iterator[tuple[Ints, Floats, Floats]]:
    """The rounds in playing order with their losses and plays, a block at a time, so that no whole table is held."""

    def losses_of(rounds: Ints) -> Floats:
        if game.dense:
            return np.ascontiguousarray(-feedback[rounds])
        losses = np.zeros((len(rounds), game.items))
        losses[np.arange(len(rounds)), feedback[rounds]] = -1.0
        return losses

    if graph.playing_order is None:  # no round of a cycle can go first, so the learner needs all the losses at once
        losses = losses_of(rounds := np.arange(len(graph)))
        yield rounds, losses, learner.replay(graph, losses).plays
        return
    walk, size = learner.stepper(graph, game.items), max(BLOCK_CELLS // game.items, 1)
    assert isinstance(walk, Walk)
    for first in range(0, len(graph), size):
        rounds = graph.playing_order[first : first + size].astype(np.int32)
        losses, plays = losses_of(rounds), np.empty((len(rounds), game.items))
        walk.take(rounds, losses, plays, LEARN)
        yield rounds, losses, plays


@kernel
def _request_hits(plays: Floats, requests: Ints, offsets: Ints) -> Floats:
    hits = np.empty((2, len(plays)))
    for t in range(len(plays)):
        hits[0, t] = min(plays[t, requests[t]], 1.0)  # mixing can round above 1
        hits[1, t] = is_selected(total_of(plays[t, : requests[t]]), hits[0, t], offsets[t])
    return hits


@kernel
def _dense_hits(plays: Floats, losses: Floats, k: int, offsets: Ints) -> Floats:
    hits = np.zeros((2, len(plays)))
    for t in range(len(plays)):
        for item in range(plays.shape[1]):
            hits[0, t] -= losses[t, item] * min(plays[t, item], 1.0)
        for item in select(plays[t], k, offsets[t]):
            hits[1, t] -= losses[t, item]
    return hits
