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
from fgraph.learners.learner import BuiltOnBase, Plan
from fgraph.learners.rules.base import BaseLearner, specialised, steps_of
from fgraph.learners.rules.heat import Heat
from fgraph.learners.rules.hedge import AdaHedge, Hedge
from fgraph.learners.stepping import FINISHED, LEARN, PREDICT, SKIP, Gate, Walk
from fgraph.programs.covers import FlowCover, cover_value
from fgraph.programs.upper import upper_bound
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.ragged import Lists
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
        if not isinstance(self.cover, FlowCover | None):
            raise TypeError(
                f"cover must be upper_bound(graph).cover on a transitive graph, not {type(self.cover).__name__}; "
                "for a flow of your own use OrderHedge(basis=basis_from_flow(graph, flow))"
            )
        if not self.base.mergeable:
            raise ValueError(f"the states of {self.base!r} cannot be averaged, which a flow needs; use OrderHedge")

    def prepare(self, graph: Graph) -> Self:
        if not graph.is_transitive:
            instead = Option("learner", "OrderHedge()")
            raise OptionError(f"{type(self).__name__} needs a transitive graph, and this one is not; use ", instead)
        if self.cover is not None:
            return self
        cover = upper_bound(graph, weights=self.solver_weights(graph), tol=self.tol).cover
        assert isinstance(cover, FlowCover)
        return replace(self, cover=cover)

    def plan(self, graph: Graph) -> "FlowPlan":
        cover = self.prepare(graph).cover
        assert cover is not None and isinstance(graph, TransitiveGraph)
        return FlowPlan(graph, cover, *self.relative_ranges(graph))


class FlowPlan(Plan):
    """Round t's weight is c_t / (f_t U)."""

    def __init__(self, graph: TransitiveGraph, cover: FlowCover, ranges: Floats, widest: float) -> None:
        coverage, self._flow = np.maximum(cover.coverage(graph), 1e-200), np.maximum(cover.flow, 1e-200)
        self.network, size = graph.network, cover_value(coverage, ranges)
        self.weights, self.value = ranges / (coverage * size), size * widest

    @cached_property
    def shares(self) -> Floats:
        """Each arc's part of the flow into its head. A guard that never trips does not need them."""
        return self._flow / np.bincount(self.network.head, self._flow)[self.network.head]

    @cached_property
    def masses(self) -> Floats:  # type: ignore[override]
        return self.value * self.network.unit_flow(self._flow)

    def replay(self, base: BaseLearner, places: Floats, losses: Floats, plays: Floats, start: int = 0) -> None:
        """Play the rounds at the nodes from `start` on, and pass over the earlier ones."""
        predict, update, settings = steps_of(base, losses.shape[1])
        leaving, first = self.network.leaving, base.start(losses.shape[1])
        states = np.zeros((self.network.nodes, len(first)))
        states[0] = first
        arcs = leaving.members, leaving.offsets, self.network.head, self.shares, self.weights, places
        scratch = states, np.empty(len(first)), *np.empty((2, losses.shape[1]))
        specialised(_along_flow, predict, update)(settings, *arcs, start, *scratch, losses, plays)

    def walk(self, base: BaseLearner, actions: int, places: Floats) -> Walk:
        return _FlowWalk(self, base, actions, places)


def _along_flow(predict: Callable[..., float], update: Callable[..., Any]) -> Callable[..., None]:
    def replay(settings: Any, arcs: Ints, first: Ints, head: Ints, shares: Floats, weights: Floats, places: Floats,
               start: int, states: Floats, carried: Floats, play: Floats, spare: Floats, losses: Floats,
               plays: Floats) -> None:  # fmt: skip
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


AWAITED, UNSERVED, SLOT, FIRST_FREE, SPARE = range(5)  # by node; SPARE is a stack of the rows of states
TAIL, HEAD, FREE, READY = range(4)  # by arc; FREE lists the free arcs by tail, and READY those whose tail is reached
SHARE, WEIGHT, PLACE = range(3)


class _FlowWalk(Walk, Gate):
    """A node has a state from when the first arc enters it until the last has left."""

    def __init__(self, plan: FlowPlan, base: BaseLearner, actions: int, places: Floats) -> None:
        network, (predict, update, settings) = plan.network, steps_of(base, actions)
        free = Lists.grouping(network.tail[network.rounds :], network.nodes)
        nodes, arcs = np.zeros((5, network.nodes + 1), np.int32), np.zeros((4, network.arcs), np.int32)
        nodes[AWAITED, :-1], nodes[UNSERVED, :-1], nodes[SLOT, 1:] = network.entering.sizes, network.leaving.sizes, -1
        nodes[FIRST_FREE], nodes[SPARE] = free.offsets, np.arange(network.nodes + 1)
        arcs[TAIL], arcs[HEAD], arcs[FREE, : len(free.members)] = network.tail, network.head, free.members
        arcs[FREE] += network.rounds
        arcs[READY], heights = arcs[FREE], np.array([1, free.offsets[1]])
        factors = np.zeros((3 if len(places) else 2, network.arcs))
        factors[SHARE], factors[WEIGHT, : network.rounds] = plan.shares, plan.weights
        factors[PLACE:, : len(places)] = places
        self._awaited, self._tail = nodes[AWAITED].data, network.tail.data
        self.is_trusted = type(base) in (Hedge, AdaHedge, Heat)
        tables = settings, nodes, arcs, factors, heights
        super().__init__(specialised(_walking, predict, update), tables, base.start(actions), actions)

    def is_open(self, t: int) -> bool:
        return not self._awaited[self._tail[t]]


def _walking(predict: Callable[..., float], update: Callable[..., Any]) -> Callable[..., int]:
    def take(settings: Any, nodes: Ints, arcs: Ints, factors: Floats, heights: Ints, play: Floats, states: Floats,
             rounds: Ints, losses: Floats, plays: Floats, mode: int, done: int) -> int:  # fmt: skip
        """`heights` counts the states in use and the ready arcs. One more state carries an arc's to its head."""
        carried, sink = states[-1], nodes.shape[1] - 2
        latest, note = -1, 0.0  # without places, the rounds of one node share their play
        while heights[1] or done < len(rounds):
            if heights[0] + 2 > len(states):
                return done
            is_free = heights[1] > 0
            arc = arcs[READY, heights[1] - 1] if is_free else rounds[done]
            tail, head = arcs[TAIL, arc], arcs[HEAD, arc]
            assign(carried, states[nodes[SLOT, tail]])
            if not is_free and mode != SKIP:
                if tail == latest and len(factors) <= PLACE:
                    assign(play, plays[done - 1])
                else:
                    place = factors[PLACE, arc] if len(factors) > PLACE else 0.0
                    latest, note = tail, predict(settings, carried, factors[WEIGHT, arc], place, play)
                assign(plays[done], play)
                if mode == LEARN:
                    update(settings, carried, factors[WEIGHT, arc], losses[done], play, note)
            heights[1] -= is_free
            done += not is_free
            if mode == PREDICT and not is_free:
                continue
            if head != sink:
                if nodes[SLOT, head] < 0:
                    nodes[SLOT, head] = nodes[SPARE, heights[0]]
                    states[nodes[SLOT, head]].fill(0.0)
                    heights[0] += 1
                add_scaled(states[nodes[SLOT, head]], factors[SHARE, arc], carried)
                nodes[AWAITED, head] -= 1
                if nodes[AWAITED, head] == 0:
                    for i in range(nodes[FIRST_FREE, head], nodes[FIRST_FREE, head + 1]):
                        arcs[READY, heights[1]] = arcs[FREE, i]
                        heights[1] += 1
            nodes[UNSERVED, tail] -= 1
            if nodes[UNSERVED, tail] == 0:
                heights[0] -= 1
                nodes[SPARE, heights[0]] = nodes[SLOT, tail]
        return FINISHED

    return take
