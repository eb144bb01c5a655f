"""Learners whose play is a direct function of the visible losses: the baselines, and the minimax strategy."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from fgraph._checks import real_number
from fgraph.graphs.base import Graph
from fgraph.learners.learner import Learner, Played, RangedLearner, checked_play
from fgraph.learners.stepping import Stepper
from fgraph.programs.minimax import MinimaxRegret, minimax_regret
from fgraph.programs.result import ones_or
from fgraph.solvers.kernel import Floats, lean_kernel
from fgraph.solvers.progress import counted_off
from fgraph.solvers.softmax import least_of, lower, weigh


class DirectLearner(Learner):
    """A learner that cannot peek: it writes `respond`, and is handed nothing but the visible losses.

    It runs in replay and live on every graph, at the cost of copying those losses in each round.
    """

    @abstractmethod
    def respond(self, t: int, visible: Floats) -> Floats:
        """Round t's play, from the losses that it sees, a row each as in `graph.visible(t)`."""

    def stepper(self, graph: Graph, actions: int) -> Stepper:
        return _DirectStepper(self, graph, actions)

    def replay(self, graph: Graph, losses: Floats) -> Played:
        plays = np.empty(losses.shape)
        for t in counted_off(str(self), range(len(graph))):
            plays[t] = checked_play(self, t, self.respond(t, losses[graph.visible(t)]), losses.shape[1], self.picks)
        return Played(plays, self._covered(self.guarantee(graph, losses.shape[1]), losses))


@dataclass(frozen=True)
class FunctionLearner(DirectLearner):
    """The learner whose play is `function(t, visible)`. It states no guarantee.

    >>> import fgraph as fg
    >>> def follow_the_latest(t, visible):
    ...     return np.eye(2)[visible[-1].argmin()] if len(visible) else [0.5, 0.5]
    >>> fg.play(fg.delayed(100, 3), [[0, 1]] * 100, FunctionLearner(follow_the_latest)).regret
    2.0
    """

    function: Callable[[int, Floats], ArrayLike]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(f"expected a function of a round and its visible losses, not {self.function!r}")

    def respond(self, t: int, visible: Floats) -> Floats:
        return np.asarray(self.function(t, visible), float)

    def __str__(self) -> str:
        return getattr(self.function, "__name__", "FunctionLearner")


@dataclass(frozen=True)
class VisibleHedge(DirectLearner):
    """The naive baseline: Hedge at a fixed `rate` on the sum of the visible losses.

    It has no guarantee: with bounded recall its regret can be linear, as on `recall_trap`. The rate 0 plays
    uniformly, and the rate inf follows the leader.
    """

    rate: float

    def __post_init__(self) -> None:
        if self.rate != math.inf:
            real_number(self.rate, "rate")

    @property
    def scale_free(self) -> bool:
        return self.rate in (0, math.inf)

    def respond(self, t: int, visible: Floats) -> Floats:
        return self._weigh(_excess(visible).sum(axis=0, keepdims=True))[0]

    def replay(self, graph: Graph, losses: Floats) -> Played:
        return Played(self._weigh(graph.visible_sum(_excess(losses))), None)

    def _weigh(self, totals: Floats) -> Floats:
        _weigh_rows(np.require(totals, float, ["C", "W"]), float(self.rate), plays := np.empty(totals.shape))
        return plays

    def __str__(self) -> str:
        return f"VisibleHedge({self.rate:g})"


@dataclass(frozen=True)
class MinimaxLearner(DirectLearner, RangedLearner):
    """The optimal strategy on a small graph, from `minimax_regret`: for two actions, unless `solution` is for more.

    Its guarantee is the minimax value. On losses other than 0 and 1 it plays its mean over independent roundings.

    >>> from fgraph import delayed
    >>> round(MinimaxLearner().guarantee(delayed(4, 0), 2), 6)
    0.75
    """

    solution: MinimaxRegret | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.ranges is None and self.solution is not None:
            object.__setattr__(self, "ranges", self.solution.weights)

    def prepare(self, graph: Graph) -> "MinimaxLearner":
        known = self.solution
        if known is not None and not known.graph.same_edges(graph):
            raise ValueError("this minimax strategy belongs to another graph")
        if known is not None and np.array_equal(ones_or(known.weights, graph), ones_or(self.ranges, graph)):
            return self
        return replace(self, solution=minimax_regret(graph, known.actions if known else 2, weights=self.ranges))

    def guarantee(self, graph: Graph, actions: int) -> float:
        return self.prepare(graph)._solved(actions).upper

    def respond(self, t: int, visible: Floats) -> Floats:
        return self._solved(visible.shape[1]).respond(t, visible)

    def _solved(self, actions: int) -> MinimaxRegret:
        assert self.solution is not None
        if actions != self.solution.actions:
            count = "two" if self.solution.actions == 2 else self.solution.actions
            cure = f"MinimaxLearner(minimax_regret(graph, {actions}))"
            raise ValueError(f"this minimax strategy is for {count} actions, not {actions}; use {cure}")
        return self.solution


def _excess(losses: Floats) -> Floats:
    """An offset common to a round's actions would only cost digits."""
    _lower_rows(excess := np.array(losses, float, order="C"))
    return excess


@lean_kernel
def _lower_rows(table: Floats) -> None:
    for t in range(len(table)):
        lower(table[t], table.shape[1], least_of(table[t], table.shape[1]))


@lean_kernel
def _weigh_rows(totals: Floats, rate: float, plays: Floats) -> None:
    for t in range(len(totals)):
        row = totals[t]
        if rate == np.inf:  # leaders tie up to rounding, so that the order of summation does not pick one
            least = least_of(row, len(row))
            for i in range(len(row)):
                row[i] = row[i] - least > 1e-12 * abs(row[i])
        weigh(row, rate, plays[t])


class _DirectStepper(Stepper):
    def __init__(self, learner: DirectLearner, graph: Graph, actions: int) -> None:
        self._learner, self._graph, self._actions = learner, graph, actions
        self._losses: dict[int, Floats] = {}

    def predict(self, t: int) -> Floats:
        visible = [self._losses[s] for s in self._graph.visible(t).tolist()]
        return self._learner.respond(t, np.reshape(visible, (len(visible), self._actions)))

    def observe(self, t: int, loss: Floats) -> None:
        self._losses[t] = loss
