import pandas as pd
import pytest

import fgraph as fg

POLLS = fg.data.approval_polls()[:150]
TARGET = POLLS.pop("five_thirty_eight")


@pytest.mark.parametrize("delay", [0, 4])
def test_rivers_delayed_validation_gives_the_backtest(delay):
    evaluate, metrics = pytest.importorskip("river.evaluate"), pytest.importorskip("river.metrics")
    from fgraph.forecasts.river import CombinerRegressor

    stream, model = list(zip(POLLS.to_dict("records"), TARGET, strict=True)), CombinerRegressor(loss="absolute")
    score = evaluate.progressive_val_score(stream, model, metrics.MAE(), delay=delay + 1)
    assert score.get() == pytest.approx(fg.combine(POLLS, TARGET, fg.delayed(150, delay), "absolute").losses.mean())
    assert model.combiner.pending == []


def test_river_models_in_a_pipeline_and_rivers_own_checks():
    checks = pytest.importorskip("river.checks")
    from river import dummy, linear_model, preprocessing, stats

    from fgraph.forecasts.river import CombinerRegressor

    models = [dummy.StatisticRegressor(stats.EWMean(0.9)), linear_model.LinearRegression(intercept_lr=0)]
    checks.check_estimator(CombinerRegressor(models))
    pipeline = preprocessing.StandardScaler() | CombinerRegressor(models, max_pending=5)
    for features, outcome in zip(POLLS.to_dict("records"), TARGET, strict=True):
        error = pipeline.predict_one(features) - outcome
        pipeline.learn_one(features, outcome)
    assert abs(error) < 1
    assert len(pipeline["CombinerRegressor"].combiner.pending) <= 5


def test_sktimes_updates_give_the_backtest_of_each_horizon():
    naive = pytest.importorskip("sktime.forecasting.naive")
    from fgraph.forecasts.sktime import CombinerForecaster

    y = TARGET[:30].set_axis(pd.period_range("2024-01", periods=30, freq="M"))
    model = CombinerForecaster(
        [("last", naive.NaiveForecaster()), ("mean", naive.NaiveForecaster("mean", window_length=5))]
    )
    forecasts = [model.fit(y[:10], fh=[1, 3]).predict()]
    forecasts += [model.update(y[t : t + 1]).predict() for t in range(10, 27)]
    members = [each.clone().fit(y[:10], fh=1) for _, each in model.forecasters]
    experts = [[each.predict().iloc[0] for each in members]]
    experts += [[each.update(y[t : t + 1]).predict().iloc[0] for each in members] for t in range(10, 27)]
    for place, horizon in enumerate([1, 3]):
        expected = fg.combine(experts, y[9 + horizon : 27 + horizon].to_numpy(), fg.delayed(18, horizon - 1))
        assert [each.iloc[place] for each in forecasts] == pytest.approx(expected.predictions)
    assert forecasts[-1].index.equals(y.index[[27, 29]])
