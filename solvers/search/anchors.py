"""One resumable pass over the anchors of an `OrderOracle`: for each, its heaviest clique, or a heavy one and a bound.

The cheapest argument that settles an anchor is used. Its candidates may be one clique, as in a chordal graph. Their
heaviest path may be a clique, as where they are a partial order. Otherwise a local search starts a branch and bound.
"""

from typing import Any, NamedTuple

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.progress import Progress
from fgraph.solvers.search.bitsets import Words, lowest_bit
from fgraph.solvers.search.cliques import (
    BEST,
    DEPTH,
    FINISHED,
    FOUND,
    TO_BEAT,
    WORK_PER_CALL,
    CliqueGraph,
    Found,
    Scratch,
    Stack,
    branch,
    closes_cycle,
    proved_bound,
)
from fgraph.solvers.search.descent import Harvest
from fgraph.solvers.search.modules import SEEN, SEES

RANK, BLOCK, SPENT, SETS, ENTRIES = range(5)
NOT_SEARCHING = -1


class Anchors(NamedTuple):
    """`order` lists the rounds by rank, and below[first[t]:first[t + 1]] are t's neighbours of lower rank. The anchor
    of rank r is in block b = block[r], whose rounds are vertices[first_vertex[b]:first_vertex[b + 1]]."""

    order: Ints
    below: Ints
    first: Ints
    direction: Ints
    block: Ints
    vertices: Ints
    first_vertex: Ints


class _State(NamedTuple):
    """`vertex` is each round's number in the block in hand, or -1. `members` and `sizes` collect the cliques."""

    x: Floats
    met: Floats
    bounds: Floats
    vertex: Ints
    members: Ints
    sizes: Ints
    position: Ints
    threshold: Floats


class Scan:
    """`met` is the weight of each anchor's best clique, and `bounds`, which must hold at the start, bounds it."""

    def __init__(self, anchors: Anchors, x: Floats, bounds: Floats, width: int, has_cycles: bool) -> None:
        self._anchors, self._x, self._width, self._has_cycles = anchors, x, width, has_cycles
        self.met, self.bounds, self.harvest = np.zeros(len(x)), bounds, Harvest(len(x))
        self.latest: Ints = np.zeros(0, np.int32)

    def run(self, threshold: float, effort: float, rising: bool, in_time_order: bool, clock: Progress) -> None:
        """With `rising`, each clique that is found becomes the threshold, so that `latest` is the heaviest."""
        rounds, width, words = len(self._x), self._width, (self._width + 63) // 64
        rows = [np.zeros((width, columns), np.int64) for columns in (words, words * self._has_cycles, 0)]
        graph = CliqueGraph(rows[0], rows[1], rows[2], np.zeros(width), np.zeros(0))
        stack, found, scratch = Stack.of(width, words, 0), Found.of(1, words, 0), Scratch.of(width, words)
        members, sizes = np.empty((2, min(rounds * width, 1_000_000) + width), np.int32)
        position, vertex = np.array([rounds - 1, -1, NOT_SEARCHING, 0, 0]), np.full(rounds, -1, np.int32)
        state = _State(self._x, self.met, self.bounds, vertex, members, sizes, position, np.array([float(threshold)]))
        while True:
            work = _scan(self._anchors, state, graph, stack, found, scratch, float(effort), rising, in_time_order)
            self.harvest.add(members, sizes[: position[SETS]])
            if position[SETS]:
                self.latest = members[position[ENTRIES] - sizes[position[SETS] - 1] : position[ENTRIES]].copy()
            clock.spend(2 * work)
            if position[RANK] < 0 or clock.expired:
                return
            stack = stack.with_room(found.status[DEPTH])


@kernel
def _scan(
    anchors: Anchors, state: _State, graph: CliqueGraph, stack: Stack, found: Found, scratch: Scratch,
    effort: float, rising: bool, in_time_order: bool,
) -> int:  # fmt: skip
    x, met, bounds, vertex, members, sizes, position, threshold = state
    best, candidates, words = found.pool[0], stack.candidates[0], graph.adjacent.shape[1]
    position[SETS] = position[ENTRIES] = work = 0
    while position[RANK] >= 0 and work < WORK_PER_CALL and position[ENTRIES] + len(graph.gains) <= len(members):
        anchor, block = anchors.order[position[RANK]], anchors.block[position[RANK]]
        if block != position[BLOCK]:
            work += _load(anchors, position[BLOCK], np.int64(block), x, vertex, graph)
            position[BLOCK] = block
        own, degree = np.int64(vertex[anchor]), anchors.first[anchor + 1] - anchors.first[anchor]
        if position[SPENT] == NOT_SEARCHING and bounds[anchor] > threshold[0]:
            for w in range(words):
                candidates[w] = best[w] = stack.clique[w] = 0
            for t in anchors.below[anchors.first[anchor] : anchors.first[anchor + 1]]:
                candidates[vertex[t] >> 6] |= 1 << (vertex[t] & 63)
            best[own >> 6] = stack.clique[own >> 6] = 1 << (own & 63)
            is_settled = _is_clique(graph, candidates, scratch.free)
            if is_settled:
                met[anchor] = bounds[anchor]
                for w in range(words):
                    best[w] |= candidates[w]
            elif in_time_order:
                bounds[anchor] = x[anchor] + _heaviest_path(graph, candidates, best, scratch)
                is_settled = _is_clique(graph, best, scratch.free)
                met[anchor] = bounds[anchor]
                work += degree * degree // 2
            if not is_settled:
                met[anchor] = x[anchor] + _climb(graph, candidates, own, best, scratch)
                work += degree * (4 * words + 24)
                if effort > 1 and bounds[anchor] > max(met[anchor], threshold[0]):
                    stack.profit[0], stack.top[0], position[SPENT] = x[anchor], -1, 0
                    found.status[DEPTH] = found.status[FOUND] = found.status[FINISHED] = 0
                    found.bars[TO_BEAT] = found.bars[BEST] = max(met[anchor], threshold[0])
            work += 8 * degree + 32
        if position[SPENT] != NOT_SEARCHING:
            spent = branch(graph, stack, found, scratch, np.int64(min(effort - position[SPENT] + 1, WORK_PER_CALL)))
            position[SPENT], work = position[SPENT] + spent, work + spent
            bounds[anchor] = min(bounds[anchor], proved_bound(stack, found))
            if found.status[FOUND]:
                met[anchor] = found.bars[BEST]
            if not found.status[FINISHED] and position[SPENT] < effort:
                break
        if met[anchor] > max(threshold[0], 0.0):
            threshold[0] = met[anchor] if rising else threshold[0]
            best[own >> 6] ^= 1 << (own & 63)
            used, factor = position[ENTRIES], 1.0 if effort else 1 / met[anchor]
            for w in range(words):
                while best[w]:
                    v = 64 * w + lowest_bit(best[w])
                    members[used] = anchors.vertices[anchors.first_vertex[block] + v]
                    x[members[used]] = graph.gains[v] = graph.gains[v] * factor
                    best[w] &= best[w] - 1
                    used += 1
            members[used], sizes[position[SETS]] = anchor, used + 1 - position[ENTRIES]
            position[SETS], position[ENTRIES] = position[SETS] + 1, used + 1
        position[RANK], position[SPENT] = position[RANK] - 1, NOT_SEARCHING
    return work


@kernel
def _load(anchors: Anchors, previous: int, block: Any, x: Floats, vertex: Ints, graph: CliqueGraph) -> int:
    """Put a block's rounds in `graph`, and return the work."""
    _, below, first, direction, _, vertices, first_vertex = anchors
    adjacent, one_way, work = graph.adjacent, graph.one_way, 0
    for entry in range(first_vertex[max(previous, 0)], first_vertex[previous + 1]):
        vertex[vertices[entry]] = -1
    rounds = vertices[first_vertex[block] : first_vertex[block + 1]]
    for v in range(len(rounds)):
        vertex[rounds[v]], graph.gains[v] = v, x[rounds[v]]
        for w in range(adjacent.shape[1]):
            adjacent[v, w] = 0
        for w in range(one_way.shape[1]):
            one_way[v, w] = 0
    for v in range(len(rounds)):
        work += 2 * (first[rounds[v] + 1] - first[rounds[v]])
        for entry in range(first[rounds[v]], first[rounds[v] + 1]):
            u = np.int64(vertex[below[entry]])
            if u >= 0:
                adjacent[v, u >> 6] |= 1 << (u & 63)
                adjacent[u, v >> 6] |= 1 << (v & 63)
                if one_way.shape[1] and direction[entry] != SEES + SEEN:
                    seen, viewer = (u, v) if direction[entry] == SEES else (v, u)
                    one_way[seen, viewer >> 6] |= 1 << (viewer & 63)
    return work


@kernel
def _is_clique(graph: CliqueGraph, vertices: Words, left: Words) -> bool:
    """False also where cycles can occur, since it does not look for them."""
    if graph.one_way.shape[1]:
        return False
    for w in range(len(left)):
        left[w] = vertices[w]
    for w in range(len(left)):
        while left[w]:
            v = 64 * w + lowest_bit(left[w])
            left[w] &= left[w] - 1
            for later in range(w, len(left)):
                if left[later] & ~graph.adjacent[v, later]:
                    return False
    return True


@kernel
def _heaviest_path(graph: CliqueGraph, candidates: Words, path: Words, scratch: Scratch) -> float:
    """Add to `path` the heaviest increasing path among the candidates, and return its weight. Ties go to the latest."""
    adjacent, done, ending, before = graph.adjacent, scratch.left, scratch.unpaid, scratch.vertices
    heaviest, last = 0.0, -1
    for w in range(len(done)):
        done[w], rest = 0, candidates[w]
        while rest:
            v, most, choice = 64 * w + lowest_bit(rest), 0.0, -1
            for earlier in range(w + 1):
                bits = done[earlier] & adjacent[v, earlier]
                while bits:
                    u = 64 * earlier + lowest_bit(bits)
                    bits &= bits - 1
                    most, choice = (ending[u], u) if ending[u] >= most else (most, choice)
            ending[v], before[v] = most + graph.gains[v], choice
            heaviest, last = (ending[v], v) if ending[v] >= heaviest else (heaviest, last)
            done[w] |= rest & -rest
            rest &= rest - 1
    while last >= 0:
        path[last >> 6] |= 1 << (last & 63)
        last = before[last]
    return heaviest


@kernel
def _climb(graph: CliqueGraph, candidates: Words, anchor: Any, clique: Words, scratch: Scratch) -> float:
    """From the anchor alone, add any candidate that outweighs the members that it would displace. Returns the gain."""
    adjacent, gains, trial, words = graph.adjacent, graph.gains, scratch.free, len(clique)
    for w in range(words):
        clique[w] = 0
    clique[anchor >> 6], improved = 1 << (anchor & 63), True
    while improved:
        improved = False
        for word in range(words):
            outside = candidates[word] & ~clique[word]
            while outside:
                v, displaced = 64 * word + lowest_bit(outside), 0.0
                outside &= outside - 1
                for w in range(words):
                    trial[w], bits = clique[w] & adjacent[v, w], clique[w] & ~adjacent[v, w]
                    while bits and displaced < gains[v]:
                        displaced += gains[64 * w + lowest_bit(bits)]
                        bits &= bits - 1
                if displaced * (1 + 1e-12) < gains[v] and not closes_cycle(graph.one_way, trial, v, scratch):
                    for w in range(words):
                        clique[w] = trial[w]
                    clique[word] |= 1 << (v & 63)
                    improved = True
    total = 0.0
    for w in range(words):
        bits = clique[w] & candidates[w]
        while bits:
            total += gains[64 * w + lowest_bit(bits)]
            bits &= bits - 1
    return total
