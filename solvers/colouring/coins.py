"""The distribution of |S|, for S = sum_j n_j coin_j with independent fair signs."""

import math
from typing import NamedTuple

import numpy as np

from fgraph.solvers.kernel import Floats, Ints

MAX_ENUMERATED = 18
MAX_REACH = 2**21
DEVIATIONS = 9  # Hoeffding: S goes beyond this many with chance below 1e-17


class Law(NamedTuple):
    """The values of |S| in increasing order, and their chances. If not `exact`, it is the law for smaller n_j."""

    values: Floats
    chances: Floats
    exact: bool

    def mean_lead(self, actions: int) -> float:
        """The mean of the greatest of S_1, -S_1, S_2, -S_2, ..., with `actions` terms and independent copies S_i.

        That is convex and even in each n_j, so smaller ones give a lower bound.
        """
        if actions < 2:
            return 0.0
        beyond = np.clip(np.cumsum(self.chances[::-1])[::-1][1:], 0, 1 - 2.0**-53)
        none_beyond = actions // 2 * np.log1p(-beyond) + actions % 2 * np.log1p(-beyond / 2)
        return float(self.values[0] - np.diff(self.values) @ np.expm1(none_beyond))


def law_of_sum(sizes: Floats, unit: float) -> Law:
    """Exact for a few sizes, and for whole multiples of `unit` or of 1. Others are rounded down to a fine grid."""
    sizes = sizes[sizes > 0]
    if len(sizes) <= MAX_ENUMERATED:
        sums = np.zeros(1)
        for size in sizes:
            sums = np.concatenate([sums - size, sums + size])
        return Law(np.sort(np.abs(sums)), np.full(len(sums), 1 / len(sums)), True)
    largest = float(sizes.max())
    deviation = largest * float(np.linalg.norm(sizes / largest))
    reach = min(float(sizes.sum()), DEVIATIONS * deviation)
    for step in unit, 1.0:
        whole = np.round(sizes / step)
        if largest < 2**40 * step and np.allclose(whole * step, sizes, rtol=1e-13, atol=0):
            step *= (common := int(np.gcd.reduce(whole.astype(np.int64))))
            if reach <= MAX_REACH * step:
                return _on_grid(whole.astype(np.int64) // common, step, reach, True)
    step = max(reach / MAX_REACH, 1e-4 * deviation / math.sqrt(len(sizes)))
    return _on_grid((sizes / step).astype(np.int64), step, reach, False)


def _on_grid(sizes: Ints, step: float, reach: float, exact: bool) -> Law:
    """Invert the characteristic function prod_j cos(n_j u). What lies beyond `reach` folds back, which shrinks it."""
    period = 2 << math.ceil(reach / step).bit_length()
    distinct, counts = np.unique(sizes, return_counts=True)
    frequencies, values = np.arange(period // 2 + 1), np.ones(period // 2 + 1)
    for index in np.argsort(-counts, kind="stable"):
        values *= np.cos(frequencies * distinct[index] % period * (2 * math.pi / period)) ** counts[index]
        # A factor halves a typical value, so few frequencies last, however many sizes there are.
        lasting = np.abs(values) > 1e-22
        frequencies, values = frequencies[lasting], values[lasting]
    transform = np.zeros(period // 2 + 1)
    transform[frequencies] = values
    chances = np.fft.irfft(transform)[: period // 2 + 1]
    chances[1:-1] *= 2
    return Law(np.arange(len(chances), dtype=float) * step, chances, exact)
