"""Branch and bound for the most profitable clique: the exact oracle for orders and for independent sets.

A clique's profit is the gain of its vertices minus the price of everything that they reach. If some edges are
one-way, a clique counts only when its one-way edges have no cycle. The bound is a fractional colouring, which
splits each vertex's gain among independent sets, of which a clique can use one vertex each.
"""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.progress import Progress
from fgraph.solvers.search.bitsets import Words, all_bits, lowest_bit

WORK_PER_CALL = 20_000_000  # a few hundredths of a second, after which Python may look at the clock
PATIENCE = 10
DEPTH, FOUND, FINISHED = range(3)


@dataclass(frozen=True)
class CliqueGraph:
    """Bit rows by vertex. `reach` has no columns without prices, and `one_way` none if cycles cannot occur."""

    adjacent: Words
    one_way: Words
    reach: Words


class Search(NamedTuple):
    """`cliques` beat the threshold, and the last is the best. No clique's profit exceeds `bound`."""

    cliques: list[Ints]
    bound: float


def search(graph: CliqueGraph, gains: Floats, prices: Floats, threshold: float, wanted: int, clock: Progress) -> Search:
    """Up to `wanted` + 1 cliques with a profit above `threshold`, the best among them unless the search is cut
    short: by the clock, or because it is long and has found all that was wanted."""
    count, words = graph.adjacent.shape
    gains, prices = np.array(gains, float), np.array(prices, float)
    candidates, reached = (
        np.zeros((count + 2, words), np.int64),
        np.zeros((count + 2, graph.reach.shape[1]), np.int64),
    )
    candidates[0] = all_bits(count)
    levels, profit = np.full((3, count + 2), -1, np.int64), np.zeros(count + 2)
    levels[0, 0] = 0
    queue, bounds = np.empty(4 * count, np.int32), np.empty(4 * count)
    pool, status = np.zeros((wanted + 1, words), np.int64), np.zeros(3, np.int64)
    bars = np.array([threshold, threshold])
    scratch = np.zeros((3, words), np.int64), np.zeros(count), np.zeros(count, np.int32)
    for calls in itertools.count():
        stack = candidates, reached, levels, profit, queue, bounds
        _branch(graph.adjacent, graph.one_way, graph.reach, gains, prices, *stack, pool, status, bars, *scratch)
        clock.tick(0)
        if status[FINISHED] or clock.expired or (calls >= PATIENCE and 0 < wanted < status[FOUND]):
            break
        if levels[0, status[DEPTH]] + count > len(queue):
            queue, bounds = np.resize(queue, 2 * len(queue)), np.resize(bounds, 2 * len(queue))
    # What is left at the root, with the branch in hand, bounds everything that was not explored.
    unexplored = -np.inf if status[FINISHED] else bounds[min(levels[1, 0], levels[0, 1] - 1)]
    return Search(members_of(pool[: status[FOUND]]), max(float(bars[1]), float(unexplored)))


def greedy_cliques(graph: CliqueGraph, seeds: Ints) -> list[Ints]:
    """A maximal clique around each seed, grown by always taking the lowest-numbered vertex that fits."""
    cliques = np.zeros((len(seeds), graph.adjacent.shape[1]), np.int64)
    scratch = np.zeros((2, cliques.shape[1]), np.int64), np.zeros(len(graph.adjacent), np.int32)
    _grow(graph.adjacent, graph.one_way, seeds.astype(np.int32), cliques, *scratch)
    return members_of(cliques)


def colouring_bound(graph: CliqueGraph, gains: Floats) -> float:
    count, words = graph.adjacent.shape
    bounds, scratch = (
        np.zeros(count),
        (np.zeros((3, words), np.int64), np.zeros(count), np.zeros(count, np.int32)),
    )
    _colour(graph.adjacent, np.array(gains, float), all_bits(count), np.empty(count, np.int32), bounds, *scratch)
    return float(bounds.max())


def members_of(rows: Words) -> list[Ints]:
    return [np.flatnonzero(np.unpackbits(row.view(np.uint8), bitorder="little")) for row in rows]


@kernel
def _colour(
    adjacent: Words, gains: Floats, candidates: Words, queue: Ints, bounds: Floats,
    sets: Words, unpaid: Floats, colour: Ints,
) -> int:  # fmt: skip
    """List the candidates so that no clique among the first i + 1 gains more than bounds[i]; count them."""
    left, free, words = sets[0], sets[1], len(candidates)
    total = 0
    for w in range(words):
        left[w] = bits = candidates[w]
        while bits:
            vertex = 64 * w + lowest_bit(bits)
            unpaid[vertex] = max(gains[vertex], 0.0)
            bits &= bits - 1
            total += 1
    listed, paid = 0, 0.0
    while listed < total:
        size, least = 0, np.inf
        for w in range(words):
            free[w] = left[w]
        for w in range(words):
            while free[w]:
                vertex = 64 * w + lowest_bit(free[w])
                free[w] &= free[w] - 1
                for later in range(w, words):
                    free[later] &= ~adjacent[vertex, later]
                colour[size], least = vertex, min(least, unpaid[vertex])
                size += 1
        paid += least
        for i in range(size):
            vertex = colour[i]
            unpaid[vertex] -= least
            if not unpaid[vertex] > 0:
                left[vertex >> 6] &= ~(1 << (vertex & 63))
                queue[listed], bounds[listed] = vertex, paid
                listed += 1
    return total


@kernel
def _closes_cycle(one_way: Words, clique: Words, vertex: Any, unvisited: Words, stack: Ints) -> bool:
    if not one_way.shape[1]:
        return False
    for w in range(len(clique)):
        unvisited[w] = clique[w]
    stack[0], depth = vertex, 1
    while depth:
        depth -= 1
        current = stack[depth]
        if one_way[current, vertex >> 6] >> (vertex & 63) & 1:
            return True
        for w in range(len(clique)):
            bits = one_way[current, w] & unvisited[w]
            unvisited[w] ^= bits
            while bits:
                stack[depth] = 64 * w + lowest_bit(bits)
                bits &= bits - 1
                depth += 1
    return False


@kernel
def _grow(adjacent: Words, one_way: Words, seeds: Ints, cliques: Words, sets: Words, stack: Ints) -> None:
    fits, words = sets[0], cliques.shape[1]
    for row in range(len(seeds)):
        clique, seed = cliques[row], seeds[row]
        clique[seed >> 6] = 1 << (seed & 63)
        for w in range(words):
            fits[w] = adjacent[seed, w]
        for w in range(words):
            while fits[w]:
                vertex = 64 * w + lowest_bit(fits[w])
                fits[w] &= fits[w] - 1
                if not _closes_cycle(one_way, clique, vertex, sets[1], stack):
                    clique[w] |= 1 << (vertex & 63)
                    for later in range(w, words):
                        fits[later] &= adjacent[vertex, later]


@kernel
def _branch(
    adjacent: Words, one_way: Words, reach: Words, gains: Floats, prices: Floats,
    candidates: Words, reached: Words, levels: Ints, profit: Floats, queue: Ints, bounds: Floats,
    pool: Words, status: Ints, bars: Floats, sets: Words, unpaid: Floats, colour: Ints,
) -> None:  # fmt: skip
    """Continue the search for a while. Level d's untried vertices are queue[start[d]:top[d]].

    bars[0] is the profit to beat, which rises to the best profit, bars[1], once the pool is full.
    """
    start, top, chosen = levels[0], levels[1], levels[2]
    clique, words, depth, work = sets[2], adjacent.shape[1], status[DEPTH], 0
    while work < WORK_PER_CALL:
        if top[depth] < 0:
            if start[depth] + len(gains) > len(queue):
                break
            here = start[depth]
            listed = _colour(adjacent, gains, candidates[depth], queue[here:], bounds[here:], sets, unpaid, colour)
            top[depth] = start[depth + 1] = here + listed
            work += (listed + 1) * (words + 16)
        if top[depth] == start[depth] or profit[depth] + bounds[top[depth] - 1] <= bars[0]:
            if depth == 0:
                status[FINISHED] = 1
                break
            depth -= 1
            clique[chosen[depth] >> 6] ^= 1 << (chosen[depth] & 63)
            continue
        top[depth] -= 1
        vertex = chosen[depth] = queue[top[depth]]
        candidates[depth, vertex >> 6] ^= 1 << (vertex & 63)
        value = profit[depth] + gains[vertex]
        for w in range(reach.shape[1]):
            bits = reach[vertex, w] & ~reached[depth, w]
            reached[depth + 1, w] = reached[depth, w] | bits
            while bits:
                value -= prices[64 * w + lowest_bit(bits)]
                bits &= bits - 1
                work += 1
        rest = bounds[top[depth] - 1] if top[depth] > start[depth] else 0.0
        if value + rest <= bars[0] or _closes_cycle(one_way, clique, np.int64(vertex), sets[0], colour):
            continue
        clique[vertex >> 6] ^= 1 << (vertex & 63)
        extends = 0
        for w in range(words):
            candidates[depth + 1, w] = candidates[depth, w] & adjacent[vertex, w]
            extends |= candidates[depth + 1, w]
        # With gains alone, an extension is at least as good, so only the end of a branch is worth keeping.
        if value > bars[0] and not (extends and reach.shape[1] + one_way.shape[1] == 0):
            slot = min(status[FOUND], len(pool) - 1)
            for w in range(words):
                pool[slot, w] = clique[w]
                if slot and value <= bars[1]:
                    pool[slot, w], pool[slot - 1, w] = pool[slot - 1, w], clique[w]
            status[FOUND], bars[1] = slot + 1, max(bars[1], value)
            if slot == len(pool) - 1:
                bars[0] = bars[1]
        depth += 1
        profit[depth], top[depth] = value, -1
    status[DEPTH] = depth
