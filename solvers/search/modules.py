"""Modules: sets of rounds that each round outside treats alike.

The maximal modules that avoid one pivot come from partition refinement. A class splits by a random digest of its
members' edges to the rounds that have just left them.
"""

from collections.abc import Iterator

import numpy as np
import scipy

from fgraph.solvers.kernel import Ints, kernel
from fgraph.solvers.ragged import Lists

SEES, SEEN = 1, 2  # an edge's direction from the round whose row it is in; their sum if it has both
WORTHWHILE = 0.9  # the share of the rounds that may be left
MAX_SCANS = 40


def both_ways(sees: Lists) -> tuple[Lists, Ints]:
    """Each round's neighbours, and the direction of each of those edges."""
    entries = np.full(len(sees.members), SEES, np.int8), sees.members, sees.offsets
    matrix = scipy.sparse.csr_array(entries, shape=(len(sees), len(sees)))
    edges = matrix + matrix.T * np.int8(SEEN)
    return Lists.rows_of(edges), edges.data


def find_modules(sees: Lists, directed: bool) -> Ints | None:
    """Each round's module, numbered by first round, or None if nothing that is tried shrinks the graph by much."""
    for label in _partitions(*both_ways(sees), directed):
        _, first, module = np.unique(label, return_index=True, return_inverse=True)
        if 1 < len(first) <= WORTHWHILE * len(sees):
            return np.argsort(np.argsort(first))[module]
    return None


def _partitions(neighbours: Lists, direction: Ints, directed: bool) -> Iterator[Ints]:
    """Parts side by side or in series come first, because a pivot would split off only its own."""
    rounds, degree = len(neighbours), neighbours.sizes
    yield scipy.sparse.csgraph.connected_components(neighbours.matrix(rounds), connection="strong")[1]
    if not directed:
        label, waiting = np.zeros(rounds, np.int32), np.arange(rounds, dtype=np.int32)
        _complement_components(neighbours.members, neighbours.offsets, waiting, np.full(rounds, -1, np.int32), label)
        yield label
    keys = np.random.default_rng(0).integers(1, 2**62, (rounds, 4 if directed else 1))
    keys = np.broadcast_to(keys, (rounds, 4)).copy()
    for pivot in dict.fromkeys([rounds // 2, int(degree.argmax()), int(degree.argmin()), 0, rounds - 1]):
        label = np.zeros(rounds, np.int32)
        if _refine(neighbours.members, neighbours.offsets, direction, keys, pivot, label):
            yield label


@kernel
def _complement_components(neighbours: Ints, first: Ints, waiting: Ints, marks: Ints, label: Ints) -> None:
    """A breadth-first search along missing edges. The rounds from waiting[reached] on have not been reached."""
    reached = 0
    for position in range(len(waiting)):
        t = waiting[position]
        if position == reached:
            label[t] = position
            reached += 1
        for entry in range(first[t], first[t + 1]):
            marks[neighbours[entry]] = t
        for other in range(reached, len(waiting)):
            if marks[waiting[other]] != t:
                label[waiting[other]] = label[t]
                waiting[reached], waiting[other] = waiting[other], waiting[reached]
                reached += 1


@kernel
def _refine(neighbours: Ints, first: Ints, direction: Ints, keys: Ints, pivot: int, label: Ints) -> bool:
    """False if it gives up. `table` groups the touched rounds by class and digest, under one leader each."""
    rounds = len(label)
    digest, table = np.zeros(rounds, np.int64), np.zeros(4 * rounds + 1, np.int64)
    moved, touched, slot = np.zeros(rounds, np.int64), np.zeros(rounds, np.int64), np.zeros(rounds, np.int64)
    alike, size, busy = (
        np.zeros(rounds, np.int64),
        np.zeros(2 * rounds + 2, np.int64),
        np.zeros(2 * rounds + 2, np.int64),
    )
    label[pivot], size[0], size[1], moved[0] = 1, rounds - 1, 1, pivot
    classes, movers, work = 2, 1, 0
    while movers and work <= MAX_SCANS * (len(neighbours) + rounds):
        count = 0
        for u in moved[:movers]:
            work += first[u + 1] - first[u] + 1
            for entry in range(first[u], first[u + 1]):
                w, way = np.int64(neighbours[entry]), np.int64(direction[entry])
                if label[w] != label[u]:
                    for t, key in ((u, keys[w, way]), (w, keys[u, (way >> 1) + 2 * (way & 1)])):
                        if size[label[t]] > 1:
                            if not digest[t]:
                                touched[count] = t
                                count += 1
                            digest[t] = (digest[t] + key) % 2**62 or 1
        for t in touched[:count]:
            at = (digest[t] + 7919 * np.int64(label[t])) % len(table)
            while table[at] and (label[table[at] - 1] != label[t] or digest[table[at] - 1] != digest[t]):
                at = (at + 1) % len(table)
            table[at], slot[t] = table[at] or t + 1, at
            alike[table[at] - 1] += 1
            busy[label[t]] += 1
        movers = 0
        for t in touched[:count]:
            # The majority of a class keeps its label, if all the others are about to leave. A leader comes first.
            leader = table[slot[t]] - 1
            if leader == t:
                stays = busy[label[t]] == size[label[t]] and 2 * alike[t] > size[label[t]]
                digest[t] = label[t] if stays else classes
                classes += not stays
            if digest[leader] != label[t]:
                moved[movers] = t
                movers += 1
        for t in touched[:count]:
            busy[label[t]] = 0
        for t in moved[:movers]:
            size[label[t]] -= 1
            label[t] = digest[table[slot[t]] - 1]
            size[label[t]] += 1
        for t in touched[:count]:
            digest[t] = table[slot[t]] = alike[t] = 0
    return not movers
