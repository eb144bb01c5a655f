"""Graphs made of modules. A module may be replaced by one round whose weight is its UB, so the parts are solved first
and then the graph around them. Their certificates multiply."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fgraph.graphs.base import MAX_EDGES, Graph
from fgraph.graphs.composite import CompositeGraph
from fgraph.graphs.global_rounds import GlobalRoundsGraph
from fgraph.programs.covers import Cover, OrderProof, Witness, order_proof
from fgraph.programs.exact import Counts
from fgraph.programs.result import require, weights_of
from fgraph.programs.structures.general import WORTH_LISTING, Structure, structure_of
from fgraph.programs.structures.order_search import search_orders
from fgraph.programs.structures.reduction import most_solves, same_orders
from fgraph.solvers.colouring.search import ranks, squared_weight
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists, index_array

INNER_SHARE = 0.75  # of the tolerance; the outer graph gets whatever the parts leave


@dataclass(frozen=True, eq=False)
class NestedCover(Cover):
    """Draw an order of the outer graph, and in each of its parts i an order from inner[which[i]].

    `modules` must have the same orders as the graph that it covers. A part of one round has which[i] = 0.
    """

    modules: CompositeGraph
    outer: Cover
    inner: tuple
    which: Ints

    def parts(self, graph: Graph) -> Iterator[tuple[Graph, Ints, Cover]]:
        return _checked_parts(graph, self.modules, self.inner, self.which)

    def coverage(self, graph: Graph) -> Floats:
        coverage = self.outer.coverage(self.modules.outer)[self.modules.places[0]]
        for shape, rounds, cover in self.parts(graph):
            coverage[rounds] *= cover.coverage(shape)
        return coverage

    def counts(self, graph: Graph) -> Counts:
        outer, fine = self.outer.counts(self.modules.outer), 2**256
        holding = outer.holding[self.modules.places[0]] * fine
        for shape, rounds, cover in self.parts(graph):
            inner = cover.counts(shape)
            holding[rounds] = holding[rounds] * inner.holding // inner.total
        return Counts(holding, outer.total * fine)


@dataclass(frozen=True, eq=False)
class NestedWitness(Witness):
    """No order of part i weighs more than loads[i], and no order of the outer graph has loads above 1."""

    modules: CompositeGraph
    loads: Floats
    outer: Witness | None
    inner: tuple
    which: Ints

    def heaviest(self, graph: Graph, x: Floats, at_least: float) -> float:
        modules, part = self.modules, self.modules.places[0]
        expected = np.ceil(at_least * weights_of(self.loads, len(modules.outer), "the loads"))
        loads = x[modules.rounds.members[modules.rounds.offsets[:-1]]]
        for shape, rounds, witness in _checked_parts(graph, modules, self.inner, self.which):
            structure = structure_of(shape)
            for copy in rounds:
                loads[part[copy[0]]] = structure.proved_weight(x[copy], expected[part[copy[0]]], witness)
        return structure_of(modules.outer).proved_weight(loads, at_least, self.outer)


@structure_of.register(CompositeGraph)
class Composite(Structure[CompositeGraph]):
    listed_for_colours = WORTH_LISTING

    def heaviest_order(self, x: Floats) -> Ints:
        graph = self.graph
        orders = list(graph.rounds)
        for shape, rounds in _copies(graph, graph.shape_of):
            for copy in rounds:
                orders[graph.places[0, copy[0]]] = copy[self.nested(shape).heaviest_order(x[copy])]
        best = Lists.of(orders)
        return best.take(self.nested(graph.outer).heaviest_order(best.sums(x))).members

    def heaviest_weight(self, x: Floats, at_least: float = 0.0) -> float:
        return float(x[self.heaviest_order(x)].sum())

    def suits(self, weights: Floats) -> bool:
        return _kinds(self.graph, weights).max() < most_solves(self.graph) or self.graph.edge_count > MAX_EDGES

    def solve_upper(self, weights: Floats, tol: float, clock: Progress) -> OrderProof:
        if not self.suits(weights):
            return search_orders(self.graph, self.oracle, weights, tol, clock)
        graph, part = self.graph, self.graph.places[0]
        which, proofs = _kinds(graph, weights), []
        mu, coverage, values = np.ones(len(graph)), np.ones(len(graph)), graph.rounds.sums(weights)
        kinds = list(_copies(graph, which))
        left = len(graph.outer) + sum(len(shape) for shape, _ in kinds)
        for shape, rounds in kinds:
            with clock.part("upper bound", len(shape) / left) as share:
                proof = self.nested(shape).solve_upper(weights[rounds[0]], INNER_SHARE * tol, share)
            mu[rounds], coverage[rounds], values[part[rounds[:, 0]]] = (
                proof.below,
                proof.above.coverage(shape),
                proof.upper,
            )
            proofs.append(proof)
            left -= len(shape)
            clock.tick(0)
        spent = min(max((proof.gap for proof in proofs), default=0.0), INNER_SHARE * tol)
        outer = self.nested(graph.outer).solve_upper(values, 0.99 * tol - spent, clock)
        cover = NestedCover(graph, outer.above, tuple(proof.above for proof in proofs), which)
        witness = NestedWitness(graph, outer.below**2, outer.witness, tuple(proof.witness for proof in proofs), which)
        coverage *= outer.above.coverage(graph.outer)[part]
        return order_proof((mu * outer.below[part]) ** 2, 1.0, cover, coverage, weights)._replace(witness=witness)

    def colourings(self, weights: Floats, clock: Progress) -> Iterator[Ints]:
        """Colour the parts and the outer graph. Within an outer colour, the parts' k-th heaviest sets are joined."""
        graph = self.graph
        rank, values = np.empty(len(graph), np.int64), np.empty(len(graph.parts))
        for shape, parts, rounds in graph.copies():
            mean = weights[rounds].mean(axis=0)
            colours = structure_of(shape).colouring(mean, clock) if len(shape) > 1 else np.zeros(1, np.int32)
            rank[rounds] = ranks(colours, mean)[colours]
            values[parts] = weights[rounds].sum(axis=1) / (mean.sum() or 1) * squared_weight(colours, mean) ** 0.5
        outer = structure_of(graph.outer).colouring(values, clock)
        yield np.unique(outer[graph.places[0]] * (rank.max() + 1) + rank, return_inverse=True)[1]
        yield from super().colourings(weights, clock)


@structure_of.register(GlobalRoundsGraph)
class GlobalRounds(Structure[GlobalRoundsGraph]):
    listed_for_colours = WORTH_LISTING

    def modules(self) -> CompositeGraph:
        return self.graph.with_hubs_first()

    def colourings(self, weights: Floats, clock: Progress) -> Iterator[Ints]:
        yield next(structure_of(self.modules()).colourings(weights, clock))


def _kinds(graph: CompositeGraph, weights: Floats) -> Ints:
    """Parts of one shape and equal weights get one number."""
    which, numbers = np.zeros(len(graph.outer), np.int32), dict[tuple[int, bytes], int]()
    for part in np.flatnonzero(graph.rounds.sizes > 1).tolist():
        key = int(graph.shape_of[part]), weights[graph.rounds[part]].tobytes()
        which[part] = numbers.setdefault(key, len(numbers))
    return which


def _copies(graph: CompositeGraph, which: Ints) -> Iterator[tuple[Graph, Ints]]:
    """For each value of `which` among the parts of several rounds: their shape, and their rounds, a row each."""
    several = np.flatnonzero(graph.rounds.sizes > 1)
    for group in Lists.grouping(which[several], int(which.max()) + 1):
        if len(parts := several[group]):
            require(np.ptp(graph.shape_of[parts]) == 0, "parts of different shapes share a certificate")
            yield graph.parts[parts[0]], graph.rounds.take(parts).members.reshape(len(parts), -1)


def _checked_parts(
    graph: Graph, modules: CompositeGraph, inner: tuple, which: Ints
) -> Iterator[tuple[Graph, Ints, Any]]:
    require(same_orders(graph, modules), "the modules are not those of the graph")
    which = index_array(which, "the parts' certificates", max(len(inner), 1))
    require(len(which) == len(modules.outer), "each part needs a certificate")
    for shape, rounds in _copies(modules, which):
        yield shape, rounds, inner[which[modules.places[0, rounds[0, 0]]]]
