"""Playing round by round, with each play held back until its visible losses have come."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.solvers.kernel import Floats, Ints, bound

PREDICT, LEARN, SKIP = range(3)  # what a walk does with a round: play it, play it and take its loss, or pass it by
FINISHED = -1


class Stepper(ABC):
    """A learner in mid-run. Its caller plays a round only after observing all that the round sees."""

    @abstractmethod
    def predict(self, t: int) -> Floats: ...

    @abstractmethod
    def observe(self, t: int, loss: Floats) -> None:
        """Take the loss of a round that was played. The stepper may keep `loss`."""


class Gate(Stepper):
    """A stepper that knows which rounds may be played."""

    is_trusted = False  # whether no code of a user's has a say in its plays

    @abstractmethod
    def is_open(self, t: int) -> bool:
        """Whether every loss that round t sees has been observed."""


def gated(graph: Graph, stepper: Stepper) -> Gate:
    if isinstance(stepper, Gate):
        return stepper
    return _NetworkGate(graph, stepper) if isinstance(graph, TransitiveGraph) else _TurnGate(graph, stepper)


def turns(graph: Graph) -> Ints:
    """The rounds in playing order."""
    if (order := graph.playing_order) is None:
        raise ValueError("a graph with a cycle has no round-by-round order; play replays it on a table of losses")
    return order


class Walk(Stepper):
    """A rule's steps along a flow or a basis, with a state only for the nodes or orders that are under way.

    `loop(*tables, spare, states, rounds, losses, plays, mode, done)` takes the rounds from `done` on. It returns
    FINISHED, or how far it came before it needed more rows of `states`.
    """

    def __init__(self, loop: Callable[..., int], tables: tuple[Any, ...], start: Floats, actions: int) -> None:
        self._loop, self._tables = loop, (*tables, np.empty(actions))
        self._rounds, self._losses, self._plays = np.zeros(1, np.int32), np.zeros((1, actions)), np.zeros((1, actions))
        self._round, self._loss, self._play = self._rounds.data, self._losses[0], self._plays[0]
        self._hold(np.array([start], float))
        self.take(self._rounds[:0], self._losses, self._plays, SKIP)

    def _hold(self, states: Floats) -> None:
        self._states = states
        self._take_one = bound(self._loop, (*self._tables, states, self._rounds, self._losses, self._plays), 0, 0)

    def take(self, rounds: Ints, losses: Floats, plays: Floats, mode: int, done: int = 0) -> None:
        """Row i of `losses` and `plays` belongs to rounds[i], which must be open by then."""
        while (done := self._loop(*self._tables, self._states, rounds, losses, plays, mode, done)) != FINISHED:
            self._hold(np.concatenate([self._states, self._states]))

    def predict(self, t: int) -> Floats:
        self._round[0] = t
        if (done := self._take_one(PREDICT, 0)) != FINISHED:
            self.take(self._rounds, self._losses, self._plays, PREDICT, done)
        return self._play.copy()

    def observe(self, t: int, loss: Floats) -> None:
        self._round[0], self._loss[...] = t, loss
        if (done := self._take_one(LEARN, 0)) != FINISHED:
            self.take(self._rounds, self._losses, self._plays, LEARN, done)


class _NetworkGate(Gate):
    def __init__(self, graph: TransitiveGraph, stepper: Stepper) -> None:
        network, self._stepper = graph.network, stepper
        self._rounds, self._sink = network.rounds, network.nodes - 1
        self._tail, self._head = network.tail.data, network.head.data
        self._arcs, self._first = network.leaving.members.data, network.leaving.offsets.data
        self._awaited = network.entering.sizes.data
        self._awaited[0] = 1
        self._arrive(0)

    def is_open(self, t: int) -> bool:
        return not self._awaited[self._tail[t]]

    def predict(self, t: int) -> Floats:
        return self._stepper.predict(t)

    def observe(self, t: int, loss: Floats) -> None:
        self._stepper.observe(t, loss)
        self._arrive(self._head[t])

    def _arrive(self, node: int) -> None:
        arrivals = [node]
        while arrivals:
            node = arrivals.pop()
            self._awaited[node] -= 1
            if not self._awaited[node] and node < self._sink:
                for arc in self._arcs[self._first[node] : self._first[node + 1]]:
                    if arc >= self._rounds:
                        arrivals.append(self._head[arc])


class _TurnGate(Gate):
    """A round is open once all turns up to the latest that it sees are observed. Only otherwise are they listed."""

    def __init__(self, graph: Graph, stepper: Stepper) -> None:
        self._graph, self._stepper, self._turn = graph, stepper, np.argsort(turns(graph))
        latest = self._turn - 1.0
        with suppress(ValueError):  # too many edges to list
            latest = graph.visible_max(self._turn.astype(float))
        self._latest, self._observed, self._settled = latest.data, np.zeros(len(graph) + 1, bool), 0

    def is_open(self, t: int) -> bool:
        return self._latest[t] < self._settled or bool(self._observed[self._turn[self._graph.visible(t)]].all())

    def predict(self, t: int) -> Floats:
        return self._stepper.predict(t)

    def observe(self, t: int, loss: Floats) -> None:
        self._stepper.observe(t, loss)
        self._observed[self._turn[t]] = True
        while self._observed[self._settled]:
            self._settled += 1
