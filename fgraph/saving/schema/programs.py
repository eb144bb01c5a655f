from fgraph.programs.basis import Basis
from fgraph.programs.cover_number import CoverNumber
from fgraph.programs.covers import FlowCover, OrderCover, WindowCover
from fgraph.programs.independent import IndependentSetBound
from fgraph.programs.lower import LowerBound
from fgraph.programs.packings import Intervals, Sets, Singletons
from fgraph.programs.set_search import SetPrices
from fgraph.programs.structures.composite import NestedCover, NestedWitness
from fgraph.programs.structures.order_search import OrthogonalWitness
from fgraph.programs.upper import DualBound, UpperBound
from fgraph.saving.schema import Kind, adding

BOUND = "graph lower upper tol weights"
UNWEIGHTED = adding(weights=None)
KINDS = [
    Kind("flow_cover", FlowCover, "flow", was="FlowCover"),
    Kind("window_cover", WindowCover, "shares", was="WindowCover"),
    Kind("order_cover", OrderCover, "orders shares", was="OrderCover"),
    Kind("singletons", Singletons, "weights", was="Singletons"),
    Kind("intervals", Intervals, "lengths", was="Intervals"),
    Kind("sets", Sets, "sets weights", was="Sets"),
    Kind("set_prices", SetPrices, "prices gains", was="SetPrices"),
    Kind("nested_cover", NestedCover, "modules outer inner which"),
    Kind("nested_witness", NestedWitness, "modules loads outer inner which"),
    Kind("orthogonal_witness", OrthogonalWitness, "correlation weights"),
    Kind(
        "upper_bound", UpperBound, f"{BOUND} mu cover witness", was={"UpperBound": adding(weights=None, witness=None)}
    ),
    Kind("dual_bound", DualBound, f"{BOUND} mu cover witness", was={"DualBound": adding(weights=None, witness=None)}),
    Kind("lower_bound", LowerBound, f"{BOUND} epsilon prices neighborhood", was={"LowerBound": UNWEIGHTED}),
    Kind(
        "set_bound",
        IndependentSetBound,
        f"{BOUND} packing ceiling neighborhood",
        was={"IndependentSetBound": UNWEIGHTED},
    ),
    Kind("cover_number", CoverNumber, "value at_least bound", was="CoverNumber"),
    Kind("basis", Basis, "graph cover bound ranges", was={"Basis": adding(ranges=None)}),
]
