"""Exponential weights, at a fixed rate or at AdaHedge's, for any potential.

A state is the cumulative losses and then the gap Delta. The settings begin with the rate, which is 0 if it adapts, and
the potential's range, such as ln K.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fgraph.learners.rules.base import Rule, Steps, specialised
from fgraph.solvers.kernel import Floats, inline_kernel, kernel
from fgraph.solvers.softmax import accumulate, weigh

RATE, COMPLEXITY = range(2)
Potential = Callable[[Floats, Floats, float, Floats], float]


@kernel
def adaptive_rate(complexity: float, gap: float) -> float:
    return complexity / gap if gap > 0 else np.inf


@kernel
def widened_gap(gap: float, paid: float, rise: float) -> float:
    """AdaHedge's update: the gap grows by what a round paid beyond the rise of the potential."""
    return gap + max(0.0, paid - rise)


@inline_kernel
def _add_loss(settings: Floats, state: Floats, weight: float, loss: Floats, play: Floats, before: float) -> None:
    accumulate(state, weight, loss, play)


def _predicting(potential: Potential) -> Callable[..., float]:
    def predict(settings: Floats, state: Floats, weight: float, place: float, play: Floats) -> float:
        rate = settings[RATE] if settings[RATE] > 0 else adaptive_rate(settings[COMPLEXITY], state[-1])
        return potential(settings, state, rate, play)

    return predict


def _adapting(predict: Callable[..., float]) -> Callable[..., None]:
    def update(settings: Floats, state: Floats, weight: float, loss: Floats, play: Floats, before: float) -> None:
        paid = accumulate(state, weight, loss, play)
        state[-1] = widened_gap(state[-1], paid, predict(settings, state, weight, 0.0, play) - before)

    return update


@lru_cache(64)
def exponential_steps(potential: Potential, rate: float, complexity: float, *more: float) -> Steps:
    """`potential(settings, totals, rate, play)` fills `play` with its gradient at the first len(play) totals, and
    returns its value. `more` follows the rate and the complexity in the settings."""
    predict = specialised(_predicting, potential, inline=True)
    update = _add_loss if rate else specialised(_adapting, predict, inline=True)
    return Steps(predict, update, np.array([rate, complexity, *more], float))


@inline_kernel
def _soft_minimum(settings: Floats, totals: Floats, rate: float, play: Floats) -> float:
    return weigh(totals, rate, play)


@dataclass(frozen=True)
class Hedge(Rule):
    """Exponential weights at the rate sqrt(8 ln K). Its regret on the unit horizon is at most sqrt(ln K / 2)."""

    scalars = 1

    @property
    def mergeable(self) -> bool:
        return True

    def fixed_rate(self, actions: int) -> float:
        """The rate, or 0 if it adapts."""
        return math.sqrt(8 * math.log(actions))

    def kernels(self, actions: int) -> Steps:
        return exponential_steps(_soft_minimum, self.fixed_rate(actions), math.log(actions))

    def guarantee(self, actions: int) -> float:
        return math.sqrt(math.log(actions) / 2)


@dataclass(frozen=True)
class AdaHedge(Hedge):
    """Exponential weights at the rate ln K / Delta, where Delta is the cumulative mixability gap (de Rooij et al.).

    It needs no loss range and is quick on easy data. Its regret on the unit horizon is at most sqrt(4 + ln K).
    """

    @property
    def scale_free(self) -> bool:
        return True

    def fixed_rate(self, actions: int) -> float:
        return 0.0

    def guarantee(self, actions: int) -> float:
        return math.sqrt(4 + math.log(actions)) if actions > 1 else 0.0
