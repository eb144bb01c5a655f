"""One counterexample for each statement of the thesis that docs/k-experts.md corrects."""

import itertools
import math

import numpy as np
import pytest

from fgraph import ksets


def test_theorem_10_fails_for_monotone_rewards():
    both = ksets.SetFunction(lambda s: len(s) == 2, items=2)
    run = ksets.replay_functions([both] * 100, 1, seed=0)
    assert ksets.is_monotone(both) and run.guarantee is None
    assert run.best.value == 0 and run.full.sum() / 2 - run.reward == 50


def test_theorem_10_fails_for_subadditive_rewards():
    f = ksets.SetFunction(lambda s: (len(s) + 1) // 2, items=3)
    run = ksets.replay_functions([f] * 90, 2, seed=0)
    assert 2 / 3 * run.full.sum() - run.best.value == pytest.approx(30)


def test_the_function_of_corollary_14_1_refutes_theorem_10_too():
    vectors = list(itertools.product([0, 1], repeat=7))  # Theorem 14's rewards at k = 1 are fair coins
    rewards = [lambda s, r=r: len(s) * max((r[i] for i in s), default=0) for r in vectors]
    run = ksets.replay_functions(rewards, 1, items=7, seed=0)
    assert (run.full.sum() / 7 - run.best.value) / 128 == pytest.approx(0.5 - 0.5**7)


def test_the_printed_curvature_ratio_fails():
    f = ksets.SetFunction(lambda s: bool(s & {0, 1, 2}) + 0.9 * len(s & {3, 4}), items=5, submodularity=1)
    ratio = ksets.bounds.curvature_ratio(ksets.curvature(f, 3), 3)
    run = ksets.replay_functions([f] * 1200, 3, ksets.SingletonFTRL(max_gain=0.1), seed=0)
    assert ratio == pytest.approx(1 / 3) and run.best.value == pytest.approx(2.8 * 1200)
    assert ratio * 2.8 <= run.expected_hits[-1] == pytest.approx(1, abs=1e-3)
    assert run.floor <= run.reward < (1 - ratio) * run.best.value


def test_algorithm_5_needs_the_index_zero():
    weights, k = np.ones(4), 2
    for capped in range(1, 4):  # each printed choice gives the last capped item less than 1, or no scale
        assert (k - capped) / weights[capped:].sum() * weights[capped - 1] < 1
    assert ksets.capped_marginals(np.log(weights), k) == pytest.approx([0.5] * 4)
    assert ksets.capped_marginals([0, -800], 1).tolist() == [1, 0]


def test_algorithm_3_fails_in_floating_point():
    assert np.searchsorted(np.cumsum([0.1] * 10), 1 - 2**-53, side="right") == 10
    p = [0.98, *[1.0] * 8, 0.02]
    assert len(set(np.searchsorted(np.cumsum(p), np.nextafter(0.98, 0) + np.arange(9), side="right"))) < 9
    assert all(len(set(chosen)) == 9 for chosen in ksets.madow_support(p)[0])


def test_an_unscaled_fft_loses_the_symmetric_polynomial():
    coefficient = np.fft.irfft(np.fft.rfft([1, 1], 256) ** 200)[20]
    assert coefficient != pytest.approx(math.comb(200, 20), rel=0.5)
    assert ksets.hedge_marginals(np.zeros(200), 20) == pytest.approx(np.full(200, 0.1), abs=1e-13)


@pytest.mark.parametrize(
    ("policy", "rounds", "regret", "printed"),
    [
        ("sage-hedge", 3, 0.766, math.log(2)),
        ("sage-hedge", 24, 1.702, math.log(2 * math.e)),
        ("sage-adahedge", 2, 0.700, math.log(2)),
    ],
)
def test_the_usual_rates_miss_the_small_loss_bound(policy, rounds, regret, printed):
    run = ksets.replay([0] * rounds, 1, items=2, policy=policy)
    assert printed < run.regret == pytest.approx(regret, abs=5e-4)


def test_theorem_3_needs_a_strict_condition():
    gamma, share = 1 / 3 + (1 - 1 / 3) / 2, 1 / 3
    assert gamma == pytest.approx(1 - share) and ksets.epsilon_range(3, 1, 2) is None


def test_theorem_4_does_not_cover_the_drawn_set():
    run = ksets.replay([0, 0, 0, 1, 1] * 1600, 1, policy=ksets.SageFTRL(0.05, ksets.LOG_LINK))
    assert run.regret <= run.guarantee
    assert run.best_hit_rate - run.expected_hits[-5:].mean() == pytest.approx(0.04, abs=0.01)


def test_table_1_2_does_not_hold_for_dense_rewards():
    half = np.arange(28) < 14  # any policy earns 7 on average over these two rounds, and the best set 14
    worst = max(ksets.replay_rewards([reward], 14).regret for reward in (half, ~half))
    assert worst == pytest.approx(7) and worst > math.sqrt(2 * 14 * math.log(28 * math.e / 14))


def test_table_1_1_overpays_pairs():
    contact = np.array([1.0, 1.0, 0.0])
    assert [np.outer(contact[s], contact[s]).sum() for s in ([0, 1], [0, 2])] == [4, 1]
    assert [ksets.PairwiseReward(contact)(s) for s in ([0, 1], [0, 2])] == [1, 0]


def test_k_pairs_can_lose_far_more_than_the_best_2k_items():
    run = ksets.replay_pairs(list(itertools.combinations(range(4), 2)) * 20, 2, items=6)
    assert run.best_items().value == 120 and run.best_so_far[-1] == 40


def test_the_leading_term_of_theorem_13_is_not_a_bound():
    assert ksets.sum_lower_bound(14, 7, 1) <= 1 < math.sqrt(7 / (2 * math.pi))


def test_a_sum_policy_has_linear_regret_on_max_rewards():
    rewards = [ksets.MaxReward(r) for r in ([1, 1, 0], [1, 1, 0], [0, 0, 1])] * 200
    run = ksets.replay_functions(rewards, 2, "singleton-ftrl", seed=0)
    assert run.best.value == 600 and run.expected_hits[-3:].mean() == pytest.approx(2 / 3, abs=0.01)
