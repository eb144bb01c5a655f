"""The convex programs: for each, its cvxpy model, its tuned solution, its result and its checker."""

from fgraph.programs.enumeration import independent_sets, maximal_orders
from fgraph.programs.independent import independent_set_model
from fgraph.programs.lower import lower_model
from fgraph.programs.minimax import minimax_model
from fgraph.programs.model import Model
from fgraph.programs.orthogonal import orthogonal_model
from fgraph.programs.recovery import flow_recovery_model, order_recovery_model
from fgraph.programs.upper import dual_model, upper_model

__all__ = [
    "Model",
    "dual_model",
    "flow_recovery_model",
    "independent_set_model",
    "independent_sets",
    "lower_model",
    "maximal_orders",
    "minimax_model",
    "order_recovery_model",
    "orthogonal_model",
    "upper_model",
]
