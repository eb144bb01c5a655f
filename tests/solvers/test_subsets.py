"""The k-subset kernels against enumeration and against the one-item-at-a-time policies."""

import itertools

import numpy as np
import pytest

from fgraph import ksets
from fgraph.solvers.subsets.line import line_medians
from fgraph.solvers.subsets.ranking import running_best
from fgraph.solvers.subsets.sampling import TICKS, is_selected, measure_ticks, select

EDGE_OFFSETS = [0, 1, TICKS // 2, TICKS - 2, TICKS - 1]


def chosen_at(marginals, k, offset):
    marginals = np.array(marginals, dtype=float)
    lengths, chosen = measure_ticks(marginals, k), select(marginals, k, offset)
    assert lengths.sum() == k * TICKS and (lengths >= 0).all() and (lengths <= TICKS).all()
    assert chosen[0] >= 0 and chosen[-1] < len(marginals) and (np.diff(chosen) > 0).all()
    return chosen


@pytest.mark.parametrize("offset", EDGE_OFFSETS)
@pytest.mark.parametrize("total", [1.0, 0.9999999981, 1.0000000019])
def test_a_draw_near_one_stays_inside_the_array(total, offset):
    assert chosen_at([total / 10] * 10 + [0.0], 1, offset)[0] < 10


@pytest.mark.parametrize("nudge", range(-3, 4))
def test_a_draw_at_a_boundary_repeats_no_item(nudge):
    chosen = chosen_at([0.98, *[1.0] * 8, 0.02], 9, int(0.98 * TICKS) + nudge)
    assert set(range(1, 9)) < set(chosen)


def test_one_items_fate_agrees_with_the_whole_draw():
    marginals = np.repeat([0.0, 1 / 7, 2 / 3, 1.0], [2, 7, 3, 2])
    offsets = range(12345, TICKS, TICKS // 2100)
    draws = [chosen_at(marginals, 5, offset) for offset in offsets]
    assert np.bincount(np.concatenate(draws)) / len(offsets) == pytest.approx(marginals, abs=2e-3)
    for offset, chosen in zip(offsets[::20], draws[::20], strict=True):
        assert [i for i, p in enumerate(marginals) if is_selected(marginals[:i].sum(), p, offset)] == chosen.tolist()


@pytest.mark.parametrize("offset", EDGE_OFFSETS)
@pytest.mark.parametrize("before", [0.0, 1e-17, 3 - 4e-16])
def test_rounding_never_drops_a_certain_item_or_takes_an_impossible_one(before, offset):
    assert is_selected(before, 1.0, offset) and not is_selected(before, 0.0, offset)


@pytest.mark.parametrize("marginals", [[0.5, 0.4, 0.0], [1, 1, 0], [1.5, -0.5, 0], [np.nan, 1, 0]])
def test_marginals_that_are_none_are_refused(marginals):
    with pytest.raises(ValueError, match="a policy played"):
        select(np.array(marginals, float), 1, 0)


@pytest.mark.parametrize(
    "policy", ["sage-hedge", "sage-adahedge", "sage-ftrl-anytime", ksets.SageHedge(3.0), ksets.SageFTRL(3.0)], ids=str
)
@pytest.mark.parametrize(("items", "k"), [(12, 4), (60, 1), (60, 45)])
def test_a_served_trace_equals_madows_draw_from_the_items_in_order_of_count(policy, items, k):
    requests = (items * np.random.default_rng(0).random(1200) ** 2).astype(int)
    run = ksets.replay(requests, k, policy=policy, items=items, seed=1)
    live, offsets = ksets.Live(items, k, policy, rounds=1200), np.random.default_rng(1).integers(TICKS, size=1200)
    ranked, counts, expected, drawn = list(range(items)), np.zeros(items), [], []
    for item, offset in zip(requests, offsets, strict=True):
        expected.append(live.marginals[item])
        drawn.append(ranked.index(item) in select(live.marginals[ranked], k, offset))
        rank, last = ranked.index(item), np.count_nonzero(counts <= counts[item]) - 1
        ranked[rank], ranked[last] = ranked[last], item
        counts[item] += 1
        live.observe(item)
    assert run.expected_hits == pytest.approx(expected, abs=1e-9) and run.drawn_hits.tolist() == drawn


@pytest.mark.parametrize("k", [1, 3, 7])
def test_running_best_equals_sorting_every_prefix(k):
    requests = np.random.default_rng(k).integers(7, size=200)
    counts = np.sort(np.cumsum(np.eye(7)[requests], axis=0))
    assert (running_best(requests, 7, k) == counts[:, -k:].sum(axis=1)).all()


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
