"""Colourings of rounds that lie on a line, in time that does not depend on the number of edges."""

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.ragged import Lists
from fgraph.solvers.tournament import add, first_greatest, refresh, tournament


def heaviest_points(starts: Ints, stops: Ints, weights: Floats) -> Ints:
    """A point in each interval starts[t]..stops[t] - 1: the point in the most weight first, and so on with the rest.

    Of equal points the earliest is taken, which cuts a constant delay into whole blocks.
    """
    size = int(stops.max())
    # Whole numbers keep the loads exact as intervals leave, and every interval counts for something.
    whole = np.floor(weights / (weights.max() or 1) * 2**20) + 1
    loads = np.cumsum(np.bincount(starts, whole, size + 1) - np.bincount(stops, whole, size + 1))[:size]
    starting, points = Lists.grouping(starts, size), np.full(len(starts), -1, np.int32)
    _stab(starting.members, starting.offsets, stops.astype(np.int32), whole, tournament(loads), points)
    return points


def first_fit_in_line(first: Ints, last: Ints) -> Ints:
    """Give items 0, 1, ... the least colour free, where item i bars its own from the later items first[i]..last[i]."""
    size, bars = len(first), first <= last
    opening = Lists.grouping(np.where(bars, first, size), size + 1)
    closing = Lists.grouping(np.where(bars, np.minimum(last + 1, size), size), size + 1)
    colours = np.empty(size, np.int32)
    _sweep(opening.members, opening.offsets, closing.members, closing.offsets, tournament(np.zeros(size)), colours)
    return colours


@kernel
def _stab(starting: Ints, offsets: Ints, stops: Ints, weights: Floats, loads: Floats, points: Ints) -> None:
    leaves, change = len(loads) // 2, np.zeros(len(offsets))
    while loads[1] > 0:
        point, missing = first_greatest(loads), loads[1]
        first, stop = point + 1, point
        while missing > 0:
            first -= 1
            for t in starting[offsets[first] : offsets[first + 1]]:
                if points[t] < 0 and stops[t] > point:
                    points[t], stop = point, max(stop, stops[t])
                    missing -= weights[t]
                    change[first] += weights[t]
                    change[stops[t]] -= weights[t]
        leaving = 0.0
        for position in range(first, stop):
            leaving += change[position]
            loads[leaves + position] -= leaving
            change[position] = 0
        change[stop] = 0
        refresh(loads, first, stop - 1)


@kernel
def _sweep(opening: Ints, opens: Ints, closing: Ints, closes: Ints, freedom: Floats, colours: Ints) -> None:
    for item in range(len(colours)):
        for earlier in opening[opens[item] : opens[item + 1]]:
            add(freedom, np.int64(colours[earlier]), -1.0)
        for earlier in closing[closes[item] : closes[item + 1]]:
            add(freedom, np.int64(colours[earlier]), 1.0)
        colours[item] = first_greatest(freedom)
