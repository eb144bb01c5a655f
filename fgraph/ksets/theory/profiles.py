"""Which mistake profiles a k-set policy can achieve (Theorems 1-3, after Cover 1966).

A profile gives each sequence of T requests a fraction of misses to stay within. It is an array with one axis
of length N a round. A policy achieves it if its expected fraction of misses is never larger.
With a = k / N, Theorem 2 says that a stable profile is achievable exactly if its mean is at least 1 - a.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from fgraph import inputs
from fgraph._checks import real_number, whole_number
from fgraph.ksets._inputs import check_sizes
from fgraph.ksets.game import SetGame
from fgraph.ksets.policies.base import Player, Policy, one_hot
from fgraph.ksets.policies.names import resolve
from fgraph.solvers.kernel import Floats

MAX_SEQUENCES = 20_000_000
MAX_PLAYED_SEQUENCES = 1_000_000
SLACK = 1e-12


def _shape(items: int, rounds: int, limit: int = MAX_SEQUENCES) -> tuple[int, ...]:
    items, rounds = whole_number(items, "items", 1), whole_number(rounds, "rounds", 1)
    if rounds > 32 or items**rounds > limit:
        raise ValueError(f"{items}^{rounds} sequences are too many: the limits are {limit:,}, and 32 rounds")
    return (items,) * rounds


def _checked(profile: ArrayLike, k: int) -> Floats:
    table = inputs.floats(profile, "the profile")
    if len(set(table.shape)) != 1:
        raise ValueError(f"a profile needs one axis of length N a round, but has shape {table.shape}")
    _shape(check_sizes(len(table), k)[0], table.ndim)
    if not np.isfinite(table).all():
        sequence = tuple(np.argwhere(~np.isfinite(table))[0].tolist())
        raise ValueError(f"a profile must be finite, but is {table[sequence]} on the sequence {sequence}")
    return table


def is_stable(profile: ArrayLike, k: int) -> bool:
    """Whether, as any one request varies, max - mean <= a / T and mean - min <= (1 - a) / T."""
    table = _checked(profile, k)
    share, rounds = k / len(table), table.ndim
    for axis in range(rounds):
        excess = rounds * (table - table.mean(axis=axis, keepdims=True))
        if excess.max() > share + SLACK or excess.min() < share - 1 - SLACK:
            return False
    return True


def achievability_margin(profile: ArrayLike, k: int) -> float:
    """The largest c such that some policy achieves profile - c, by backward induction.

    It is exact for every profile. For a stable one, Theorem 2 says that it is the mean, less 1 - a.
    """
    table = _checked(profile, k)
    items, rounds = len(table), table.ndim
    overshoot = -rounds * table  # misses to come under best play, less the misses allowed
    for _ in range(rounds):
        # Marginals level the worst outcomes: k in all can be spent on them, and at most 1 on each.
        worst = -np.sort(-overshoot, axis=-1)
        levelled = ((np.cumsum(worst, axis=-1) - k) / np.arange(1, items + 1)).max(axis=-1)
        overshoot = 1 + np.maximum(levelled, worst[..., 0] - 1)
    return -float(overshoot) / rounds


def is_achievable(profile: ArrayLike, k: int) -> bool:
    """Whether some policy achieves the profile.

    >>> is_achievable(np.full((3, 3), 2 / 3), k=1), is_achievable(np.full((3, 3), 0.6), k=1)
    (True, False)
    """
    return achievability_margin(profile, k) >= -SLACK


def marginal_player(policy: Policy | str, game: SetGame) -> Player:
    name, rule = resolve(policy)
    if not rule.has_marginals:
        raise ValueError(f"{name} has no closed-form marginals")
    return Player(rule.tuned(game))


def mistake_profile(policy: Policy | str, items: int, k: int, rounds: int) -> Floats:
    """A policy's exact expected fraction of misses on every sequence of requests."""
    misses = np.zeros(_shape(items, rounds, MAX_PLAYED_SEQUENCES))

    def explore(player: Player, below: Floats) -> None:
        below += (1 - player.play).reshape(-1, *[1] * (below.ndim - 1))
        for item in range(len(below) if below.ndim > 1 else 0):
            branch = Player(player.policy, player.state.copy(), player.played)
            branch.learn(one_hot(item, len(below)))
            explore(branch, below[item])

    explore(marginal_player(policy, SetGame(items, k, rounds)), misses)
    return misses / rounds


@dataclass(frozen=True, eq=False, repr=False)
class CoverPolicy(Policy):
    """The policy that achieves a stable profile (Theorem 2): p_i = a + T (phi(past) - phi(past, i)).

    phi of a prefix is its mean over all continuations. On every sequence, the expected fraction of misses is
    exactly the profile, less `achievability_margin`. Replay it with `items` in the order of the axes.
    """

    profile: Floats

    needs_requests = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "profile", _checked(self.profile, 1).copy())

    @cached_property
    def _means(self) -> list[Floats]:
        """For each round, a row for each past, with phi of that past and each next request."""
        means = [self.profile.reshape(-1, len(self.profile))]
        while len(means) < self.profile.ndim:
            means.append(means[-1].mean(axis=1).reshape(-1, len(self.profile)))
        return means[::-1]

    def start(self, actions: int) -> Floats:
        """The state ends with the past's number, which has the requests as its digits."""
        if actions != len(self.profile) or (self.game.rounds or 0) > self.profile.ndim:
            raise ValueError(f"the profile is for {len(self.profile)} items and {self.profile.ndim} rounds")
        if not is_stable(self.profile, self.game.k):
            raise ValueError(f"the profile is not stable for k = {self.game.k}")
        return super().start(actions)

    def fill(self, state: Floats, weight: float, place: float, play: Floats) -> float:
        _check_unfinished(place, self.profile.ndim)
        ahead = self._means[int(place)][int(state[-1])]
        play[:] = np.clip(self.game.k / len(play) + self.profile.ndim * (ahead.mean() - ahead), 0, 1)
        return place

    def take(self, state: Floats, weight: float, loss: Floats, play: Floats, note: float) -> None:
        state[-1] = state[-1] * len(loss) + loss.argmin()

    def __repr__(self) -> str:
        return f"CoverPolicy({len(self.profile)} items, {self.profile.ndim} rounds)"


def _check_unfinished(played: float, rounds: int) -> None:
    if played >= rounds:
        raise ValueError(f"this policy is defined for {rounds} rounds, and all have been played")


def _uniform_concentration(game: SetGame) -> float:
    """gamma: the mean of |R / T|^2 under uniform requests, where R counts them."""
    return 1 / game.items + (1 - 1 / game.items) / game.horizon


@dataclass(frozen=True)
class QuadraticPolicy(Policy):
    """p_i = a + (slope / T) (R_i - mean R), for the counts R so far, at O(N) a round.

    Its expected fraction of misses is 1 - a - (slope / 2) (|R / T|^2 - 1/N - (1 - 1/N) / T).
    The slope may be at most T (N - k) / ((T - 1)(N - 1)), which is the default.
    """

    slope: float | None = None

    needs_requests = True

    def __post_init__(self) -> None:
        if self.slope is not None:
            real_number(self.slope, "slope")

    def start(self, actions: int) -> Floats:
        """The state ends with the slope."""
        game = self.game
        room = (game.items - game.k) / max(game.items - 1, 1)  # an item always requested must stay below 1
        steepest = room * game.horizon / max(game.horizon - 1, 1)
        if self.slope is not None and game.horizon > 1 and self.slope > steepest + SLACK:
            raise ValueError(f"slope must be at most {steepest:g} in this game, not {self.slope:g}")
        return np.append(np.zeros(actions), steepest if self.slope is None else self.slope)

    def fill(self, state: Floats, weight: float, place: float, play: Floats) -> float:
        _check_unfinished(place, self.game.horizon)
        lead = -state[:-1] - place / len(play)
        play[:] = np.clip(self.game.k / len(play) + state[-1] / self.game.horizon * lead, 0, 1)
        return place


def epsilon_range(items: int, k: int, rounds: int) -> tuple[float, float] | None:
    """The low < epsilon <= high for which `QuadraticProfile` is stable and beats chance (Theorem 3), or None.

    >>> [round(end, 4) for end in epsilon_range(items=3, k=1, rounds=3)], epsilon_range(3, 1, 2)
    ([0.098, 0.113], None)
    """
    game = SetGame(items, k, rounds)
    share, gamma = game.k / game.items, _uniform_concentration(game)
    low = share**2 / (1 / gamma - 1 + share)
    high = share * (1 + share) / (2 / gamma + share) if share <= 0.5 else (1 - share**2) / (2 / gamma + 1 - share)
    return (low, high) if high > low * (1 + SLACK) else None


@dataclass(frozen=True)
class QuadraticProfile:
    """Theorem 3's profile (1 - (epsilon / gamma) |R / T|^2) / (1 + a - epsilon).

    It is stable and achievable, and asks for fewer misses than chance, 1 - a, on concentrated sequences.

    >>> profile = QuadraticProfile(items=3, k=1, rounds=3, epsilon=0.11)
    >>> round(profile((0, 0, 0)), 5), is_stable(profile.table(), 1), is_achievable(profile.table(), 1)
    (0.65559, True, True)
    """

    items: int
    k: int
    rounds: int
    epsilon: float

    def __post_init__(self) -> None:
        allowed = epsilon_range(self.items, self.k, self.rounds)
        if allowed is None:
            raise ValueError(f"Theorem 3 has no profile for N = {self.items}, k = {self.k}, T = {self.rounds}")
        if not allowed[0] < real_number(self.epsilon, "epsilon") <= allowed[1]:
            raise ValueError(f"epsilon must lie in ({allowed[0]:.6g}, {allowed[1]:.6g}], not {self.epsilon:g}")

    @property
    def _scale(self) -> float:
        return 1 + self.k / self.items - self.epsilon

    @property
    def policy(self) -> QuadraticPolicy:
        """Theorem 2's policy for this profile, without the table."""
        return QuadraticPolicy(self._slope)

    @property
    def _slope(self) -> float:
        return 2 * self.epsilon / _uniform_concentration(SetGame(self.items, self.k, self.rounds)) / self._scale

    def __call__(self, sequence: ArrayLike) -> float:
        requests = np.asarray(sequence)
        if requests.shape != (self.rounds,) or not np.isin(requests, np.arange(self.items)).all():
            raise ValueError(f"a sequence must hold {self.rounds} item numbers in 0..{self.items - 1}")
        return float(self._from_squares((np.bincount(requests.astype(np.int64)) ** 2).sum()))

    def table(self) -> Floats:
        """The profile on every sequence."""
        shape = _shape(self.items, self.rounds)
        squares = np.full(shape, float(self.rounds))  # |R|^2 counts the ordered pairs of equal requests
        for first, second in itertools.combinations(np.indices(shape, sparse=True), 2):
            squares += 2 * (first == second)
        return self._from_squares(squares)

    def _from_squares(self, squares: Floats) -> Floats:
        return 1 / self._scale - self._slope / 2 * squares / self.rounds**2
