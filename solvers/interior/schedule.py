"""The program of a network: give its nodes times in [0, 1] so as to maximise sum_arcs c sqrt(duration)."""

from functools import partial

import numpy as np

from fgraph.solvers.interior.method import Point, SqrtProgram
from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.kernel import Floats, Ints, lean_kernel
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists, sums_by

KEPT_BY_ROUND, KEPT_BY_FREE_ARC = 0.05, 0.01  # of a duration, in one step
ABSORBED = 0.6  # the share of its duration that an arc gives up before it passes a delay on


class NodeTimes:
    """`weights` is c for the rounds; free arcs have c = 0. Parallel arcs become one row, with their total c."""

    def __init__(self, network: Network, weights: Floats) -> None:
        rounds, leaders = network.rounds, network.parallel_classes()
        totals = sums_by(leaders[:rounds], weights, network.arcs)
        leads = leaders == np.arange(network.arcs)
        curved = np.flatnonzero(totals)
        arcs = np.concatenate([curved, np.flatnonzero(leads & (totals == 0))])
        row = np.empty(network.arcs, np.int32)
        row[arcs] = np.arange(len(arcs))
        self._row = row.take(leaders)
        self._portion = (leads & (totals == 0)).astype(float)
        counted = np.flatnonzero(weights)
        self._portion[counted] = weights[counted] / totals.take(leaders[counted])
        self._rounds = rounds

        # Start midway between the earliest and the latest schedule in which every arc takes one unit.
        lengths = np.ones(network.arcs)
        earliest, remaining = network.before(lengths), network.after(lengths)
        times = (earliest - remaining) / 2
        tail, head = network.tail[arcs], network.head[arcs]
        rows = Rows.differences(tail - 1, head - 1, network.nodes - 2)
        in_time = Lists.grouping(tail, network.nodes).members
        ends = in_time.view(np.uint32), tail.view(np.uint32), head.view(np.uint32)
        step = partial(_step, *ends, len(curved), np.empty(network.nodes))
        self.program = SqrtProgram(rows, times.take(head) - times.take(tail), totals[curved], step)

    def durations(self, point: Point) -> Floats:
        """The rounds' durations, up to a common factor."""
        return point.slacks.take(self._row[: self._rounds])

    def flow(self, point: Point) -> Floats:
        """The multipliers on the network's own arcs: nearly a flow, up to a common factor."""
        return point.multipliers.take(self._row) * self._portion


@lean_kernel
def _step(in_time: Ints, tail: Ints, head: Ints, curved: int, delay: Floats, s: Floats, ds: Floats) -> None:
    """Take the whole step. An arc that it would leave too short delays its head, and so the later nodes."""
    for node in range(len(delay)):
        delay[node] = 0.0
    for arc in range(len(s)):
        least, moved = (KEPT_BY_ROUND if arc < curved else KEPT_BY_FREE_ARC) * s[arc], s[arc] + ds[arc]
        s[arc] = max(least, (1 - ABSORBED) * moved)
        ds[arc] = s[arc] - moved
    for arc in in_time:
        delay[head[arc]] = max(delay[head[arc]], delay[tail[arc]] + ds[arc])
    for arc in range(len(s)):
        s[arc] += max(delay[head[arc]] - delay[tail[arc]] - ds[arc], 0.0)
