"""The k-subset kernels against enumeration and against the one-item-at-a-time policies."""

import itertools

import numpy as np
import pytest

from fgraph import ksets
from fgraph.ksets.policies import serving
from fgraph.solvers.subsets.line import line_medians
from fgraph.solvers.subsets.sampling import TICKS, measure_ticks, select

EDGE_OFFSETS = [0, 1, TICKS // 2, TICKS - 2, TICKS - 1]


def chosen_at(marginals, sizes, k, offset):
    marginals, sizes = np.array(marginals, dtype=float), np.array(sizes)
    lengths, chosen = np.empty(len(sizes), np.int64), np.full(k + 1, -1)
    measure_ticks(marginals, sizes, k, lengths)
    assert lengths.sum() == k * TICKS and (lengths >= 0).all() and (lengths <= sizes * TICKS).all()
    select(lengths, sizes, offset, chosen)
    assert chosen[k] == -1 and chosen[0] >= 0 and chosen[k - 1] < sizes.sum()
    assert (np.diff(chosen[:k]) > 0).all()
    return chosen[:k]


@pytest.mark.parametrize("offset", EDGE_OFFSETS)
@pytest.mark.parametrize("total", [1.0, 0.9999999981, 1.0000000019])
def test_a_draw_near_one_stays_inside_the_array(total, offset):
    assert chosen_at([total / 10] * 10 + [0.0], [1] * 11, 1, offset)[0] < 10


@pytest.mark.parametrize("nudge", range(-3, 4))
def test_a_draw_at_a_boundary_repeats_no_item(nudge):
    chosen = chosen_at([0.98, *[1.0] * 8, 0.02], [1] * 10, 9, int(0.98 * TICKS) + nudge)
    assert set(range(1, 9)) < set(chosen)


def test_grouped_items_are_drawn_with_their_groups_probability():
    marginals, sizes = [0.0, 1 / 7, 2 / 3, 1.0], [2, 7, 3, 2]
    offsets = [*range(0, TICKS, TICKS // 2100), TICKS - 1]
    draws = np.concatenate([chosen_at(marginals, sizes, 5, offset) for offset in offsets])
    assert np.bincount(draws) / len(offsets) == pytest.approx(np.repeat(marginals, sizes), abs=2e-3)


@pytest.mark.parametrize("rule", [serving.HEDGE, serving.FTRL])
def test_the_compiled_replay_draws_whole_sets_with_the_right_marginals(rule):
    rng, items, k, rounds, rate = np.random.default_rng(0), 12, 4, 4000, 0.01
    requests = np.minimum(rng.geometric(0.15, rounds), items) - 1
    sets, expected, drawn = np.empty((rounds, k), np.int64), np.empty(rounds), np.empty(rounds)
    counts, offsets = np.zeros(items, np.int64), rng.integers(TICKS, size=rounds)
    serving.serve_requests(
        rule,
        requests,
        np.full(rounds, rate),
        0.0,
        0.0,
        counts,
        np.arange(items),
        offsets,
        sets,
        expected,
        drawn,
    )
    assert (np.diff(np.sort(sets), axis=1) > 0).all()
    assert (drawn == (sets == requests[:, None]).any(axis=1)).all()
    rewards = np.eye(items)[requests]
    solve = ksets.hedge_marginals if rule == serving.HEDGE else ksets.capped_marginals
    marginals = np.array([solve(rate * past, k) for past in np.cumsum(rewards, axis=0) - rewards])
    deviation = np.sqrt((marginals * (1 - marginals)).sum(axis=0))
    assert (abs(np.bincount(sets.ravel()) - marginals.sum(axis=0)) < 4 * deviation).all()


@pytest.mark.parametrize("k", [1, 3, 7])
def test_running_best_equals_sorting_every_prefix(k):
    requests = np.random.default_rng(k).integers(7, size=200)
    counts = np.sort(np.cumsum(np.eye(7)[requests], axis=0))
    assert (serving.running_best(requests, 7, k) == counts[:, -k:].sum(axis=1)).all()


def test_line_medians_equal_enumeration():
    rng = np.random.default_rng(0)
    for _ in range(200):
        count = int(rng.integers(1, 11))
        k = int(rng.integers(1, count + 1))
        weights = rng.integers(0, 9, count) * (rng.random(count) < 0.7).astype(float)
        distance = abs(np.arange(count) - np.arange(count)[:, None])
        least = min(weights @ distance[:, s].min(axis=1) for s in itertools.combinations(range(count), k))
        medians = line_medians(weights, k)
        assert len(set(medians)) == k and weights @ distance[:, medians].min(axis=1) == least
