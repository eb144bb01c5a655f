"""A binary tree in one array, whose second half holds the values and whose other vertices hold the greatest below."""

from typing import Any

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel


def tournament(values: Floats | Ints) -> Floats:
    leaves = 1 << len(values).bit_length()
    tree = np.full(2 * leaves, -np.inf)
    tree[leaves : leaves + len(values)] = values
    refresh(tree, 0, leaves - 1)
    return tree


@kernel
def refresh(tree: Floats, first: int, last: int) -> None:
    """Call after changing the values first..last."""
    first, last = first + len(tree) // 2, last + len(tree) // 2
    while first > 1:
        first, last = first >> 1, last >> 1
        for vertex in range(first, last + 1):
            tree[vertex] = max(tree[2 * vertex], tree[2 * vertex + 1])


@kernel
def add(tree: Floats, position: Any, amount: float) -> None:
    tree[len(tree) // 2 + position] += amount
    refresh(tree, position, position)


@kernel
def first_greatest(tree: Floats) -> int:
    vertex = 1
    while vertex < len(tree) // 2:
        vertex = 2 * vertex + (tree[2 * vertex] < tree[2 * vertex + 1])
    return vertex - len(tree) // 2
