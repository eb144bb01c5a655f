"""k-set policies on feedback graphs."""

import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import fgraph as fg
from fgraph import ksets

BASES = {"sage-hedge": ksets.HedgeBase, "sage-adahedge": ksets.AdaHedgeBase, "sage-ftrl": ksets.FTRLBase}
MIXINGS = {"flow": fg.FlowHedge, "order": fg.OrderHedge}


def diamond():
    return fg.transitive(nx.DiGraph([(0, 1), (0, 2), (1, 3), (2, 3)]))


def cycle():
    return fg.from_networkx(nx.DiGraph([(0, 1), (1, 2), (2, 0), (2, 3)]))


@pytest.mark.parametrize("learner", MIXINGS.values())
@pytest.mark.parametrize(
    ("base", "single"),
    [(ksets.HedgeBase, fg.Hedge), (ksets.AdaHedgeBase, fg.AdaHedge), (ksets.FTRLBase, fg.Hedge)],
)
def test_one_pick_equals_the_one_action_learner(learner, base, single):
    rng = np.random.default_rng(0)
    graph, losses = fg.delayed(60, rng.integers(6, size=60)), rng.random((60, 4))
    ours, theirs = (fg.play(graph, losses, learner(base=b)) for b in (base(1), single()))
    assert abs(np.asarray(ours.plays) - np.asarray(theirs.plays)).max() < 1e-10
    assert (ours.regret, ours.guarantee) == pytest.approx((theirs.regret, theirs.guarantee))


@pytest.mark.parametrize("policy", BASES)
@pytest.mark.parametrize(
    ("make_graph", "mixing"),
    [
        (diamond, "flow"),
        (diamond, "order"),
        (lambda: fg.delayed(4, 1), "flow"),
        (lambda: fg.bounded_recall(4, 1), "order"),
        (cycle, "order"),
    ],
)
@pytest.mark.parametrize("one_hot", [True, False])
def test_guarantees_hold_on_all_short_sequences(policy, make_graph, mixing, one_hot):
    graph = make_graph()
    learner = MIXINGS[mixing](base=BASES[policy](2, one_hot)).prepare(graph)
    choices = np.eye(4) if one_hot else np.array([[1.0, 1, 0, 0], [0, 0, 1, 1], [1, 0, 0, 0]])
    for rewards in map(np.array, itertools.product(choices, repeat=4)):
        run = fg.play(graph, 1 - rewards, learner)
        assert np.sort(rewards.sum(axis=0))[-2:].sum() - np.vdot(run.plays, rewards) <= run.guarantee


@pytest.mark.parametrize("policy", BASES)
@pytest.mark.parametrize("mixing", MIXINGS)
@pytest.mark.parametrize("dense", [False, True])
def test_long_runs_learn_within_the_stated_bound(policy, mixing, dense):
    graph, requests = fg.delayed(400, 2), np.repeat([0, 1, 4, 5, 4, 5], [30, 30, 85, 85, 85, 85])
    rewards = np.eye(6)[requests] + dense * np.eye(6)[requests ^ 1]
    if dense:
        run = ksets.replay_rewards(rewards, 2, graph, policy, seed=0, mixing=mixing)
    else:
        run = ksets.replay(requests, 2, graph, policy, seed=0, mixing=mixing, items=6)
    spread, log_sets = 1 + dense, math.log(15)
    constant = {
        "sage-hedge": spread * math.sqrt(log_sets / 2),
        "sage-adahedge": spread * math.sqrt(4 + log_sets),
        "sage-ftrl": math.sqrt(2 * math.log(3)),
    }[policy]
    assert run.guarantee == pytest.approx(constant * fg.upper_bound(graph).value, rel=2e-3)
    assert 0 < run.regret <= run.guarantee < run.best_so_far[-1] - rewards.sum() / 3
    assert abs(run.drawn_hits.sum() - run.expected_hits.sum()) < 40 * spread
    played = fg.play(graph, 1 - rewards, MIXINGS[mixing](base=BASES[policy](2, not dense)))
    assert run.regret == pytest.approx(played.regret)


@pytest.mark.parametrize("policy", ["sage-hedge", "sage-adahedge"])
def test_without_delay_the_graph_changes_nothing(policy):
    requests = np.random.default_rng(0).zipf(1.5, 80) % 9
    on_graph, plain = (ksets.replay(requests, 3, graph, policy) for graph in (fg.delayed(80, 0), None))
    assert on_graph.expected_hits == pytest.approx(plain.expected_hits, abs=1e-4)


@pytest.mark.parametrize("policy", BASES)
@pytest.mark.parametrize("make_graph", [lambda: fg.delayed(12, 3), lambda: fg.bounded_recall(12, 3), cycle])
def test_hidden_requests_never_change_a_play(policy, make_graph):
    graph, rng = make_graph(), np.random.default_rng(0)
    requests = rng.integers(5, size=len(graph))
    hits = ksets.replay(requests, 2, graph, policy, items=5).expected_hits
    for t in range(0, len(graph), 3):
        known = np.isin(range(len(graph)), [t, *graph.visible(t)])
        changed = np.where(known, requests, (requests + 1) % 5)
        assert ksets.replay(changed, 2, graph, policy, items=5).expected_hits[t] == hits[t]


@pytest.mark.parametrize("policy", BASES)
def test_every_item_has_no_regret(policy):
    run = ksets.replay([0, 1, 1, 0], 2, diamond(), policy)
    assert run.drawn_hit_rate == 1 and run.regret == pytest.approx(0, abs=1e-12) and run.guarantee == 0


def test_labelled_rounds_align_by_label():
    graph = fg.transitive(nx.path_graph(list("wxyz"), nx.DiGraph))
    requests = pd.Series(["a", "a", "b", "a"], index=list("wxyz"))
    hits = ksets.replay(requests.tolist(), 1, graph).expected_hits
    shuffled = requests.iloc[[2, 0, 3, 1]]
    assert ksets.replay(shuffled, 1, graph).expected_hits == pytest.approx(hits)
    assert ksets.replay_rewards(pd.get_dummies(shuffled), 1, graph).expected_hits == pytest.approx(hits)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ksets.replay([0, 1], 1, diamond()), "4 rounds"),
        (lambda: ksets.replay([0, 1, 0, 1], 1, diamond(), "lru"), "no form for a feedback graph"),
        (lambda: ksets.replay([0, 1, 0, 1], 1, diamond(), "sage-hedge-gain"), "no form for a feedback graph"),
        (lambda: ksets.replay([0, 1, 0, 1], 1, diamond(), mixing="pooled"), "'flow', 'order'"),
        (lambda: ksets.replay([0, 1, 0, 1], 1, cycle(), mixing="flow"), "transitive"),
        (lambda: ksets.replay([0, 1], 1, "lru"), "expected a feedback graph"),
        (lambda: fg.play(diamond(), np.eye(4), fg.FlowHedge(base=ksets.HedgeBase(2, True))), "one_hot"),
        (lambda: fg.play(diamond(), np.eye(4), fg.FlowHedge(base=ksets.HedgeBase(5))), "4"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


STORED_FORMS = {
    "recall with delay": lambda: fg.bounded_recall(24, 4, delay=2),
    "expiring events": lambda: fg.from_events(
        np.arange(24)[::-1], np.arange(24)[::-1] + 1, expires=np.arange(24)[::-1] + 6
    ),
    "batches with recall": lambda: fg.batched(24, 3, memory=2),
    "series of windows": lambda: fg.series(*[fg.bounded_recall(8, 2)] * 3),
    "lags": lambda: fg.lagged(24, [1, 2, 7]),
    "agents": lambda: fg.agents(nx.cycle_graph(4), 6, 3),
    "sink tokens": lambda: fg.sink_attention(24, 3, 2),
    "two-sided mask": lambda: fg.longformer(24, 2, [0]),
}


@pytest.mark.parametrize("form", STORED_FORMS)
def test_every_stored_form_plays_as_the_graph_learner_does(form):
    graph, requests = STORED_FORMS[form](), np.random.default_rng(0).zipf(1.5, 24) % 5
    run, rewards = ksets.replay(requests, 2, graph, items=5, seed=0), np.eye(5)[requests]
    played = fg.play(graph, 1 - rewards, fg.OrderHedge(ksets.HedgeBase(2, one_hot=True)))
    assert run.expected_hits == pytest.approx((played.plays * rewards).sum(axis=1))
    assert run.regret <= run.guarantee == pytest.approx(played.guarantee)
    changed = np.where(np.isin(range(24), [12, *graph.visible(12)]), requests, (requests + 1) % 5)
    assert ksets.replay(changed, 2, graph, items=5).expected_hits[12] == run.expected_hits[12]


def test_a_replay_does_not_wait_for_a_proof_of_the_upper_bound():
    graph, requests = fg.random_dag(200, 0.9, 0), np.random.default_rng(0).zipf(1.5, 200) % 9
    first, second = (ksets.replay(requests, 2, graph, seed=0) for _ in range(2))
    assert (first.expected_hits == second.expected_hits).all() and first.regret <= first.guarantee
