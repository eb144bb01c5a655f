"""Design questions about an event log: which delays cost most, and when to retrain."""

from fgraph.planning.delays import delay_costs
from fgraph.planning.retraining import Retraining, plan_retraining, retrained

__all__ = ["Retraining", "delay_costs", "plan_retraining", "retrained"]
