"""The adaptive learners of arrival graphs: PooledHedge, and GuardedHedge, which adds a worst-case guarantee."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fgraph._checks import real_number
from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.learners.flow import FlowHedge, FlowPlan, FlowStepper
from fgraph.learners.hedge import Hedge, is_compiled
from fgraph.learners.learner import Learner, Replay, Stepper
from fgraph.solvers import exponential
from fgraph.solvers.kernel import Floats


class Pool(NamedTuple):
    """All that the pooled learner remembers: cumulative losses, its current play, and four scalars."""

    totals: Floats
    play: Floats
    scalars: Floats

    @staticmethod
    def empty(actions: int) -> "Pool":
        return Pool(np.zeros(actions), np.full(actions, 1 / actions), np.zeros(4))


@dataclass(frozen=True)
class PooledHedge(Learner):
    """Hedge on all arrived losses at the rate ln K / Delta. Each arrival adds to Delta what its round paid beyond
    the rise of Hedge's potential. This is `LiveHedge`, played on an arrival graph.

    It solves nothing and needs no loss range. Regret is at most the final 2 Delta, known only after the run.
    """

    @property
    def scale_free(self) -> bool:
        return True

    def prepare(self, graph: Graph) -> "PooledHedge":
        _timeline(graph, self)
        return self

    def stepper(self, graph: Graph, actions: int) -> Stepper:
        return _PooledStepper(_timeline(graph, self), actions)

    def replay(self, graph: Graph, losses: Floats) -> Replay:
        plays, scalars, _ = _replay(_timeline(graph, self), losses, math.inf, False)
        return Replay(plays, 2 * float(scalars[exponential.DELTA]))


@dataclass(frozen=True)
class GuardedHedge(FlowHedge):
    """`PooledHedge` until its regret on the visible rounds exceeds a threshold h, then `FlowHedge(base)` with all
    earlier losses taken as zero. It is the default on arrival graphs.

    Regret is at most h + w + G, where G is the flow learner's guarantee, w <= UB is the graph's `backlog`, and
    h is G unless `threshold` is given, in units of the loss range. With `AdaHedge()` as the base it needs no range,
    and that unit is the largest spread of a visible round's losses.

    >>> import fgraph as fg
    >>> losses = np.tile([0.0, 1.0], (1000, 1))
    >>> run = fg.play(fg.delayed(1000, 9), losses, GuardedHedge())
    >>> round(run.regret), round(run.guarantee)
    (8, 128)
    """

    threshold: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not is_compiled(self.base):
            raise ValueError(f"the base of GuardedHedge must be Hedge() or AdaHedge(), not {self.base!r}")
        if self.threshold is not None:
            real_number(self.threshold, "threshold")

    def prepare(self, graph: Graph) -> "GuardedHedge":
        return replace(self, cover=super().prepare(_timeline(graph, self)).cover)

    def _threshold(self, graph: Graph, plan: FlowPlan, actions: int) -> float:
        return super()._bound(graph, plan, actions) if self.threshold is None else float(self.threshold)

    def _bound(self, graph: Graph, plan: FlowPlan, actions: int) -> float:
        threshold, fallback = self._threshold(graph, plan, actions), super()._bound(graph, plan, actions)
        return threshold + _timeline(graph, self).backlog + fallback if actions > 1 else 0.0

    def stepper(self, graph: Graph, actions: int) -> Stepper:
        plan = self.plan(graph)
        threshold = self._threshold(graph, plan, actions)
        fallback = FlowStepper(plan, self.base, actions)
        return _GuardedStepper(_timeline(graph, self), actions, fallback, threshold, self.scale_free)

    def replay(self, graph: Graph, losses: Floats) -> Replay:
        plan, timeline = self.plan(graph), _timeline(graph, self)
        threshold = self._threshold(graph, plan, losses.shape[1])
        plays, _, node = _replay(timeline, losses, threshold, self.scale_free)
        guarantee = self._covered(self._bound(graph, plan, losses.shape[1]), losses)
        if node == plan.network.nodes - 1:
            return Replay(plays, guarantee)
        assert isinstance(self.base, Hedge)
        plan.replay(self.base, losses, plays, node)
        return Replay(plays, guarantee, int(plan.network.leaving[node][0]))


def _timeline(graph: Graph, learner: Learner) -> ArrivalGraph:
    if not isinstance(graph, ArrivalGraph):
        instead = "FlowHedge" if graph.is_transitive else "OrderHedge"
        raise ValueError(f"{learner} needs an arrival graph (delays, batches or an event log); use {instead}")
    return graph


def _replay(graph: ArrivalGraph, losses: Floats, threshold: float, relative: bool) -> tuple[Floats, Floats, int]:
    entering, leaving = graph.network.entering, graph.network.leaving
    plays, scalars = np.empty(losses.shape), np.zeros(4)
    node = exponential.replay_pooled(
        entering.members,
        entering.offsets,
        leaving.members,
        leaving.offsets,
        threshold,
        relative,
        losses,
        plays,
        scalars,
    )
    return plays, scalars, node


class _PooledStepper(Stepper):
    """A loss that comes early waits for its node, so plays follow the graph and not the caller's timing."""

    def __init__(self, graph: ArrivalGraph, actions: int) -> None:
        self._graph, self._pool = graph, Pool.empty(actions)
        self._plays: dict[int, Floats] = {}
        self._waiting: dict[int, Floats] = {}

    def reach(self, node: int) -> None:
        network = self._graph.network
        for s in network.entering[node].tolist():
            if s < network.rounds:
                exponential.pool(*self._pool, self._waiting.pop(s), self._plays.pop(s))
        self._plays.update(dict.fromkeys(network.leaving[node][:-1].tolist(), self._pool.play.copy()))

    def predict(self, t: int) -> Floats:
        return self._plays[t].copy()

    def observe(self, t: int, loss: Floats) -> None:
        self._waiting[t] = loss


class _GuardedStepper(_PooledStepper):
    def __init__(self, graph: ArrivalGraph, actions: int, fallback: Stepper, threshold: float, relative: bool) -> None:
        super().__init__(graph, actions)
        self._fallback, self._guard, self._switch = fallback, (threshold, relative), graph.network.nodes

    def reach(self, node: int) -> None:
        if node < self._switch:
            super().reach(node)
            if exponential.trips(self._pool.scalars, *self._guard):
                self._switch = node
        if node >= self._switch:
            self._fallback.reach(node)

    def predict(self, t: int) -> Floats:
        return super().predict(t) if self._graph.starts[t] < self._switch else self._fallback.predict(t)

    def observe(self, t: int, loss: Floats) -> None:
        if self._graph.starts[t] < self._switch:
            super().observe(t, loss)
        else:
            self._fallback.observe(t, loss)
