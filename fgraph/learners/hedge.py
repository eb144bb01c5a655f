"""The two built-in base learners: Hedge at the best fixed rate, and AdaHedge."""

import math
from dataclasses import dataclass

import numpy as np

from fgraph.learners.base import BaseLearner
from fgraph.solvers import exponential
from fgraph.solvers.kernel import Floats


@dataclass(frozen=True)
class Hedge(BaseLearner):
    """Exponential weights at the rate sqrt(8 ln K). Its regret on the unit horizon is at most sqrt(ln K / 2)."""

    @property
    def mergeable(self) -> bool:
        return True

    def fixed_rate(self, actions: int) -> float:
        """The rate, or 0 if it adapts."""
        return math.sqrt(8 * math.log(actions))

    def start(self, actions: int) -> Floats:
        return np.zeros(actions + 1)

    def predict(self, state: Floats) -> Floats:
        play = np.empty(len(state) - 1)
        exponential.predict(state, self.fixed_rate(len(play)), play)
        return play

    def update(self, state: Floats, loss: Floats) -> None:
        fixed, (play, spare) = self.fixed_rate(len(loss)), np.empty((2, len(loss)))
        potential = 0.0 if fixed else exponential.predict(state, fixed, play)
        exponential.update(state, fixed, loss, 1.0, loss if fixed else play, potential, spare)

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


def is_compiled(base: BaseLearner) -> bool:
    """Whether the compiled loops play this learner. A subclass may have changed any step, so they do not."""
    return type(base) in (Hedge, AdaHedge)
