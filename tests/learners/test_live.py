import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import TRIANGLE, graphs

import fgraph as fg


@given(graphs(["arrival"], 12), st.integers(0, 10**6))
def test_live_hedge_is_pooled_hedge_and_resumes_exactly(tmp_path, graph, seed):
    rng = np.random.default_rng(seed)
    losses, pause = rng.random((len(graph), 3)), rng.integers(len(graph))
    run, live = fg.play(graph, losses, fg.PooledHedge()), fg.LiveHedge(3)
    for t in graph.playing_order.tolist():
        for s in graph.visible(t):
            if f"#{s}" in live.pending:
                live.observe(f"#{s}", losses[s])
        if t == pause:
            fg.save(live, tmp_path / "live")
            live = fg.load(tmp_path / "live")
        assert (live.predict(f"#{t}") == run.plays[t]).all()
    for name in live.pending:
        live.observe(name, losses[int(name[1:])])
        assert live.regret <= live.guarantee + 1e-12
    assert live.regret == pytest.approx(run.regret, abs=1e-12)


@pytest.mark.parametrize(
    "live", [fg.LiveHedge(2), fg.LivePlay(fg.delayed(4, 1), 2)], ids=lambda each: type(each).__name__
)
def test_a_refused_call_changes_nothing(live, tmp_path):
    live.predict(0)
    live.predict(1)
    live.observe(1, [0, 1])
    fg.save(live, tmp_path / "before")
    refusals = [
        (lambda: live.predict(0), "pending"),
        (lambda: live.observe(1, [0, 1]), "not pending"),
        (lambda: live.observe(3, [0, 1]), "not pending"),
        (lambda: live.observe(0, [0, np.nan]), "action 1 is NaN"),
        (lambda: live.observe(0, [0, 2]), "outside the range"),
        (lambda: live.observe(0, [0, 1, 0]), "each of 2 actions"),
        (lambda: live.drop(0, 7) if hasattr(live, "drop") else live.predict(2), "not pending|sees round 0"),
    ]
    for call, cause in refusals:
        with pytest.raises(ValueError, match=cause):
            call()
    fg.save(live, tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


def test_the_callers_arrays_are_not_shared():
    for live in fg.LiveHedge(2), fg.LivePlay(fg.delayed(3, 1), 2, fg.PooledHedge()):
        loss = np.array([0.0, 1.0])
        live.predict(0)[:] = 9
        assert (live.predict(1) == 0.5).all()
        live.observe(0, loss)
        loss[:] = 1, 0
        assert live.predict(2) == pytest.approx([0.8, 0.2])


def test_named_actions_take_losses_by_name():
    live = fg.LiveHedge(["low", "high"], loss_range=None)
    live.predict(None)
    with pytest.raises(ValueError, match="the actions are"):
        live.observe(None, {"low": 1, "other": 2})
    live.observe(None, pd.Series({"high": 1e9, "low": -5}))
    assert live.weights == pytest.approx([0.8, 0.2])


def test_memory_follows_the_pending_rounds():
    live, loss = fg.LiveHedge(4), np.array([0.1, 0.2, 0.3, 0.4])
    live.predict(-1)
    live.observe(-1, loss)
    tracemalloc.start()
    for t in range(20_000):
        live.predict(t)
        if t >= 5:
            live.observe(t - 5, loss) if t % 2 else live.drop(t - 5)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert live.pending == list(range(19_995, 20_000))
    assert held < 20_000


def test_a_cycle_cannot_be_stepped():
    with pytest.raises(ValueError, match="cycle"):
        fg.LivePlay(TRIANGLE, 2)
