"""The certificates of the independent-set program in whole numbers, to check exactly or to print."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.programs.certificate import fractions
from fgraph.programs.packings import Arcs, Colours, Intervals, Packing, Sets
from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.independent_sets import IndependentSetOracle


def whole_packing(packing: Packing, graph: Graph, rounding: Callable[[Floats], Floats]) -> Packing:
    """The packing in whole units. Arcs keep their order on a coarser circle, so they stay apart."""
    if isinstance(packing, Intervals):
        return Intervals(rounding(packing.lengths))
    if not isinstance(packing, Arcs):
        return replace(packing, weights=rounding(packing.weights))
    own = packing.masses(graph).own
    if not own.any() or (points := round(rounding(own).max() / own.max())) >= packing.circumference:
        return packing
    rounds, *ends = packing.pieces
    starts, stops = (np.rint(end / packing.circumference * points).astype(np.int64) for end in ends)
    return Arcs(rounds, starts, stops - starts, points)


def whole_masses(packing: Packing, graph: Graph, closed: bool) -> tuple[Floats, float]:
    """Each round's x, and what it is divided by to be feasible."""
    if isinstance(packing, Arcs):
        return packing.held(graph).astype(float), packing.circumference
    masses = packing.masses(graph)
    return masses.own, masses.load(closed)


def packing_table(packing: Packing, graph: Graph, load: float) -> dict[str, dict[str, list[Any]]]:
    names = graph.node_names
    if isinstance(packing, Arcs | Intervals):
        starts: Any
        stops: Any
        if isinstance(packing, Arcs):
            rounds, starts, stops = packing.pieces
        else:
            rounds, (lengths, starts, _) = np.arange(len(graph)), packing.masses(graph)
            stops = starts + lengths
        columns = {"round": [names[t] for t in rounds], "from": fractions(starts, load), "to": fractions(stops, load)}
        return {
            "Intervals. The rounds at one point are an independent set, and z is the length of such points.": columns
        }
    if isinstance(packing, Colours):
        sets = Lists.grouping(packing.colours, len(packing.weights))
    else:
        sets = packing.sets if isinstance(packing, Sets) else Lists.grouping(np.arange(len(graph)), len(graph))
    used = np.flatnonzero(packing.weights)
    members = [[names[t] for t in rounds] for rounds in sets.take(used)]
    return {"Independent sets": {"z": fractions(packing.weights[used], load), "rounds": members}}


def fair_prices(graph: Graph, closed: bool, prices: Floats, gains: Floats) -> Floats:
    """Whole prices, each raised by the most that an independent set gains beyond what it pays."""
    oracle = IndependentSetOracle(graph.edge_lists(), closed)
    with Progress("checking prices") as clock:
        return prices + np.ceil(oracle.better(gains, prices, 0.0, 0, clock).bound)
