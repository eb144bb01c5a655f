"""A k-set policy in a running system: ask for a set now, and report its reward whenever it comes."""

from collections.abc import Hashable
from typing import Any, ClassVar, Self

import numpy as np

from fgraph._checks import Seed, one_of, whole_number
from fgraph.ksets._inputs import Catalog, Items
from fgraph.ksets.policies.base import Draw, Player, Policy
from fgraph.ksets.rewards.models import Functions, Pairs, Sums
from fgraph.learners.pending import Pending, RoundsById
from fgraph.programs.result import Report
from fgraph.solvers.kernel import Floats

GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")


class Live(Report, RoundsById):
    """Call `predict` for a round's set, then `observe` or `observe_rewards` to end the round.

    `items` lists the ids, or is their number. The policy defaults to SAGE-Hedge if `rounds` is given, and else to
    SAGE-AdaHedge, which needs no horizon. Rounds that are given an `id` may overlap: their feedback may be late, out
    of order, or never come. Refused feedback changes nothing.

    >>> live = Live(["a", "b", "c"], k=2, seed=0)
    >>> len(live.predict("monday")), len(live.predict("tuesday"))
    (2, 2)
    >>> _ = live.observe("c", id="tuesday")
    >>> live.marginals.round(2), live.pending
    (array([0.51, 0.51, 0.98]), ['monday'])
    """

    model: ClassVar[type[Sums]] = Sums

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
        self._model, self._rng = self.model(Catalog(items), k, policy, rounds, dense), np.random.default_rng(seed)
        self.policy, self.items = self._model.name, self._model.catalog.ids
        self._pending: Pending[Draw] = Pending()
        self.expected_hits = self.drawn_hits = 0.0

    def predict(self, id: Hashable = None) -> list[Hashable]:
        """A round's set. It is drawn once, so asking again before the round ends gives the same one."""
        return self._model.catalog.named(self._model.held(self._draw(id).chosen))

    def observe(self, *feedback: Any, id: Hashable = None) -> Any:
        """End a round with its request, and say whether the set held it."""
        earned = self._end(id, self._model.event(*feedback))
        return earned if self.model is Functions else earned > 0

    def observe_rewards(self, rewards: Any, id: Hashable = None) -> float:
        """End a round with rewards in [0, 1], and return what the set earned.

        Give a vector in the order of `items`, or a mapping or Series by id, in which an absent item earns 0.
        """
        if self.model is Functions:
            raise ValueError("this policy plays set functions; call observe(SumReward(rewards))")
        if not self._model.game.dense:
            raise ValueError("this policy is tuned for one request or contact a round; create it with dense=True")
        return self._end(id, self._model.catalog.rewards(rewards))

    def _draw(self, id: Hashable) -> Draw:
        if id not in self._pending:
            self._pending.add(id, self._model.player.draw(self._rng))
        return self._pending[id]

    def _end(self, id: Hashable, feedback: Any) -> float:
        if id is None and self._pending and None not in self._pending:
            raise ValueError(f"say which round this is with id=; the oldest pending is {self.pending[0]!r}")
        score = self._model.step(self._draw(id) if id is None else self._pending[id], feedback)
        del self._pending[id]
        self.expected_hits += score.expected
        self.drawn_hits += score.drawn
        return score.held

    @property
    def played(self) -> int:
        """The number of rounds that have ended."""
        return self._model.player.played

    @property
    def marginals(self) -> Floats | None:
        """Each item's (or pair's) chance to be in the next set that is drawn. None where that has no closed form."""
        return self._model.player.play.copy() if self._model.policy.has_marginals else None

    @property
    def regret(self) -> float | None:
        """The best fixed set's hits in the rounds that have ended, less the expected hits. None for set functions."""
        return None if self.model is Functions else self._model.best_total - self.expected_hits

    @property
    def guarantee(self) -> float | None:
        """A proved bound on `regret`, with the cost of late feedback. A link has none, as its bound is not on hits."""
        return None if self.model is Functions or self._model.link else self._model.guarantee()

    def summary(self) -> dict[str, Any]:
        sizes = {"k": self._model.game.k, "items": len(self.items), "played": self.played, "pending": len(self.pending)}
        return {"policy": self.policy, **sizes, "regret": self.regret, "guarantee": self.guarantee}

    def snapshot(self) -> dict[str, Any]:
        """The whole state, for `fgraph.save`."""
        model, game = self._model, self._model.game
        return {
            "game": (self.items, game.k, game.rounds, game.dense),
            "policy": model.policy,
            "state": model.player.state,
            "played": self.played,
            "totals": model.totals,
            "sums": (self.expected_hits, self.drawn_hits, model.lateness),
            "pending": {id: tuple(draw) for id, draw in self._pending.items()},
            "random": self._rng.bit_generator.state,
        }

    @classmethod
    def restore(cls, game: Any, policy: Policy, state: Any, played: int, totals: Any, sums: Any,
                pending: dict[Any, Any], random: dict[str, Any]) -> Self:  # fmt: skip
        items, k, rounds, dense = game
        generator = getattr(np.random, one_of(random["bit_generator"], "the generator", GENERATORS))()
        generator.state = random
        live = cls(items, k, policy, rounds=rounds, dense=dense, seed=generator)
        model, state, totals = live._model, np.array(state, float), np.array(totals, float)
        fits = state.shape == model.player.state.shape and totals.shape == model.totals.shape
        if not (fits and np.isfinite(state).all()):
            raise ValueError("the policy's arrays do not fit its items")
        model.player, model.totals = Player(model.player.policy, state, whole_number(played, "played")), totals
        live.expected_hits, live.drawn_hits, model.lateness = map(float, sums)
        live._pending = Pending({id: Draw(*draw) for id, draw in pending.items()})
        return live


class LivePairs(Live):
    """`Live` for pairwise rewards. The set is the union of k pairs, so it holds at most 2 k items.

    `observe` takes the two items of a contact, and under `observe_rewards` a pair earns r_i r_j.

    >>> live = LivePairs(["ann", "bo", "cy", "di"], k=1, rounds=20, seed=0)
    >>> for _ in range(20):
    ...     _ = live.observe("bo", "di")
    >>> live.predict()
    ['bo', 'di']
    """

    model = Pairs


class LiveSets(Live):
    """`Live` for set functions. `observe` takes the round's function, and returns what the set earned.

    The policy defaults to "chain-ftrl", which needs `rounds`. No function is kept, so regret is not known.

    >>> from fgraph.ksets import MaxReward
    >>> live = LiveSets(items=3, k=2, rounds=100, policy="online-greedy", seed=0)
    >>> len(live.predict()), live.observe(MaxReward([1, 1, 0]))
    (2, 1.0)
    """

    model = Functions
