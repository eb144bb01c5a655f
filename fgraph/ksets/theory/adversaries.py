"""Lower bounds on regret, and the reward sequences that force them.

The thesis's Theorem 13 forces regret of order sqrt(k T) with sums, and its Theorem 14 sqrt(k T ln(N / k)) with maxima.
They hold on average over a random sequence, and so for the worst one; a given trace can be far easier.
"""

import math

import numpy as np
import scipy

from fgraph._checks import Seed, check_limit, whole_number
from fgraph.inputs import MAX_CELLS
from fgraph.ksets._inputs import MAX_ROUNDS
from fgraph.ksets.game import SetGame
from fgraph.ksets.policies.base import Policy, one_hot
from fgraph.ksets.theory.profiles import marginal_player
from fgraph.solvers.kernel import Floats, Ints


def _game(items: int, k: int, rounds: int) -> SetGame:
    return SetGame(items, k, whole_number(rounds, "rounds", 1, MAX_ROUNDS))


def _halved_game(items: int, k: int, rounds: int) -> SetGame:
    game = _game(items, k, rounds)
    if game.items < 2 * game.k:
        raise ValueError(f"Theorem 13 needs at least 2 k = {2 * game.k} items, not {game.items}")
    return game


def _likely_counts(rounds: int, chance: float) -> Ints:
    """The values of a binomial count outside which less than 1e-25 of its probability lies."""
    mean, reach = rounds * chance, 12 * math.sqrt(rounds * chance) + 40
    return np.arange(max(0, int(mean - reach)), min(rounds, int(mean + reach)) + 1)


def sum_adversary(items: int, k: int, rounds: int, seed: Seed = None) -> Ints:
    """Theorem 13's requests: uniform on the first 2 k items, so that no policy expects over T / 2 hits."""
    game = _halved_game(items, k, rounds)
    return np.random.default_rng(seed).integers(2 * game.k, size=game.horizon)


def sum_lower_bound(items: int, k: int, rounds: int) -> float:
    """The regret that every policy expects at least against `sum_adversary`, with sum or max rewards.

    Pair the 2 k items up, and keep the more requested of each pair. This is that set's exact mean lead over
    T / 2. It tends to sqrt(k T / (2 pi)), which is not itself a lower bound.

    >>> round(sum_lower_bound(items=20, k=10, rounds=1000), 3)
    39.849
    """
    game = _halved_game(items, k, rounds)
    counts = _likely_counts(game.horizon, 1 / game.k)
    counts = counts[counts > 0]
    mean_differences = counts * scipy.stats.binom.pmf((counts - 1) // 2, counts - 1, 0.5)
    return game.k / 2 * float(scipy.stats.binom.pmf(counts, game.horizon, 1 / game.k) @ mean_differences)


def max_adversary(items: int, k: int, rounds: int, seed: Seed = None) -> Floats:
    """Theorem 14's table of rounds by items: each entry is 1 with probability 1 / (2 k), and else 0."""
    game = _game(items, k, rounds)
    check_limit(game.horizon * game.items, "the number of entries in the reward table", MAX_CELLS)
    table = np.random.default_rng(seed).random((game.horizon, game.items))
    return np.less(table, 1 / (2 * game.k), out=table)


def max_lower_bound(items: int, k: int, rounds: int) -> float:
    """The regret that every policy expects at least against `max_adversary`, with max rewards.

    Split the items into k blocks, and keep the best of each. With x = 1 / (2 k), and q the mean of the best
    item's share of ones, that set leads every policy by T ((1 - x)^k - (1 - q)^k). Any N, k and T will do.

    >>> max_lower_bound(70, 10, 400) > max_lower_bound_simplified(70, 10, 400)
    True
    """
    game = _game(items, k, rounds)
    chance = 1 / (2 * game.k)
    counts = _likely_counts(game.horizon, chance)
    with np.errstate(divide="ignore"):
        exceeded = -np.expm1(game.items // game.k * np.log1p(-scipy.stats.binom.sf(counts, game.horizon, chance)))
    best_share = float(counts[0] + exceeded.sum()) / game.horizon
    return max(game.horizon * ((1 - chance) ** game.k - (1 - best_share) ** game.k), 0.0)


def max_lower_bound_simplified(items: int, k: int, rounds: int) -> float:
    """Theorem 14 as stated: 0.02 sqrt(k T ln(N / k)), for N >= 7 k and T >= 16 k ln(N / k)."""
    game = _game(items, k, rounds)
    if game.items < 7 * game.k or game.horizon < 16 * game.entropy_range:
        raise ValueError("Theorem 14 needs N >= 7 k and T >= 16 k ln(N / k); max_lower_bound needs neither")
    return 0.02 * math.sqrt(game.horizon * game.entropy_range)


def cache_adversary(policy: Policy | str, k: int, rounds: int) -> Ints:
    """Requests for whichever of k + 1 items the policy is least likely to hold.

    A deterministic policy such as LRU or LFU misses them all, so its regret is at least k T / (k + 1).

    >>> cache_adversary("lru", k=2, rounds=7).tolist()
    [0, 1, 2, 0, 1, 2, 0]
    """
    game = _game(whole_number(k, "k", 1) + 1, k, rounds)
    player, requests = marginal_player(policy, game), np.empty(game.horizon, np.int64)
    for t in range(game.horizon):
        requests[t] = player.play.argmin()
        player.learn(one_hot(requests[t], game.items))
    return requests
