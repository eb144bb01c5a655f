"""Graphs stored as another graph and how they differ from it, for when their own edges are too many to list."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph.graphs.base import Graph, NestedGraph, check_edge_count, check_rounds, greatest_in
from fgraph.graphs.rows import assembled, is_increasing, renamed, within
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.ragged import Lists, index_array, inverse


@dataclass(frozen=True, eq=False, repr=False)
class Subgraph(NestedGraph):
    """Round i is round rounds[i] of `whole`."""

    whole: Graph
    rounds: Ints

    def __post_init__(self) -> None:
        object.__setattr__(self, "rounds", index_array(self.rounds, "rounds", len(self.whole)))
        check_rounds(len(self))
        if np.bincount(self.rounds).max() > 1:
            raise ValueError("a subgraph's rounds must be distinct")
        super().__post_init__()

    def __len__(self) -> int:
        return len(self.rounds)

    @cached_property
    def playing_order(self) -> Ints | None:
        if self.whole.playing_order is None:
            return self._sorted_topologically()
        return within(Lists.of([self.whole.playing_order]), self.rounds, len(self.whole)).members

    def visible_lists(self, rounds: Ints) -> Lists:
        return within(self.whole.visible_lists(self.rounds[rounds]), self.rounds, len(self.whole))

    def are_orders(self, orders: Lists) -> bool:
        return self.whole.are_orders(renamed(orders, self.rounds))

    def _combined(self, query: str, join: np.ufunc, nothing: float, values: Floats) -> Floats:
        padded = np.full((len(self.whole), *values.shape[1:]), nothing)
        padded[self.rounds] = values
        return getattr(self.whole, query)(padded)[self.rounds]

    def _induced(self, rounds: Ints) -> Graph:
        return self.whole.induced(self.rounds[rounds])

    def structure(self) -> tuple[Any, ...]:
        return self.rounds, self.whole.form, *self.whole.structure()


@dataclass(frozen=True, eq=False, repr=False)
class EditedGraph(Graph):
    """`original`, except that round edited[i] sees sees[i]. `edited` and each list are increasing."""

    original: Graph
    edited: Ints
    sees: Lists

    def __post_init__(self) -> None:
        object.__setattr__(self, "edited", index_array(self.edited, "the edited rounds", len(self)))
        object.__setattr__(self, "sees", self.sees.checked(len(self)))
        if not len(self.edited) == len(self.sees) > 0 or (np.diff(self.edited) <= 0).any():
            raise ValueError("the edited rounds must be increasing, and each needs a list of visible rounds")
        if not is_increasing(self.sees) or (self.sees.members == self.edited[self.sees.owners]).any():
            raise ValueError("each round's visible rounds must be increasing and must not include itself")
        super().__post_init__()

    def __len__(self) -> int:
        return len(self.original)

    @cached_property
    def playing_order(self) -> Ints | None:
        if (order := self.original.playing_order) is not None:
            turn = inverse(order)
            if (turn[self.sees.members] < turn[self.edited][self.sees.owners]).all():
                return order
        return self._sorted_topologically(self.edited[0])

    def visible_lists(self, rounds: Ints) -> Lists:
        check_edge_count(self.visible_counts[rounds].sum())
        is_edited = np.isin(rounds, self.edited)
        own = self.sees.take(np.searchsorted(self.edited, rounds[is_edited]))
        return assembled(len(rounds), [(is_edited, own), (~is_edited, self.original.visible_lists(rounds[~is_edited]))])

    def visible_sum(self, values: Floats) -> Floats:
        sums = self.original.visible_sum(values)
        sums[self.edited] = self.sees.matrix(len(self)) @ values
        return sums

    def visible_max(self, values: Floats) -> Floats:
        greatest = self.original.visible_max(values)
        greatest[self.edited] = greatest_in(self.sees, values)
        return greatest

    def viewer_sum(self, values: Floats) -> Floats:
        unedited = np.array(values, float)
        unedited[self.edited] = 0
        return self.original.viewer_sum(unedited) + self.sees.matrix(len(self)).T @ values[self.edited]

    def _induced(self, rounds: Ints) -> Graph:
        return super()._induced(rounds) if np.isin(rounds, self.edited).any() else self.original.induced(rounds)

    def structure(self) -> tuple[Any, ...]:
        return self.edited, self.sees.members, self.sees.offsets, self.original.form, *self.original.structure()
