"""Algorithm 1: a base learner on each order of a basis."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fgraph._checks import real_number, whole_number
from fgraph.graphs.base import Graph
from fgraph.learners.learner import BuiltOnBase, Plan, Runner, Stepper
from fgraph.learners.rules.base import BaseLearner, specialised
from fgraph.learners.rules.hedge import Hedge
from fgraph.programs.basis import Basis, order_basis
from fgraph.programs.covers import OrderCover
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists
from fgraph.solvers.softmax import add_scaled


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

    def plan(self, graph: Graph) -> "OrderPlan":
        basis = self.prepare(graph).basis
        assert basis is not None
        return OrderPlan(basis)


@dataclass(frozen=True, init=False)
class RestartingHedge(OrderHedge):
    """Hedge that starts afresh every `period` rounds, which is `OrderHedge` on consecutive blocks.

    Each round must see the earlier ones of its block. On `recall_trap` it beats `VisibleHedge` at any rate.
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


class OrderPlan(Plan):
    """A step for each entry of each order."""

    def __init__(self, basis: Basis) -> None:
        self.basis, self.value = basis, basis.value
        self.orders, self.shares = basis.cover.orders.checked(len(basis.graph)), np.array(basis.cover.shares, float)

    @cached_property
    def network(self) -> Network:
        steps, ends = len(self.orders.members), self.orders.offsets[1:][self.orders.sizes > 0] - 1
        goes_on = np.ones(steps, bool)
        goes_on[ends] = False
        head, sink = np.cumsum(goes_on) * goes_on, steps - len(ends) + 1
        return Network(np.roll(head, 1), np.where(goes_on, head, sink), steps, sink + 1)

    @cached_property
    def weights(self) -> Floats:
        return np.repeat(self.shares / self.basis.norms, self.orders.sizes) / self.basis.coverage[self.orders.members]

    @cached_property
    def masses(self) -> Floats:
        return np.repeat(self.basis.norms, self.orders.sizes)

    def replay(self, base: BaseLearner, places: Floats, losses: Floats, plays: Floats) -> None:
        predict, update, settings = base.steps(losses.shape[1])
        entries = self.orders.members, self.orders.offsets, self.shares, self.basis.norms, self.basis.coverage, places
        specialised(_along_orders, predict, update)(settings, *entries, base.start(losses.shape[1]), losses, plays)

    def stepper(self, base: BaseLearner, actions: int, places: Floats) -> Stepper:
        return _OrderStepper(self, Runner(base, actions, self.weights, places))


def _along_orders(predict: Callable[..., float], update: Callable[..., Any]) -> Callable[..., None]:
    def replay(settings: Any, members: Ints, offsets: Ints, shares: Floats, norms: Floats, coverage: Floats,
               places: Floats, start: Floats, losses: Floats, plays: Floats) -> None:  # fmt: skip
        play = np.empty(plays.shape[1])
        for order in range(len(shares)):
            state = start.copy()
            for step in range(offsets[order], offsets[order + 1]):
                t, place = members[step], places[step] if len(places) else 0.0
                part = shares[order] / coverage[t]
                note = predict(settings, state, part / norms[order], place, play)
                add_scaled(plays[t], part, play)
                update(settings, state, part / norms[order], losses[t], play, note)

    return replay


class _OrderStepper(Stepper):
    """Holds the state before each step whose order has reached it."""

    def __init__(self, plan: OrderPlan, runner: Runner) -> None:
        self._plan, self._runner, self._order = plan, runner, plan.orders.owners
        self._steps = Lists.grouping(plan.orders.members, len(plan.basis.graph))
        self._states: dict[int, Floats] = {}

    def predict(self, t: int) -> Floats:
        steps, runner = self._steps[t], self._runner
        parts = self._plan.shares[self._order[steps]] / self._plan.basis.coverage[t]
        return parts @ [runner.predict(step, self._states.get(step, runner.start)) for step in steps.tolist()]

    def observe(self, t: int, loss: Floats) -> None:
        for step in self._steps[t].tolist():
            state = self._runner.updated(step, self._states.pop(step, self._runner.start), loss)
            if step + 1 < self._plan.orders.offsets[self._order[step] + 1]:
                self._states[step + 1] = state
