"""Max, pairwise and submodular rewards: offline optima and the policies' floors."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

from fgraph import ksets
from fgraph.ksets.offline import optima


def coverage(seed, items=6):
    covers = np.random.default_rng(seed).random((items, 8)) < 0.3
    return ksets.SetFunction(lambda s: covers[list(s)].any(axis=0).mean(), items, submodularity=1)


def brute_best(rewards, k):
    return max(sum(f(s) for f in rewards) for s in itertools.combinations(range(rewards[0].items), k))


def random_rewards(kind, seed, items=8, rounds=12):
    rng = np.random.default_rng(seed)
    if kind is ksets.LineReward:
        return [kind(position, items) for position in rng.integers(items, size=rounds)]
    if kind is ksets.SetFunction:
        return [coverage(100 * seed + t, items) for t in range(rounds)]
    return [kind(row) for row in rng.random((rounds, items)) * (rng.random((rounds, items)) < 0.5)]


KINDS = [
    ksets.SumReward,
    ksets.MaxReward,
    ksets.LineReward,
    ksets.NormReward,
    ksets.PairwiseReward,
    ksets.SetFunction,
]


def test_rewards_equal_their_definitions():
    r, chosen = [0.5, 0.2, 1.0, 0.4], [0, 1, 3]
    assert ksets.SumReward(r)(chosen) == pytest.approx(1.1)
    assert ksets.NormReward(r)(chosen) == pytest.approx(math.sqrt(0.45))
    assert ksets.PairwiseReward(r)(chosen) == pytest.approx(0.1 + 0.2 + 0.08)
    assert ksets.LineReward(2, 4)(chosen) == 0.75 and ksets.MaxReward(r)([]) == 0


@pytest.mark.parametrize("kind", KINDS)
def test_gains_and_chain_gradients_equal_differences(kind):
    f, order = random_rewards(kind, 0)[0], np.random.default_rng(0).permutation(8)
    gradient = f.chain_gradient(order)
    assert gradient[order] == pytest.approx([f(order[: i + 1]) - f(order[:i]) for i in range(8)])
    assert f.gains(order[:2]) == pytest.approx([f([*order[:2], i]) - f(order[:2]) for i in range(8)])
    assert ksets.is_monotone(f) and ksets.submodularity_ratio(f) == f.submodularity
    ratio, singles = ksets.bounds.curvature_ratio(ksets.curvature(f, 3), 3), f.singles()
    for s in map(list, itertools.combinations(range(8), 3)):
        assert f(s) >= f.submodularity * max(gradient[s].sum(), ratio * singles[s].sum()) - 1e-12


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("k", [1, 3, 8])
def test_every_route_to_the_optimum_agrees_with_enumeration(kind, k, monkeypatch):
    rewards = random_rewards(kind, k)
    rewards += rewards[:3]
    truth, best = brute_best(rewards, k), ksets.best_set(rewards, k)
    assert best.exact and best.value == pytest.approx(truth)
    monkeypatch.setattr(optima, "ENUMERATION_BUDGET", 0)
    for seconds in (0, 30):
        found = ksets.best_set(rewards, k, time_limit=seconds)
        assert len(set(found.items)) == k and sum(f(found.items) for f in rewards) == pytest.approx(found.lower)
        assert found.lower - 1e-9 <= truth <= found.upper + 1e-9
        assert kind is ksets.PairwiseReward or found.lower >= ksets.bounds.greedy_ratio(k) * found.upper - 1e-9
    assert found.exact or kind in (ksets.NormReward, ksets.SetFunction)


def test_a_bracket_is_labelled_and_cp_sat_closes_it():
    rewards = list(map(ksets.MaxReward, ksets.max_adversary(60, 6, 40, seed=0)))
    quick, searched = (ksets.best_set(rewards, 6, time_limit=seconds) for seconds in (0, 30))
    assert not quick.exact and "bracket" in repr(quick)
    assert searched.exact and searched.method == "CP-SAT" and quick.lower <= searched.value <= quick.upper


@pytest.mark.parametrize("seed", range(4))
def test_the_best_marginals_equal_a_convex_solver(seed):
    import cvxpy as cp

    rng, p = np.random.default_rng(seed), cp.Variable(12)
    rewards = rng.random((30, 12)) * (rng.random((30, 12)) < 0.3)
    problem = cp.Problem(cp.Maximize(cp.sum(cp.log1p(rewards @ p))), [p >= 0, p <= 1, cp.sum(p) == seed + 1])
    best, value = ksets.best_marginals(rewards, seed + 1, ksets.LOG_LINK), problem.solve(cp.CLARABEL)
    assert best.lower == pytest.approx(value, rel=1e-7) and best.upper - best.lower < 1e-7


@pytest.mark.parametrize("policy", [ksets.ChainFTRL("index"), ksets.SingletonFTRL(), ksets.SetHedge()], ids=str)
def test_floors_hold_on_all_short_sequences(policy):
    choices = [ksets.MaxReward(r) for r in ([1, 1, 0], [0, 0, 1], [0, 1, 0.5])]
    for rewards in itertools.product(choices, repeat=4):
        run = ksets.replay_functions(rewards, 2, policy)
        assert not run.sampled and run.reward >= run.floor and run.regret <= run.guarantee


@pytest.mark.parametrize("policy", ["chain-ftrl", "singleton-ftrl", "online-greedy", "set-hedge"])
def test_floors_hold_where_they_bite(policy):
    rounds, best = 900, 900
    run = ksets.replay_functions([ksets.MaxReward(np.eye(8)[i]) for i in (6, 7)] * 450, 2, policy, seed=0)
    linear = math.sqrt(2 * 2 * math.log(4) * 2 * rounds)
    stated = {
        "chain-ftrl": rounds / 4 - linear,
        "singleton-ftrl": (best - linear) / 2,
        "online-greedy": 0.75 * best - math.sqrt(4 * rounds * math.log(8)) - 2 * math.log(8),
        "set-hedge": best - math.sqrt(rounds * math.log(28) / 2),
    }[policy]
    assert run.reward >= run.floor >= stated - 1e-9 > 0
    assert abs(run.drawn_hits.sum() - run.reward) < 2 * math.sqrt(rounds)


def test_online_greedy_learns_a_cover():
    rewards = [coverage(seed) for seed in range(3)] * 100
    run, chance = (ksets.replay_functions(rewards, 2, name, seed=0) for name in ("online-greedy", "uniform"))
    assert run.sampled and run.reward >= max(run.floor, chance.reward)


def test_weak_submodularity_scales_the_floor():
    f = ksets.SetFunction(lambda s: (len(s) + len(s) ** 2 / 4) / 4, items=3)
    ratio = ksets.submodularity_ratio(f)
    assert ratio == pytest.approx(1.25 / 2.25)
    run = ksets.replay_functions([ksets.SetFunction(f.function, 3, ratio)] * 200, 1, seed=0)
    assert 0 < run.floor <= ratio * run.full.sum() / 3 <= run.reward


@pytest.mark.parametrize("policy", ["chain-ftrl", "singleton-ftrl", "online-greedy", "best-item-ftrl"])
def test_nothing_is_promised_for_an_undeclared_function(policy):
    assert ksets.replay_functions([lambda s: len(s) / 3] * 3, 2, policy, items=3).guarantee is None


@pytest.mark.parametrize("policy", ksets.SET_POLICIES)
def test_choosing_every_item_has_no_regret(policy):
    assert ksets.replay_functions([coverage(0)] * 3, 6, policy).regret == pytest.approx(0)


def test_the_regret_frame_uses_each_prefixs_optimum():
    rewards = random_rewards(ksets.LineReward, 0)
    run = ksets.replay_functions(rewards, 2, "best-item-ftrl", seed=0)
    truth = [brute_best(rewards[:end], 2) - run.expected_hits[:end].sum() for end in (4, 8, 12)]
    assert run.regret_frame(3)["regret"].tolist() == pytest.approx(truth)


@pytest.mark.parametrize("policy", ["chain-ftrl", "online-greedy"])
@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda s: 1.0, "empty set"),
        (lambda s: math.nan if s else 0, "finite"),
        (lambda s: len(s) == 1, "not monotone"),
        (ksets.MaxReward([1, 0]), "on 2 items, not 4"),
    ],
)
def test_a_refused_function_changes_nothing(policy, function, message):
    tried, clean = (ksets.LiveSets(4, 2, policy, rounds=9, seed=0) for _ in range(2))
    with pytest.raises(ValueError, match=message):
        tried.observe(function)
    f = ksets.NormReward([0.1, 0.5, 0.2, 0.6])
    assert [tried.observe(f) for _ in range(9)] == [clean.observe(f) for _ in range(9)]


def test_listing_too_many_sets_is_refused():
    with pytest.raises(ValueError, match="too many sets"):
        ksets.LiveSets(10**6, 10**5, "set-hedge", rounds=1)


def test_pairs_are_one_hot_sage_on_the_pairs():
    pairs, rng = list(itertools.combinations("abcde", 2)), np.random.default_rng(0)
    picks = rng.zipf(1.5, 300) % 10
    contacts = pd.DataFrame([pairs[i][:: rng.choice([1, -1])] for i in picks])
    run, plain = (
        ksets.replay_pairs(contacts, 3, seed=0, items=list("abcde")),
        ksets.replay(picks, 3, items=10),
    )
    assert run.expected_hits == pytest.approx(plain.expected_hits)
    assert run.to_frame()["regret"].to_numpy() == pytest.approx(plain.regret_curve)
    assert (run.union_hits >= run.drawn_hits).all() and run.union_hits.sum() > run.drawn_hits.sum()


def test_the_pair_guarantee_covers_the_smaller_set_on_all_short_sequences():
    assert [ksets.covered_size(k) for k in (1, 2, 3, 5, 6)] == [2, 2, 3, 3, 4]
    policy = ksets.SageHedge("small-loss", budget=0)  # three pairs can hold any three contacts
    for contacts in itertools.product(itertools.combinations(range(4), 2), repeat=3):
        run = ksets.replay_pairs(contacts, 3, policy, items=4)
        assert run.best_items(3).value - run.expected_hits.sum() <= run.regret <= run.guarantee


def test_dense_pairs_earn_the_products():
    rewards = np.random.default_rng(0).random((40, 4))
    products = np.column_stack([rewards[:, i] * rewards[:, j] for i, j in itertools.combinations(range(4), 2)])
    run = ksets.replay_pair_rewards(rewards, 2, seed=0)
    assert run.expected_hits == pytest.approx(ksets.replay_rewards(products, 2).expected_hits)
    assert run.best_items(3).value == pytest.approx(brute_best(list(map(ksets.PairwiseReward, rewards)), 3))
    live = ksets.LivePairs(4, 2, rounds=40, dense=True, seed=0)
    earned = ksets.PairwiseReward(rewards[0])(live.predict())
    assert live.observe_rewards(rewards[0]) == pytest.approx(earned) == run.union_hits[0]


@pytest.mark.parametrize(
    ("contacts", "k", "message"),
    [
        ([(1, 2), (3, 3)], 1, "contact 1"),
        ([(1, 2, 3)], 1, "contact 0"),
        ([(1, 2), (1, None)], 1, "row 1"),
        ([(1, 2)], 2, "number of pairs"),
    ],
)
def test_bad_contacts_are_named(contacts, k, message):
    with pytest.raises(ValueError, match=message):
        ksets.replay_pairs(contacts, k)
