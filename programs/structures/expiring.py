"""Graphs whose losses expire: the oracle is a dynamic program, and no edge is listed."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from fgraph._checks import check_limit
from fgraph.graphs.composite import CompositeGraph
from fgraph.graphs.expiring import ExpiringGraph
from fgraph.graphs.families import batched
from fgraph.programs.structures.general import WORTH_LISTING, Structure, structure_of
from fgraph.solvers.colouring.timeline import first_fit_in_line, heaviest_points
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.chains import ChainOracle
from fgraph.solvers.search.modules import WORTHWHILE

MAX_SWEPT_EDGES = 5_000_000_000


@structure_of.register(ExpiringGraph)
class Expiring(Structure[ExpiringGraph]):
    listed_for_modules, listed_for_colours = 1_000_000, WORTH_LISTING

    @cached_property
    def oracle(self) -> ChainOracle:
        check_limit(self.graph.edge_count, "the number of edges of a graph whose losses expire", MAX_SWEPT_EDGES)
        return ChainOracle(*self.graph.stretches(), int(self.graph.visible_counts.max()))

    def modules(self) -> CompositeGraph | None:
        """Batches: consecutive rounds that see the same and are seen by the same."""
        graph, order = self.graph, self.graph.playing_order
        first, last = graph.first_viewer[order], graph.last_viewer[order]
        opens = np.ones(len(graph) + 1, bool)
        opens[1:-1] = (np.diff(first) != 0) | (np.diff(last) != 0)
        opens[first] = opens[last + 1] = True
        batches = Lists.sized(order, np.diff(np.flatnonzero(opens)))
        if len(batches) > WORTHWHILE * len(graph):
            return super().modules()
        shapes = {size: batched(size, size) for size in np.unique(batches.sizes).tolist()}
        outer = graph.labelled(None).induced(order[batches.offsets[:-1]])
        return CompositeGraph(outer, [shapes[size] for size in batches.sizes.tolist()], batches)

    def colourings(self, weights: Floats, clock: Progress) -> Iterator[Ints]:
        graph, order = self.graph, self.graph.playing_order
        yield first_fit_in_line(graph.first_viewer[order], graph.last_viewer[order])[graph.turn]
        # Rounds that are pending at one moment are independent, and can share a colour with a set that has expired.
        group = np.unique(heaviest_points(graph.turn, graph.first_viewer, weights), return_inverse=True)[1]
        opens, expires = np.full(group.max() + 1, len(graph)), np.full(group.max() + 1, -1)
        np.minimum.at(opens, group, graph.turn)
        np.maximum.at(expires, group, graph.last_viewer)
        last = np.searchsorted(np.minimum.accumulate(opens[::-1])[::-1], expires, "right") - 1
        yield first_fit_in_line(np.arange(len(last)) + 1, last)[group]
        yield from super().colourings(weights, clock)
