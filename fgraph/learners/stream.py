"""Stepping a learner round by round, with each play held back until its visible losses have come."""

from collections.abc import Callable, Iterator

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.learners.learner import Learner
from fgraph.solvers.kernel import Floats, Ints


class Gate:
    """Stands between a stepper and its caller, and knows which rounds may be played."""

    def __init__(self, graph: Graph, learner: Learner, actions: int) -> None:
        if not graph.is_acyclic:
            raise ValueError("a graph with a cycle has no round-by-round order; play replays it on a table of losses")
        self._graph, self.stepper = graph, learner.stepper(graph, actions)
        self.observed = np.zeros(len(graph), bool)
        self._network = graph.network if isinstance(graph, TransitiveGraph) else None
        if self._network is not None:
            self._awaited = self._network.entering.sizes
            self._awaited[0] = 1
            self._arrive(0)

    def is_open(self, t: int) -> bool:
        return not (self.missing(t).size if self._network is None else self._awaited[self._network.tail[t]])

    def missing(self, t: int) -> Ints:
        visible = self._graph.visible(t)
        return visible[~self.observed[visible]]

    def observe(self, t: int, loss: Floats) -> None:
        self.stepper.observe(t, loss)
        self.observed[t] = True
        if self._network is not None:
            self._arrive(int(self._network.head[t]))

    def _arrive(self, node: int) -> None:
        network, arrivals = self._network, [node]
        assert network is not None
        while arrivals:
            node = arrivals.pop()
            self._awaited[node] -= 1
            if not self._awaited[node] and node < network.nodes - 1:
                self.stepper.reach(node)
                arcs = network.leaving[node]
                arrivals += network.head[arcs[arcs >= network.rounds]].tolist()


def stream(
    graph: Graph, learner: Learner, actions: int, loss_of: Callable[[int], Floats]
) -> Iterator[tuple[int, Floats]]:
    """Yield each round and its play, in playing order, without ever holding a table of losses or plays."""
    gate = Gate(graph, learner.prepare(graph), actions)
    assert graph.playing_order is not None
    for t in graph.playing_order.tolist():
        yield t, gate.stepper.predict(t)
        gate.observe(t, np.array(loss_of(t), float))


def blocks(
    graph: Graph, learner: Learner, actions: int, losses_of: Callable[[Ints], Floats]
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Yield the rounds in playing order, a block at a time, with their losses and plays."""
    gate, size = Gate(graph, learner.prepare(graph), actions), max(2**16 // actions, 1)
    assert graph.playing_order is not None
    for rounds in np.split(graph.playing_order, range(size, len(graph), size)):
        losses, plays = np.array(losses_of(rounds), float), np.empty((len(rounds), actions))
        for row, t in enumerate(rounds.tolist()):
            plays[row] = gate.stepper.predict(t)
            gate.observe(t, losses[row].copy())
        yield rounds, losses, plays
