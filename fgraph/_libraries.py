"""The libraries that take longer to import than a small solve takes to run. Each loads at its first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["cp", "cp_model", "nx", "pa", "pd"]


class _OnFirstUse:
    """Unlike `importlib.util.LazyLoader`, it is safe in threads and leaves `sys.modules` alone."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # pickle, doctest and inspect probe for such names
            raise AttributeError(name)
        return getattr(import_module(self._module), name)


if TYPE_CHECKING:
    import cvxpy as cp
    import networkx as nx
    import pandas as pd
    import pyarrow as pa
    from ortools.sat.python import cp_model
else:
    cp, nx, pd, pa = map(_OnFirstUse, ("cvxpy", "networkx", "pandas", "pyarrow"))
    cp_model = _OnFirstUse("ortools.sat.python.cp_model")
