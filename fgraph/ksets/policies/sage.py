"""SAGE with Hedge, AdaHedge and FTRL. The bounds are on expected regret against the best fixed k-set.

n = C(N, k), D = k ln(N / k), and s is 1 for requests and min(k, N - k) for dense rewards.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from fgraph._checks import one_of, real_number, whole_number
from fgraph.ksets import bounds
from fgraph.ksets.game import SetGame
from fgraph.ksets.policies.base import Policy, ServingPolicy
from fgraph.ksets.policies.serving import serve_adahedge, serve_ftrl, serve_hedge
from fgraph.ksets.rewards.functions import SetReward
from fgraph.ksets.rewards.links import Link
from fgraph.ksets.sampling import madow_mean
from fgraph.learners.rules.base import BaseLearner, Rule, Steps, specialised, steps_of
from fgraph.learners.rules.hedge import RATE, exponential_steps
from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.subsets.marginals import capped_inclusion, hedge_inclusion
from fgraph.solvers.subsets.ranking import Ranking, rank_by_count
from fgraph.solvers.subsets.sampling import TICKS

PICKS = 2  # where the settings hold k
STILL = 1e-300  # stands for the rate 0, which in the settings would ask for AdaHedge's

Ranked = tuple[Ranking, int, int]  # with its number of groups, and k


@kernel
def _hedge_potential(settings: Floats, totals: Floats, rate: float, play: Floats) -> float:
    return hedge_inclusion(totals, int(settings[PICKS]), rate, play, settings[RATE] == 0)


@kernel
def _capped_potential(settings: Floats, totals: Floats, rate: float, play: Floats) -> float:
    return capped_inclusion(totals, int(settings[PICKS]), rate, play)


@kernel
def _anytime_capped(settings: Floats, state: Floats, weight: float, place: float, play: Floats) -> float:
    return _capped_potential(settings, state, settings[RATE] / math.sqrt(place + 1.0), play)


def _check_rate(rate: str | float, names: tuple[str, ...]) -> None:
    if isinstance(rate, str):
        one_of(rate, "rate", names)
    elif rate != math.inf:
        real_number(rate, "rate")


class _Sage(ServingPolicy):
    """The marginals depend on the totals alone, so a trace is served by distinct counts, and states can be averaged."""

    mergeable = True

    def base_learner(self, game: SetGame) -> BaseLearner:
        has_form = self == type(self)()
        return self.tuned(replace(game, rounds=1, weighted=True)) if has_form else super().base_learner(game)

    def serve(self, state: Floats, played: int, requests: Ints, rng: np.random.Generator) -> Floats:
        if self.game.k == self.game.items:
            return np.ones((2, len(requests)))
        ranking, groups = rank_by_count(-state[:-1])
        hits = self._serve(
            (ranking, groups, self.game.k), state, played, requests, rng.integers(TICKS, size=len(requests))
        )
        state[:-1] = -ranking.counts
        return hits

    @abstractmethod
    def _serve(self, ranked: Ranked, state: Floats, played: int, requests: Ints, offsets: Ints) -> Floats: ...


@dataclass(frozen=True)
class SageHedge(_Sage):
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

    @property
    def _budget(self) -> float:
        return self.game.most_reward * self.game.horizon if self.budget is None else self.budget

    @property
    def _rate(self) -> float:
        if self.rate in ("small-loss", "gain"):
            return bounds.first_order_rate(self.game.log_sets, self._budget)
        return bounds.hedge_rate(self.game) if self.rate == "horizon" else float(self.rate)

    def kernels(self, actions: int) -> Steps:
        return exponential_steps(_hedge_potential, max(self._rate, STILL), self.game.log_sets, self.game.k)

    def _serve(self, ranked: Ranked, state: Floats, played: int, requests: Ints, offsets: Ints) -> Floats:
        return serve_hedge(*ranked, self._rate, requests, offsets)

    def bound(self, state: Floats, played: int, best: float) -> float | None:
        game, rate = self.game, self._rate
        if game.k == game.items:
            return 0.0
        if self.rate == "small-loss":
            within = game.most_reward * played - best <= self._budget
            return bounds.small_loss_bound(game, self._budget) if within else None
        if self.rate == "gain":
            return bounds.gain_bound(game, self._budget) if best <= self._budget else None
        return game.log_sets / rate + rate * game.spread**2 * played / 8 if 0 < rate < math.inf else None

    def guarantee(self, actions: int) -> float:
        return bounds.hedge_bound(self.game)


@dataclass(frozen=True)
class SageAdaHedge(_Sage):
    """SAGE-Hedge at the rate ln n / gap, which needs no tuning and no horizon.

    The gap sums what each round's reward fell short of the rise in Hedge's potential. Regret is at most twice
    the gap, and at most `bounds.adahedge_bound`; a run reports the smaller.
    """

    scale_free = True

    def kernels(self, actions: int) -> Steps:
        return exponential_steps(_hedge_potential, 0.0, self.game.log_sets, self.game.k)

    def _serve(self, ranked: Ranked, state: Floats, played: int, requests: Ints, offsets: Ints) -> Floats:
        hits, state[-1] = serve_adahedge(*ranked, self.game.log_sets, state[-1], requests, offsets)
        return hits

    def bound(self, state: Floats, played: int, best: float) -> float:
        if played == 0:
            return 0.0
        return min(2 * float(state[-1]), bounds.adahedge_bound(replace(self.game, rounds=played), played - best))

    def guarantee(self, actions: int) -> float:
        return self.game.spread * math.sqrt(4 + self.game.log_sets)


@dataclass(frozen=True)
class SageFTRL(_Sage):
    """Entropic FTRL on the marginals (Algorithm 5), at O(N) a round.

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

    @cached_property
    def _energy(self) -> float:
        """q. The play ignores a shift common to all losses, so on a graph they count as lying in [-1/2, 1/2]."""
        most = self.game.most_reward
        if self.game.weighted:
            return min(most, self.game.k / 4)
        return most if self.link is None else most * self.link.steepest(most) ** 2

    @property
    def _rate(self) -> float:
        if isinstance(self.rate, str):
            return bounds.ftrl_rate(self.game, self._energy * (2 if self.rate == "anytime" else self.game.horizon))
        return float(self.rate)

    def _serve(self, ranked: Ranked, state: Floats, played: int, requests: Ints, offsets: Ints) -> Floats:
        slowing = np.sqrt(played + 1.0 + np.arange(len(requests))) if self.rate == "anytime" else np.ones(len(requests))
        return serve_ftrl(*ranked, self._rate / slowing, requests, offsets)

    def kernels(self, actions: int) -> Steps:
        steps = exponential_steps(_capped_potential, max(self._rate, STILL), 0.0, self.game.k)
        return steps._replace(predict=_anytime_capped) if self.rate == "anytime" else steps

    def bound(self, state: Floats, played: int, best: float) -> float | None:
        if self.rate == "anytime":
            return bounds.ftrl_bound(self.game, 2 * self._energy * played)
        bound = bounds.ftrl_bound(self.game, self._energy * played, self._rate)
        return bound if bound < math.inf else None

    def guarantee(self, actions: int) -> float:
        return bounds.ftrl_bound(self.game, self._energy)

    def expected(self, function: SetReward, play: Floats) -> float | None:
        return madow_mean(function.values, play, self.game.k)


@dataclass(frozen=True)
class _AnyItems(Rule):
    """A SAGE policy as the base of `OrderHedge` or `FlowHedge`, tuned once the number of items is known.

    It takes losses, 1 - reward. Mixtures of marginals are marginals, so the graph learners need no change.
    """

    k: int
    one_hot: bool = False  # a promise that each round's losses are equal but for one lower entry

    scalars = 1
    mergeable = True
    policy: ClassVar[Policy]

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", whole_number(self.k, "k", 1))

    @property
    def picks(self) -> int:
        return self.k

    def _tuned(self, actions: int) -> BaseLearner:
        return self.policy.base_learner(SetGame(actions, self.k, dense=not self.one_hot))

    def kernels(self, actions: int) -> Steps:
        steps = steps_of(self._tuned(actions), actions)
        return steps._replace(update=specialised(_one_hot_only, steps.update)) if self.one_hot else steps

    def guarantee(self, actions: int) -> float:
        return self._tuned(actions).guarantee(actions)


def _one_hot_only(update: Callable[..., Any]) -> Callable[..., None]:
    def checked(settings: Floats, state: Floats, weight: float, loss: Floats, play: Floats, note: float) -> None:
        most, rewarded = -np.inf, 0
        for each in loss:  # a lean kernel has no `loss.max()`
            most = max(most, each)
        for each in loss:
            rewarded += each < most
        if rewarded > 1:
            raise ValueError("one_hot=True allows one rewarded item a round, but this round has several")
        update(settings, state, weight, loss, play, note)

    return checked


class HedgeBase(_AnyItems):
    """`SageHedge` on a graph. Regret is at most s U sqrt(ln n / 2), where U is the value of the basis or flow.

    >>> base = HedgeBase(k=2)
    >>> base.predict(base.start(4)).round(9)
    array([0.5, 0.5, 0.5, 0.5])
    """

    policy = SageHedge()


class AdaHedgeBase(_AnyItems):
    """`SageAdaHedge` on a graph. Regret is at most s U sqrt(4 + ln n)."""

    policy = SageAdaHedge()
    scale_free = True


class FTRLBase(_AnyItems):
    """`SageFTRL` on a graph. Regret is at most U sqrt(2 c D), with c = k / 4, or min(1, k / 4) with `one_hot`."""

    policy = SageFTRL()
