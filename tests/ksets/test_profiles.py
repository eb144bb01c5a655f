"""Achievable mistake profiles: Theorems 1-3."""

import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

from fgraph import ksets


def random_stable_profile(items, k, rounds, seed):
    noise = np.random.default_rng(seed).random((items,) * rounds)
    return 1 - k / items + (noise - noise.mean()) * min(k, items - k) / items / rounds


@pytest.mark.parametrize(("items", "k", "rounds"), [(2, 1, 6), (3, 1, 4), (4, 3, 3), (5, 2, 1)])
@pytest.mark.parametrize("slack", [-0.01, 0.0, 0.02])
def test_theorem_2_and_its_exact_identity(items, k, rounds, slack):
    profile = random_stable_profile(items, k, rounds, 0) + slack
    assert ksets.is_stable(profile, k) and ksets.is_achievable(profile, k) == (slack >= 0)
    assert ksets.achievability_margin(profile, k) == pytest.approx(slack, abs=1e-12)
    assert ksets.mistake_profile(ksets.CoverPolicy(profile), items, k, rounds) == pytest.approx(profile - slack)


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_the_margin_of_an_unstable_profile_equals_a_linear_program(k, seed):
    profile = np.random.default_rng(seed).random((3, 3)) * 2
    # The variables are the marginals of round 0, those of round 1 after each request, and the margin.
    misses = np.zeros((9, 13))
    for row, (first, second) in enumerate(itertools.product(range(3), repeat=2)):
        misses[row, [first, 3 + 3 * first + second, 12]] = -0.5, -0.5, 1
    sums = np.column_stack([np.kron(np.eye(4), np.ones(3)), np.zeros(4)])
    limits = [(0, 1)] * 12 + [(None, None)]
    best = linprog(-np.eye(13)[12], misses, profile.ravel() - 1, sums, np.full(4, k), limits)
    assert not ksets.is_stable(profile, k)
    assert ksets.achievability_margin(profile, k) == pytest.approx(-best.fun)


def test_stability_is_lopsided():
    assert ksets.is_stable([0, 1, 1], 1) and not ksets.is_stable([0, 0, 1], 1)
    assert ksets.is_stable([0, 0, 1], 2) and not ksets.is_stable([0, 1, 1], 2)


@pytest.mark.parametrize(("items", "k", "rounds"), [(3, 1, 3), (3, 1, 6), (4, 2, 4), (5, 2, 3), (7, 1, 2)])
@pytest.mark.parametrize("place", [1e-6, 1.0])
def test_theorem_3(items, k, rounds, place):
    low, high = ksets.epsilon_range(items, k, rounds)
    profile = ksets.QuadraticProfile(items, k, rounds, high - (1 - place) * (high - low))
    table = profile.table()
    assert table.ravel() == pytest.approx(list(map(profile, np.ndindex(table.shape))))
    assert ksets.is_stable(table, k) and ksets.is_achievable(table, k) and table.min() < 1 - k / items
    achieved = ksets.mistake_profile(profile.policy, items, k, rounds)
    assert achieved == pytest.approx(table - ksets.achievability_margin(table, k))


def test_the_worked_instance():
    profile = ksets.QuadraticProfile(3, 1, 3, 0.11)
    assert profile.table().mean() == pytest.approx(0.72752, abs=1e-5)
    assert ksets.mistake_profile(profile.policy, 3, 1, 3).min() == pytest.approx(0.59473, abs=1e-5)


def test_where_theorem_3_applies():
    assert ksets.epsilon_range(2, 1, 10**6) is None
    over_half = [(n, k) for n in range(2, 10) for k in range(n // 2 + 1, n + 1) if ksets.epsilon_range(n, k, 10**6)]
    assert over_half == [(9, 5)]


def test_the_steepest_quadratic_policy_just_reaches_certainty():
    slope = 4 * 2 / (3 * 3)
    run = ksets.replay([0] * 4, 2, items=4, policy=ksets.QuadraticPolicy())
    assert run.expected_hits[-1] == pytest.approx(1)
    assert 1 - run.hit_rate == pytest.approx(0.5 - slope / 2 * (1 - (0.25 + 0.75 / 4)))
    with pytest.raises(ValueError, match="slope must be at most"):
        ksets.replay([0] * 4, 2, items=4, policy=ksets.QuadraticPolicy(slope + 0.01))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ksets.is_stable(np.zeros((2, 3)), 1), "shape"),
        (lambda: ksets.is_achievable([0.5, np.nan], 1), r"sequence \(1,\)"),
        (lambda: ksets.mistake_profile("lru", 10, 1, 10**9), "too many"),
        (lambda: ksets.QuadraticProfile(3, 1, 3, 0.2), "epsilon must lie in"),
        (lambda: ksets.replay([0], 1, items=3, policy=ksets.CoverPolicy([0, 0, 1])), "not stable"),
        (lambda: ksets.replay([0, 1], 1, policy=ksets.CoverPolicy([0.5, 0.5])), "1 rounds"),
        (lambda: ksets.mistake_profile("ftpl", 2, 1, 2), "closed-form"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
