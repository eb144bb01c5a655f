"""Combining forecasts, and comparing learners on past data."""

from fgraph.forecasts.backtesting import backtest
from fgraph.forecasts.combination import combine
from fgraph.forecasts.live import LiveCombiner
from fgraph.forecasts.live_table import LiveTable
from fgraph.forecasts.tables import combine_table

__all__ = ["LiveCombiner", "LiveTable", "backtest", "combine", "combine_table"]
