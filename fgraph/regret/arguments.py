"""The search for the bracket's arguments: the quick ones always, and each slow one where it can still win."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.learners import spectral
from fgraph.learners.heat import HeatLearner
from fgraph.learners.learner import Learner
from fgraph.programs import orthogonal_matrices
from fgraph.programs.catalogue import Solves, is_quick
from fgraph.programs.colourings import find_colouring
from fgraph.programs.minimax import MAX_ROUNDS, MinimaxRegret, minimax_regret
from fgraph.programs.minimax_game import most_rounds
from fgraph.programs.mixtures import find_mixture
from fgraph.programs.packings import Intervals, Packing
from fgraph.programs.result import ConvergenceError, ones_or
from fgraph.programs.structures import structure_of
from fgraph.programs.structures.order_search import OrthogonalWitness
from fgraph.programs.upper import OrderBound
from fgraph.regret.adversary import Adversary, MinimaxAdversary, SharedCoinAdversary
from fgraph.regret.gaussian import DRIFT, OrthogonalAdversary, PackingAdversary, drift_regret, driftless_regret
from fgraph.regret.ranges import Ranges, widths_of
from fgraph.solvers.progress import Progress

EXACT, HEDGE, UNIFORM = "exact minimax", "Hedge on each order", "uniform play"
HEAT, DRIFTLESS, ORTHOGONAL = "heat learner", "driftless adversary", "orthogonal adversary"
SMALL = 60  # up to this many rounds every argument is quick, and is tried


class Arguments:
    def __init__(self, solves: Solves, actions: int, loss_range: Ranges, clock: Progress) -> None:
        self._solves, self._graph, self._actions, self._clock = solves, solves.graph, actions, clock
        self._game: dict[str, Any] = {"actions": actions, "loss_range": loss_range}
        self._widths, self._c = widths_of(self._graph, loss_range), ones_or(solves.weights, self._graph)
        self.adversaries: dict[str, Adversary] = {}
        self.learners: dict[str, Learner] = {}
        self.exact: MinimaxRegret | None = None

        graph, quick = self._graph, is_quick("upper_bound", self._graph)
        colours = find_colouring(graph, self._c, clock.part("colouring", 0.15))
        self._add("shared coins" if actions > 1 else "one action", SharedCoinAdversary(graph, colours, **self._game))
        tol = 1e-8 if quick or len(graph) <= SMALL else 1e-3
        self.bound: OrderBound = solves.get(
            "upper_bound", tol, clock.part("upper bound", 0.7 if quick else 0.45).remaining
        )
        if actions == 1:
            return
        if actions == 2:
            self.learners[HEAT] = HeatLearner.on(self.bound).prepare(graph)
        packing, _ = find_mixture(graph, self.bound.mu, self._c, clock.part("mixture", 0.3), colours)
        for name, adversary in packing_floors(graph, packing, self._game).items():
            self._add(name, adversary)
        if actions == 2:
            self._try_tilted()
            self._try_spectral()
        self._try_orthogonal()
        self._try_exact()

    def _add(self, name: str, adversary: Adversary) -> None:
        adversary.forces  # noqa: B018 (computed here, within the time limit)
        self.adversaries[name] = adversary

    @property
    def _floor(self) -> float:
        return max(adversary.forces for adversary in self.adversaries.values())

    @property
    def _heat(self) -> float:
        """The heat learner's guarantee, in the units of the programs' weights."""
        return self.learners[HEAT].guarantee(self._graph, 2) or 0.0

    def _try_tilted(self) -> None:
        """On short orders a round with a large mu counts for more at both ends than it does in UB. Solving with more
        weight on such rounds gives a flow and a mixture that narrow the bracket by a few per cent."""
        graph, unit = self._graph, self._widths.max() / self._c.max()
        if not graph.is_transitive or len(graph) <= MAX_ROUNDS or unit * self._heat < 1.28 * self._floor:
            return
        for tilt in 0.3, 1.2:
            if self._clock.expired:
                return
            weights = self._c * (1 + tilt * self.bound.mu**2)
            tilted = structure_of(graph).solve_upper(weights, 1e-3, self._clock.part("tilted bound", 0.4))
            learner = HeatLearner.on(replace(self.bound, cover=tilted.above)).prepare(graph)
            self.learners[HEAT] = min(self.learners[HEAT], learner, key=lambda each: each.guarantee(graph, 2) or 0.0)
            adversary = PackingAdversary(graph, Intervals(tilted.below**2), 0.0, **self._game)
            self._add(DRIFTLESS, max(self.adversaries[DRIFTLESS], adversary, key=lambda each: each.forces))

    def _try_spectral(self) -> None:
        if len(self._graph) > spectral.MAX_ROUNDS or self._clock.expired or self._graph.is_transitive:
            return
        estimator = spectral.Estimator(self._graph, self._c)
        # On large graphs the certificate has come out at least a third above that hope.
        if estimator.best_hope() * (1 if len(self._graph) <= 5 * SMALL else 1.25) >= self._heat:
            return
        if certificate := spectral.certify(estimator, self._clock.part("spectral learner", 0.8)):
            self.learners["spectral learner"] = spectral.SpectralLearner(certificate, self._solves.weights)

    def _try_orthogonal(self) -> None:
        """Beyond the program's size limit, independent blocks of rounds each get a correlation of their own."""
        graph, c, size = self._graph, self._c, orthogonal_matrices.MAX_ROUNDS
        # OB <= UB, so UB's own mu shows how much this argument can give.
        hope = driftless_regret(self.bound.mu, self._widths, self._actions) * self.bound.upper / (self.bound.lower or 1)
        share = min(math.sqrt(size * (c @ c)) / (self.bound.upper or 1), 1)  # a block's OB is at most its weight
        if len(graph) > SMALL and share * hope <= 1.01 * self._floor:
            return
        if isinstance(witness := self.bound.witness, OrthogonalWitness):  # UB has already solved it
            whole = (np.arange(len(graph)),), (witness.correlation,)
            self._add(ORTHOGONAL, OrthogonalAdversary(graph, *whole, **self._game))
            return
        blocks, correlations, heaviest_first = [], [], np.argsort(-c, kind="stable")
        for first in range(0, len(graph), size):
            if self._clock.expired:
                break
            rounds = np.sort(heaviest_first[first : first + size])
            part = graph if len(graph) <= size else graph.induced(rounds)
            search, clock = orthogonal_matrices.Search(part, c[rounds]), self._clock.part("orthogonal bound", 0.8)
            if not first and len(graph) > size:  # a rough solve tells what all the blocks would give
                projected = search.run(0.2, clock).upper * math.sqrt(len(graph) / size)
                if projected * hope <= self._floor * self.bound.upper:
                    break
            blocks.append(rounds)
            correlations.append(search.run(1e-2, clock).correlation())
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
            try:
                self.exact = minimax_regret(self._graph, actions, weights=self._solves.weights, time_limit=limit)
            except ConvergenceError as stall:
                assert isinstance(stall.bound, MinimaxRegret)
                self.exact = stall.bound
        self.adversaries = exact_floor(self.exact, self._game) | self.adversaries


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
