"""Policies for rewards that are set functions.

Below, D = k ln(N / k), and Q sums the k largest squared entries of each round's gradient, so Q <= k G^2 T
when no item adds more than G.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from fgraph._checks import one_of, real_number
from fgraph.ksets import bounds
from fgraph.ksets._inputs import check_cells
from fgraph.ksets.baselines import Uniform
from fgraph.ksets.marginals import capped_play, top_sum
from fgraph.ksets.names import resolve
from fgraph.ksets.policy import Game, MarginalPlayer, Player, Policy, one_hot
from fgraph.ksets.sampling import MAX_SUPPORT_CELLS, draw_set, madow_support
from fgraph.ksets.set_functions import SetReward
from fgraph.ksets.set_structure import all_sets
from fgraph.solvers.kernel import Floats, Ints


class SetPlayer(ABC):
    """A set-function policy in play: `draw` a set, then `update` with the round's reward."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        self.game = game
        self.rng = rng

    @abstractmethod
    def draw(self) -> Ints:
        """A set for this round."""

    @abstractmethod
    def update(self, reward: SetReward) -> None:
        """End the round. If the reward raises an error, nothing has changed."""

    def expected(self, reward: SetReward) -> float | None:
        """This round's exact expected reward, or None where only sampling can tell."""
        return None

    def floor(self, rewards: list[SetReward], best: float) -> float | None:
        """A proved lower bound on the expected total over `rewards`, on which some k-set earns `best`."""
        return None


class SetPolicy(ABC):
    @abstractmethod
    def start(self, game: Game, rng: np.random.Generator) -> SetPlayer:
        """The state before round 0."""


def _check_scale(value: float, name: str) -> None:
    if real_number(value, name) == 0:
        raise ValueError(f"{name} must be above 0")


@dataclass(frozen=True)
class ChainFTRL(SetPolicy):
    """SAGE-FTRL on each item's gain over those before it, in a fresh "random" `order` or in "index" order.

    With submodularity rho, expected reward >= rho ((k / N) sum_t f_t(all items) - sqrt(2 D Q)). The rate is
    tuned to G = `max_gain`; the reported floor uses the Q that occurred, so it holds whatever the gains are.
    For other monotone functions nothing is proved: the thesis's Theorem 10 is false.
    """

    order: str = "random"
    max_gain: float = 1.0

    def __post_init__(self) -> None:
        one_of(self.order, "order", ("random", "index"))
        _check_scale(self.max_gain, "max_gain")

    def start(self, game: Game, rng: np.random.Generator) -> SetPlayer:
        return _ChainPlayer(game, rng, self)


@dataclass(frozen=True)
class SingletonFTRL(SetPolicy):
    """SAGE-FTRL on the items' separate values f({i}), tuned to G = `max_gain`.

    For submodular rewards, expected reward >= c (OPT - sqrt(2 D Q)), with c = 1 - curvature (1 - 1/k).
    `curvature` must be at least that of every round's reward; 1 always is.
    """

    curvature: float = 1.0
    max_gain: float = 1.0

    def __post_init__(self) -> None:
        real_number(self.curvature, "curvature", 0, 1)
        _check_scale(self.max_gain, "max_gain")

    def start(self, game: Game, rng: np.random.Generator) -> SetPlayer:
        return _SingletonPlayer(game, rng, self)


@dataclass(frozen=True)
class OnlineGreedy(SetPolicy):
    """Streeter and Golovin's policy: one Hedge a slot, credited with each item's gain over the earlier slots.

    For submodular rewards of at most F = `max_value`, expected reward >= (1 - (1 - 1/k)^k) OPT -
    F (sqrt(2 k T ln N) + k ln N). A round costs N k evaluations.
    """

    max_value: float = 1.0

    def __post_init__(self) -> None:
        _check_scale(self.max_value, "max_value")

    def start(self, game: Game, rng: np.random.Generator) -> SetPlayer:
        return _GreedyPlayer(game, rng, self.max_value)


@dataclass(frozen=True)
class SetHedge(SetPolicy):
    """Hedge on a list of all n k-sets. For rewards up to F = `max_value`, regret <= F sqrt(T ln n / 2)."""

    max_value: float = 1.0

    def __post_init__(self) -> None:
        _check_scale(self.max_value, "max_value")

    def start(self, game: Game, rng: np.random.Generator) -> SetPlayer:
        return _ListedHedge(game, rng, self.max_value)


@dataclass(frozen=True)
class SumProxy(SetPolicy):
    """Any sum-reward `policy`, told only the round's "best-item", or the "singles" f({i}) as dense rewards.

    Nothing is guaranteed, and with max rewards the regret can be linear in T.
    """

    policy: Policy | str = "sage-ftrl"
    feedback: str = "best-item"

    def __post_init__(self) -> None:
        resolve(self.policy)
        one_of(self.feedback, "feedback", ("best-item", "singles"))

    def start(self, game: Game, rng: np.random.Generator) -> SetPlayer:
        proxy = Game(game.items, game.k, game.rounds, dense=self.feedback == "singles")
        return _ProxyPlayer(resolve(self.policy)[1].start(proxy, rng))


SET_POLICIES: Mapping[str, SetPolicy] = MappingProxyType(
    {
        "chain-ftrl": ChainFTRL(),
        "singleton-ftrl": SingletonFTRL(),
        "online-greedy": OnlineGreedy(),
        "set-hedge": SetHedge(),
        "best-item-ftrl": SumProxy(),
        "uniform": SumProxy(Uniform()),
    }
)


def _madow_mean(reward: SetReward, marginals: Floats, k: int) -> float | None:
    if len(marginals) * k > MAX_SUPPORT_CELLS:
        return None
    sets, chances = madow_support(marginals)
    return float(chances @ reward.values(sets))


def _submodularity(rewards: list[SetReward]) -> float:
    return min(reward.submodularity for reward in rewards)


class _GradientPlayer(SetPlayer):
    """FTRL on a linear stand-in for each round's reward."""

    def __init__(self, game: Game, rng: np.random.Generator, max_gain: float) -> None:
        super().__init__(game, rng)
        self.rate = bounds.ftrl_rate(game, game.k * game.horizon) / max_gain
        self.gradients = np.zeros(game.items)
        self.energy = 0.0
        self.marginals = np.full(game.items, game.k / game.items)

    def draw(self) -> Ints:
        return draw_set(self.marginals, self.game.k, self.rng)

    def expected(self, reward: SetReward) -> float | None:
        return _madow_mean(reward, self.marginals, self.game.k)

    def _ascend(self, gradient: Floats) -> None:
        self.gradients += gradient
        self.energy += top_sum(gradient**2, self.game.k)
        self.marginals = capped_play(self.gradients, self.game.k, self.rate)

    @property
    def _linear_regret(self) -> float:
        return bounds.ftrl_bound(self.game, self.energy, self.rate)


class _ChainPlayer(_GradientPlayer):
    def __init__(self, game: Game, rng: np.random.Generator, policy: ChainFTRL) -> None:
        super().__init__(game, rng, policy.max_gain)
        self.shuffled = policy.order == "random"
        self.order = self._next_order()

    def _next_order(self) -> Ints:
        return self.rng.permutation(self.game.items) if self.shuffled else np.arange(self.game.items)

    def update(self, reward: SetReward) -> None:
        self._ascend(reward.chain_gradient(self.order))
        self.order = self._next_order()

    def floor(self, rewards: list[SetReward], best: float) -> float | None:
        ratio = _submodularity(rewards)
        fair_share = self.game.k * float(self.gradients.mean())  # a chain gradient sums to f(all items)
        return ratio * (fair_share - self._linear_regret) if ratio > 0 else None


class _SingletonPlayer(_GradientPlayer):
    def __init__(self, game: Game, rng: np.random.Generator, policy: SingletonFTRL) -> None:
        super().__init__(game, rng, policy.max_gain)
        self.ratio = bounds.curvature_ratio(policy.curvature, game.k)

    def update(self, reward: SetReward) -> None:
        self._ascend(reward.singles())

    def floor(self, rewards: list[SetReward], best: float) -> float | None:
        return self.ratio * (best - self._linear_regret) if _submodularity(rewards) == 1 else None


class _GreedyPlayer(SetPlayer):
    def __init__(self, game: Game, rng: np.random.Generator, max_value: float) -> None:
        super().__init__(game, rng)
        check_cells(game.k, game.items, "online greedy's weights", MAX_SUPPORT_CELLS)
        self.max_value = max_value
        self.rate = bounds.first_order_rate(game.k * math.log(game.items), game.horizon) / max_value
        self.credits = np.zeros((game.k, game.items))
        self.slots = self._fill_slots()

    def _fill_slots(self) -> Ints:
        # The largest score under Gumbel noise is a draw from Hedge's distribution.
        return (self.rate * self.credits + self.rng.gumbel(size=self.credits.shape)).argmax(axis=1)

    def draw(self) -> Ints:
        chosen = np.unique(self.slots)
        spare = np.setdiff1d(np.arange(self.game.items), chosen, assume_unique=True)
        return np.union1d(chosen, self.rng.choice(spare, self.game.k - len(chosen), replace=False))

    def update(self, reward: SetReward) -> None:
        self.credits += [reward.gains(np.unique(self.slots[:slot])) for slot in range(self.game.k)]
        self.slots = self._fill_slots()

    def floor(self, rewards: list[SetReward], best: float) -> float | None:
        game, limit = self.game, self.max_value * (1 + 1e-12)
        if _submodularity(rewards) < 1 or any(f.value(np.arange(game.items)) > limit for f in set(rewards)):
            return None
        return bounds.greedy_ratio(game.k) * best - self.max_value * bounds.online_greedy_bound(game)


class _ListedHedge(SetPlayer):
    def __init__(self, game: Game, rng: np.random.Generator, max_value: float) -> None:
        super().__init__(game, rng)
        self.sets = all_sets(game.items, game.k)
        self.rate = math.sqrt(8 * game.log_sets / game.horizon) / max_value
        self.totals = np.zeros(len(self.sets))
        self.chances = np.full(len(self.sets), 1 / len(self.sets))
        self.squared_spreads = 0.0

    def draw(self) -> Ints:
        return self.sets[self.rng.choice(len(self.sets), p=self.chances)].copy()

    def expected(self, reward: SetReward) -> float:
        return float(self.chances @ reward.values(self.sets))

    def update(self, reward: SetReward) -> None:
        values = reward.values(self.sets)
        self.totals += values
        self.squared_spreads += float(np.ptp(values)) ** 2
        self.chances = capped_play(self.totals, 1, self.rate)

    def floor(self, rewards: list[SetReward], best: float) -> float:
        if len(self.sets) == 1:
            return best
        return best - self.game.log_sets / self.rate - self.rate * self.squared_spreads / 8


class _ProxyPlayer(SetPlayer):
    def __init__(self, player: Player) -> None:
        super().__init__(player.game, player.rng)
        self.player = player

    def draw(self) -> Ints:
        return self.player.draw()

    def expected(self, reward: SetReward) -> float | None:
        if not isinstance(self.player, MarginalPlayer):
            return None
        return _madow_mean(reward, self.player.marginals, self.game.k)

    def update(self, reward: SetReward) -> None:
        singles = reward.singles()
        self.player.update(singles if self.game.dense else one_hot(int(singles.argmax()), self.game.items))
