"""Set-function policies, stepped live or replayed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fgraph import inputs
from fgraph._checks import Seed, whole_number
from fgraph.ksets._inputs import frozen, round_rows
from fgraph.ksets.names import resolve
from fgraph.ksets.optima import Optimum, best_set
from fgraph.ksets.policy import Game
from fgraph.ksets.runs import describe, describe_regret, per_round_frame
from fgraph.ksets.set_functions import SetReward, as_set_rewards
from fgraph.ksets.set_policies import SET_POLICIES, SetPlayer, SetPolicy
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

Function = SetReward | Callable[[frozenset[int]], float]


class LiveSets:
    """A set-function policy stepped one round at a time: `predict`, then `observe` the round's function.

    >>> from fgraph.ksets import MaxReward
    >>> live = LiveSets(items=3, k=2, rounds=100, policy="online-greedy", seed=0)
    >>> len(live.predict()), live.observe(MaxReward([1, 1, 0]))
    (2, 1.0)
    """

    def __init__(
        self, items: int, k: int, policy: SetPolicy | str = "chain-ftrl", *, rounds: int, seed: Seed = None
    ) -> None:
        self.policy, rule = resolve(policy, SET_POLICIES, SetPolicy)
        game = Game(items, k, whole_number(rounds, "rounds", 1), dense=True)
        self.player: SetPlayer = rule.start(game, np.random.default_rng(seed))
        self._chosen: Ints | None = None

    def predict(self) -> list[int]:
        """This round's set. It is drawn once, so asking again gives the same one."""
        if self._chosen is None:
            self._chosen = self.player.draw()
        return self._chosen.tolist()

    def observe(self, function: Function) -> float:
        """End the round, and return what the set earned. A refused function changes nothing."""
        (reward,) = as_set_rewards([function], self.player.game.items)
        earned = reward.value(np.array(self.predict(), dtype=np.int64))
        self.player.update(reward)
        self._chosen = None
        return earned


@dataclass(frozen=True, eq=False, repr=False)
class SetReplay:
    """What a policy earned on a sequence of set functions."""

    policy: str
    k: int
    functions: tuple[SetReward, ...]
    expected: Floats  # per round, over the policy's draw
    drawn: Floats  # per round, for the set that was drawn
    full: Floats  # per round, what all the items together earn
    best: Optimum
    floor: float | None  # a proved lower bound on the expected total reward
    sampled: bool  # the expectation has no closed form, so `expected` repeats `drawn`

    @property
    def reward(self) -> float:
        return float(self.expected.sum())

    @property
    def share(self) -> float:
        """The reward as a share of what all the items together earn."""
        return self.reward / float(self.full.sum()) if self.full.any() else 1.0

    @property
    def regret(self) -> float:
        """Against the set in `best`, which is the optimum if `best.exact`."""
        return self.best.lower - self.reward

    @property
    def guarantee(self) -> float | None:
        """The bound on expected regret that `floor` implies. It is linear in T for an approximate policy."""
        return None if self.floor is None else self.best.upper - self.floor

    def to_frame(self) -> "pd.DataFrame":
        return per_round_frame(expected=self.expected, drawn=self.drawn, full=self.full)

    def regret_frame(self, points: int = 40, time_limit: float = 0.0) -> "pd.DataFrame":
        """Regret after evenly spaced numbers of rounds, each against the best set for those rounds."""
        import pandas as pd

        rounds = len(self.functions)
        ends = np.unique(np.ceil(np.linspace(0, rounds, min(whole_number(points, "points", 1), rounds) + 1)))
        ends = ends[1:].astype(int)
        optima = [best_set(self.functions[:end], self.k, time_limit=time_limit) for end in ends]
        regret = np.array([best.lower for best in optima]) - np.cumsum(self.expected)[ends - 1]
        columns = {"regret": regret, "normalised_regret": regret / ends, "exact": [b.exact for b in optima]}
        return pd.DataFrame(columns, index=pd.Index(ends, name="rounds"))

    def __repr__(self) -> str:
        figures = {
            "reward": f"{self.reward:,.2f} ({self.share:.1%} of what all the items earn)",
            "best fixed set": str(self.best),
            **describe_regret(self.regret, self.guarantee, self.sampled),
        }
        size = f"{self.k:,} of {self.functions[0].items:,} items, {len(self.functions):,} rounds"
        return describe(f"{self.policy}: {size}", figures)


def replay_functions(
    functions: Iterable[Function],
    k: int,
    policy: SetPolicy | str = "chain-ftrl",
    seed: Seed = None,
    *,
    items: int | None = None,
    time_limit: float = 0.0,
) -> SetReplay:
    """Pick k items a round, earn that round's function of the set, then see the whole function.

    `policy` is a `SetPolicy` or a key of `SET_POLICIES`. `items` is needed for plain functions, and
    `time_limit` goes to `best_set`.

    >>> from fgraph.ksets import MaxReward
    >>> rounds = [MaxReward([1, 1, 0]), MaxReward([1, 1, 0]), MaxReward([0, 0, 1])] * 100
    >>> run = replay_functions(rounds, k=2, policy="set-hedge", seed=0)
    >>> run.best.value, run.reward >= run.floor
    (300.0, True)
    """
    rewards = as_set_rewards(functions, items)
    round_rows(None, inputs.row_labels(functions), len(rewards), "functions")
    live = LiveSets(rewards[0].items, k, policy, rounds=len(rewards), seed=seed)
    game = live.player.game
    best = best_set(rewards, game.k, time_limit=time_limit)
    earned, sampled = np.empty((3, len(rewards))), False
    with Progress("replay", len(rewards)) as progress:
        for t, reward in enumerate(rewards):
            mean = live.player.expected(reward)
            drawn = live.observe(reward)
            earned[:, t] = drawn if mean is None else mean, drawn, reward.value(np.arange(game.items))
            sampled |= mean is None
            progress.tick()
    expected, drawn_rewards, full = frozen(earned)
    floor = live.player.floor(rewards, best.lower)
    return SetReplay(live.policy, game.k, tuple(rewards), expected, drawn_rewards, full, best, floor, sampled)
