"""Loss sequences that force regret on every learner (Theorems 3, 5 and 7), and the one of Lemma 2."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph._checks import Seed, real_number, whole_number
from fgraph.graphs.base import MAX_ROUNDS, Graph, check_graph
from fgraph.programs.independent import independent_set_bound
from fgraph.programs.lower import lower_bound
from fgraph.programs.packings import Masses, Packing, Singletons
from fgraph.programs.result import Report
from fgraph.solvers.kernel import Floats

DRIFT = 0.6745  # the normal quartile, at which the regret forced is at least an eighth of the program's value


@dataclass(frozen=True, eq=False, repr=False)
class Adversary(Report):
    """Draws losses (X_t, 1 - X_t), where X_t is the sign of the Gaussians of the independent sets that hold t.

    A hidden fair sign gives each Gaussian a mean of `drift` times its variance. The losses do not depend on the
    learner, and every learner's expected regret on them is at least `forces`.
    """

    graph: Graph
    packing: Packing
    drift: float = DRIFT

    def __post_init__(self) -> None:
        real_number(self.drift, "drift")

    @cached_property
    def masses(self) -> Masses:
        return self.packing.masses(self.graph)

    @property
    def forces(self) -> float:
        return forced_regret(self.masses, self.drift)

    def losses(self, seed: Seed = None) -> Floats:
        """One table of losses, rounds x 2."""
        rng = np.random.default_rng(seed)
        mean = rng.choice([-1.0, 1.0]) * self.drift * self.masses.own
        heads = mean + self.packing.noise(self.graph, rng) > 0
        return np.stack([heads, ~heads], axis=1).astype(float)

    def summary(self) -> dict[str, Any]:
        return {
            "noise": type(self.packing).__name__.lower(),
            "drift": float(self.drift),
            "forces": self.forces,
        }


def forced_regret(masses: Masses, drift: float) -> float:
    """With drift, a round's bias times the chance of misjudging the sign from what the round sees. Without it,
    each X_t is a fair coin to the learner, and agrees with the sign of the total noise more often than not."""
    from scipy.special import ndtr

    if drift == 0:
        return float(np.arcsin(np.sqrt(np.minimum(masses.own / masses.total, 1))).sum() / math.pi)
    return float(np.sum((2 * ndtr(drift * np.sqrt(masses.own)) - 1) * ndtr(-drift * np.sqrt(masses.visible))))


def coin_adversary(graph: Graph, drift: float = DRIFT) -> Adversary:
    """Theorem 3: independent coins whose biases solve the lower-bound program. It forces at least LB / 8."""
    return Adversary(graph, Singletons(lower_bound(graph).epsilon ** 2), drift)


def independent_set_adversary(graph: Graph, drift: float = DRIFT, *, time_limit: float | None = None) -> Adversary:
    """Theorem 5: noise shared within independent sets. It forces at least ILB / 8."""
    return Adversary(graph, independent_set_bound(graph, tol=1e-6, time_limit=time_limit).packing, drift)


def brownian_adversary(graph: Graph, drift: float = DRIFT) -> Adversary:
    """Theorem 7, for transitive graphs: the increments of one Brownian path. It forces at least UB / 8, and
    with `drift=0`, our driftless form, at least UB / pi.

    >>> from fgraph import delayed
    >>> round(brownian_adversary(delayed(1000, 9), drift=0).forces, 1)
    31.9
    """
    if not check_graph(graph).is_transitive:
        raise ValueError("the Brownian adversary needs a transitive graph; use independent_set_adversary")
    return independent_set_adversary(graph, drift)


def recall_trap(rounds: int, memory: int | None = None) -> Floats:
    """Lemma 2's losses, on which `VisibleHedge` has linear regret on `bounded_recall(rounds, memory)`.

    With M = `memory`, by default a tenth of the rounds, this repeats: action 0 wins M rounds, action 1 wins
    2M/3, action 0 wins M/3, and M rounds are ties.
    """
    rounds = whole_number(rounds, "the number of rounds", 1, MAX_ROUNDS)
    memory = whole_number(rounds // 10 if memory is None else memory, "memory (by default a tenth of the rounds)", 3)
    phase = np.arange(rounds) % (3 * memory)
    second_wins = (memory <= phase) & (phase < memory + 2 * memory // 3)
    return np.stack([second_wins, (phase < 2 * memory) & ~second_wins], axis=1).astype(float)
