"""The semidefinite program of the orthogonal bound, for positive weights c and a symmetric mask of `free` pairs.

max c'Xc       over X >= 0 that equals the identity outside the free pairs
min trace(M)   over M that is 0 on the free pairs, with the slack Z = M - cc' >= 0

Two methods propose pairs (X, Z), and `Incumbent` repairs each and keeps the best.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from fgraph.solvers.kernel import Bools, Floats
from fgraph.solvers.progress import Progress
from fgraph.solvers.semidefinite.central_path import follow_path
from fgraph.solvers.semidefinite.definite import is_definite_matrix, rounding_margin
from fgraph.solvers.semidefinite.splitting import split

# The interior point factors a matrix with a row per constraint. It goes first up to FEW, and second up to MANY.
FEW_CONSTRAINTS, MANY_CONSTRAINTS = 400, 3_000


class Incumbent:
    """The best X and M so far. It starts from independent rounds and from the Cauchy-Schwarz inequality.

    A repair restores the fixed entries and then adds to the diagonal. It works on D X D and D^-1 Z D^-1, where D^2
    follows the weights: there an error costs a light round about as much as a heavy one.
    """

    def __init__(self, free: Bools, weights: Floats) -> None:
        self.free, self.weights = free, weights
        self.metric = np.maximum(weights / weights.mean(), 1e-4)
        self._outer = np.outer(weights, weights)
        self.shared, self.lower = np.zeros(free.shape), float(weights @ weights)
        self._prices, self.upper = np.diag(weights * weights.sum()), float(weights.sum() ** 2)

    @property
    def gap(self) -> float:
        return 1 - math.sqrt(self.lower / self.upper)

    def offer(self, primal: Any, slack: Any, precision: Any = float) -> float:
        """Repair a nearly feasible pair, and return the gap of the best so far."""
        if not (np.isfinite(primal).all() and np.isfinite(slack).all()):
            return self.gap
        shared = _repaired(self.free, primal, self.metric, precision)
        if (value := float(self.weights @ (shared @ self.weights + self.weights))) > self.lower:
            self.shared, self.lower = shared, value
        prices = ((slack + slack.T) / np.float64(2) + self._outer) * ~self.free
        shift = _shortfall((prices - self._outer) / _outer(np.sqrt(self.metric)), precision)
        np.fill_diagonal(prices, np.maximum(prices.diagonal() + shift * self.metric, self.weights**2))
        if (value := float(prices.trace())) < self.upper:
            self._prices, self.upper = prices, value
        return self.gap

    def prices(self) -> Floats:
        """M, with M - cc' proved definite."""
        diagonal = np.diag(self._prices.diagonal())
        return _first_proved(
            lambda margin: self._prices + margin * diagonal, lambda each: dominates(each, self.weights), len(diagonal)
        )


def nearest_correlation(free: Bools, primal: Floats) -> Floats:
    return proved_correlation(_repaired(free, primal, np.ones(len(free)), float))


def dominates(prices: Floats, weights: Floats) -> bool:
    """Whether `prices` less the outer product of the positive `weights` is proved positive definite."""
    if not (prices.diagonal() > weights**2).all():
        return False
    scale = prices.diagonal() ** -0.5
    return is_definite_matrix((prices - np.outer(weights, weights)) * scale * scale[:, None])


def solve_theta(best: Incumbent, tol: float, clock: Progress) -> None:
    """Improve the pair until the gap between the roots of its values is `tol`, or time or progress ends."""
    free, weights, size = best.free, best.weights, len(best.free)
    aim = max(0.98 * tol - 4 * rounding_margin(size), 0.25 * tol)  # the final proof costs a little

    def offer(primal: Any, slack: Any) -> float:
        clock.tick(0, f"gap {best.offer(primal, slack, primal.dtype):.0e}")
        return best.gap / aim

    pairs = int(free.sum()) // 2
    constraints = min(pairs, size * (size + 1) // 2 - pairs)
    if not pairs:
        offer(np.eye(size), np.zeros((size, size)))
    if best.gap > aim and constraints > FEW_CONSTRAINTS and not clock.expired:
        steps = 20_000 if constraints > MANY_CONSTRAINTS else 50 + int(10 * (constraints / size) ** 2.5)
        split(free, weights, best.metric, offer, aim, min(steps, 20_000), clock)
    if best.gap > aim and constraints <= MANY_CONSTRAINTS and not clock.expired:
        outer = np.outer(weights, weights) / weights.sum()
        if constraints == pairs:  # the two programs have one form, so the one with fewer constraints is the primal
            follow_path(np.eye(size), free, -outer, lambda z, x: offer(x, z * weights.sum()), aim, clock)
        else:
            follow_path(-outer, ~free, np.eye(size), lambda x, z: offer(x, z * weights.sum()), aim, clock)


def _repaired(free: Bools, primal: Any, metric: Floats, precision: Any) -> Floats:
    """The part of X off its diagonal."""
    shared = (primal + primal.T) * _outer(np.sqrt(metric / np.maximum(2 * primal.diagonal(), 1e-6))) * free
    diagonal = metric + _shortfall(shared + np.diag(metric), precision)
    return shared / _outer(np.sqrt(np.maximum(diagonal, 1e-12)))


def proved_correlation(shared: Floats) -> Floats:
    """X, proved definite, from its part off the diagonal."""
    return _first_proved(lambda margin: np.eye(len(shared)) + shared / (1 + margin), is_definite_matrix, len(shared))


def _shortfall(matrix: Floats, precision: Any) -> float:
    """Minus the least eigenvalue, with an allowance for the precision that it was computed in."""
    least = scipy.linalg.eigvalsh(matrix.astype(precision), subset_by_index=[0, 0], check_finite=False)[0]
    return float(np.finfo(precision).eps) * float(np.linalg.norm(matrix)) - float(least)


def _outer(vector: Floats) -> Floats:
    return np.outer(vector, vector)


def _first_proved(build: Callable[[float], Floats], holds: Callable[[Floats], bool], size: int) -> Floats:
    margin = 2 * rounding_margin(size)
    while not holds(matrix := build(margin)):
        margin *= 16
    return matrix
