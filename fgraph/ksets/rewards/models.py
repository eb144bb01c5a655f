"""Reward models: what a policy chooses among, what its choice earns, and what it is told."""

import math
from collections.abc import Hashable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from fgraph._checks import whole_number
from fgraph.ksets._inputs import Catalog
from fgraph.ksets.game import SetGame
from fgraph.ksets.marginals import top_items, top_sum
from fgraph.ksets.offline.optima import Optimum
from fgraph.ksets.policies.base import Draw, Player, Policy, one_hot
from fgraph.ksets.policies.names import POLICIES, SET_POLICIES, resolve
from fgraph.ksets.rewards.functions import as_set_rewards
from fgraph.ksets.rewards.links import Link
from fgraph.solvers.kernel import Floats, Ints

MAX_PAIRED_ITEMS = 3_000  # 4.5 million pairs


def covered_size(k: int) -> int:
    """The largest m with C(m, 2) <= k: k pairs can hold every pair of any m items."""
    return (1 + math.isqrt(1 + 8 * whole_number(k, "k", 1))) // 2


class Score(NamedTuple):
    """A round's reward: on average over the draw, for what was drawn, and for the items that were held."""

    expected: float
    drawn: float
    held: float


class Sums:
    """The policy picks k arms, which are the items here, and earns the sum of their rewards.

    A round's feedback is the number of a requested arm, or a reward for each item.
    """

    named: ClassVar = POLICIES

    def __init__(self, catalog: Catalog, k: int, policy: Policy | str | None, rounds: int | None, dense: bool) -> None:
        self.catalog = catalog
        if policy is None:
            policy = "chain-ftrl" if self.named is SET_POLICIES else "sage-hedge" if rounds else "sage-adahedge"
        self.name, self.policy = resolve(policy, self.named)
        self.link: Link | None = getattr(self.policy, "link", None)  # a round then pays link(r . p)
        if self.link is not None and type(self) is not Sums:
            raise ValueError("a link function applies only to sums of rewards")
        self.game = SetGame(self._arms(k), k, rounds, dense or self.policy.needs_functions)
        self.player = Player(self.policy.tuned(self.game))
        self.totals = np.zeros(self.game.items)
        self.lateness = 0.0  # what the plays made while feedback was awaited have cost

    def _arms(self, k: int) -> int:
        return len(self.catalog)

    def event(self, item: Hashable) -> Any:
        """The feedback for what `Live.observe` was given."""
        return self.catalog.number(item)

    def held(self, chosen: Ints) -> Ints:
        return chosen

    def rewards(self, feedback: Any) -> Floats:
        """Each arm's reward."""
        return feedback if isinstance(feedback, np.ndarray) else one_hot(feedback, self.game.items)

    def step(self, draw: Draw, feedback: Any) -> Score:
        """End the round of `draw`."""
        player, reward, link = self.player, self.rewards(feedback), self.link
        if is_dense := isinstance(feedback, np.ndarray):
            drawn, mean = float(reward[draw.chosen].sum()), float(reward @ draw.play)
        else:
            drawn, mean = float(int(feedback) in draw.chosen.tolist()), draw.play.item(feedback)
        expected = mean if self.policy.has_marginals else drawn
        if draw.played < player.played:
            self.lateness += float(reward @ player.play) - expected if self.policy.has_marginals else math.inf
        player.learn(reward if link is None else link.slopes(np.array([expected])) * reward)
        if is_dense:
            self.totals += reward
        else:
            self.totals[feedback] += 1
        return Score(expected, drawn, drawn)

    @property
    def best_total(self) -> float:
        return top_sum(self.totals, self.game.k)

    def best(self) -> Optimum:
        """The best k arms so far, from the most rewarded down."""
        arms = top_items(self.totals, self.game.k)
        total = float(self.totals[arms].sum())
        return Optimum(self._named(arms), total, total, "sorting")

    def _named(self, arms: Ints) -> tuple[Hashable, ...]:
        return tuple(self.catalog.named(arms))

    def guarantee(self) -> float | None:
        """The policy's bound holds for the rewards in the order of their arrival, had each been played just before it
        came. `lateness` is how much less the real plays earned."""
        bound = self.player.policy.bound(self.player.state, self.player.played, self.best_total)
        return None if bound is None or self.lateness == math.inf else bound + self.lateness


class Pairs(Sums):
    """The thesis's Algorithm 6: each pair is an arm that earns r_i r_j, and the union of k pairs is held."""

    def _arms(self, k: int) -> int:
        count = whole_number(len(self.catalog), "the number of items", 2, MAX_PAIRED_ITEMS)
        self.ends = np.array(np.tril_indices(count, -1))
        if whole_number(k, "k", 1) > (pairs := self.ends.shape[1]):
            raise ValueError(f"k must lie in 1..{pairs}, the number of pairs, not {k}")
        return pairs

    @staticmethod
    def arm(first: Any, second: Any) -> Any:
        high, low = np.maximum(first, second), np.minimum(first, second)
        return high * (high - 1) // 2 + low

    def event(self, first: Hashable, second: Hashable) -> Any:  # type: ignore[override]
        if self.catalog.number(first) == self.catalog.number(second):
            raise ValueError(f"a contact needs two different items, not {first!r} twice")
        return self.arm(self.catalog.number(first), self.catalog.number(second))

    def held(self, chosen: Ints) -> Ints:
        return np.unique(self.ends[:, chosen])

    def rewards(self, feedback: Any) -> Floats:
        return feedback[self.ends].prod(axis=0) if isinstance(feedback, np.ndarray) else super().rewards(feedback)

    def step(self, draw: Draw, feedback: Any) -> Score:
        if isinstance(feedback, np.ndarray):
            inside = feedback[self.held(draw.chosen)]
            union = inside[1:] @ np.cumsum(inside[:-1])
        else:
            union = all(end in self.ends[:, draw.chosen] for end in self.ends[:, feedback])
        return super().step(draw, feedback)._replace(held=float(union))

    def _named(self, arms: Ints) -> tuple[Hashable, ...]:
        return tuple(tuple(self.catalog.named(pair)) for pair in self.ends[::-1, arms].T)

    def pair_totals(self) -> Floats:
        totals = np.zeros((len(self.catalog),) * 2)
        totals[tuple(self.ends)] = self.totals
        return totals + totals.T


class Functions(Sums):
    """A round's feedback is a monotone function of the set, and the policy learns from a linear stand-in for it."""

    named: ClassVar = SET_POLICIES

    def _arms(self, k: int) -> int:
        if self.catalog.ids != tuple(range(len(self.catalog))):
            raise ValueError("a set function takes item numbers, so give the number of items in place of their ids")
        return len(self.catalog)

    def event(self, function: Any) -> Any:
        return as_set_rewards([function], self.game.items)[0]

    def step(self, draw: Draw, feedback: Any) -> Score:
        earned = feedback.value(draw.chosen)
        self.player.learn(self.player.policy.gradient(feedback, draw.notes))
        return Score(earned, earned, earned)
