"""Rewards that are functions of the chosen set. Items are the numbers 0..N-1, and the empty set earns 0."""

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph import inputs
from fgraph._checks import real_number, whole_number
from fgraph.ksets._inputs import MAX_ITEMS, MAX_ROUNDS, check_unit, number_vector
from fgraph.solvers.kernel import Floats, Ints


class SetReward(ABC):
    """One round's reward: a monotone function f of a set of items.

    `submodularity` is a number rho with f(j | A) >= rho f(j | B) whenever A lies inside B, where f(j | A) is
    what j adds to A. It is 1 for a submodular function, and 0 promises nothing. Guarantees rest on it.
    """

    items: int
    submodularity: float

    @abstractmethod
    def values(self, sets: Ints) -> Floats:
        """f of each row of `sets`, whose entries are distinct."""

    def __call__(self, chosen: Iterable[int]) -> float:
        members = sorted({whole_number(item, "an item", 0, self.items - 1) for item in chosen})
        return self.value(np.array(members, dtype=np.int64))

    def value(self, chosen: Ints) -> float:
        return float(self.values(chosen[None])[0]) if len(chosen) else 0.0

    def prefix_values(self, order: Ints) -> Floats:
        """f of the first 1, 2, ... items of `order`."""
        return np.array([self.value(order[: size + 1]) for size in range(len(order))])

    def gains(self, chosen: Ints) -> Floats:
        """What each item adds to `chosen`."""
        others = np.delete(np.arange(self.items), chosen)
        gains = np.zeros(self.items)
        gains[others] = self._extended_values(chosen, others) - self.value(chosen)
        return _checked_gains(gains)

    def _extended_values(self, chosen: Ints, others: Ints) -> Floats:
        """f of `chosen` with each of `others` in turn."""
        return self.values(np.column_stack([np.broadcast_to(chosen, (len(others), len(chosen))), others]))

    def singles(self) -> Floats:
        """f({i}) for each item."""
        return self.gains(np.empty(0, np.int64))

    def chain_gradient(self, order: Ints) -> Floats:
        """What each item adds to those before it in `order`. It sums to f of all the items."""
        gradient = np.empty(self.items)
        gradient[order] = np.diff(self.prefix_values(order), prepend=0.0)
        return _checked_gains(gradient)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.items:,} items)"


def _checked_gains(gains: Floats) -> Floats:
    if gains.min() < -1e-9 * max(1.0, gains.max()):
        raise ValueError(f"the reward is not monotone: adding item {gains.argmin()} loses {-gains.min():g}")
    return np.maximum(gains, 0.0)


class SetFunction(SetReward):
    """Your own monotone function, called with a frozenset of item numbers.

    Pass `submodularity=1` if it is submodular. That claim is trusted; `submodularity_ratio` can test it.

    >>> topics = [{"a", "b"}, {"b"}, {"c"}]
    >>> covered = SetFunction(lambda s: len(set().union(*(topics[i] for i in s))), items=3, submodularity=1)
    >>> covered({0, 1}), covered({0, 2})
    (2.0, 3.0)
    """

    def __init__(self, function: Callable[[frozenset[int]], float], items: int, submodularity: float = 0.0) -> None:
        if not callable(function):
            raise TypeError(f"a set function must be callable, not a {type(function).__name__}")
        self.function = function
        self.items = whole_number(items, "items", 1, MAX_ITEMS)
        self.submodularity = real_number(submodularity, "submodularity", 0, 1)
        if (empty := self._evaluate([])) != 0:
            raise ValueError(f"a set function must be 0 on the empty set, not {empty:g}")

    def _evaluate(self, members: list[int]) -> float:
        value = self.function(frozenset(members))
        if not isinstance(value, numbers.Real | np.bool_) or not 0 <= value < math.inf:
            raise ValueError(f"a set function must return a finite number >= 0, not {value!r} on {members}")
        return float(value)

    def values(self, sets: Ints) -> Floats:
        return np.array([self._evaluate(members) for members in sets.tolist()])


class VectorReward(SetReward):
    """A reward computed from one number r_i in [0, 1] per item."""

    submodularity = 1.0

    def __init__(self, rewards: ArrayLike) -> None:
        self.items = len(number_vector(rewards, "rewards"))
        self.vector = check_unit(inputs.vector(rewards, "rewards", self.items, "items"), "rewards").copy()
        self.vector.flags.writeable = False


class MaxReward(VectorReward):
    """The largest r_i in the set.

    >>> MaxReward([0.2, 0.9, 0.5])({0, 2})
    0.5
    """

    def values(self, sets: Ints) -> Floats:
        return self.vector[sets].max(axis=1)

    def prefix_values(self, order: Ints) -> Floats:
        return np.maximum.accumulate(self.vector[order])

    def gains(self, chosen: Ints) -> Floats:
        return np.maximum(self.vector - self.value(chosen), 0.0)


class LineReward(MaxReward):
    """Items stand on a line, and the set's nearest to the requested `position` earns 1 - distance / N."""

    def __init__(self, position: int, items: int) -> None:
        self.items = whole_number(items, "items", 1, MAX_ITEMS)
        self.position = whole_number(position, "position", 0, self.items - 1)

    @property
    def vector(self) -> Floats:  # type: ignore[override]
        return 1.0 - np.abs(np.arange(self.items) - self.position) / self.items


class NormReward(VectorReward):
    """The p-norm of r on the set, for 1 <= p <= 16. `MaxReward` is the limit of large p."""

    def __init__(self, rewards: ArrayLike, p: float = 2.0) -> None:
        super().__init__(rewards)
        self.p = real_number(p, "p", 1, 16)

    def values(self, sets: Ints) -> Floats:
        return (self.vector**self.p)[sets].sum(axis=1) ** (1 / self.p)

    def prefix_values(self, order: Ints) -> Floats:
        return np.cumsum(self.vector[order] ** self.p) ** (1 / self.p)

    def _extended_values(self, chosen: Ints, others: Ints) -> Floats:
        return (self.value(chosen) ** self.p + self.vector[others] ** self.p) ** (1 / self.p)


class SumReward(NormReward):
    """The sum of r_i over the set."""

    def __init__(self, rewards: ArrayLike) -> None:
        super().__init__(rewards, p=1)


class PairwiseReward(VectorReward):
    """The sum of r_i r_j over the pairs i < j in the set. Items help each other, so it is not submodular."""

    submodularity = 0.0

    def values(self, sets: Ints) -> Floats:
        chosen = self.vector[sets]
        return (chosen[:, 1:] * np.cumsum(chosen[:, :-1], axis=1)).sum(axis=1)

    def prefix_values(self, order: Ints) -> Floats:
        ordered = self.vector[order]
        return np.cumsum(ordered * (np.cumsum(ordered) - ordered))

    def _extended_values(self, chosen: Ints, others: Ints) -> Floats:
        return self.value(chosen) + self.vector[chosen].sum() * self.vector[others]


def as_set_rewards(functions: Any, items: int | None) -> list[SetReward]:
    """One `SetReward` a round, all on the same items. Plain callables are wrapped, and need `items`."""
    given = inputs.entries(functions, "functions", MAX_ROUNDS)
    if items is None:
        items = next((reward.items for reward in given if isinstance(reward, SetReward)), None)
        if items is None:
            raise TypeError("give rewards such as MaxReward(row), or plain functions and the number of `items`")
    # A function that is given for many rounds stays one object, which the offline searches evaluate once.
    distinct = {id(function): function for function in given}
    wrapped = {key: f if isinstance(f, SetReward) else SetFunction(f, items) for key, f in distinct.items()}
    rewards = [wrapped[id(function)] for function in given]
    for t, reward in enumerate(rewards):
        if reward.items != items:
            raise ValueError(f"the reward of round {t} is on {reward.items} items, not {items}")
    return rewards
