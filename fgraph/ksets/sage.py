"""SAGE with Hedge, AdaHedge and FTRL. The bounds are on expected regret against the best fixed k-set.

n = C(N, k), D = k ln(N / k), and s is 1 for requests and min(k, N - k) for dense rewards.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fgraph._checks import one_of, real_number
from fgraph.ksets import bounds
from fgraph.ksets.graph_bases import AdaHedgeBase, FTRLBase, HedgeBase
from fgraph.ksets.links import Link
from fgraph.ksets.marginals import adaptive_rate, capped_play, hedge_play, mixability_gap
from fgraph.ksets.policy import Game, MarginalPlayer, Player, Policy
from fgraph.learners.base import BaseLearner
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.subsets import replay as subsets_replay
from fgraph.solvers.subsets.sampling import TICKS


def _check_rate(rate: str | float, names: tuple[str, ...]) -> None:
    if isinstance(rate, str):
        one_of(rate, "rate", names)
    elif rate != math.inf:
        real_number(rate, "rate")


@dataclass(frozen=True)
class SageHedge(Policy):
    """Hedge over all k-sets, played through its marginals (Algorithm 4), at O(N) a round.

    `rate` is a number, or names a tuning:

    - "horizon": regret <= s sqrt(T ln n / 2).
    - "small-loss": regret <= sqrt(2 L ln n) + ln n, if the best set loses at most L = `budget`.
    - "gain": regret <= sqrt(2 G ln n), if the best set earns at most G = `budget`.

    The budget defaults to the most that is possible: T, or k T for dense rewards.

    >>> from fgraph.ksets import replay
    >>> run = replay([0] * 50, k=1, items=2, policy=SageHedge("small-loss", budget=0))
    >>> round(run.regret, 3), round(run.guarantee, 3)
    (0.5, 0.693)
    """

    rate: str | float = "horizon"
    budget: float | None = None

    def __post_init__(self) -> None:
        _check_rate(self.rate, ("horizon", "small-loss", "gain"))
        if self.budget is not None:
            real_number(self.budget, "budget")
            if self.rate not in ("small-loss", "gain"):
                raise ValueError("a budget tunes the 'small-loss' and 'gain' rates only")

    def start(self, game: Game, rng: np.random.Generator) -> Player:
        return _HedgePlayer(game, rng, self)

    def base_learner(self, game: Game) -> BaseLearner:
        return HedgeBase(game.k, not game.dense) if self.rate == "horizon" else super().base_learner(game)


@dataclass(frozen=True)
class SageAdaHedge(Policy):
    """SAGE-Hedge at the rate ln n / gap, which needs no tuning and no horizon.

    The gap sums what each round's reward fell short of the rise in Hedge's potential. Regret is at most twice
    the gap, and at most `bounds.adahedge_bound`; a run reports the smaller.
    """

    def start(self, game: Game, rng: np.random.Generator) -> Player:
        return _AdaHedgePlayer(game, rng)

    def base_learner(self, game: Game) -> BaseLearner:
        return AdaHedgeBase(game.k, not game.dense)


@dataclass(frozen=True)
class SageFTRL(Policy):
    """Entropic FTRL on the marginals (Algorithm 5), at O(N + k log k) a round.

    `rate` is a number, "horizon" for regret <= sqrt(2 D q T), or "anytime" for 2 sqrt(D q T) with T unknown;
    q is 1 for requests and k for dense rewards. With a `link`, a round pays link(r . p), the rival is the
    best fixed vector of marginals, and q grows by the link's squared slope at 0. That bound does not cover
    link(reward of the drawn set).
    """

    rate: str | float = "horizon"
    link: Link | None = None

    def __post_init__(self) -> None:
        _check_rate(self.rate, ("horizon", "anytime"))
        if self.link is not None and not isinstance(self.link, Link):
            raise TypeError(f"link must be a Link(value, slope), not {self.link!r}")

    def start(self, game: Game, rng: np.random.Generator) -> Player:
        return _FTRLPlayer(game, rng, self)

    def base_learner(self, game: Game) -> BaseLearner:
        plain = self.rate == "horizon" and self.link is None
        return FTRLBase(game.k, not game.dense) if plain else super().base_learner(game)


class _CountingPlayer(MarginalPlayer):
    """A player whose marginals depend on each item's total alone, so that a trace runs in compiled code."""

    rule: int
    gap = 0.0

    @abstractmethod
    def _rate(self, played: Any) -> Any:
        """The rate after that many rounds, for a number or an array of them."""

    def _play(self) -> Floats:
        return hedge_play(self.totals, self.game.k, self._rate(self.played))

    def serve(self, requests: Ints) -> tuple[Floats, Floats]:
        game, rounds = self.game, len(requests)
        expected, drawn = np.ones(rounds), np.ones(rounds)
        if game.k < game.items:
            counts = self.totals.astype(np.int64)
            rates = np.full(rounds, self._rate(self.played + np.arange(rounds)), dtype=np.float64)
            ranked = np.argsort(counts, kind="stable")
            self.gap = subsets_replay.serve_requests(
                self.rule, requests, rates, game.log_sets, self.gap, counts, ranked,
                self.rng.integers(TICKS, size=rounds), np.empty((1, game.k), np.int64), expected, drawn,
            )  # fmt: skip
        self._count(requests)
        self._marginals = None
        return expected, drawn


class _HedgePlayer(_CountingPlayer):
    rule = subsets_replay.HEDGE

    def __init__(self, game: Game, rng: np.random.Generator, policy: SageHedge) -> None:
        super().__init__(game, rng)
        self.tuning = policy.rate
        if policy.rate in ("small-loss", "gain"):
            self.budget = game.most_reward * game.horizon if policy.budget is None else policy.budget
            self.rate = bounds.first_order_rate(game.log_sets, self.budget)
        else:
            self.rate = bounds.hedge_rate(game) if policy.rate == "horizon" else float(policy.rate)

    def _rate(self, played: Any) -> float:
        return self.rate

    def guarantee(self) -> float | None:
        game = self.game
        if game.k == game.items:
            return 0.0
        if self.tuning == "small-loss":
            within = game.most_reward * self.played - self.best <= self.budget
            return bounds.small_loss_bound(game, self.budget) if within else None
        if self.tuning == "gain":
            return bounds.gain_bound(game, self.budget) if self.best <= self.budget else None
        if not 0 < self.rate < math.inf:
            return None
        return game.log_sets / self.rate + self.rate * game.spread**2 * self.played / 8


class _AdaHedgePlayer(_CountingPlayer):
    rule = subsets_replay.ADAHEDGE

    def _rate(self, played: Any) -> float:
        return adaptive_rate(self.game.log_sets, self.gap)

    def update(self, reward: Floats) -> None:
        self.gap += mixability_gap(self.totals, reward, self.game.k, self._rate(self.played))
        super().update(reward)

    def guarantee(self) -> float:
        if self.played == 0:
            return 0.0
        so_far = replace(self.game, rounds=self.played)
        return min(2 * self.gap, bounds.adahedge_bound(so_far, self.played - self.best))


class _FTRLPlayer(_CountingPlayer):
    rule = subsets_replay.FTRL

    def __init__(self, game: Game, rng: np.random.Generator, policy: SageFTRL) -> None:
        super().__init__(game, rng)
        self.link = policy.link
        self.steepest = 1.0 if self.link is None else self.link.steepest(game.most_reward)
        self.round_energy = game.most_reward * self.steepest**2
        self.gradients = self.totals if self.link is None else np.zeros(game.items)
        self.anytime = policy.rate == "anytime"
        if isinstance(policy.rate, str):
            self.rate = bounds.ftrl_rate(game, self.round_energy * (2 if self.anytime else game.horizon))
        else:
            self.rate = float(policy.rate)

    def _rate(self, played: Any) -> Any:
        return self.rate / np.sqrt(played + 1) if self.anytime else self.rate

    def _play(self) -> Floats:
        return capped_play(self.gradients, self.game.k, self._rate(self.played))

    def update(self, reward: Floats) -> None:
        if self.link is not None:
            self.gradients += self.link.slopes(np.array([reward @ self.marginals])) * reward
        super().update(reward)

    def serve(self, requests: Ints) -> tuple[Floats, Floats]:
        return super().serve(requests) if self.link is None else Player.serve(self, requests)

    def guarantee(self) -> float | None:
        if self.played == 0:
            return 0.0
        if self.anytime:
            return self.steepest * bounds.anytime_ftrl_bound(replace(self.game, rounds=self.played))
        bound = bounds.ftrl_bound(self.game, self.round_energy * self.played, self.rate)
        return bound if bound < math.inf else None
