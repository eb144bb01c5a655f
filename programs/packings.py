"""Weights z on independent sets: the solutions of programs (11) and (12), and the noise of their adversaries.

Each set I stands for a Gaussian of variance z_I that all of its rounds share.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import scipy

from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.programs.result import require, weights_of
from fgraph.solvers.colouring.listed import Pieces, overlap
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.ragged import Lists, index_array, sums_by

TICKS = 2**50  # positions on a circle are whole numbers, so that arcs which touch never overlap by rounding


class Masses(NamedTuple):
    """The total z of the sets that hold round t, at least that of those that meet what t sees, and that of all."""

    own: Floats
    visible: Floats
    total: float

    def load(self, closed: bool) -> float:
        """The most z that a neighbourhood meets, or that holds a round."""
        return float(max((self.visible + closed * self.own).max(), self.own.max()))


class Noise(NamedTuple):
    """Independent Gaussians have these `variances`, and `summed` takes them to each round's sum of its sets'."""

    variances: Floats
    summed: Callable[[Floats], Floats]

    def drawn(self, rng: np.random.Generator) -> Floats:
        return self.summed(np.sqrt(self.variances) * rng.standard_normal(len(self.variances)))


@dataclass(frozen=True, eq=False)
class Singletons:
    """z on the sets {t} alone."""

    weights: Floats

    def masses(self, graph: Graph) -> Masses:
        weights = weights_of(self.weights, len(graph), "the weights")
        return Masses(weights, graph.visible_sum(weights), float(weights.sum()))

    def noise(self, graph: Graph) -> Noise:
        return Noise(self.weights, np.asarray)


@dataclass(frozen=True, eq=False)
class Intervals:
    """Theorem 7. In a transitive graph, round t occupies [p_t, p_t + lengths[t]], where p_t is the heaviest order
    that t sees. The rounds that hold one point are an independent set, and z is the measure of such points."""

    lengths: Floats

    def masses(self, graph: Graph) -> Masses:
        if not isinstance(graph, TransitiveGraph):
            raise ValueError("intervals need a transitive graph")
        lengths = weights_of(self.lengths, len(graph), "the lengths")
        before = graph.network.before(lengths)
        return Masses(lengths, before[graph.starts], float(before[-1]))

    def noise(self, graph: Graph) -> Noise:
        lengths, starts, _ = self.masses(graph)
        return _brownian(np.arange(len(graph)), starts, starts + lengths, len(graph))


@dataclass(frozen=True, eq=False)
class Sets:
    """z on listed independent sets."""

    sets: Lists
    weights: Floats

    def masses(self, graph: Graph) -> Masses:
        members = self.sets.checked(len(graph)).matrix(len(graph))
        weights = weights_of(self.weights, len(self.sets), "the weights")
        viewers = viewers_of(members, graph)
        require(members.multiply(viewers).sum() == 0, "a listed set is not independent")
        members.sum_duplicates()
        require((members.data == 1).all(), "a listed set repeats a round")
        return Masses(members.T @ weights, viewers.T @ weights, float(weights.sum()))

    def noise(self, graph: Graph) -> Noise:
        return Noise(self.weights, partial(self.sets.totals, bound=len(graph)))


@dataclass(frozen=True, eq=False)
class Colours:
    """z on the sets of a colouring: weights[j] on the rounds whose colour is j."""

    colours: Ints
    weights: Floats

    def masses(self, graph: Graph) -> Masses:
        weights = weights_of(self.weights, len(self.weights), "the weights")
        own = weights[checked_colours(graph, self.colours, len(weights))]
        return Masses(own, weights.sum() - own, float(weights.sum()))

    def noise(self, graph: Graph) -> Noise:
        return Noise(self.weights, itemgetter(self.colours))


@dataclass(frozen=True, eq=False)
class Arcs:
    """Round rounds[i] holds the arc of lengths[i] points from starts[i], on a circle of `circumference` points.

    Rounds with an edge share no point, so those at one point are an independent set, and z is the share of such points.
    """

    rounds: Ints
    starts: Ints
    lengths: Ints
    circumference: int

    @cached_property
    def pieces(self) -> tuple[Ints, Ints, Ints]:
        """The rounds, starts and stops of the arcs when the circle is cut open at 0, in order."""
        starts = self.starts % self.circumference
        stops = starts + self.lengths
        rounds = np.tile(self.rounds, 2)
        starts, stops = (
            np.append(starts, 0 * starts),
            np.append(np.minimum(stops, self.circumference), stops - self.circumference),
        )
        kept = np.flatnonzero(starts < stops)
        kept = kept[np.lexsort((starts[kept], rounds[kept]))]
        return rounds[kept], starts[kept], stops[kept]

    def held(self, graph: Graph) -> Ints:
        """How many points each round holds. Raises ValueError if two rounds with an edge share one."""
        index_array(self.rounds, "the arcs' rounds", len(graph))
        for each, most in (self.starts, 4 * TICKS), (self.lengths, min(self.circumference, 4 * TICKS)):
            whole = each.dtype == np.int64 and each.shape == self.rounds.shape
            require(whole and ((each >= 0) & (each <= most)).all(), "an arc's start or length is out of range")
        require(0 < self.circumference <= 4 * TICKS, "the circumference is out of range")
        rounds, starts, stops = self.pieces
        require(((np.diff(rounds) > 0) | (stops[:-1] <= starts[1:])).all(), "a round holds a point twice")
        band = graph.band() if np.array_equal(self.rounds, np.arange(len(graph))) else None
        if band is None or not reach_on_line(*band, self.starts, self.lengths) <= self.circumference:
            pieces = Pieces(Lists.grouping(rounds, len(graph)).offsets, starts, stops)
            for viewers, sees in graph.edge_blocks():
                require(
                    not overlap(pieces, viewers[sees.owners], sees.members), "two rounds with an edge share a point"
                )
        return np.bincount(rounds, stops - starts, len(graph)).astype(np.int64)

    def masses(self, graph: Graph) -> Masses:
        own = self.held(graph) / self.circumference
        return Masses(own, 1 - own, 1.0)

    def noise(self, graph: Graph) -> Noise:
        return _brownian(*self.pieces, len(graph), self.circumference)


Packing = Singletons | Intervals | Sets | Colours | Arcs


def checked_colours(graph: Graph, colours: Ints, count: int) -> Ints:
    colours = index_array(colours, "the colours", count)
    require(len(colours) == len(graph), "there must be a colour for each round")
    require(graph.are_independent(np.arange(len(graph)), colours), "two rounds with an edge have one colour")
    return colours


def reach_on_line(turn: Ints, first: Ints, last: Ints, starts: Ints, lengths: Ints) -> float:
    """A length that holds any round's arc with those of its viewers in a band; inf unless those begin after it ends."""
    earliest, latest = np.full(len(starts) + 1, np.inf), np.zeros(len(starts) + 1)
    stops = np.where(lengths > 0, starts + lengths, 0).astype(float)
    np.minimum.at(earliest, turn, starts.astype(float))
    np.maximum.at(latest, turn, stops)
    if (np.minimum.accumulate(earliest[::-1])[::-1][first] < stops).any():
        return np.inf
    reach = np.where(first <= last, np.maximum.accumulate(latest)[last], stops)
    return float((np.maximum(reach, stops) - starts).max(initial=0, where=lengths > 0))


def _brownian(rounds: Ints, starts: Any, stops: Any, count: int, unit: float = 1.0) -> Noise:
    """Round rounds[i] gets an increment of one Brownian path, whose variance grows by 1 in each `unit`."""
    points, ends = np.unique(np.concatenate([starts, stops]), return_inverse=True)
    return Noise(np.diff(points, prepend=0) / unit, partial(_increments, rounds, ends.reshape(2, -1), count))


def _increments(rounds: Ints, ends: Ints, count: int, steps: Floats) -> Floats:
    before, after = steps.cumsum()[ends]
    return sums_by(rounds, after - before, count)


def viewers_of(members: "scipy.sparse.csr_array", graph: Graph) -> "scipy.sparse.csr_array":
    """A row per set, with a 1 for each round that sees one of its members."""
    return scipy.sparse.csr_array((members @ graph.matrix().T) > 0, dtype=float)
