"""The orthogonal bound's two certificates, and the dual solution of UB that the first one gives.

A *correlation* X is positive definite, with 1 on the diagonal and 0 on every edge. It is the Gram matrix of unit
vectors, and those of an order are orthonormal. So their components mu along any one unit vector have squares that
sum to at most 1 on each order, by Bessel's inequality. Along sum_t c_t v_t, mu = Xc / sqrt(c'Xc).

*Prices* M are 0 off the edges and the diagonal, with M - cc' positive definite. Then c'Xc <= <M, X> = trace(M).
"""

import math
from typing import Any

import numpy as np

from fgraph._checks import check_limit
from fgraph.graphs.base import Graph
from fgraph.programs.result import require
from fgraph.solvers.kernel import Bools, Floats
from fgraph.solvers.progress import Progress
from fgraph.solvers.semidefinite.definite import is_definite_matrix
from fgraph.solvers.semidefinite.theta import Incumbent, dominates, nearest_correlation, proved_correlation, solve_theta
from fgraph.solvers.semidefinite.threads import one_thread_pool

MAX_ROUNDS = 1_500


def free_pairs(graph: Graph) -> Bools:
    """Which pairs of distinct rounds have no edge in either direction."""
    instead = "shared_coin_adversary takes any graph"
    check_limit(len(graph), "the orthogonal bound's number of rounds", MAX_ROUNDS, instead)
    joined, lists = np.eye(len(graph), dtype=bool), graph.visible_lists(np.arange(len(graph)))
    joined[lists.owners, lists.members] = True
    return ~(joined | joined.T)


class Search:
    """The program on the rounds whose weight is positive, scaled so that the greatest is 1."""

    def __init__(self, graph: Graph, weights: Floats) -> None:
        free, self._rounds = free_pairs(graph), len(graph)
        self.counted = np.flatnonzero(weights) if weights.any() else np.arange(len(graph))
        self.unit, self._block = float(weights.max()), np.ix_(self.counted, self.counted)
        # A heavier round only tightens the prices, so a floor keeps the squares from underflowing.
        self.best = Incumbent(free[self._block], np.maximum(weights[self.counted] / (self.unit or 1), 1e-30))

    def run(self, tol: float, clock: Progress) -> "Search":
        with one_thread_pool():
            solve_theta(self.best, tol, clock)
        return self

    def offer(self, correlation: Floats, prices: Floats) -> None:
        """Repair a nearly feasible pair on all the rounds, and keep what is better."""
        slack = prices[self._block] / (self.unit or 1) ** 2 - np.outer(self.best.weights, self.best.weights)
        self.best.offer(correlation[self._block], slack)

    def correlation(self) -> Floats:
        shared = np.zeros((self._rounds, self._rounds))
        shared[self._block] = self.best.shared
        return proved_correlation(shared)

    def prices(self) -> Floats:
        matrix = np.zeros((self._rounds, self._rounds))
        matrix[self._block] = self.best.prices() * self.unit**2
        return matrix


def find_correlation(graph: Graph, weights: Floats, tol: float, clock: Progress) -> Floats:
    """A correlation whose value is within `tol` of the orthogonal bound, or the best one when the clock runs out."""
    return Search(graph, weights).run(tol, clock).correlation()


def repaired_correlation(graph: Graph, matrix: Floats) -> Floats:
    """A correlation close to a solver's nearly feasible one, whatever objective that was solved for."""
    return nearest_correlation(free_pairs(graph), matrix)


def orthogonal_mu(graph: Graph, correlation: Any, weights: Floats) -> Floats:
    """Check a correlation, and return the mu >= 0 that it makes feasible in UB's dual."""
    free = free_pairs(graph)
    matrix = _symmetric(correlation, len(graph), "the correlation")
    require(
        (np.where(free, 0, matrix) == np.eye(len(graph))).all(),
        "the correlation is not 1 on the diagonal and 0 on the edges",
    )
    require(is_definite_matrix(matrix), "the correlation is not positive definite")
    return np.abs(alignment(matrix, weights))


def alignment(correlation: Floats, weights: Floats) -> Floats:
    """Each round's correlation with the weighted sum of all."""
    if not weights.any():
        return np.zeros(len(weights))
    weights = weights / weights.max()
    shared = correlation @ weights
    return shared / math.sqrt(weights @ shared)


def priced(graph: Graph, prices: Any, weights: Floats) -> float:
    """Check the prices, and return the upper bound that they prove."""
    matrix, counted = _symmetric(prices, len(graph), "the prices"), np.flatnonzero(weights)
    require(not matrix[free_pairs(graph)].any(), "a pair of rounds with no edge has a price")
    matrix = matrix[np.ix_(counted, counted)]
    require(dominates(matrix, weights[counted]), "the prices do not cover the weights")
    return math.sqrt(matrix.trace())


def _symmetric(values: Any, size: int, name: str) -> Floats:
    matrix = np.asarray(values, float)
    require(matrix.shape == (size, size), f"{name} must have a row and a column per round")
    require(np.isfinite(matrix).all() and (matrix == matrix.T).all(), f"{name} must be finite and symmetric")
    return matrix
