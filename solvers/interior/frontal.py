"""Elimination in a graph Laplacian whose front is narrow, however long some of its edges are.

The front is the nodes that an eliminated node has touched. Each has a seat, and a small dense matrix holds the weights
between the seats. Seat 0 is the ground. Nodes leave in blocks of four, so that one pass over the matrix serves four.

A pivot is the sum of its row, as in the method of Grassmann, Taksar and Heyman. Nothing is subtracted, so single
precision suffices: the factor is exactly that of a Laplacian whose weights differ by parts in a million.
"""

import math
from typing import Any

import numpy as np

from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.kernel import Bools, Floats, Ints, inline_kernel, lean_kernel, vector_kernel
from fgraph.solvers.lanes import Lanes, aligned_zeros, flushed, load, load_doubled, more, store, summed, times, without
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists

MAX_SEATS = 1024
HEAVIEST, NEGLIGIBLE = 1e30, 1e-8  # weights are scaled into 1..HEAVIEST, and fill is dropped before it is denormal
ASSEMBLED, UNINTERRUPTED = 16, 16384  # blocks

Four = tuple[int, int, int, int]


class Frontal:
    """`cost` estimates the nanoseconds per iteration. It is infinite if the front does not fit."""

    def __init__(self, rows: Rows, clock: Progress) -> None:
        self._clock, blocks = clock, (rows.columns + 3) // 4
        low, high = rows.ends(ground=4 * blocks)
        by_block = Lists.grouping(low >> 2, blocks + 1)
        self._first, self._edges = by_block.offsets.view(np.uint32), by_block.members.view(np.uint32)
        self._seat, self._taken = np.zeros(4 * blocks + 1, np.uint32), np.zeros(blocks, np.int32)
        self._offset, self._cell = np.zeros(blocks + 1, np.int64), np.empty(len(rows), np.uint32)
        plan = self._seat, self._taken, self._offset, self._cell
        self.cost = _seat_nodes(self._first, self._edges, low, high, np.zeros(MAX_SEATS + 1, bool), *plan)
        self._lower, self._scale = np.empty(0, np.float32), 1.0

    def factor(self, scaling: Floats) -> None:
        if not len(self._lower):
            seats = (int(self._taken.max()) + 15) & -16
            self._lower = aligned_zeros(self._offset[-1], np.float32)
            self._front, self._held = aligned_zeros(seats * seats, np.float32), aligned_zeros(seats, np.float64)
            self._inverse, self._padded = np.zeros((2, 4 * len(self._taken)))
        self._scale = HEAVIEST / float(scaling.max())
        if not self._scale * scaling.min() >= 1:
            self._scale = math.nan  # so is the solution, at which the caller gives up
            return
        for start in range(0, len(self._taken), UNINTERRUPTED):
            self._clock.check()
            _eliminate(
                start, min(start + UNINTERRUPTED, len(self._taken)), self._first, self._edges, self._cell, scaling,
                self._scale, self._seat, self._taken, self._offset, len(self._held), self._front, self._lower,
                self._inverse,
            )  # fmt: skip

    def solve(self, right: Floats, accuracy: float) -> Floats:
        np.multiply(right, self._scale, out=self._padded[: len(right)])
        _substitute(self._seat, self._offset, self._lower, self._inverse, self._held, self._padded)
        return self._padded[: len(right)]


@lean_kernel
def _seat_nodes(
    first: Ints, edges: Ints, low: Ints, high: Ints, is_taken: Bools, seat: Ints, taken: Ints, offset: Ints, cell: Ints
) -> float:
    """Give each node the lowest free seat. Block b's four rows span the seats below taken[b], rounded up to whole
    lanes, from offset[b] on. cell[i] is the place of edges[i] among them."""
    is_taken[0], top, free, cost = True, 1, 1, 0.0
    for block in range(len(taken)):
        begin, end = np.int64(first[block]), np.int64(first[block + 1])
        for i in range(begin - 4, end):
            node = np.int64(high[edges[i]]) if i >= begin else 4 * block + begin - i - 1
            if seat[node] == 0 and node < len(seat) - 1:
                while is_taken[free]:
                    free += 1
                if free == MAX_SEATS or offset[block] > 2**31:
                    return np.inf
                seat[node], is_taken[free], top = free, True, max(top, free + 1)
        width = (top + 15) & -16
        taken[block], offset[block + 1] = top, offset[block] + 4 * width
        cost += 150 + 3 * width + 0.05 * width * top
        for i in range(begin, end):
            cell[i] = offset[block] + (low[edges[i]] & 3) * width + seat[high[edges[i]]]
        for left in seat[4 * block : 4 * block + 4]:
            is_taken[left], free = False, min(free, int(left))
        while not is_taken[top - 1]:
            top -= 1
    return cost


@inline_kernel
def _block(seat: Ints, offset: Ints, block: int) -> tuple[int, Four, Four]:
    """Its width, its nodes' seats and where their rows start."""
    at, node = offset[block], np.uint64(4 * block)
    width = (offset[block + 1] - at) >> 2
    seats = seat[node], seat[node + np.uint64(1)], seat[node + np.uint64(2)], seat[node + np.uint64(3)]
    return width, seats, (at, at + width, at + 2 * width, at + 3 * width)


@inline_kernel
def _at(lower: Lanes, row: int, seat: int) -> float:
    return lower[np.uint64(row + seat)]


@inline_kernel
def _pivot(k: np.int64, earlier: tuple[Any, ...], shared: tuple[Any, ...]) -> Any:
    """Complete the block's row k with what the front and the earlier rows add to it, and invert its sum.
    The next row waits only for the quick inverse in single precision, which is returned."""
    width, seats, rows, height, front, lower, inverse = shared
    rough, exact = load(front, 0), load_doubled(front, 0)
    for c in range(0, width, 16):
        at = rows[k] + c
        weights = more(load(lower, at), load(front, c * height + 16 * seats[k]), 1.0)
        for m in range(k):
            weights = more(weights, load(lower, rows[m] + c), earlier[m] * _at(lower, rows[m], seats[k]))
            weights = without(weights, seats[m] - c)
        weights = without(weights, seats[k] - c)
        store(lower, at, flushed(weights, NEGLIGIBLE))
        rough = more(rough, weights, 1.0)
        exact = more(more(exact, load_doubled(lower, at), 1.0), load_doubled(lower, at + 8), 1.0)
    inverse[k] = 1 / summed(exact) if summed(exact) > 0 else 0.0  # padding has no pivot
    return np.float32(1) / (summed(rough) + np.float32(NEGLIGIBLE))


@lean_kernel
def _eliminate(
    start: int, stop: int, first: Ints, edges: Ints, cell: Ints, scaling: Floats, scale: float,
    seat: Ints, taken: Ints, offset: Ints, height: int, front: Lanes, lower: Lanes, inverse: Floats,
) -> None:  # fmt: skip
    """Write each node's weights to later nodes into `lower`, and the reciprocal of their sum into `inverse`.
    The weights from seat i to the seats c..c+15 are at front[c * height + 16 i], and those from the ground stay 0."""
    nothing, none = load(front, 0), np.float32(0)
    for block in range(start, stop):
        if block % ASSEMBLED == 0:
            end = min(block + ASSEMBLED, stop)
            for at in range(offset[block], offset[end], 16):
                store(lower, at, nothing)
            for i in range(first[block], first[end]):
                lower[cell[i]] += np.float32(scale * scaling[edges[i]])
        width, seats, rows = _block(seat, offset, block)
        shared = width, seats, rows, height, front, lower, inverse[4 * block :]
        # numba would compile `_pivot` anew for each literal.
        i0 = _pivot(np.int64(0), (none, none, none), shared)
        i1 = _pivot(np.int64(1), (i0, none, none), shared)
        i2 = _pivot(np.int64(2), (i0, i1, none), shared)
        i3 = _pivot(np.int64(3), (i0, i1, i2), shared)
        (s0, s1, s2, s3), (r0, r1, r2, r3) = seats, rows
        for c in range(0, width, 16):
            p, q = times(load(lower, r0 + c), i0), times(load(lower, r1 + c), i1)
            u, v = times(load(lower, r2 + c), i2), times(load(lower, r3 + c), i3)
            for other in range(1, taken[block]):
                at = c * height + 16 * other
                weights = more(more(load(front, at), p, _at(lower, r0, other)), q, _at(lower, r1, other))
                weights = more(more(weights, u, _at(lower, r2, other)), v, _at(lower, r3, other))
                store(front, at, without(without(without(without(weights, s0 - c), s1 - c), s2 - c), s3 - c))
            for left in seats:
                store(front, c * height + 16 * left, nothing)


@vector_kernel
def _substitute(seat: Ints, offset: Ints, lower: Lanes, inverse: Floats, held: Floats, x: Floats) -> None:
    """`held` is by seat: on the way out the current that has reached a node, and on the way back its potential."""
    for i in range(len(held)):
        held[i] = 0.0
    no_sum = load(held, 0)
    for block in range(len(offset) - 1):
        width, (s0, s1, s2, s3), (r0, r1, r2, r3) = _block(seat, offset, block)
        own, scale = x[4 * block :], inverse[4 * block :]
        own[0] = p = scale[0] * (own[0] + held[s0])
        own[1] = q = scale[1] * (own[1] + held[s1] + _at(lower, r0, s1) * p)
        own[2] = u = scale[2] * (own[2] + held[s2] + _at(lower, r0, s2) * p + _at(lower, r1, s2) * q)
        own[3] = v = scale[3] * (
            own[3] + held[s3] + _at(lower, r0, s3) * p + _at(lower, r1, s3) * q + _at(lower, r2, s3) * u
        )
        for c in range(0, width, 8):
            sums = more(more(load(held, c), load_doubled(lower, r0 + c), p), load_doubled(lower, r1 + c), q)
            store(held, c, more(more(sums, load_doubled(lower, r2 + c), u), load_doubled(lower, r3 + c), v))
        held[s0] = held[s1] = held[s2] = held[s3] = 0.0
    held[0] = 0.0
    for block in range(len(offset) - 2, -1, -1):
        width, (s0, s1, s2, s3), (r0, r1, r2, r3) = _block(seat, offset, block)
        own, scale = x[4 * block :], inverse[4 * block :]
        held[s0] = held[s1] = held[s2] = held[s3] = 0.0
        t0 = t1 = t2 = t3 = no_sum
        for c in range(0, width, 8):
            known = load(held, c)
            t0, t1 = more(t0, known, load_doubled(lower, r0 + c)), more(t1, known, load_doubled(lower, r1 + c))
            t2, t3 = more(t2, known, load_doubled(lower, r2 + c)), more(t3, known, load_doubled(lower, r3 + c))
        held[s3] = own[3] = v = own[3] + scale[3] * summed(t3)
        held[s2] = own[2] = u = own[2] + scale[2] * (summed(t2) + _at(lower, r2, s3) * v)
        held[s1] = own[1] = q = own[1] + scale[1] * (summed(t1) + _at(lower, r1, s3) * v + _at(lower, r1, s2) * u)
        held[s0] = own[0] = own[0] + scale[0] * (
            summed(t0) + _at(lower, r0, s3) * v + _at(lower, r0, s2) * u + _at(lower, r0, s1) * q
        )
