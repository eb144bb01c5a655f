"""Reading users' tables, and saving and loading fgraph's objects."""

from fgraph.files.readers import read_edges, read_events, read_forecasts, read_losses, read_table, read_trace

__all__ = ["read_edges", "read_events", "read_forecasts", "read_losses", "read_table", "read_trace"]
