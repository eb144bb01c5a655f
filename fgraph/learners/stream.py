"""A rule on a graph, without ever holding a whole table of losses or plays."""

from collections.abc import Callable, Iterator

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.learners.learner import BuiltOnBase
from fgraph.learners.stepping import LEARN, turns
from fgraph.solvers.kernel import Floats, Ints

BLOCK_CELLS = 2**16


def blocks(
    graph: Graph, learner: BuiltOnBase, actions: int, losses_of: Callable[[Ints], Floats]
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Yield the rounds in playing order, a block at a time, with their losses and plays."""
    order, size = turns(graph).astype(np.int32), max(BLOCK_CELLS // actions, 1)
    plan, rule, schedule = learner.laid_out(graph, actions)
    walk = plan.walk(rule, actions, schedule.places)
    for first in range(0, len(order), size):
        rounds = order[first : first + size]
        losses, plays = np.require(losses_of(rounds), float, ["C", "W"]), np.empty((len(rounds), actions))
        if losses.shape != plays.shape:
            raise ValueError(f"expected losses of the shape {plays.shape}, not {losses.shape}")
        walk.take(rounds, losses, plays, LEARN)
        yield rounds, losses, plays
