"""Nearly linear-time solves in a graph Laplacian whose exact factor would fill in.

Eliminating a node joins its neighbours in a clique. Following Kyng and Sachdeva, the clique is replaced by a
random tree with the same expectation, which gives a sparse factor that is close to the true one, and conjugate
gradients remove the difference. Nothing is subtracted, so weights of very different sizes do no harm.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.kernel import Floats, Ints, kernel, vector_kernel
from fgraph.solvers.progress import Progress

MAX_STEPS = 200


class SampledLaplacian:
    """Node `columns` is the ground: the other end of every row with one variable."""

    def __init__(self, rows: Rows, clock: Progress) -> None:
        self._clock = clock
        nodes, (one, other) = rows.columns, rows.ends(ground=rows.columns)
        # Low degrees first, shuffled enough that no chain is eliminated from one end.
        noise = np.random.default_rng(0).random(nodes)
        level = np.log2(np.bincount(rows.column, minlength=nodes) + 1.0) + noise
        self._order = np.argsort((16 * level).astype(np.int16), kind="stable")
        rank = np.full(nodes + 1, nodes, np.uint32)
        rank[self._order] = np.arange(nodes)
        self._low: Ints
        self._high: Ints
        self._low, self._high = np.minimum(rank[one], rank[other]), np.maximum(rank[one], rank[other])
        self._first = np.zeros(nodes + 1, np.uint32)
        self._inverse_degree = np.zeros(nodes + 1)
        self._neighbour, self._share = np.empty(2 * len(rows), np.uint32), np.empty(2 * len(rows))
        self._scaling: Floats = np.empty(0)

    def factor(self, scaling: Floats) -> None:
        self._scaling = scaling
        while not self._patiently(lambda: _eliminate(self._low, self._high.copy(), scaling.copy(), *self._parts())):
            room = 2 * len(self._share)
            self._neighbour, self._share = np.empty(room, np.uint32), np.empty(room)

    def _patiently(self, step: Callable[[], Any]) -> Any:
        return step() if len(self._low) < 500_000 else self._clock.outwait(step)

    def _parts(self) -> tuple[Ints, Ints, Floats, Floats]:
        return self._first, self._neighbour, self._share, self._inverse_degree

    def solve(self, right: Floats, accuracy: float) -> Floats:
        work = np.zeros((5, len(right) + 1))
        work[0, :-1] = right[self._order]
        system = self._low, self._high, self._scaling, *self._parts()
        self._patiently(lambda: _conjugate_gradients(*system, accuracy, work))
        right[self._order] = work[1, :-1]
        return right


@kernel
def _eliminate(
    low: Ints, high: Ints, weight: Floats, first: Ints, neighbour: Ints, share: Floats, inverse_degree: Floats
) -> bool:
    """Write the factor, column by column; False if it needs more room. An edge is listed at its lower end."""
    nodes = len(first) - 1
    latest = np.full(nodes + 1, -1, np.int32)
    slot = np.full(nodes + 1, -1, np.int32)
    earlier = np.empty(len(low), np.int32)
    spare = np.empty(nodes + 1, np.int32)
    suffix = np.empty(nodes + 2)
    for edge in range(len(low)):
        earlier[edge], latest[low[edge]] = latest[low[edge]], edge
    random, used = 1, 0
    for node in range(nodes):
        if used + min(nodes - node, len(low)) > len(share):
            return False
        start, edge = used, latest[node]
        while edge >= 0:
            if slot[high[edge]] < start:
                slot[high[edge]], neighbour[used], share[used], spare[used - start] = (
                    used,
                    high[edge],
                    0.0,
                    edge,
                )
                used += 1
            share[slot[high[edge]]] += weight[edge]
            edge = earlier[edge]
        first[node + 1], degree = used, used - start
        ends, weights = neighbour[start:used], share[start:used]
        _sort_by_weight(ends, weights)
        suffix[degree] = 0.0
        for i in range(degree - 1, -1, -1):
            suffix[i] = suffix[i + 1] + weights[i]
        inverse_degree[node] = inverse = 1 / suffix[0] if degree else 0.0
        for i in range(degree - 1):
            random = (random * 1664525 + 1013904223) & 0xFFFFFFFF
            drawn, j, stop = suffix[i + 1] * random / 4294967296.0, i + 1, degree
            while stop - j > 1:
                middle = (j + stop) >> 1
                j, stop = (middle, stop) if suffix[middle] > drawn else (j, middle)
            edge, lower = spare[i], min(ends[i], ends[j])
            high[edge], weight[edge] = max(ends[i], ends[j]), weights[i] * suffix[i + 1] * inverse
            earlier[edge], latest[lower] = latest[lower], edge
        for i in range(degree):
            weights[i] *= inverse
    return True


@kernel
def _sort_by_weight(ends: Ints, weights: Floats) -> None:
    """Shell sort: nearly all lists are short, and numba's own sort allocates."""
    step = 1
    while step < len(ends) // 9:
        step = 3 * step + 1
    while step:
        for i in range(step, len(ends)):
            end, weight, j = ends[i], weights[i], i
            while j >= step and weights[j - step] > weight:
                ends[j], weights[j] = ends[j - step], weights[j - step]
                j -= step
            ends[j], weights[j] = end, weight
        step //= 3


@vector_kernel
def _conjugate_gradients(
    low: Ints,
    high: Ints,
    weight: Floats,
    first: Ints,
    neighbour: Ints,
    share: Floats,
    inverse_degree: Floats,
    accuracy: float,
    work: Floats,
) -> None:
    """Solve for work[0] into work[1], until a step changes the solution by `accuracy` in the energy norm."""
    residual, solution, guess, direction, image = work[0], work[1], work[2], work[3], work[4]
    nodes = len(first) - 1
    previous, energy = 1.0, 0.0
    for _ in range(MAX_STEPS):
        for node in range(nodes + 1):
            guess[node], image[node] = residual[node], 0.0
        size = 0.0
        for node in range(nodes):
            value = guess[node]
            size += value * value * inverse_degree[node]
            for entry in range(first[node], first[node + 1]):
                guess[neighbour[entry]] += share[entry] * value
        if size <= accuracy * accuracy * energy:
            break
        guess[nodes] = 0.0
        for node in range(nodes - 1, -1, -1):
            value = guess[node] * inverse_degree[node]
            for entry in range(first[node], first[node + 1]):
                value += share[entry] * guess[neighbour[entry]]
            guess[node] = value
        for node in range(nodes):
            direction[node] = guess[node] + size / previous * direction[node]
        curvature = 0.0
        for edge in range(len(low)):
            drop = direction[low[edge]] - direction[high[edge]]
            image[low[edge]] += weight[edge] * drop
            image[high[edge]] -= weight[edge] * drop
            curvature += weight[edge] * drop * drop
        step, previous = size / curvature, size
        energy += step * size
        for node in range(nodes):
            solution[node] += step * direction[node]
            residual[node] -= step * image[node]
