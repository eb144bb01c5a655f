"""The interface of learners on a feedback graph."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.inputs import label_of
from fgraph.learners.rules.base import BaseLearner, Course, RuleSchedule, schedule_of
from fgraph.learners.rules.heat import Heat
from fgraph.learners.stepping import Stepper, Walk
from fgraph.programs.result import ones_or
from fgraph.solvers.kernel import Floats, vector_kernel
from fgraph.solvers.softmax import widest_spread


class ContractError(ValueError):
    """A learner broke a promise of its interface."""


class Played(NamedTuple):
    """`guarantee` is in the units of the losses given. `switched_at` is the first round after a guard tripped."""

    plays: Floats
    guarantee: float | None
    switched_at: int | None = None


class Learner(ABC):
    """An immutable description of how to play. Except for `prepare`, the methods need a prepared learner, and
    they take losses in [0, 1] unless the learner is `scale_free`."""

    ranges: Floats | None = None  # the widths that `for_ranges` gave it

    @property
    def picks(self) -> int:
        """What each play sums to."""
        return 1

    @property
    def scale_free(self) -> bool:
        """Whether it works without a loss range."""
        return False

    def for_ranges(self, ranges: Floats) -> "Learner | None":
        """The learner for losses that count `ranges[t]` times in round t. It is still given them in [0, 1], and its
        guarantee includes the factors. With None, every round is taken to have the widest range."""
        return None

    def prepare(self, graph: Graph) -> "Learner":
        """The learner with all that it must solve for this graph, for use in many runs."""
        return self

    def guarantee(self, graph: Graph, actions: int) -> float | None:
        """A bound, known in advance, on its regret against any losses in [0, 1]; None if there is none."""
        return None

    @abstractmethod
    def stepper(self, graph: Graph, actions: int) -> Stepper: ...

    @abstractmethod
    def replay(self, graph: Graph, losses: Floats) -> Played:
        """Play a whole table of losses."""

    def __str__(self) -> str:
        base = getattr(self, "base", None)
        return type(self).__name__ + ("" if base is None or type(base).__name__ == "Hedge" else f"({base!r})")

    def _covered(self, guarantee: float | None, losses: Floats) -> float | None:
        """The guarantee for these losses: a scale-free learner's shrinks or grows with their spread."""
        if guarantee is None or not self.scale_free:
            return guarantee
        return guarantee * widest_spread(losses)


Learners = Learner | Sequence[Learner] | Mapping[Any, Learner]


class Plan(Course, ABC):
    """A course on a graph, along which any rule can be run."""

    @abstractmethod
    def replay(self, base: BaseLearner, places: Floats, losses: Floats, plays: Floats) -> None:
        """Fill `plays`, which starts at zero."""

    @abstractmethod
    def walk(self, base: BaseLearner, actions: int, places: Floats) -> Walk: ...


@dataclass(frozen=True, eq=False)
class RangedLearner(Learner):
    """A learner that can be tuned to a range for each round."""

    ranges: Floats | None = field(default=None, repr=False, compare=False, kw_only=True)

    def for_ranges(self, ranges: Floats) -> Learner:
        is_same = self.ranges is not None and np.array_equal(self.ranges, ranges)
        return self if is_same else replace(self, ranges=ranges)


class BuiltOnBase(RangedLearner):
    """A learner that runs many copies of `base`, and has its properties."""

    base: BaseLearner

    @abstractmethod
    def prepare(self, graph: Graph) -> "BuiltOnBase": ...

    @abstractmethod
    def plan(self, graph: Graph) -> Plan: ...

    def relative_ranges(self, graph: Graph) -> tuple[Floats, float]:
        """Each round's range as a part of the widest, and the widest."""
        ranges = ones_or(self.ranges, graph)
        if not (widest := float(ranges.max())):
            return np.ones(len(graph)), 0.0
        return ranges / widest, widest

    def solver_weights(self, graph: Graph) -> Floats | None:
        """The solvers refuse tiny weights, and any cover gives a valid guarantee."""
        return None if self.ranges is None else np.maximum(self.relative_ranges(graph)[0], 1e-9)

    def rule(self, actions: int) -> BaseLearner:
        return self.base

    def laid_out(self, graph: Graph, actions: int) -> tuple[Plan, BaseLearner, RuleSchedule]:
        """A prepared learner keeps its latest, since checking a cover costs as much as playing on it. A user's
        rule may have changed since, so its guarantee is asked for again."""
        rule, (laid_on, plan, heat) = self.rule(actions), vars(self).get("_laid_out", (None, None, None))
        is_prepared, is_heat = laid_on is graph, type(rule) is Heat and actions == 2
        if not is_prepared:
            prepared = self.prepare(graph)
            plan, heat, is_prepared = prepared.plan(graph), None, prepared is self
        schedule = heat if is_heat and heat else schedule_of(rule, plan, actions)
        if is_prepared:
            vars(self)["_laid_out"] = graph, plan, schedule if is_heat else heat
        return plan, rule, schedule

    def guarantee(self, graph: Graph, actions: int) -> float:
        return self.laid_out(graph, actions)[2].guarantee

    def stepper(self, graph: Graph, actions: int) -> Stepper:
        plan, rule, schedule = self.laid_out(graph, actions)
        return plan.walk(rule, actions, schedule.places)

    def replay(self, graph: Graph, losses: Floats) -> Played:
        (plan, rule, schedule), plays = self.laid_out(graph, losses.shape[1]), np.zeros(losses.shape)
        plan.replay(rule, schedule.places, losses, plays)
        return Played(plays, self._covered(schedule.guarantee, losses))

    def __post_init__(self) -> None:
        if not isinstance(self.base, BaseLearner):
            raise TypeError(f"base must be a base learner such as Hedge() or AdaHedge(), not {self.base!r}")

    @property
    def picks(self) -> int:
        return self.base.picks

    @property
    def scale_free(self) -> bool:
        return self.base.scale_free


@vector_kernel
def _off_simplex(plays: Floats, picks: int) -> int:
    """The first row that is not a vector of chances summing to `picks`, or -1."""
    for t in range(len(plays)):
        total, outside = 0.0, 0
        for i in range(plays.shape[1]):
            total += plays[t, i]
            outside += (plays[t, i] < -1e-9) | (plays[t, i] > 1 + 1e-6)
        if outside or not abs(total - picks) <= 1e-6 * picks:
            return t
    return -1


def checked_plays(learner: object, plays: Any, shape: tuple[int, ...], picks: int = 1, rounds: Any = None) -> Floats:
    """`rounds` names the rows."""
    plays = np.require(plays, float, ["C", "W"])
    if plays.shape != shape:
        raise ContractError(f"{learner} played the shape {plays.shape}, for losses of the shape {shape}")
    if (row := _off_simplex(plays, picks)) >= 0:
        shown = np.array2string(plays[row], precision=4, threshold=8, separator=", ")
        fault = f"{learner} played {shown} in round {label_of(rounds, row)}"
        raise ContractError(f"{fault}; a play must lie in [0, 1] and sum to {picks}")
    return plays


def checked_play(learner: object, t: int, play: Any, actions: int, picks: int = 1) -> Floats:
    """One round's play, as a new array."""
    rows = np.array([play], float)
    is_sound = rows.shape == (1, actions) and _off_simplex(rows, picks) < 0
    return (rows if is_sound else checked_plays(learner, rows, (1, actions), picks, [t]))[0]


def named_learners(learners: Learners) -> dict[Any, Learner]:
    """By the keys of a dict, or else as they print."""
    if isinstance(learners, Mapping):
        return {name: as_learner(each) for name, each in learners.items()}
    listed = list(learners) if isinstance(learners, Iterable) and not isinstance(learners, str) else [learners]
    if len(named := {str(each): as_learner(each) for each in listed}) < len(listed):
        raise ValueError("two learners have the same name; pass a dict with distinct names")
    return named


def as_learner(learner: object) -> Learner:
    if not isinstance(learner, Learner):
        hint = f"; did you mean {learner.__name__}()?" if isinstance(learner, type) else ""
        raise TypeError(f"expected a learner such as OrderHedge(), not {learner!r}{hint}")
    return learner
