"""Causal attention with global rounds anywhere in the sequence."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph.graphs.base import Graph, NestedGraph, check_edge_count, check_rounds
from fgraph.graphs.composite import CompositeGraph
from fgraph.graphs.families import batched
from fgraph.graphs.rows import assembled, is_increasing, prefixes, renamed, within
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.ragged import Lists, index_array


@dataclass(frozen=True, eq=False, repr=False)
class GlobalRoundsGraph(NestedGraph):
    """Each of the increasing `hubs` sees all earlier rounds and is seen by all later ones.

    The `others`, in their order, form the graph `local`, in which no round sees a later one. Every maximal order is
    one of `local` with all the hubs put in, so UB squared is that of `local` plus the number of hubs.
    """

    local: Graph
    hubs: Ints

    def __post_init__(self) -> None:
        object.__setattr__(self, "hubs", index_array(self.hubs, "hubs", check_rounds(len(self))))
        numbers = np.arange(len(self.local), dtype=float)
        if (np.diff(self.hubs) <= 0).any() or (self.local.visible_max(numbers) > numbers).any():
            raise ValueError("the hubs must be increasing, and no other round may see a later one")
        super().__post_init__()

    def __len__(self) -> int:
        return len(self.local) + len(self.hubs)

    @cached_property
    def others(self) -> Ints:
        return np.delete(np.arange(len(self), dtype=np.int32), self.hubs)

    @property
    def playing_order(self) -> Ints:
        return np.arange(len(self))

    def with_hubs_first(self) -> CompositeGraph:
        """A graph with the same edges, whatever their directions, and so the same orders and independent sets."""
        parts = [batched(len(self.hubs), 1), self.local]
        return CompositeGraph(batched(2, 1), parts, Lists.of([self.hubs, self.others]))

    def visible_lists(self, rounds: Ints) -> Lists:
        check_edge_count(self.visible_counts[rounds].sum())
        earlier_hubs, is_hub = np.searchsorted(self.hubs, rounds), np.isin(rounds, self.hubs)
        local = rounds - earlier_hubs
        pieces = [
            (slice(None), prefixes(self.hubs, earlier_hubs)),
            (is_hub, prefixes(self.others, local[is_hub])),
            (~is_hub, renamed(self.local.visible_lists(local[~is_hub]), self.others)),
        ]
        return assembled(len(rounds), pieces)

    def are_orders(self, orders: Lists) -> bool:
        return is_increasing(orders) and self.local.are_orders(within(orders, self.others, len(self)))

    def are_independent(self, rounds: Ints, sets: Ints) -> bool:
        return self.with_hubs_first().are_independent(rounds, sets)

    def _combined(self, query: str, join: np.ufunc, nothing: float, values: Floats) -> Floats:
        direction = -1 if query == "viewer_sum" else 1

        def so_far(rows: Floats) -> Floats:
            running = np.full(rows.shape, nothing)
            running[1:] = join.accumulate(rows[::direction][:-1])
            return running[::direction]

        of_hubs = np.full(values.shape, nothing)
        of_hubs[self.hubs] = values[self.hubs]
        answers = so_far(values)
        answers[self.others] = join(so_far(of_hubs)[self.others], getattr(self.local, query)(values[self.others]))
        return answers

    def _induced(self, rounds: Ints) -> Graph:
        if np.isin(rounds, self.hubs).any():
            return super()._induced(rounds)
        return self.local.induced(rounds - np.searchsorted(self.hubs, rounds))

    def structure(self) -> tuple[Any, ...]:
        return self.hubs, self.local.form, *self.local.structure()
