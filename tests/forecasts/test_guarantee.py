"""The guard's theorem, under a search for bad sequences, and the rule that hidden outcomes change nothing."""

import networkx as nx
import numpy as np
import pytest

import fgraph as fg
from fgraph.forecasts import step
from fgraph.forecasts.blends import MEAN, METHODS

ROUNDS = 24
GRAPHS = {
    "no delay": fg.delayed(ROUNDS, 0),
    "scattered": fg.delayed(ROUNDS, np.random.default_rng(0).choice([0, 1, 5, np.inf], ROUNDS)),
    "batches": fg.batched(ROUNDS, 5),
    "recall": fg.bounded_recall(ROUNDS, 4),
    "two-sided": fg.window(ROUNDS, 3),
    "partial order": fg.random_partial_order(ROUNDS, 0.2, 0),
    "dag": fg.random_dag(ROUNDS, 0.6, 0),
    "cyclic": fg.from_networkx(nx.gnp_random_graph(ROUNDS, 0.3, seed=0, directed=True)),
}


def kinked(forecast, outcome):
    return np.maximum(3 * (outcome - forecast), (forecast - outcome) ** 2)


@pytest.fixture
def stubborn(monkeypatch):
    """A method that never learns, so that only the guard stands between it and linear regret."""
    monkeypatch.setitem(step._TABLES, "mlpol", np.array([[MEAN, 1.0, 0.0]]))
    return "mlpol"


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize(("method", "loss"), [("blend", "squared"), ("blend", kinked), ("fixed-share", "absolute")])
def test_no_hidden_outcome_changes_a_forecast(name, method, loss):
    graph, rng = GRAPHS[name], np.random.default_rng(1)
    forecasts = np.where(rng.random((ROUNDS, 7)) < 0.2, np.nan, rng.normal(size=(ROUNDS, 7)) ** 5)
    outcomes = rng.normal(size=ROUNDS)
    plain = fg.combine(forecasts, outcomes, graph, loss, method=method).predictions
    for t in range(1, ROUNDS, 4):
        changed = rng.choice([np.nan, 1e9, -1.0, 0.5], ROUNDS)
        changed[graph.visible(t)] = outcomes[graph.visible(t)]
        assert fg.combine(forecasts, changed, graph, loss, method=method).predictions[t] == plain[t]
    assert (fg.combine(forecasts, -outcomes, graph, loss, method=method).predictions != plain).sum() > ROUNDS / 4


@pytest.mark.parametrize("name", ["no delay", "scattered", "batches"])
def test_the_guarantee_is_the_stated_formula(name):
    graph, forecasts = GRAPHS[name], np.random.default_rng(2).random((ROUNDS, 4))
    gaps = forecasts - forecasts.min(axis=1, keepdims=True), forecasts.max(axis=1, keepdims=True) - forecasts
    sizes, sees = np.linalg.norm(gaps, axis=2).max(axis=0), graph.matrix().toarray()
    fallback = np.sqrt(sizes @ (1 - sees - sees.T) @ sizes)
    guarantee = fg.combine(forecasts, np.zeros(ROUNDS), graph, "absolute").guarantee
    assert 2 * (fallback + sizes.max()) <= guarantee * (1 + 1e-12) <= 4 * fallback * (1 + 2e-12)
    if name == "no delay":
        assert guarantee == pytest.approx(2 * (fallback + sizes.max()))


@pytest.mark.parametrize("graph", [fg.delayed(4000, 0), fg.delayed(4000, 9), fg.bounded_recall(4000, 999)], ids=repr)
@pytest.mark.parametrize("absent", [0, 0.3])
def test_the_guard_saves_a_method_that_never_learns(stubborn, graph, absent):
    forecasts = np.where(np.random.default_rng(3).random((4000, 3)) < [0, 0, absent], np.nan, [0.0, 1, 1])
    result = fg.combine(forecasts, np.zeros(4000), graph, "absolute", method=stubborn)
    assert result.run.switched_at is not None
    assert result.regret <= result.guarantee < result.baselines.loss["mean"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("delay", [0, 3])
def test_an_adversary_that_sees_each_forecast_cannot_beat_the_guarantee(stubborn, seed, delay):
    """It favours one expert until the guard steps in, and then always picks the outcome farther from the forecast."""
    rng, live, outcomes = np.random.default_rng(seed), fg.LiveCombiner("absolute", method=stubborn), []
    for t in range(700):
        forecast = live.predict(t, {"low": 0, "high": 1, "third": rng.choice([0, 1, np.nan]) if seed else np.nan})
        outcomes.append(0 if t < 300 else int(forecast < 0.5))
        if t >= delay:
            live.observe(t - delay, outcomes[t - delay])
    assert live.guarantee / 4 < live.regret <= live.guarantee


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["no delay", "scattered", "recall"])
def test_a_local_search_finds_no_sequence_above_the_guarantee(method, name):
    rng, graph = np.random.default_rng(4), GRAPHS[name]
    table, worst = rng.choice([0.0, 1.0], (ROUNDS, 4)), 0.0
    for _ in range(30 if name == "recall" else 200):
        trial = np.where(rng.random(table.shape) < 0.04, rng.choice([0, 1, 0.5, 4, np.nan], table.shape), table)
        result = fg.combine(trial[:, 1:], trial[:, 0], graph, "absolute", method=method)
        if result.regret >= worst * result.guarantee > -np.inf and result.guarantee:
            table, worst = trial, result.regret / result.guarantee
    assert 0 < worst <= 1
