"""The interface of learners on a feedback graph."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.learners.rules.base import BaseLearner
from fgraph.learners.rules.course import Course, Schedule
from fgraph.solvers.kernel import Floats, vector_kernel
from fgraph.solvers.softmax import widest_spread


class Played(NamedTuple):
    """`guarantee` is in the units of the losses given. `switched_at` is the first round after a guard tripped."""

    plays: Floats
    guarantee: float | None
    switched_at: int | None = None


class Stepper(ABC):
    """A learner in mid-run. Its caller plays a round only after observing all that the round sees."""

    @abstractmethod
    def predict(self, t: int) -> Floats: ...

    @abstractmethod
    def observe(self, t: int, loss: Floats) -> None:
        """Take the loss of a round that was played. The stepper may keep `loss`."""

    def reach(self, node: int) -> None:  # noqa: B027
        """On a transitive graph: every loss that leads to this node of the network has now been observed."""


class Learner(ABC):
    """An immutable description of how to play. Except for `prepare`, the methods need a prepared learner, and
    they take losses in [0, 1] unless the learner is `scale_free`."""

    @property
    def picks(self) -> int:
        """What each play sums to."""
        return 1

    @property
    def scale_free(self) -> bool:
        """Whether it works without a loss range."""
        return False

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


class Runner:
    """A rule's steps along a course, one call at a time."""

    def __init__(self, base: BaseLearner, actions: int, weights: Floats, places: Floats) -> None:
        self.start, self._steps, self._actions = base.start(actions), base.steps(actions), actions
        self._weights, self._places = weights, places
        self._played: dict[int, tuple[Floats, float]] = {}

    def predict(self, step: int, state: Floats) -> Floats:
        play, place = np.empty(self._actions), self._places[step] if len(self._places) else 0.0
        self._played[step] = play, self._steps.predict(self._steps.settings, state, self._weights[step], place, play)
        return play.copy()

    def updated(self, step: int, state: Floats, loss: Floats) -> Floats:
        state = state.copy()
        self._steps.update(self._steps.settings, state, self._weights[step], loss, *self._played.pop(step))
        return state


class Plan(Course, ABC):
    """A course on a graph, along which any rule can be run."""

    @abstractmethod
    def replay(self, base: BaseLearner, places: Floats, losses: Floats, plays: Floats) -> None:
        """Fill `plays`, which starts at zero."""

    @abstractmethod
    def stepper(self, base: BaseLearner, actions: int, places: Floats) -> Stepper: ...


class BuiltOnBase(Learner):
    """A learner that runs many copies of `base`, and has its properties."""

    base: BaseLearner

    @abstractmethod
    def prepare(self, graph: Graph) -> "BuiltOnBase": ...

    @abstractmethod
    def plan(self, graph: Graph) -> Plan: ...

    def rule(self, actions: int) -> BaseLearner:
        return self.base

    def laid_out(self, graph: Graph, actions: int) -> tuple[Plan, BaseLearner, Schedule]:
        """A prepared learner keeps its latest, since checking a cover costs as much as playing on it."""
        kept = vars(self).get("_laid_out")
        if kept is None or kept[0] is not graph or kept[1] != actions:
            rule, prepared = self.rule(actions), self.prepare(graph)
            plan = prepared.plan(graph)
            kept = graph, actions, (plan, rule, rule.schedule(plan, actions))
            if prepared is self:
                vars(self)["_laid_out"] = kept
        return kept[2]

    def guarantee(self, graph: Graph, actions: int) -> float:
        return self.laid_out(graph, actions)[2].guarantee

    def stepper(self, graph: Graph, actions: int) -> Stepper:
        plan, rule, schedule = self.laid_out(graph, actions)
        return plan.stepper(rule, actions, schedule.places)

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
def off_simplex(plays: Floats, picks: int) -> int:
    """The first row that is not a vector of chances summing to `picks`, or -1."""
    for t in range(len(plays)):
        total, outside = 0.0, 0
        for i in range(plays.shape[1]):
            total += plays[t, i]
            outside += (plays[t, i] < -1e-9) | (plays[t, i] > 1 + 1e-6)
        if outside or not abs(total - picks) <= 1e-6 * picks:
            return t
    return -1


def refused_play(learner: object, round_name: object, play: Floats, picks: int) -> ValueError:
    shown = np.array2string(play, precision=4, threshold=8, separator=", ")
    return ValueError(f"{learner} played {shown} in round {round_name}; a play must lie in [0, 1] and sum to {picks}")


def check_learner(learner: object) -> Learner:
    if not isinstance(learner, Learner):
        hint = f"; did you mean {learner.__name__}()?" if isinstance(learner, type) else ""
        raise TypeError(f"expected a learner such as OrderHedge(), not {learner!r}{hint}")
    return learner
