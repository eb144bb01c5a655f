"""A floor on UB that adds up over the epochs of a schedule, and the dynamic program that minimises it.

A schedule keeps some nodes of a timeline, its cuts, and the stretches between them are its epochs. Give each round s
a probability measure m_s over its own wait, and epoch i the load a_i = sum_s sqrt(m_s(epoch i)). By Cauchy-Schwarz,
sqrt(sum of z_i over the epochs of s) >= sum_i sqrt(m_s(epoch i) z_i) for any lengths z, and z_i in proportion to a_i^2
then shows that UB^2 >= sum_i a_i^2. A load depends only on its epoch's two ends. Without delays it is the epoch's
number of rounds, and the floor is exact.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fgraph.graphs.transitive import ArrivalGraph
from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.progress import Progress

MAX_GRID = 2_000
MAX_WORK = 500_000_000  # square roots for the loads, and additions for the program
MAX_BRANCHES = 300_000


@dataclass(frozen=True)
class Epochs:
    """costs[i, j] is the squared load of the epoch from node grid[i] to node grid[j], and inf unless i < j."""

    grid: Ints
    costs: Floats
    cuts: int
    clock: Progress

    @staticmethod
    def of(timeline: ArrivalGraph, cuts: int, clock: Progress) -> "Epochs | None":
        """On every node if that is affordable, or else on evenly loaded ones; None if those would be too few."""
        nodes, played = timeline.network.nodes, rounds_before(timeline)
        waits, copies = np.unique(timeline.starts.astype(np.int64) * nodes + timeline.ends, return_counts=True)
        starts, ends = waits // nodes, waits % nodes
        cells = min(MAX_GRID, int((MAX_WORK / cuts) ** 0.5))
        while True:
            grid = np.arange(nodes) if nodes <= cells + 1 else evenly_loaded(played, cells)
            first, stop = np.searchsorted(grid, starts, "right"), np.searchsorted(grid, ends)
            if ((stop - first) ** 2).sum() <= 2 * MAX_WORK:
                break
            cells = cells * 3 // 4
        if len(grid) < min(nodes, 2 * cuts + 2):
            return None
        loads = np.zeros((len(grid), len(grid)))
        _add_loads(played[grid], played[starts], played[ends], first, stop, copies, loads)
        return Epochs(grid, np.where(np.tri(len(grid), dtype=bool), np.inf, loads**2), cuts, clock)

    @property
    def is_complete(self) -> bool:
        return self.grid[-1] == len(self.grid) - 1

    @cached_property
    def _remaining(self) -> Floats:
        return self._least_costs(self.costs)

    def _least_costs(self, costs: Floats) -> Floats:
        """Row k is the least cost from each node to the last, with k cuts between them."""
        rows = [costs[:, -1]]
        for _ in range(self.cuts):
            rows.append((costs + rows[-1]).min(axis=1))
            self.clock.tick()
        return np.array(rows)

    def floor(self) -> float:
        """A floor on UB for every schedule, whether or not its cuts are on the grid."""
        if self.is_complete:
            return float(np.sqrt(self._remaining[-1, 0]))
        # A cut lies in some cell of the grid, and an epoch holds at least the cells between those of its ends.
        between = np.zeros((len(self.grid) + 1,) * 2)
        between[:-1, 1:] = np.nan_to_num(self.costs, posinf=0)
        between[np.tri(len(between), k=-1, dtype=bool)] = np.inf
        return float(np.sqrt(self._least_costs(between)[-1, 0]))

    def best(self) -> Ints:
        """The cuts on the grid that have the least floor."""
        path = [0]
        for remaining in self._remaining[-2::-1]:
            path.append(int((self.costs[path[-1]] + remaining).argmin()))
        return self.grid[path[1:]]

    def ranked(self, ceiling: float) -> Iterator[tuple[float, Ints | None]]:
        """The schedules on the grid whose floors are below `ceiling`, least floor first, each after that floor.

        The last item has no schedule, and a floor on all that were not given.
        """
        heap: list[tuple[float, float, tuple[int, ...]]] = [(self._remaining[-1, 0], 0.0, (0,))]
        while heap and len(heap) < MAX_BRANCHES:
            floor, spent, path = heapq.heappop(heap)
            self.clock.tick()
            if len(path) > self.cuts:
                yield floor**0.5, self.grid[list(path[1:])]
                continue
            costs = spent + self.costs[path[-1]]
            floors = costs + self._remaining[self.cuts - len(path)]
            for node in np.flatnonzero(floors < ceiling**2).tolist():
                heapq.heappush(heap, (floors[node], costs[node], (*path, node)))
        yield heap[0][0] ** 0.5 if heap else ceiling, None


def rounds_before(timeline: ArrivalGraph) -> Floats:
    """For each node, the number of rounds that start at earlier ones."""
    return np.append(0.0, np.cumsum(np.bincount(timeline.starts)))


def evenly_loaded(played: Floats, parts: int) -> Ints:
    """The first node, the last, and up to parts - 1 between them, about equally many rounds apart."""
    nearest = np.interp(np.linspace(0, played[-1], parts + 1), played, np.arange(len(played)))
    return np.unique(nearest.round().astype(np.int64))


@kernel
def _add_loads(at: Floats, begins: Floats, ends: Floats, first: Ints, stop: Ints, copies: Ints, loads: Floats) -> None:
    """Each m_s is uniform from begins[s] to ends[s], on the scale `at`, and has the nodes first[s]:stop[s] inside it.

    With m_s split p : 1 - p at node i and q : 1 - q at node j, a round adds sqrt(q - p). That is sqrt(q), less
    1 - sqrt(1 - p), unless both nodes are inside its wait, so only those pairs are visited.
    """
    over, up_to, onward, share = np.zeros(len(at)), np.zeros(len(at)), np.zeros(len(at)), np.zeros(len(at))
    for s in range(len(first)):
        over[stop[s]] += copies[s]
        for j in range(first[s], stop[s]):
            share[j] = (at[j] - begins[s]) / (ends[s] - begins[s])
            up_to[j] += copies[s] * np.sqrt(share[j])
            onward[j] += copies[s] * (1 - np.sqrt(1 - share[j]))
        for i in range(first[s], stop[s]):
            left = 1 - np.sqrt(1 - share[i])
            for j in range(i + 1, stop[s]):
                loads[i, j] += copies[s] * (np.sqrt(share[j] - share[i]) - np.sqrt(share[j]) + left)
    for j in range(1, len(at)):
        over[j] += over[j - 1]
        for i in range(j):
            loads[i, j] += over[j] + up_to[j] - over[i] - onward[i]
