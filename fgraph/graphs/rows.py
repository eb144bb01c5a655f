"""Operations on `Lists` of visible rounds, each in time proportional to the entries that it touches."""

from typing import Any

import numpy as np
import scipy

from fgraph.solvers.kernel import Ints, kernel
from fgraph.solvers.ragged import Lists


def prefixes(rounds: Ints, sizes: Ints) -> Lists:
    return renamed(Lists.ranges(np.zeros_like(sizes), sizes), rounds)


def renamed(lists: Lists, names: Ints) -> Lists:
    return Lists(names[lists.members].astype(np.int32, copy=False), lists.offsets)


def within(lists: Lists, rounds: Ints, bound: int) -> Lists:
    """Only the entries that are among `rounds`, each replaced by its position there."""
    if len(lists.members) + len(rounds) > bound // 16:
        position = np.full(bound, -1, np.int32)
        position[rounds] = np.arange(len(rounds))
        found = position[lists.members]
    else:
        order = np.argsort(rounds).astype(np.int32)
        found = order[np.minimum(np.searchsorted(rounds, lists.members, sorter=order), len(rounds) - 1)]
        found[rounds[found] != lists.members] = -1
    return Lists(found, lists.offsets).where(found >= 0)


def assembled(count: int, pieces: list[tuple[Any, Lists]]) -> Lists:
    """`count` lists. Each piece gives the numbers of some of them, without repeats, and entries to append to those."""
    sizes = np.zeros(count, np.int64)
    for rows, lists in pieces:
        sizes[rows] += lists.sizes
    whole = Lists.sized(np.empty(sizes.sum(), np.int32), sizes)
    filled = whole.offsets[:-1].copy()
    for rows, lists in pieces:
        whole.members[Lists.ranges(filled[rows], lists.sizes).members] = lists.members
        filled[rows] += lists.sizes
    return whole


def is_increasing(lists: Lists) -> bool:
    rises = np.ones(len(lists.members) + 1, bool)
    rises[1:-1] = lists.members[1:] > lists.members[:-1]
    rises[lists.offsets] = True
    return bool(rises.all())


def increasing(lists: Lists) -> Lists:
    if is_increasing(lists):
        return lists
    entries = (np.ones(len(lists.members), bool), lists.members.copy(), lists.offsets)
    matrix = scipy.sparse.csr_array(entries, shape=(len(lists), int(lists.members.max()) + 1))
    matrix.sort_indices()
    return Lists.rows_of(matrix)


def sees_all_earlier(sees: Lists, orders: Lists) -> bool:
    """Whether each round of each order has all the earlier ones in its increasing list in `sees`."""
    marks = np.full(len(sees), -1, np.int32)
    return _sees_all_earlier(sees.members, sees.offsets, orders.members, orders.offsets, marks)


@kernel
def _sees_all_earlier(seen: Ints, first: Ints, members: Ints, offsets: Ints, marks: Ints) -> bool:
    for order in range(len(offsets) - 1):
        for position in range(offsets[order], offsets[order + 1]):
            t, found, earlier = members[position], 0, position - offsets[order]
            if marks[t] == order:
                return False
            if 16 * earlier < first[t + 1] - first[t]:  # a round that sees very many is searched, not scanned
                for s in members[offsets[order] : position]:
                    low, high = first[t], first[t + 1]
                    while high - low > 1:
                        middle = (low + high) >> 1
                        low, high = (middle, high) if seen[middle] <= s else (low, middle)
                    found += seen[low] == s
            else:
                for s in seen[first[t] : first[t + 1]]:
                    found += marks[s] == order
            if found != earlier:
                return False
            marks[t] = order
    return True
