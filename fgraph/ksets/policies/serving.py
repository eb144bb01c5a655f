"""Policies on a trace of requests. Under SAGE, equal counts have equal marginals, so the work is per count."""

import heapq
import math

import numpy as np

from fgraph.learners.rules.hedge import adaptive_rate, widened_gap
from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.subsets.marginals import (
    allowed_drift,
    balance,
    capping_scale,
    centred_weight,
    conditioning_factors,
    head_spectrum,
    replace_coin,
)
from fgraph.solvers.subsets.sampling import measure_ticks, select

HEDGE, ADAHEDGE, FTRL = range(3)
REBUILD_EVERY = 256  # rounds; bounds the rounding that updates of one spectrum can gather


@kernel
def _kth_count(levels: Ints, sizes: Ints, k: int) -> int:
    g = len(sizes) - 1
    while k > sizes[g]:
        k -= sizes[g]
        g -= 1
    return levels[g]


@kernel
def _promote(g: int, groups: int, levels: Ints, sizes: Ints, biases: Floats, bias: float) -> int:
    """Move one item of group g up by one count, keeping the groups sorted. Returns how many there are."""
    if g + 1 == groups or levels[g + 1] != levels[g] + 1:
        for h in range(groups, g + 1, -1):
            levels[h], sizes[h], biases[h] = levels[h - 1], sizes[h - 1], biases[h - 1]
        levels[g + 1], sizes[g + 1], biases[g + 1] = levels[g] + 1, 0, bias
        groups += 1
    sizes[g] -= 1
    sizes[g + 1] += 1
    if sizes[g] == 0:
        groups -= 1
        for h in range(g, groups):
            levels[h], sizes[h], biases[h] = levels[h + 1], sizes[h + 1], biases[h + 1]
    return groups


@kernel
def _mix_reward(marginal: float, log_odds: float, factor: float, rate: float) -> float:
    """ln(1 - p + p e^rate) / rate. Early rates run to thousands, where p underflows and p e^rate does not."""
    if rate == math.inf:
        return 1.0 if marginal > 0.0 else 0.0
    log_marginal = math.log(factor) - np.logaddexp(0.0, -log_odds)
    return np.logaddexp(math.log1p(-marginal), log_marginal + rate) / rate


@kernel
def serve_requests(
    rule: int, requests: Ints, rates: Floats, log_sets: float, gap: float, counts: Ints, ranked: Ints,
    offsets: Ints, sets: Ints, expected: Floats, drawn: Floats,
) -> float:  # fmt: skip
    """Play a round per request, and return AdaHedge's gap. Needs k < N, where k is the width of `sets`.

    HEDGE and FTRL use `rates`, and ADAHEDGE uses log_sets / gap. `ranked` lists the items by ascending
    count; it and `counts` are kept up to date. Round t draws its k-set with the Madow offset offsets[t], and
    writes it to row t of `sets`, cyclically.
    """
    items, k = len(counts), sets.shape[1]
    rank = np.empty(items, np.int64)
    levels, sizes = np.empty(items + 1, np.int64), np.empty(items + 1, np.int64)
    groups = 0
    for place in range(items):
        rank[ranked[place]] = place
        if groups == 0 or levels[groups - 1] != counts[ranked[place]]:
            levels[groups], sizes[groups] = counts[ranked[place]], 0
            groups += 1
        sizes[groups - 1] += 1

    weights, biases, factors = np.empty(items), np.zeros(items + 1), np.empty(items)
    marginals, lengths = np.empty(items), np.empty(items, np.int64)
    spectrum = np.empty((4, 0))
    rate, pivot, age = -1.0, 0, 0
    shift = mean = variance = built_variance = 0.0
    for t in range(len(requests)):
        previous_rate = rate
        rate = rates[t] if rule != ADAHEDGE else adaptive_rate(log_sets, gap)
        live_sizes = sizes[:groups]
        if (
            rule != HEDGE
            or rate != previous_rate
            or age == REBUILD_EVERY
            or abs(mean - k) > allowed_drift(built_variance)
            or abs(variance - built_variance) > 0.05 * (built_variance + 1.0)
        ):
            pivot, age = _kth_count(levels, live_sizes, k), 0
            for g in range(groups):
                weights[g] = centred_weight(rate, float(levels[g] - pivot))
            if rule != FTRL:
                shift, mean, variance = balance(weights[:groups], live_sizes, k, shift, biases)
                spectrum, built_variance = head_spectrum(biases[:groups], live_sizes, k, variance), variance
        if rule == FTRL:
            scale = capping_scale(weights[:groups], live_sizes, k)
            for g in range(groups):
                marginals[g] = min(1.0, scale * weights[g])
        else:
            conditioning_factors(biases[:groups], spectrum, factors)
            for g in range(groups):
                marginals[g] = 1.0 if biases[g] == 1.0 else min(max(biases[g] * factors[g], 0.0), 1.0)

        chosen = sets[t % len(sets)]
        measure_ticks(marginals[:groups], live_sizes, k, lengths)
        select(lengths[:groups], live_sizes, offsets[t], chosen)
        item, hit = requests[t], False
        for slot in range(k):
            chosen[slot] = ranked[chosen[slot]]
            hit |= chosen[slot] == item
        g, last = 0, sizes[0] - 1
        while last < rank[item]:
            g += 1
            last += sizes[g]
        expected[t], drawn[t] = marginals[g], hit

        lead, bias = levels[g] - pivot, 0.0
        if rule == ADAHEDGE:
            mix = _mix_reward(marginals[g], rate * lead + shift, factors[g], rate)
            gap = widened_gap(gap, mix, marginals[g])
        elif rule == HEDGE:  # one coin changes, so the spectrum need not be rebuilt
            odds = centred_weight(rate, lead + 1.0) * math.exp(shift)
            bias = odds / (1.0 + odds)
            replace_coin(spectrum, biases[g], bias)
            mean += bias - biases[g]
            variance += bias * (1.0 - bias) - biases[g] * (1.0 - biases[g])
            age += 1
        other = ranked[last]  # swapping with the last of its group puts the item next to the group above
        ranked[rank[item]], ranked[last] = other, item
        rank[other], rank[item] = rank[item], last
        counts[item] += 1
        groups = _promote(g, groups, levels, sizes, biases, bias)
    return gap


@kernel
def _item_of(key: float, items: int) -> int:
    return items - 1 - int(key) % items


@kernel
def raise_key(keys: Floats, item: int, played: int, by_recency: bool) -> None:
    """A cache's key is N score + N - 1 - item. A request sets the score to the time, or else adds 1 to it."""
    keys[item] = (played + 2.0) * len(keys) - 1 - item if by_recency else keys[item] + len(keys)


@kernel
def serve_cache(requests: Ints, played: int, by_recency: bool, keys: Floats, highest: Floats) -> Floats:
    """The hits of a cache that holds the requested items among those whose `keys` are `highest`."""
    items, hits, heap = len(keys), np.empty(len(requests)), list(highest)
    heapq.heapify(heap)
    for t in range(len(requests)):
        item = requests[t]
        old = keys[item]
        hits[t] = old >= max(heap[0], items)
        raise_key(keys, item, played + t, by_recency)
        if old < heap[0] < keys[item]:
            heapq.heapreplace(heap, keys[item])
        while keys[_item_of(heap[0], items)] != heap[0]:  # only the least key is kept fresh
            heapq.heapreplace(heap, keys[_item_of(heap[0], items)])
    return hits


@kernel
def running_best(requests: Ints, items: int, k: int) -> Floats:
    """For each t, the hits of the best fixed k-set on requests[: t + 1]."""
    counts = np.zeros(items, np.int64)
    reached = np.zeros(len(requests) + 1, np.int64)  # reached[c] items have a count of c or more
    best, total = np.empty(len(requests)), 0
    for t in range(len(requests)):
        counts[requests[t]] += 1
        count = counts[requests[t]]
        total += reached[count] < k
        reached[count] += 1
        best[t] = total
    return best
