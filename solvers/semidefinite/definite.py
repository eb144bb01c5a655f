"""A proof in floating point that a symmetric matrix is positive definite.

A Cholesky factorisation that runs to its end, summed in any order, gives L L' = A + D with |D|_2 at most about
n u trace(A), for the unit roundoff u. So if it succeeds on A less a larger multiple of the identity, A is definite.
"""

from collections.abc import Callable

import numpy as np
import scipy

from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress
from fgraph.solvers.semidefinite.threads import one_thread_pool

PANEL = 384


def rounding_margin(size: int) -> float:
    """Twice what the factorisation, and an error of (size + 8) u in each entry, can add to an eigenvalue."""
    return 4 * size * (size + 8) * 2.0**-53


def is_definite(size: int, panel: Callable[[int, int], Floats], clock: Progress) -> bool:
    """Whether A is proved positive definite. `panel(first, stop)` gives A[first:, first:stop].

    A's diagonal must be at most 1, or about that, and its entries right to within (size + 8) u. The factorisation
    goes a panel at a time, so that Ctrl-C is heard. A clock that runs out gives False.
    """
    factor = np.zeros((size, size))
    for first in range(0, size, PANEL):
        if first and clock.expired:
            return False
        stop = min(first + PANEL, size)
        block = panel(first, stop) - factor[first:, :first] @ factor[first:stop, :first].T
        corner = block[: stop - first] - rounding_margin(size) * np.eye(stop - first)
        try:
            corner = scipy.linalg.cholesky(corner, lower=True)
        except (np.linalg.LinAlgError, ValueError):  # the second is for an entry that is not finite
            return False
        below = scipy.linalg.solve_triangular(corner, block[stop - first :].T, lower=True, check_finite=False)
        factor[stop:, first:stop] = below.T
        clock.tick(0)
    return True


def is_definite_matrix(matrix: Floats) -> bool:
    with Progress("checking a matrix") as clock, one_thread_pool():
        return is_definite(len(matrix), lambda first, stop: matrix[first:, first:stop], clock)
