"""Douglas-Rachford splitting (ADMM) for the orthogonal bound's program.

The state is one symmetric matrix V = X - Z: its positive part is the primal X, and its negative part the slack Z.
Each step adds to V the amount by which X and Z miss their fixed entries. Three things make it quick: single
precision where the tolerance allows it, Anderson's extrapolation, and a positive part that is linearised around
the last eigendecomposition for as long as V stays near it.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from fgraph.solvers.kernel import Bools, Floats
from fgraph.solvers.progress import Progress

RELAXATION = 2.0
PATIENCE = 500  # steps in which the gap must shrink by a tenth
NEAR = 6
MEMORY = 6
STALE = 3.0  # decompose again once the linearisation errs by this many residuals
BALANCE = 1.3  # of X's mean non-zero eigenvalue to Z's


def split(
    free: Bools,
    weights: Floats,
    metric: Floats,
    offer: Callable[[Any, Any], float],
    aim: float,
    steps: int,
    clock: Progress,
) -> None:
    """Take up to `steps` steps. `offer(X, Z)` returns a gap in units of `aim`, and 1 or less ends the search.

    The state holds X scaled up, and Z scaled down, so that X's diagonal is `metric`.
    """
    precision = np.float32 if aim > 5e-5 else np.float64
    root = np.sqrt(metric)
    spread, mask = np.outer(root, root).astype(precision), free.astype(precision)
    state, unit = _start(free, weights, root)
    state, diagonal = state.astype(precision), np.diag(root**2)
    pull = np.outer(weights / root, weights / root) * free
    wanted = (diagonal + pull / unit).astype(precision)
    part, history = _PositivePart(state), _Anderson(state)
    # The certified gap is about four residuals, if the last decomposition was made when the residual was near `due`.
    residual, due, rebalanced, decomposed_at = math.inf, aim / 4.2, 0, math.inf
    gaps: dict[int, float] = {}
    for step in range(steps):
        if part.error(state) > STALE * residual or step % 50 == 49 or residual < NEAR * due < decomposed_at:
            part, decomposed_at = _PositivePart(state), residual
            if step >= 2 * rebalanced + 2 and not 0.5 < (factor := part.imbalance) < 2:
                state, unit, rebalanced = part.rescale(factor), unit / factor, step
                wanted, history = (diagonal + pull / unit).astype(precision), _Anderson(state)
        primal = part.at(state)
        miss = wanted - primal
        miss += mask * (2 * primal - state)
        residual = float(np.linalg.norm(miss)) / part.norm
        last = clock.expired or step == steps - 1
        if residual <= due or step % 100 == 99 or last:
            gap = offer(primal / spread, (primal - state) * spread * precision(unit))
            gaps[step // PATIENCE] = gap
            if gap <= 1 or last or gap > 0.9 * gaps.get(step // PATIENCE - 2, math.inf):
                return
            due = residual * min(max(1 / gap, 0.03), 0.85)
        state = history.extrapolate(state + precision(RELAXATION) * miss, miss)
        clock.tick(0)


def _start(free: Bools, weights: Floats, root: Floats) -> tuple[Floats, float]:
    """A state with the mean entries that a random graph of this density has at its optimum, and the unit of Z."""
    size, density = len(free), free.mean()
    unit = math.sqrt(size * density + 1)
    outer = np.outer(weights / root, weights / root) / weights.mean() ** 2
    on_free = np.outer(root, root) / unit + outer / (BALANCE * unit)
    state = np.where(free, on_free, outer * (-density / (1 - density) / (BALANCE * unit)))
    np.fill_diagonal(state, root**2 * (1 - 1 / BALANCE))
    return state, BALANCE * unit * weights.mean() ** 2


class _PositivePart:
    """The positive part of matrices near `centre`, to first order: two products in place of a decomposition."""

    def __init__(self, centre: Any) -> None:
        self._values, self._vectors = scipy.linalg.eigh(centre, driver="evd", check_finite=False)
        self._negative = int(np.searchsorted(self._values, 0))
        self._settle(centre)

    def _settle(self, centre: Any) -> None:
        self._centre, self.norm = centre, float(np.linalg.norm(self._values)) or 1.0
        # Work on the smaller of the two eigenspaces. The derivative keeps a share of each entry between them.
        self._flipped = 2 * self._negative < len(centre)
        side = slice(self._negative) if self._flipped else slice(self._negative, None)
        sizes = np.abs(self._values) + 1e-30
        self._side, self._shares = self._vectors[:, side], sizes[side, None] / (sizes[side, None] + sizes)
        self._shares[:, side], self._own_values = 0.5, self._values[side]

    def at(self, state: Any) -> Any:
        if state is self._centre:
            half = (self._side * (self._own_values / 2)) @ self._side.T
        else:
            half = self._side @ ((self._shares * (self._side.T @ state @ self._vectors)) @ self._vectors.T)
        return state - half - half.T if self._flipped else half + half.T

    def error(self, state: Any) -> float:
        """The order of the relative error of `at`."""
        return (float(np.linalg.norm(state - self._centre)) / self.norm) ** 2

    @property
    def imbalance(self) -> float:
        """What to multiply the negative part by."""
        negative, positive = self._values[: self._negative], self._values[self._negative :]
        if not negative.any() or not positive.any():
            return 1.0
        return float(np.clip(positive.mean() / -negative.mean() / BALANCE, 0.1, 10))

    def rescale(self, factor: float) -> Any:
        self._values[: self._negative] *= factor
        self._settle((self._vectors * self._values) @ self._vectors.T)
        return self._centre


class _Anderson:
    """The affine combination of the last few iterates whose residuals combine to the shortest one."""

    def __init__(self, like: Any) -> None:
        self._iterates, self._residuals = np.empty((2, MEMORY, like.size), like.dtype)
        self._gram, self._count = np.zeros((MEMORY, MEMORY)), 0

    def extrapolate(self, iterate: Any, residual: Any) -> Any:
        slot, used = self._count % MEMORY, min(self._count + 1, MEMORY)
        self._count += 1
        self._iterates[slot], self._residuals[slot] = iterate.ravel(), residual.ravel()
        self._gram[slot, :used] = self._gram[:used, slot] = self._residuals[:used] @ residual.ravel()
        gram = self._gram[:used, :used]
        shares = np.linalg.solve(gram + np.diag(1e-4 * gram.diagonal() + 1e-100), np.ones(used))
        return ((shares / shares.sum()).astype(iterate.dtype) @ self._iterates[:used]).reshape(iterate.shape)
