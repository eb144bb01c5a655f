"""Combining forecasts, and comparing learners on past data."""

from fgraph.forecasts.backtesting import backtest
from fgraph.forecasts.combination import combine
from fgraph.forecasts.live import LiveCombiner

__all__ = ["LiveCombiner", "backtest", "combine"]
