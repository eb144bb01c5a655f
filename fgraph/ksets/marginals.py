"""Inclusion probabilities of k items out of N: Hedge over all k-sets, and entropic FTRL."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fgraph.ksets._inputs import check_sizes, number_vector
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.subsets.marginals import capped_inclusion, hedge_inclusion


def hedge_marginals(log_weights: ArrayLike, k: int) -> Floats:
    """The chance that each item is in a k-set drawn in proportion to the product of its weights.

    p_i = w_i e_{k-1}(w without i) / e_k(w), where e_j is the elementary symmetric polynomial. The cost is
    O(N) for any k and any spread of the log-weights. A log-weight of -inf rules an item out.

    >>> (9 * hedge_marginals(np.log([4, 1, 1]), 2)).round(9)
    array([8., 5., 5.])
    """
    totals, k = _checked(log_weights, k)
    hedge_inclusion(totals, k, 1.0, marginals := np.empty(len(totals)), False)
    return marginals


def capped_marginals(log_weights: ArrayLike, k: int) -> Floats:
    """p_i = min(1, K w_i), with K such that the sum is k, in O(N).

    This maximises p . log w - sum p ln p over 0 <= p <= 1, sum p = k. It equals `hedge_marginals` at k = 1.

    >>> capped_marginals(np.log([4, 1, 1]), 2)
    array([1. , 0.5, 0.5])
    """
    totals, k = _checked(log_weights, k)
    capped_inclusion(totals, k, 1.0, marginals := np.empty(len(totals)))
    return marginals


def _checked(log_weights: ArrayLike, k: int) -> tuple[Floats, int]:
    """The total losses that give these weights at the rate 1, and k."""
    values = number_vector(log_weights, "log_weights")
    _, k = check_sizes(len(values), k)
    if not values.max() < math.inf:
        entry = np.argmin(values < math.inf)
        raise ValueError(f"log_weights must be finite or -inf, but entry {entry} is {values[entry]}")
    possible = np.count_nonzero(values > -math.inf)
    if possible < k:
        raise ValueError(f"k is {k}, but only {possible} items have a log-weight above -inf")
    return -values, k


def top_sum(values: Floats, k: int) -> float:
    return float(np.partition(values, -k)[-k:].sum())


def top_items(values: Floats, k: int) -> Ints:
    """The k largest entries' indices, largest first, with ties to the lowest index."""
    return np.argsort(-values, kind="stable")[:k]
