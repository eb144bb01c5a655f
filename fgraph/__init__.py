"""Certified regret bounds and learners for online learning with temporal feedback graphs."""

import importlib
from types import ModuleType

from fgraph import files, programs
from fgraph.adversaries import (
    Adversary,
    brownian_adversary,
    coin_adversary,
    independent_set_adversary,
    recall_trap,
)
from fgraph.backtesting import backtest
from fgraph.bracket import regret_bounds
from fgraph.files.saved import load, save
from fgraph.forecasting import combine
from fgraph.graphs.base import Graph
from fgraph.graphs.compose import lexicographic, parallel, series
from fgraph.graphs.edges import from_adjacency, from_mask, from_networkx, from_visible, transitive
from fgraph.graphs.events import from_events
from fgraph.graphs.families import (
    batched,
    bounded_recall,
    delayed,
    longformer,
    random_dag,
    random_partial_order,
    window,
)
from fgraph.learners.base import BaseLearner
from fgraph.learners.direct import MinimaxLearner, VisibleHedge
from fgraph.learners.flow import FlowHedge
from fgraph.learners.hedge import AdaHedge, Hedge
from fgraph.learners.learner import Learner
from fgraph.learners.live import LiveHedge, LivePlay
from fgraph.learners.order import OrderHedge, RestartingHedge
from fgraph.learners.pooled import GuardedHedge, PooledHedge
from fgraph.learners.run import play, worst_regret
from fgraph.programs.basis import order_basis
from fgraph.programs.cover_number import cover_number
from fgraph.programs.independent import independent_set_bound
from fgraph.programs.lower import lower_bound
from fgraph.programs.minimax import minimax_regret
from fgraph.programs.orders import heaviest_order, tight_subgraph
from fgraph.programs.result import CertificateError, ConvergenceError
from fgraph.programs.upper import dual_bound, upper_bound
from fgraph.sweeps.comparison import compare, sweep
from fgraph.sweeps.growth import growth_exponents
from fgraph.sweeps.simulation import monte_carlo

__version__ = "0.1.0"

__all__ = [
    "AdaHedge",
    "Adversary",
    "BaseLearner",
    "CertificateError",
    "ConvergenceError",
    "FlowHedge",
    "Graph",
    "GuardedHedge",
    "Hedge",
    "Learner",
    "LiveHedge",
    "LivePlay",
    "MinimaxLearner",
    "OrderHedge",
    "PooledHedge",
    "RestartingHedge",
    "VisibleHedge",
    "backtest",
    "batched",
    "bounded_recall",
    "brownian_adversary",
    "coin_adversary",
    "combine",
    "compare",
    "cover_number",
    "delayed",
    "dual_bound",
    "files",
    "from_adjacency",
    "from_events",
    "from_mask",
    "from_networkx",
    "from_visible",
    "growth_exponents",
    "heaviest_order",
    "independent_set_adversary",
    "independent_set_bound",
    "lexicographic",
    "load",
    "longformer",
    "lower_bound",
    "minimax_regret",
    "monte_carlo",
    "order_basis",
    "parallel",
    "play",
    "programs",
    "random_dag",
    "random_partial_order",
    "recall_trap",
    "regret_bounds",
    "save",
    "series",
    "sweep",
    "tight_subgraph",
    "transitive",
    "upper_bound",
    "window",
    "worst_regret",
]


def __getattr__(name: str) -> ModuleType:
    """These parts import pandas or matplotlib, so they load on first use."""
    if name in ("data", "ksets", "plots"):
        return importlib.import_module(f"fgraph.{name}")
    raise AttributeError(f"module 'fgraph' has no attribute {name!r}")
