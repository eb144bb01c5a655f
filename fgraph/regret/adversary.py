"""What every adversary offers, and the two whose regret is known exactly: shared coins and the minimax distribution."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph._checks import Seed, check_limit, whole_number
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.edges import from_mask
from fgraph.inputs import MAX_CELLS
from fgraph.learners.losses import MAX_ACTIONS
from fgraph.programs.minimax import MinimaxRegret
from fgraph.programs.packings import checked_colours
from fgraph.programs.result import Report, require
from fgraph.regret.ranges import Ranges, checked_range, widths_of
from fgraph.solvers.colouring.coins import Law, law_of_sum
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.ragged import index_array, sums_by


@dataclass(frozen=True, eq=False, repr=False)
class Adversary(Report):
    """A random table of losses that does not depend on the learner. Every learner's expected regret is at least
    `forces`. Each loss is an end of its round's `loss_range`."""

    graph: Graph
    _: KW_ONLY
    actions: int = 2
    loss_range: Ranges = (0, 1)

    def __post_init__(self) -> None:
        object.__setattr__(self, "actions", whole_number(self.actions, "actions", 1, MAX_ACTIONS))
        object.__setattr__(self, "loss_range", checked_range(check_graph(self.graph), self.loss_range))
        super().__post_init__()

    @property
    def widths(self) -> Floats:
        return widths_of(self.graph, self.loss_range)

    @cached_property
    def forces(self) -> float:
        """Computed from the graph and the noise, which is checked on the way."""
        return self._forces() if self.actions > 1 else 0.0

    def losses(self, seed: Seed = None) -> Floats:
        """One table of losses, rounds x actions."""
        check_limit(len(self.graph) * self.actions, "the number of entries in the table", MAX_CELLS)
        low, high = (np.asarray(end).reshape(-1, 1) for end in self.loss_range)
        return np.where(self._losers(np.random.default_rng(seed)), high, low).astype(float, copy=False)

    @abstractmethod
    def _forces(self) -> float: ...

    @abstractmethod
    def _losers(self, rng: np.random.Generator) -> Bools:
        """Which actions get the high loss in each round."""

    def _paired(self, heads: Bools) -> Bools:
        """Actions 2i and 2i + 1 take the opposite sides of column i."""
        return np.stack([heads, ~heads], axis=2).reshape(len(heads), -1)[:, : self.actions]

    @property
    def _pairs(self) -> int:
        return (self.actions + 1) // 2


@dataclass(frozen=True, eq=False, repr=False)
class SharedCoinAdversary(Adversary):
    """Rounds of one colour share a fair coin for each pair of actions. No round sees its own colour, so all learners
    have the same expected regret. `forces` is that regret if `exact`, and otherwise a little below it."""

    colours: Ints

    @cached_property
    def _law(self) -> Law:
        colours, widths = checked_colours(self.graph, self.colours, len(self.graph)), self.widths
        sizes, unit = sums_by(colours, widths, 1), float(widths.min(initial=np.inf, where=widths > 0))
        return law_of_sum(sizes if np.ptp(widths) else np.bincount(colours) * widths[0], unit)

    @property
    def exact(self) -> bool:
        return self._law.exact

    def summary(self) -> dict[str, Any]:
        return {"noise": "shared coins", "colours": len(np.unique(self.colours)), "forces": self.forces}

    def _forces(self) -> float:
        return self._law.mean_lead(self.actions) / 2

    def _losers(self, rng: np.random.Generator) -> Bools:
        return self._paired(rng.integers(0, 2, (self.colours.max() + 1, self._pairs), bool)[self.colours])


@dataclass(frozen=True, eq=False, repr=False)
class MinimaxAdversary(Adversary):
    """Draws from the worst-case distribution of `minimax_regret`. Any further actions repeat the first ones.

    With `parts`, the solution is that of a smaller game, whose round j stands for the independent set of the rounds
    with parts[t] = j. All actions tie in a round whose part is beyond that game.
    """

    solution: MinimaxRegret
    parts: Ints | None = None

    def summary(self) -> dict[str, Any]:
        return {"noise": "minimax distribution", "forces": self.forces}

    def _forces(self) -> float:
        solved, widths = self.solution, self.widths
        graph = self.graph if self.parts is None else merged(self.graph, self.parts, len(solved.graph))
        require(
            solved.graph.same_edges(graph) and solved.actions <= self.actions, "the distribution is of another game"
        )
        if self.parts is not None:
            widths = sums_by(self.parts, widths, len(graph))[: len(graph)]
        return float(solved.game.best_reply(solved.checked()[1], widths))

    def _losers(self, rng: np.random.Generator) -> Bools:
        game, chances = self.solution.game, self.solution.distribution
        table = game.vertices[game.sequences[rng.choice(len(chances), p=chances)]]
        if self.parts is not None:
            table = np.pad(table, ((0, 1), (0, 0)))[np.minimum(self.parts, len(table))]
        return table[:, np.arange(self.actions) % game.actions] == 1


def merged(graph: Graph, parts: Ints, count: int) -> Graph:
    """The graph on the parts 0..count - 1, in which one sees another if any of its rounds does."""
    require(len(index_array(parts, "the parts", len(graph))) == len(graph), "there must be a part for each round")
    member = (parts[:, None] == np.arange(count)).astype(float)
    sees = member.T @ graph.visible_sum(member) > 0
    require(not sees.diagonal().any(), "a part is not an independent set")
    return from_mask(sees)
