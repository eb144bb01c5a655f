"""A k-set policy stepped one round at a time, on the user's own item ids."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from fgraph._checks import Seed
from fgraph.ksets._inputs import Catalog, Items
from fgraph.ksets.names import resolve
from fgraph.ksets.policy import Game, Player, Policy, one_hot
from fgraph.solvers.kernel import Floats, Ints


class Live:
    """Call `predict` for this round's set, then `observe` or `observe_rewards` to end the round.

    `items` lists the ids, or is their number. The policy defaults to SAGE-Hedge if `rounds` is given, and
    else to SAGE-AdaHedge, which needs no horizon. Refused feedback changes nothing.

    >>> live = Live(["a", "b", "c"], k=2, seed=0)
    >>> len(live.predict())
    2
    >>> _ = live.observe("c")
    >>> live.marginals.round(2)
    array([0.51, 0.51, 0.98])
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
        if policy is None:
            policy = "sage-adahedge" if rounds is None else "sage-hedge"
        self.policy, rule = resolve(policy)
        self._catalog = Catalog(items)
        self._player: Player = rule.start(Game(len(self._catalog), k, rounds, dense), np.random.default_rng(seed))
        self._chosen: Ints | None = None
        self.expected_hits = 0.0
        self.drawn_hits = 0.0

    @property
    def items(self) -> tuple[Hashable, ...]:
        return self._catalog.ids

    @property
    def played(self) -> int:
        return self._player.played

    @property
    def marginals(self) -> Floats | None:
        """Each item's chance to be in this round's set, in the order of `items`. None for FTPL."""
        return self._player.marginals

    @property
    def regret(self) -> float:
        """The best fixed set's hits so far, less the expected hits."""
        return self._player.best - self.expected_hits

    @property
    def guarantee(self) -> float | None:
        """A proved bound on `regret`. A link policy has none, since its bound is not about hits."""
        return self._player.guarantee() if self._player.link is None else None

    def predict(self) -> list[Hashable]:
        """This round's set. It is drawn once, so asking again gives the same one."""
        return self._catalog.named(self._draw())

    def observe(self, item: Hashable) -> bool:
        """End the round with a request, and say whether the set held it."""
        return self._step(one_hot(self._catalog.number(item), len(self._catalog))) > 0

    def observe_rewards(self, rewards: Any) -> float:
        """End the round with rewards in [0, 1], and return their sum over the set.

        Give a vector in the order of `items`, or a mapping or Series by id, in which an absent item earns 0.
        """
        if not self._player.game.dense:
            raise ValueError("this policy is tuned for one request a round; create it with dense=True")
        return self._step(self._catalog.rewards(rewards))

    def _draw(self) -> Ints:
        if self._chosen is None:
            self._chosen = self._player.draw()
        return self._chosen

    def _step(self, reward: Floats) -> float:
        expected, drawn = self._player.step(reward, self._draw())
        self._chosen = None
        self.expected_hits += expected
        self.drawn_hits += drawn
        return drawn

    def __repr__(self) -> str:
        game = self._player.game
        return f"Live({self.policy}: {game.k:,} of {game.items:,} items, {self.played:,} rounds played)"
