"""FlowHedge: one base learner per node of the network, in place of one per order."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fgraph._checks import real_number
from fgraph._errors import Option, OptionError
from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.learners.learner import BuiltOnBase, Plan, Runner, Stepper
from fgraph.learners.rules.base import BaseLearner, specialised
from fgraph.learners.rules.hedge import Hedge
from fgraph.programs.covers import FlowCover, cover_value
from fgraph.programs.upper import upper_bound
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.softmax import add_scaled, assign


@dataclass(frozen=True)
class FlowHedge(BuiltOnBase):
    """For transitive graphs. Each node holds the flow-weighted mean of the states that reach it, and a round
    plays its node's state and adds its loss with the weight 1 / (f_t U), where U = sqrt(sum 1 / f_t).

    U is within `tol` of UB. Regret is at most U sqrt(ln K / 2) with Hedge, and U sqrt(4 + ln K) with
    `FlowHedge(AdaHedge())`, which needs no loss range. It costs O(K) per arc, and needs no basis.

    >>> import fgraph as fg
    >>> round(fg.play(fg.batched(7, [3, 4]), np.eye(7)[:, :2], FlowHedge()).guarantee, 1)
    2.9
    """

    base: BaseLearner = field(default_factory=Hedge)
    tol: float = 1e-3
    cover: FlowCover | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number(self.tol, "tol", 1e-14, 1)
        if not self.base.mergeable:
            raise ValueError(f"the states of {self.base!r} cannot be averaged, which a flow needs; use OrderHedge")

    def prepare(self, graph: Graph) -> Self:
        if not graph.is_transitive:
            instead = Option("learner", "OrderHedge()")
            raise OptionError(f"{type(self).__name__} needs a transitive graph, and this one is not; use ", instead)
        if self.cover is not None:
            return self
        cover = upper_bound(graph, tol=self.tol).cover
        assert isinstance(cover, FlowCover)
        return replace(self, cover=cover)

    def plan(self, graph: Graph) -> "FlowPlan":
        cover = self.prepare(graph).cover
        assert cover is not None and isinstance(graph, TransitiveGraph)
        return FlowPlan(graph, cover)


class FlowPlan(Plan):
    """`shares` is each arc's part of the flow into its head, and round t's weight is 1 / (f_t U)."""

    def __init__(self, graph: TransitiveGraph, cover: FlowCover) -> None:
        coverage, self._flow = cover.coverage(graph), np.maximum(cover.flow, 1e-200)
        self.network, self.value = graph.network, cover_value(coverage)
        self.shares = self._flow / np.bincount(self.network.head, self._flow)[self.network.head]
        self.weights = 1 / (coverage * self.value)

    @cached_property
    def masses(self) -> Floats:
        return self.value * self.network.unit_flow(self._flow)

    def replay(self, base: BaseLearner, places: Floats, losses: Floats, plays: Floats, start: int = 0) -> None:
        """Play the rounds at the nodes from `start` on, and pass over the earlier ones."""
        predict, update, settings = base.steps(losses.shape[1])
        leaving, first = self.network.leaving, base.start(losses.shape[1])
        states = np.zeros((self.network.nodes, len(first)))
        states[0] = first
        arcs = leaving.members, leaving.offsets, self.network.head, self.shares, self.weights, places
        specialised(_along_flow, predict, update)(settings, *arcs, start, states, losses, plays)

    def stepper(self, base: BaseLearner, actions: int, places: Floats) -> Stepper:
        return _FlowStepper(self, Runner(base, actions, self.weights, places))


def _along_flow(predict: Callable[..., float], update: Callable[..., Any]) -> Callable[..., None]:
    def replay(settings: Any, arcs: Ints, first: Ints, head: Ints, shares: Floats, weights: Floats, places: Floats,
               start: int, states: Floats, losses: Floats, plays: Floats) -> None:  # fmt: skip
        play, spare, carried = np.empty(plays.shape[1]), np.empty(plays.shape[1]), np.empty(states.shape[1])
        for node in range(len(first) - 2):
            note = np.nan
            for arc in arcs[first[node] : first[node + 1]]:
                assign(carried, states[node])
                if arc < len(weights) and node >= start:
                    if len(places) or np.isnan(note):
                        note = predict(settings, carried, weights[arc], places[arc] if len(places) else 0.0, play)
                    assign(plays[arc], play)
                    assign(spare, play)
                    update(settings, carried, weights[arc], losses[arc], spare, note)
                add_scaled(states[head[arc]], shares[arc], carried)

    return replay


class _FlowStepper(Stepper):
    """Holds a state for each arc that has left a reached node and has not yet been merged into its head."""

    def __init__(self, plan: FlowPlan, runner: Runner) -> None:
        self._plan, self._runner = plan, runner
        self._carried: dict[int, Floats] = {}

    def reach(self, node: int) -> None:
        network, shares, start = self._plan.network, self._plan.shares, self._runner.start
        state = np.zeros_like(start) if node else start
        for arc in network.entering[node].tolist():
            state += shares[arc] * self._carried.pop(arc, start)
        self._carried.update(dict.fromkeys(network.leaving[node].tolist(), state))

    def predict(self, t: int) -> Floats:
        return self._runner.predict(t, self._carried[t])

    def observe(self, t: int, loss: Floats) -> None:
        state = self._runner.updated(t, self._carried.pop(t), loss)
        if self._plan.network.head[t] < self._plan.network.nodes - 1:
            self._carried[t] = state
