"""The result of a replay, under any reward model."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fgraph._checks import real_number, whole_number
from fgraph._libraries import pd
from fgraph.ksets.offline.optima import Optimum, best_set, densest_set
from fgraph.ksets.rewards.functions import SetReward
from fgraph.programs.result import Report
from fgraph.solvers.kernel import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Replay(Report):
    """What a policy earned. A round's "hits" are its reward. A field that the reward model lacks is None.

    With pairs, the hits and the guarantee are those of the k pairs alone, and their union earns no less.
    """

    policy: str
    k: int
    items: tuple[Hashable, ...]
    expected_hits: Floats  # per round, over the policy's draw
    drawn_hits: Floats  # per round, for the sets that were drawn
    best: Optimum  # the best fixed choice in hindsight
    regret: float  # against the set in `best`; under a link, in the link's units against the best fixed marginals
    guarantee: float | None  # a proved bound on expected regret
    sampled: bool  # the expectation has no closed form, so expected_hits repeats drawn_hits
    dense: bool
    best_so_far: Floats | None = None  # sums and pairs: per round, the best fixed choice's total up to it
    union_hits: Floats | None = None  # pairs: per round, for every pair inside the drawn union
    pair_totals: Floats | None = None  # pairs: N x N
    functions: tuple[SetReward, ...] | None = None
    full: Floats | None = None  # set functions: per round, what all the items together earn
    floor: float | None = None  # set functions: a proved lower bound on the expected `reward`

    @property
    def rounds(self) -> int:
        return len(self.expected_hits)

    @property
    def reward(self) -> float:
        return float(self.expected_hits.sum())

    @property
    def hit_rate(self) -> float:
        """Expected hits per round."""
        return self.reward / self.rounds

    @property
    def drawn_hit_rate(self) -> float:
        return float(self.drawn_hits.mean())

    @property
    def union_hit_rate(self) -> float | None:
        return None if self.union_hits is None else float(self.union_hits.mean())

    @property
    def best_set(self) -> tuple[Hashable, ...]:
        return self.best.items

    @property
    def best_hit_rate(self) -> float:
        return self.best.value / self.rounds

    @property
    def share(self) -> float | None:
        """For set functions, the reward as a share of what all the items together earn."""
        if self.full is None:
            return None
        return self.reward / float(self.full.sum()) if self.full.any() else 1.0

    @property
    def regret_curve(self) -> Floats:
        """Expected regret in hits after each round, against the best fixed choice for the rounds up to it."""
        if self.best_so_far is None:
            raise ValueError("with set functions each round's best set is a search of its own; use regret_frame()")
        return self.best_so_far - np.cumsum(self.expected_hits)

    def best_items(self, size: int | None = None, time_limit: float = 10.0) -> Optimum:
        """For pairs, the best fixed set of `size` items. The default, 2 k, is a rival that no guarantee covers."""
        if self.pair_totals is None:
            raise ValueError("best_items applies to a replay of pairs; use best_set")
        size = min(2 * self.k, len(self.items)) if size is None else whole_number(size, "size", 1, len(self.items))
        best = densest_set(self.pair_totals, size, real_number(time_limit, "time_limit"))
        return replace(best, items=tuple(self.items[number] for number in best.items))

    def to_frame(self) -> "pd.DataFrame":
        """A row per round. `normalised_regret` is `regret` over the number of rounds so far."""
        names = "expected_hits", "drawn_hits", "union_hits", "full", "best_so_far"
        columns = {name: column for name in names if (column := getattr(self, name)) is not None}
        if self.best_so_far is not None:
            regret = self.regret_curve
            columns |= {"regret": regret, "normalised_regret": regret / np.arange(1, self.rounds + 1)}
        return pd.DataFrame(columns).rename_axis("round")

    def regret_frame(self, points: int = 40, time_limit: float = 0.0) -> "pd.DataFrame":
        """For set functions, regret after evenly spaced numbers of rounds, against the best set for those rounds."""
        if self.functions is None:
            raise ValueError("regret_frame applies to a replay of set functions; use to_frame()")
        points = whole_number(points, "points", 1)
        ends = np.unique(np.ceil(np.linspace(0, self.rounds, min(points, self.rounds) + 1)))[1:].astype(int)
        optima = [best_set(self.functions[:end], self.k, time_limit=time_limit) for end in ends]
        regret = np.array([best.lower for best in optima]) - np.cumsum(self.expected_hits)[ends - 1]
        columns = {"regret": regret, "normalised_regret": regret / ends, "exact": [b.exact for b in optima]}
        return pd.DataFrame(columns, index=pd.Index(ends, name="rounds"))

    def summary(self) -> dict[str, Any]:
        figures = {"policy": self.policy, "k": self.k, "items": len(self.items)}
        names = "rounds", "hit_rate", "drawn_hit_rate", "best_hit_rate", "regret", "guarantee", "sampled"
        extras = [name for name in ("union_hit_rate", "share", "floor") if getattr(self, name) is not None]
        figures |= {name: getattr(self, name) for name in (*names, *extras)}
        return figures if self.best.exact else figures | {"best": str(self.best)}
