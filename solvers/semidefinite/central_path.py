"""A primal-dual interior point for semidefinite programs whose constraints fix entries of the matrix."""

from collections.abc import Callable

import numpy as np
import scipy

from fgraph.solvers.kernel import Bools, Floats
from fgraph.solvers.progress import Progress

MAX_STEPS = 60


def follow_path(
    cost: Floats, fixed: Bools, target: Floats, offer: Callable[[Floats, Floats], float], aim: float, clock: Progress
) -> None:
    """min <cost, P> over P >= 0 that equals `target` where `fixed`. The dual slack S equals `cost` elsewhere.

    `offer(P, S)` returns a gap in units of `aim`, and 1 or less ends the search. The steps are Mehrotra's, in the
    direction of Helmberg, Kojima and Monteiro.
    """
    size = len(cost)
    primal, slack = np.eye(size), np.eye(size)
    primal *= 1 + 2 * np.abs(target * fixed).sum(axis=1).max()
    slack *= 1 + 2 * np.abs(cost).sum(axis=1).max()
    for _ in range(MAX_STEPS):
        try:
            primal, slack = _Newton(cost, fixed, target, primal, slack).advance()
        except np.linalg.LinAlgError:  # the path has been followed as far as the precision allows
            break
        clock.tick(0)
        if clock.expired:
            break
        if np.vdot(primal, slack) < 30 * aim * np.trace(primal) * np.trace(slack) / size and offer(primal, slack) <= 1:
            return
    offer(primal, slack)


class _Newton:
    def __init__(self, cost: Floats, fixed: Bools, target: Floats, primal: Floats, slack: Floats) -> None:
        self.target, self.primal, self.slack = target, primal, slack
        self.entries = i, j = np.nonzero(np.triu(fixed))
        self.residual = np.where(fixed, 0, cost - slack)
        self.inverse = scipy.linalg.cho_solve(scipy.linalg.cho_factor(slack), np.eye(len(slack)))
        crossed = primal[i][:, j] * self.inverse[j][:, i]
        schur = primal[i][:, i] * self.inverse[j][:, j] + primal[j][:, j] * self.inverse[i][:, i] + crossed + crossed.T
        schur[np.diag_indices(len(i))] *= 1 + 1e-14
        self.factor = scipy.linalg.cho_factor(schur, overwrite_a=True, check_finite=False)

    def advance(self) -> tuple[Floats, Floats]:
        product, size = np.vdot(self.primal, self.slack), len(self.primal)
        primal_move, slack_move = self._direction(np.zeros((size, size)))
        reached = np.vdot(_stepped(self.primal, primal_move, 1.0), _stepped(self.slack, slack_move, 1.0))
        centre = product / size * (reached / product) ** 2
        primal_move, slack_move = self._direction(centre * np.eye(size) - primal_move @ slack_move)
        return _stepped(self.primal, primal_move, 0.95), _stepped(self.slack, slack_move, 0.95)

    def _direction(self, wanted: Floats) -> tuple[Floats, Floats]:
        """The moves that make both matrices feasible and, to first order, their product `wanted`."""

        def primal_after(slack_move: Floats) -> Floats:
            moved = (wanted - self.primal @ slack_move) @ self.inverse
            return (moved + moved.T) / 2

        change = np.zeros_like(wanted)
        excess = (primal_after(self.residual) - self.target)[self.entries]
        change[self.entries] = scipy.linalg.cho_solve(self.factor, 2 * excess, check_finite=False)
        slack_move = self.residual + change + change.T
        return primal_after(slack_move) - self.primal, slack_move


def _stepped(matrix: Floats, move: Floats, share: float) -> Floats:
    """The whole move, or this share of the way to the boundary of the cone."""
    least = scipy.linalg.eigvalsh(move, matrix, subset_by_index=[0, 0], check_finite=False)[0]
    return matrix + move * share / max(-least, share)
