"""Colourings: partitions of the rounds into independent sets, searched for a large sum of squared weights.

If the sets weigh n_1, n_2, ..., then sqrt(sum n_j^2) is at most ILB, and a fair coin for each set forces a regret of
about sqrt(sum n_j^2 / 2 pi). Every search does a fixed amount of work, so it repeats exactly unless its clock ends it.
"""

from collections.abc import Iterator

import numpy as np

from fgraph.solvers.colouring.listed import first_fit
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.ragged import Lists, inverse
from fgraph.solvers.search.modules import both_ways

WORK = 300_000_000  # edges visited by recolouring
PATIENCE = 8  # passes without a gain


def listed_colourings(sees: Lists, order: Ints, weights: Floats) -> Iterator[Ints]:
    """First fit in two orders, and periodic colourings. The best is then recoloured."""
    neighbours, is_lag = both_ways(sees)[0], np.zeros(len(sees), bool)
    yield (natural := first_fit(neighbours, order))
    is_lag[np.abs(sees.owners - sees.members)] = True
    starts = [natural, *_periodic(np.flatnonzero(is_lag), len(sees))]
    yield from starts[1:]
    starts.append(first_fit(neighbours, np.argsort(-weights / (1 + neighbours.sizes), kind="stable")))
    yield from _recoloured(neighbours, max(starts, key=lambda each: squared_weight(each, weights)), weights)


def squared_weight(colours: Ints, weights: Floats) -> float:
    sizes = np.bincount(colours, weights)
    return float(sizes @ sizes)


def ranks(colours: Ints, weights: Floats) -> Ints:
    """For each colour, how many are heavier."""
    return inverse(np.argsort(-np.bincount(colours, weights), kind="stable"))


def _periodic(differences: Ints, rounds: int) -> Iterator[Ints]:
    """(t // block) mod period, with the least period that no edge spans, for blocks of 1 or the least lag."""
    for block in {1, int(differences.min(initial=rounds))}:
        spanned = np.zeros(rounds // block + 2, bool)
        spanned[differences // block] = spanned[-(-differences // block)] = True
        periods = (int(period) for period in np.flatnonzero(~spanned[1:]) + 1 if not spanned[period::period].any())
        yield np.arange(rounds) // block % next(periods, rounds)


def _recoloured(neighbours: Lists, best: Ints, weights: Floats) -> Iterator[Ints]:
    """First fit again, set by set. With the heaviest set first, rounds move only to heavier sets. Between such
    passes, one in a shuffled order leaves a local optimum."""
    rng, value, idle = np.random.default_rng(0), squared_weight(best, weights), 0
    yield best
    for step in range(min(WORK // (2 * len(neighbours.members) + 100 * len(best)), 200) + 1):
        rank = ranks(best, weights)
        colours = first_fit(
            neighbours, np.argsort((rank * rng.lognormal(0, step and 1, len(rank)))[best], kind="stable")
        )
        colours = first_fit(neighbours, np.argsort(ranks(colours, weights)[colours], kind="stable"))
        latest = squared_weight(colours, weights)
        idle = 0 if latest > value * (1 + 1e-4) else idle + 1
        if latest >= value:
            best, value = colours, latest
        yield best
        if idle == PATIENCE:
            return
