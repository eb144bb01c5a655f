"""The result of a replay with sum rewards."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fgraph.solvers.kernel import Floats

if TYPE_CHECKING:
    import pandas as pd


def describe(title: str, figures: Mapping[str, str]) -> str:
    width = max(map(len, figures))
    return "\n".join([title, *(f"  {name:<{width}}  {text}" for name, text in figures.items())])


def describe_regret(regret: float, guarantee: float | None, sampled: bool) -> dict[str, str]:
    return {
        "regret": f"{regret:,.2f}" + (" (one sampled run)" if sampled else ""),
        "guarantee": "none" if guarantee is None else f"{guarantee:,.2f}",
    }


def per_round_frame(**columns: Any) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(columns).rename_axis("round")


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """What a policy earned. With dense rewards, a round's "hits" are the sum of the rewards in its set."""

    policy: str
    k: int
    items: tuple[Hashable, ...]
    expected_hits: Floats  # per round, over the policy's draw
    drawn_hits: Floats  # per round, for the sets that were drawn
    best_so_far: Floats  # per round, the total of the best fixed k-set for the rounds up to it
    best_set: tuple[Hashable, ...]
    regret: float  # in hits; under a link, in the link's units against the best fixed marginals
    guarantee: float | None  # a proved bound on expected regret
    sampled: bool = False  # the policy has no closed-form marginals, so expected_hits repeats drawn_hits
    dense: bool = False

    @property
    def rounds(self) -> int:
        return len(self.expected_hits)

    @property
    def hit_rate(self) -> float:
        """Expected hits per round."""
        return float(self.expected_hits.mean())

    @property
    def drawn_hit_rate(self) -> float:
        return float(self.drawn_hits.mean())

    @property
    def best_hit_rate(self) -> float:
        """Hits per round of the best fixed k-set in hindsight."""
        return float(self.best_so_far[-1]) / self.rounds

    @property
    def regret_curve(self) -> Floats:
        """Expected regret in hits after each round, against the best fixed set for the rounds up to it."""
        return self.best_so_far - np.cumsum(self.expected_hits)

    def to_frame(self) -> "pd.DataFrame":
        """A row per round. `normalised_regret` is `regret` over the number of rounds so far."""
        regret = self.regret_curve
        return per_round_frame(
            expected_hits=self.expected_hits,
            drawn_hits=self.drawn_hits,
            best_so_far=self.best_so_far,
            regret=regret,
            normalised_regret=regret / np.arange(1, self.rounds + 1),
        )

    def __repr__(self) -> str:
        figures = {
            "reward a round" if self.dense else "hit rate": (
                f"{self.hit_rate:.4f} (drawn sets: {self.drawn_hit_rate:.4f})"
            ),
            "best fixed set": f"{self.best_hit_rate:.4f}",
            **describe_regret(self.regret, self.guarantee, self.sampled),
        }
        return describe(f"{self.policy}: {self.k:,} of {len(self.items):,} items, {self.rounds:,} rounds", figures)
