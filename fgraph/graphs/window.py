"""Sliding windows: bounded recall and its two-sided form, stored as three numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from fgraph._checks import whole_number
from fgraph.graphs.base import Graph, Labels, check_edge_count, check_rounds
from fgraph.graphs.transitive import arrival_graph
from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.ragged import Lists
from fgraph.solvers.windows import neighbour_sums


@dataclass(frozen=True, eq=False, repr=False)
class WindowGraph(Graph):
    """Round t sees t - before .. t + after, without itself. The maximal orders are runs of `span` rounds."""

    rounds: int
    before: int
    after: int

    def __post_init__(self) -> None:
        check_rounds(self.rounds)
        whole_number(self.before, "before", 0, self.rounds - 1)
        whole_number(self.after, "after", 0, self.rounds - 1)
        super().__post_init__()

    def __len__(self) -> int:
        return self.rounds

    @property
    def kind(self) -> str:
        return "window"

    @property
    def span(self) -> int:
        return max(self.before, self.after) + 1

    @property
    def playing_order(self) -> Ints | None:
        if self.before and self.after:
            return None
        return np.arange(self.rounds)[:: -1 if self.after else 1]

    def runs(self, first: Ints) -> Lists:
        """The maximal orders that cover first[i] .. first[i] + span - 1."""
        steps = np.arange(self.span, dtype=np.int32)[:: 1 if self.before >= self.after else -1]
        return Lists.sized((first.astype(np.int32)[:, None] + steps).ravel(), np.full(len(first), self.span))

    def _reach(self, rounds: Ints) -> tuple[Ints, Ints]:
        """The first round of each window, and how many rounds it shows."""
        first = np.maximum(rounds - self.before, 0)
        return first, np.minimum(rounds + self.after, self.rounds - 1) - first

    @cached_property
    def visible_counts(self) -> Ints:
        return self._reach(np.arange(self.rounds, dtype=np.int32))[1]

    def visible_lists(self, rounds: Ints) -> Lists:
        first, counts = self._reach(rounds)
        check_edge_count(counts.sum())
        lists = Lists.ranges(first, counts)
        return Lists(lists.members + (lists.members >= np.repeat(rounds, counts)), lists.offsets)

    def are_orders(self, orders: Lists) -> bool:
        return _fit(orders.members, orders.offsets, self.before, self.after, np.full(self.rounds, -1, np.int32))

    def visible_sum(self, values: Floats) -> Floats:
        return neighbour_sums(values, self.before, self.after)

    def visible_max(self, values: Floats) -> Floats:
        return np.maximum(_greatest_before(values, self.before), _greatest_before(values[::-1], self.after)[::-1])

    def viewer_sum(self, values: Floats) -> Floats:
        return neighbour_sums(values, self.after, self.before)

    def stretches(self) -> tuple[Ints, Ints, Ints] | None:
        turn = self.playing_order
        return None if turn is None else (turn, turn + 1, np.minimum(turn + self.span, self.rounds) - 1)

    def band(self) -> tuple[Ints, Ints, Ints] | None:
        return WindowGraph(self.rounds, self.span - 1, 0).stretches()

    def _induced(self, rounds: Ints) -> Graph:
        if (np.diff(rounds) == 1).all():
            return window_graph(len(rounds), min(self.before, len(rounds) - 1), min(self.after, len(rounds) - 1))
        return super()._induced(rounds)

    def structure(self) -> tuple[Any, ...]:
        return self.rounds, self.before, self.after


def window_graph(rounds: int, before: int, after: int, labels: Labels = None) -> Graph:
    """A window, unless it is so narrow or so wide that it is an arrival graph."""
    if min(before, after) or 0 < before + after < rounds - 1:
        return WindowGraph(rounds, before, after, labels=labels)
    turn = np.arange(rounds)[:: -1 if after else 1]
    return arrival_graph(turn, turn + 1 if before + after else np.full(rounds, rounds), labels)


def _greatest_before(values: Floats, width: int) -> Floats:
    greatest = np.full(values.shape, -np.inf)
    if width:
        ending = scipy.ndimage.maximum_filter1d(values, width, axis=0, mode="nearest", origin=(width - 1) // 2)
        greatest[1:] = ending[:-1]
    return greatest


@kernel
def _fit(members: Ints, offsets: Ints, before: int, after: int, last_order: Ints) -> bool:
    for order in range(len(offsets) - 1):
        lowest, highest = len(last_order), -1
        for t in members[offsets[order] : offsets[order + 1]]:
            if lowest < t - before or highest > t + after or last_order[t] == order:
                return False
            lowest, highest, last_order[t] = min(lowest, t), max(highest, t), order
    return True
