"""A front on an arrival graph, under the guard's test: in replay, and one call at a time.

A front takes each loss when it arrives, together with a record of what it was playing when that round started.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fgraph._errors import Option, OptionError
from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.learners.rules.base import specialised
from fgraph.learners.stepping import Gate
from fgraph.programs.result import ones_or
from fgraph.solvers.kernel import Floats, Ints, bound, inline_kernel, lean_kernel
from fgraph.solvers.ragged import Lists
from fgraph.solvers.softmax import assign, excess_paid, least_of

# A ledger holds each action's loss less the front's, and then these.
REGRET, SPREAD, THRESHOLD, IS_RELATIVE = range(-4, 0)
CLOSED, OPEN, OBSERVED = range(3)


class FrontState(NamedTuple):
    """`learn(state, weight, loss, record)` takes one arrival. A record is the first `recorded` numbers of `state`,
    which begin with the play. A front with no state has its plays given."""

    learn: Callable[..., None]
    state: Floats
    recorded: int


def given_front(actions: int) -> FrontState:
    return FrontState(_learn_nothing, np.zeros(0), actions)


def new_ledger(actions: int, threshold: float = math.inf, is_relative: bool = False) -> Floats:
    return np.concatenate([np.zeros(actions + 2), [threshold, is_relative]])


def arrival_graph_for(graph: Graph, learner: object) -> ArrivalGraph:
    if not isinstance(graph, ArrivalGraph):
        instead = Option("learner", "FlowHedge()" if graph.is_transitive else "OrderHedge()")
        raise OptionError(f"{learner} needs an arrival graph (delays, batches or an event log); use ", instead)
    return graph


class Timeline(NamedTuple):
    """`events` holds s when loss s arrives, and T + t when round t starts. Round t's record is kept in the row
    `slots[t]`, which no other pending round has. `ranges` is empty if all are 1."""

    events: Ints
    slots: Ints
    ranges: Floats

    @staticmethod
    def of(graph: ArrivalGraph, ranges: Floats | None = None) -> "Timeline":
        events = Lists.grouping(np.concatenate([graph.ends, graph.starts]), graph.network.nodes).members
        slots = np.empty(len(graph), np.int32)
        _assign_slots(events, np.arange(len(graph), dtype=np.int32), slots)
        return Timeline(events, slots, np.zeros(0) if ranges is None else ones_or(ranges, graph))

    def replay(self, front: FrontState, ledger: Floats, losses: Floats, plays: Floats) -> int | None:
        """Play until the guard trips, and return the round at which it did."""
        rows, status = np.arange(len(plays), dtype=np.int32), np.full(len(plays), OBSERVED, np.uint8)
        loop, tables = self.loop(front, ledger)
        switch = loop(*tables, rows, losses, plays, status, 0, True)[1]
        return None if switch < 0 else switch

    def loop(self, front: FrontState, ledger: Floats) -> tuple[Any, tuple[Any, ...]]:
        """The loop over the events, and its first arguments."""
        records = np.empty((self.slots.max() + 1, front.recorded))
        return specialised(_advancing, front.learn), (*self, front.state, ledger, records)


class _Views(dict[int, Floats]):
    """The rows of a table. Making a view takes longer than copying it."""

    def __init__(self, table: Floats) -> None:
        self._table = table

    def __missing__(self, row: int) -> Floats:
        return self.setdefault(row, self._table[row])


class TimelineStepper(Gate):
    """A loss that comes early waits for its node, so plays follow the graph and not the caller's timing.
    Arrivals are taken only when a round needs them, many at a time."""

    is_trusted = True

    def __init__(self, timeline: Timeline, front: FrontState, ledger: Floats, actions: int) -> None:
        (losses, plays), status = np.empty((2, timeline.slots.max() + 1, actions)), bytearray(len(timeline.slots))
        loop, tables = timeline.loop(front, ledger)
        self._advance = bound(loop, (*tables, timeline.slots, losses, plays, np.frombuffer(status, np.uint8)), 0, True)
        self._losses, self._plays, self._cursor = _Views(losses), _Views(plays), 0
        self._slots, self._status, self._actions = timeline.slots.tolist(), status, actions
        self.switch: int | None = None
        self._is_diverted = False  # whether a subclass has another learner play some rounds

    def is_open(self, t: int) -> bool:
        if self._status[t] == CLOSED:
            self._cursor, switch = self._advance(self._cursor, self.switch is None)
            if switch >= 0:
                self.trip(switch)
                return self.is_open(t)
            return self._status[t] != CLOSED
        return True

    def predict(self, t: int) -> Floats:
        if self._status[t] == CLOSED:
            self.is_open(t)
        return self._diverted_play(t) if self._is_diverted else self._plays[self._slots[t]].copy()

    def observe(self, t: int, loss: Floats) -> None:
        if self._is_diverted:
            self._divert_loss(t, loss)
        self._losses[self._slots[t]][...] = loss
        self._status[t] = OBSERVED

    def _diverted_play(self, t: int) -> Floats:
        raise NotImplementedError

    def _divert_loss(self, t: int, loss: Floats) -> None:
        raise NotImplementedError

    def trip(self, switch: int) -> None:
        self.switch = switch


@lean_kernel
def trips(regret: float, threshold: float, unit: float) -> bool:
    return regret > threshold * unit


@inline_kernel
def _has_tripped(ledger: Floats) -> bool:
    return trips(ledger[REGRET], ledger[THRESHOLD], ledger[SPREAD] if ledger[IS_RELATIVE] else 1.0)


@lean_kernel
def _enter(ledger: Floats, weight: float, loss: Floats, played: Floats) -> None:
    least, spread = least_of(loss, len(loss)), ledger[SPREAD]
    paid = excess_paid(loss, least, played)
    for i in range(len(loss)):
        ledger[i] += weight * (loss[i] - least - paid)
        spread = max(spread, loss[i] - least)
    ledger[REGRET], ledger[SPREAD] = 0.0 - least_of(ledger, len(loss)), spread


def arriving(learn: Callable[..., None]) -> Callable[..., None]:
    def arrive(state: Floats, ledger: Floats, loss: Floats, record: Floats) -> None:
        _enter(ledger, 1.0, loss, record)
        learn(state, 1.0, loss, record)

    return arrive


@lean_kernel
def _learn_nothing(state: Floats, weight: float, loss: Floats, record: Floats) -> None:
    pass


@lean_kernel
def _assign_slots(events: Ints, spare: Ints, slots: Ints) -> None:
    held = 0
    for event in events:
        if event < len(slots):
            held -= 1
            spare[held] = slots[event]
        else:
            slots[event - len(slots)] = spare[held]
            held += 1


def _advancing(learn: Callable[..., None]) -> Callable[..., Any]:
    def advance(events: Ints, slots: Ints, ranges: Floats, state: Floats, ledger: Floats, records: Floats, rows: Ints,
                losses: Floats, plays: Floats, status: Ints, first: int, in_front: bool) -> Any:  # fmt: skip
        """Follow the events up to a loss that has not come, or a round at which the guard trips. Returns how far it
        came, and that round or -1. Round t has the row rows[t] in `losses` and `plays`."""
        for cursor in range(first, len(events)):
            s, t = events[cursor], events[cursor] - len(slots)
            if t >= 0 and in_front and _has_tripped(ledger):
                return cursor, t
            if t >= 0:
                status[t] = max(status[t], OPEN)
                if len(state):
                    assign(records[slots[t]], state)
                    assign(plays[rows[t]], state)
            elif status[s] != OBSERVED:
                return cursor, -1
            elif in_front:
                weight, record = ranges[s] if len(ranges) else 1.0, records[slots[s]] if len(state) else plays[rows[s]]
                if ledger[THRESHOLD] < np.inf:
                    _enter(ledger, weight, losses[rows[s]], record)
                learn(state, weight, losses[rows[s]], record)
        return len(events), -1

    return advance
