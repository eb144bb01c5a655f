"""The interior point's linear systems A'WA x = b, each solved by the method that is cheapest for its pattern."""

from typing import Any, Protocol

import numpy as np
import scipy

from fgraph.solvers.kernel import Floats
from fgraph.solvers.laplacian import SampledLaplacian, is_incidence
from fgraph.solvers.rows import Rows
from fgraph.solvers.skyline import Skyline


class Factorisation(Protocol):
    def factor(self, scaling: Floats) -> None:
        """Prepare for solves with the diagonal W = `scaling`."""

    def solve(self, right: Floats, accuracy: float) -> Floats:
        """The solution, to at least this relative accuracy in the energy norm. May overwrite `right`."""


def newton_system(rows: Rows) -> "NewtonSystem":
    """Choose by estimated nanoseconds per iteration."""
    skyline = Skyline(rows)
    sizes = np.diff(rows.first).astype(float)
    products = float(np.sum(sizes * sizes)) / 2
    skyline_cost = products + 1.5 * skyline.entries + 0.03 * skyline.multiplications()
    if is_incidence(rows):
        return NewtonSystem(rows, skyline if skyline_cost < 230 * len(rows) + 1e5 else SampledLaplacian(rows))
    coupling = int(np.count_nonzero(sizes > 1))
    dense_cost = rows.columns**2 * (0.05 * coupling + 2) + 3 * coupling * rows.columns
    # The augmented system eliminates the cheaper of its two sides, and what is left is at worst dense.
    elimination = min(products, float(np.sum(np.bincount(rows.column) ** 2.0)) / 2)
    fill = min(min(rows.columns, coupling) ** 3, 30 * elimination**1.2)
    augmented_cost = 50 * len(rows.value) + elimination + 0.2 * fill
    # The dense method is the most accurate by far, which is worth some time.
    if dense_cost < min(skyline_cost, augmented_cost, 20 * elimination) + 2e7:
        return Refined(rows, Dense(rows))
    return Refined(rows, skyline if skyline_cost < augmented_cost else Augmented(rows))


class _Split:
    """Rows with one variable only add to the diagonal; the others couple variables."""

    def __init__(self, rows: Rows) -> None:
        matrix = rows.matrix()
        self.is_coupling = np.diff(matrix.indptr) > 1
        self.coupling = matrix[self.is_coupling]
        self._squares = scipy.sparse.csr_array(matrix[~self.is_coupling].power(2).T)

    def diagonal(self, scaling: Floats) -> Floats:
        return self._squares @ scaling[~self.is_coupling]


class Dense:
    """The triangle of a QR factorisation of sqrt(W) A. Near a degenerate optimum, forming A'WA would round its
    small eigenvalues away."""

    BLOCK = 2048

    def __init__(self, rows: Rows) -> None:
        self._split = _Split(rows)
        self._triangle = np.empty(0)
        coupling = self._split.coupling
        self._blocks = [coupling[start : start + self.BLOCK] for start in range(0, coupling.shape[0], self.BLOCK)]

    def factor(self, scaling: Floats) -> None:
        from scipy.linalg import lapack

        roots = np.sqrt(scaling[self._split.is_coupling])
        triangle = np.diag(np.sqrt(self._split.diagonal(scaling))).T
        for number, block in enumerate(self._blocks):
            scaled = block.toarray(order="F")
            scaled *= roots[number * self.BLOCK : (number + 1) * self.BLOCK, None]
            triangle = lapack.dtpqrt(0, min(len(triangle), 16), triangle, scaled, overwrite_a=1, overwrite_b=1)[0]
        self._triangle = triangle

    def solve(self, right: Floats, accuracy: float) -> Floats:
        from scipy.linalg import lapack

        return lapack.dpotrs(self._triangle, right)[0]


class Augmented:
    """qdldl on [[D, C'], [C, -1/W]], which stays sparse when C has dense rows."""

    def __init__(self, rows: Rows) -> None:
        self._split = _Split(rows)
        coupling = self._split.coupling
        blocks = [[scipy.sparse.eye_array(rows.columns), coupling.T], [None, scipy.sparse.eye_array(coupling.shape[0])]]
        self._upper = scipy.sparse.csc_matrix(scipy.sparse.block_array(blocks))
        self._upper.sort_indices()
        self._solver: Any = None

    def factor(self, scaling: Floats) -> None:
        import qdldl

        inverse = 1 / scaling[self._split.is_coupling]
        diagonal = self._split.diagonal(scaling)
        self._upper.data[self._upper.indptr[1:] - 1] = np.concatenate([diagonal + 1e-13 * np.median(scaling), -inverse])
        if self._solver is None:
            self._solver = qdldl.Solver(self._upper, upper=True)
        else:
            self._solver.update(self._upper, upper=True)

    def solve(self, right: Floats, accuracy: float) -> Floats:
        return self._solver.solve(np.pad(right, (0, self._upper.shape[0] - len(right))))[: len(right)]


class NewtonSystem:
    def __init__(self, rows: Rows, inner: Factorisation) -> None:
        self._rows, self._inner = rows, inner
        self._scaling = np.empty(0)

    def factor(self, scaling: Floats) -> None:
        self._scaling = scaling
        self._inner.factor(scaling)

    def step(self, target: Floats, accuracy: float, ds: Floats) -> None:
        """Set ds = Ax, where A'WAx = A'target."""
        self._rows.times(self._inner.solve(self._rows.transpose_times(target), accuracy), ds)


class Refined(NewtonSystem):
    """Conjugate gradients around a factorisation, because qdldl never reports an error and degenerate programs
    lose most of their digits near the optimum. Corrections add to ds, not to x, where they would round away."""

    @np.errstate(all="ignore")  # the interior point stops at a direction that is not finite
    def step(self, target: Floats, accuracy: float, ds: Floats) -> None:
        ds.fill(0.0)
        direction, image = np.zeros(self._rows.columns), np.empty(len(ds))
        previous, energy = 1.0, 0.0
        for _ in range(20):
            residual = self._rows.transpose_times(target - self._scaling * ds)
            guess = self._inner.solve(residual.copy(), accuracy)
            size = (guess * residual).sum()
            if not abs(size) > 1e-3 * accuracy**4 * energy:
                break
            direction = guess + size / previous * direction
            self._rows.times(direction, image)
            length, previous = (direction * residual).sum() / (image * image * self._scaling).sum(), size
            ds += length * image
            energy += length * size
