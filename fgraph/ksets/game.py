"""The sizes that a policy is tuned to."""

import math
from dataclasses import dataclass
from functools import cached_property

from fgraph._checks import whole_number
from fgraph.ksets._inputs import check_sizes


@dataclass(frozen=True)
class SetGame:
    """What a policy knows in advance. Rewards are one request a round, or any vector in [0, 1]^N if dense.

    A `weighted` game is one order or flow of a feedback graph: its rounds' squared weights sum to `rounds`.

    >>> game = SetGame(items=4, k=2, rounds=100)
    >>> round(math.exp(game.log_sets))
    6
    """

    items: int
    k: int
    rounds: int | None = None
    dense: bool = False
    weighted: bool = False

    def __post_init__(self) -> None:
        items, k = check_sizes(self.items, self.k)
        object.__setattr__(self, "items", items)
        object.__setattr__(self, "k", k)
        if self.rounds is not None:
            object.__setattr__(self, "rounds", whole_number(self.rounds, "rounds", 1))

    @property
    def horizon(self) -> int:
        if self.rounds is None:
            raise ValueError("this policy is tuned to the number of rounds: give `rounds`, or use 'sage-adahedge'")
        return self.rounds

    @cached_property
    def log_sets(self) -> float:
        """ln C(N, k)."""
        if self.k == self.items:
            return 0.0
        return math.lgamma(self.items + 1) - math.lgamma(self.k + 1) - math.lgamma(self.items - self.k + 1)

    @property
    def entropy_range(self) -> float:
        """k ln(N / k), the range of FTRL's regulariser."""
        return self.k * math.log(self.items / self.k)

    @property
    def spread(self) -> int:
        """The most by which two sets' rewards can differ in a round."""
        return min(self.k if self.dense else 1, self.items - self.k)

    @property
    def most_reward(self) -> int:
        """The most that a set can earn in a round."""
        return self.k if self.dense else 1
