import networkx as nx
import numpy as np
import pandas as pd
import pytest

import fgraph as fg

GRAPH = fg.delayed(200, 3)
LOSSES = pd.DataFrame(np.abs(np.random.default_rng(0).normal(0, [900, 100, 2000], (200, 3))), columns=list("abc"))


def test_a_backtest_runs_learners_and_baselines():
    result = fg.backtest(GRAPH, LOSSES, loss_range=None)
    table = result.table
    assert table.regret["uniform"] == pytest.approx(LOSSES.mean(axis=1).sum() - LOSSES.b.sum())
    assert table.regret["best expert in hindsight"] == pytest.approx(0, abs=1e-6)
    assert table.regret["PooledHedge"] == fg.play(GRAPH, LOSSES, fg.PooledHedge(), loss_range=None).regret
    leaders = LOSSES.cumsum().shift(4).iloc[4:].idxmin(axis=1)
    assert (result.runs["follow the leader"].to_frame().iloc[4:].idxmax(axis=1) == leaders).all()
    assert (result.curves.iloc[-1] == table.regret).all()
    with pytest.raises(ValueError, match="same name"):
        fg.backtest(GRAPH, LOSSES, {"uniform": fg.PooledHedge()})


def test_the_uniform_row_is_not_passed_off_as_the_mean_forecast():
    result = fg.backtest(GRAPH, LOSSES, [fg.PooledHedge()], loss_range=None)
    assert "not the loss of the mean forecast" in repr(result)
    assert "not the loss of the mean forecast" in result._repr_html_()


def test_the_baselines_run_on_the_closure_of_a_grid_whose_edges_cannot_be_listed():
    side = 316
    cells = np.arange(side * side).reshape(side, side)
    steps = zip([*cells[:-1].flat, *cells[:, :-1].flat], [*cells[1:].flat, *cells[:, 1:].flat], strict=True)
    losses = np.random.default_rng(0).random((side, side, 2))
    result = fg.backtest(fg.transitive(nx.DiGraph(steps)), losses.reshape(-1, 2), [])
    seen = losses.cumsum(axis=0).cumsum(axis=1) - losses
    assert (result.runs["follow the leader"].plays.argmax(axis=1) == seen.argmin(axis=2).ravel()).all()
    assert (result.runs["uniform"].plays == 0.5).all()
