"""The regret itself: the adversaries that force it, and the bracket around it."""

from fgraph.regret.adversaries import (
    adversary_from,
    brownian_adversary,
    coin_adversary,
    independent_set_adversary,
    mixture_adversary,
    orthogonal_adversary,
    recall_trap,
    shared_coin_adversary,
)
from fgraph.regret.adversary import Adversary
from fgraph.regret.bracket import regret_bounds

__all__ = [
    "Adversary",
    "adversary_from",
    "brownian_adversary",
    "coin_adversary",
    "independent_set_adversary",
    "mixture_adversary",
    "orthogonal_adversary",
    "recall_trap",
    "regret_bounds",
    "shared_coin_adversary",
]
