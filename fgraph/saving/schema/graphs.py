from fgraph.graphs.general import GeneralGraph
from fgraph.graphs.transitive import ArrivalGraph, TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.saving.schema import Kind
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists

KINDS = [
    Kind("lists", Lists, "members offsets", was="Lists"),
    Kind("network", Network, "tail head rounds nodes", was="Network"),
    Kind("transitive_graph", TransitiveGraph, "network labels", was="TransitiveGraph"),
    Kind("arrival_graph", ArrivalGraph, "network labels", was="ArrivalGraph"),
    Kind("window_graph", WindowGraph, "rounds before after labels", was="WindowGraph"),
    Kind("general_graph", GeneralGraph, "sees labels", was="GeneralGraph"),
]
