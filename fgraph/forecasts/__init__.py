"""Combining forecasts, and comparing learners on past data."""

from fgraph.forecasts.backtesting import backtest
from fgraph.forecasts.combination import combine

__all__ = ["backtest", "combine"]
