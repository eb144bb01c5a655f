"""The best fixed k-set in hindsight, for every kind of reward: exact where feasible, and else a bracket."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fgraph._checks import check_limit, real_number
from fgraph.ksets._inputs import check_sizes
from fgraph.ksets.marginals import top_items, top_sum
from fgraph.ksets.offline import integer_programs
from fgraph.ksets.rewards.functions import (
    LineReward,
    MaxReward,
    PairwiseReward,
    SetFunction,
    SetReward,
    SumReward,
    as_set_rewards,
)
from fgraph.ksets.rewards.structure import all_sets, can_list_sets, count_sets
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.proof import relative_gap
from fgraph.solvers.subsets.line import line_medians

EXACT_GAP = 1e-7
ENUMERATION_BUDGET = 100_000_000  # array entries read: about a second
PYTHON_CALL_COST = 100  # in the same units
MAX_MODEL_TERMS = 200_000
MAX_PAIRWISE_ITEMS = 5_000

Tally = dict[SetReward, int]  # each distinct reward, and the number of rounds that it pays


@dataclass(frozen=True, repr=False)
class Optimum:
    """The set `items` earns `lower`, and no set of its size earns more than `upper`."""

    items: tuple[Any, ...]
    lower: float
    upper: float
    method: str

    @property
    def value(self) -> float:
        return self.lower

    @property
    def gap(self) -> float:
        return relative_gap(self.lower, self.upper)

    @property
    def exact(self) -> bool:
        return self.gap <= EXACT_GAP

    def __str__(self) -> str:
        if self.exact:
            return f"{self.lower:,.2f} (exact, by {self.method})"
        return f"between {self.lower:,.2f} and {self.upper:,.2f} (a bracket, by {self.method})"

    def __repr__(self) -> str:
        return f"Optimum: {self}, items {self.items}"


def _found(chosen: Ints, lower: float, upper: float, method: str) -> Optimum:
    return Optimum(tuple(sorted(chosen.tolist())), float(lower), float(max(lower, upper)), method)


def best_set(
    functions: Iterable[SetReward | Callable[[frozenset[int]], float]],
    k: int,
    *,
    items: int | None = None,
    time_limit: float = 10.0,
) -> Optimum:
    """The k-set with the largest total over one reward function a round.

    Sums are sorted, and line rewards solved by dynamic programming. Otherwise every set is tried if that
    is quick. Failing that, greedy gives a bracket, which CP-SAT tries to close for max and pairwise rewards
    within `time_limit` seconds. Check `.exact`.

    >>> best_set([LineReward(y, items=10) for y in (0, 1, 1, 8, 9, 9)], k=2)
    Optimum: 5.80 (exact, by dynamic programming), items (1, 9)
    """
    tally: Tally = Counter(as_set_rewards(functions, items))
    rewards: list[Any] = list(tally)
    items, k = check_sizes(rewards[0].items, k)
    seconds = real_number(time_limit, "time_limit")
    kinds = set(map(type, rewards))
    if kinds == {SumReward}:
        totals = _summed(tally, lambda reward: reward.vector)
        return _found(top_items(totals, k), top_sum(totals, k), 0.0, "sorting")
    if kinds == {LineReward}:
        check_limit(k * items, "the size of the dynamic program, k times the items,", 100_000_000)
        requests = np.bincount([reward.position for reward in rewards], list(tally.values()), items)
        chosen = line_medians(requests.astype(np.float64), k)
        return _found(chosen, _total(tally, chosen), 0.0, "dynamic programming")
    if kinds == {PairwiseReward} and items <= MAX_PAIRWISE_ITEMS:
        rows = np.array([reward.vector for reward in rewards])
        return densest_set((rows.T * list(tally.values())) @ rows, k, seconds)
    if _can_enumerate(items, k, sum(k + PYTHON_CALL_COST * isinstance(r, SetFunction) for r in rewards)):
        sets = all_sets(items, k)
        totals = _summed(tally, lambda reward: reward.values(sets))
        return _found(sets[totals.argmax()], totals.max(), 0.0, "enumeration")
    bracket = _greedy(tally, items, k)
    return _search_coverage(tally, bracket, seconds) if kinds <= {MaxReward, LineReward} else bracket


def _can_enumerate(items: int, k: int, cost_of_a_set: int) -> bool:
    return can_list_sets(items, k) and count_sets(items, k) * cost_of_a_set <= ENUMERATION_BUDGET


def _summed(tally: Tally, measure: Callable[[Any], Any]) -> Any:
    return sum(repeats * measure(reward) for reward, repeats in tally.items())


def _total(tally: Tally, chosen: Ints) -> float:
    return _summed(tally, lambda reward: reward.value(chosen))


def _greedy(tally: Tally, items: int, k: int) -> Optimum:
    """Greedy's set. At each step, k more items add at most their separate gains over the submodularity."""
    submodularity = min(reward.submodularity for reward in tally)
    upper = _total(tally, np.arange(items))
    chosen, value = np.empty(0, np.int64), 0.0
    for size in range(k + 1):
        gains = _summed(tally, lambda reward, held=chosen: reward.gains(held))  # type: ignore[misc]
        if submodularity > 0:
            upper = min(upper, value + top_sum(gains, k) / submodularity)
        if size < k:
            gains[chosen] = -1.0
            chosen, value = np.append(chosen, gains.argmax()), value + gains.max()
    return _found(chosen, _total(tally, chosen), upper, "greedy")


def _search_coverage(tally: Any, bracket: Optimum, seconds: float) -> Optimum:
    if bracket.exact or seconds == 0:
        return bracket
    repeats: Counter[bytes] = Counter()  # equal rows share their variables
    terms = 0
    for reward, count in tally.items():
        row = reward.vector.tobytes()
        terms += 0 if row in repeats else int(np.count_nonzero(reward.vector))
        repeats[row] += count
        if terms > MAX_MODEL_TERMS:
            return bracket
    rows, start = np.array([np.frombuffer(row) for row in repeats]), np.array(bracket.items)
    found = integer_programs.max_coverage(rows, np.array(list(repeats.values())), len(start), start, seconds)
    return _improved(bracket, *found, value_of=lambda chosen: _total(tally, chosen))


def _improved(bracket: Optimum, chosen: Ints, upper: float, value_of: Callable[[Ints], float]) -> Optimum:
    best = max(chosen, np.array(bracket.items), key=value_of)
    return _found(best, value_of(best), min(upper, bracket.upper), "CP-SAT")


def densest_set(weights: Floats, k: int, seconds: float) -> Optimum:
    """The k-set with the largest sum of weights[i, j] over its pairs i < j, for symmetric weights >= 0."""
    items = len(weights)
    weights = weights - np.diag(np.diag(weights))
    if _can_enumerate(items, k, k * k):
        sets = all_sets(items, k)
        totals = np.zeros(len(sets))
        for slot in range(1, k):
            totals += weights[sets[:, :slot], sets[:, slot, None]].sum(axis=1)
        return _found(sets[totals.argmax()], totals.max(), 0.0, "enumeration")

    def value_of(chosen: Ints) -> float:
        return float(weights[np.ix_(chosen, chosen)].sum()) / 2

    # Within any k-set, an item has at most its k - 1 heaviest pairs, and each pair counts twice.
    most = np.sort(weights, axis=1)[:, items - k + 1 :].sum(axis=1) / 2
    start = _swap_upwards(weights, top_items(most, k))
    bracket = _found(start, value_of(start), top_sum(most, k), "local search")
    if bracket.exact or seconds == 0 or np.count_nonzero(weights) > MAX_MODEL_TERMS:
        return bracket
    return _improved(bracket, *integer_programs.densest_subgraph(weights, k, start, seconds), value_of)


def _swap_upwards(weights: Floats, chosen: Ints) -> Ints:
    """Exchange one item at a time for as long as that gains."""
    while True:
        rows = weights[chosen]
        links = rows.sum(axis=0)
        gains = links - rows - links[chosen, None]
        gains[:, chosen] = 0.0
        slot, item = np.unravel_index(gains.argmax(), gains.shape)
        if gains[slot, item] <= 1e-12 * links.max():
            return chosen
        chosen[slot] = item
