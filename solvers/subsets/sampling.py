"""Systematic sampling: the marginals are laid end to end, and the items under U, U + 1, ..., U + k - 1 are taken.

Lengths are whole numbers of ticks, so that rounding can neither drop nor repeat an item.
"""

import math

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel

TICKS = 1 << 40  # the length of a certain item


@kernel
def measure_ticks(marginals: Floats, k: int) -> Ints:
    """Give each item a whole length: at most TICKS, and exactly k TICKS in all.

    Items of probability 0 or 1 keep it.
    """
    lengths, missing, room = np.empty(len(marginals), np.int64), k * TICKS, 0
    for i in range(len(marginals)):
        if not 0.0 <= marginals[i] <= 1.0 + 1e-9:  # a mixture of marginals can round above 1
            raise ValueError("a policy played a marginal outside [0, 1]")
        lengths[i] = int(min(marginals[i], 1.0) * TICKS)
        missing -= lengths[i]
        room += min(lengths[i], TICKS - lengths[i])
    if abs(missing) > min(2e-6 * k, 0.02) * TICKS:
        raise ValueError("a policy played marginals that do not sum to k")
    # Spread the error in proportion first, so that no unlikely item absorbs it; then settle the last ticks.
    share = min(max(missing / room, -0.5), 0.5) if room else 0.0
    for i in range(len(marginals)):
        change = int(share * min(lengths[i], TICKS - lengths[i]))
        lengths[i] += change
        missing -= change
    for i in range(len(marginals)):
        if missing == 0:
            break
        if 0.0 < marginals[i] < 1.0:
            change = min(max(missing, -lengths[i]), TICKS - lengths[i])
            lengths[i] += change
            missing -= change
    return lengths


@kernel
def select(marginals: Floats, k: int, offset: int) -> Ints:
    """The items under the points offset, offset + TICKS, ..., in ascending order."""
    lengths, chosen, filled, point = measure_ticks(marginals, k), np.empty(k, np.int64), 0, offset
    for i in range(len(lengths)):
        if point < lengths[i]:
            chosen[filled] = i
            filled += 1
            point += TICKS
        point -= lengths[i]
    return chosen


@kernel
def is_selected(before: float, marginal: float, offset: int) -> bool:
    """Whether `select` takes an item, given the sum of the marginals before it. An error in that sum moves the
    offsets at which it does, but not their share."""
    point = offset / TICKS - before
    return marginal >= 1.0 or point - math.floor(point) < marginal
