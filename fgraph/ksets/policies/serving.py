"""SAGE on a trace of requests. Items with equal counts have equal marginals, so the work is per count.

Madow's scheme lays the items out in the order of a `Ranking`. Only the requested item's fate matters, and that needs
only its marginal and the sum of those before it. Each kernel needs k < N, and returns the expected and the drawn hits.
"""

import math

import numpy as np

from fgraph.learners.rules.hedge import adaptive_rate, widened_gap
from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.softmax import assign
from fgraph.solvers.subsets.marginals import (
    REAL,
    VERSINE,
    allowed_drift,
    balance,
    bias_of,
    capped_and_rest,
    capping_scale,
    centred_weight,
    conditioning_factors,
    head_spectrum,
    marginal_of,
    replace_coin,
    root_terms,
    total_of,
)
from fgraph.solvers.subsets.ranking import Ranking, count_below, first_rank, kth_level, promote
from fgraph.solvers.subsets.sampling import is_selected

REBUILD_EVERY = 256  # rounds; bounds the rounding that updates of one spectrum can gather
REACH = 70.0  # an item whose log-weight is further than this from the k-th is never, or always, in the set


@kernel
def _add_coins(sums: Floats, row: int, spectrum: Floats, bias: float, size: float) -> None:
    """A row has, for each root, the sums over some coins of b / (1 - e b (1 - b)) and of b times that."""
    terms = spectrum.shape[1]
    for j in range(terms):
        share = size * bias / (1.0 - 2.0 * spectrum[VERSINE, j] * bias * (1.0 - bias))
        sums[row, j] += share
        sums[row, terms + j] += share * bias


@kernel
def _add_row(sums: Floats, row: int, other: int) -> None:
    for j in range(sums.shape[1]):
        sums[row, j] += sums[other, j]


@kernel
def _read_off(sums: Floats, spectrum: Floats) -> float:
    """The total marginal of the coins in row 0, which is left empty."""
    terms, total, chance = spectrum.shape[1], 0.0, 0.0
    for j in range(terms):
        c, d, _ = root_terms(spectrum, j)
        total, chance = total + (c * sums[0, j] + d * sums[0, terms + j]), chance + spectrum[REAL, j]
        sums[0, j] = sums[0, terms + j] = 0.0
    return total / chance


@kernel
def _file_coin(sums: Floats, bucket: int, spectrum: Floats, bias: float, size: float) -> None:
    _add_coins(sums, 0, spectrum, bias, size)
    while bucket < len(sums):
        _add_row(sums, bucket, 0)
        bucket += bucket & -bucket
    for j in range(sums.shape[1]):
        sums[0, j] = 0.0


@kernel
def serve_hedge(ranking: Ranking, groups: int, k: int, rate: float, requests: Ints, offsets: Ints) -> Floats:
    """Hedge at a fixed rate. A request changes one coin, so the spectrum is updated and seldom rebuilt.

    `sums` is a Fenwick tree of `_add_coins`. Its buckets, from 1 up, start at the `floors` that were the levels then.
    """
    levels, sizes, hits = ranking.levels, ranking.sizes, np.empty((2, len(requests)))
    t, shift = 0, 0.0
    while t < len(requests):
        floors, pivot, weights, biases = (
            levels[:groups].copy(),
            kth_level(ranking, k),
            np.empty(groups),
            np.empty(groups),
        )
        for g in range(groups):
            weights[g] = centred_weight(rate, levels[g] - pivot)
        shift, mean, variance = balance(weights, sizes[:groups], k, shift, biases)
        spectrum, scale, built = head_spectrum(biases, sizes[:groups], k, variance), math.exp(shift), variance
        sums = np.zeros((groups + 1, 2 * spectrum.shape[1]))
        for row in range(1, groups + 1):
            _add_coins(sums, row, spectrum, biases[row - 1], sizes[row - 1])
            if row + (row & -row) <= groups:
                _add_row(sums, row + (row & -row), row)

        for _ in range(min(REBUILD_EVERY, len(requests) - t)):
            item, level = requests[t], ranking.counts[requests[t]]
            g, bucket = count_below(levels, groups, level), count_below(floors, len(floors), level + 0.5)
            first, old = first_rank(ranking, item, int(sizes[g])), bias_of(centred_weight(rate, level - pivot), scale)
            _add_coins(sums, 0, spectrum, old, 1.0)
            marginal = min(max(_read_off(sums, spectrum), 1.0 if old == 1.0 else 0.0), 1.0)
            row, h = bucket - 1, g - 1
            while row:
                _add_row(sums, 0, row)
                row &= row - 1
            while h >= 0 and levels[h] >= floors[bucket - 1]:
                _add_coins(sums, 0, spectrum, bias_of(centred_weight(rate, levels[h] - pivot), scale), sizes[h])
                h -= 1
            before = _read_off(sums, spectrum) + (ranking.ranks[item] - first) * marginal
            hits[0, t], hits[1, t] = marginal, is_selected(before, marginal, offsets[t])

            new = bias_of(centred_weight(rate, level + 1 - pivot), scale)
            _file_coin(sums, bucket, spectrum, old, -1.0)
            _file_coin(sums, bucket + (bucket < len(floors) and floors[bucket] == level + 1), spectrum, new, 1.0)
            replace_coin(spectrum, old, new)
            mean, variance = mean + (new - old), variance + (new * (1.0 - new) - old * (1.0 - old))
            t, groups = t + 1, promote(ranking, groups, item, g, first)
            if abs(mean - k) > allowed_drift(built) or abs(variance - built) > 0.05 * (built + 1.0):
                break
    return hits


@kernel
def _mix_reward(marginal: float, log_odds: float, factor: float, rate: float) -> float:
    """ln(1 - p + p e^rate) / rate. Early rates run to thousands, where p underflows and p e^rate does not."""
    if rate == math.inf:
        return 1.0 if marginal > 0.0 else 0.0
    log_marginal = np.log(factor) - np.logaddexp(0.0, -log_odds)
    return np.logaddexp(np.log1p(-marginal), log_marginal + rate) / rate


@kernel
def _near_pivot(ranking: Ranking, groups: int, k: int, rate: float, item: int, near: Floats) -> tuple[int, int, int]:
    """Fill `near` with the weights and sizes of the groups that the draw is in doubt about, after a first column for
    `item` alone, of size 0. Returns the number of columns, how many precede the item's group, and the picks left."""
    levels, pivot = ranking.levels, kth_level(ranking, k)
    low, high = (
        count_below(levels, groups, pivot - REACH / rate),
        count_below(levels, groups, pivot + REACH / rate + 0.5),
    )
    weights, sizes, doubtful = near[0, 1:], near[1, 1:], levels[low:high]
    near[0, 0], near[1, 0] = centred_weight(rate, ranking.counts[item] - pivot), 0.0
    for h in range(len(doubtful)):
        weights[h] = centred_weight(rate, doubtful[h] - pivot)
    assign(sizes[: high - low], ranking.sizes[low:high])
    earlier = count_below(doubtful, len(doubtful), ranking.counts[item])
    return high - low + 1, earlier + 1, k - int(total_of(ranking.sizes[high:groups]))


@kernel
def serve_adahedge(
    ranking: Ranking, groups: int, k: int, log_sets: float, gap: float, requests: Ints, offsets: Ints
) -> tuple[Floats, float]:
    """Hedge at the rate log_sets / gap, which changes every coin in every round. Returns the new gap too."""
    hits, near, shift = np.empty((2, len(requests))), np.empty((4, len(ranking.levels) + 1)), 0.0
    biases, factors = near[2], near[3]
    for t in range(len(requests)):
        item, rate = requests[t], adaptive_rate(log_sets, gap)
        count, earlier, picks = _near_pivot(ranking, groups, k, rate, item, near)
        sizes = near[1, :count]
        shift, _, variance = balance(near[0], sizes, picks, shift, biases)
        conditioning_factors(biases[:earlier], head_spectrum(biases, sizes, picks, variance), factors)
        marginal, lead = marginal_of(biases[0], factors[0]), ranking.counts[item] - kth_level(ranking, k)
        gap = widened_gap(gap, _mix_reward(marginal, rate * lead + shift, factors[0], rate), marginal)
        before = 0.0
        for h in range(earlier):
            before += sizes[h] * biases[h] * factors[h]
        hits[0, t] = marginal
        hits[1, t], groups = _settle(ranking, groups, item, before, marginal, offsets[t])
    return hits, gap


@kernel
def serve_ftrl(ranking: Ranking, groups: int, k: int, rates: Floats, requests: Ints, offsets: Ints) -> Floats:
    hits, near = np.empty((2, len(requests))), np.empty((2, len(ranking.levels) + 1))
    for t in range(len(requests)):
        count, earlier, picks = _near_pivot(ranking, groups, k, rates[t], requests[t], near)
        scale = capping_scale(near[0], near[1, :count], picks)
        capped, lighter = capped_and_rest(near[0], near[1, :earlier], scale)
        hits[0, t] = min(1.0, scale * near[0, 0])
        hits[1, t], groups = _settle(ranking, groups, requests[t], capped + scale * lighter, hits[0, t], offsets[t])
    return hits


@kernel
def _settle(ranking: Ranking, groups: int, item: int, before: float, marginal: float, offset: int) -> tuple[bool, int]:
    """Whether the item is drawn, if the lower groups' marginals sum to `before`, and the groups once it is counted."""
    g = count_below(ranking.levels, groups, ranking.counts[item])
    first = first_rank(ranking, item, int(ranking.sizes[g]))
    is_hit = is_selected(before + (ranking.ranks[item] - first) * marginal, marginal, offset)
    return is_hit, promote(ranking, groups, item, g, first)
