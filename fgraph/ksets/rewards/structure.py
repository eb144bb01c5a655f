"""Properties of a small set function, found by trying every set."""

import itertools
import math

import numpy as np

from fgraph.ksets._inputs import check_sizes
from fgraph.ksets.rewards.functions import SetReward
from fgraph.solvers.kernel import Floats, Ints

MAX_ITEMS = 20
MAX_SETS = 2_000_000


def count_sets(items: int, k: int) -> float:
    """C(N, k), or infinity where it is far beyond listing and would be slow even to compute."""
    return math.comb(items, k) if min(k, items - k) <= 64 else math.inf


def can_list_sets(items: int, k: int) -> bool:
    return count_sets(items, k) * max(k, 25) <= 25 * MAX_SETS


def all_sets(items: int, k: int) -> Ints:
    """Every k-set, one a row."""
    if not can_list_sets(items, k):
        raise ValueError(f"there are too many sets of {k:,} out of {items:,} items: the limit is {MAX_SETS:,}")
    members = itertools.chain.from_iterable(itertools.combinations(range(items), k))
    return np.fromiter(members, np.int64).reshape(-1, k)


def _gain_tables(reward: SetReward) -> list[Floats]:
    """For each item, what it adds to every set of the others: an array with one axis of length 2 an item."""
    if reward.items > MAX_ITEMS:
        raise ValueError(f"trying every set is limited to {MAX_ITEMS} items, not {reward.items:,}")
    table = np.zeros(2**reward.items)
    for size in range(1, reward.items + 1):
        sets = all_sets(reward.items, size)
        table[(1 << sets).sum(axis=1)] = reward.values(sets)
    noise = 1e-12 * table.max()
    gains = [np.diff(table.reshape((2,) * reward.items), axis=axis) for axis in range(reward.items)]
    return [np.where(np.abs(gain) <= noise, 0.0, gain) for gain in gains]


def is_monotone(reward: SetReward) -> bool:
    """Whether adding an item never lowers the reward."""
    return all(gain.min() >= 0 for gain in _gain_tables(reward))


def submodularity_ratio(reward: SetReward) -> float:
    """The largest rho <= 1 with f(j | A) >= rho f(j | B) for all A inside B, for a monotone f.

    >>> from fgraph.ksets import MaxReward, PairwiseReward
    >>> submodularity_ratio(MaxReward([0.2, 0.9, 0.5])), submodularity_ratio(PairwiseReward([1, 1, 0]))
    (1.0, 0.0)
    """
    ratio = 1.0
    for gain in _gain_tables(reward):
        if gain.min() < 0:
            raise ValueError("the reward is not monotone")
        least = gain  # becomes the least gain over the subsets of each set
        for axis in range(gain.ndim):
            least = np.minimum.accumulate(least, axis=axis)
        ratio = min(ratio, float(np.min(least[gain > 0] / gain[gain > 0], initial=1.0)))
    return 1.0 if ratio > 1 - 1e-9 else ratio


def curvature(reward: SetReward, k: int) -> float:
    """The largest 1 - f(j | S - j) / f({j}) over k-sets S and their items j with f({j}) > 0.

    It is 0 for a sum, and at most 1 for any monotone function.

    >>> from fgraph.ksets import MaxReward
    >>> curvature(MaxReward([0.2, 0.9, 0.5]), k=2)
    1.0
    """
    _, k = check_sizes(reward.items, k)
    sets, singles = all_sets(reward.items, k), reward.singles()
    whole, kept = reward.values(sets), 1.0
    for slot in range(k if k > 1 else 0):
        alone = singles[sets[:, slot]]
        gains = whole - reward.values(np.delete(sets, slot, axis=1))
        kept = min(kept, float(np.min(gains[alone > 0] / alone[alone > 0], initial=1.0)))
    return 1.0 - max(kept, 0.0)
