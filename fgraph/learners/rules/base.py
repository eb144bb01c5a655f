"""The one interface of rules. A rule sees every loss that it is given, and never the graph."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fgraph.solvers.kernel import Floats, Kernel, inline_kernel, lean_kernel
from fgraph.solvers.networks.network import Network


class Course:
    """A flow of size `value` on `network`, whose first arcs are a rule's steps. The orders of a basis are disjoint
    paths, with a step for each entry. `masses * weights` sums to a round's range over the steps of that round."""

    value: float
    network: Network
    weights: Floats  # what each step's loss is multiplied by
    masses: Floats  # the flow on each arc


class RuleSchedule(NamedTuple):
    """A rule's bound on a course, and the `place` that each step will be given. Without places, a play may depend
    on the state alone."""

    guarantee: float
    places: Floats = np.zeros(0)


class Steps(NamedTuple):
    """A rule as every loop runs it. If both steps are kernels the loop is compiled, and otherwise it is Python.

    `predict(settings, state, weight, place, play)` fills `play`, and returns any number as a note to `update`.
    `update(settings, state, weight, loss, play, note)` takes weight * loss into `state`, and may overwrite `play`.
    """

    predict: Callable[..., float]
    update: Callable[..., Any]
    settings: Any


class BaseLearner(ABC):
    """A full-information learner whose whole memory is one vector of floats.

    `OrderHedge` keeps one state per order, and `FlowHedge` one per node of the flow. Round t's loss reaches
    a state multiplied by a weight, and the squares of those weights sum to 1 along the order (on average
    over the flow). A base learner is therefore tuned once, for that unit horizon, and never sees the graph.
    """

    @property
    def picks(self) -> int:
        """What a play sums to: 1 for one action, k for k of N experts."""
        return 1

    @property
    def mergeable(self) -> bool:
        """Whether the guarantee survives averaging states, which `FlowHedge` needs."""
        return False

    @property
    def scale_free(self) -> bool:
        """Whether the guarantee, times the largest spread of one round's losses, holds for any real losses."""
        return False

    @abstractmethod
    def start(self, actions: int) -> Floats:
        """The state before any loss."""

    @abstractmethod
    def predict(self, state: Floats) -> Floats:
        """The play in this state, one entry per action. The state must not change."""

    @abstractmethod
    def update(self, state: Floats, loss: Floats) -> None:
        """Take one weighted loss vector into the state, in place."""

    @abstractmethod
    def guarantee(self, actions: int) -> float:
        """A bound on regret against losses w_t l_t, for any l_t in [0, 1] and weights with sum w_t^2 <= 1."""


class Rule(BaseLearner):
    """A base learner that is written as its two `Steps`, so that it can be compiled and can know its round."""

    scalars = 0  # the state is a total for each action, and then this many numbers

    @abstractmethod
    def kernels(self, actions: int) -> Steps: ...

    def start(self, actions: int) -> Floats:
        return np.zeros(actions + self.scalars)

    def predict(self, state: Floats) -> Floats:
        play = np.empty(len(state) - self.scalars)
        predict, _, settings = self.kernels(len(play))
        predict(settings, state, 1.0, 0.0, play)
        return play

    def update(self, state: Floats, loss: Floats) -> None:
        play, (predict, update, settings) = np.empty(len(loss)), self.kernels(len(loss))
        update(settings, state, 1.0, loss, play, predict(settings, state, 1.0, 0.0, play))

    def schedule(self, course: Course, actions: int) -> RuleSchedule:
        """The guarantee on a whole flow or basis. A rule whose play depends on the round gives the places too."""
        return RuleSchedule(course.value * self.guarantee(actions))


def steps_of(base: BaseLearner, actions: int) -> Steps:
    """Not a method, like `schedule_of`, because a user's base learner may have these names for something else."""
    if isinstance(base, Rule) and type(base).predict is Rule.predict and type(base).update is Rule.update:
        return base.kernels(actions)
    return Steps(_predict, _update, base)


def schedule_of(base: BaseLearner, course: Course, actions: int) -> RuleSchedule:
    if not isinstance(base, Rule):
        return RuleSchedule(course.value * base.guarantee(actions))
    guarantee, places = base.schedule(course, actions)
    places = np.ascontiguousarray(places, float)
    if places.size and places.shape != course.weights.shape:  # kernels do not check their indices
        raise ValueError(f"{base!r} gave places of the shape {places.shape}, for {len(course.weights):,} steps")
    return RuleSchedule(guarantee, places)


@cache
def specialised(template: Callable[..., Any], *parts: Callable[..., Any], inline: bool = False) -> Any:
    """The function that `template` builds around `parts`, as a lean kernel if they all are kernels."""
    function = template(*parts)
    if not all(isinstance(part, Kernel) for part in parts):
        return function
    # Machine code is linked by name, so no two specialisations may share one.
    names = repr([(part.__module__, part.__qualname__) for part in parts])
    function.__name__ = function.__qualname__ = f"{template.__name__}_{zlib.crc32(names.encode()):x}"
    return inline_kernel(function) if inline else lean_kernel(function)


def _predict(rule: BaseLearner, state: Floats, weight: float, place: float, play: Floats) -> float:
    played = rule.predict(state)
    play[:] = played if np.shape(played) == play.shape else np.nan  # never broadcast; NaN is refused by name
    return 0.0


def _update(rule: BaseLearner, state: Floats, weight: float, loss: Floats, play: Floats, note: float) -> None:
    rule.update(state, weight * loss)
