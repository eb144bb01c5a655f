"""The finite game behind the minimax regret: its loss sequences, what each round sees of them, and their symmetries.

Only the vertices of the cube matter. A learner can round each loss that it sees to a vertex at random, keeping its
mean, and play its mean reply; its loss is linear, and the best action's is concave. Adding a constant to a round's
losses changes no regret, so the two constant vertices stand for the centre of the others, and 2^K - 2 are left.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from fgraph._checks import check_limit
from fgraph._errors import Option
from fgraph.graphs.base import Graph
from fgraph.solvers.kernel import Floats, Ints

MAX_ROUNDS = MAX_ACTIONS = 16
MAX_SEQUENCES = 2**20


def most_rounds(actions: int) -> int:
    if actions > MAX_ACTIONS:
        return 0
    return sum((2**actions - 2) ** rounds <= MAX_SEQUENCES for rounds in range(1, MAX_ROUNDS + 1))


@dataclass(frozen=True, eq=False)
class Game:
    """With V vertices, sequence i has the vertex (i // V^t) % V in round t. An *entry* is a round with a pattern of
    vertices that it may see, numbered in the same way, and a strategy has a play for each entry.

    The methods work in the arithmetic of their arguments, so arrays of Python integers give exact results.
    """

    graph: Graph
    actions: int

    def __post_init__(self) -> None:
        name = f"this lists all loss sequences of {self.actions:,} actions, and the number of rounds"
        instead = Option("regret_bounds"), " brackets the minimax regret of any graph"
        check_limit(len(self.graph), name, most_rounds(self.actions), *instead)

    @cached_property
    def vertices(self) -> Ints:
        """Action i has loss 0 in vertex v when bit i of v + 1 is set. With two actions, vertex X is (X, 1 - X)."""
        return 1 - (np.arange(1, 2**self.actions - 1)[:, None] >> np.arange(self.actions) & 1)

    @cached_property
    def _powers(self) -> Ints:
        return len(self.vertices) ** np.arange(len(self.graph) + 1)

    @cached_property
    def sequences(self) -> Ints:
        return np.arange(self._powers[-1])[:, None] // self._powers[:-1] % len(self.vertices)

    @cached_property
    def seen(self) -> list[Ints]:
        return [np.sort(rounds) for rounds in self.graph.visible_lists(np.arange(len(self.graph)))]

    @cached_property
    def offsets(self) -> Ints:
        """Where each round's entries begin."""
        return np.cumsum([0] + [self._powers[len(rounds)] for rounds in self.seen])

    @cached_property
    def entries(self) -> Ints:
        """The entry that each sequence meets in each round."""
        patterns = [self.sequences[:, rounds] @ self._powers[: len(rounds)] for rounds in self.seen]
        return np.stack(patterns, axis=1) + self.offsets[:-1]

    def best_totals(self, weights: Any) -> Any:
        """The best action's loss on each sequence."""
        totals = np.zeros((1, self.actions), weights.dtype)
        for weight in weights:
            totals = (self.vertices.astype(weights.dtype)[:, None] * weight + totals).reshape(-1, self.actions)
        return totals.min(axis=1)

    def worst_regret(self, plays: Any, weights: Any, whole: Any = 1) -> Any:
        """The strategy's greatest regret, times `whole`, which is what each play sums to."""
        paid = (plays @ self.vertices.T)[self.entries, self.sequences] @ weights
        return (paid - whole * self.best_totals(weights)).max()

    def best_reply(self, distribution: Any, weights: Any) -> Any:
        """The least expected regret that a learner can have on this distribution over sequences."""
        used = np.flatnonzero(distribution)
        chances = np.zeros((self.offsets[-1], len(self.vertices)), distribution.dtype)
        np.add.at(chances, (self.entries[used], self.sequences[used]), distribution[used, None] * weights)
        return (chances @ self.vertices).min(axis=1).sum() - distribution @ self.best_totals(weights)

    def losses(self, weights: Floats, rows: Ints) -> "scipy.sparse.csr_array":
        """The matrix that takes a flattened strategy to its loss on each of the sequences `rows`."""
        row, t, action = np.nonzero(self.vertices[self.sequences[rows]])
        cells = weights[t], (row, self.entries[rows[row], t] * self.actions + action)
        return scipy.sparse.csr_array(cells, shape=(len(rows), self.offsets[-1] * self.actions))

    def orbits(self) -> tuple[Ints, Ints]:
        """Classes under renaming the actions: of the sequences, and of the cells of a flattened strategy."""
        names, sequence_maps, cell_maps = np.arange(self.actions), [], []
        for renamed in [np.roll(names, 1), np.r_[1, 0, names[2:]]][: self.actions - 1]:
            image = ((1 - self.vertices) @ 2**renamed - 1)[self.sequences] @ self._powers[:-1]
            entry = np.empty(self.offsets[-1], np.int64)
            entry[self.entries] = self.entries[image]
            sequence_maps.append(image)
            cell_maps.append((entry[:, None] * self.actions + renamed).ravel())
        return _classes(sequence_maps), _classes(cell_maps)

    def rounded(self, loss: Floats) -> Floats:
        """Chances for the vertices whose mean is `loss` plus a constant: its level sets, and the rest spread evenly."""
        order = np.argsort(loss, kind="stable")
        steps = np.diff(loss[order])
        chances = np.full(len(self.vertices), (1 - steps.sum()) / len(self.vertices))
        chances[np.cumsum(2**order)[:-1] - 1] += steps
        return chances


def _classes(maps: list[Ints]) -> Ints:
    """For each item, the number of its orbit under the group that the permutations generate."""
    size = len(maps[0])
    links = np.ones(size * len(maps)), np.stack(maps, axis=1).ravel(), np.arange(size + 1) * len(maps)
    return scipy.sparse.csgraph.connected_components(scipy.sparse.csr_array(links, shape=(size, size)))[1]
