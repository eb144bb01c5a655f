"""Pictures of graphs, bounds and runs. Each function draws on `ax`, or on a new figure, and returns the Axes."""

from fgraph.plots.forecasts import cumulative_loss
from fgraph.plots.graphs import orders, visibility
from fgraph.plots.runs import hit_rates, regret, weights
from fgraph.plots.values import bounds, round_weights

__all__ = ["bounds", "cumulative_loss", "hit_rates", "orders", "regret", "round_weights", "visibility", "weights"]
