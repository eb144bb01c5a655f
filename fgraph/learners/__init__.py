"""Learners that play on a feedback graph."""

from fgraph.learners.direct import MinimaxLearner, VisibleHedge
from fgraph.learners.flow import FlowHedge
from fgraph.learners.fronts import LeaderHedge, PooledHedge
from fgraph.learners.guard import GuardedHedge
from fgraph.learners.heat import HeatLearner
from fgraph.learners.learner import Learner
from fgraph.learners.live import LiveHedge, LivePlay
from fgraph.learners.order import OrderHedge, RestartingHedge
from fgraph.learners.rules.base import BaseLearner, Rule, Steps
from fgraph.learners.rules.course import Schedule
from fgraph.learners.rules.heat import Heat
from fgraph.learners.rules.hedge import AdaHedge, Hedge
from fgraph.learners.run import play, worst_regret

__all__ = [
    "AdaHedge",
    "BaseLearner",
    "FlowHedge",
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
    "PooledHedge",
    "RestartingHedge",
    "Rule",
    "Schedule",
    "Steps",
    "VisibleHedge",
    "play",
    "worst_regret",
]
