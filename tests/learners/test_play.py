import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from reference import TRIANGLE, sees

import fgraph as fg

RNG = np.random.default_rng(0)
DELAYED = fg.delayed(300, RNG.integers(0, 9, 300))
COINS = 1.0 * (RNG.random((300, 3)) < [0.4, 0.5, 0.5])


def softmax(scores):
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def test_order_hedge_is_algorithm_1():
    basis, plays = fg.order_basis(DELAYED), np.zeros(COINS.shape)
    for order, weights in zip(basis.orders, basis.weights, strict=True):
        rate, totals = math.sqrt(8 * math.log(3)) / np.linalg.norm(weights), np.zeros(3)
        for t, weight in zip(order, weights, strict=True):
            plays[t] += weight * softmax(-rate * totals)
            totals += weight * COINS[t]
    run = fg.play(DELAYED, COINS, fg.OrderHedge(basis=basis))
    np.testing.assert_allclose(run.plays, plays)
    assert run.guarantee == pytest.approx(basis.value * math.sqrt(math.log(3) / 2))


@pytest.mark.parametrize("graph", [fg.bounded_recall(1500, 2), fg.window(700, 1), fg.delayed(900, 2)], ids=repr)
def test_the_tiles_of_a_replay_change_nothing(graph, monkeypatch):
    learner, losses = fg.OrderHedge(fg.AdaHedge()).prepare(graph), np.random.default_rng(0).random((len(graph), 3))
    whole = fg.play(graph, losses, learner).plays
    monkeypatch.setattr("fgraph.learners.order.TILE_CELLS", 1)
    monkeypatch.setattr("fgraph.learners.order.GROUP", 2)
    np.testing.assert_allclose(fg.play(graph, losses, learner).plays, whole, atol=1e-14)


@pytest.mark.parametrize("rounds", [2495, 2503, 2510])
def test_blocks_on_a_long_window_are_within_the_tolerance(rounds):
    graph = fg.bounded_recall(rounds, 9)
    assert fg.OrderHedge().prepare(graph).basis.value <= 1.001 * fg.upper_bound(graph).lower


def test_raw_orders_and_flows_are_refused_with_the_way_to_convert_them():
    with pytest.raises(TypeError, match="basis_from_orders"):
        fg.OrderHedge(basis=[[0, 1]])
    with pytest.raises(TypeError, match="basis_from_flow"):
        fg.FlowHedge(cover=np.ones(3))


def test_a_hard_graph_gets_the_same_plays_on_every_run():
    first, second = (fg.play(fg.random_dag(80, 0.9, 0), COINS[:80]) for _ in range(2))
    assert (first.plays == second.plays).all()
    assert first.regret <= first.guarantee == second.guarantee


def test_pooled_hedge_follows_its_definition():
    def potential(totals, rate):
        return totals.min() - (0 if rate == np.inf else np.log(np.exp(-rate * (totals - totals.min())).sum()) / rate)

    matrix, plays, totals, delta, fed = sees(DELAYED), [], np.zeros(3), 0.0, np.zeros(300, bool)
    for visible in [*matrix, np.ones(300, bool)]:
        for s in np.flatnonzero(visible & ~fed):
            rate = math.log(3) / delta if delta else np.inf
            mix = potential(totals + COINS[s], rate) - potential(totals, rate)
            totals, delta = totals + COINS[s], delta + max(0, round(plays[s] @ COINS[s] - mix, 14))
        fed, leaders = visible, totals == totals.min()
        plays.append(softmax(-math.log(3) / delta * totals) if delta else leaders / leaders.sum())
    run = fg.play(DELAYED, COINS, fg.PooledHedge())
    np.testing.assert_allclose(run.plays, plays[:-1], atol=1e-9)
    assert run.guarantee == pytest.approx(2 * delta)


def test_the_guard_switches_to_the_flow_with_earlier_losses_zeroed():
    threshold, matrix = 1.5, sees(DELAYED)
    pooled = fg.play(DELAYED, COINS, fg.PooledHedge())
    visible_regret = matrix @ pooled.incurred - (matrix @ COINS).min(axis=1)
    switch = int(np.argmax(visible_regret > threshold))
    assert 0 < switch < 250

    run = fg.play(DELAYED, COINS, fg.GuardedHedge(threshold=threshold, front=fg.PooledHedge()))
    flow = fg.play(DELAYED, COINS * (np.arange(300) >= switch)[:, None], fg.FlowHedge())
    assert run.switched_at == switch
    assert (run.plays[:switch] == pooled.plays[:switch]).all()
    np.testing.assert_allclose(run.plays[switch:], flow.plays[switch:])
    assert np.abs(run.plays[switch:] - pooled.plays[switch:]).max() > 0.05
    backlog = max(t + 1 - matrix[t].sum() for t in range(300))
    assert run.regret <= run.guarantee == pytest.approx(threshold + backlog + flow.guarantee)
    assert fg.play(DELAYED, COINS).guarantee == pytest.approx(backlog + 2 * flow.guarantee)
    assert backlog <= fg.upper_bound(DELAYED).value


def test_the_default_learner_suits_the_graph():
    two_chains = fg.parallel(fg.delayed(2, 0), fg.delayed(2, 0))
    chosen = [fg.play(each, np.ones((len(each), 3))).learner for each in (DELAYED, two_chains, TRIANGLE)]
    assert chosen == ["GuardedHedge", "FlowHedge", "OrderHedge"]


@pytest.mark.parametrize("graph", [fg.delayed(1, 0), fg.delayed(5, np.inf), TRIANGLE], ids=repr)
def test_one_round_one_action_and_no_edges(graph):
    run = fg.play(graph, np.full((len(graph), 1), 0.3))
    assert (run.plays == 1).all()
    assert (run.regret, run.guarantee) == pytest.approx((0, 0))


def test_a_declared_range_scales_the_guarantee():
    unit, wide = (
        fg.play(DELAYED, COINS, fg.FlowHedge()),
        fg.play(DELAYED, 8 * COINS - 3, fg.FlowHedge(), loss_range=(-3, 5)),
    )
    np.testing.assert_allclose(wide.plays, unit.plays)
    assert (wide.regret, wide.guarantee) == pytest.approx((8 * unit.regret, 8 * unit.guarantee))


def test_labelled_losses_align_by_label():
    losses = pd.DataFrame({"x": [0, 0, 0], "y": [0, 1, 0]}, index=["c", "a", "b"])
    graph = fg.transitive(nx.DiGraph([("a", "b"), ("b", "c")]))
    plays = fg.play(graph, losses).to_frame()
    assert plays.x["a"] == 0.5 < plays.x["b"]
    numbered = fg.play(fg.transitive(nx.path_graph(3, nx.DiGraph)), losses.set_axis([2, 0, 1])).to_frame()
    assert (numbered.to_numpy() == plays.to_numpy()).all()
    assert fg.play(fg.delayed(3, 0), losses).to_frame().x["a"] == 0.5
    with pytest.raises(ValueError, match="no row labelled 'a'"):
        fg.play(graph, losses.reset_index(drop=True))


def test_lemma_2_defeats_every_rate_but_not_restarts():
    for rounds in (3000, 30_000):
        graph, losses = fg.bounded_recall(rounds, rounds // 10), fg.recall_trap(rounds)
        for rate in (0, *np.geomspace(1e-5, 10, 13), np.inf):
            assert fg.play(graph, losses, fg.VisibleHedge(rate)).regret >= 0.049 * rounds
        run = fg.play(graph, losses, fg.RestartingHedge(rounds // 10))
        assert run.regret <= run.guarantee == pytest.approx(10 * math.sqrt(rounds / 10 * math.log(2) / 2))


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"losses": [[0, 1], [0, np.nan], [0, 0]]}, ValueError, "row 1, column 1 is NaN"),
        ({"losses": pd.DataFrame({"a": [0, 0, 2]})}, ValueError, "row 2, column 'a' is 2, outside"),
        ({"losses": np.ma.masked_equal([[0], [1], [0]], 1)}, ValueError, "NaN"),
        ({"losses": pd.DataFrame({"day": list("abc")})}, TypeError, "column 'day'"),
        ({"losses": [0, 1, 0]}, ValueError, "shape"),
        ({"losses": np.zeros((2, 3))}, ValueError, "3 rounds"),
        ({"losses": [[0], [0, 1], [0]]}, TypeError, "one length"),
        ({"learner": fg.OrderHedge}, TypeError, r"OrderHedge\(\)\?"),
        ({"learner": fg.FlowHedge(), "graph": TRIANGLE}, ValueError, "transitive"),
        ({"learner": fg.PooledHedge(), "graph": TRIANGLE}, ValueError, "arrival graph"),
        ({"learner": fg.OrderHedge().prepare(TRIANGLE)}, ValueError, "another graph"),
        ({"learner": fg.RestartingHedge(2)}, ValueError, "period=2"),
        ({"learner": fg.MinimaxLearner(), "losses": np.zeros((3, 3))}, ValueError, "two actions"),
        ({"learner": fg.OrderHedge(), "loss_range": None}, ValueError, "known range"),
        ({"loss_range": (1, 0)}, ValueError, "low < high"),
    ],
)
def test_bad_input_names_its_cause(arguments, error, cause):
    with pytest.raises(error, match=cause):
        fg.play(**{"graph": fg.delayed(3, 1), "losses": np.zeros((3, 2)), **arguments})
