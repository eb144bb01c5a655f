"""Inclusion probabilities of k items out of N: Hedge over all k-sets, and entropic FTRL."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fgraph.ksets._inputs import check_sizes, number_vector
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.subsets.marginals import CERTAIN_LOG_WEIGHT, capping_scale, hedge_inclusion


def hedge_marginals(log_weights: ArrayLike, k: int) -> Floats:
    """The chance that each item is in a k-set drawn in proportion to the product of its weights.

    p_i = w_i e_{k-1}(w without i) / e_k(w), where e_j is the elementary symmetric polynomial. The cost is
    O(N) for any k and any spread of the log-weights. A log-weight of -inf rules an item out.

    >>> (9 * hedge_marginals(np.log([4, 1, 1]), 2)).round(9)
    array([8., 5., 5.])
    """
    return hedge_play(*_checked(log_weights, k), rate=1.0)


def capped_marginals(log_weights: ArrayLike, k: int) -> Floats:
    """p_i = min(1, K w_i), with K such that the sum is k, in O(N + k log k).

    This maximises p . log w - sum p ln p over 0 <= p <= 1, sum p = k. It equals `hedge_marginals` at k = 1.

    >>> capped_marginals(np.log([4, 1, 1]), 2)
    array([1. , 0.5, 0.5])
    """
    return capped_play(*_checked(log_weights, k), rate=1.0)


def _checked(log_weights: ArrayLike, k: int) -> tuple[Floats, int]:
    values = number_vector(log_weights, "log_weights")
    _, k = check_sizes(len(values), k)
    if not values.max() < math.inf:
        entry = np.argmin(values < math.inf)
        raise ValueError(f"log_weights must be finite or -inf, but entry {entry} is {values[entry]}")
    possible = np.count_nonzero(values > -math.inf)
    if possible < k:
        raise ValueError(f"k is {k}, but only {possible} items have a log-weight above -inf")
    return values, k


def top_sum(values: Floats, k: int) -> float:
    return float(np.partition(values, -k)[-k:].sum())


def top_items(values: Floats, k: int) -> Ints:
    """The k largest entries' indices, largest first, with ties to the lowest index."""
    return np.argsort(-values, kind="stable")[:k]


def _centred(totals: Floats, k: int, rate: float) -> Floats:
    """rate * totals, less its k-th largest entry. An infinite rate leaves only leaders, ties and the rest."""
    with np.errstate(over="ignore"):
        lead = totals - np.partition(totals, -k)[-k]
        return rate * lead if rate < math.inf else np.where(lead == 0, 0.0, np.copysign(math.inf, lead))


def hedge_play(totals: Floats, k: int, rate: float) -> Floats:
    """Hedge's marginals for the weights exp(rate * totals), unchecked."""
    return np.ones(k) if k == len(totals) else hedge_inclusion(_centred(totals, k, rate), k)[0]


def capped_logs(totals: Floats, k: int, rate: float) -> Floats:
    """The logarithms of the capped marginals for the weights exp(rate * totals), unchecked."""
    if k == len(totals):
        return np.zeros(k)
    logs = _centred(totals, k, rate)
    weights = np.partition(np.exp(np.minimum(logs, CERTAIN_LOG_WEIGHT)), -k)
    scale = capping_scale(np.sort(weights[-k:]), np.ones(k, np.int64), k, weights[:-k].sum())
    return np.minimum(logs + math.log(scale), 0.0)


def capped_play(totals: Floats, k: int, rate: float) -> Floats:
    return np.exp(capped_logs(totals, k, rate))


def _soft_top(totals: Floats, k: int, rate: float) -> tuple[float, Floats]:
    """ln e_k(exp(rate * totals)) / rate, and Hedge's marginals."""
    logs = _centred(totals, k, rate)
    marginals, shift, chance = hedge_inclusion(logs, k)
    # e_k over the heaviest set's weight is P(k heads) / P(exactly that set shows heads): nothing overflows.
    odds = np.partition(logs, -k) + shift
    odds[-k:] *= -1
    excess = math.log(chance) + float(np.log1p(np.exp(odds)).sum())
    return top_sum(totals, k) + excess / rate, marginals


def adaptive_rate(log_sets: float, gap: float) -> float:
    return log_sets / gap if gap > 0 else math.inf


def mixability_gap(totals: Floats, reward: Floats, k: int, rate: float) -> float:
    """What AdaHedge adds to its gap: the rise in Hedge's potential, less the expected reward."""
    if k == len(totals) or reward.min() == reward.max():
        return 0.0
    totals = totals - totals.max()  # the potential moves with a common shift, which would only cost digits
    before, marginals = _soft_top(totals, k, rate)
    return max(_soft_top(totals + reward, k, rate)[0] - before - float(reward @ marginals), 0.0)
