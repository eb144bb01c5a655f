"""Sums over sliding windows."""

import numpy as np

from fgraph.solvers.kernel import Floats


def trailing_sums(values: Floats, width: int) -> Floats:
    """Row t is the sum of the `width` rows that end at t.

    Each sum is one block's suffix plus the next block's prefix. A difference of running totals would let rows
    outside the window change the result through rounding.
    """
    if width == 0:
        return np.zeros(values.shape)
    blocks = np.zeros((-(-len(values) // width), width, *values.shape[1:]))
    blocks.reshape(-1, *values.shape[1:])[: len(values)] = values
    sums = np.cumsum(blocks, axis=1)
    sums[1:, :-1] += np.cumsum(blocks[:-1, :0:-1], axis=1)[:, ::-1]
    return sums.reshape(-1, *values.shape[1:])[: len(values)]


def neighbour_sums(values: Floats, before: int, after: int) -> Floats:
    """Row t is the sum of rows t - before .. t + after, without row t."""
    sums = np.zeros(values.shape)
    sums[1:] = trailing_sums(values, before)[:-1]
    sums[:-1] += trailing_sums(values[::-1], after)[::-1][1:]
    return sums
