"""Whether sets of rounds are independent, without listing the edges of a graph that is stored in another way."""

from functools import singledispatch
from typing import NamedTuple

import numpy as np
import scipy

from fgraph.graphs.base import Graph
from fgraph.graphs.composite import CompositeGraph
from fgraph.graphs.global_rounds import GlobalRoundsGraph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.result import require
from fgraph.solvers.kernel import Ints
from fgraph.solvers.ragged import Lists, index_array


class Band(NamedTuple):
    """Rounds s and t have an edge when first[s] <= turn[t] <= last[s], or the reverse. All lie in 0..T."""

    turn: Ints
    first: Ints
    last: Ints


def band_of(graph: Graph) -> Band | None:
    if isinstance(graph, WindowGraph):
        turn = np.arange(len(graph))
        return Band(turn, turn + 1, np.minimum(turn + graph.span - 1, len(graph) - 1))
    return None if (stretches := graph.stretches()) is None else Band(*stretches)


@singledispatch
def are_independent(graph: Graph, rounds: Ints, sets: Ints) -> bool:
    """Whether no edge joins two rounds of one set, where rounds[i] is in the set with the number sets[i]."""
    if (band := band_of(graph)) is not None:
        base = sets.astype(np.int64) * (len(graph) + 2)
        keys = np.sort(base + band.turn[rounds])
        before = np.searchsorted(keys, base + band.first[rounds])
        return bool((np.searchsorted(keys, base + band.last[rounds], "right") <= before).all())
    if isinstance(graph, TransitiveGraph):
        least, greatest = np.full(len(graph), np.inf), np.full(len(graph), -np.inf)
        np.minimum.at(least, rounds, sets)
        np.maximum.at(greatest, rounds, sets)
        if (graph.visible_max(greatest) < least).all():  # the sets' numbers rise along every edge
            return True
    member = scipy.sparse.csr_array((np.ones(len(rounds)), (rounds, sets)), (len(graph), sets.max(initial=0) + 1))
    blocks = graph.edge_blocks()
    return not any((sees.matrix(len(graph)) @ member).multiply(member[viewers]).nnz for viewers, sees in blocks)


@are_independent.register
def _(graph: CompositeGraph, rounds: Ints, sets: Ints) -> bool:
    place, within = graph.places
    if not are_independent(graph.outer, place[rounds], sets):
        return False
    entries = Lists.grouping(place[rounds], len(graph.parts))
    for part, places, _ in graph.copies():
        # The copies of a small part are checked at once, each with sets of its own.
        for batch in [places] if len(part) < 1000 else places[:, None]:
            chosen = entries.take(batch)
            numbers = chosen.owners * (int(sets.max(initial=0)) + np.int64(1)) + sets[chosen.members]
            if not are_independent(part, within[rounds[chosen.members]], np.unique(numbers, return_inverse=True)[1]):
                return False
    return True


@are_independent.register
def _(graph: GlobalRoundsGraph, rounds: Ints, sets: Ints) -> bool:
    is_hub = np.isin(rounds, graph.hubs)
    hub_of_set = np.full(sets.max(initial=0) + 1, -1)
    hub_of_set[sets[is_hub]] = rounds[is_hub]
    alone = np.array_equal(hub_of_set[sets], np.where(is_hub, rounds, -1))
    return alone and are_independent(graph.local, np.searchsorted(graph.others, rounds[~is_hub]), sets[~is_hub])


def checked_colours(graph: Graph, colours: Ints, count: int) -> Ints:
    colours = index_array(colours, "the colours", count)
    require(len(colours) == len(graph), "there must be a colour for each round")
    require(are_independent(graph, np.arange(len(graph)), colours), "two rounds with an edge have one colour")
    return colours
