"""Replays and live play: that they agree with each other and with plain references, and refuse bad input."""

import itertools
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax

from fgraph import ksets


def skewed_trace(items, rounds, seed=0):
    """Zipf requests whose favourites change halfway."""
    requests = np.random.default_rng(seed).zipf(1.3, rounds) % items
    requests[rounds // 2 :] = items - 1 - requests[rounds // 2 :]
    return requests


def live_hits(requests, items, k, policy):
    live, hits = ksets.Live(items, k, policy, rounds=len(requests), seed=0), []
    for item in requests:
        hits.append(live.marginals[item])
        live.observe(item)
    return hits, live


@pytest.mark.parametrize(
    "policy",
    [
        *(name for name in ksets.POLICIES if name != "ftpl"),
        *(rule(rate) for rule in (ksets.SageHedge, ksets.SageFTRL) for rate in (0.0, 9.0, np.inf)),
    ],
    ids=str,
)
@pytest.mark.parametrize(("items", "k"), [(1, 1), (5, 1), (6, 5), (4, 4), (2000, 600)])
def test_a_replay_equals_live_play(policy, items, k):
    requests = skewed_trace(items, 150)
    run = ksets.replay(requests, k, policy=policy, items=items)
    hits, live = live_hits(requests, items, k, policy)
    assert run.expected_hits == pytest.approx(hits, abs=1e-9)
    assert (run.regret, run.guarantee) == pytest.approx((live.regret, live.guarantee), abs=1e-7)


@pytest.mark.parametrize("policy", ["sage-hedge", "sage-adahedge", "sage-ftrl-anytime"])
def test_a_long_replay_does_not_drift(policy):
    requests = skewed_trace(300, 4500)
    run = ksets.replay(requests, 40, policy=policy, items=300, seed=0)
    assert abs(run.expected_hits - live_hits(requests, 300, 40, policy)[0]).max() < 1e-9
    variance = run.expected_hits @ (1 - run.expected_hits)
    assert abs(run.drawn_hits.sum() - run.expected_hits.sum()) < 4 * np.sqrt(variance)


def test_dense_adahedge_equals_adahedge_over_all_sets():
    rewards = np.random.default_rng(0).random((60, 5))
    rewards[0], rewards[1] = 0.3, [1, 1, 1, 0, 0]
    members = np.array([np.isin(range(5), s) for s in itertools.combinations(range(5), 2)])
    totals, gap, earned = np.zeros(10), 0.0, []
    for gains in rewards @ members.T:
        if gap < 1e-12:
            chances, rise = np.full(10, 0.1), gains.max()
        else:
            rate = np.log(10) / gap
            chances = softmax(rate * totals)
            rise = (logsumexp(rate * (totals + gains)) - logsumexp(rate * totals)) / rate
        earned.append(chances @ gains)
        totals, gap = totals + gains, gap + rise - earned[-1]
    run = ksets.replay_rewards(rewards, 2, policy="sage-adahedge")
    assert run.expected_hits == pytest.approx(earned, abs=1e-10) and run.guarantee == pytest.approx(2 * gap)
    assert run.regret == pytest.approx(totals.max() - sum(earned))


@pytest.mark.parametrize("k", [1, 4, 12])
def test_caches_equal_their_definitions(k):
    requests = skewed_trace(12, 300).tolist()
    recent, frequent = [], []
    for t, item in enumerate(requests):
        past = requests[:t]
        recent.append(item in list(dict.fromkeys(reversed(past)))[:k])
        frequent.append(item in sorted(set(past), key=lambda i, past=past: (-past.count(i), i))[:k])
    assert ksets.replay(requests, k, policy="lru", items=12).drawn_hits.tolist() == recent
    assert ksets.replay(requests, k, policy="lfu", items=12).drawn_hits.tolist() == frequent


def test_component_hedge_leaves_ftrl_once_a_cap_binds():
    requests = [0] * 30 + [1, 2] * 15
    component = ksets.replay(requests, 2, policy="component-hedge")
    rate = ksets.bounds.first_order_rate(2 * np.log(1.5), 60)
    ftrl = ksets.replay(requests, 2, policy=ksets.SageFTRL(rate))
    assert component.expected_hits[:31] == pytest.approx(ftrl.expected_hits[:31])
    assert component.hit_rate > ftrl.hit_rate + 0.01


@pytest.mark.parametrize("policy", ksets.POLICIES)
def test_a_later_request_never_changes_an_earlier_play(policy):
    first, second = (ksets.replay(list(f"abcab{end}"), 2, policy=policy, seed=1) for end in ("cdd", "dcc"))
    assert first.expected_hits[:5] == pytest.approx(second.expected_hits[:5])


@pytest.mark.parametrize("policy", ksets.POLICIES)
def test_live_sets_are_whole_and_stay_put_until_feedback(policy):
    live = ksets.Live(list("abcde"), 3, policy, rounds=20, seed=0)
    for t, item in enumerate("abcde" * 4):
        chosen = live.predict()
        assert live.predict() == chosen == pickle.loads(pickle.dumps(live)).predict()
        assert len(set(chosen)) == (min(t, 3) if policy in ("lru", "lfu") else 3)
        assert live.observe(item) == (item in chosen)


def test_any_hashable_ids_give_the_same_run():
    numbers = skewed_trace(4, 80)
    ids = [("a", 1), "b", 2.5, frozenset({3})]
    days = np.datetime64("2020-01-01", "ns") + numbers * np.timedelta64(1, "D")
    plain = ksets.replay(numbers, 2, seed=3)
    for requests in ((ids[i] for i in numbers), pd.Series(numbers).astype(str).astype("category"), days):
        assert (ksets.replay(requests, 2, seed=3).drawn_hits == plain.drawn_hits).all()
    assert ksets.replay([ids[i] for i in numbers], 2).best_set == tuple(ids[i] for i in plain.best_set)


def test_a_result_is_frozen_and_converts():
    run = ksets.replay_rewards(pd.DataFrame({"x": [0.0, 0.5], "y": [1.0, 0.0]}), 1, policy="uniform")
    assert run.best_set == ("y",) and run.to_frame()["regret"].tolist() == [0.5, 0.25]
    assert "policy=uniform, k=1, items=2, rounds=2" in repr(run)
    with pytest.raises(ValueError, match="read-only"):
        run.expected_hits[0] = 1


def test_memory_grows_with_items_plus_rounds():
    requests = skewed_trace(5000, 20_000)
    ksets.replay(requests[:10], 2)
    tracemalloc.start()
    ksets.replay(requests, 500, items=5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * (5000 + 20_000)


def test_refused_feedback_changes_nothing():
    tried, clean = (ksets.Live(["a", "b", "c"], 2, dense=True, seed=0) for _ in range(2))
    for bad in ([0, np.nan, 0], [0, 1], {"z": 1}, {"a": 2}, [[0, 1, 0]], pd.Series([1, 0], ["a", "a"])):
        with pytest.raises(ValueError):
            tried.observe_rewards(bad)
    with pytest.raises(ValueError, match="'z', which is not one of the 3 items"):
        tried.observe("z")
    tried.observe_rewards(pd.Series({"c": 0.5, "a": 0.25}))
    clean.observe_rewards([0.25, 0, 0.5])
    assert (tried.marginals == clean.marginals).all() and tried.predict() == clean.predict()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ksets.replay([1, 2], 3), r"1\.\.2"),
        (lambda: ksets.replay([1, 2], 0), "at least 1"),
        (lambda: ksets.replay([], 1), "empty"),
        (lambda: ksets.replay([1, np.nan], 1), "row 1 has a missing id"),
        (lambda: ksets.replay(pd.Series(["a", None], dtype="string"), 1), "row 1 has a missing id"),
        (lambda: ksets.replay([1, 7], 1, items=3), "7, which is not one"),
        (lambda: ksets.replay([1], 1, items=[1, 1]), "twice"),
        (lambda: ksets.replay("trace.csv", 1), "not a str"),
        (lambda: ksets.replay(np.eye(2), 1), "replay_rewards"),
        (lambda: ksets.replay([[1], [2]], 1), "hashable"),
        (lambda: ksets.replay([1], 1, policy="best"), "'sage-hedge'"),
        (lambda: ksets.replay([1], 1, policy=ksets.LRU), "Policy object"),
        (lambda: ksets.replay([1], 1, items=10**9), "above the limit"),
        (lambda: ksets.replay(range(10**10), 1), "above the limit"),
        (lambda: ksets.replay([1], 1, mixing="flow"), "only with a feedback graph"),
        (lambda: ksets.replay_rewards([[0, 1], [2, 0]], 1), "row 1, column 0 is 2"),
        (lambda: ksets.replay_rewards([[0, 1], [0]], 1), "rows of one length"),
        (lambda: ksets.replay_rewards([[0, 1]], 1, policy="lru"), "one request a round"),
        (lambda: ksets.Live(3, 1, "sage-hedge"), "give `rounds`"),
        (lambda: ksets.Live(3, 1).observe_rewards([1, 1, 0]), "dense=True"),
        (lambda: ksets.SageHedge(-1), "rate"),
        (lambda: ksets.SageHedge(budget=3), "budget"),
        (lambda: ksets.Link(np.sqrt, lambda x: 0.5 / np.sqrt(x)).steepest(1), "finite"),
        (lambda: ksets.Link(np.square, lambda x: 2 * x).steepest(1), "concave"),
        (lambda: ksets.Link(np.log1p, np.ones_like).steepest(1), "derivative"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
