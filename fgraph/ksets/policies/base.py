"""A k-set policy is a rule whose play sums to k, and which can draw a set. A player steps one through a game."""

import copy
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from fgraph.ksets.game import SetGame
from fgraph.ksets.rewards.functions import SetReward
from fgraph.ksets.sampling import draw_set
from fgraph.learners.rules.base import BaseLearner, Course, Rule, RuleSchedule, Steps
from fgraph.solvers.kernel import Floats, Ints

NO_NOTES = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Policy(Rule):
    """A rule for k of N items. It holds settings only, and `tuned` gives the copy that plays one game.

    As for any rule, the state starts with a total loss for each item, and a loss is minus the reward. Without a graph,
    a round's place is the number of rounds before it. A subclass gives `kernels`, or else overrides `fill` and `take`.
    """

    game: SetGame = field(default=SetGame(1, 1), init=False, repr=False)

    scalars = 1
    has_marginals: ClassVar[bool] = True  # whether the play is each item's chance to be in the set
    needs_requests: ClassVar[bool] = False
    needs_functions: ClassVar[bool] = False

    @property
    def picks(self) -> int:
        return self.game.k

    def tuned(self, game: SetGame) -> Self:
        if game.dense and self.needs_requests:
            raise ValueError(f"{type(self).__name__} needs one request a round, not dense rewards")
        if game.rounds is None and self.needs_functions:
            raise ValueError(f"{type(self).__name__} is tuned to the number of rounds: give `rounds`")
        tuned = copy.copy(self)
        vars(tuned)["game"] = game
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):  # it was computed for another game
                del vars(tuned)[name]
        return tuned

    def base_learner(self, game: SetGame) -> BaseLearner:
        """The form of this policy that runs on each order or flow node of a feedback graph."""
        raise ValueError(f"{self!r} has no form for a feedback graph: use 'sage-hedge', 'sage-adahedge' or 'sage-ftrl'")

    def guarantee(self, actions: int) -> float:
        return math.inf

    def schedule(self, course: Course, actions: int) -> RuleSchedule:
        if not self.game.weighted:
            raise ValueError(f"{self!r} is not tuned to a feedback graph: use HedgeBase, AdaHedgeBase or FTRLBase")
        return super().schedule(course, actions)

    def kernels(self, actions: int) -> Steps:
        return Steps(type(self).fill, type(self).take, self)

    def fill(self, state: Floats, weight: float, place: float, play: Floats) -> float:
        """The step that fills in the play. By default all items are equally likely."""
        play[:] = self.game.k / self.game.items
        return place

    def take(self, state: Floats, weight: float, loss: Floats, play: Floats, note: float) -> None:
        """The step that takes in a loss."""
        state[:-1] += weight * loss

    def draw(self, state: Floats, play: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """A set, by Madow sampling unless overridden, and the notes that `gradient` will need."""
        return draw_set(play, self.game.k, rng), NO_NOTES

    def bound(self, state: Floats, played: int, best: float) -> float | None:
        """A proved bound on the expected regret so far, when the best set has earned `best`."""
        return None

    def gradient(self, function: SetReward, notes: Ints) -> Floats:
        """The rewards that stand in for a set function. By default its best single item counts as a request."""
        return one_hot(function.singles().argmax(), function.items)

    def expected(self, function: SetReward, play: Floats) -> float | None:
        """The exact mean of a set function over the draw, or None where only sampling can tell."""
        return None

    def floor(self, state: Floats, functions: Sequence[SetReward], best: float) -> float | None:
        """A proved lower bound on the expected total of `functions`, on which some k-set earns `best`."""
        return None


class ServingPolicy(Policy):
    """A policy that plays a trace of requests faster than round by round."""

    @abstractmethod
    def serve(self, state: Floats, played: int, requests: Ints, rng: np.random.Generator) -> Floats:
        """Play a round for each request, and return two rows: the expected and the drawn hits."""


class Draw(NamedTuple):
    """A set that awaits its reward, with the play that it came from and the number of rewards known by then."""

    chosen: Ints
    notes: Ints
    play: Floats
    played: int


class Player:
    """A tuned policy in play. It works on item numbers and trusts its input."""

    def __init__(self, policy: Policy, state: Floats | None = None, played: int = 0) -> None:
        self.policy, self._steps = policy, policy.kernels(policy.game.items)
        self.state, self.played = policy.start(policy.game.items) if state is None else state, played
        self._prediction: tuple[Floats, float] | None = None

    @property
    def play(self) -> Floats:
        return self._predicted()[0]

    def _predicted(self) -> tuple[Floats, float]:
        if self._prediction is None:
            play = np.empty(len(self.state) - self.policy.scalars)
            self._prediction = play, self._steps.predict(self._steps.settings, self.state, 1.0, 1.0 * self.played, play)
        return self._prediction

    def draw(self, rng: np.random.Generator) -> Draw:
        play = self._predicted()[0]
        chosen, notes = self.policy.draw(self.state, play, rng)
        return Draw(chosen, notes, play, self.played)

    def learn(self, reward: Floats) -> None:
        play, note = self._predicted()
        self._steps.update(self._steps.settings, self.state, 1.0, -reward, play.copy(), note)
        self.played, self._prediction = self.played + 1, None


def one_hot(item: int | np.integer, items: int) -> Floats:
    reward = np.zeros(items)
    reward[item] = 1.0
    return reward
