"""Graphs whose losses expire: the oracle is a dynamic program, and no edge is listed."""

from functools import cached_property

import numpy as np

from fgraph.graphs.composite import CompositeGraph
from fgraph.graphs.expiring import ExpiringGraph
from fgraph.graphs.families import batched
from fgraph.programs.structures.general import Structure, structure_of
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.chains import ChainOracle
from fgraph.solvers.search.modules import WORTHWHILE

MAX_SWEPT_EDGES = 5_000_000_000


@structure_of.register(ExpiringGraph)
class Expiring(Structure[ExpiringGraph]):
    listed_for_modules = 1_000_000

    @cached_property
    def oracle(self) -> ChainOracle:
        if self.graph.edge_count > MAX_SWEPT_EDGES:
            raise ValueError(f"a graph whose losses expire is solved up to the limit of {MAX_SWEPT_EDGES:,} edges")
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
