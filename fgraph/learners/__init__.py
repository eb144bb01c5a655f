"""Learners that play on a feedback graph."""

from fgraph.learners.contract import check_learner
from fgraph.learners.direct import DirectLearner, FunctionLearner, MinimaxLearner, VisibleHedge
from fgraph.learners.flow import FlowHedge
from fgraph.learners.fronts import LeaderHedge, PooledHedge
from fgraph.learners.guard import GuardedHedge
from fgraph.learners.heat import HeatLearner
from fgraph.learners.learner import ContractError, Learner, Played
from fgraph.learners.live import LiveHedge, LivePlay
from fgraph.learners.order import OrderHedge, RestartingHedge
from fgraph.learners.rules.base import BaseLearner, Rule, RuleSchedule, Steps
from fgraph.learners.rules.heat import Heat
from fgraph.learners.rules.hedge import AdaHedge, Hedge
from fgraph.learners.run import play
from fgraph.learners.spectral import SpectralLearner
from fgraph.learners.stepping import Stepper
from fgraph.learners.worst import search_worst_regret, worst_regret

__all__ = [
    "AdaHedge",
    "BaseLearner",
    "ContractError",
    "DirectLearner",
    "FlowHedge",
    "FunctionLearner",
    "GuardedHedge",
    "Heat",
    "HeatLearner",
    "Hedge",
    "LeaderHedge",
    "Learner",
    "LiveHedge",
    "LivePlay",
    "MinimaxLearner",
    "OrderHedge",
    "Played",
    "PooledHedge",
    "RestartingHedge",
    "Rule",
    "RuleSchedule",
    "SpectralLearner",
    "Stepper",
    "Steps",
    "VisibleHedge",
    "check_learner",
    "play",
    "search_worst_regret",
    "worst_regret",
]
