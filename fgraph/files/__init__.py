"""Reading users' tables and graphs. docs/input-files.md is the manual."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fgraph.files.edges import read_edges
    from fgraph.files.events import read_events
    from fgraph.files.readers import read_forecasts, read_losses, read_table, read_trace

__all__ = ["read_edges", "read_events", "read_forecasts", "read_losses", "read_table", "read_trace"]


def __getattr__(name: str) -> Any:
    """The readers import pandas or networkx, so each loads on first use."""
    if name not in __all__:
        raise AttributeError(f"module 'fgraph.files' has no attribute {name!r}")
    module = {"read_edges": "edges", "read_events": "events"}.get(name, "readers")
    return getattr(importlib.import_module(f"fgraph.files.{module}"), name)
