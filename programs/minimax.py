"""The exact minimax regret, as a linear program: a play for all that a round may see, and a row per sequence."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from fgraph._checks import whole_number
from fgraph._libraries import cp, pd
from fgraph.graphs.base import Graph, check_graph
from fgraph.programs.certificate import Certificate, fractions, numerators
from fgraph.programs.exact import UNIT, integers, whole
from fgraph.programs.minimax_game import Game, most_rounds
from fgraph.programs.model import Model
from fgraph.programs.result import Bound, accepted, ones_or, require, round_weights, start_clock, weights_of
from fgraph.solvers.highs import minimise
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress

MAX_ROUNDS = most_rounds(2)


@dataclass(frozen=True, eq=False, repr=False)
class MinimaxRegret(Bound):
    """`strategy` has regret at most `upper` on every sequence, and no learner beats `lower` on `distribution`.

    `table(t)` is round t's part of the strategy, and `MinimaxLearner(result)` plays it.
    """

    strategy: Floats
    distribution: Floats
    actions: int = 2

    minimises = True

    @cached_property
    def game(self) -> Game:
        return Game(self.graph, whole_number(self.actions, "actions", 2))

    def table(self, t: int) -> Floats:
        """With two actions, the weight on action 0, where bit j of the index is the X of the j-th round that t sees.

        With more, a play in each row, where digit j of the index is that round's row in `game.vertices`.
        """
        return self.strategy[self.game.offsets[self.graph.check_round(t)] : self.game.offsets[t + 1]]

    def respond(self, t: int, visible: Floats) -> Floats:
        """Round t's mean play when the losses that it sees, a row in [0, 1] for each, are rounded to vertices."""
        plays = _plays(self.table(t))
        for loss in visible[::-1]:
            plays = self.game.rounded(loss) @ plays.reshape(len(self.game.vertices), -1)
        return plays.ravel()

    def to_frame(self) -> "pd.DataFrame":
        """The worst-case distribution: a row per sequence that it uses, with its vertices and its probability."""
        used = np.flatnonzero(self.distribution)
        return pd.DataFrame(self.game.sequences[used]).assign(probability=self.distribution[used])

    def checked(self) -> tuple[Floats, Floats]:
        """The plays, a row for each entry, and the distribution."""
        shape = self.game.offsets[-1], *([] if self.actions == 2 else [self.actions])
        require(np.shape(self.strategy) == shape, "the strategy must have a play for all that a round may see")
        plays = _plays(np.asarray(self.strategy, float))
        distribution = weights_of(self.distribution, len(self.game.sequences), "the distribution")
        sums = np.append(plays.sum(axis=1), distribution.sum())
        require(plays.min() >= 0 and np.abs(sums - 1).max() < 1e-12, "a probability is out of range")
        return plays, distribution

    def _proved(self) -> tuple[float, float]:
        plays, distribution = self.checked()
        return float(self.game.best_reply(distribution, self._c)), float(self.game.worst_regret(plays, self._c))

    def _proved_exactly(self) -> tuple[Fraction, Fraction]:
        plays, distribution = self.checked()
        return self._in_integers(_split(plays, UNIT), whole(distribution))

    def _quoted(self, largest: int) -> Certificate:
        game, names, (plays, distribution) = self.game, list(self.graph.node_names), self.checked()
        counts = numerators(distribution, largest)
        plays = _split(plays, parts := numerators(np.append(plays, 1.0), largest)[-1])
        words = np.array(["".join(map(str, vertex)) for vertex in game.vertices])
        rounds, seen = [], []
        for t, visible in enumerate(game.seen):
            patterns = words[game.sequences[: game.offsets[t + 1] - game.offsets[t], : len(visible)]]
            rounds += [names[t]] * len(patterns)
            seen += [" ".join(f"{names[s]}:{word}" for s, word in zip(visible, row, strict=True)) for row in patterns]
        tables: dict[str, dict[str, list[Any]]] = {
            "No losses make these plays regret more than the upper end. A word such as 01 is one round's losses.": {
                "round": rounds,
                "sees": seen,
                **{f"action {i}": fractions(column, parts) for i, column in enumerate(plays.T)},
            },
            "No learner's mean regret on these sequences is below the lower end.": {
                "chance": fractions(counts[counts > 0], counts.sum()),
                "losses": [" ".join(row) for row in words[game.sequences[counts > 0]]],
            },
        }
        return Certificate(*self._in_integers(plays, counts), tables)

    def _in_integers(self, plays: Floats, counts: Floats) -> tuple[Fraction, Fraction]:
        """Both ends, from whole plays with one sum and a whole count for each sequence."""
        scale, parts = max(Fraction(each).denominator for each in self._c), int(plays[0].sum())
        weights, counts = np.array([int(Fraction(each) * scale) for each in self._c], object), integers(counts)
        lower = Fraction(self.game.best_reply(counts, weights), scale * counts.sum())
        return lower, Fraction(self.game.worst_regret(integers(plays), weights, parts), scale * parts)


def minimax_regret(
    graph: Graph,
    actions: int = 2,
    *,
    weights: ArrayLike | None = None,
    tol: float = 1e-8,
    time_limit: float | None = None,
) -> MinimaxRegret:
    """The least worst-case regret of any learner, for losses in [0, 1], or in [0, weights[t]] in round t.

    The worst losses are vertices of the cube that are not constant, so the program has (2^K - 2)^T rows. The limit
    is 16 rounds with two actions, 7 with three, 5 with four, 4 with five, 3 with six and 2 with up to ten.

    >>> from fgraph import delayed
    >>> round(minimax_regret(delayed(4, 0)).value, 6), round(minimax_regret(delayed(1, 0), actions=3).value, 6)
    (0.75, 0.666667)
    """
    ranges = round_weights(graph, weights)
    game, c = Game(graph, whole_number(actions, "actions", 2)), ones_or(ranges, graph)
    with start_clock("minimax regret", tol, time_limit) as clock:
        strategies, distributions = _solve(game, c / (c.max() or 1), clock)
    upper, plays = min(((float(game.worst_regret(each, c)), each) for each in strategies), key=lambda pair: pair[0])
    lower, chances = max(((float(game.best_reply(each, c)), each) for each in distributions), key=lambda pair: pair[0])
    strategy = plays[:, 0].copy() if game.actions == 2 else plays
    result = MinimaxRegret(graph, min(lower, upper), upper, tol, strategy, chances, game.actions, weights=ranges)
    return accepted(result, time_limit)


def _solve(game: Game, weights: Floats, clock: Progress) -> tuple[list[Floats], list[Floats]]:
    """What the solver found, and even play and uniform losses, which stand in if it was stopped.

    Renaming the actions maps an optimum to an optimum, so a row and a variable for each orbit are enough.
    """
    orbit, cell = game.orbits()
    rows, (lift, start, room) = np.unique(orbit, return_index=True)[1], _free_cells(cell.reshape(-1, game.actions))
    losses = game.losses(weights, rows)
    matrix = scipy.sparse.block_array([[-losses @ lift, np.ones((len(rows), 1))], [-room, None]])
    at_least = np.append(losses @ start - game.best_totals(weights)[rows], -np.ones(room.shape[0]))
    found = minimise(np.append(np.zeros(lift.shape[1]), 1.0), matrix, at_least, (0, np.inf), clock, solver="ipm")

    strategies = [np.full((game.offsets[-1], game.actions), 1 / game.actions)]
    distributions = [np.full(len(orbit), 1 / len(orbit))]
    if found.solution is not None:
        shares = np.maximum(start + lift @ found.solution[:-1], 1e-300).reshape(-1, game.actions)
        strategies.append(shares / shares.sum(axis=1, keepdims=True))
    if found.multipliers is not None and (chances := np.maximum(found.multipliers[: len(rows)], 0)).any():
        distributions.append((chances / chances.sum() / np.bincount(orbit))[orbit])
    return strategies, distributions


def _free_cells(plays: Ints) -> tuple["scipy.sparse.csr_array", Floats, "scipy.sparse.csr_array"]:
    """Given each cell's orbit: the flattened strategies are start + lift @ v, for v >= 0 with room @ v <= 1.

    The last orbit in each play takes what the others leave.
    """
    last, entries = plays.max(axis=1, keepdims=True), np.arange(plays.size) // plays.shape[1]
    takes = ((plays == last) / (plays == last).sum(axis=1, keepdims=True)).ravel()
    cells = np.flatnonzero(takes == 0)
    orbits, column = np.unique(plays.ravel()[cells], return_inverse=True)
    own = scipy.sparse.csr_array((np.ones(len(cells)), (cells, column)), shape=(plays.size, len(orbits)))
    spent = scipy.sparse.csr_array((np.ones(len(cells)), (entries[cells], column)), shape=(len(plays), len(orbits)))
    lift = own - scipy.sparse.diags_array(takes) @ spent[entries]
    return lift, takes, spent[np.unique(last, return_index=True)[1]]


def minimax_model(graph: Graph, actions: int = 2, *, weights: ArrayLike | None = None) -> Model:
    """The linear program. The multipliers of "sequences" are a worst-case distribution."""
    c, game = ones_or(round_weights(graph, weights), graph), Game(graph, whole_number(actions, "actions", 2))
    entries, regret = int(game.offsets[-1]), cp.Variable(name="regret")
    strategy = cp.Variable(entries if actions == 2 else (entries, actions), bounds=[0, 1], name="strategy")
    plays = cp.vstack([strategy, 1 - strategy]).T if actions == 2 else strategy
    paid = game.losses(c, np.arange(len(game.sequences))) @ cp.vec(plays, order="C")
    constraints = {"sequences": paid - game.best_totals(c) <= regret}
    if actions > 2:
        constraints["plays"] = cp.sum(plays, axis=1) == 1
    return Model(cp.Minimize(regret), {"strategy": strategy, "regret": regret}, constraints)


def binary_sequences(graph: Graph) -> Ints:
    """All 2^T values of X, a row each."""
    return Game(check_graph(graph), 2).sequences


def _split(plays: Floats, parts: float) -> Floats:
    """Whole numbers nearly in the ratios of each play, which sum to `parts`."""
    cuts = np.minimum(np.rint(np.cumsum(plays[:, :-1], axis=1) * parts), parts)
    return np.diff(cuts, prepend=0, append=parts)


def _plays(strategy: Floats) -> Floats:
    return np.stack([strategy, 1 - strategy], axis=1) if strategy.ndim == 1 else strategy
