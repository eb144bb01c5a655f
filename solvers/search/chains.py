"""The order oracle of a graph whose losses expire. What a round sees is a timeline, so its heaviest order is a
weighted interval schedule."""

from typing import NamedTuple

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists, inverse
from fgraph.solvers.search.descent import Harvest, Sweep

CHUNK = 2048
CHUNK_EDGES = 10_000_000


class _Timeline(NamedTuple):
    """playing[i], at turn start + i, sees those of live[lows[i]:highs[i]] that have not expired.

    `live` is in order of arrival, and earlier[j] of them arrive by live[j]'s turn. best[j] is the heaviest order among
    the first j, and around[j] the heaviest of any round that sees live[j].
    """

    playing: Ints
    start: int
    lows: Ints
    highs: Ints
    live: Ints
    last: Ints
    earlier: Ints
    gains: Floats
    best: Floats
    around: Floats


class ChainOracle:
    """Round t sees s when first[s] <= turn[t] <= last[s]. No round sees more than `widest`."""

    def __init__(self, turn: Ints, first: Ints, last: Ints, widest: int) -> None:
        self._turn, self._first, self._last, self._widest = turn, first, last, widest
        self._playing = inverse(turn)
        seen = np.flatnonzero(first <= last)
        self._arrivals = seen[np.argsort(first[seen], kind="stable")].astype(np.int32)
        self._arrival, self._outlasts = first[self._arrivals], np.maximum.accumulate(last[self._arrivals])

    def sweep(self, x: Floats, threshold: float, effort: float, clock: Progress) -> Sweep:
        """Each round's heaviest order, if it is above `threshold`. The search is exact at any positive effort.

        At effort 0 it scouts: each order that is found is scaled down to 1, so that the next goes elsewhere.
        """
        harvest, heaviest, x = Harvest(len(x)), np.zeros(len(x)), np.array(x, float)
        chunk = min(max(CHUNK_EDGES // (self._widest + 1), 1), CHUNK)
        members, sizes = np.empty(chunk * (self._widest + 1), np.int32), np.empty(chunk, np.int32)
        for stop in range(len(x), 0, -chunk):
            if clock.expired:
                heaviest = np.maximum(heaviest, (self._turn < stop) * np.sort(x)[-self._widest - 1 :].sum())
                break
            start = max(stop - chunk, 0)
            live = self._arrivals[
                self._outlasts.searchsorted(np.int32(start)) : self._arrival.searchsorted(np.int32(stop))
            ]
            live = live[self._last[live] >= start]
            timeline = self._timeline(start, stop, live, x)
            count, work = _schedule(timeline, x, float(threshold), effort == 0, heaviest, members, sizes)
            heaviest[live] = np.maximum(heaviest[live], timeline.around)
            harvest.add(members, sizes[:count])
            clock.spend(4 * work)
        return Sweep(harvest.sets(), heaviest, heaviest)

    def _timeline(self, start: int, stop: int, live: Ints, x: Floats) -> _Timeline:
        turns, first, last = np.arange(start, stop, dtype=np.int32), self._first[live], self._last[live]
        lows, highs = np.maximum.accumulate(last).searchsorted(turns), first.searchsorted(turns, "right")
        earlier, scratch = first.searchsorted(self._turn[live], "right"), np.zeros((2, len(live) + 1))
        return _Timeline(
            self._playing[start:stop], start, lows, highs, live, last, earlier, x[live], scratch[0], scratch[1, :-1]
        )

    def heaviest_weight(self, x: Floats, at_least: float, clock: Progress) -> float:
        return float(self.sweep(x, np.inf, 1, clock).heaviest.max())

    def heaviest_order(self, x: Floats, clock: Progress) -> Ints:
        x = np.maximum(x, 1e-300)
        found = self.sweep(x, np.nextafter(self.heaviest_weight(x, 0, clock), 0), 1, clock).sets
        return self.arranged(found.take(np.array([0]))).members

    def partition(self) -> Lists:
        """Each order goes on with the first free round that sees its last, while that also sees its first."""
        members, sizes = np.zeros((2, len(self._turn)), np.int32)
        count = _earliest_fit(self._playing, self._first, self._last, np.arange(len(members) + 1), members, sizes)
        return Lists.sized(members, sizes[:count])

    def arranged(self, sets: Lists) -> Lists:
        return sets.sorted_by(self._turn)


@kernel
def _schedule(
    timeline: _Timeline, x: Floats, threshold: float, scouting: bool, heaviest: Floats, members: Ints, sizes: Ints
) -> tuple[int, int]:
    """Fill `members` and `sizes` with the orders; return their number and the work."""
    playing, start, lows, highs, live, last, earlier, gains, best, around = timeline
    count = used = work = 0
    for number in range(len(playing) - 1, -1, -1):
        turn, t = start + number, playing[number]
        low, high = min(lows[number], highs[number]), highs[number]
        best[low] = total = 0.0
        for j in range(low, high):
            k = np.uint64(j)
            taken = gains[k] + best[np.uint64(max(earlier[k], low))] if last[k] >= turn else 0.0
            best[k + np.uint64(1)] = total = max(total, taken)
        total += x[t]
        heaviest[t] = max(heaviest[t], total)
        for j in range(low, high):
            k = np.uint64(j)
            around[k] = max(around[k], total if last[k] >= turn else 0.0)
        work += high - low + 8
        if total > threshold:
            j, size, factor = high - 1, 0, 1 / total if scouting else 1.0
            while j >= low:
                if last[j] >= turn and gains[j] + best[max(earlier[j], low)] == best[j + 1]:
                    members[used + size], j = j, earlier[j]
                    size += 1
                j -= 1
            for entry in range(used, used + size):
                j = members[entry]
                members[entry] = live[j]
                x[live[j]] = gains[j] = gains[j] * factor
            members[used + size], sizes[count] = t, size + 1
            used += size + 1
            count += 1
    return count, work


@kernel
def _earliest_fit(playing: Ints, first: Ints, last: Ints, onward: Ints, members: Ints, sizes: Ints) -> int:
    """Following `onward` from a turn leads to the first that is still free."""
    count = used = 0
    for start in range(len(playing)):
        turn, expiry = start, len(playing) - 1
        while onward[turn] == turn <= expiry:
            t, onward[turn] = playing[turn], turn + 1
            members[used], turn, expiry = t, first[t], min(expiry, last[t])
            sizes[count] += 1
            used += 1
            while onward[turn] != turn:
                onward[turn] = onward[onward[turn]]
                turn = onward[turn]
        count += used < len(playing) and sizes[count] > 0
    return count + 1
