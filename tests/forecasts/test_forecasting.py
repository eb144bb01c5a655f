import numpy as np
import pandas as pd
import pytest

import fgraph as fg

RNG = np.random.default_rng(0)
DAYS = pd.date_range("2024-01-01", periods=200)
LOAD = pd.Series(50_000 + 5000 * RNG.standard_normal(200), DAYS)
FORECASTS = pd.DataFrame({name: LOAD + RNG.normal(0, sd, 200) for name, sd in {"a": 900, "b": 100, "c": 2000}.items()})
GRAPH = fg.delayed(200, 3)


@pytest.mark.parametrize(
    ("options", "score"),
    [
        ({}, lambda error: error**2),
        ({"loss": "absolute"}, abs),
        ({"loss": "pinball", "quantile": 0.9}, lambda error: np.where(error < 0, -0.9 * error, 0.1 * error)),
        ({"loss": lambda forecast, outcome: (forecast - outcome) ** 4}, lambda error: error**4),
    ],
)
def test_the_combination_in_natural_units(options, score):
    result = fg.combine(FORECASTS, LOAD, GRAPH, **options)
    pd.testing.assert_series_equal(result.forecast, (result.weights * FORECASTS).sum(axis=1), check_names=False)
    assert result.forecast.iloc[0] == pytest.approx(FORECASTS.iloc[0].mean())
    best = min(score(FORECASTS[name] - LOAD).sum() for name in FORECASTS)
    assert result.regret == pytest.approx(score(result.forecast - LOAD).sum() - best)
    assert result.regret <= result.run.regret <= result.guarantee
    assert result.weights.iloc[-1].idxmax() == result.run.best_action == "b"


def test_a_hidden_outlier_changes_no_forecast():
    plain = fg.combine(FORECASTS, LOAD, GRAPH).forecast
    spiked = fg.combine(FORECASTS, LOAD.mask(DAYS[100] == DAYS, 1e12), GRAPH).forecast
    assert (plain[:104] == spiked[:104]).all()
    assert plain.iloc[104] != spiked.iloc[104]


def test_outcomes_match_by_index_and_may_be_missing_if_unseen():
    plain = fg.combine(FORECASTS, LOAD, GRAPH).forecast
    for outcomes in LOAD[::-1], LOAD.to_numpy(), LOAD.mask(DAYS[196] <= DAYS):
        assert (fg.combine(FORECASTS, outcomes, GRAPH).forecast == plain).all()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"outcomes": LOAD.mask(DAYS[5] == DAYS)}, "outcome at row 2024-01-06"),
        ({"outcomes": LOAD.reset_index(drop=True)}, "different indexes"),
        ({"forecasts": FORECASTS.assign(c=np.nan)}, "column 'c' is not finite"),
        ({"loss": lambda forecast, outcome: -((forecast - outcome) ** 2)}, "not convex"),
        ({"loss": lambda forecast, outcome: np.mean(forecast - outcome)}, "elementwise"),
        ({"loss": "pinball"}, "quantile"),
        ({"loss_range": (0, 1)}, "outside the range"),
    ],
)
def test_bad_input_names_its_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        fg.combine(**{"forecasts": FORECASTS, "outcomes": LOAD, "graph": GRAPH, **changes})


def test_a_backtest_runs_learners_and_baselines():
    losses = FORECASTS.sub(LOAD, axis=0).abs()
    result = fg.backtest(GRAPH, losses, loss_range=None)
    table = result.table
    assert table.regret["uniform"] == pytest.approx(losses.mean(axis=1).sum() - losses.b.sum())
    assert table.regret["best expert in hindsight"] == pytest.approx(0, abs=1e-6)
    assert table.regret["PooledHedge"] == fg.play(GRAPH, losses, fg.PooledHedge(), loss_range=None).regret
    leaders = losses.cumsum().shift(4).iloc[4:].idxmin(axis=1)
    assert (result.runs["follow the leader"].to_frame().iloc[4:].idxmax(axis=1) == leaders).all()
    assert (result.curves.iloc[-1] == table.regret).all()
    with pytest.raises(ValueError, match="same name"):
        fg.backtest(GRAPH, losses, {"uniform": fg.PooledHedge()})
