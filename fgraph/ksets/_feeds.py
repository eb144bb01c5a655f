"""The two forms that sum rewards come in: a trace of requests, and a dense table."""

from dataclasses import dataclass

import numpy as np

from fgraph.ksets.fractional import FractionalOptimum, best_for_counts, best_marginals
from fgraph.ksets.links import Link
from fgraph.ksets.marginals import top_sum
from fgraph.ksets.policy import Game, Player, one_hot
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.subsets.replay import running_best

BLOCK = 4096  # requests between two looks at the progress bar and at Ctrl-C


@dataclass(frozen=True)
class RequestFeed:
    game: Game
    trace: Ints

    def reward(self, t: int) -> Floats:
        return one_hot(self.trace[t], self.game.items)

    def totals(self) -> Floats:
        return np.bincount(self.trace, minlength=self.game.items).astype(np.float64)

    def best_so_far(self) -> Floats:
        return running_best(self.trace, self.game.items, self.game.k)

    def best_linked(self, link: Link) -> FractionalOptimum:
        return best_for_counts(self.totals(), self.game.k, link)

    def play(self, player: Player) -> Floats:
        """Two rows: the expected and the drawn hits."""
        hits = np.empty((2, len(self.trace)))
        block = max(BLOCK, self.game.items // 16)  # a compiled block starts by sorting the items
        with Progress("replay", len(self.trace)) as progress:
            for first in range(0, len(self.trace), block):
                requests = self.trace[first : first + block]
                hits[:, first : first + block] = player.serve(requests)
                progress.tick(len(requests))
        return hits


@dataclass(frozen=True)
class TableFeed:
    game: Game
    table: Floats

    def reward(self, t: int) -> Floats:
        return self.table[t]

    def totals(self) -> Floats:
        return self.table.sum(axis=0)

    def best_so_far(self) -> Floats:
        totals, best = np.zeros(self.game.items), np.empty(len(self.table))
        for t, reward in enumerate(self.table):
            totals += reward
            best[t] = top_sum(totals, self.game.k)
        return best

    def best_linked(self, link: Link) -> FractionalOptimum:
        return best_marginals(self.table, self.game.k, link)

    def play(self, player: Player) -> Floats:
        """Two rows: the expected and the drawn rewards."""
        hits = np.empty((2, len(self.table)))
        with Progress("replay", len(self.table)) as progress:
            for t, reward in enumerate(self.table):
                hits[:, t] = player.step(reward, player.draw())
                progress.tick()
        return hits


Feed = RequestFeed | TableFeed
