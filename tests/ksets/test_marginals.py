"""Marginals and sampling against enumeration, log-domain tables and a convex solver."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from fgraph import ksets

quick = settings(max_examples=150, deadline=None, derandomize=True, database=None)
SOLVERS = [ksets.hedge_marginals, ksets.capped_marginals]


@st.composite
def weights_and_k(draw, reach):
    entry = st.floats(-reach, reach) | st.sampled_from([0.0, 1.0, reach])
    logs = draw(st.lists(entry, min_size=1, max_size=9))
    return np.array(logs), draw(st.integers(1, len(logs)))


def table_marginals(logs, k):
    """w_i e_{k-1}(w without i) / e_k(w) from prefix and suffix tables, in O(N k)."""
    logs = (logs - np.sort(logs)[-k]).astype(np.longdouble)

    def table(values):
        rows = np.full((len(values) + 1, k + 1), -np.inf, dtype=np.longdouble)
        rows[:, 0] = 0
        for i, value in enumerate(values):
            rows[i + 1, 1:] = np.logaddexp(rows[i, 1:], rows[i, :-1] + value)
        return rows

    before, after = table(logs), table(logs[::-1])[::-1]
    terms = before[:-1, :k] + after[1:, :k][:, ::-1] + logs[:, None] - before[-1, k]
    return np.exp(np.maximum(terms, -700).astype(float)).sum(axis=1)


@quick
@given(weights_and_k(5.0) | weights_and_k(300.0))
def test_hedge_marginals_equal_hedge_over_all_sets(case):
    logs, k = case
    members = np.array([np.isin(range(len(logs)), s) for s in itertools.combinations(range(len(logs)), k)])
    assert ksets.hedge_marginals(logs, k) == pytest.approx(softmax(members @ logs) @ members, abs=1e-12)


@pytest.mark.parametrize("spread", [0, 1, 30, 500, 5000])
@pytest.mark.parametrize(("items", "k"), [(200, 20), (300, 299), (3000, 1), (1200, 120)])
@pytest.mark.parametrize("ties", [False, True])
def test_hedge_marginals_equal_the_log_domain_tables(items, k, spread, ties):
    shares = np.random.default_rng(items + spread).random(items)
    logs = spread * (np.round(shares**4, 1) if ties else shares)
    assert abs(ksets.hedge_marginals(logs, k) - table_marginals(logs, k)).max() < 1e-10


@pytest.mark.parametrize("solve", SOLVERS)
def test_many_items_and_huge_weights_do_not_overflow(solve):
    assert abs(solve(np.full(20_000, 1e300), 2000) - 0.1).max() < 1e-11
    assert solve(np.random.default_rng(0).normal(size=200_000), 50_000).sum() == pytest.approx(50_000, abs=1e-6)
    assert solve([1.7e308, 0, 0, -1.7e308, -np.inf], 2) == pytest.approx([1, 0.5, 0.5, 0, 0], abs=1e-14)
    assert solve([3.0, -2000.0], 2).tolist() == [1, 1]


@quick
@given(weights_and_k(5.0) | weights_and_k(300.0))
def test_capped_marginals_meet_the_optimality_conditions(case):
    logs, k = case
    p = ksets.capped_marginals(logs, k)
    assert p.sum() == pytest.approx(k, abs=1e-12) and p.max() <= 1
    scale = (np.log(p) - logs).max()
    assert np.log(p) == pytest.approx(np.minimum(logs + scale, 0), abs=1e-10)


def test_capped_marginals_equal_a_convex_solver():
    import cvxpy as cp

    logs, p = np.array([4.0, 4.0, 1.5, 0.0, 0.0, -1.0, 0.7]), cp.Variable(7)
    cp.Problem(cp.Maximize(logs @ p + cp.sum(cp.entr(p))), [p <= 1, cp.sum(p) == 4]).solve(cp.CLARABEL)
    assert ksets.capped_marginals(logs, 4) == pytest.approx(p.value, abs=1e-4)


@quick
@given(weights_and_k(20.0), st.sampled_from(SOLVERS))
def test_madow_has_exactly_the_asked_marginals(case, solve):
    logs, k = case
    p = solve(logs, k)
    sets, chances = ksets.madow_support(p)
    assert len(sets) <= len(p) and sets.shape[1] == k and (np.diff(sets, axis=1) > 0).all()
    assert np.bincount(sets.ravel(), np.repeat(chances, k), len(p)) == pytest.approx(p, abs=1e-10)
    assert ksets.madow(p, 0).tolist() in sets.tolist()


def test_sampled_frequencies_match():
    p, rng, draws = np.array([0.05, 1, 0.35, 0, 0.9, 0.7]), np.random.default_rng(0), 10_000
    counts = np.bincount(np.concatenate([ksets.madow(p, rng) for _ in range(draws)]))
    assert (abs(counts - draws * p) <= 4 * np.sqrt(draws * p * (1 - p))).all()


def test_sizes_that_make_one_item_certain():
    sets, chances = ksets.madow_support(ksets.capped_marginals(np.log([10, 20, 100]), 2))
    assert sets.tolist() == [[0, 2], [1, 2]] and chances == pytest.approx([1 / 3, 2 / 3])


def test_rounding_in_the_sum_does_not_favour_an_unlikely_item():
    sets, _ = ksets.madow_support([1e-30, 0.4999999, 0.4999999])
    assert 0 not in sets
    assert len(ksets.madow(np.full(1000, 0.1, dtype=np.float32), 0)) == 100


@pytest.mark.parametrize(
    ("p", "message"),
    [
        ([0.5, 0.7], "sum to 1.2"),
        ([0, 0], "k >= 1"),
        ([1.5, 0.5], "entry 0 is 1.5"),
        ([1, np.nan], "entry 1 is missing"),
        ([1, np.inf], "entry 1 is inf"),
        ([[1.0]], "shape"),
        ([], "non-empty"),
    ],
)
def test_bad_marginals_are_refused(p, message):
    with pytest.raises(ValueError, match=message):
        ksets.madow(p, 0)


@pytest.mark.parametrize("solve", SOLVERS)
@pytest.mark.parametrize(
    ("logs", "k", "message"),
    [
        ([0, 0], 0, "at least 1"),
        ([0, 0], 3, r"1\.\.2"),
        ([0, 0], 1.5, "whole number"),
        ([0, np.nan], 1, "entry 1 is nan"),
        ([np.inf, 0], 1, "entry 0 is inf"),
        ([0, -np.inf], 2, "only 1 items"),
    ],
)
def test_bad_weights_are_refused(solve, logs, k, message):
    with pytest.raises(ValueError, match=message):
        solve(logs, k)
