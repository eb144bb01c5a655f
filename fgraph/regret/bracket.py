"""The tightest bracket that we can prove on a graph's minimax regret, constants included."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fgraph._checks import whole_number
from fgraph._libraries import pd
from fgraph.graphs.base import Graph
from fgraph.learners.direct import MinimaxLearner, VisibleHedge
from fgraph.learners.heat import learner_on
from fgraph.learners.learner import Learner
from fgraph.learners.losses import MAX_ACTIONS
from fgraph.learners.rules.hedge import Hedge
from fgraph.learners.spectral import SpectralLearner
from fgraph.programs.catalogue import Solves
from fgraph.programs.minimax import MinimaxRegret
from fgraph.programs.result import Report, checked, ones_or, require, start_clock
from fgraph.programs.upper import OrderBound
from fgraph.regret.adversary import Adversary
from fgraph.regret.arguments import EXACT, HEDGE, UNIFORM, Arguments
from fgraph.regret.ranges import Ranges, checked_range, weights_for, widths_of


@dataclass(frozen=True, eq=False, repr=False)
class RegretBounds(Report):
    """`adversary` forces a regret of `lower` on every learner, and `learner` never has more than `upper`.

    `floors` and `ceilings` give the value of every argument that was tried, by name. `adversaries` holds the floors'
    adversaries. `learners` holds those ceilings' learners that do not follow from `bound` (UB) or `exact` (the minimax
    value, on a small graph). Play them with this `loss_range`.
    """

    actions: int
    bound: OrderBound
    adversaries: dict[str, Adversary]
    learners: dict[str, Learner]
    exact: MinimaxRegret | None = None
    loss_range: Ranges = (0, 1)

    @property
    def graph(self) -> Graph:
        return self.bound.graph

    @cached_property
    def floors(self) -> dict[str, float]:
        return {name: adversary.forces for name, adversary in self.adversaries.items()}

    @cached_property
    def ceilings(self) -> dict[str, float]:
        widths = widths_of(self.graph, self.loss_range)
        unit = float(widths[0]) if self.bound.weights is None else 1.0
        solved = {EXACT: self.exact.upper} if self.exact is not None and self.exact.actions == self.actions else {}
        solved |= {name: each.guarantee(self.graph, self.actions) or 0.0 for name, each in self.learners.items()}
        solved[HEDGE] = self.bound.upper * Hedge().guarantee(self.actions)
        uniform = float(widths.sum()) * (1 - 1 / self.actions)
        return {name: unit * value for name, value in solved.items()} | {UNIFORM: uniform}

    @property
    def lower(self) -> float:
        return min(max(self.floors.values()), self.upper)

    @property
    def upper(self) -> float:
        return min(self.ceilings.values())

    @property
    def width(self) -> float:
        """upper / lower."""
        return self.upper / self.lower if self.lower else 1.0

    @property
    def lower_argument(self) -> str:
        """The first argument that is the best, up to the minimax program's tolerance."""
        return next(name for name, value in self.floors.items() if value >= self.lower * (1 - 1e-9))

    @property
    def upper_argument(self) -> str:
        return min(self.ceilings, key=self.ceilings.__getitem__)

    @property
    def adversary(self) -> Adversary:
        return self.adversaries[self.lower_argument]

    @cached_property
    def learner(self) -> Learner:
        if self.upper_argument == HEDGE:
            return learner_on(self.bound, Hedge())
        if self.upper_argument == EXACT:
            return MinimaxLearner(self.exact)
        return VisibleHedge(0) if self.upper_argument == UNIFORM else self.learners[self.upper_argument]

    def verify(self) -> None:
        """Recheck every argument against the graph; raise CertificateError if one fails."""
        checked(self._check)

    def _check(self) -> None:
        weights = ones_or(weights_for(self.graph, self.loss_range), self.graph)
        for solved in [self.bound] + ([] if self.exact is None else [self.exact]):
            require(solved.graph.same_edges(self.graph), "the minimax value is that of another graph")
            require(np.array_equal(ones_or(solved.weights, self.graph), weights), "a program has other ranges")
            solved.verify()
        for name, learner in self.learners.items():
            require(np.array_equal(ones_or(learner.ranges, self.graph), weights), f"the {name} has other ranges")
            if isinstance(learner, SpectralLearner) and learner.certificate is not None:
                learner.certificate.verify()
            require(learner.guarantee(self.graph, self.actions) is not None, f"the {name} has no guarantee")
        widths = widths_of(self.graph, self.loss_range)
        for name, adversary in self.adversaries.items():
            fits = adversary.graph.same_edges(self.graph) and adversary.actions == self.actions
            require(fits and np.array_equal(adversary.widths, widths), f"the adversary {name!r} plays another game")
            require(replace(adversary).forces <= self.upper * (1 + 1e-7), f"the floor {name!r} is above a ceiling")

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("actions", "lower", "lower_argument", "upper", "upper_argument")}

    def to_frame(self) -> "pd.DataFrame":
        ends = {"lower": self.floors, "upper": self.ceilings}
        rows = [(end, name, value) for end, arguments in ends.items() for name, value in arguments.items()]
        return pd.DataFrame(rows, columns=["end", "argument", "value"])


def regret_bounds(
    graph: Graph, actions: int = 2, *, loss_range: Ranges = (0, 1), time_limit: float | None = 10.0
) -> RegretBounds:
    """A bracket on the least worst-case regret for this many actions, with the learner and adversary that prove it.

    With two actions it is within 2% on long constant delays, batches and windows, and about 1.3 times wide at most on
    other transitive graphs. It is exact where `minimax_regret` finishes in time. The ends of `loss_range` may differ
    by round. `time_limit` covers the whole call; a short one can widen the bracket, but never makes it wrong.

    >>> from fgraph import delayed
    >>> bounds = regret_bounds(delayed(1000, 9))
    >>> round(bounds.lower, 1), round(bounds.upper, 1), bounds.lower_argument, str(bounds.learner)
    (39.8, 40.1, 'shared coins', 'HeatLearner')
    """
    loss_range = checked_range(graph, loss_range)
    return bracket_of(Solves(graph, weights_for(graph, loss_range)), actions, time_limit, loss_range)


def bracket_of(
    solves: Solves, actions: int, time_limit: float | None, loss_range: Ranges | None = None
) -> RegretBounds:
    """`regret_bounds`, reusing the programs that are already solved. By default the ranges are their weights."""
    actions = whole_number(actions, "actions", 1, MAX_ACTIONS)
    loss_range = loss_range or (0, 1 if solves.weights is None else solves.weights)
    with start_clock("regret bounds", 1, time_limit) as clock:
        found = Arguments(solves, actions, loss_range, clock)
    return RegretBounds(actions, found.bound, found.adversaries, found.learners, found.exact, loss_range)
