"""Algorithm 1: a base learner on each order of a basis."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fgraph._checks import real_number, whole_number
from fgraph.graphs.base import Graph
from fgraph.graphs.window import WindowGraph
from fgraph.learners.learner import BuiltOnBase, Plan
from fgraph.learners.rules.base import BaseLearner, specialised, steps_of
from fgraph.learners.rules.hedge import Hedge
from fgraph.learners.stepping import FINISHED, LEARN, Walk
from fgraph.programs.basis import Basis, working_basis
from fgraph.programs.covers import OrderCover
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists
from fgraph.solvers.softmax import add_scaled, assign

GROUP, TILE_CELLS = 256, 2**13


@dataclass(frozen=True)
class OrderHedge(BuiltOnBase):
    """Order C runs `base` on the losses lambda_{C,t} l_t / |lambda_C|, and round t plays sum_C lambda_{C,t} x_{C,t}.

    It works on every graph. Its regret is at most the basis's value times the base's guarantee: for Hedge,
    (1 + tol) UB sqrt(ln K / 2). On a hard graph the basis is the best from a fixed amount of work, and the guarantee
    is that basis's. A round costs O(K) for each order that holds it.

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
        if not isinstance(self.basis, Basis | None):
            raise TypeError(
                f"basis must be a Basis, not {type(self.basis).__name__}; make one with order_basis, "
                "basis_from_orders, basis_from_flow or basis_from_model"
            )

    def prepare(self, graph: Graph) -> "OrderHedge":
        if self.basis is None:
            return replace(self, basis=self._solved(graph))
        if not self.basis.graph.same_edges(graph):
            raise ValueError("this learner's basis belongs to another graph")
        return self

    def _solved(self, graph: Graph) -> Basis:
        # In a window UB >= T / sqrt(span), and q whole blocks with a remainder come within 1 / 4q of that.
        if isinstance(graph, WindowGraph) and graph.before >= graph.after and self.ranges is None:
            blocks = _blocks(len(graph), graph.span)
            if 4 * self.tol * (len(blocks.orders) - 1) >= 1:
                return Basis(graph, blocks)
        return working_basis(graph, self.tol, self.solver_weights(graph))

    def plan(self, graph: Graph) -> "OrderPlan":
        basis = self.prepare(graph).basis
        assert basis is not None
        return OrderPlan(basis, *self.relative_ranges(graph))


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
        cover = _blocks(len(graph), self.period)
        if not graph.are_orders(cover.orders):
            raise ValueError(f"with period={self.period}, some round does not see all earlier rounds of its block")
        return OrderHedge(basis=Basis(graph, cover), ranges=self.ranges)

    def for_ranges(self, ranges: Floats) -> OrderHedge:
        ranged = RestartingHedge(self.period)
        object.__setattr__(ranged, "ranges", ranges)
        return ranged


def _blocks(rounds: int, size: int) -> OrderCover:
    first = np.arange(0, rounds, size)
    return OrderCover(Lists.ranges(first, np.minimum(size, rounds - first)), np.full(len(first), 1 / len(first)))


class OrderPlan(Plan):
    """A step for each entry of each order. Order C has the part shares[C] / coverage[t] in round t's play, and weighs
    its loss by gains[C] * pulls[t]."""

    def __init__(self, basis: Basis, ranges: Floats, widest: float) -> None:
        self.orders, self.shares = basis.cover.orders.checked(len(basis.graph)), np.array(basis.cover.shares, float)
        self.coverage, self.pulls = basis.coverage, ranges / basis.coverage
        lengths = np.sqrt(self.orders.sums(self.pulls**2))
        self.gains, self._norms = 1 / np.where(lengths > 0, lengths, 1), widest * self.shares * lengths
        self.value = float(self._norms.sum())

    @cached_property
    def network(self) -> Network:  # type: ignore[override]
        steps, ends = len(self.orders.members), self.orders.offsets[1:][self.orders.sizes > 0] - 1
        goes_on = np.ones(steps, bool)
        goes_on[ends] = False
        head, sink = np.cumsum(goes_on) * goes_on, steps - len(ends) + 1
        return Network(np.roll(head, 1), np.where(goes_on, head, sink), steps, sink + 1)

    @cached_property
    def weights(self) -> Floats:  # type: ignore[override]
        return np.repeat(self.gains, self.orders.sizes) * self.pulls[self.orders.members]

    @cached_property
    def masses(self) -> Floats:  # type: ignore[override]
        return np.repeat(self._norms, self.orders.sizes)

    def replay(self, base: BaseLearner, places: Floats, losses: Floats, plays: Floats) -> None:
        predict, update, settings = steps_of(base, losses.shape[1])
        entries = self.orders.members, self.orders.offsets, self.shares, self.coverage, self.gains, self.pulls, places
        start, tile = np.array(base.start(losses.shape[1]), float), max(TILE_CELLS // losses.shape[1], 16)
        states, cursors = np.empty((min(GROUP, len(self.orders)), len(start))), np.empty(GROUP, np.int64)
        scratch = states, cursors, np.empty(losses.shape[1])
        specialised(_along_orders, predict, update)(settings, *entries, start, tile, *scratch, losses, plays)

    def walk(self, base: BaseLearner, actions: int, places: Floats) -> Walk:
        (predict, update, settings), start = steps_of(base, actions), np.array(base.start(actions), float)
        steps, owners = Lists.grouping(self.orders.members, len(self.pulls)), self.orders.owners
        orders = np.zeros((3, len(self.orders) + 1), np.int32)
        orders[LEFT, :-1], orders[SLOT], orders[SPARE] = self.orders.sizes, -1, np.arange(len(self.orders) + 1)
        parts = self.shares[owners] / self.coverage[self.orders.members]
        factors = np.stack([each[steps.members] for each in (parts, self.weights, places) if len(each)])
        tables = settings, steps.offsets, owners[steps.members], factors, orders, start
        return Walk(specialised(_walking, predict, update), tables, start, actions)


def _along_orders(predict: Callable[..., float], update: Callable[..., Any]) -> Callable[..., None]:
    def replay(settings: Any, members: Ints, offsets: Ints, shares: Floats, coverage: Floats, gains: Floats,
               pulls: Floats, places: Floats, start: Floats, tile: int, states: Floats, cursors: Ints,
               play: Floats, losses: Floats, plays: Floats) -> None:  # fmt: skip
        """A group of orders crosses the tables together, a tile of rounds at a time, while that is in the cache."""
        for first in range(0, len(shares), len(states)):
            count, lowest = min(len(states), len(shares) - first), -tile
            for i in range(count):
                assign(states[i], start)
                cursors[i] = offsets[first + i]
            while lowest < len(plays):
                horizon, lowest = lowest + tile, len(plays)
                for i in range(count):
                    order, step, state = first + i, cursors[i], states[i]
                    while step < offsets[order + 1] and members[step] < horizon:
                        t, place = members[step], places[step] if len(places) else 0.0
                        note = predict(settings, state, gains[order] * pulls[t], place, play)
                        add_scaled(plays[t], shares[order] / coverage[t], play)
                        update(settings, state, gains[order] * pulls[t], losses[t], play, note)
                        step += 1
                    cursors[i] = step
                    if step < offsets[order + 1]:
                        lowest = min(lowest, members[step])

    return replay


LEFT, SLOT, SPARE = range(3)  # by order; SPARE is a stack of the rows of states, and its height ends the row LEFT
PART, WEIGHT, PLACE = range(3)  # by step, in the order of their rounds


def _walking(predict: Callable[..., float], update: Callable[..., Any]) -> Callable[..., int]:
    def take(settings: Any, first: Ints, owners: Ints, factors: Floats, orders: Ints, start: Floats, play: Floats,
             states: Floats, rounds: Ints, losses: Floats, plays: Floats, mode: int, done: int) -> int:  # fmt: skip
        """An order has a state from its first round to its last."""
        for row in range(done, len(rounds)):
            begin, end = first[rounds[row]], first[rounds[row] + 1]
            if orders[LEFT, -1] + end - begin > len(states):
                return row
            plays[row].fill(0.0)
            for step in range(begin, end):
                order, place = owners[step], factors[PLACE, step] if len(factors) > PLACE else 0.0
                if orders[SLOT, order] < 0:
                    orders[SLOT, order] = orders[SPARE, orders[LEFT, -1]]
                    orders[LEFT, -1] += 1
                    assign(states[orders[SLOT, order]], start)
                state = states[orders[SLOT, order]]
                note = predict(settings, state, factors[WEIGHT, step], place, play)
                add_scaled(plays[row], factors[PART, step], play)
                if mode == LEARN:
                    update(settings, state, factors[WEIGHT, step], losses[row], play, note)
                    orders[LEFT, order] -= 1
                    if orders[LEFT, order] == 0:
                        orders[LEFT, -1] -= 1
                        orders[SPARE, orders[LEFT, -1]] = orders[SLOT, order]
        return FINISHED

    return take
