"""Local search for profitable independent sets: the quick oracle that is tried before the exact one."""

from typing import Any

import numpy as np

from fgraph.solvers.kernel import Bools, Floats, Ints, kernel
from fgraph.solvers.ragged import Lists

MAX_PASSES = 10


def climb(inside: Bools, first_row: int, neighbours: Lists, reach: Lists, gains: Floats, prices: Floats) -> Floats:
    """Improve each row of `inside` in place, and return its profit: its gains less the prices of what it reaches.

    A move drops a vertex, or adds one and drops its neighbours.
    """
    profits, scratch = np.zeros(len(inside)), np.zeros((2, inside.shape[1] + 1), np.int32)
    _climb(
        inside,
        first_row,
        neighbours.members,
        neighbours.offsets,
        reach.members,
        reach.offsets,
        gains,
        prices,
        scratch,
        profits,
    )
    return profits


@kernel
def _flip(vertex: Any, inside: Bools, reach: Ints, first: Ints, gains: Floats, prices: Floats, reached: Ints) -> float:
    """Add or drop a vertex, and return the change in profit."""
    sign = -1 if inside[vertex] else 1
    inside[vertex], change = sign > 0, gains[vertex]
    for entry in range(first[vertex], first[vertex + 1]):
        t = np.uint32(reach[np.uint32(entry)])
        change -= prices[t] * (2 * reached[t] + sign == 1)
        reached[t] += sign
    return sign * change


@kernel
def _climb(
    sets: Bools, first_row: int, neighbours: Ints, first_neighbour: Ints, reach: Ints, first: Ints, gains: Floats,
    prices: Floats, scratch: Ints, profits: Floats,
) -> None:  # fmt: skip
    reached, moved = scratch[0], scratch[1]
    for row in range(len(sets)):
        inside = sets[row]
        for t in range(len(gains)):
            reached[t] = 0
        for vertex in range(len(gains)):
            if inside[vertex]:
                inside[vertex] = False
                profits[row] += _flip(vertex, inside, reach, first, gains, prices, reached)
        for _ in range(MAX_PASSES):
            before = profits[row]
            for turn in range(len(gains)):
                vertex = (turn + 7 * (first_row + row)) % len(gains)  # rows begin at different places, and so end apart
                moved[0], count, change = vertex, 1, 0.0
                for other in neighbours[first_neighbour[vertex] : first_neighbour[vertex + 1]]:
                    moved[count] = other
                    count += inside[other]
                if count > 3 or gains[vertex] == -np.inf:
                    continue
                for i in range(count):
                    change += _flip(np.int64(moved[i]), inside, reach, first, gains, prices, reached)
                if change > 1e-15:
                    profits[row] += change
                else:
                    for i in range(count):
                        _flip(np.int64(moved[i]), inside, reach, first, gains, prices, reached)
            if profits[row] == before:
                break
