"""Running a SAGE policy through the graph learners, with one draw a round from the mixed marginals."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fgraph._checks import one_of
from fgraph.graphs.base import Graph
from fgraph.ksets._inputs import check_cells
from fgraph.ksets.game import Game
from fgraph.ksets.policies.base import Policy
from fgraph.ksets.sampling import draw_set
from fgraph.learners.flow import FlowHedge
from fgraph.learners.order import OrderHedge
from fgraph.learners.stream import blocks
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress

MIXINGS = {"flow": FlowHedge, "order": OrderHedge}


def play_on_graph(
    policy: Policy, game: Game, feedback: Any, graph: Graph, mixing: str | None, rng: np.random.Generator
) -> tuple[Floats, float | None]:
    """Two rows, the expected and the drawn hits, and the guarantee. `feedback` is a trace or a table of rewards."""

    def losses_of(rounds: Ints) -> Floats:
        return -feedback[rounds] if game.dense else -1.0 * (feedback[rounds, None] == np.arange(game.items))

    if mixing is None:
        mixing = "flow" if graph.is_transitive else "order"
    learner = MIXINGS[one_of(mixing, "mixing", list(MIXINGS))](base=policy.base_learner(game))
    if not graph.is_acyclic:
        check_cells(len(graph), game.items, "on a graph with cycles, the table of plays")
    learner, hits = learner.prepare(graph), np.empty((2, len(graph)))
    played: Iterable[tuple[Ints, Floats, Floats]]
    if graph.is_acyclic:
        played = blocks(graph, learner, game.items, losses_of)
    else:  # no round of a cycle can go first, so the learner needs all the losses at once
        losses = losses_of(np.arange(len(graph)))
        played = [(np.arange(len(graph)), losses, learner.replay(graph, losses).plays)]
    with Progress("replay", len(graph)) as progress:
        for rounds, losses, plays in played:
            for t, reward, marginals in zip(rounds, -losses, np.minimum(plays, 1.0), strict=True):
                hits[:, t] = reward @ marginals, reward[draw_set(marginals, game.k, rng)].sum()
            progress.tick(len(rounds))
    return hits, learner.guarantee(graph, game.items)
