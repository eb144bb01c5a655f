"""A proved bound on max u'Ev over the cube |u_t|, |v_s| <= 1, for a lower triangular matrix E.

For any positive a and b, u'Ev = (a u)' M (b v) <= |a| |b| |M|_2, where M = diag(1/a) E diag(1/b). The best a and b
solve the dual of Grothendieck's semidefinite relaxation, and a few steps on its primal come close to them.
"""

import math
from typing import Any

import numpy as np
import scipy

from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress
from fgraph.solvers.semidefinite.definite import is_definite
from fgraph.solvers.semidefinite.threads import one_thread_pool

RANK, STEPS = 64, 12


def estimated_scales(matrix: Floats, clock: Progress) -> tuple[Floats, Floats] | None:
    """a and b for which |M|_2 seems just below 1; None if the clock runs out."""
    single = matrix.astype(np.float32)
    if (scales := _scales(single, clock)) is None:
        return None
    single /= scales[0][:, None]
    single /= scales[1]
    return scales[0] * _estimated_norm(single, clock) * 1.002, scales[1]


def is_contraction(matrix: Floats, rows: Floats, columns: Floats, clock: Progress) -> bool:
    """Whether |M|_2 <= 1 is proved, by a Cholesky factorisation of I - M M'. E's entries may be off by a few units
    in the last place."""

    def panel(first: int, stop: int) -> Floats:
        gram = matrix[first:, :stop] @ (matrix[first:stop, :stop] / columns[:stop] ** 2).T
        return np.eye(len(matrix) - first, stop - first) - gram / rows[first:, None] / rows[first:stop]

    with one_thread_pool():
        return is_definite(len(matrix), panel, clock)


def _scales(matrix: Any, clock: Progress) -> tuple[Floats, Floats] | None:
    """Alternate between the best unit vectors for the rows and for the columns. Their pulls give a^2 and b^2."""
    vectors = np.random.default_rng(0).standard_normal((len(matrix), RANK), np.float32)
    pulls = []
    for step in range(2 * STEPS):
        vectors = (matrix.T if step % 2 else matrix) @ vectors
        pulls.append(np.linalg.norm(vectors, axis=1))
        vectors /= np.maximum(pulls[-1], 1e-30)[:, None]
        clock.tick(0)
        if clock.expired:
            return None
    rows, columns = (np.sqrt(pull.astype(float) + 1e-6 * float(pull.mean()) + 1e-30) for pull in pulls[-2:])
    return rows, columns


def _estimated_norm(matrix: Any, clock: Progress) -> float:
    if len(matrix) <= 200 or not matrix.any():
        return float(np.linalg.norm(matrix, 2)) if matrix.any() else 1.0

    def gram(vector: Any) -> Any:
        clock.tick(0)
        return matrix @ (matrix.T @ vector)

    operator = scipy.sparse.linalg.LinearOperator(matrix.shape, gram, dtype=np.float32)
    start = np.random.default_rng(0).standard_normal(len(matrix), np.float32)
    with one_thread_pool():
        return math.sqrt(scipy.sparse.linalg.eigsh(operator, 1, v0=start, tol=1e-2, return_eigenvectors=False)[0])
