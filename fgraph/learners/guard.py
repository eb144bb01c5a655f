"""GuardedHedge: any learner in front, and a flow to fall back on."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fgraph._checks import real_number
from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.learners.flow import FlowHedge, FlowPlan
from fgraph.learners.fronts import Front, LeaderHedge
from fgraph.learners.learner import Learner, Played, as_learner, checked_play, checked_plays
from fgraph.learners.rules.base import BaseLearner
from fgraph.learners.rules.heat import Heat
from fgraph.learners.rules.hedge import Hedge
from fgraph.learners.stepping import SKIP, Stepper, Walk, gated
from fgraph.learners.timeline import FrontState, Timeline, TimelineStepper, arrival_graph_for, given_front, new_ledger
from fgraph.programs.result import ones_or
from fgraph.solvers.kernel import Floats


@dataclass(frozen=True)
class GuardedHedge(FlowHedge):
    """Plays `front` until its regret on the visible rounds exceeds a threshold h, and then `FlowHedge(base)` on the
    later rounds. It is the default on arrival graphs, and `front` may be any learner.

    Regret is at most h + w + G, where G is the flow learner's guarantee, w <= UB is the graph's `backlog`, and
    h is G unless `threshold` is given, in units of the widest loss range. With `AdaHedge()` as the base it needs no
    range, and that unit is the largest spread of a visible round's losses. With two actions `Heat()` takes the place
    of `Hedge()`, unless `heat` is False.

    >>> import fgraph as fg
    >>> losses = np.tile([0.0, 1.0], (1000, 1))
    >>> run = fg.play(fg.delayed(1000, 9), losses, GuardedHedge())
    >>> round(run.regret), round(run.guarantee)
    (6, 90)
    """

    threshold: float | None = None
    front: Learner = field(default_factory=LeaderHedge, kw_only=True)
    heat: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.picks != 1 or as_learner(self.front).picks != 1:
            raise ValueError("the base and the front of GuardedHedge must play one action")
        if self.threshold is not None:
            real_number(self.threshold, "threshold")

    @property
    def scale_free(self) -> bool:
        return self.base.scale_free and self.front.scale_free

    def __str__(self) -> str:
        return super().__str__() + ("" if self.front == LeaderHedge() else f" behind {self.front}")

    def prepare(self, graph: Graph) -> Self:
        prepared = super().prepare(arrival_graph_for(graph, self))
        front = (self.ranges is not None and self.front.for_ranges(self.ranges)) or self.front
        front = front.prepare(graph)
        return prepared if front is self.front else replace(prepared, front=front)

    def rule(self, actions: int) -> BaseLearner:
        return Heat() if self.heat and actions == 2 and type(self.base) is Hedge else self.base

    def _threshold(self, graph: Graph, actions: int) -> float:
        if self.threshold is None:
            return super().guarantee(graph, actions)
        return float(self.threshold * self.relative_ranges(graph)[1])

    def guarantee(self, graph: Graph, actions: int) -> float:
        backlog = arrival_graph_for(graph, self).most_pending(ones_or(self.ranges, graph))
        return self._threshold(graph, actions) + backlog + super().guarantee(graph, actions) if actions > 1 else 0.0

    def watch(self, graph: Graph, actions: int) -> tuple[Timeline, FrontState, Floats]:
        """The timeline, the front's state and the guard's ledger, before any round."""
        front = self.front.start(actions) if isinstance(self.front, Front) else given_front(actions)
        ledger = new_ledger(actions, self._threshold(graph, actions), self.scale_free)
        return Timeline.of(arrival_graph_for(graph, self), self.ranges), front, ledger

    def stepper(self, graph: Graph, actions: int) -> Stepper:
        return _GuardedStepper(self, arrival_graph_for(graph, self), actions)

    def replay(self, graph: Graph, losses: Floats) -> Played:
        actions = losses.shape[1]
        plays = np.empty(losses.shape) if isinstance(self.front, Front) else self._given_plays(graph, losses)
        timeline, front, ledger = self.watch(graph, actions)
        if (switch := timeline.replay(front, ledger, losses, plays)) is not None:
            plan, rule, schedule = self.laid_out(graph, actions)
            assert isinstance(plan, FlowPlan)
            plan.replay(rule, schedule.places, losses, plays, int(plan.network.tail[switch]))
        return Played(plays, self._covered(self.guarantee(graph, actions), losses), switch)

    def front_factors(self, graph: Graph) -> Floats:
        """A front that does not know the ranges takes each round's losses as a part of the widest."""
        return self.relative_ranges(graph)[0] if self.front.ranges is None else np.ones(len(graph))

    def _given_plays(self, graph: Graph, losses: Floats) -> Floats:
        plays = self.front.replay(graph, losses * self.front_factors(graph)[:, None])[0]
        return checked_plays(self.front, plays, losses.shape).copy()


class _GuardedStepper(TimelineStepper):
    def __init__(self, learner: GuardedHedge, graph: ArrivalGraph, actions: int) -> None:
        super().__init__(*learner.watch(graph, actions), actions)
        self._learner, self._graph = learner, graph
        self._fallback: Walk | None = None
        self._given = None if isinstance(learner.front, Front) else gated(graph, learner.front.stepper(graph, actions))
        self.is_trusted, self._factors = self._given is None, learner.front_factors(graph)
        self._is_diverted = self._given is not None

    def _is_late(self, t: int) -> bool:
        return self._graph.starts[t] >= self._graph.starts[self.switch]

    def _diverted_play(self, t: int) -> Floats:
        if self._fallback is not None and self._is_late(t):
            return self._fallback.predict(t)
        play = self._plays[self._slots[t]]
        if self._given is not None:
            play[:] = checked_play(self._learner.front, t, self._given.predict(t), self._actions)
        return play.copy()

    def _divert_loss(self, t: int, loss: Floats) -> None:
        if self._fallback is not None and self._is_late(t):
            self._fallback.observe(t, loss)
        elif self._given is not None:
            self._given.observe(t, self._factors[t] * loss)

    def trip(self, switch: int) -> None:
        self.switch, self._is_diverted = switch, True
        plan, rule, schedule = self._learner.laid_out(self._graph, self._actions)
        order, starts, unused = self._graph.playing_order, self._graph.starts, np.zeros((0, self._actions))
        self._fallback, self.is_trusted = plan.walk(rule, self._actions, schedule.places), False
        self._fallback.take(order[starts[order] < starts[self.switch]], unused, unused, SKIP)
