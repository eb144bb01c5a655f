from typing import Any

from fgraph.graphs.base import Graph, Labels
from fgraph.graphs.composite import CompositeGraph
from fgraph.graphs.expiring import ExpiringGraph
from fgraph.graphs.general import GeneralGraph
from fgraph.graphs.global_rounds import GlobalRoundsGraph
from fgraph.graphs.periodic import PeriodicGraph
from fgraph.graphs.transitive import ArrivalGraph, TransitiveGraph
from fgraph.graphs.views import EditedGraph, Subgraph
from fgraph.graphs.window import WindowGraph
from fgraph.saving.schema import Kind
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists, index_array


def _composite(outer: Graph, shapes: tuple, shape_of: Any, rounds: Lists, labels: Labels) -> CompositeGraph:
    parts = [shapes[i] for i in index_array(shape_of, "shape_of", len(shapes)).tolist()]
    return CompositeGraph(outer, parts, rounds, labels=labels)


KINDS = [
    Kind("lists", Lists, "members offsets", was="Lists"),
    Kind("network", Network, "tail head rounds nodes", was="Network"),
    Kind("transitive_graph", TransitiveGraph, "network labels", was="TransitiveGraph"),
    Kind("arrival_graph", ArrivalGraph, "network labels", was="ArrivalGraph"),
    Kind("window_graph", WindowGraph, "rounds before after labels", was="WindowGraph"),
    Kind("general_graph", GeneralGraph, "sees labels", was="GeneralGraph"),
    Kind("expiring_graph", ExpiringGraph, "turn first_viewer last_viewer labels"),
    Kind("composite_graph", CompositeGraph, "outer shapes shape_of rounds labels", read=_composite),
    Kind("periodic_graph", PeriodicGraph, "rounds period phases lags labels"),
    Kind("global_rounds_graph", GlobalRoundsGraph, "local hubs labels"),
    Kind("subgraph", Subgraph, "whole rounds labels"),
    Kind("edited_graph", EditedGraph, "original edited sees labels"),
]
