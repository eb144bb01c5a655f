"""The interior point's linear systems A'WA x = b, each solved by the method that is cheapest for its pattern."""

from typing import Any, Protocol

import numpy as np
from scipy import sparse

from fgraph.solvers.kernel import Floats
from fgraph.solvers.laplacian import SampledLaplacian, is_incidence
from fgraph.solvers.rows import Rows
from fgraph.solvers.skyline import Skyline


class NewtonSystem(Protocol):
    def factor(self, scaling: Floats) -> None:
        """Prepare for solves with the diagonal W = `scaling`."""

    def solve(self, right: Floats, accuracy: float) -> Floats:
        """The solution, to at least this relative accuracy in the energy norm. May overwrite `right`."""


def newton_system(rows: Rows) -> NewtonSystem:
    """Choose by estimated nanoseconds per iteration."""
    skyline = Skyline(rows)
    sizes = np.diff(rows.first).astype(float)
    products = float(np.sum(sizes * sizes)) / 2
    skyline_cost = products + 8 * skyline.entries + 0.15 * skyline.multiplications()
    if skyline_cost < 100 * len(rows.value) + 2e5:
        return skyline
    if is_incidence(rows):
        return skyline if skyline_cost < 150 * len(rows) else SampledLaplacian(rows)
    coupling = int(np.count_nonzero(sizes > 1))
    dense_cost = 0.03 * rows.columns**2 * (coupling + rows.columns / 3) + 3 * coupling * rows.columns
    # The augmented system is at worst dense on its smaller side, and sparse patterns do far better.
    side = min(rows.columns, coupling)
    crossing = products if side == rows.columns else float(np.sum(np.bincount(rows.column) ** 2.0)) / 2
    augmented_cost = 50 * len(rows.value) + crossing + 0.2 * min(side**3, 30 * crossing**1.2)
    if augmented_cost < min(skyline_cost, dense_cost):
        return Augmented(rows)
    return skyline if skyline_cost < dense_cost else Dense(rows)


class _Split:
    """Rows with one variable only add to the diagonal; the others couple variables."""

    def __init__(self, rows: Rows) -> None:
        matrix = rows.matrix()
        self.is_coupling = np.diff(matrix.indptr) > 1
        self.coupling = matrix[self.is_coupling]
        self._squares = sparse.csr_array(matrix[~self.is_coupling].power(2).T)

    def diagonal(self, scaling: Floats) -> Floats:
        return self._squares @ scaling[~self.is_coupling]


class Dense:
    """LAPACK on the full matrix."""

    def __init__(self, rows: Rows) -> None:
        self._split = _Split(rows)
        self._factor = np.empty(0)

    def factor(self, scaling: Floats) -> None:
        from scipy.linalg import blas, lapack

        coupling, roots = self._split.coupling, np.sqrt(scaling[self._split.is_coupling])
        normal = np.diag(self._split.diagonal(scaling)).T
        for start in range(0, len(roots), 1024):
            block = coupling[start : start + 1024].toarray() * roots[start : start + 1024, None]
            normal = blas.dsyrk(1.0, block.T, 1.0, normal, overwrite_c=True)
        diagonal = normal.diagonal().copy()
        for shift in 10.0 ** np.arange(-15, 1, 2):
            np.fill_diagonal(normal, diagonal * (1 + shift))
            self._factor, failed = lapack.dpotrf(normal, clean=False)
            if not failed:
                break

    def solve(self, right: Floats, accuracy: float) -> Floats:
        from scipy.linalg import lapack

        return lapack.dpotrs(self._factor, right)[0]


class Augmented:
    """qdldl on [[D, C'], [C, -1/W]], which stays sparse when C has dense rows."""

    def __init__(self, rows: Rows) -> None:
        self._rows, self._split = rows, _Split(rows)
        coupling = self._split.coupling
        blocks = [[sparse.eye_array(rows.columns), coupling.T], [None, sparse.eye_array(coupling.shape[0])]]
        self._upper = sparse.csc_matrix(sparse.block_array(blocks))
        self._upper.sort_indices()
        self._solver: Any = None
        self._scaling = np.empty(0)

    def factor(self, scaling: Floats) -> None:
        import qdldl

        self._scaling = scaling
        inverse = 1 / scaling[self._split.is_coupling]
        diagonal = self._split.diagonal(scaling)
        self._upper.data[self._upper.indptr[1:] - 1] = np.concatenate([diagonal + 1e-13 * np.median(scaling), -inverse])
        if self._solver is None:
            self._solver = qdldl.Solver(self._upper, upper=True)
        else:
            self._solver.update(self._upper, upper=True)

    def solve(self, right: Floats, accuracy: float) -> Floats:
        """qdldl does not pivot and never reports an error, so it only preconditions conjugate gradients."""
        solution, direction, image = np.zeros(len(right)), np.zeros(len(right)), np.empty(len(self._rows))
        padded = np.zeros(self._upper.shape[0])
        previous, energy = 1.0, 0.0
        for _ in range(30):
            padded[: len(right)] = right
            guess = self._solver.solve(padded)[: len(right)]
            size = float(guess @ right)
            if not abs(size) > 1e-6 * accuracy**2 * energy:
                break
            direction = guess + size / previous * direction
            self._rows.times(direction, image)
            step, previous = size / float(image**2 @ self._scaling), size
            solution += step * direction
            right -= step * self._rows.transpose_times(self._scaling * image)
            energy += step * size
        return solution
