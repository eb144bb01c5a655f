"""The search for the cuts of a timeline that give the least UB."""

import numpy as np

from fgraph.graphs.transitive import ArrivalGraph
from fgraph.planning.epochs import Epochs, evenly_loaded, rounds_before
from fgraph.programs.upper import upper_bound
from fgraph.solvers.kernel import Ints
from fgraph.solvers.networks.network import Network
from fgraph.solvers.progress import Progress

TIE = 1e-7  # values closer than this, relatively, are equal; the solves are ten times finer


def cut_at(timeline: ArrivalGraph, cuts: Ints) -> ArrivalGraph:
    """The timeline with only these inner nodes: a loss that arrives between two of them waits for the later."""
    nodes, chain = np.arange(timeline.network.nodes), np.arange(len(cuts) + 1)
    starts, ends = np.searchsorted(cuts, nodes, "right")[timeline.starts], np.searchsorted(cuts, nodes)[timeline.ends]
    network = Network(np.append(starts, chain), np.append(ends, chain) + 1, len(timeline), len(cuts) + 2)
    return ArrivalGraph(network, labels=timeline.labels)


def best_schedule(timeline: ArrivalGraph, count: int, solves: int, guess: Ints, floor: float) -> tuple[Ints, float]:
    """Start from the best of `guess`, equal epochs and the least floor. Move single cuts, and then branch and bound.

    `count` must be positive and less than the number of inner nodes. Returns the best cuts found, and a floor on UB
    for any as many, which is at least the known `floor`.
    """
    with Progress("planning") as clock:
        search, epochs = _Search(timeline, solves, clock), Epochs.of(timeline, count, clock)
        starts = [guess, evenly_loaded(rounds_before(timeline), count + 1)[1:-1]]
        floor = max(floor, len(timeline) / (count + 1) ** 0.5)
        if epochs is not None:
            starts, floor = [epochs.best(), *starts], max(floor, epochs.floor())
        for cuts in starts:
            search.improves(_filled(cuts, count, timeline.network.nodes))
        if floor < search.value * (1 - TIE):
            search.move_cuts()
            if epochs is not None and epochs.is_complete:
                floor = max(floor, search.exhaust(epochs))
    return search.cuts, floor


class _Search:
    """The best schedule so far, and the solves that are left."""

    def __init__(self, timeline: ArrivalGraph, solves: int, clock: Progress) -> None:
        self.timeline, self.solves, self.clock = timeline, solves, clock
        self.cuts: Ints = np.zeros(0, np.int64)
        self.value = np.inf
        self.tried: set[bytes] = set()

    def improves(self, cuts: Ints) -> bool:
        if cuts.tobytes() in self.tried:
            return False
        self.tried.add(cuts.tobytes())
        self.solves -= 1
        self.clock.tick()
        value = upper_bound(cut_at(self.timeline, cuts), tol=TIE / 10).value
        if better := value < self.value * (1 - TIE / 4):
            self.cuts, self.value = cuts, value
        return bool(better)

    def move_cuts(self) -> None:
        """Move one cut at a time by a step that halves whenever no move helps."""
        sink = self.timeline.network.nodes - 1
        step = max(sink // (8 * (len(self.cuts) + 1)), 1)
        while step and self.solves > 0:
            moved = False
            for place, move in ((place, move) for place in range(len(self.cuts)) for move in (-step, step)):
                cuts = self.cuts.copy()
                cuts[place] += move
                if self.solves > 0 and (np.diff(cuts, prepend=0, append=sink) > 0).all():
                    moved |= self.improves(cuts)
            step = step if moved else step // 2

    def exhaust(self, epochs: Epochs) -> float:
        """Solve schedules in the order of their floors. Returns a floor on them all."""
        for floor, cuts in epochs.ranked(self.value):
            if cuts is None or self.solves <= 0 or floor >= self.value * (1 - TIE / 2):
                break
            self.improves(cuts)
        return min(floor, self.value * (1 - TIE / 2))


def _filled(cuts: Ints, count: int, nodes: int) -> Ints:
    """`count` cuts that include these. A further cut never raises UB."""
    free = np.setdiff1d(np.arange(1, nodes - 1), cuts)
    missing = count - len(cuts)
    return np.union1d(cuts, free[(2 * np.arange(missing) + 1) * len(free) // max(2 * missing, 1)]).astype(np.int64)
