"""A loss range for each round."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from reference import KINDS, TRANSITIVE, graphs

import fgraph as fg

ARRIVAL = ("arrival",)
LEARNERS = [
    (None, KINDS),
    (fg.OrderHedge(), KINDS),
    (fg.OrderHedge(fg.AdaHedge()), KINDS),
    (fg.RestartingHedge(1), KINDS),
    (fg.MinimaxLearner(), KINDS),
    (fg.SpectralLearner(), KINDS),
    (fg.FlowHedge(), TRANSITIVE),
    (fg.HeatLearner(), TRANSITIVE),
    (fg.LeaderHedge(), ARRIVAL),
    (fg.GuardedHedge(threshold=0.1), ARRIVAL),
    (fg.GuardedHedge(fg.AdaHedge(), threshold=0.1), ARRIVAL),
    (fg.GuardedHedge(threshold=0.1, front=fg.VisibleHedge(2)), ARRIVAL),
    (fg.GuardedHedge(threshold=0.1, front=fg.FlowHedge()), ARRIVAL),
]


@pytest.mark.parametrize(("learner", "kinds"), LEARNERS, ids=lambda each: "" if isinstance(each, tuple) else str(each))
@settings(max_examples=5, phases=[Phase.generate])
@given(st.data())
def test_the_guarantee_holds_on_every_sequence_and_live_play_agrees(tmp_path, learner, kinds, data):
    graph, rng = data.draw(graphs(kinds, 5)), np.random.default_rng(data.draw(st.integers(0, 10**6)))
    low, widths = rng.integers(-9, 9, len(graph)), rng.permutation([4, *rng.choice([0, 0.25, 1, 16], len(graph) - 1)])
    ends = low, low + widths
    if graph.is_acyclic:
        live = fg.LivePlay(graph, 2, learner, loss_range=ends)
        learner = live.learner
    for bits in itertools.product((0, 1), repeat=len(graph)):
        losses = low[:, None] + widths[:, None] * np.eye(2)[list(bits)]
        run = fg.play(graph, losses, learner, loss_range=ends)
        assert run.regret <= run.guarantee + 1e-9
    for turn, t in enumerate(graph.playing_order if graph.is_acyclic else ()):
        if turn == len(graph) // 2:
            fg.save(live, tmp_path / "live")
            live = fg.load(tmp_path / "live")
        assert live.predict(t) == pytest.approx(run.plays[t], abs=1e-12)
        live.observe(t, losses[t])


@pytest.mark.parametrize("graph", [fg.delayed(200, 3), fg.bounded_recall(200, 9)], ids=repr)
def test_the_guarantee_is_the_weighted_bound(graph):
    widths, losses = np.where(np.arange(200) % 50, 1, 30.0), np.zeros((200, 2))
    bound = fg.upper_bound(graph, weights=widths)
    hedge = fg.play(graph, losses, fg.OrderHedge(), loss_range=(0, widths)).guarantee
    assert hedge == pytest.approx(bound.value * np.sqrt(np.log(2) / 2), rel=2e-3)
    assert hedge < 0.3 * fg.play(graph, losses, fg.OrderHedge(), loss_range=(0, 30)).guarantee

    heat = fg.HeatLearner.on(bound)
    assert fg.play(graph, losses, heat, loss_range=(0, widths)).guarantee == heat.guarantee(graph, 2) < hedge
    assert fg.play(graph, losses, heat).guarantee >= fg.upper_bound(graph).value / np.pi


def test_equal_ranges_play_as_one_range():
    graph, losses = fg.delayed(60, 2), np.random.default_rng(0).uniform(-3, 5, (60, 3))
    one, each = (fg.play(graph, losses, loss_range=(-3, high)) for high in (5, np.full(60, 5)))
    np.testing.assert_allclose(each.plays, one.plays, atol=1e-9)
    assert each.guarantee == pytest.approx(one.guarantee)


def test_ranges_follow_the_labels_of_the_rounds():
    graph, high = fg.delayed(3, 0).labelled(list("abc")), pd.Series({"c": 9, "a": 1, "b": 1})
    assert fg.play(graph, [[0, 1], [0, 1], [0, 9]], loss_range=(0, high)).regret > 0


@pytest.mark.parametrize(
    ("high", "cause"),
    [
        ([1, 0.5, 1], r"row 1, column 1 is 1, outside the range \[0, 0.5\]"),
        ([1, -1, 1], "round 1 has"),
        ([1, np.nan, 1], "nan in round 1"),
        ([1, 1], "3 rounds"),
        ([0, 0, 0], "low < high"),
    ],
)
def test_a_bad_range_is_named(high, cause):
    with pytest.raises(ValueError, match=cause):
        fg.play(fg.delayed(3, 0), [[0, 1]] * 3, loss_range=(0, high))
