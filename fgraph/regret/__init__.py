"""The regret itself: the adversaries that force it, and the bracket around it."""

from fgraph.regret.adversaries import (
    Adversary,
    brownian_adversary,
    coin_adversary,
    independent_set_adversary,
    recall_trap,
)
from fgraph.regret.bracket import regret_bounds

__all__ = [
    "Adversary",
    "brownian_adversary",
    "coin_adversary",
    "independent_set_adversary",
    "recall_trap",
    "regret_bounds",
]
