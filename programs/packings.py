"""Weights z on independent sets: the solutions of programs (11) and (12), and the noise of their adversaries.

Each set I stands for a Gaussian of variance z_I that all of its rounds share.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.programs.result import require, weights_of
from fgraph.solvers.kernel import Floats
from fgraph.solvers.ragged import Lists


class Masses(NamedTuple):
    """The total z of the sets that hold round t, of those that meet what t sees, and of all."""

    own: Floats
    visible: Floats
    total: float


@dataclass(frozen=True, eq=False)
class Singletons:
    """z on the sets {t} alone."""

    weights: Floats

    def masses(self, graph: Graph) -> Masses:
        weights = weights_of(self.weights, len(graph), "the weights")
        return Masses(weights, graph.visible_sum(weights), float(weights.sum()))

    def noise(self, graph: Graph, rng: np.random.Generator) -> Floats:
        """For each round, the sum of its sets' Gaussians."""
        return np.sqrt(self.weights) * rng.standard_normal(len(graph))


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

    def noise(self, graph: Graph, rng: np.random.Generator) -> Floats:
        """The increments of one Brownian path."""
        lengths, starts, _ = self.masses(graph)
        points, index = np.unique(np.concatenate([starts, starts + lengths]), return_inverse=True)
        path = np.cumsum(np.sqrt(np.diff(points, prepend=0.0)) * rng.standard_normal(len(points)))
        return path[index[len(graph) :]] - path[index[: len(graph)]]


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

    def noise(self, graph: Graph, rng: np.random.Generator) -> Floats:
        return self.sets.totals(np.sqrt(self.weights) * rng.standard_normal(len(self.sets)), len(graph))


Packing = Singletons | Intervals | Sets


def viewers_of(members: "scipy.sparse.csr_array", graph: Graph) -> "scipy.sparse.csr_array":
    """A row per set, with a 1 for each round that sees one of its members."""
    return scipy.sparse.csr_array((members @ graph.matrix().T) > 0, dtype=float)
