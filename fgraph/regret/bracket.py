"""The tightest bracket that we can prove on a graph's minimax regret, constants included."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fgraph._checks import whole_number
from fgraph.graphs.base import Graph, check_graph
from fgraph.learners.hedge import Hedge
from fgraph.learners.losses import MAX_ACTIONS
from fgraph.programs.independent import MAX_SEARCH_ROUNDS, independent_set_bound
from fgraph.programs.lower import lower_bound
from fgraph.programs.minimax import MinimaxRegret, minimax_regret
from fgraph.programs.packings import Intervals, Masses, Packing, Singletons
from fgraph.programs.result import Report, require, start_clock
from fgraph.programs.upper import OrderBound, upper_bound
from fgraph.regret.adversaries import DRIFT, forced_regret

if TYPE_CHECKING:
    import pandas as pd

EXACT_ROUNDS = 12


@dataclass(frozen=True, eq=False, repr=False)
class RegretBounds(Report):
    """Every learner has worst-case regret at least `lower`, and some learner has at most `upper`.

    `floors` and `ceilings` give the value of every argument, by name. They follow from UB (`bound`), from the
    adversaries' noise (`packing`), and on a small graph from the minimax value (`exact`).
    """

    actions: int
    bound: OrderBound
    packing: Packing
    exact: MinimaxRegret | None = None

    @cached_property
    def floors(self) -> dict[str, float]:
        if self.actions == 1:
            return {"one action": 0.0}
        masses = self.packing.masses(self.bound.graph)
        exact = (
            {} if self.exact is None else {"exact minimax" + " for two actions" * (self.actions > 2): self.exact.lower}
        )
        return exact | {
            "driftless adversary": max(forced_regret(masses, 0), _many_paths(masses, self.actions)),
            "adversary with drift": max(forced_regret(masses, DRIFT * scale) for scale in (1, 1.15, 1.3, 1.6, 2)),
            "fair coins": _fair_coins(len(self.bound.graph)),
        }

    @cached_property
    def ceilings(self) -> dict[str, float]:
        exact = {} if self.exact is None or self.actions != 2 else {"exact minimax": self.exact.upper}
        return exact | {
            "Hedge on each order": self.bound.upper * Hedge().guarantee(self.actions),
            "uniform play": len(self.bound.graph) * (1 - 1 / self.actions),
        }

    def verify(self) -> None:
        """Recheck the certificates; raise CertificateError if one fails. Any packing gives valid floors."""
        self.bound.verify()
        if self.exact is not None:
            self.exact.verify()
            require(self.exact.graph.stored_like(self.bound.graph), "the minimax value is that of another graph")

    @property
    def lower(self) -> float:
        return min(max(self.floors.values()), self.upper)

    @property
    def upper(self) -> float:
        return min(self.ceilings.values())

    @property
    def lower_argument(self) -> str:
        return max(self.floors, key=self.floors.__getitem__)

    @property
    def upper_argument(self) -> str:
        return min(self.ceilings, key=self.ceilings.__getitem__)

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("actions", "lower", "lower_argument", "upper", "upper_argument")}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        ends = {"lower": self.floors, "upper": self.ceilings}
        rows = [(end, name, value) for end, arguments in ends.items() for name, value in arguments.items()]
        return pd.DataFrame(rows, columns=["end", "argument", "value"])


def regret_bounds(graph: Graph, actions: int = 2, *, time_limit: float | None = 10.0) -> RegretBounds:
    """A bracket on the least worst-case regret with this many actions and losses in [0, 1].

    With two actions on a transitive graph it is at most 1.85 times wide, and up to 12 rounds it is exact. On other
    graphs `time_limit` cuts the NP-hard searches short, which can widen the bracket but never makes it wrong.

    >>> from fgraph import delayed
    >>> bounds = regret_bounds(delayed(1000, 9))
    >>> round(bounds.lower, 1), round(bounds.upper, 1), bounds.lower_argument
    (31.9, 58.9, 'driftless adversary')
    """
    rounds, actions = len(check_graph(graph)), whole_number(actions, "actions", 1, MAX_ACTIONS)
    packing: Packing
    with start_clock("regret bounds", 1, time_limit) as clock:
        half = time_limit / 2 if graph.kind == "general" and time_limit is not None else None
        bound = upper_bound(graph, time_limit=half)
        if graph.is_transitive:
            packing = Intervals(bound.mu**2)
        elif rounds > MAX_SEARCH_ROUNDS:
            packing = Singletons(lower_bound(graph, tol=1e-6).epsilon ** 2)
        else:
            packing = independent_set_bound(graph, tol=1e-5, time_limit=clock.remaining).packing
    return RegretBounds(actions, bound, packing, minimax_regret(graph) if rounds <= EXACT_ROUNDS else None)


def _fair_coins(rounds: int) -> float:
    """Half the mean distance of a random walk: the value of the game with full information."""
    half = (rounds + 1) // 2
    return half * math.exp(math.lgamma(2 * half + 1) - 2 * math.lgamma(half + 1) - 2 * half * math.log(2))


def _many_paths(masses: Masses, actions: int) -> float:
    """The driftless adversary with independent noise for each pair of actions, of opposite sign within a pair.

    If M is the largest of the actions' total noises, that action wins round t with chance E Phi(a M), where
    a^2 = x / (total - x). This is concave in a, so chords between computed values stay below it.
    """
    from scipy.special import ndtr

    if actions == 2:
        return 0.0
    slopes = np.geomspace(1e-6, 1e3, 300)[:, None]
    nodes, weights = np.polynomial.legendre.leggauss(200)
    reach = 9 / np.maximum(slopes, 1)
    m = reach * (nodes + 1) / 2
    exceeds = 1 - (2 * ndtr(m) - 1) ** (actions // 2) * ndtr(m) ** (actions % 2)
    density = slopes * np.exp(-((slopes * m) ** 2) / 2) / math.sqrt(2 * math.pi)
    edge = (density * exceeds * reach / 2) @ weights * (1 - 1e-9)
    a = np.sqrt(masses.own / np.maximum(masses.total - masses.own, 1e-300))
    return float(np.interp(a, np.append(0, slopes), np.append(0, edge)).sum())
