"""The adaptive learners of arrival graphs: PooledHedge, and GuardedHedge, which adds a worst-case guarantee."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fgraph._checks import real_number
from fgraph._errors import Option, OptionError
from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.learners.flow import FlowHedge, FlowPlan
from fgraph.learners.learner import Learner, Played, Stepper
from fgraph.learners.rules.base import BaseLearner
from fgraph.learners.rules.heat import Heat
from fgraph.learners.rules.hedge import Hedge, accumulate, adaptive_rate, widened_gap
from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.softmax import assign, least_of, spread_of, weigh

DELTA, POTENTIAL, REGRET, SPREAD = range(4)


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

    def replay(self, graph: Graph, losses: Floats) -> Played:
        plays, scalars, _ = _replay(_timeline(graph, self), losses, math.inf, False)
        return Played(plays, 2 * float(scalars[DELTA]))


@dataclass(frozen=True)
class GuardedHedge(FlowHedge):
    """`PooledHedge` until its regret on the visible rounds exceeds a threshold h, then `FlowHedge(base)` with all
    earlier losses taken as zero. It is the default on arrival graphs.

    Regret is at most h + w + G, where G is the flow learner's guarantee, w <= UB is the graph's `backlog`, and
    h is G unless `threshold` is given, in units of the loss range. With `AdaHedge()` as the base it needs no range,
    and that unit is the largest spread of a visible round's losses. With two actions `Heat()` takes the place of
    `Hedge()`, unless `heat` is False.

    >>> import fgraph as fg
    >>> losses = np.tile([0.0, 1.0], (1000, 1))
    >>> run = fg.play(fg.delayed(1000, 9), losses, GuardedHedge())
    >>> round(run.regret), round(run.guarantee)
    (8, 90)
    """

    threshold: float | None = None
    heat: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.picks != 1:
            raise ValueError(f"the base of GuardedHedge must play one action, as Hedge() does, not {self.base!r}")
        if self.threshold is not None:
            real_number(self.threshold, "threshold")

    def prepare(self, graph: Graph) -> Self:
        return super().prepare(_timeline(graph, self))

    def rule(self, actions: int) -> BaseLearner:
        return Heat() if self.heat and actions == 2 and type(self.base) is Hedge else self.base

    def _limits(self, graph: Graph, fallback: float, actions: int) -> tuple[float, float]:
        """The threshold and the guarantee."""
        threshold = fallback if self.threshold is None else float(self.threshold)
        return threshold, threshold + _timeline(graph, self).backlog + fallback if actions > 1 else 0.0

    def guarantee(self, graph: Graph, actions: int) -> float:
        return self._limits(graph, super().guarantee(graph, actions), actions)[1]

    def stepper(self, graph: Graph, actions: int) -> Stepper:
        threshold, _ = self._limits(graph, super().guarantee(graph, actions), actions)
        fallback = super().stepper(graph, actions)
        return _GuardedStepper(_timeline(graph, self), actions, fallback, threshold, self.scale_free)

    def replay(self, graph: Graph, losses: Floats) -> Played:
        plan, rule, (fallback, places) = self.laid_out(graph, losses.shape[1])
        assert isinstance(plan, FlowPlan)
        threshold, guarantee = self._limits(graph, fallback, losses.shape[1])
        plays, _, node = _replay(_timeline(graph, self), losses, threshold, self.scale_free)
        if node == plan.network.nodes - 1:
            return Played(plays, self._covered(guarantee, losses))
        plan.replay(rule, places, losses, plays, node)
        return Played(plays, self._covered(guarantee, losses), int(plan.network.leaving[node][0]))


def _timeline(graph: Graph, learner: Learner) -> ArrivalGraph:
    if not isinstance(graph, ArrivalGraph):
        instead = Option("learner", "FlowHedge()" if graph.is_transitive else "OrderHedge()")
        raise OptionError(f"{learner} needs an arrival graph (delays, batches or an event log); use ", instead)
    return graph


def _replay(graph: ArrivalGraph, losses: Floats, threshold: float, relative: bool) -> tuple[Floats, Floats, int]:
    entering, leaving = graph.network.entering, graph.network.leaving
    plays, scalars = np.empty(losses.shape), np.zeros(4)
    timeline = entering.members, entering.offsets, leaving.members, leaving.offsets
    return plays, scalars, _replay_pooled(*timeline, threshold, relative, losses, plays, scalars)


@kernel
def pool(totals: Floats, play: Floats, scalars: Floats, loss: Floats, played: Floats) -> None:
    """Take one arrived loss into the pooled learner. `totals` keeps a minimum of 0, and `play` stays current."""
    paid, complexity, gap = accumulate(totals, 1.0, loss, played), np.log(len(play)), scalars[DELTA]
    least = least_of(totals, len(play))
    for i in range(len(play)):
        totals[i] -= least
    scalars[SPREAD] = max(scalars[SPREAD], spread_of(loss, play))
    potential = weigh(totals, adaptive_rate(complexity, gap), play)
    scalars[DELTA] = widened_gap(gap, paid, least + potential - scalars[POTENTIAL])
    if scalars[DELTA] > gap:
        potential = weigh(totals, adaptive_rate(complexity, scalars[DELTA]), play)
    scalars[POTENTIAL] = potential
    scalars[REGRET] += paid - least


@kernel
def trips(regret: float, threshold: float, unit: float) -> bool:
    return regret > threshold * unit


@kernel
def _replay_pooled(arriving: Ints, first_in: Ints, leaving: Ints, first_out: Ints, threshold: float, relative: bool,
                   losses: Floats, plays: Floats, scalars: Floats) -> int:  # fmt: skip
    """Play along a timeline until the guard trips, and return that node; the sink if it never does."""
    rounds, actions = losses.shape
    totals, play = np.zeros(actions), np.empty(actions)
    weigh(totals, np.inf, play)
    for node in range(len(first_in) - 1):
        for s in arriving[first_in[node] : first_in[node + 1]]:
            if s < rounds:
                pool(totals, play, scalars, losses[s], plays[s])
        if trips(scalars[REGRET], threshold, scalars[SPREAD] if relative else 1.0):
            break
        for t in leaving[first_out[node] : first_out[node + 1]]:
            if t < rounds:
                assign(plays[t], play)
    return node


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
                pool(*self._pool, self._waiting.pop(s), self._plays.pop(s))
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
            scalars, (threshold, relative) = self._pool.scalars, self._guard
            if trips(scalars[REGRET], threshold, scalars[SPREAD] if relative else 1.0):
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
