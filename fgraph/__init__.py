"""Certified regret bounds and learners for online learning with temporal feedback graphs.

Each part lists its public names in its own `__init__`.
"""

import importlib
from types import ModuleType

from fgraph import _checkout, files, forecasts, graphs, learners, planning, programs, regret, saving, sweeps  # noqa: F401
from fgraph.forecasts import *  # noqa: F403
from fgraph.graphs import *  # noqa: F403
from fgraph.learners import *  # noqa: F403
from fgraph.planning import *  # noqa: F403
from fgraph.programs.basis import order_basis
from fgraph.programs.cover_number import cover_number
from fgraph.programs.independent import independent_set_bound
from fgraph.programs.lower import lower_bound
from fgraph.programs.minimax import minimax_regret
from fgraph.programs.orders import heaviest_order, tight_subgraph
from fgraph.programs.orthogonal import orthogonal_bound
from fgraph.programs.own_basis import basis_from_flow, basis_from_model, basis_from_orders
from fgraph.programs.result import CertificateError, ConvergenceError
from fgraph.programs.upper import dual_bound, upper_bound
from fgraph.regret import *  # noqa: F403
from fgraph.saving import *  # noqa: F403
from fgraph.sweeps import *  # noqa: F403

__version__ = "0.2.0"

__all__ = [
    "CertificateError",
    "ConvergenceError",
    "basis_from_flow",
    "basis_from_model",
    "basis_from_orders",
    "cover_number",
    "dual_bound",
    "files",
    "heaviest_order",
    "independent_set_bound",
    "lower_bound",
    "minimax_regret",
    "order_basis",
    "orthogonal_bound",
    "programs",
    "tight_subgraph",
    "upper_bound",
]
__all__ += forecasts.__all__
__all__ += graphs.__all__
__all__ += learners.__all__
__all__ += planning.__all__
__all__ += regret.__all__
__all__ += saving.__all__
__all__ += sweeps.__all__


def __getattr__(name: str) -> ModuleType:
    """These parts import pandas or matplotlib, so they load on first use."""
    if name in ("data", "ksets", "plots"):
        return importlib.import_module(f"fgraph.{name}")
    raise AttributeError(f"module 'fgraph' has no attribute {name!r}")
