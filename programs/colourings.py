"""Colourings: partitions of the rounds into independent sets, searched for a large sum of squared weights.

If the sets weigh n_1, n_2, ..., then sqrt(sum n_j^2) is at most ILB, and a fair coin for each set forces a regret of
about sqrt(sum n_j^2 / 2 pi). Every search does a fixed amount of work, so it repeats exactly unless its clock ends it.
"""

from collections.abc import Iterator
from functools import singledispatch

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.graphs.composite import CompositeGraph
from fgraph.graphs.expiring import ExpiringGraph
from fgraph.graphs.global_rounds import GlobalRoundsGraph
from fgraph.graphs.transitive import ArrivalGraph, TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.solvers.colouring.listed import first_fit, lags, undirected
from fgraph.solvers.colouring.timeline import first_fit_in_line, heaviest_points
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists

WORK = 300_000_000  # edges visited by recolouring
PATIENCE = 8  # passes without a gain
WORTH_LISTING = 5_000_000  # edges of a graph that is stored in another way


def find_colouring(graph: Graph, weights: Floats, clock: Progress) -> Ints:
    """A colour for each round, numbered from 0 without gaps."""
    weights = weights / (weights.max() or 1)
    best: Ints = np.arange(len(graph))
    value = -1.0
    for colours in _candidates(graph, weights, clock):
        if (latest := squared_weight(colours, weights)) > value:
            best, value = colours, latest
        clock.tick(0)
        if clock.expired:
            break
    return (np.cumsum(np.bincount(best) > 0, dtype=np.int32) - 1)[best]


def squared_weight(colours: Ints, weights: Floats) -> float:
    sizes = np.bincount(colours, weights)
    return float(sizes @ sizes)


def worth_listing(graph: Graph) -> bool:
    """Whether to search edge by edge. A graph that has a quicker search gets this one too while it is small."""
    if isinstance(graph, TransitiveGraph):
        return len(graph) <= 400
    if isinstance(graph, WindowGraph | ExpiringGraph | CompositeGraph | GlobalRoundsGraph):
        return graph.edge_count <= WORTH_LISTING
    return True


@singledispatch
def _candidates(graph: Graph, weights: Floats, clock: Progress) -> Iterator[Ints]:
    """Any graph: first fit in two orders, and periodic colourings. The best is then recoloured."""
    sees = graph.edge_lists()
    neighbours, order = undirected(sees), graph.playing_order
    yield (natural := first_fit(neighbours, np.arange(len(graph)) if order is None else order))
    starts = [natural, *_periodic(lags(sees), len(graph))]
    yield from starts[1:]
    starts.append(first_fit(neighbours, np.argsort(-weights / (1 + neighbours.sizes), kind="stable")))
    yield from _recoloured(neighbours, max(starts, key=lambda each: squared_weight(each, weights)), weights)


@_candidates.register
def _(graph: WindowGraph, weights: Floats, clock: Progress) -> Iterator[Ints]:
    yield np.arange(len(graph)) % graph.span
    if np.ptp(weights):  # with equal weights, that colouring meets UB
        yield from _by_edges(graph, weights, clock)


@_candidates.register
def _(graph: ArrivalGraph, weights: Floats, clock: Progress) -> Iterator[Ints]:
    yield heaviest_points(graph.starts, graph.ends, weights)
    yield graph.starts
    yield graph.ends


@_candidates.register
def _(graph: TransitiveGraph, weights: Floats, clock: Progress) -> Iterator[Ints]:
    """Give the nodes times that rise along every round. Rounds that share a moment are then an antichain."""
    network, ones = graph.network, np.ones(len(graph))
    earliest, latest = network.before(ones), -network.after(ones)
    for early in 1.0, 0.0, 0.5:
        moments = np.unique(early * earliest + (1 - early) * latest, return_inverse=True)[1]
        yield heaviest_points(moments[graph.starts], moments[graph.ends], weights)
    yield from _by_edges(graph, weights, clock)


@_candidates.register
def _(graph: ExpiringGraph, weights: Floats, clock: Progress) -> Iterator[Ints]:
    by_turn = np.argsort(graph.turn)
    yield first_fit_in_line(graph.first_viewer[by_turn], graph.last_viewer[by_turn])[graph.turn]
    # Rounds that are pending at one moment are independent, and can share a colour with a set that has expired.
    group = np.unique(heaviest_points(graph.turn, graph.first_viewer, weights), return_inverse=True)[1]
    opens, expires = np.full(group.max() + 1, len(graph)), np.full(group.max() + 1, -1)
    np.minimum.at(opens, group, graph.turn)
    np.maximum.at(expires, group, graph.last_viewer)
    last = np.searchsorted(np.minimum.accumulate(opens[::-1])[::-1], expires, "right") - 1
    yield first_fit_in_line(np.arange(len(last)) + 1, last)[group]
    yield from _by_edges(graph, weights, clock)


@_candidates.register
def _(graph: CompositeGraph, weights: Floats, clock: Progress) -> Iterator[Ints]:
    """Colour the parts and the outer graph. Within an outer colour, the parts' k-th heaviest sets are joined."""
    rank, outer_weights = np.empty(len(graph), np.int64), np.empty(len(graph.parts))
    for part, places, rounds in graph.copies():
        mean = weights[rounds].mean(axis=0)
        colours = find_colouring(part, mean, clock) if len(part) > 1 else np.zeros(1, np.int32)
        rank[rounds] = _ranks(colours, mean)[colours]
        outer_weights[places] = weights[rounds].sum(axis=1) / (mean.sum() or 1) * squared_weight(colours, mean) ** 0.5
    outer = find_colouring(graph.outer, outer_weights, clock)
    yield np.unique(outer[graph.places[0]] * (rank.max() + 1) + rank, return_inverse=True)[1]
    yield from _by_edges(graph, weights, clock)


@_candidates.register
def _(graph: GlobalRoundsGraph, weights: Floats, clock: Progress) -> Iterator[Ints]:
    colours = np.empty(len(graph), np.int64)
    colours[graph.hubs] = np.arange(len(graph.hubs))
    colours[graph.others] = len(graph.hubs) + find_colouring(graph.local, weights[graph.others], clock)
    yield colours


def _by_edges(graph: Graph, weights: Floats, clock: Progress) -> Iterator[Ints]:
    if worth_listing(graph):
        yield from _candidates.dispatch(Graph)(graph, weights, clock)


def _ranks(colours: Ints, weights: Floats) -> Ints:
    """For each colour, how many are heavier."""
    return np.argsort(np.argsort(-np.bincount(colours, weights), kind="stable"))


def _periodic(differences: Ints, rounds: int) -> Iterator[Ints]:
    """(t // block) mod period, with the least period that no edge spans, for blocks of 1 or the least lag."""
    for block in {1, int(differences.min(initial=rounds))}:
        spanned = np.zeros(rounds // block + 2, bool)
        spanned[differences // block] = spanned[-(-differences // block)] = True
        periods = (int(period) for period in np.flatnonzero(~spanned[1:]) + 1 if not spanned[period::period].any())
        yield np.arange(rounds) // block % next(periods, rounds)


def _recoloured(neighbours: Lists, best: Ints, weights: Floats) -> Iterator[Ints]:
    """First fit again, set by set. With the heaviest set first, rounds move only to heavier sets. Between such
    passes, one in a shuffled order leaves a local optimum."""
    rng, value, idle = np.random.default_rng(0), squared_weight(best, weights), 0
    yield best
    for step in range(min(WORK // (2 * len(neighbours.members) + 100 * len(best)), 200) + 1):
        rank = _ranks(best, weights)
        colours = first_fit(
            neighbours, np.argsort((rank * rng.lognormal(0, step and 1, len(rank)))[best], kind="stable")
        )
        colours = first_fit(neighbours, np.argsort(_ranks(colours, weights)[colours], kind="stable"))
        latest = squared_weight(colours, weights)
        idle = 0 if latest > value * (1 + 1e-4) else idle + 1
        if latest >= value:
            best, value = colours, latest
        yield best
        if idle == PATIENCE:
            return
