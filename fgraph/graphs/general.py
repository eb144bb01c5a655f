"""Graphs without a structure that the solvers know, stored edge by edge."""

from dataclasses import dataclass
from typing import Any

from fgraph.graphs.base import Graph, check_edge_count, check_rounds
from fgraph.graphs.rows import is_increasing, sees_all_earlier
from fgraph.solvers.kernel import Ints
from fgraph.solvers.ragged import Lists


@dataclass(frozen=True, eq=False, repr=False)
class GeneralGraph(Graph):
    """Any directed graph without self loops. `sees[t]` lists the rounds that t sees, in increasing order."""

    sees: Lists

    def __post_init__(self) -> None:
        check_rounds(len(self))
        check_edge_count(len(self.sees.members))
        sees = self.sees.checked(len(self))
        object.__setattr__(self, "sees", sees)
        if (sees.members == sees.owners).any() or not is_increasing(sees):
            raise ValueError("each round's visible rounds must be increasing and must not include itself")
        super().__post_init__()

    def __len__(self) -> int:
        return len(self.sees)

    def visible_lists(self, rounds: Ints) -> Lists:
        return self.sees.take(rounds)

    def edge_lists(self) -> Lists:
        return self.sees

    def are_orders(self, orders: Lists) -> bool:
        return sees_all_earlier(self.sees, orders)

    def structure(self) -> tuple[Any, ...]:
        return self.sees.members, self.sees.offsets
