"""Graphs without a structure that the solvers know, stored edge by edge."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.solvers.kernel import Ints, kernel
from fgraph.solvers.networks.dag import topological_order
from fgraph.solvers.ragged import Lists

MAX_GENERAL_ROUNDS = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class GeneralGraph(Graph):
    """Any directed graph without self loops. `sees[t]` lists the rounds that t sees, in increasing order."""

    sees: Lists

    def __post_init__(self) -> None:
        check_general_rounds(len(self))
        sees = self.sees.checked(len(self))
        object.__setattr__(self, "sees", sees)
        owners = sees.owners
        if (sees.members == owners).any() or ((np.diff(sees.members) <= 0) & (np.diff(owners) == 0)).any():
            raise ValueError("each round's visible rounds must be increasing and must not include itself")
        super().__post_init__()

    def __len__(self) -> int:
        return len(self.sees)

    @property
    def kind(self) -> str:
        return "general"

    @cached_property
    def playing_order(self) -> Ints | None:
        order, cycle = topological_order(self.sees)
        return None if len(cycle) else order

    def visible_lists(self, rounds: Ints) -> Lists:
        return self.sees.take(rounds)

    def are_orders(self, orders: Lists) -> bool:
        marks = np.full(len(self), -1, np.int32)
        return _sees_all_earlier(self.sees.members, self.sees.offsets, orders.members, orders.offsets, marks)

    def structure(self) -> tuple[Any, ...]:
        return self.sees.members, self.sees.offsets


def check_general_rounds(rounds: int) -> None:
    if not 1 <= rounds <= MAX_GENERAL_ROUNDS:
        raise ValueError(
            f"a graph that is neither transitive nor a window must have 1 to {MAX_GENERAL_ROUNDS:,} rounds (the "
            f"limit), not {rounds:,}; transitive(dag), window and from_events take millions"
        )


@kernel
def _sees_all_earlier(seen: Ints, first: Ints, members: Ints, offsets: Ints, marks: Ints) -> bool:
    for order in range(len(offsets) - 1):
        for position in range(offsets[order], offsets[order + 1]):
            t, found = members[position], 0
            for s in seen[first[t] : first[t + 1]]:
                found += marks[s] == order
            if found != position - offsets[order]:
                return False
            marks[t] = order
    return True
