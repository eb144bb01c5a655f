"""The SAGE policies as base learners, for `OrderHedge` and `FlowHedge` on a feedback graph.

They take losses, 1 - reward, and play marginals that sum to k. Mixtures of marginals are marginals, so the
graph learners need no change, and one Madow draw a round turns their play into a set.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fgraph._checks import whole_number
from fgraph.ksets import bounds
from fgraph.ksets.marginals import adaptive_rate, capped_play, hedge_play, mixability_gap
from fgraph.ksets.policy import Game
from fgraph.learners.base import BaseLearner
from fgraph.solvers.kernel import Floats

_game = lru_cache(maxsize=64)(Game)


@dataclass(frozen=True)
class _SageBase(BaseLearner):
    """The state starts with each item's total weighted loss. Every potential here is concave in the state."""

    k: int
    one_hot: bool = False  # a promise that each round's losses are equal but for one lower entry

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", whole_number(self.k, "k", 1))

    @property
    def picks(self) -> int:
        return self.k

    @property
    def mergeable(self) -> bool:
        return True

    def start(self, actions: int) -> Floats:
        return np.zeros(self._unit_game(actions).items)

    def update(self, state: Floats, loss: Floats) -> None:
        self._check(loss)
        state += loss

    def _unit_game(self, actions: int) -> Game:
        return _game(actions, self.k, 1, not self.one_hot)

    def _check(self, loss: Floats) -> None:
        if self.one_hot and np.count_nonzero(loss < loss.max()) > 1:
            raise ValueError("one_hot=True allows one rewarded item a round, but this round has several")


@dataclass(frozen=True)
class HedgeBase(_SageBase):
    """Hedge over all n = C(N, k) sets. On a graph its regret is at most s U sqrt(ln n / 2).

    U is the value of the basis or flow, and s is min(k, N - k), or 1 with `one_hot`.

    >>> base = HedgeBase(k=2)
    >>> base.predict(base.start(4)).round(9)
    array([0.5, 0.5, 0.5, 0.5])
    """

    def predict(self, state: Floats) -> Floats:
        return hedge_play(-state, self.k, bounds.hedge_rate(self._unit_game(len(state))))

    def guarantee(self, actions: int) -> float:
        return bounds.hedge_bound(self._unit_game(actions))


@dataclass(frozen=True)
class AdaHedgeBase(_SageBase):
    """AdaHedge over all k-sets; the state ends with its gap. Regret is at most s U sqrt(4 + ln n)."""

    @property
    def scale_free(self) -> bool:
        return True

    def start(self, actions: int) -> Floats:
        return np.append(super().start(actions), 0.0)

    def predict(self, state: Floats) -> Floats:
        return hedge_play(-state[:-1], self.k, self._rate(state))

    def update(self, state: Floats, loss: Floats) -> None:
        self._check(loss)
        state[-1] += mixability_gap(-state[:-1], loss.max() - loss, self.k, self._rate(state))
        state[:-1] += loss

    def guarantee(self, actions: int) -> float:
        game = self._unit_game(actions)
        return game.spread * math.sqrt(4 + game.log_sets)

    def _rate(self, state: Floats) -> float:
        return adaptive_rate(self._unit_game(len(state) - 1).log_sets, float(state[-1]))


@dataclass(frozen=True)
class FTRLBase(_SageBase):
    """Entropic FTRL on the marginals. Regret is at most U sqrt(2 q k ln(N / k)).

    The play ignores a shift common to all losses, so they count as lying in [-1/2, 1/2], and q = k / 4.
    With `one_hot`, q = min(1, k / 4). At k = 1 this is Hedge, rate included.
    """

    @property
    def _energy(self) -> float:
        return min(1.0, self.k / 4) if self.one_hot else self.k / 4

    def predict(self, state: Floats) -> Floats:
        return capped_play(-state, self.k, bounds.ftrl_rate(self._unit_game(len(state)), self._energy))

    def guarantee(self, actions: int) -> float:
        return bounds.ftrl_bound(self._unit_game(actions), self._energy)
