"""The search for the bracket's arguments: the quick ones always, and each slow one where it can still win."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fgraph._errors import OptionError
from fgraph.graphs.base import Graph
from fgraph.learners import spectral
from fgraph.learners.heat import HeatLearner
from fgraph.learners.learner import Learner
from fgraph.programs import orthogonal_matrices
from fgraph.programs.basis import basis_of
from fgraph.programs.catalogue import Solves, is_quick
from fgraph.programs.minimax import MAX_ROUNDS, MinimaxRegret, minimax_regret
from fgraph.programs.minimax_game import most_rounds
from fgraph.programs.mixtures import find_mixture
from fgraph.programs.packings import Intervals, Packing
from fgraph.programs.result import ones_or
from fgraph.programs.structures import structure_of
from fgraph.programs.structures.order_search import OrthogonalWitness
from fgraph.programs.upper import OrderBound
from fgraph.regret.adversary import Adversary, MinimaxAdversary, SharedCoinAdversary, merged
from fgraph.regret.gaussian import DRIFT, OrthogonalAdversary, PackingAdversary, drift_regret, driftless_regret
from fgraph.regret.ranges import Ranges, widths_of
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress

EXACT, HEDGE, UNIFORM = "exact minimax", "Hedge on each order", "uniform play"
HEAT, DRIFTLESS, ORTHOGONAL = "heat learner", "driftless adversary", "orthogonal adversary"
STEP_SECONDS = 5e-10  # times T^3: about what the orthogonal bound's first step takes
SMALL = 60  # up to this many rounds every argument is quick, and is tried


class Arguments:
    """Finds `bound`, `adversaries`, `learners` and `exact`, as `RegretBounds` takes them."""

    def __init__(self, solves: Solves, actions: int, loss_range: Ranges, clock: Progress) -> None:
        self._solves, self._graph, self._actions, self._clock = solves, solves.graph, actions, clock
        self._game: dict[str, Any] = {"actions": actions, "loss_range": loss_range}
        self._widths, self._c = widths_of(self._graph, loss_range), ones_or(solves.weights, self._graph)
        self.adversaries: dict[str, Adversary] = {}
        self.learners: dict[str, Learner] = {}
        self.exact: MinimaxRegret | None = None

        graph = self._graph
        colours = structure_of(graph).colouring(self._c, clock.part("colouring", 0.15))
        self._add("shared coins" if actions > 1 else "one action", SharedCoinAdversary(graph, colours, **self._game))
        self.bound = self._upper_bound()
        if actions == 1:
            return
        if actions == 2:
            self._try_heat()
        packing, _ = find_mixture(graph, self.bound.mu, self._c, clock.part("mixture", 0.3), colours)
        for name, adversary in packing_floors(graph, packing, self._game).items():
            self._add(name, adversary)
        if HEAT in self.learners:
            self._try_tilted()
            self._try_spectral()
        self._try_orthogonal()
        self._try_exact()
        self._try_merged(colours)

    def _upper_bound(self) -> OrderBound:
        """Where the matrix arguments may follow, more than half of the time is kept for them."""
        quick = is_quick("upper_bound", self._graph)
        share = 0.45 if not quick and self._fits_matrices else 0.65
        tol = 1e-8 if quick or len(self._graph) <= SMALL else 1e-3
        return self._solves.get("upper_bound", tol, self._clock.part("upper bound", share).remaining)

    @property
    def _fits_matrices(self) -> bool:
        """Beyond one block of the orthogonal bound, they gain only where edges join rounds from all over the graph."""
        rounds = len(self._graph)
        if rounds <= orthogonal_matrices.MAX_ROUNDS:
            return True
        return rounds <= spectral.MAX_ROUNDS and 40 * self._graph.edge_count >= rounds**2

    def _add(self, name: str, adversary: Adversary) -> None:
        """Keep the better adversary of this name. Its value is computed here, within the time limit."""
        rivals = adversary, self.adversaries.get(name, adversary)
        self.adversaries[name] = max(rivals, key=lambda each: each.forces)

    @property
    def _floor(self) -> float:
        return max(adversary.forces for adversary in self.adversaries.values())

    def _guarantee(self, learner: Learner) -> float:
        """In the units of the programs' weights."""
        return learner.guarantee(self._graph, 2) or 0.0

    @property
    def _width(self) -> float:
        return self._guarantee(self.learners[HEAT]) * self._widths.max() / self._c.max() / self._floor

    def _try_heat(self) -> None:
        bound = self.bound
        # A cover that was cut short may need too many orders. Hedge's ceiling holds without listing them.
        with suppress(OptionError):
            listed = bound if self._graph.is_transitive else basis_of(bound, min(max(bound.gap / 10, 1e-3), 0.02))
            self._guarantee(learner := HeatLearner.on(listed).prepare(self._graph))
            self.learners[HEAT] = learner

    def _try_tilted(self) -> None:
        """On short orders a round with a large mu counts for more at both ends than it does in UB. Solving with more
        weight on such rounds gives a flow and a mixture that narrow the bracket by a few per cent."""
        graph = self._graph
        if not graph.is_transitive or len(graph) <= MAX_ROUNDS or self._width < 1.28:
            return
        for tilt in 0.3, 1.2:
            if self._clock.expired:
                return
            weights = self._c * (1 + tilt * self.bound.mu**2)
            tilted = structure_of(graph).solve_upper(weights, 1e-3, self._clock.part("tilted bound", 0.4))
            learner = HeatLearner.on(replace(self.bound, cover=tilted.above)).prepare(graph)
            self.learners[HEAT] = min(self.learners[HEAT], learner, key=self._guarantee)
            self._add(DRIFTLESS, PackingAdversary(graph, Intervals(tilted.below**2), 0.0, **self._game))

    def _try_spectral(self) -> None:
        """Even with full information it is 1.25 times the regret. On large graphs it is also well above its hope."""
        if self._width < 1.25 or self._clock.expired or not self._fits_matrices:
            return
        estimator, caution = spectral.Estimator(self._graph, self._c), 1 if len(self._graph) <= 5 * SMALL else 1.25
        if estimator.best_hope() * caution >= self._guarantee(self.learners[HEAT]):
            return
        if certificate := spectral.certify(estimator, self._clock.part("spectral learner", 0.8)):
            self.learners["spectral learner"] = spectral.SpectralLearner(certificate, ranges=self._solves.weights)

    def _try_orthogonal(self) -> None:
        """Beyond the program's size limit, independent blocks of rounds each get a correlation of their own."""
        graph, c, size = self._graph, self._c, min(len(self._graph), orthogonal_matrices.MAX_ROUNDS)
        if isinstance(witness := self.bound.witness, OrthogonalWitness):  # UB solved it, perhaps in a hurry
            whole = (np.arange(len(graph)),), (witness.correlation,)
            self._add(ORTHOGONAL, OrthogonalAdversary(graph, *whole, **self._game))
        # OB <= UB, so UB's own mu shows how much this argument can give.
        hope = driftless_regret(self.bound.mu, self._widths, self._actions) * self.bound.upper / (self.bound.lower or 1)
        if len(graph) > SMALL and (hope <= 1.01 * self._floor or not self._fits_matrices):
            return
        blocks, correlations, heaviest_first = [], [], np.argsort(-c, kind="stable")
        for first in range(0, len(graph), size):
            if (left := self._clock.remaining) is not None and left <= STEP_SECONDS * size**3:
                break
            rounds = np.sort(heaviest_first[first : first + size])
            part, clock = (
                graph if len(graph) == size else graph.induced(rounds),
                self._clock.part("orthogonal bound", 0.8),
            )
            blocks.append(rounds)
            correlations.append(orthogonal_matrices.find_correlation(part, c[rounds], 1e-2, clock))
        if blocks:
            self._add(ORTHOGONAL, OrthogonalAdversary(graph, tuple(blocks), tuple(correlations), **self._game))

    def _try_exact(self) -> None:
        """With too many actions for that, the value for two is a floor, which is worth having while it is quick."""
        rounds, limit = len(self._graph), self._clock.part("minimax regret", 0.9).remaining
        actions = self._actions if rounds <= most_rounds(self._actions) else 2
        if rounds > (most_rounds(actions) if actions == self._actions else 12) or (rounds > 12 and self._clock.expired):
            return
        if actions == 2:
            self.exact = self._solves.get("minimax_regret", 1e-8, limit)
        else:
            self.exact = _minimax(self._graph, actions, self._solves.weights, limit)
        self.adversaries = exact_floor(self.exact, self._game) | self.adversaries

    def _try_merged(self, colours: Ints) -> None:
        """Pairs of opposite coins suit many sets. With more than two actions and a few large sets, it is better to
        merge each set into one round and solve that game. It is kept a round short of the limit, where it is quick."""
        sizes = np.bincount(colours, self._c)
        heaviest = np.argsort(-sizes, kind="stable")
        kept = sizes[heaviest[: min(most_rounds(self._actions), max(most_rounds(self._actions) - 1, 1))]]
        if (
            self._actions == 2
            or EXACT in self.adversaries
            or self._clock.expired
            or kept @ kept <= 0.7 * (sizes @ sizes)
        ):
            return
        parts, limit = np.argsort(heaviest)[colours], self._clock.part("minimax regret", 0.5).remaining
        solved = _minimax(merged(self._graph, parts, len(kept)), self._actions, kept / kept[0], limit)
        self._add("minimax on merged rounds", MinimaxAdversary(self._graph, solved, parts, **self._game))


def _minimax(graph: Graph, actions: int, weights: Floats | None, time_limit: float | None) -> MinimaxRegret:
    """With a time limit, even one that is never reached, a bracket short of the tolerance is returned."""
    return minimax_regret(graph, actions, weights=weights, time_limit=1e9 if time_limit is None else time_limit)


def packing_floors(graph: Graph, packing: Packing, game: dict[str, Any]) -> dict[str, Adversary]:
    """The packing without drift and with the best of a few drifts, and a coin for each round."""
    driftless = PackingAdversary(graph, packing, 0.0, **game)
    drifts, widths = [DRIFT * scale for scale in (1, 1.15, 1.3, 1.6, 2)], driftless.widths
    drift = max(drifts, key=lambda each: drift_regret(driftless.masses, widths, each))
    return {
        DRIFTLESS: driftless,
        "adversary with drift": PackingAdversary(graph, packing, drift, **game),
        "fair coins": SharedCoinAdversary(graph, np.arange(len(graph)), **game),
    }


def exact_floor(exact: MinimaxRegret, game: dict[str, Any]) -> dict[str, Adversary]:
    return {
        EXACT + " for two actions" * (game["actions"] > exact.actions): MinimaxAdversary(exact.graph, exact, **game)
    }
