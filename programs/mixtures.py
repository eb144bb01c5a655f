"""Mixtures of independent sets that hold each round t with a wanted chance x_t: fractional colourings.

If no clique's x sums above 1 and the undirected graph is perfect, such a mixture exists. With UB's x = mu^2 on an
acyclic graph, it is then feasible in the independent-set program with the value UB.
"""

from collections.abc import Iterator

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.graphs.general import GeneralGraph
from fgraph.graphs.transitive import arrival_graph
from fgraph.programs.basis import order_basis
from fgraph.programs.orthogonal_matrices import free_pairs
from fgraph.programs.packings import TICKS, Arcs, Colours, Packing, Sets, reach_on_line
from fgraph.programs.structures import structure_of
from fgraph.solvers.colouring.listed import fractional_first_fit, search_order
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.modules import both_ways

WORK = 300_000_000  # edges visited by a fractional first fit
MAX_COMPLEMENT_ROUNDS = 100


def find_mixture(
    graph: Graph, mu: Floats, weights: Floats, clock: Progress, colours: Ints | None = None
) -> tuple[Packing, float]:
    """A mixture for a mu that is feasible in UB's dual, and its value sum_t c_t sqrt(x_t).

    Each round gets x = mu^2 on partial orders, windows and acyclic chordal graphs. Elsewhere some get less, and a
    colouring may be better; `colours` is one that is already known.
    """
    structure, x, wanted = structure_of(graph), mu**2, float(weights @ mu)
    if (packing := structure.packing(x)) is not None:
        return packing, wanted
    found: list[tuple[Packing, float]] = []
    if (band := graph.band()) is not None and x.any():
        for arcs in _around_circle(*band, x):
            found.append(_valued(arcs, weights))
            if found[-1][1] >= (1 - 1e-9) * wanted or clock.expired:
                break
    if not found or found[-1][1] < (1 - 1e-9) * wanted:
        colours = structure.colouring(weights, clock) if colours is None else colours
        sizes = np.bincount(colours, weights / (weights.max() or 1))
        value = float(np.linalg.norm(sizes))
        found.append((Colours(colours, (sizes / (value or 1)) ** 2), value * float(weights.max())))
        if found[-1][1] < (1 - 1e-9) * wanted and not clock.expired and structure.is_worth_listing:
            found += [_valued(arcs, weights) for arcs in _first_fit(graph, x, clock)]
    return max(found, key=lambda pair: pair[1])


def by_complement(graph: Graph, mu: Floats, weights: Floats, clock: Progress) -> tuple[Packing, float]:
    """The mixture for any small perfect graph. The complement's orders are the independent sets, and a cover of it
    minimises sum_t c_t mu_t^3 / f_t, whose gradient at f = mu^2 is parallel to that of UB's objective."""
    apart = free_pairs(graph)
    complement = GeneralGraph(Lists.sized(np.nonzero(apart)[1], apart.sum(axis=1)))
    pulls = np.sqrt(weights / (weights.max() or 1) * mu**3)
    cover = order_basis(complement, 1e-4, weights=np.maximum(pulls, 1e-9), time_limit=clock.remaining).cover
    return Sets(cover.orders, cover.shares), float(weights @ np.sqrt(cover.coverage(complement)))


def _valued(arcs: Arcs, weights: Floats) -> tuple[Arcs, float]:
    return arcs, float(weights @ np.sqrt(np.bincount(arcs.rounds, arcs.lengths, len(weights)) / arcs.circumference))


def _around_circle(turn: Ints, first: Ints, last: Ints, x: Floats) -> Iterator[Arcs]:
    """Lay the rounds on a line as if no loss expired, and wind it on a circle. The first circle is as long as any edge
    reaches. On the shorter ones, a round stops where it would come round to one that has not expired."""
    timeline = arrival_graph(turn, first)
    lengths = np.floor(x * (TICKS / timeline.network.before(x)[-1])).astype(np.int64)
    starts = timeline.network.before(lengths.astype(float))[timeline.starts].astype(np.int64)
    yield Arcs(np.arange(len(x)), starts, lengths, longest := int(reach_on_line(turn, first, last, starts, lengths)))
    oldest = np.full(len(x), TICKS * 2)
    np.minimum.at(oldest, np.where(first <= last, last, turn), starts)
    used = starts - np.minimum.accumulate(oldest[::-1])[::-1][turn]
    for circumference in np.quantile(used + lengths, [0.5, 0.8, 0.95], weights=np.sqrt(x), method="inverted_cdf"):
        if 0 < circumference < longest:
            yield Arcs(np.arange(len(x)), starts, np.clip(circumference - used, 0, lengths), int(circumference))


def _first_fit(graph: Graph, x: Floats, clock: Progress) -> list[Arcs]:
    neighbours = both_ways(graph.edge_lists())[0]
    order, wanted = search_order(neighbours), (x * TICKS).astype(np.int64)
    for sliver in 1e-9, 0.2:  # arcs split without end on some graphs, unless small gaps are passed over
        clock.tick(0)
        if not clock.expired and (pieces := fractional_first_fit(neighbours, order, wanted, TICKS, sliver, WORK)):
            rounds = np.repeat(np.arange(len(graph)), np.diff(pieces.offsets))
            return [Arcs(rounds, pieces.starts, pieces.stops - pieces.starts, TICKS)]
    return []
