"""Madow's systematic sampling: exactly k distinct items, with given inclusion probabilities."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from fgraph._checks import Seed, check_limit
from fgraph.ksets._inputs import check_sizes, check_unit, number_vector
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.subsets.sampling import TICKS, measure_ticks, select

MAX_SUPPORT_CELLS = 50_000_000


def madow(p: ArrayLike, rng: Seed = None) -> Ints:
    """Draw k = sum(p) distinct indices, in ascending order, so that i is among them with probability p[i].

    The probabilities are laid end to end, and the items under U, U + 1, ..., U + k - 1 are taken, for one
    uniform U. Lengths are whole multiples of 2^-40, so rounding cannot lose or repeat an item. Only the
    marginals are as asked: `madow_support` gives the joint law. The cost is O(N).

    >>> madow([1.0, 0.0, 0.5, 0.5], rng=0).tolist() in ([0, 2], [0, 3])
    True
    """
    return draw_set(*_checked(p), np.random.default_rng(rng))


def madow_support(p: ArrayLike) -> tuple[Ints, Floats]:
    """The at most N sets that `madow` can draw, one a row, and their probabilities.

    >>> sets, chances = madow_support([0.5, 0.5, 0.5, 0.5])
    >>> sets.tolist(), chances.tolist()
    ([[0, 2], [1, 3]], [0.5, 0.5])
    """
    marginals, k = _checked(p)
    ends = np.cumsum(measure_ticks(marginals, k))
    offsets = np.unique(ends % TICKS)  # the set changes only where a point crosses an end
    check_limit(len(offsets) * k, "the total size of the sets that Madow's scheme can draw", MAX_SUPPORT_CELLS)
    sets = np.searchsorted(ends, offsets[:, None] + TICKS * np.arange(k), side="right")
    return sets, np.diff(offsets, append=TICKS) / TICKS


def madow_mean(values: Callable[[Ints], Floats], marginals: Floats, k: int) -> float | None:
    """The mean over Madow's draw of a function that takes rows of sets, or None if those are too many."""
    if len(marginals) * k > MAX_SUPPORT_CELLS:
        return None
    sets, chances = madow_support(marginals)
    return float(chances @ values(sets))


def draw_set(marginals: Floats, k: int, rng: np.random.Generator) -> Ints:
    """`madow` for marginals that the package computed itself, unchecked."""
    return select(marginals, k, int(rng.integers(TICKS)))


def _checked(p: ArrayLike) -> tuple[Floats, int]:
    given = number_vector(p, "the marginals")
    clipped = np.clip(given, 0.0, 1.0)
    marginals = check_unit(np.where(np.abs(given - clipped) <= 1e-9, clipped, given), "the marginals")
    total = float(marginals.sum())
    k = round(total)
    if k < 1 or abs(total - k) > min(1e-6 * k, 0.01):  # loose enough for single precision
        raise ValueError(f"the marginals must sum to a whole number k >= 1, but sum to {total:.10g}")
    return marginals, check_sizes(len(marginals), k)[1]
