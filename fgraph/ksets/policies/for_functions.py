"""Policies for rewards that are set functions.

Below, D = k ln(N / k), and Q sums the k largest squared entries of each round's gradient, so Q <= k G^2 T
when no item adds more than G.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fgraph._checks import check_limit, one_of, real_number
from fgraph.ksets import bounds
from fgraph.ksets._inputs import check_positive
from fgraph.ksets.marginals import top_sum
from fgraph.ksets.policies.base import NO_NOTES, Policy
from fgraph.ksets.rewards.functions import SetReward
from fgraph.ksets.rewards.structure import all_sets
from fgraph.ksets.sampling import MAX_SUPPORT_CELLS, draw_set, madow_mean
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.subsets.marginals import capped_inclusion


def _submodularity(functions: Sequence[SetReward]) -> float:
    return min(function.submodularity for function in functions)


class _GradientFTRL(Policy):
    """SAGE-FTRL on a linear stand-in for each round's function. The state ends with Q."""

    max_gain: float
    needs_functions = True

    @cached_property
    def _rate(self) -> float:
        return bounds.ftrl_rate(self.game, self.game.k * self.game.horizon) / self.max_gain

    def fill(self, state: Floats, weight: float, place: float, play: Floats) -> float:
        return capped_inclusion(state, self.game.k, self._rate, play)

    def take(self, state: Floats, weight: float, loss: Floats, play: Floats, note: float) -> None:
        super().take(state, weight, loss, play, note)
        state[-1] += top_sum((weight * loss) ** 2, self.game.k)

    def expected(self, function: SetReward, play: Floats) -> float | None:
        return madow_mean(function.values, play, self.game.k)

    def _linear_regret(self, state: Floats) -> float:
        return bounds.ftrl_bound(self.game, state[-1], self._rate)


@dataclass(frozen=True)
class ChainFTRL(_GradientFTRL):
    """SAGE-FTRL on each item's gain over those before it, in a fresh "random" `order` or in "index" order.

    With submodularity rho, expected reward >= rho ((k / N) sum_t f_t(all items) - sqrt(2 D Q)). The rate is
    tuned to G = `max_gain`; the reported floor uses the Q that occurred, so it holds whatever the gains are.
    For other monotone functions nothing is proved: the thesis's Theorem 10, which claims that share, is false.
    """

    order: str = "random"
    max_gain: float = 1.0

    def __post_init__(self) -> None:
        one_of(self.order, "order", ("random", "index"))
        check_positive(self.max_gain, "max_gain")

    def draw(self, state: Floats, play: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
        order = rng.permutation(self.game.items) if self.order == "random" else np.arange(self.game.items)
        return draw_set(play, self.game.k, rng), order

    def gradient(self, function: SetReward, notes: Ints) -> Floats:
        return function.chain_gradient(notes)

    def floor(self, state: Floats, functions: Sequence[SetReward], best: float) -> float | None:
        ratio = _submodularity(functions)
        fair_share = -self.game.k * float(state[:-1].mean())  # a chain gradient sums to f(all items)
        return ratio * (fair_share - self._linear_regret(state)) if ratio > 0 else None


@dataclass(frozen=True)
class SingletonFTRL(_GradientFTRL):
    """SAGE-FTRL on the items' separate values f({i}), tuned to G = `max_gain`.

    For submodular rewards, expected reward >= c (OPT - sqrt(2 D Q)), with c = 1 - curvature (1 - 1/k).
    `curvature` must be at least that of every round's reward; 1 always is.
    """

    curvature: float = 1.0
    max_gain: float = 1.0

    def __post_init__(self) -> None:
        real_number(self.curvature, "curvature", 0, 1)
        check_positive(self.max_gain, "max_gain")

    def gradient(self, function: SetReward, notes: Ints) -> Floats:
        return function.singles()

    def floor(self, state: Floats, functions: Sequence[SetReward], best: float) -> float | None:
        ratio = bounds.curvature_ratio(self.curvature, self.game.k)
        return ratio * (best - self._linear_regret(state)) if _submodularity(functions) == 1 else None


@dataclass(frozen=True)
class _BoundedFunctions(Policy):
    """A policy whose actions are not items, tuned to functions of at most `max_value`."""

    max_value: float = 1.0

    has_marginals = False
    needs_functions = True

    def __post_init__(self) -> None:
        check_positive(self.max_value, "max_value")


class OnlineGreedy(_BoundedFunctions):
    """Streeter and Golovin's policy: one Hedge a slot, credited with each item's gain over the earlier slots.

    For submodular rewards of at most F = `max_value`, expected reward >= (1 - (1 - 1/k)^k) OPT -
    F (sqrt(2 k T ln N) + k ln N). A round costs N k evaluations.
    """

    def start(self, actions: int) -> Floats:
        check_limit(self.game.k * actions, "the number of online greedy's weights", MAX_SUPPORT_CELLS)
        return super().start(self.game.k * actions)

    def draw(self, state: Floats, play: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
        game, losses = self.game, state[:-1].reshape(self.game.k, -1)
        rate = bounds.first_order_rate(game.k * math.log(game.items), game.horizon) / self.max_value
        # The largest score under Gumbel noise is a draw from Hedge's distribution.
        slots = (rng.gumbel(size=losses.shape) - rate * losses).argmax(axis=1)
        spare = np.delete(np.arange(game.items), slots)
        return np.union1d(slots, rng.choice(spare, len(spare) - (game.items - game.k), replace=False)), slots

    def gradient(self, function: SetReward, notes: Ints) -> Floats:
        return np.concatenate([function.gains(np.unique(notes[:slot])) for slot in range(self.game.k)])

    def floor(self, state: Floats, functions: Sequence[SetReward], best: float) -> float | None:
        game, limit = self.game, self.max_value * (1 + 1e-12)
        if _submodularity(functions) < 1 or any(f.value(np.arange(game.items)) > limit for f in set(functions)):
            return None
        return bounds.greedy_ratio(game.k) * best - self.max_value * bounds.online_greedy_bound(game)


class SetHedge(_BoundedFunctions):
    """Hedge on a list of all n k-sets. For rewards up to F = `max_value`, regret <= F sqrt(T ln n / 2).

    The state ends with the sum of each round's squared spread, so the reported floor holds whatever F is.
    """

    @cached_property
    def _sets(self) -> Ints:
        return all_sets(self.game.items, self.game.k)

    @property
    def _rate(self) -> float:
        return math.sqrt(8 * self.game.log_sets / self.game.horizon) / self.max_value

    def start(self, actions: int) -> Floats:
        return super().start(len(self._sets))

    def fill(self, state: Floats, weight: float, place: float, play: Floats) -> float:
        return capped_inclusion(state, 1, self._rate, play)

    def take(self, state: Floats, weight: float, loss: Floats, play: Floats, note: float) -> None:
        super().take(state, weight, loss, play, note)
        state[-1] += (weight * np.ptp(loss)) ** 2

    def draw(self, state: Floats, play: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
        return self._sets[rng.choice(len(play), p=play)].copy(), NO_NOTES

    def gradient(self, function: SetReward, notes: Ints) -> Floats:
        return function.values(self._sets)

    def expected(self, function: SetReward, play: Floats) -> float:
        return float(play @ function.values(self._sets))

    def floor(self, state: Floats, functions: Sequence[SetReward], best: float) -> float:
        if len(self._sets) == 1:
            return best
        return best - self.game.log_sets / self._rate - self._rate * float(state[-1]) / 8
