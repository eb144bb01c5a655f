"""The sum-reward policies by name."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from fgraph._checks import one_of
from fgraph.ksets.baselines import FTPL, LFU, LRU, ComponentHedge, Uniform
from fgraph.ksets.policy import Policy
from fgraph.ksets.sage import SageAdaHedge, SageFTRL, SageHedge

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


def resolve(policy: object, named: Mapping[str, Any] = POLICIES, kind: type = Policy) -> tuple[str, Any]:
    """The name to print and the policy object, from either of them."""
    if isinstance(policy, str):
        name = one_of(policy.lower(), "policy", list(named))
        return name, named[name]
    if not isinstance(policy, kind):
        raise TypeError(f"policy must be a name or a {kind.__name__} object, not {policy!r}")
    return next((name for name, known in named.items() if known == policy), repr(policy)), policy
