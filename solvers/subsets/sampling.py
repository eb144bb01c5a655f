"""Systematic sampling in integers, so that rounding can neither drop nor repeat an item.

Items come in groups of equal probability, numbered consecutively from group to group.
"""

from fgraph.solvers.kernel import Floats, Ints, kernel

TICKS = 1 << 40  # the length of a certain item


@kernel
def measure_ticks(marginals: Floats, sizes: Ints, k: int, lengths: Ints) -> None:
    """Give each group a whole length: at most TICKS an item, and exactly k TICKS in all.

    The marginals lie in [0, 1] and sum to within 1 of k. Items of probability 0 or 1 keep it.
    """
    missing, room = k * TICKS, 0.0
    for g in range(len(marginals)):
        lengths[g] = int(marginals[g] * sizes[g] * TICKS)
        missing -= lengths[g]
        room += min(lengths[g], sizes[g] * TICKS - lengths[g])
    # Spread the error in proportion first, so that no unlikely item absorbs it; then settle the last ticks.
    share = min(max(missing / room, -0.5), 0.5) if room > 0.0 else 0.0
    for g in range(len(marginals)):
        change = int(share * min(lengths[g], sizes[g] * TICKS - lengths[g]))
        lengths[g] += change
        missing -= change
    for g in range(len(marginals)):
        if missing == 0:
            break
        if 0.0 < marginals[g] < 1.0:
            change = min(max(missing, -lengths[g]), sizes[g] * TICKS - lengths[g])
            lengths[g] += change
            missing -= change


@kernel
def select(lengths: Ints, sizes: Ints, offset: int, chosen: Ints) -> None:
    """Fill `chosen` with the items under the points offset, offset + TICKS, ..., in ascending order."""
    first = filled = 0
    point = offset  # measured from the start of the current group
    for g in range(len(lengths)):
        if point < lengths[g]:
            short = lengths[g] // sizes[g]
            long_items = lengths[g] - short * sizes[g]  # these come first, and are one tick longer
            while point < lengths[g]:
                if point < long_items * (short + 1):
                    chosen[filled] = first + point // (short + 1)
                else:
                    chosen[filled] = first + (point - long_items) // short
                filled += 1
                point += TICKS
        point -= lengths[g]
        first += sizes[g]
