"""The policies that SAGE is measured against on sum rewards."""

import heapq
from abc import abstractmethod
from collections import OrderedDict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fgraph._checks import real_number
from fgraph.ksets import bounds
from fgraph.ksets.marginals import capped_logs
from fgraph.ksets.policy import Game, MarginalPlayer, Player, Policy, require_requests
from fgraph.solvers.kernel import Floats, Ints


@dataclass(frozen=True)
class FTPL(Policy):
    """Follow the perturbed leader: the top k of the totals plus fresh Gaussian noise, at O(N) a round.

    The default `scale` of the noise gives `bounds.ftpl_bound`. The marginals have no closed form, so a run
    reports the drawn hits in place of the expected ones.
    """

    scale: float | None = None

    def __post_init__(self) -> None:
        if self.scale is not None:
            real_number(self.scale, "scale")

    def start(self, game: Game, rng: np.random.Generator) -> Player:
        return _PerturbedLeader(game, rng, self.scale)


@dataclass(frozen=True)
class ComponentHedge(Policy):
    """Multiply the current marginals by exp(rate * reward), and cap them again.

    Regret is at most sqrt(2 G k ln(N / k)) if the best set earns at most G = `budget`, which defaults to the
    most that is possible. Unlike FTRL, it forgets whatever a cap cuts off.
    """

    budget: float | None = None

    def __post_init__(self) -> None:
        if self.budget is not None and real_number(self.budget, "budget") == 0:
            raise ValueError("budget must be above 0")

    def start(self, game: Game, rng: np.random.Generator) -> Player:
        return _ComponentPlayer(game, rng, self.budget or game.most_reward * game.horizon)


@dataclass(frozen=True)
class LRU(Policy):
    """Keep the k latest distinct requests, from an empty cache. Regret can be linear in T."""

    def start(self, game: Game, rng: np.random.Generator) -> Player:
        require_requests(game, self)
        return _RecencyCache(game, rng)


@dataclass(frozen=True)
class LFU(Policy):
    """Keep the k items most requested so far, from an empty cache; ties go to the lowest item number."""

    def start(self, game: Game, rng: np.random.Generator) -> Player:
        require_requests(game, self)
        return _FrequencyCache(game, rng)


@dataclass(frozen=True)
class Uniform(Policy):
    """A fresh, uniformly random k-set in each round."""

    def start(self, game: Game, rng: np.random.Generator) -> Player:
        return _UniformPlayer(game, rng)


class _PerturbedLeader(Player):
    def __init__(self, game: Game, rng: np.random.Generator, scale: float | None) -> None:
        super().__init__(game, rng)
        self.tuned = scale is None
        self.scale = bounds.ftpl_scale(game) if scale is None else scale

    def draw(self) -> Ints:
        scores = self.totals + self.scale * self.rng.standard_normal(self.game.items)
        return np.sort(np.argpartition(scores, -self.game.k)[-self.game.k :])

    def guarantee(self) -> float | None:
        return bounds.ftpl_bound(self.game) if self.tuned and self.played <= self.game.horizon else None


class _ComponentPlayer(MarginalPlayer):
    def __init__(self, game: Game, rng: np.random.Generator, budget: float) -> None:
        super().__init__(game, rng)
        self.budget = budget
        self.rate = bounds.first_order_rate(game.entropy_range, budget)
        self.logs = np.full(game.items, np.log(game.k / game.items))  # a marginal of 0 could never recover

    def _play(self) -> Floats:
        return np.exp(self.logs)

    def update(self, reward: Floats) -> None:
        self.logs = capped_logs(self.logs + self.rate * reward, self.game.k, 1.0)
        super().update(reward)

    def guarantee(self) -> float | None:
        return bounds.component_hedge_bound(self.game, self.budget) if self.best <= self.budget else None


class _Cache(Player):
    """A deterministic player. It holds fewer than k items until k distinct ones have been requested."""

    held: Collection[int]

    @abstractmethod
    def _request(self, item: int) -> None: ...

    @property
    def marginals(self) -> Floats:
        return np.bincount(self.draw(), minlength=self.game.items).astype(np.float64)

    def draw(self) -> Ints:
        return np.array(sorted(self.held), dtype=np.int64)

    def update(self, reward: Floats) -> None:
        self.serve(np.flatnonzero(reward))

    def serve(self, requests: Ints) -> tuple[Floats, Floats]:
        hits = np.empty(len(requests))
        for t, item in enumerate(requests.tolist()):
            hits[t] = item in self.held
            self._request(item)
        self._count(requests)
        return hits, hits


class _RecencyCache(_Cache):
    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.held: OrderedDict[int, None] = OrderedDict()

    def _request(self, item: int) -> None:
        self.held[item] = None
        self.held.move_to_end(item)
        if len(self.held) > self.game.k:
            self.held.popitem(last=False)


class _FrequencyCache(_Cache):
    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.held: set[int] = set()
        self.counts = [0] * game.items
        self.heap: list[tuple[int, int]] = []  # (count, -item) per held item; counts are refreshed lazily

    def _request(self, item: int) -> None:
        counts, heap = self.counts, self.heap
        counts[item] += 1
        if item in self.held:
            return
        self.held.add(item)
        heapq.heappush(heap, (counts[item], -item))
        if len(heap) > self.game.k:
            while heap[0][0] != counts[-heap[0][1]]:
                heapq.heapreplace(heap, (counts[-heap[0][1]], heap[0][1]))
            self.held.remove(-heapq.heappop(heap)[1])


class _UniformPlayer(Player):
    @property
    def marginals(self) -> Floats:
        return np.full(self.game.items, self.game.k / self.game.items)

    def draw(self) -> Ints:
        return np.sort(self.rng.choice(self.game.items, self.game.k, replace=False))

    def serve(self, requests: Ints) -> tuple[Floats, Floats]:
        self._count(requests)
        # The request's place in a fresh random order decides the hit, so no set need be built.
        drawn = self.rng.integers(self.game.items, size=len(requests)) < self.game.k
        return np.full(len(requests), self.game.k / self.game.items), drawn.astype(np.float64)
