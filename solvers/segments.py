"""Sums between runs of positions and the positions in them. Each list of `runs` is start, stop, start, stop, ...

A segment tree only adds, so a position outside a run cannot change its sum through rounding.
"""

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, inline_kernel, lean_kernel
from fgraph.solvers.ragged import Lists


def sums_in(runs: Lists, position: Ints, values: Floats) -> Floats:
    """For each list, the sum of the rows of `values` whose position lies in its runs."""
    tree, sums = np.zeros((2 * len(position), values.shape[1])), np.zeros((len(runs), values.shape[1]))
    tree[len(position) + position] = values
    _join_levels(tree, False, False)
    _visit(runs.members, runs.offsets, tree, sums, False, False)
    return sums


def sums_around(runs: Lists, position: Ints, values: Floats, greatest: bool = False) -> Floats:
    """For each position, the sum, or the greatest, of the rows of `values` whose lists' runs hold it."""
    tree = np.full((2 * len(position), values.shape[1]), -np.inf if greatest else 0.0)
    _visit(runs.members, runs.offsets, tree, values, True, greatest)
    _join_levels(tree, True, greatest)
    return tree[len(position) + position]


@inline_kernel
def _join(target: Floats, source: Floats, greatest: bool) -> None:
    for k in range(len(target)):
        target[k] = max(target[k], source[k]) if greatest else target[k] + source[k]


@lean_kernel
def _join_levels(tree: Floats, downwards: bool, greatest: bool) -> None:
    for step in range(2, len(tree)):
        target, source = (step, step >> 1) if downwards else ((len(tree) + 1 - step) >> 1, len(tree) + 1 - step)
        _join(tree[target], tree[source], greatest)


@lean_kernel
def _visit(ends: Ints, offsets: Ints, tree: Floats, per_list: Floats, into_tree: bool, greatest: bool) -> None:
    """Join each list with the tree's vertices that make up its runs."""
    for index in range(len(per_list)):
        for run in range(offsets[index], offsets[index + 1], 2):
            low, high = ends[run] + len(tree) // 2, ends[run + 1] + len(tree) // 2
            while low < high:
                for vertex, is_used in ((low, low & 1), (high - 1, high & 1)):
                    if is_used and into_tree:
                        _join(tree[vertex], per_list[index], greatest)
                    elif is_used:
                        _join(per_list[index], tree[vertex], greatest)
                low, high = (low + 1) >> 1, high >> 1
