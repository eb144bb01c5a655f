"""Items in ascending order of their counts, and in groups of equal count, as requests come."""

from typing import NamedTuple

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel


class Ranking(NamedTuple):
    """Group g holds sizes[g] items, whose count is levels[g]. The caller keeps the number of groups."""

    counts: Floats
    ranked: Ints
    ranks: Ints
    levels: Floats
    sizes: Floats


def rank_by_count(counts: Floats) -> tuple[Ranking, int]:
    """The ranking, which updates `counts` in place, and its number of groups."""
    ranked = counts.argsort(kind="stable")
    ranking = Ranking(counts, ranked, np.empty_like(ranked), np.zeros(len(counts) + 1), np.zeros(len(counts) + 1))
    return ranking, _form_groups(ranking)


@kernel
def _form_groups(ranking: Ranking) -> int:
    counts, ranked, ranks, levels, sizes = ranking
    groups = 0
    for rank in range(len(ranked)):
        groups += groups == 0 or levels[groups - 1] != counts[ranked[rank]]
        ranks[ranked[rank]], levels[groups - 1] = rank, counts[ranked[rank]]
        sizes[groups - 1] += 1
    return groups


@kernel
def count_below(levels: Floats, groups: int, level: float) -> int:
    """How many of the first `groups` levels are lower than `level`."""
    low = 0
    while groups > 1:
        low += groups // 2 if levels[low + groups // 2 - 1] < level else 0
        groups -= groups // 2
    return low + (levels[low] < level)


@kernel
def first_rank(ranking: Ranking, item: int, size: int) -> int:
    """Where the item's group starts, given its size."""
    low, high = max(ranking.ranks[item] - size + 1, 0), ranking.ranks[item]
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (middle + 1, high) if ranking.counts[ranking.ranked[middle]] < ranking.counts[item] else (low, middle)
        )
    return low


@kernel
def kth_level(ranking: Ranking, k: int) -> float:
    return ranking.counts[ranking.ranked[len(ranking.ranked) - k]]


@kernel
def promote(ranking: Ranking, groups: int, item: int, g: int, first: int) -> int:
    """Count a request for an item of group g, which starts at the rank `first`. Returns the new number of groups."""
    counts, ranked, ranks, levels, sizes = ranking
    last = first + int(sizes[g]) - 1  # swapping with the last of its group puts the item next to the group above
    other = ranked[last]
    ranked[ranks[item]], ranked[last] = other, item
    ranks[other], ranks[item] = ranks[item], last
    counts[item] += 1
    joins, empties = g + 1 < groups and levels[g + 1] == counts[item], sizes[g] == 1
    if empties and not joins:
        levels[g] += 1
        return groups
    if not joins:
        for h in range(groups, g + 1, -1):
            levels[h], sizes[h] = levels[h - 1], sizes[h - 1]
        levels[g + 1], sizes[g + 1], groups = counts[item], 0, groups + 1
    sizes[g] -= 1
    sizes[g + 1] += 1
    if empties:
        groups -= 1
        for h in range(g, groups):
            levels[h], sizes[h] = levels[h + 1], sizes[h + 1]
    return groups


@kernel
def running_best(requests: Ints, items: int, k: int) -> Floats:
    """For each t, the hits of the best fixed k-set on requests[: t + 1]."""
    counts = np.zeros(items, np.int64)
    reached = np.zeros(len(requests) + 1, np.int64)  # reached[c] items have a count of c or more
    best, total = np.empty(len(requests)), 0
    for t in range(len(requests)):
        counts[requests[t]] += 1
        count = counts[requests[t]]
        total += reached[count] < k
        reached[count] += 1
        best[t] = total
    return best
