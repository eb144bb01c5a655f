"""Cholesky factorisation of A'WA within its envelope: each row is dense from its first entry to the diagonal.

Timelines and windows fill that envelope anyway, and dense rows need no indices.
"""

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel, vector_kernel
from fgraph.solvers.rows import Rows

PIVOT_FLOOR = 1e-15  # relative to the diagonal; anything smaller is rounding error


class Skyline:
    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._left = np.arange(rows.columns)
        _leftmost(rows.first, rows.column, self._left)
        self._base = np.cumsum(np.arange(rows.columns) - self._left + 1) - 1 - np.arange(rows.columns)
        self.entries = int(self._base[-1]) + rows.columns
        self._factor = np.empty(0)

    def multiplications(self) -> float:
        """The cost of one factorisation: half the square of each column's height."""
        heights = np.cumsum(np.bincount(self._left, minlength=len(self._left)) - 1.0)
        return float(np.sum(heights * heights)) / 2

    def factor(self, scaling: Floats) -> None:
        if not len(self._factor):
            self._factor = np.empty(self.entries)
        self._factor.fill(0.0)
        _assemble(self._rows.first, self._rows.column, self._rows.value, scaling, self._base, self._factor)
        _factorise(self._left, self._base, self._factor)

    def solve(self, right: Floats, accuracy: float) -> Floats:
        _substitute(self._left, self._base, self._factor, right)
        return right


@kernel
def _leftmost(first: Ints, column: Ints, left: Ints) -> None:
    for row in range(len(first) - 1):
        for entry in range(first[row], first[row + 1]):
            left[column[entry]] = min(left[column[entry]], column[first[row]])


@kernel
def _assemble(first: Ints, column: Ints, value: Floats, scaling: Floats, base: Ints, lower: Floats) -> None:
    """Entry (i, j) of the lower triangle is lower[base[i] + j]."""
    for row in range(len(scaling)):
        start, stop = first[row], first[row + 1]
        if stop - start == 2:  # most rows of a network
            j, i, a, b = column[start], column[start + 1], value[start], value[start + 1]
            lower[np.uint64(base[j] + j)] += scaling[row] * a * a
            lower[np.uint64(base[i] + j)] += scaling[row] * a * b
            lower[np.uint64(base[i] + i)] += scaling[row] * b * b
            continue
        for entry in range(start, stop):
            origin, weight = base[column[entry]], scaling[row] * value[entry]
            for other in range(start, entry + 1):
                lower[np.uint64(origin + column[np.uint64(other)])] += weight * value[np.uint64(other)]


@vector_kernel
def _dot(a: Floats, a_start: int, b: Floats, b_start: int, length: int) -> float:
    total = 0.0
    for k in range(length):
        total += a[np.uint64(a_start + k)] * b[np.uint64(b_start + k)]
    return total


@vector_kernel
def _factorise(left: Ints, base: Ints, lower: Floats) -> None:
    """In place: the unit triangle L of LDL', with 1 / D on the diagonal."""
    for i in range(len(left)):
        row, start = base[i], left[i]
        for j in range(start + 1, i):
            shared = max(start, left[j])
            lower[row + j] -= _dot(lower, row + shared, lower, base[j] + shared, j - shared)
        pivot = lower[row + i]
        for j in range(start, i):
            entry = lower[np.uint64(row + j)]
            scaled = entry * lower[np.uint64(base[np.uint64(j)] + j)]
            lower[np.uint64(row + j)] = scaled
            pivot -= scaled * entry
        lower[row + i] = 1 / max(pivot, PIVOT_FLOOR * lower[row + i])


@vector_kernel
def _substitute(left: Ints, base: Ints, lower: Floats, x: Floats) -> None:
    for i in range(len(x)):
        x[i] -= _dot(lower, base[i] + left[i], x, left[i], i - left[i])
    for i in range(len(x)):
        x[i] *= lower[base[i] + i]
    for i in range(len(x) - 1, -1, -1):
        row, solved = base[i], x[i]
        for j in range(left[i], i):
            x[np.uint64(j)] -= lower[np.uint64(row + j)] * solved
