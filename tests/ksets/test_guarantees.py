"""Every bound for sum rewards, over all short sequences and on long hostile ones."""

import itertools
import math

import numpy as np
import pytest
from scipy.stats import binom, norm

from fgraph import ksets
from fgraph.ksets import SetGame, bounds
from fgraph.ksets.policies.base import Player

PROVED = [name for name in ksets.POLICIES if name.startswith(("sage", "component"))]


def every_ending(policy, game, rewards):
    """The best set's reward, the regret and the guarantee after each sequence of game.rounds rewards."""

    def explore(player, totals, earned):
        if player.played == game.rounds:
            best = np.sort(totals)[-game.k :].sum()
            yield best, best - earned, player.policy.bound(player.state, player.played, best)
            return
        for reward in rewards:
            branch = Player(player.policy, player.state.copy(), player.played)
            branch.learn(reward)
            yield from explore(branch, totals + reward, earned + reward @ player.play)

    return explore(Player(policy.tuned(game)), 0.0, 0.0)


def corners(items):
    return np.array(list(itertools.product([0.0, 1.0], repeat=items)))


def stated_bound(name, game, best):
    """The closed forms, written out apart from the library's."""
    n, d = math.log(math.comb(game.items, game.k)), game.k * math.log(game.items / game.k)
    s, most = (min(game.k, game.items - game.k), game.k * game.rounds) if game.dense else (1, game.rounds)
    t = game.rounds
    return {
        "sage-hedge": s * math.sqrt(t * n / 2),
        "sage-hedge-small-loss": math.sqrt(2 * most * n) + n,
        "sage-hedge-gain": math.sqrt(2 * most * n),
        "sage-adahedge": s * (math.sqrt(t * n) + 4 / 3 * n + 2)
        if game.dense
        else 2 * math.sqrt(best * (t - best) * n / t) + 16 / 3 * n + 2,
        "sage-ftrl": math.sqrt(2 * d * most),
        "sage-ftrl-anytime": 2 * math.sqrt(d * most),
        "component-hedge": math.sqrt(2 * most * d),
    }[name]


@pytest.mark.parametrize("name", PROVED)
@pytest.mark.parametrize(
    "game",
    [SetGame(2, 1, 8), SetGame(3, 2, 5), SetGame(4, 2, 4), SetGame(3, 2, 3, True), SetGame(4, 2, 2, True)],
    ids=str,
)
def test_guarantees_hold_on_all_short_sequences(name, game):
    rewards = corners(game.items) if game.dense else np.eye(game.items)
    for best, regret, guarantee in every_ending(ksets.POLICIES[name], game, rewards):
        stated = stated_bound(name, game, best)
        assert regret <= guarantee + 1e-9 <= stated + 2e-9
        assert name == "sage-adahedge" or guarantee == pytest.approx(stated)


@pytest.mark.parametrize("budget", [0, 1, 3])
@pytest.mark.parametrize("game", [SetGame(3, 2, 5), SetGame(3, 2, 2, True)], ids=str)
@pytest.mark.parametrize("tuning", ["small-loss", "gain"])
def test_a_budget_gives_a_guarantee_exactly_when_it_is_kept(game, budget, tuning):
    rewards = corners(3) if game.dense else np.eye(3)
    for best, regret, guarantee in every_ending(ksets.SageHedge(tuning, budget), game, rewards):
        spent = best if tuning == "gain" else game.most_reward * game.rounds - best
        assert regret <= guarantee + 1e-9 if spent <= budget else guarantee is None


@pytest.mark.parametrize("name", PROVED)
def test_guarantees_hold_against_a_long_adaptive_adversary(name):
    run = ksets.replay(ksets.cache_adversary(name, 3, 600), 3, items=4, policy=name)
    assert 0 < run.regret <= run.guarantee


@pytest.mark.parametrize("rate", [0.05, 1.0, 20.0])
def test_the_ftrl_bound_holds_for_gradients_of_any_sign(rate):
    gradients = np.random.default_rng(0).normal(0.1 * np.arange(6) - 0.3, 1, (200, 6))
    pasts = np.cumsum(gradients, axis=0) - gradients
    earned = sum(g @ ksets.capped_marginals(rate * past, 2) for g, past in zip(gradients, pasts, strict=True))
    energy = np.sort(gradients**2)[:, -2:].sum()
    assert np.sort(gradients.sum(axis=0))[-2:].sum() - earned <= bounds.ftrl_bound(SetGame(6, 2), energy, rate)


def test_the_link_guarantee_holds_on_all_short_sequences():
    policy = ksets.SageFTRL(link=ksets.LOG_LINK)
    for requests in itertools.product(range(3), repeat=3):
        run = ksets.replay(requests, 2, items=3, policy=policy)
        assert 0 < run.regret <= run.guarantee == pytest.approx(bounds.ftrl_bound(SetGame(3, 2, 3)))


def test_a_steep_link_on_dense_rewards_approaches_the_best_marginals():
    link = ksets.Link(lambda x: -np.expm1(-3 * x), lambda x: 3 * np.exp(-3 * x))
    rewards = np.random.default_rng(0).random((1500, 6)) < [0.5, 0.4, 0.3, 0.1, 0.05, 0.05]
    run = ksets.replay_rewards(rewards, 2, policy=ksets.SageFTRL(link=link))
    still = ksets.replay_rewards(rewards, 2, policy=ksets.SageFTRL(0.0, link))
    assert run.regret <= run.guarantee == pytest.approx(3 * bounds.ftrl_bound(SetGame(6, 2, 1500, True)))
    assert run.regret < still.regret and still.guarantee is None


@pytest.mark.parametrize("dense", [False, True])
def test_ftpl_has_its_gaussian_law_and_meets_its_bound(dense):
    game = SetGame(2, 1, 8, dense)
    deviation = math.sqrt(2) * bounds.ftpl_scale(game)
    firsts = np.array(list(itertools.product([0, 1], repeat=8)))
    signs = 2 * firsts - 1
    hits = norm.cdf(signs * (np.cumsum(signs, axis=1) - signs) / deviation).sum(axis=1)
    assert (4 + abs(signs.sum(axis=1)) / 2 - hits).max() <= bounds.ftpl_bound(game)
    live = ksets.Live(2, 1, "ftpl", rounds=8, dense=dense, seed=0)
    live.observe(1)
    assert np.mean([live.predict(id) for id in range(3000)]) == pytest.approx(norm.cdf(1 / deviation), abs=0.03)


def test_ftpl_meets_its_bound_on_average_with_larger_sets():
    requests = np.repeat([0, 1, 2, 3], [30, 30, 90, 90])
    runs = [ksets.replay(requests, 2, items=8, policy="ftpl", seed=seed) for seed in range(10)]
    assert runs[0].sampled and 0 < np.mean([run.regret for run in runs]) <= runs[0].guarantee


@pytest.mark.parametrize("policy", ["lru", "lfu"])
def test_deterministic_caches_have_linear_regret(policy):
    run = ksets.replay(ksets.cache_adversary(policy, 3, 400), 3, items=4, policy=policy)
    assert run.hit_rate == 0 and run.regret >= 300 and run.guarantee is None


@pytest.mark.parametrize(("k", "rounds"), [(1, 7), (2, 5), (3, 3)])
def test_the_sum_lower_bound_equals_enumeration(k, rounds):
    counts = np.eye(2 * k)[np.array(list(itertools.product(range(2 * k), repeat=rounds)))].sum(axis=1)
    bound = ksets.sum_lower_bound(2 * k, k, rounds)
    assert bound == pytest.approx(counts.reshape(-1, k, 2).max(axis=2).sum(axis=1).mean() - rounds / 2)
    for policy in ("sage-adahedge", "lru"):
        hits = rounds * (1 - ksets.mistake_profile(policy, 2 * k, k, rounds).mean())
        assert np.sort(counts)[:, k:].sum(axis=1).mean() - hits >= bound - 1e-9


def test_the_sum_lower_bound_approaches_its_leading_term():
    assert ksets.sum_lower_bound(4, 2, 10) == pytest.approx(1.762, abs=5e-4)
    assert ksets.sum_lower_bound(20, 10, 10**6) == pytest.approx(math.sqrt(1e7 / (2 * math.pi)), rel=1e-4)
    runs = [ksets.replay(ksets.sum_adversary(30, 5, 400, seed), 5, items=30) for seed in range(20)]
    assert np.mean([run.regret for run in runs]) >= ksets.sum_lower_bound(30, 5, 400)


def test_the_max_lower_bound_equals_enumeration():
    tables = np.array(list(itertools.product([0, 1], repeat=12))).reshape(-1, 3, 2, 2)  # round, block, item
    ones = tables.sum(axis=(1, 2, 3))
    leaders = tables.sum(axis=1).argmax(axis=2)
    earned = np.take_along_axis(tables, leaders[:, None, :, None], axis=3).max(axis=(2, 3)).sum(axis=1)
    assert ksets.max_lower_bound(4, 2, 3) == pytest.approx(0.25**ones * 0.75 ** (12 - ones) @ earned - 3 * 7 / 16)
    many = np.arange(5001)
    best = many @ np.diff(binom.cdf(many, 5000, 0.5) ** 7, prepend=0)
    assert ksets.max_lower_bound(7, 1, 5000) == pytest.approx(best - 2500)


@pytest.mark.parametrize("k", [1, 3, 40])
@pytest.mark.parametrize("ratio", [7, 50, 1000])
@pytest.mark.parametrize("longer", [1, 100])
def test_theorem_14_follows_from_the_exact_form(k, ratio, longer):
    sizes = k * ratio, k, longer * math.ceil(16 * k * math.log(ratio))
    assert ksets.max_lower_bound(*sizes) >= ksets.max_lower_bound_simplified(*sizes) > 0


def test_the_max_adversary_forces_its_regret():
    tables = [ksets.max_adversary(14, 2, 64, seed) for seed in range(12)]
    runs = [ksets.replay_functions(list(map(ksets.MaxReward, table)), 2, "set-hedge") for table in tables]
    assert np.mean(tables) == pytest.approx(0.25, abs=0.02)
    assert np.mean([run.regret for run in runs]) >= ksets.max_lower_bound(14, 2, 64)


def test_lower_bounds_refuse_sizes_outside_their_theorems():
    with pytest.raises(ValueError, match="at least 2 k"):
        ksets.sum_lower_bound(5, 3, 10)
    with pytest.raises(ValueError, match="N >= 7 k"):
        ksets.max_lower_bound_simplified(12, 2, 1000)
    with pytest.raises(ValueError, match="above the limit"):
        ksets.max_adversary(10**6, 2, 10**6)
