"""The order oracle of any graph. A set of rounds is an order when it is a clique whose one-way edges have no cycle.

The rounds are ranked, and each is the *anchor* of the cliques in which it ranks highest. Neighbouring anchors form a
block, whose few rounds get bitsets of their own, so the cost is linear in T on a graph with local edges.
"""

import math
from functools import cached_property

import numpy as np

from fgraph.solvers.kernel import Bools, Floats, Ints, kernel
from fgraph.solvers.networks.dag import topological_order
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists, inverse
from fgraph.solvers.search.anchors import Anchors, Scan
from fgraph.solvers.search.descent import Sweep
from fgraph.solvers.search.modules import SEES, both_ways
from fgraph.solvers.search.tabu import MAX_VERTICES, heavy_cliques


class OrderOracle:
    def __init__(self, sees: Lists) -> None:
        self._rounds = rounds = len(sees)
        self._sees, self._one_way = sees, sees
        (order, cycle) = topological_order(sees)
        neighbours, direction = both_ways(sees)
        if len(cycle):
            self._one_way = neighbours.where(direction == SEES)
            order, cycle = topological_order(self._one_way)
        self._sequence = None if len(cycle) else np.argsort(order)
        order = np.arange(rounds) if len(cycle) else order
        # A hub ranks lowest, so that it anchors nothing large.
        is_hub = neighbours.sizes > 8 * neighbours.sizes.mean() + 64
        order = order[np.argsort(~is_hub[order], kind="stable")].astype(np.int32)
        self._rank = inverse(order)
        is_below = self._rank[neighbours.members] < np.repeat(self._rank, neighbours.sizes)
        self._below = below = neighbours.where(is_below)
        self._width = width = min(max(int(2.2 * below.sizes.max() + 32) // 64, 1) * 64, rounds)
        members, sizes = np.empty(len(below.members) + rounds, np.int32), np.zeros(rounds, np.int32)
        block = np.empty(rounds, np.int32)
        _partition(order, below.members, below.offsets, width, np.full(rounds, -1, np.int32), block, members, sizes)
        self._blocks = Lists.sized(members[: sizes.sum()], sizes[: block[0] + 1]).sorted_by(self._rank)
        self._anchors = Anchors(
            order, below.members, below.offsets, direction[is_below], block, self._blocks.members, self._blocks.offsets
        )
        # Time order colours a banded graph almost perfectly; the others do best with the heaviest round first.
        self._by_weight, self._proof_work = len(self._blocks) < 3, 0.0

    def sweep(self, x: Floats, threshold: float, effort: float, clock: Progress) -> Sweep:
        """A heavy order for each anchor, if it is above `threshold`. `effort` limits each anchor's exact search.

        At effort 0 it scouts: each order that is found is scaled down to 1, so that the next goes elsewhere.
        """
        started, scan = clock.spent, self._scan(x, threshold, effort, False, clock)
        sets = scan.harvest.sets()
        if effort > 1:
            self._proof_work = clock.spent - started
        elif len(sets) < self._rounds / 16:
            sets = Lists.joined([sets, self._wandered(x, threshold, clock)])
        return Sweep(sets, self._spread(scan.bounds), self._spread(scan.met))

    def _wandered(self, x: Floats, threshold: float, clock: Progress) -> Lists:
        """Where proofs are slow, a tabu search gets a share of the work that the last one took."""
        if (work := min(self._proof_work / 32, 3e8)) < 1e6 or self._apart is None or clock.expired:
            return Lists.of([])
        clock.spend(work)
        return heavy_cliques(self._apart, x, threshold, int(2 * work / (self._rounds + 100)), int(clock.spent))

    @cached_property
    def _apart(self) -> Bools | None:
        """The pairs without an edge, in a dense graph whose every clique is an order."""
        if self._sequence is None or self._rounds > min(MAX_VERTICES, 4 * len(self._below.members) ** 0.5):
            return None
        below = self._below.matrix(self._rounds).astype(bool).toarray()
        return ~(below | below.T)

    def heaviest_weight(self, x: Floats, at_least: float, clock: Progress) -> float:
        return max(float(self._scan(x, at_least, math.inf, True, clock).bounds.max()), at_least)

    def partition(self) -> Lists:
        (members, sizes, viewers), sees = np.zeros((3, self._rounds), np.int32), self._sees
        count = _first_fit(self._anchors.order, sees.members, sees.offsets, viewers, members, sizes)
        return Lists.sized(members, sizes[:count])

    def arranged(self, sets: Lists) -> Lists:
        """Each set in an order in which each round sees all earlier ones."""
        if self._sequence is not None:
            return sets.sorted_by(self._sequence)
        members, scratch = np.empty_like(sets.members), np.full((2, self._rounds), -1, np.int32)
        _arrange(self._one_way.members, self._one_way.offsets, sets.members, sets.offsets, scratch, members)
        return Lists(members, sets.offsets)

    def heaviest_order(self, x: Floats, clock: Progress) -> Ints:
        return self.arranged(Lists.of([self._scan(np.maximum(x, 1e-300), 0.0, math.inf, True, clock).latest])).members

    def _scan(self, x: Floats, threshold: float, effort: float, rising: bool, clock: Progress) -> Scan:
        x, anchors = np.array(x, float), self._anchors
        if self._by_weight:
            heaviest_first = inverse(np.argsort(-x, kind="stable"))
            anchors = anchors._replace(vertices=self._blocks.sorted_by(heaviest_first).members)
        scan = Scan(anchors, x, x + self._below.sums(x), self._width, self._sequence is None)
        scan.run(threshold, effort, rising, not self._by_weight, clock)
        return scan

    def _spread(self, per_anchor: Floats) -> Floats:
        return np.maximum(per_anchor, self._below.greatest(per_anchor, self._rounds))


@kernel
def _partition(
    order: Ints, below: Ints, first: Ints, width: int, marks: Ints, block_of: Ints, members: Ints, sizes: Ints
) -> None:
    """From the highest anchor down, put each in the block in hand for as long as that has at most `width` rounds."""
    block = used = 0
    for rank in range(len(order) - 1, -1, -1):
        anchor = order[rank]
        fresh = 1 * (marks[anchor] != block)
        for entry in range(first[anchor], first[anchor + 1]):
            fresh += marks[below[entry]] != block
        block += sizes[block] + fresh > width
        block_of[rank] = block
        for entry in range(first[anchor], first[anchor + 1] + 1):
            t = below[entry] if entry < first[anchor + 1] else anchor
            if marks[t] != block:
                marks[t], members[used] = block, t
                sizes[block] += 1
                used += 1


@kernel
def _first_fit(order: Ints, seen: Ints, first: Ints, viewers: Ints, members: Ints, sizes: Ints) -> int:
    """Grow each order backwards, by the last free round that all of it sees. viewers[s] counts the members that see s,
    from the number of rounds that earlier orders took; it is -1 once s is taken."""
    count = used = 0
    for rank in range(len(order) - 1, -1, -1):
        t, start = order[rank], used
        while t >= 0 and viewers[t] >= 0:
            members[used], viewers[t], latest, t = t, -1, t, -1
            used += 1
            for s in seen[first[latest] : first[latest + 1]]:
                if viewers[s] >= 0:
                    viewers[s] = max(viewers[s], start) + 1
                    t = s if viewers[s] == used else t
        if used > start:
            sizes[count] = used - start
            count += 1
    return count


@kernel
def _arrange(parents: Ints, first: Ints, members: Ints, offsets: Ints, scratch: Ints, arranged: Ints) -> None:
    """Fill each set from its end, with the rounds that no round still to be placed must follow."""
    marks, followers = scratch[0], scratch[1]
    for index in range(len(offsets) - 1):
        rounds, filled = members[offsets[index] : offsets[index + 1]], offsets[index + 1]
        for t in rounds:
            marks[t], followers[t] = index, 0
        for t in rounds:
            for s in parents[first[t] : first[t + 1]]:
                followers[s] += 1
        for t in rounds:
            if not followers[t]:
                filled -= 1
                arranged[filled] = t
        for position in range(offsets[index + 1] - 1, offsets[index] - 1, -1):
            for s in parents[first[arranged[position]] : first[arranged[position] + 1]]:
                followers[s] -= 1
                if marks[s] == index and not followers[s]:
                    filled -= 1
                    arranged[filled] = s
