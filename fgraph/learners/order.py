"""Algorithm 1: a base learner on each order of a basis."""

from dataclasses import dataclass, field, replace

import numpy as np

from fgraph._checks import real_number, whole_number
from fgraph.graphs.base import Graph
from fgraph.learners.base import BaseLearner
from fgraph.learners.hedge import Hedge, is_compiled
from fgraph.learners.learner import BuiltOnBase, Replay, Stepper
from fgraph.programs.basis import Basis, order_basis
from fgraph.programs.covers import OrderCover
from fgraph.solvers import exponential
from fgraph.solvers.kernel import Floats
from fgraph.solvers.ragged import Lists


@dataclass(frozen=True)
class OrderHedge(BuiltOnBase):
    """Order C runs `base` on the losses lambda_{C,t} l_t / |lambda_C|, and round t plays sum_C lambda_{C,t} x_{C,t}.

    It works on every graph. Its regret is at most the basis's value times the base's guarantee: for Hedge,
    (1 + tol) UB sqrt(ln K / 2). A round costs O(K) for each order that holds it.

    >>> import fgraph as fg
    >>> round(fg.play(fg.batched(7, [3, 4]), np.eye(7)[:, :2], OrderHedge()).guarantee, 1)
    2.9
    """

    base: BaseLearner = field(default_factory=Hedge)
    tol: float = 1e-3
    basis: Basis | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number(self.tol, "tol")

    def prepare(self, graph: Graph) -> "OrderHedge":
        if self.basis is None:
            return replace(self, basis=order_basis(graph, self.tol))
        if not self.basis.graph.stored_like(graph):
            raise ValueError("this learner's basis belongs to another graph")
        return self

    def _basis(self, graph: Graph) -> Basis:
        basis = self.prepare(graph).basis
        assert basis is not None
        return basis

    def guarantee(self, graph: Graph, actions: int) -> float:
        return self._basis(graph).value * self.base.guarantee(actions)

    def stepper(self, graph: Graph, actions: int) -> "_OrderStepper":
        return _OrderStepper(self._basis(graph), self.base, actions)

    def replay(self, graph: Graph, losses: Floats) -> Replay:
        basis, plays, actions = self._basis(graph), np.zeros(losses.shape), losses.shape[1]
        if is_compiled(self.base):
            assert isinstance(self.base, Hedge)
            orders, shares = basis.cover.orders.checked(len(graph)), np.array(basis.cover.shares, float)
            weights = shares, basis.norms, basis.coverage
            exponential.replay_orders(
                orders.members, orders.offsets, *weights, self.base.fixed_rate(actions), losses, plays
            )
        else:
            for order, order_weights, norm in zip(basis.orders, basis.weights, basis.norms, strict=True):
                state = self.base.start(actions)
                for t, weight in zip(order, order_weights, strict=True):
                    plays[t] += weight * self.base.predict(state)
                    self.base.update(state, weight / norm * losses[t])
        return Replay(plays, self._covered(self.guarantee(graph, losses.shape[1]), losses))


@dataclass(frozen=True, init=False)
class RestartingHedge(OrderHedge):
    """Hedge that starts afresh every `period` rounds, which is `OrderHedge` on consecutive blocks.

    Each round must see the earlier ones of its block. On Lemma 2's sequence it beats `VisibleHedge` at any rate.
    """

    period: int = 1

    def __init__(self, period: int) -> None:
        super().__init__()
        object.__setattr__(self, "period", whole_number(period, "period", 1))

    def prepare(self, graph: Graph) -> OrderHedge:
        first = np.arange(0, len(graph), self.period)
        blocks = Lists.ranges(first, np.minimum(self.period, len(graph) - first))
        if not graph.are_orders(blocks):
            raise ValueError(f"with period={self.period}, some round does not see all earlier rounds of its block")
        return OrderHedge(basis=Basis(graph, OrderCover(blocks, np.full(len(blocks), 1 / len(blocks)))))


class _OrderStepper(Stepper):
    """An order's state exists from its first round to its last."""

    def __init__(self, basis: Basis, base: BaseLearner, actions: int) -> None:
        self._basis, self._base, self._start = basis, base, base.start(actions)
        orders = basis.cover.orders
        entries = Lists.grouping(orders.members, len(basis.coverage))
        self._holding = Lists(orders.owners[entries.members], entries.offsets)
        self._last = orders.members[orders.offsets[1:] - 1]
        self._states: dict[int, Floats] = {}

    def _weighted_orders(self, t: int) -> "zip[tuple[int, float]]":
        orders = self._holding[t]
        return zip(
            orders.tolist(),
            (self._basis.cover.shares[orders] / self._basis.coverage[t]).tolist(),
            strict=True,
        )

    def predict(self, t: int) -> Floats:
        states = self._states
        return np.sum(
            [weight * self._base.predict(states.get(c, self._start)) for c, weight in self._weighted_orders(t)],
            0,
        )

    def observe(self, t: int, loss: Floats) -> None:
        for order, weight in self._weighted_orders(t):
            state = self._states.pop(order) if order in self._states else self._start.copy()
            if self._last[order] != t:
                self._base.update(state, weight / self._basis.norms[order] * loss)
                self._states[order] = state
