"""Reading users' tables and graphs."""

from fgraph.files.readers import read_edges, read_events, read_forecasts, read_losses, read_table, read_trace

__all__ = ["read_edges", "read_events", "read_forecasts", "read_losses", "read_table", "read_trace"]
