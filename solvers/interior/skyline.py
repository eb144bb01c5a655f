"""Cholesky factorisation of A'WA within its envelope, which timelines and windows would fill anyway.

Rows are grouped in panels of eight. A panel is dense from its first entry to the diagonal and is stored column by
column, so it needs no indices and every step works on eight rows at once. Entry (i, j) of the lower triangle is
lower[base[i // 8] + 8 j + i % 8].
"""

import numpy as np

from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.lanes import aligned_zeros, load, more, store, summed, times
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists

PIVOT_FLOOR = 1e-15  # relative to the diagonal; anything smaller is rounding error
CACHED_ENTRIES = 50_000  # assembled at a time, so that they are factorised before they leave the cache


class Skyline:
    def __init__(self, rows: Rows, clock: Progress) -> None:
        self._rows, self._clock = rows, clock
        self._left = np.arange(0, rows.columns, 8)
        stop = self._left + 8
        _leftmost(rows.first, rows.column, self._left)
        self._base = 8 * (np.cumsum(stop - self._left) - stop)
        self.entries = int(self._base[-1] + 8 * stop[-1])
        self._lower = np.empty(0)
        self._chunk = 1 + CACHED_ENTRIES * len(self._left) // self.entries
        self._inverse, self._padded = np.zeros((2, stop[-1]))

    def multiplications(self) -> float:
        """The cost of one factorisation: half the square of each column's height."""
        heights = 8 * np.cumsum(np.bincount(self._left // 8, minlength=len(self._left)) - 1.0)
        return 4 * float(np.sum(heights * heights))

    def factor(self, scaling: Floats) -> None:
        rows = self._rows
        if not len(self._lower):
            self._lower = aligned_zeros(self.entries, np.float64)
            self._by_column = Lists.grouping(rows.column, rows.columns)
            self._row = np.repeat(np.arange(len(rows), dtype=np.uint32), np.diff(rows.first))[self._by_column.members]
        entries = self._by_column.members.view(np.uint32), self._by_column.offsets.view(np.uint32), self._row
        for start in range(0, len(self._left), self._chunk):
            self._clock.check()
            panels = start, min(start + self._chunk, len(self._left))
            _assemble(
                *panels, *entries, rows.first, rows.column, rows.value, scaling, self._left, self._base, self._lower
            )
            _factorise(*panels, self._left, self._base, self._lower, self._inverse)

    def solve(self, right: Floats, accuracy: float) -> Floats:
        self._padded[: len(right)] = right
        _substitute(self._left, self._base, self._lower, self._inverse, self._padded)
        return self._padded[: len(right)]


@kernel
def _leftmost(first: Ints, column: Ints, left: Ints) -> None:
    for row in range(len(first) - 1):
        for entry in range(first[row], first[row + 1]):
            left[column[entry] >> 3] = min(left[column[entry] >> 3], column[first[row]] >> 3 << 3)


@kernel
def _assemble(
    start: int, stop: int, entries: Ints, first_entry: Ints, row_of: Ints, first: Ints, column: Ints, value: Floats,
    scaling: Floats, left: Ints, base: Ints, lower: Floats,
) -> None:  # fmt: skip
    """Fill the panels start..stop-1. `entries` lists A's entries column by column, and `row_of` their rows."""
    for at in range(base[start] + 8 * left[start], base[stop - 1] + 64 * stop):
        lower[np.uint64(at)] = 0.0
    for i in range(8 * start, min(8 * stop, len(first_entry) - 1)):
        origin, diagonal = base[i >> 3] + (i & 7), 0.0
        for listed in range(first_entry[i], first_entry[i + 1]):
            entry, row = entries[listed], row_of[listed]
            weight = scaling[row] * value[entry]
            diagonal += weight * value[entry]
            for other in range(first[row], entry):
                lower[np.uint64(origin + 8 * np.int64(column[other]))] += weight * value[other]
        lower[np.uint64(origin + 8 * i)] = diagonal


@kernel
def _factorise(start: int, stop: int, left: Ints, base: Ints, lower: Floats, inverse: Floats) -> None:
    """In place: L of LL'. The diagonal's reciprocals go to `inverse`, and what lies above it is never read."""
    for panel in range(start, stop):
        own = base[panel]
        for i in range(8 * panel, 8 * panel + 8):
            inverse[i] = PIVOT_FLOOR * lower[own + 8 * i + (i & 7)]
        for above in range(left[panel] >> 3, panel + 1):
            other, tile = base[above], own + 64 * above
            a, b, c, d = load(lower, tile), load(lower, tile + 8), load(lower, tile + 16), load(lower, tile + 24)
            e, f, g, h = load(lower, tile + 32), load(lower, tile + 40), load(lower, tile + 48), load(lower, tile + 56)
            for k in range(max(left[panel], left[above]), 8 * above):
                rows, at = load(lower, own + 8 * k), np.uint64(other + 8 * k)
                a, b = more(a, rows, -lower[at]), more(b, rows, -lower[at + np.uint64(1)])
                c, d = more(c, rows, -lower[at + np.uint64(2)]), more(d, rows, -lower[at + np.uint64(3)])
                e, f = more(e, rows, -lower[at + np.uint64(4)]), more(f, rows, -lower[at + np.uint64(5)])
                g, h = more(g, rows, -lower[at + np.uint64(6)]), more(h, rows, -lower[at + np.uint64(7)])
            corner = other + 64 * above
            for lane, column in enumerate((a, b, c, d, e, f, g, h)):
                for earlier in range(lane):
                    column = more(
                        column, load(lower, tile + 8 * earlier), -lower[np.uint64(corner + 8 * earlier + lane)]
                    )
                j = np.uint64(8 * above + lane)
                if above == panel:
                    store(lower, tile + 8 * lane, column)
                    pivot = max(lower[np.uint64(tile + 9 * lane)], inverse[j])
                    inverse[j] = 1 / np.sqrt(pivot) if pivot > 0 else 0.0  # padding has no pivot
                store(lower, tile + 8 * lane, times(column, inverse[j]))


@kernel
def _substitute(left: Ints, base: Ints, lower: Floats, inverse: Floats, x: Floats) -> None:
    for panel in range(len(left)):
        own, top = base[panel], 8 * panel
        rows = load(x, top)
        for column in range(left[panel], top):
            rows = more(rows, load(lower, own + 8 * column), -x[np.uint64(column)])
        store(x, top, rows)
        for lane in range(8):
            k = np.uint64(top + lane)
            x[k] *= inverse[k]
            for below in range(lane + 1, 8):
                x[np.uint64(top + below)] -= lower[np.uint64(own + 8 * (top + lane) + below)] * x[k]
    for panel in range(len(left) - 1, -1, -1):
        own, top = base[panel], 8 * panel
        for lane in range(7, -1, -1):
            k = np.uint64(top + lane)
            x[k] *= inverse[k]
            for above in range(lane):
                x[np.uint64(top + above)] -= lower[np.uint64(own + 8 * (top + above) + lane)] * x[k]
        rows = load(x, top)
        for column in range(top - 1, left[panel] - 1, -1):
            x[np.uint64(column)] -= summed(times(rows, load(lower, own + 8 * column)))
