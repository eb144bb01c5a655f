"""A sparse matrix by rows, with products that cost no more than their arithmetic on small or large input."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from fgraph.solvers.kernel import Floats, Ints, lean_kernel


@dataclass(frozen=True)
class Rows:
    """Compressed rows with increasing columns. Indices are unsigned, which spares numba a test per access.

    In an incidence matrix every row is a difference of two variables, or one variable, or empty.
    """

    first: Ints
    column: Ints
    value: Floats
    columns: int
    is_incidence: bool

    @staticmethod
    def of(matrix: Any) -> "Rows":
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        indices = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
        sizes, values = np.diff(matrix.indptr), matrix.data.astype(float)
        pairs = matrix.indptr[:-1][sizes == 2]
        is_incidence = (sizes <= 2).all() and (np.abs(values) == 1).all() and (values[pairs] != values[pairs + 1]).all()
        return Rows(*indices, values, matrix.shape[1], bool(is_incidence))

    @staticmethod
    def differences(minus: Ints, plus: Ints, columns: int) -> "Rows":
        """Row i is z[plus[i]] - z[minus[i]]. An index outside the columns stands for a constant."""
        first = np.zeros(len(plus) + 1, np.uint32)
        column, value = np.empty(2 * len(plus), np.uint32), np.empty(2 * len(plus))
        _differences(
            minus.astype(np.int32, copy=False), plus.astype(np.int32, copy=False), columns, first, column, value
        )
        return Rows(first, column[: first[-1]], value[: first[-1]], columns, True)

    def __len__(self) -> int:
        return len(self.first) - 1

    def matrix(self) -> "scipy.sparse.csr_array":
        entries = self.value, self.column.astype(np.int32), self.first.astype(np.int32)
        return scipy.sparse.csr_array(entries, shape=(len(self), self.columns))

    def ends(self, ground: int) -> tuple[Ints, Ints]:
        """Rows of at most two entries as edges: their lower and higher columns, or `ground` for a missing one."""
        low, high = np.full((2, len(self)), ground, np.uint32)
        _ends(self.first, self.column, low, high)
        return low, high

    def times(self, vector: Floats, out: Floats) -> None:
        _times(self.first, self.column, self.value, vector, out)

    def transpose_times(self, vector: Floats) -> Floats:
        out = np.zeros(self.columns)
        _transpose_times(self.first, self.column, self.value, vector, out)
        return out


@lean_kernel
def _differences(minus: Ints, plus: Ints, columns: int, first: Ints, column: Ints, value: Floats) -> None:
    entry = 0
    for row in range(len(plus)):
        low, high = min(minus[row], plus[row]), max(minus[row], plus[row])
        rising = 1.0 if plus[row] == high else -1.0
        for index, sign in ((low, -rising), (high, rising)):
            if 0 <= index < columns:
                column[entry], value[entry] = index, sign
                entry += 1
        first[row + 1] = entry


@lean_kernel
def _ends(first: Ints, column: Ints, low: Ints, high: Ints) -> None:
    for row in range(len(low)):
        if first[row + 1] > first[row]:
            low[row] = column[first[row]]
        if first[row + 1] > first[row] + 1:
            high[row] = column[first[row] + 1]


@lean_kernel
def _times(first: Ints, column: Ints, value: Floats, vector: Floats, out: Floats) -> None:
    for row in range(len(out)):
        start, stop = first[row], first[row + 1]
        if stop - start == 2:  # most rows of a network
            out[row] = value[start] * vector[column[start]] + value[start + 1] * vector[column[start + 1]]
            continue
        total = 0.0
        for entry in range(start, stop):
            total += value[entry] * vector[column[entry]]
        out[row] = total


@lean_kernel
def _transpose_times(first: Ints, column: Ints, value: Floats, vector: Floats, out: Floats) -> None:
    for row in range(len(vector)):
        start, stop = first[row], first[row + 1]
        if stop - start == 2:
            out[column[start]] += value[start] * vector[row]
            out[column[start + 1]] += value[start + 1] * vector[row]
            continue
        for entry in range(start, stop):
            out[column[entry]] += value[entry] * vector[row]
