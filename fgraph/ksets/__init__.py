"""The k-experts problem: choose k of N items in every round. docs/k-experts.md is the manual."""

from fgraph.ksets import bounds
from fgraph.ksets.game import SetGame
from fgraph.ksets.live import Live, LivePairs, LiveSets
from fgraph.ksets.marginals import capped_marginals, hedge_marginals
from fgraph.ksets.offline.fractional import best_marginals
from fgraph.ksets.offline.optima import Optimum, best_set
from fgraph.ksets.policies.base import Policy
from fgraph.ksets.policies.baselines import FTPL, LFU, LRU, ComponentHedge, Uniform
from fgraph.ksets.policies.for_functions import ChainFTRL, OnlineGreedy, SetHedge, SingletonFTRL
from fgraph.ksets.policies.names import POLICIES, SET_POLICIES
from fgraph.ksets.policies.sage import AdaHedgeBase, FTRLBase, HedgeBase, SageAdaHedge, SageFTRL, SageHedge
from fgraph.ksets.replays import replay, replay_functions, replay_pair_rewards, replay_pairs, replay_rewards
from fgraph.ksets.rewards.functions import (
    LineReward,
    MaxReward,
    NormReward,
    PairwiseReward,
    SetFunction,
    SetReward,
    SumReward,
)
from fgraph.ksets.rewards.links import LOG_LINK, Link
from fgraph.ksets.rewards.models import covered_size
from fgraph.ksets.rewards.structure import curvature, is_monotone, submodularity_ratio
from fgraph.ksets.runs import Replay
from fgraph.ksets.sampling import madow, madow_support
from fgraph.ksets.theory.adversaries import (
    cache_adversary,
    max_adversary,
    max_lower_bound,
    max_lower_bound_simplified,
    sum_adversary,
    sum_lower_bound,
)
from fgraph.ksets.theory.profiles import (
    CoverPolicy,
    QuadraticPolicy,
    QuadraticProfile,
    achievability_margin,
    epsilon_range,
    is_achievable,
    is_stable,
    mistake_profile,
)

__all__ = [
    "FTPL",
    "LFU",
    "LOG_LINK",
    "LRU",
    "POLICIES",
    "SET_POLICIES",
    "AdaHedgeBase",
    "ChainFTRL",
    "ComponentHedge",
    "CoverPolicy",
    "FTRLBase",
    "HedgeBase",
    "LineReward",
    "Link",
    "Live",
    "LivePairs",
    "LiveSets",
    "MaxReward",
    "NormReward",
    "OnlineGreedy",
    "Optimum",
    "PairwiseReward",
    "Policy",
    "QuadraticPolicy",
    "QuadraticProfile",
    "Replay",
    "SageAdaHedge",
    "SageFTRL",
    "SageHedge",
    "SetFunction",
    "SetGame",
    "SetHedge",
    "SetReward",
    "SingletonFTRL",
    "SumReward",
    "Uniform",
    "achievability_margin",
    "best_marginals",
    "best_set",
    "bounds",
    "cache_adversary",
    "capped_marginals",
    "covered_size",
    "curvature",
    "epsilon_range",
    "hedge_marginals",
    "is_achievable",
    "is_monotone",
    "is_stable",
    "madow",
    "madow_support",
    "max_adversary",
    "max_lower_bound",
    "max_lower_bound_simplified",
    "mistake_profile",
    "replay",
    "replay_functions",
    "replay_pair_rewards",
    "replay_pairs",
    "replay_rewards",
    "submodularity_ratio",
    "sum_adversary",
    "sum_lower_bound",
]
