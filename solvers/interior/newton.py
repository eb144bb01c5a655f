"""The interior point's linear systems A'WA x = b, each solved by the method that is cheapest for its pattern."""

from typing import Any, Protocol

import numpy as np
import scipy

from fgraph.solvers.interior.frontal import Frontal
from fgraph.solvers.interior.laplacian import SampledLaplacian
from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.interior.skyline import Skyline
from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import inverse


class Factorisation(Protocol):
    def factor(self, scaling: Floats) -> None:
        """Prepare for solves with the diagonal W = `scaling`."""

    def solve(self, right: Floats, accuracy: float) -> Floats:
        """The solution, to at least this relative accuracy in the energy norm. May overwrite `right`."""


def newton_system(rows: Rows, clock: Progress, is_rough: bool = False) -> "NewtonSystem":
    """Choose by estimated nanoseconds per iteration. `is_rough` allows single precision, which a network's
    certificates forgive and a long window's do not."""
    sampled_cost = 230 * len(rows) + 1e5
    if is_rough and rows.is_incidence and (frontal := Frontal(rows, clock)).cost < sampled_cost:
        return NewtonSystem(rows, frontal)
    skyline = Skyline(rows, clock)
    sizes = np.diff(rows.first).astype(float)
    products = float(np.sum(sizes * sizes)) / 2
    skyline_cost = products + 1.5 * skyline.entries + 0.03 * skyline.multiplications()
    if rows.is_incidence:
        return NewtonSystem(rows, skyline if skyline_cost < sampled_cost else SampledLaplacian(rows, clock))
    coupling = int(np.count_nonzero(sizes > 1))
    dense_cost = rows.columns**2 * (0.05 * coupling + 2) + 3 * coupling * rows.columns
    # The augmented system eliminates the cheaper of its two sides, and what is left is at worst dense.
    elimination = min(products, float(np.sum(np.bincount(rows.column) ** 2.0)) / 2)
    fill = min(min(rows.columns, coupling) ** 3, 30 * elimination**1.2)
    augmented_cost = 50 * len(rows.value) + elimination + 0.2 * fill
    # The dense method is the most accurate by far, which is worth some time.
    if dense_cost < min(skyline_cost, augmented_cost, 20 * elimination) + 2e7:
        return Refined(rows, Dense(rows, clock))
    return Refined(rows, skyline if skyline_cost < augmented_cost else Augmented(rows, clock))


def fills_in(rows: Rows) -> bool:
    """Whether a factorisation may take seconds, and far longer than a pass over the rows. The envelope of the
    augmented system in a good order is a cautious estimate."""
    matrix = rows.matrix()[np.diff(rows.first) > 1]
    if min(matrix.shape) < 1500:
        return False
    augmented = scipy.sparse.block_array([[None, matrix], [matrix.T, None]], format="csr")
    rank = inverse(scipy.sparse.csgraph.reverse_cuthill_mckee(augmented, symmetric_mode=True))
    left = rank.copy()
    np.minimum.at(left, np.repeat(np.arange(len(rank)), np.diff(augmented.indptr)), rank[augmented.indices])
    heights = np.cumsum(np.bincount(left, minlength=len(rank)) - 1.0)
    return 0.1 * float(heights @ heights) > max(3e8, 1000 * matrix.nnz)


class Dense:
    """The triangle of a QR factorisation of sqrt(W) A. Near a degenerate optimum, forming A'WA would round its
    small eigenvalues away."""

    def __init__(self, rows: Rows, clock: Progress) -> None:
        matrix, self._clock = rows.matrix(), clock
        self._height = min(max(2 * 10**9 // rows.columns**2, 64), 2048)  # a fraction of a second for each block
        self._is_coupling = np.diff(matrix.indptr) > 1  # a row with one variable only adds to the diagonal
        coupling, self._squares = matrix[self._is_coupling], matrix[~self._is_coupling].power(2).T
        self._blocks = [coupling[start : start + self._height] for start in range(0, coupling.shape[0], self._height)]
        self._triangle = np.empty(0)

    def factor(self, scaling: Floats) -> None:
        roots = np.sqrt(scaling[self._is_coupling])
        triangle = np.diag(np.sqrt(self._squares @ scaling[~self._is_coupling])).T
        panel = min(len(triangle), 16)
        for number, block in enumerate(self._blocks):
            self._clock.spend(0.1 * block.shape[0] * len(triangle) ** 2)
            self._clock.check()
            scaled = block.toarray(order="F")
            scaled *= roots[number * self._height : (number + 1) * self._height, None]
            triangle = scipy.linalg.lapack.dtpqrt(0, panel, triangle, scaled, overwrite_a=1, overwrite_b=1)[0]
        self._triangle = triangle

    def solve(self, right: Floats, accuracy: float) -> Floats:
        return scipy.linalg.lapack.dpotrs(self._triangle, right)[0]


class Augmented:
    """qdldl on [[S'WS, L'], [L, -1/W]], which stays sparse although the rows L are long. The short rows S include
    the objective's, so the first block is definite, as a factorisation without pivoting needs."""

    def __init__(self, rows: Rows, clock: Progress) -> None:
        matrix, self._clock = rows.matrix(), clock
        is_long = np.diff(matrix.indptr) > 2
        self._long, short = np.flatnonzero(is_long), np.flatnonzero(~is_long)
        single, long = matrix[short].tocoo(), matrix[self._long].tocoo()
        pair = np.flatnonzero(np.diff(single.row) == 0)
        extra = rows.columns + np.arange(len(self._long))
        # Each term of the upper triangle: its row, its column, a coefficient, and a place in (W, 1/W, 1).
        terms = [
            (single.col, single.col, single.data**2, short[single.row]),
            (
                single.col[pair],
                single.col[pair + 1],
                single.data[pair] * single.data[pair + 1],
                short[single.row[pair]],
            ),
            (extra, extra, -np.ones(len(extra)), len(rows) + np.arange(len(extra))),
            (long.col, extra[long.row], long.data, np.full(long.nnz, len(rows) + len(extra))),
        ]
        row, column, coefficient, source = map(np.concatenate, zip(*terms, strict=True))
        size = rows.columns + len(extra)
        cells, cell = np.unique(column.astype(np.int64) * size + row, return_inverse=True)
        self._assembly = scipy.sparse.csr_array((coefficient, (cell, source)), (len(cells), len(rows) + len(extra) + 1))
        self._upper = scipy.sparse.csc_matrix((np.ones(len(cells)), (cells % size, cells // size)), (size, size))
        self._solver: Any = None

    def factor(self, scaling: Floats) -> None:
        import qdldl

        self._upper.data = self._assembly @ np.concatenate([scaling, 1 / scaling[self._long], [1.0]])
        self._upper.data[self._upper.indptr[1:] - 1] *= 1 + 1e-15  # so that rounding leaves no pivot at zero
        if self._solver is None:
            self._solver = self._clock.outwait(lambda: qdldl.Solver(self._upper, upper=True))
        else:
            self._clock.outwait(lambda: self._solver.update(self._upper, upper=True))

    def solve(self, right: Floats, accuracy: float) -> Floats:
        return self._solver.solve(np.pad(right, (0, self._upper.shape[0] - len(right))))[: len(right)]


class NewtonSystem:
    def __init__(self, rows: Rows, inner: Factorisation) -> None:
        self._rows, self._inner = rows, inner
        self._scaling = np.empty(0)

    def factor(self, scaling: Floats) -> None:
        self._scaling = scaling
        self._inner.factor(scaling)

    def retreat(self, clock: Progress) -> bool:
        """After the envelope has lost a pivot to rounding, change to a slower factorisation that cannot."""
        if not isinstance(self._inner, Skyline):
            return False
        self._inner = (SampledLaplacian if self._rows.is_incidence else Augmented)(self._rows, clock)
        return True

    def step(self, target: Floats, accuracy: float, ds: Floats) -> None:
        """Set ds = Ax, where A'WAx = A'target."""
        self._rows.times(self._inner.solve(self._rows.transpose_times(target), accuracy), ds)


class Refined(NewtonSystem):
    """Refinement by conjugate gradients, because qdldl never reports an error and degenerate programs lose all their
    digits in a few directions near the optimum. Corrections add to ds, not to x, where they would round away."""

    @np.errstate(all="ignore")  # the interior point stops at a direction that is not finite
    def step(self, target: Floats, accuracy: float, ds: Floats) -> None:
        super().step(target, accuracy, ds)
        enough, least, idle = 1e-4 * accuracy**2 * np.abs(target).mean(), np.inf, 0
        trial = ds.copy()
        direction = pull = np.zeros(len(ds))
        for _ in range(12):
            residual = self._rows.transpose_times(target - self._scaling * trial)
            worst = np.abs(residual).max()
            if worst < least:
                ds[:] = trial
            least, idle = (worst, 0) if worst < least / 2 else (min(least, worst), idle + 1)
            if not enough < worst or idle == 3:
                break
            solution, correction = self._inner.solve(residual.copy(), accuracy), np.empty(len(ds))
            self._rows.times(solution, correction)
            direction = correction - np.sum(correction * pull) * direction
            pull = self._scaling * direction / (curvature := np.sum(self._scaling * direction**2))
            trial += np.sum(solution * residual) / curvature * direction
