"""Branch and bound for the most profitable clique: the exact oracle for orders and for independent sets.

A clique's profit is the gain of its vertices minus the price of everything that they reach. If some edges are
one-way, a clique counts only when its one-way edges have no cycle. The bound is a fractional colouring, which
splits each vertex's gain among independent sets, of which a clique can use one vertex each.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.progress import Progress
from fgraph.solvers.search.bitsets import Words, bit_rows, lowest_bit

WORK_PER_CALL = 20_000_000  # a few hundredths of a second, after which Python may look at the clock
PATIENCE = 10
DEPTH, FOUND, FINISHED = range(3)
TO_BEAT, BEST = range(2)


class CliqueGraph(NamedTuple):
    """Bit rows by vertex. `reach` has no columns without prices, and `one_way` none if cycles cannot occur."""

    adjacent: Words
    one_way: Words
    reach: Words
    gains: Floats
    prices: Floats


class Scratch(NamedTuple):
    left: Words
    free: Words
    unpaid: Floats
    vertices: Ints

    @staticmethod
    def of(count: int, words: int) -> "Scratch":
        left, free = np.zeros((2, words), np.int64)
        return Scratch(left, free, np.zeros(count), np.zeros(count, np.int32))


class Stack(NamedTuple):
    """The branch in hand. Level d's untried vertices are queue[start[d]:top[d]], and top[d] < 0 until it is listed."""

    clique: Words
    candidates: Words
    reached: Words
    profit: Floats
    chosen: Ints
    start: Ints
    top: Ints
    queue: Ints
    bounds: Floats

    @staticmethod
    def of(count: int, words: int, reach_words: int) -> "Stack":
        candidates, reached = np.zeros((count + 2, words), np.int64), np.zeros((count + 2, reach_words), np.int64)
        chosen, start, top = np.zeros((3, count + 2), np.int64)
        top[0] = -1
        queue, bounds = np.empty(4 * count, np.int32), np.empty(4 * count)
        clique = np.zeros(words, np.int64)
        return Stack(clique, candidates, reached, np.zeros(count + 2), chosen, start, top, queue, bounds)

    def with_room(self, depth: int) -> "Stack":
        if self.start[depth] + len(self.profit) <= len(self.queue):
            return self
        room = 2 * len(self.queue)
        return self._replace(queue=np.resize(self.queue, room), bounds=np.resize(self.bounds, room))


class Found(NamedTuple):
    """The best clique is the last in `pool`. bars[TO_BEAT] rises to bars[BEST] once the pool is full."""

    pool: Words
    status: Ints
    bars: Floats

    @staticmethod
    def of(room: int, words: int, threshold: float) -> "Found":
        return Found(np.zeros((room, words), np.int64), np.zeros(3, np.int64), np.full(2, float(threshold)))


class Cliques(NamedTuple):
    """`cliques` beat the threshold, and the last is the best. No clique's profit exceeds `bound`."""

    cliques: list[Ints]
    bound: float


def search(graph: CliqueGraph, threshold: float, wanted: int, clock: Progress) -> Cliques:
    """Up to `wanted` + 1 cliques with a profit above `threshold`, the best among them unless the search is cut
    short: by the clock, or because it is long and has found all that was wanted."""
    count, words = graph.adjacent.shape
    stack, scratch = Stack.of(count, words, graph.reach.shape[1]), Scratch.of(count, words)
    stack.candidates[0] = bit_rows(np.ones((1, count), bool))
    found = Found.of(wanted + 1, words, threshold)
    for calls in itertools.count():
        branch(graph, stack, found, scratch, WORK_PER_CALL)
        clock.tick(0)
        if found.status[FINISHED] or clock.expired or (calls >= PATIENCE and 0 < wanted < found.status[FOUND]):
            break
        stack = stack.with_room(found.status[DEPTH])
    return Cliques(members_of(found.pool[: found.status[FOUND]]), proved_bound(stack, found))


def members_of(rows: Words) -> list[Ints]:
    return [np.flatnonzero(np.unpackbits(row.view(np.uint8), bitorder="little")) for row in rows]


@kernel
def proved_bound(stack: Stack, found: Found) -> float:
    """What is left at the root, with the branch in hand, bounds everything that was not explored."""
    if found.status[FINISHED] or stack.start[1] == 0:
        return found.bars[BEST]
    return max(found.bars[BEST], stack.profit[0] + stack.bounds[min(stack.top[0], stack.start[1] - 1)])


@kernel
def colour(graph: CliqueGraph, candidates: Words, queue: Ints, bounds: Floats, scratch: Scratch) -> int:
    """List the candidates so that no clique among the first i + 1 gains more than bounds[i]; count them."""
    left, free, unpaid, same_colour = scratch
    adjacent, gains, words = graph.adjacent, graph.gains, len(candidates)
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
                same_colour[size], least = vertex, min(least, unpaid[vertex])
                size += 1
        paid += least
        for i in range(size):
            vertex = same_colour[i]
            unpaid[vertex] -= least
            if not unpaid[vertex] > 0:
                left[vertex >> 6] &= ~(1 << (vertex & 63))
                queue[listed], bounds[listed] = vertex, paid
                listed += 1
    return total


@kernel
def closes_cycle(one_way: Words, clique: Words, vertex: Any, scratch: Scratch) -> bool:
    unvisited, stack = scratch.left, scratch.vertices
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
def branch(graph: CliqueGraph, stack: Stack, found: Found, scratch: Scratch, allowance: Any) -> int:
    """Continue the search until it ends, its queue is full or it has done `allowance` of work, which is returned."""
    adjacent, one_way, reach, gains, prices = graph
    clique, candidates, reached, profit, chosen, start, top, queue, bounds = stack
    pool, status, bars = found
    words, depth, work = adjacent.shape[1], status[DEPTH], 0
    while work < allowance:
        if top[depth] < 0:
            if start[depth] + len(gains) > len(queue):
                break
            here = start[depth]
            listed = colour(graph, candidates[depth], queue[here:], bounds[here:], scratch)
            top[depth] = start[depth + 1] = here + listed
            work += (listed + 1) * (words + 16)
        if top[depth] == start[depth] or profit[depth] + bounds[top[depth] - 1] <= bars[TO_BEAT]:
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
        if value + rest <= bars[TO_BEAT] or (
            one_way.shape[1] and closes_cycle(one_way, clique, np.int64(vertex), scratch)
        ):
            continue
        clique[vertex >> 6] ^= 1 << (vertex & 63)
        extends = 0
        for w in range(words):
            candidates[depth + 1, w] = candidates[depth, w] & adjacent[vertex, w]
            extends |= candidates[depth + 1, w]
        # With gains alone, an extension is at least as good, so only the end of a branch is worth keeping.
        if value > bars[TO_BEAT] and not (extends and reach.shape[1] + one_way.shape[1] == 0):
            slot = min(status[FOUND], len(pool) - 1)
            for w in range(words):
                pool[slot, w] = clique[w]
                if slot and value <= bars[BEST]:
                    pool[slot, w], pool[slot - 1, w] = pool[slot - 1, w], clique[w]
            status[FOUND], bars[BEST] = slot + 1, max(bars[BEST], value)
            if slot == len(pool) - 1:
                bars[TO_BEAT] = bars[BEST]
        depth += 1
        profit[depth], top[depth] = value, -1
    status[DEPTH] = depth
    return work
