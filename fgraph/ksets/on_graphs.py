"""Running a SAGE policy through the graph learners, with one draw a round from the mixed marginals."""

from collections.abc import Iterable

import numpy as np

from fgraph._checks import one_of
from fgraph.graphs.base import Graph
from fgraph.ksets._feeds import Feed
from fgraph.ksets._inputs import check_cells
from fgraph.ksets.sampling import draw_set
from fgraph.learners.base import BaseLearner
from fgraph.learners.flow import FlowHedge
from fgraph.learners.learner import Learner
from fgraph.learners.order import OrderHedge
from fgraph.learners.stream import stream
from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress

MIXINGS = {"flow": FlowHedge, "order": OrderHedge}


def play_on_graph(
    feed: Feed, graph: Graph, base: BaseLearner, mixing: str | None, rng: np.random.Generator
) -> tuple[Floats, float | None]:
    """Two rows, the expected and the drawn hits, and the guarantee."""
    if mixing is None:
        mixing = "flow" if graph.is_transitive else "order"
    learner = MIXINGS[one_of(mixing, "mixing", list(MIXINGS))](base=base)
    if not graph.is_acyclic:
        check_cells(len(graph), feed.game.items, "on a graph with cycles, the table of plays")
    learner = learner.prepare(graph)
    hits = np.empty((2, len(graph)))
    with Progress("replay", len(graph)) as progress:
        for t, play in _plays(feed, graph, learner):
            marginals, reward = np.minimum(play, 1.0), feed.reward(t)  # mixing can round above 1
            hits[:, t] = reward @ marginals, reward[draw_set(marginals, feed.game.k, rng)].sum()
            progress.tick()
    return hits, learner.guarantee(graph, feed.game.items)


def _plays(feed: Feed, graph: Graph, learner: Learner) -> Iterable[tuple[int, Floats]]:
    def loss_of(t: int) -> Floats:
        return 1.0 - feed.reward(t)

    if graph.is_acyclic:
        return stream(graph, learner, feed.game.items, loss_of)
    # No round of a cycle can go first, so the learner needs all the losses at once.
    return enumerate(learner.replay(graph, np.array([loss_of(t) for t in range(len(graph))])).plays)
