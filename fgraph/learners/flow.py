"""FlowHedge: one base learner per node of the network, in place of one per order."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from fgraph._checks import real_number
from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.learners.base import BaseLearner
from fgraph.learners.hedge import Hedge, is_compiled
from fgraph.learners.learner import BuiltOnBase, Replay, Stepper
from fgraph.learners.stream import stream
from fgraph.programs.covers import FlowCover, cover_value
from fgraph.programs.upper import upper_bound
from fgraph.solvers import exponential
from fgraph.solvers.kernel import Floats
from fgraph.solvers.networks.network import Network


class FlowPlan(NamedTuple):
    """`shares` is each arc's part of the flow into its head, and `mu` each round's weight 1 / (f U)."""

    network: Network
    shares: Floats
    mu: Floats
    value: float

    def replay(self, base: Hedge, losses: Floats, plays: Floats, start: int = 0) -> None:
        leaving, rate = self.network.leaving, base.fixed_rate(losses.shape[1])
        exponential.replay_flow(
            leaving.members,
            leaving.offsets,
            self.network.head,
            self.shares,
            self.mu,
            start,
            rate,
            losses,
            plays,
        )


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

    def prepare(self, graph: Graph) -> "FlowHedge":
        if not graph.is_transitive:
            raise ValueError(f"{type(self).__name__} needs a transitive graph, and this one is not; use OrderHedge")
        if self.cover is not None:
            return self
        cover = upper_bound(graph, tol=self.tol).cover
        assert isinstance(cover, FlowCover)
        return replace(self, cover=cover)

    def plan(self, graph: Graph) -> FlowPlan:
        cover = self.prepare(graph).cover
        assert cover is not None and isinstance(graph, TransitiveGraph)
        coverage, network = cover.coverage(graph), graph.network
        flow, value = np.maximum(cover.flow, 1e-200), cover_value(coverage)
        return FlowPlan(network, flow / np.bincount(network.head, flow)[network.head], 1 / (coverage * value), value)

    def guarantee(self, graph: Graph, actions: int) -> float:
        return self._bound(graph, self.plan(graph), actions)

    def _bound(self, graph: Graph, plan: FlowPlan, actions: int) -> float:
        return plan.value * self.base.guarantee(actions)

    def stepper(self, graph: Graph, actions: int) -> Stepper:
        return FlowStepper(self.plan(graph), self.base, actions)

    def replay(self, graph: Graph, losses: Floats) -> Replay:
        plays, plan = np.empty(losses.shape), self.plan(graph)
        if is_compiled(self.base):
            assert isinstance(self.base, Hedge)
            plan.replay(self.base, losses, plays)
        else:
            for t, play in stream(graph, self, losses.shape[1], losses.__getitem__):
                plays[t] = play
        return Replay(plays, self._covered(self._bound(graph, plan, losses.shape[1]), losses))


class FlowStepper(Stepper):
    """Holds a state for each arc that has left a reached node and has not yet been merged into its head."""

    def __init__(self, plan: FlowPlan, base: BaseLearner, actions: int) -> None:
        self._plan, self._base, self._start = plan, base, base.start(actions)
        self._carried: dict[int, Floats] = {}
        self._latest: tuple[Floats, Floats] | None = None

    def reach(self, node: int) -> None:
        network, shares = self._plan.network, self._plan.shares
        state = np.zeros_like(self._start) if node else self._start
        for arc in network.entering[node].tolist():
            state += shares[arc] * self._carried.pop(arc, self._start)
        self._carried.update(dict.fromkeys(network.leaving[node].tolist(), state))

    def predict(self, t: int) -> Floats:
        state = self._carried[t]
        if self._latest is None or self._latest[0] is not state:
            self._latest = state, self._base.predict(state)
        return self._latest[1].copy()

    def observe(self, t: int, loss: Floats) -> None:
        state = self._carried.pop(t)
        if self._plan.network.head[t] < self._plan.network.nodes - 1:
            self._carried[t] = state = state.copy()
            self._base.update(state, self._plan.mu[t] * loss)
