"""Learning rates, and the upper bounds on expected regret that they give.

Throughout, n = C(N, k), D = k ln(N / k), and s is 1 for requests and min(k, N - k) for dense rewards.
"""

import math

from fgraph._checks import real_number
from fgraph.ksets.game import SetGame


def hedge_rate(game: SetGame) -> float:
    """sqrt(8 ln n / T) / s."""
    return math.sqrt(8 * game.log_sets / game.horizon) / max(game.spread, 1)


def hedge_bound(game: SetGame) -> float:
    """s sqrt(T ln n / 2), for SAGE-Hedge at `hedge_rate`.

    >>> round(hedge_bound(SetGame(items=2400, k=240, rounds=100_000)))
    6231
    """
    return game.spread * math.sqrt(game.horizon * game.log_sets / 2)


def first_order_rate(complexity: float, budget: float) -> float:
    """ln(1 + sqrt(2 complexity / budget)), for a budget on the best set's loss or reward."""
    return math.log1p(math.sqrt(2 * complexity / budget)) if budget > 0 else math.inf


def small_loss_bound(game: SetGame, loss: float) -> float:
    """sqrt(2 L ln n) + ln n, for SAGE-Hedge tuned in advance to a limit L on the best set's loss."""
    return math.sqrt(2 * real_number(loss, "loss") * game.log_sets) + game.log_sets


def gain_bound(game: SetGame, gain: float) -> float:
    """sqrt(2 G ln n), for SAGE-Hedge tuned in advance to a limit G on the best set's reward."""
    return math.sqrt(2 * real_number(gain, "gain") * game.log_sets)


def adahedge_bound(game: SetGame, loss: float | None = None) -> float:
    """SAGE-AdaHedge's bound. For requests it shrinks with the best set's `loss`, known only in hindsight."""
    rounds, log_sets = game.horizon, game.log_sets
    if game.dense or loss is None:
        return game.spread * (math.sqrt(rounds * log_sets) + 4 / 3 * log_sets + 2)
    loss = real_number(loss, "loss", 0, rounds)
    return 2 * math.sqrt(loss * (rounds - loss) * log_sets / rounds) + 16 / 3 * log_sets + 2


def ftrl_rate(game: SetGame, energy: float) -> float:
    """sqrt(2 D / Q), where the energy Q sums the k largest squared gradient entries of every round."""
    return math.sqrt(2 * game.entropy_range / energy) if energy > 0 else 0.0


def ftrl_bound(game: SetGame, energy: float | None = None, rate: float | None = None) -> float:
    """D / rate + rate Q / 2, which is sqrt(2 D Q) at `ftrl_rate`. Q defaults to T, or k T if dense."""
    energy = game.most_reward * game.horizon if energy is None else real_number(energy, "energy")
    if rate is None or game.entropy_range == 0 or energy == 0:
        return math.sqrt(2 * game.entropy_range * energy)
    return game.entropy_range / rate + rate * energy / 2 if rate > 0 else math.inf


def anytime_ftrl_bound(game: SetGame) -> float:
    """2 sqrt(D q T), for the rates sqrt(D / (q t)); q is 1, or k if dense."""
    return 2 * math.sqrt(game.entropy_range * game.most_reward * game.horizon)


def component_hedge_bound(game: SetGame, gain: float) -> float:
    """sqrt(2 G D), for Component Hedge tuned in advance to a limit G on the best set's reward."""
    return math.sqrt(2 * real_number(gain, "gain") * game.entropy_range)


def _gaussian_width(game: SetGame) -> float:
    """A bound on the expected sum of the k largest of N standard normals."""
    return math.sqrt(2 * game.k * game.log_sets)


def ftpl_scale(game: SetGame) -> float:
    """The standard deviation of FTPL's noise."""
    if game.dense or game.k == game.items:
        return math.sqrt(game.horizon) / 2
    return math.sqrt(game.horizon / (2 * _gaussian_width(game) * math.sqrt(2 * math.pi)))


def ftpl_bound(game: SetGame) -> float:
    """With W = sqrt(2 k ln n): sqrt(2 W T / sqrt(2 pi)), or W sqrt(T) if dense."""
    return 2 * _gaussian_width(game) * ftpl_scale(game)


def online_greedy_bound(game: SetGame) -> float:
    """sqrt(2 k T ln N) + k ln N, against `greedy_ratio` times the best set's reward."""
    complexity = game.k * math.log(game.items)
    return math.sqrt(2 * game.horizon * complexity) + complexity


def greedy_ratio(k: int) -> float:
    """1 - (1 - 1/k)^k, the share of the optimum that greedy secures on a monotone submodular function."""
    return 1 - (1 - 1 / k) ** k


def curvature_ratio(curvature: float, k: int) -> float:
    """1 - curvature (1 - 1/k): a k-set is worth at least this share of its items' separate values."""
    return 1 - real_number(curvature, "curvature", 0, 1) * (1 - 1 / k)
