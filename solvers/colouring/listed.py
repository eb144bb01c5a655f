"""Colourings of a graph whose edges are listed."""

from typing import NamedTuple

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.ragged import Lists
from fgraph.solvers.tournament import add, first_greatest, tournament


class Pieces(NamedTuple):
    """Round t holds the intervals starts[i]..stops[i] - 1, for i in offsets[t]..offsets[t + 1] - 1, in order."""

    offsets: Ints
    starts: Ints
    stops: Ints


def first_fit(neighbours: Lists, order: Ints) -> Ints:
    """Give each round in turn the least colour that no neighbour has."""
    colours = np.full(len(order), len(order), np.int32)
    _fit(neighbours.members, neighbours.offsets, order.astype(np.int32), np.full(len(order) + 1, -1, np.int32), colours)
    return colours


def search_order(neighbours: Lists) -> Ints:
    """Maximum cardinality search. In a chordal graph, the neighbours that precede a round are then a clique."""
    order = np.empty(len(neighbours), np.int32)
    _search(neighbours.members, neighbours.offsets, tournament(np.zeros(len(order))), order)
    return order


def fractional_first_fit(
    neighbours: Lists, order: Ints, wanted: Ints, length: int, sliver: float, work: int
) -> Pieces | None:
    """Give each round in turn the first wanted[t] points of 0..length - 1 that no neighbour holds, or all the rest.

    Gaps below the share `sliver` of what a round wants are passed over. None if that takes more than `work` steps.
    """
    room = min(work, 64 * len(order) + 2**16)
    found, ends = np.zeros((2, len(order)), np.int64), np.empty((2, room), np.int64)
    if not _fill(neighbours.members, neighbours.offsets, order, wanted, length, sliver, work, found, ends):
        return None
    chosen = Lists.ranges(found[0], found[1] - found[0])
    return Pieces(chosen.offsets, ends[0, chosen.members], ends[1, chosen.members])


@kernel
def overlap(pieces: Pieces, later: Ints, earlier: Ints) -> bool:
    """Whether some pair of rounds later[i] and earlier[i] hold a common point."""
    offsets, starts, stops = pieces
    for pair in range(len(later)):
        i, j = offsets[later[pair]], offsets[earlier[pair]]
        while i < offsets[later[pair] + 1] and j < offsets[earlier[pair] + 1]:
            if stops[i] <= starts[j]:
                i += 1
            elif stops[j] <= starts[i]:
                j += 1
            else:
                return True
    return False


@kernel
def _fit(members: Ints, offsets: Ints, order: Ints, barred_for: Ints, colours: Ints) -> None:
    for t in order:
        for s in members[offsets[t] : offsets[t + 1]]:
            barred_for[colours[s]] = t
        colour = 0
        while barred_for[colour] == t:
            colour += 1
        colours[t] = colour


@kernel
def _search(members: Ints, offsets: Ints, counts: Floats, order: Ints) -> None:
    for turn in range(len(order)):
        t = order[turn] = first_greatest(counts)
        add(counts, t, -np.inf)
        for s in members[offsets[t] : offsets[t + 1]]:
            add(counts, np.int64(s), 1.0)


@kernel
def _fill(
    members: Ints,
    offsets: Ints,
    order: Ints,
    wanted: Ints,
    length: int,
    sliver: float,
    work: int,
    found: Ints,
    ends: Ints,
) -> bool:
    used, cursor = 0, np.empty(len(order), np.int64)
    for t in order:
        near = members[offsets[t] : offsets[t + 1]]
        for s in near:
            cursor[s] = found[0, s]
        first, point, missing = used, 0, wanted[t]
        while missing > 0 and point < length:
            # Move past whatever holds `point`, until nothing does; `stop` is then the end of the gap.
            before, stop = point, length
            for s in near:
                while cursor[s] < found[1, s] and ends[0, cursor[s]] <= point:
                    point = max(point, ends[1, cursor[s]])
                    cursor[s] += 1
                if cursor[s] < found[1, s]:
                    stop = min(stop, ends[0, cursor[s]])
            work -= len(near) + 1
            if work < 0 or used == ends.shape[1]:
                return False
            if point == before:
                if stop - point >= min(missing, sliver * wanted[t]):
                    ends[0, used], ends[1, used] = point, min(stop, point + missing)
                    missing -= ends[1, used] - point
                    used += 1
                point = stop
        found[0, t], found[1, t] = first, used
    return True
