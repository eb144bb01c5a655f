"""Coordinate descent on a cover:  2 max sum c sqrt(x) = min_w sum_C w_C + sum_t c_t^2 / f_t,  f_t = sum_{C has t} w_C.

No constraint ties the w together, so a step on one set is local: it moves w_C until x = c^2 / f^2 sums to 1 on C.
Nothing is factorised, and every iterate proves both ends of a bracket.
"""

from typing import NamedTuple

import numpy as np

from fgraph.solvers.kernel import Bools, Floats, Ints, kernel, vector_kernel
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists

LIGHTEST = 1e-11  # of the heaviest weight; below it, coverage would drown in rounding
OVERSHOOT = 1.5
SWEEP_ENTRIES = 30_000_000


class Sweep(NamedTuple):
    """What an oracle found. No set that holds round t weighs more than heaviest[t]. `apparent` is what that bound
    would be if the heaviest sets that the oracle met were the heaviest of all."""

    sets: Lists
    heaviest: Floats
    apparent: Floats


class Harvest:
    """The sets of one sweep, each ending in the round that it was found for. If they are long, a round that later
    sets already hold many times gets none of its own, which keeps memory linear."""

    def __init__(self, rounds: int) -> None:
        self._held, self._most = np.zeros(rounds, np.int32), max(SWEEP_ENTRIES // rounds, 4)
        self._parts: list[Lists] = []

    def add(self, members: Ints, sizes: Ints) -> None:
        sets, keep = Lists.sized(members, sizes), np.zeros(len(sizes), bool)
        _thin(sets.members, sets.offsets, self._held, self._most, keep)
        self._parts.append(
            Lists(sets.members[: sets.offsets[-1]].copy(), sets.offsets)
            if keep.all()
            else sets.take(np.flatnonzero(keep))
        )

    def sets(self) -> Lists:
        return Lists.joined(self._parts)


class Descent:
    """`shares` is w, and `coverage` is f. Every round must be in a set, and stays covered."""

    def __init__(self, sets: Lists, weights: Floats) -> None:
        self.sets, self._weights = sets, np.maximum(weights / (weights.max() or 1), LIGHTEST)
        self._keys = np.floor(np.random.default_rng(0).random(len(weights)) * 2.0**44)
        self.shares = np.sqrt(sets.sums(self._weights**2))
        self._recount()
        self.shares *= np.sqrt(np.sum(self.x * self.coverage) / self.shares.sum())
        self._recount()

    @property
    def x(self) -> Floats:
        return (self._weights / self.coverage) ** 2

    def add(self, sets: Lists) -> int:
        """Drop the sets of weight 0, and take those of `sets` that are new, as far as a digest can tell; count them."""
        kept = np.flatnonzero(self.shares)
        old = self.sets if len(kept) == len(self.sets) else self.sets.take(kept)
        fresh = np.flatnonzero(~np.isin(sets.sums(self._keys), old.sums(self._keys)))
        self.sets, self.shares = Lists.joined([old, sets.take(fresh)]), np.pad(self.shares[kept], (0, len(fresh)))
        return len(fresh)

    def improve(self, passes: int, clock: Progress) -> None:
        entries = len(self.sets.members) + 8 * len(self.sets)
        at_once = max(min(passes, 10_000_000 // entries), 1)
        for _ in range(0, passes, at_once):
            if clock.expired:
                break
            _passes(
                self.sets.members.view(np.uint32), self.sets.offsets, self._weights, self.shares, self.coverage, at_once
            )
            clock.spend(4 * entries * at_once)
        self._recount()

    def _recount(self) -> None:
        self.coverage = self.sets.totals(self.shares, len(self._weights))


@kernel
def _thin(members: Ints, offsets: Ints, held: Ints, most: int, keep: Bools) -> None:
    for index in range(len(keep)):
        keep[index] = held[members[offsets[index + 1] - 1]] < most
        for entry in range(offsets[index], offsets[index + 1]):
            held[members[entry]] += keep[index]


@vector_kernel
def _passes(members: Ints, offsets: Ints, weights: Floats, shares: Floats, coverage: Floats, passes: int) -> None:
    """One Newton step on (sum x)^(-1/2), which is nearly linear in w. No x may pass 1, so f stays at least c."""
    for _ in range(passes):
        for index in range(len(shares)):
            load, slope, least = 0.0, 0.0, -shares[index]
            for entry in range(offsets[index], offsets[index + 1]):
                t = members[np.uint32(entry)]
                inverse = 1 / coverage[t]
                x = (weights[t] * inverse) ** 2
                load += x
                slope += x * inverse
                least = max(least, weights[t] - coverage[t])
            step = max(OVERSHOOT * (np.sqrt(load) - 1) * load / slope, least)
            if step:
                shares[index] += step
                for entry in range(offsets[index], offsets[index + 1]):
                    coverage[members[np.uint32(entry)]] += step
