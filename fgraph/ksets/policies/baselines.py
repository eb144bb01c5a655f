"""The policies that SAGE is measured against on sum rewards."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fgraph._checks import real_number
from fgraph.ksets import bounds
from fgraph.ksets._inputs import check_positive
from fgraph.ksets.policies.base import NO_NOTES, Policy, ServingPolicy
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.subsets.caches import raise_key, serve_cache
from fgraph.solvers.subsets.marginals import capped_inclusion


@dataclass(frozen=True)
class FTPL(ServingPolicy):
    """Follow the perturbed leader: the top k of the totals plus fresh Gaussian noise, at O(N) a round.

    The default `scale` of the noise gives `bounds.ftpl_bound`. The marginals have no closed form, so a run
    reports the drawn hits in place of the expected ones.
    """

    scale: float | None = None

    has_marginals = False

    def __post_init__(self) -> None:
        if self.scale is not None:
            real_number(self.scale, "scale")

    def start(self, actions: int) -> Floats:
        """The state ends with the scale of the noise."""
        return np.append(np.zeros(actions), bounds.ftpl_scale(self.game) if self.scale is None else self.scale)

    def _leaders(self, state: Floats, rng: np.random.Generator) -> Ints:
        scores = state[-1] * rng.standard_normal(self.game.items) - state[:-1]
        return scores.argpartition(-self.game.k)[-self.game.k :]

    def draw(self, state: Floats, play: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
        return np.sort(self._leaders(state, rng)), NO_NOTES

    def serve(self, state: Floats, played: int, requests: Ints, rng: np.random.Generator) -> Floats:
        hits = np.empty(len(requests))
        for t, item in enumerate(requests.tolist()):
            hits[t] = item in self._leaders(state, rng)
            state[item] -= 1
        return np.array([hits, hits])

    def bound(self, state: Floats, played: int, best: float) -> float | None:
        return bounds.ftpl_bound(self.game) if self.scale is None and played <= self.game.horizon else None


@dataclass(frozen=True)
class ComponentHedge(Policy):
    """Multiply the current marginals by exp(rate * reward), and cap them again.

    Regret is at most sqrt(2 G k ln(N / k)) if the best set earns at most G = `budget`, which defaults to the
    most that is possible. Unlike FTRL, it forgets whatever a cap cuts off.
    """

    budget: float | None = None

    def __post_init__(self) -> None:
        if self.budget is not None:
            check_positive(self.budget, "budget")

    @property
    def _budget(self) -> float:
        return self.budget or self.game.most_reward * self.game.horizon

    def start(self, actions: int) -> Floats:
        """The state ends with the rate."""
        return np.append(np.zeros(actions), bounds.first_order_rate(self.game.entropy_range, self._budget))

    def fill(self, state: Floats, weight: float, place: float, play: Floats) -> float:
        return capped_inclusion(state, self.game.k, state[-1], play)

    def take(self, state: Floats, weight: float, loss: Floats, play: Floats, cap: float) -> None:
        state[:-1] = np.maximum(state[:-1] - cap, 0.0) + weight * loss

    def bound(self, state: Floats, played: int, best: float) -> float | None:
        return bounds.component_hedge_bound(self.game, self._budget) if best <= self._budget else None


class _Cache(ServingPolicy):
    """Holds the k requested items of highest score. The state has the keys of `raise_key`."""

    needs_requests = True
    by_recency: ClassVar[bool]

    def start(self, actions: int) -> Floats:
        return np.append(np.arange(actions)[::-1], 0.0)

    def _highest(self, state: Floats) -> Floats:
        (keys := state[:-1].copy()).partition(-self.game.k)  # the method costs half of what the function does
        return keys[-self.game.k :]

    def fill(self, state: Floats, weight: float, place: float, play: Floats) -> float:
        np.greater_equal(state[:-1], max(self._highest(state).item(0), self.game.items), play)
        return place

    def take(self, state: Floats, weight: float, loss: Floats, play: Floats, place: float) -> None:
        raise_key(state[:-1], int(loss.argmin()), int(place), self.by_recency)

    def draw(self, state: Floats, play: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
        return play.astype(bool).nonzero()[0], NO_NOTES

    def serve(self, state: Floats, played: int, requests: Ints, rng: np.random.Generator) -> Floats:
        hits = serve_cache(requests, played, self.by_recency, state[:-1], self._highest(state))
        return np.array([hits, hits])


class LRU(_Cache):
    """Keep the k latest distinct requests, from an empty cache. Regret can be linear in T."""

    by_recency = True


class LFU(_Cache):
    """Keep the k items most requested so far, from an empty cache; ties go to the lowest item number."""

    by_recency = False


class Uniform(ServingPolicy):
    """A fresh, uniformly random k-set in each round."""

    def draw(self, state: Floats, play: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
        return np.sort(rng.choice(self.game.items, self.game.k, replace=False)), NO_NOTES

    def serve(self, state: Floats, played: int, requests: Ints, rng: np.random.Generator) -> Floats:
        # The request's place in a fresh random order decides the hit, so no set need be built.
        drawn = rng.integers(self.game.items, size=len(requests)) < self.game.k
        return np.array([np.full(len(requests), self.game.k / self.game.items), drawn])
