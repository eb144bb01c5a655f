"""Pairwise rewards (Algorithm 6): choose k pairs as if each were one item, and hold their union."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph import inputs
from fgraph._checks import Seed, real_number, whole_number
from fgraph.ksets._inputs import MAX_ROUNDS, Catalog, Items, frozen, number_requests, reward_table, round_rows
from fgraph.ksets.names import resolve
from fgraph.ksets.optima import Optimum, densest_set
from fgraph.ksets.policy import Game, Player, Policy, one_hot
from fgraph.ksets.runs import describe, describe_regret, per_round_frame
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

MAX_ITEMS = 3_000  # 4.5 million pairs


def covered_size(k: int) -> int:
    """The largest m with C(m, 2) <= k: k pairs can hold every pair of any m items."""
    return (1 + math.isqrt(1 + 8 * whole_number(k, "k", 1))) // 2


class LivePairs:
    """Algorithm 6 stepped one round at a time. The set holds at most 2 k items.

    >>> live = LivePairs(["ann", "bo", "cy", "di"], k=1, rounds=20, seed=0)
    >>> for _ in range(20):
    ...     _ = live.observe("bo", "di")
    >>> live.predict()
    ['bo', 'di']
    """

    def __init__(
        self,
        items: Items,
        k: int,
        policy: Policy | str | None = None,
        *,
        rounds: int | None = None,
        dense: bool = False,
        seed: Seed = None,
    ) -> None:
        self.policy, rule = resolve(policy or ("sage-adahedge" if rounds is None else "sage-hedge"))
        self._catalog = Catalog(items)
        count = whole_number(len(self._catalog), "the number of items", 2, MAX_ITEMS)
        self._ends = np.array(np.tril_indices(count, -1))  # pair i > j has the number i (i - 1) / 2 + j
        pairs = self._ends.shape[1]
        if whole_number(k, "k", 1) > pairs:
            raise ValueError(f"k must lie in 1..{pairs}, the number of pairs, not {k}")
        self.player: Player = rule.start(Game(pairs, k, rounds, dense), np.random.default_rng(seed))
        if self.player.link is not None:
            raise ValueError("a link function does not apply to pairwise rewards")
        self._chosen: Ints | None = None

    def predict(self) -> list[Hashable]:
        """The union of this round's k pairs. It is drawn once, so asking again gives the same one."""
        return self._catalog.named(np.unique(self._ends[:, self._draw()]))

    def observe(self, first: Hashable, second: Hashable) -> bool:
        """End the round with a contact between two items, and say whether the set held both."""
        return self._contact(self._catalog.number(first), self._catalog.number(second))[2] > 0

    def observe_rewards(self, rewards: ArrayLike) -> float:
        """End the round with r in [0, 1]^N, in the order of `items`. Returns the set's sum of r_i r_j."""
        if not self.player.game.dense:
            raise ValueError("this policy is tuned for one contact a round; create it with dense=True")
        return self._products(self._catalog.rewards(rewards))[2]

    def _draw(self) -> Ints:
        if self._chosen is None:
            self._chosen = self.player.draw()
        return self._chosen

    def _contact(self, first: int, second: int) -> tuple[float, float, float]:
        if first == second:
            raise ValueError(f"a contact needs two different items, not {self._catalog.ids[first]!r} twice")
        low, high = sorted((first, second))
        held = self._ends[:, self._draw()]
        reward = one_hot(high * (high - 1) // 2 + low, self.player.game.items)
        return *self._step(reward), float(low in held and high in held)

    def _products(self, vector: Floats) -> tuple[float, float, float]:
        held = vector[np.unique(self._ends[:, self._draw()])]
        return *self._step(vector[self._ends].prod(axis=0)), float(np.triu(np.outer(held, held), 1).sum())

    def _step(self, reward: Floats) -> tuple[float, float]:
        chosen, self._chosen = self._draw(), None
        return self.player.step(reward, chosen)

    def _record(self, rounds: list[Any]) -> "PairReplay":
        """Play contacts, each a pair of item numbers, or else reward vectors."""
        player, columns = self.player, np.empty((4, len(rounds)))
        with Progress("replay", len(rounds)) as progress:
            for t, feedback in enumerate(rounds):
                earned = self._products(feedback) if player.game.dense else self._contact(*feedback)
                columns[:, t] = *earned, player.best
                progress.tick()
        weights = np.zeros((len(self._catalog),) * 2)
        weights[tuple(self._ends)] = player.totals
        expected, drawn, union, best_so_far = frozen(columns)
        return PairReplay(
            self.policy, player.game.k, self._catalog.ids, expected, drawn, union, best_so_far,
            frozen(weights + weights.T), player.guarantee(), sampled=player.marginals is None,
        )  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class PairReplay:
    """What Algorithm 6 earned. The guarantee is for the k pairs, and their union earns no less."""

    policy: str
    k: int
    items: tuple[Hashable, ...]
    expected_hits: Floats  # per round, for the k pairs alone
    drawn_hits: Floats  # per round, for the k drawn pairs alone
    union_hits: Floats  # per round, for every pair inside the drawn union
    best_so_far: Floats  # per round, the total of the best k fixed pairs for the rounds up to it
    pair_totals: Floats  # N x N
    guarantee: float | None  # on `regret`, and so against any set of `covered_size(k)` items
    sampled: bool

    @property
    def hit_rate(self) -> float:
        return float(self.expected_hits.mean())

    @property
    def union_hit_rate(self) -> float:
        return float(self.union_hits.mean())

    @property
    def regret(self) -> float:
        """Expected regret of the k pairs against the best k fixed pairs."""
        return float(self.best_so_far[-1] - self.expected_hits.sum())

    def best_items(self, size: int | None = None, time_limit: float = 10.0) -> Optimum:
        """The best fixed set of `size` items. The default, 2 k, is a rival that no guarantee covers."""
        size = min(2 * self.k, len(self.items)) if size is None else whole_number(size, "size", 1, len(self.items))
        best = densest_set(self.pair_totals, size, real_number(time_limit, "time_limit"))
        return replace(best, items=tuple(self.items[number] for number in best.items))

    def to_frame(self) -> "pd.DataFrame":
        regret = self.best_so_far - np.cumsum(self.expected_hits)
        return per_round_frame(
            expected_hits=self.expected_hits,
            drawn_hits=self.drawn_hits,
            union_hits=self.union_hits,
            best_so_far=self.best_so_far,
            regret=regret,
            normalised_regret=regret / np.arange(1, len(regret) + 1),
        )

    def __repr__(self) -> str:
        rounds = len(self.expected_hits)
        figures = {
            "hit rate": f"{self.hit_rate:.4f} (drawn unions: {self.union_hit_rate:.4f})",
            "best fixed pairs": f"{self.best_so_far[-1] / rounds:.4f}",
            **describe_regret(self.regret, self.guarantee, self.sampled),
        }
        return describe(f"{self.policy}: {self.k:,} pairs of {len(self.items):,} items, {rounds:,} rounds", figures)


def replay_pairs(
    contacts: Iterable[Iterable[Hashable]],
    k: int,
    policy: Policy | str = "sage-hedge",
    seed: Seed = None,
    *,
    items: Items | None = None,
) -> PairReplay:
    """Hold the union of k pairs, and score when it has both ids of the round's contact.

    `contacts` lists pairs of ids, or is a table of two columns. A budget of B items allows k = B // 2.
    A round costs O(N^2).

    >>> run = replay_pairs([("a", "b"), ("b", "c"), ("c", "a"), ("a", "d")] * 50, k=3, seed=0)
    >>> run.best_items(3)
    Optimum: 150.00 (exact, by enumeration), items ('a', 'b', 'c')
    """
    labels, contacts = inputs.row_labels(contacts), inputs.as_pandas(contacts)
    if getattr(contacts, "ndim", 1) == 2:
        contacts = np.ma.asarray(contacts, dtype=object).tolist()
    ends: list[Hashable] = []
    for row, contact in enumerate(inputs.entries(contacts, "contacts", MAX_ROUNDS)):
        pair = list(contact) if isinstance(contact, Iterable) and not isinstance(contact, str | bytes) else []
        if len(pair) != 2 or pair[0] is pair[1] or (pair[0] == pair[1]) is True:
            raise ValueError(f"contact {row} must be a pair of different ids, not {contact!r}")
        ends += pair
    round_rows(None, labels, len(ends) // 2, "contacts")
    numbers, catalog = number_requests(ends, items, per_row=2)
    live = LivePairs(catalog.ids, k, policy, rounds=len(ends) // 2, seed=seed)
    return live._record(numbers.reshape(-1, 2).tolist())


def replay_pair_rewards(
    rewards: ArrayLike, k: int, policy: Policy | str = "sage-hedge", seed: Seed = None
) -> PairReplay:
    """`replay_pairs` for a table of rounds by items in [0, 1], where the pair i, j earns r_i r_j."""
    table, items = reward_table(rewards)
    return LivePairs(items, k, policy, rounds=len(table), dense=True, seed=seed)._record(list(table))
