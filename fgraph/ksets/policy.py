"""The interface of k-set policies for sum rewards: a game, a policy, and that policy's state in the game."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fgraph._checks import whole_number
from fgraph.ksets._inputs import check_sizes, frozen
from fgraph.ksets.links import Link
from fgraph.ksets.marginals import top_sum
from fgraph.ksets.sampling import draw_set
from fgraph.learners.base import BaseLearner
from fgraph.solvers.kernel import Floats, Ints


@dataclass(frozen=True)
class Game:
    """What a policy knows in advance. Rewards are one request a round, or any vector in [0, 1]^N if dense.

    >>> game = Game(items=4, k=2, rounds=100)
    >>> round(math.exp(game.log_sets))
    6
    """

    items: int
    k: int
    rounds: int | None = None
    dense: bool = False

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


class Player(ABC):
    """A policy in play. It works on item numbers and trusts its input; `Live` is the checked front."""

    link: Link | None = None  # set by a player whose guarantee is about link(r . p)

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        self.game = game
        self.rng = rng
        self.totals = np.zeros(game.items)
        self.played = 0

    @property
    def marginals(self) -> Floats | None:
        """Each item's chance to be in this round's set, or None where that has no closed form."""
        return None

    @abstractmethod
    def draw(self) -> Ints:
        """A set for this round."""

    def guarantee(self) -> float | None:
        """A proved bound on the expected regret so far, or None."""
        return None

    @property
    def best(self) -> float:
        """What the best fixed k-set has earned so far."""
        return top_sum(self.totals, self.game.k)

    def update(self, reward: Floats) -> None:
        self.totals += reward
        self.played += 1

    def step(self, reward: Floats, chosen: Ints) -> tuple[float, float]:
        """End a round. Returns the expected reward (the drawn one, lacking marginals) and the drawn one."""
        marginals, drawn = self.marginals, float(reward[chosen].sum())
        expected = drawn if marginals is None else float(reward @ marginals)
        self.update(reward)
        return expected, drawn

    def serve(self, requests: Ints) -> tuple[Floats, Floats]:
        """Play a round for each request, and return the expected and the drawn hits."""
        hits = np.empty((2, len(requests)))
        for t, item in enumerate(requests):
            hits[:, t] = self.step(one_hot(item, self.game.items), self.draw())
        return hits[0], hits[1]

    def _count(self, requests: Ints) -> None:
        """The bookkeeping of `update`, for a `serve` that bypasses it."""
        np.add.at(self.totals, requests, 1.0)
        self.played += len(requests)


class MarginalPlayer(Player):
    """The SAGE scheme: compute inclusion probabilities, then draw a set that has them by Madow sampling."""

    _marginals: Floats | None = None

    @abstractmethod
    def _play(self) -> Floats:
        """This round's marginals."""

    @property
    def marginals(self) -> Floats:
        if self._marginals is None:
            self._marginals = frozen(self._play())
        return self._marginals

    def draw(self) -> Ints:
        return draw_set(self.marginals, self.game.k, self.rng)

    def update(self, reward: Floats) -> None:
        super().update(reward)
        self._marginals = None


class Policy(ABC):
    """A rule for choosing k-sets. It holds settings only, so one policy serves any number of games."""

    @abstractmethod
    def start(self, game: Game, rng: np.random.Generator) -> Player:
        """The state before round 0."""

    def base_learner(self, game: Game) -> BaseLearner:
        """The form of this policy that runs on each order or flow node of a feedback graph."""
        raise ValueError(f"{self!r} has no form for a feedback graph: use 'sage-hedge', 'sage-adahedge' or 'sage-ftrl'")


def one_hot(item: int, items: int) -> Floats:
    reward = np.zeros(items)
    reward[item] = 1.0
    return reward


def require_requests(game: Game, policy: Policy) -> None:
    if game.dense:
        raise ValueError(f"{type(policy).__name__} needs one request a round, not dense rewards")
