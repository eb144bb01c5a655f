"""The k-experts problem: choose k of N items in every round. docs/k-experts.md is the manual."""

from fgraph.ksets import bounds
from fgraph.ksets.adversaries import (
    cache_adversary,
    max_adversary,
    max_lower_bound,
    max_lower_bound_simplified,
    sum_adversary,
    sum_lower_bound,
)
from fgraph.ksets.baselines import FTPL, LFU, LRU, ComponentHedge, Uniform
from fgraph.ksets.cover import (
    CoverPolicy,
    QuadraticPolicy,
    QuadraticProfile,
    achievability_margin,
    epsilon_range,
    is_achievable,
    is_stable,
    mistake_profile,
    tabulate_profile,
)
from fgraph.ksets.fractional import FractionalOptimum, best_marginals
from fgraph.ksets.graph_bases import AdaHedgeBase, FTRLBase, HedgeBase
from fgraph.ksets.links import LOG_LINK, Link
from fgraph.ksets.live import Live
from fgraph.ksets.marginals import capped_marginals, hedge_marginals
from fgraph.ksets.names import POLICIES
from fgraph.ksets.optima import Optimum, best_set
from fgraph.ksets.pairs import LivePairs, PairReplay, covered_size, replay_pair_rewards, replay_pairs
from fgraph.ksets.policy import Game, MarginalPlayer, Player, Policy
from fgraph.ksets.runs import Replay
from fgraph.ksets.sage import SageAdaHedge, SageFTRL, SageHedge
from fgraph.ksets.sampling import madow, madow_support
from fgraph.ksets.set_functions import (
    LineReward,
    MaxReward,
    NormReward,
    PairwiseReward,
    SetFunction,
    SetReward,
    SumReward,
)
from fgraph.ksets.set_policies import (
    SET_POLICIES,
    ChainFTRL,
    OnlineGreedy,
    SetHedge,
    SetPlayer,
    SetPolicy,
    SingletonFTRL,
    SumProxy,
)
from fgraph.ksets.set_runs import LiveSets, SetReplay, replay_functions
from fgraph.ksets.set_structure import curvature, is_monotone, submodularity_ratio
from fgraph.ksets.traces import replay, replay_rewards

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
    "FractionalOptimum",
    "Game",
    "HedgeBase",
    "LineReward",
    "Link",
    "Live",
    "LivePairs",
    "LiveSets",
    "MarginalPlayer",
    "MaxReward",
    "NormReward",
    "OnlineGreedy",
    "Optimum",
    "PairReplay",
    "PairwiseReward",
    "Player",
    "Policy",
    "QuadraticPolicy",
    "QuadraticProfile",
    "Replay",
    "SageAdaHedge",
    "SageFTRL",
    "SageHedge",
    "SetFunction",
    "SetHedge",
    "SetPlayer",
    "SetPolicy",
    "SetReplay",
    "SetReward",
    "SingletonFTRL",
    "SumProxy",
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
    "tabulate_profile",
]
