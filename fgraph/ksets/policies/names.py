"""The policies by name."""

from collections.abc import Mapping
from types import MappingProxyType

from fgraph._checks import one_of
from fgraph.ksets.policies.base import Policy
from fgraph.ksets.policies.baselines import FTPL, LFU, LRU, ComponentHedge, Uniform
from fgraph.ksets.policies.for_functions import ChainFTRL, OnlineGreedy, SetHedge, SingletonFTRL
from fgraph.ksets.policies.sage import SageAdaHedge, SageFTRL, SageHedge

POLICIES: Mapping[str, Policy] = MappingProxyType(
    {
        "sage-hedge": SageHedge(),
        "sage-hedge-small-loss": SageHedge("small-loss"),
        "sage-hedge-gain": SageHedge("gain"),
        "sage-adahedge": SageAdaHedge(),
        "sage-ftrl": SageFTRL(),
        "sage-ftrl-anytime": SageFTRL("anytime"),
        "component-hedge": ComponentHedge(),
        "ftpl": FTPL(),
        "lru": LRU(),
        "lfu": LFU(),
        "uniform": Uniform(),
    }
)
SET_POLICIES: Mapping[str, Policy] = MappingProxyType(
    {
        "chain-ftrl": ChainFTRL(),
        "singleton-ftrl": SingletonFTRL(),
        "online-greedy": OnlineGreedy(),
        "set-hedge": SetHedge(),
        "best-item-ftrl": SageFTRL(),
        "uniform": Uniform(),
    }
)


def resolve(policy: object, named: Mapping[str, Policy] = POLICIES) -> tuple[str, Policy]:
    """The name to print and the policy object, from either of them."""
    if isinstance(policy, str):
        name = one_of(policy.lower(), "policy", list(named))
        return name, named[name]
    if not isinstance(policy, Policy):
        raise TypeError(f"policy must be a name or a Policy object, not {policy!r}")
    if policy.needs_functions and named is not SET_POLICIES:
        raise TypeError(f"{policy!r} plays set functions; use replay_functions or LiveSets")
    return next((name for name, known in named.items() if known == policy), repr(policy)), policy
