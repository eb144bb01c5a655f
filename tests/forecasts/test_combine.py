import numpy as np
import pandas as pd
import pytest
import scipy

import fgraph as fg
from fgraph.forecasts.blends import METHODS
from fgraph.forecasts.simplex import minimise

RNG = np.random.default_rng(0)
DAYS = pd.date_range("2024-01-01", periods=200)
LOAD = pd.Series(50_000 + 5000 * RNG.standard_normal(200), DAYS)
FORECASTS = pd.DataFrame({name: LOAD + RNG.normal(0, sd, 200) for name, sd in {"a": 900, "b": 100, "c": 2000}.items()})
GAPPY = FORECASTS.mask(RNG.random((200, 3)) < 0.3)
GRAPH = fg.delayed(200, 3)
SCORES = [
    ({}, lambda error: error**2),
    ({"loss": "absolute"}, abs),
    ({"loss": "percentage"}, lambda error: abs(error) / LOAD),
    ({"loss": "pinball", "quantile": 0.9}, lambda error: np.maximum(-0.9 * error, 0.1 * error)),
    ({"loss": lambda forecast, outcome: (forecast - outcome) ** 4}, lambda error: error**4),
]


@pytest.mark.parametrize(
    "how", [{}, *({"method": name} for name in METHODS), {"learner": fg.GuardedHedge(fg.AdaHedge())}]
)
@pytest.mark.parametrize(("options", "score"), SCORES)
def test_the_combination_in_natural_units(how, options, score):
    result = fg.combine(FORECASTS, LOAD, GRAPH, **options, **how)
    pd.testing.assert_series_equal(result.forecast, (result.weights * FORECASTS).sum(axis=1), check_names=False)
    assert result.forecast.iloc[0] == pytest.approx(FORECASTS.iloc[0].mean(), rel=0.01)
    best = min(score(FORECASTS[name] - LOAD).sum() for name in FORECASTS)
    assert result.regret == pytest.approx(score(result.forecast - LOAD).sum() - best)
    assert result.regret <= min(result.run.regret, result.guarantee)
    assert result.weights.iloc[100:].mean().idxmax() == result.run.best_action == "b"


@pytest.mark.parametrize("loss", ["squared", "absolute", "percentage", lambda f, y: np.cosh((f - y) / 4)])
def test_it_learns_a_blend_that_beats_every_expert_and_the_mean(loss):
    rng = np.random.default_rng(1)
    forecasts = 100 + rng.normal([-1, 3, 6], 0.3, (1500, 3))
    result = fg.combine(forecasts, np.full(1500, 100), fg.delayed(1500, 5), loss)
    assert result.losses[500:].sum() < 1.1 * result.rival_losses[500:, -1].sum()
    assert (result.baselines.ratio[["mean", "median", "best expert"]] < 1).all()


@pytest.mark.parametrize("method", ["blend", "fixed share"])
def test_it_follows_a_change(method):
    noise = np.where(np.arange(1200)[:, None] // 300 % 2 == [0, 1], 0.1, 1.0)
    forecasts = np.random.default_rng(2).normal(0, noise)
    result = fg.combine(forecasts, np.zeros(1200), fg.delayed(1200, 2), method=method)
    assert result.baselines.ratio["best fixed blend"] < 0.5


def test_mlpol_is_the_published_rule():
    forecasts, outcomes = FORECASTS.to_numpy(), LOAD.to_numpy()
    regrets, squares, largest, expected = np.zeros(3), np.zeros(3), 0.0, []
    for row, outcome in zip(forecasts, outcomes, strict=True):
        weights = np.maximum(regrets, 0) / (squares + largest) if regrets.max() > 0 else np.ones(3)
        expected.append(weights @ row / weights.sum())
        instant = 2 * (expected[-1] - outcome) * (expected[-1] - row)
        regrets, squares, largest = regrets + instant, squares + instant**2, max(largest, *instant**2)
    assert fg.combine(forecasts, outcomes, fg.delayed(200, 0), method="MLpol").predictions == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_the_fit_meets_its_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    rows, present = rng.normal(size=(rng.integers(1, 30), 12)), np.flatnonzero(rng.random(12) < 0.8)
    state = np.column_stack([rng.normal(0, 3, 13), rng.random(13) < seed / 19])
    weights = np.empty(12)
    minimise(rows.T @ rows, 0.01, state, present, weights, np.empty((14, 12)), np.empty(12, np.int64))
    weights = weights[: len(present)]
    slopes = rows[:, present].T @ rows[:, present] @ weights + 0.01 * weights + state[1 + present, 0]
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert slopes @ weights == pytest.approx(slopes.min(), abs=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_units_column_order_and_experts_never_present_change_nothing(method):
    plain = fg.combine(GAPPY, LOAD, GRAPH, method=method)
    for scale in 2.0**-60, 2.0**60:
        scaled = fg.combine(GAPPY * scale, LOAD * scale, GRAPH, method=method)
        assert scaled.predictions / scale == pytest.approx(plain.predictions, nan_ok=True)
    other = fg.combine(GAPPY[["c", "b", "a"]].assign(never=np.nan), LOAD, GRAPH, method=method)
    assert other.predictions == pytest.approx(plain.predictions, nan_ok=True)
    assert other.summary() == pytest.approx(plain.summary() | {"actions": 4})


def test_absent_experts_get_no_weight_and_are_judged_when_present():
    result = fg.combine(GAPPY, LOAD, GRAPH, "absolute")
    nobody = GAPPY.isna().all(axis=1)
    assert (result.weights.to_numpy()[GAPPY.isna()] == 0).all()
    assert nobody.any()
    assert result.forecast.isna().equals(nobody)
    beyond = [((result.forecast - LOAD).abs() - (GAPPY[name] - LOAD).abs()).sum() for name in GAPPY]
    assert result.regret == pytest.approx(max(beyond))


def test_a_good_expert_who_joins_late_takes_over():
    late = FORECASTS.assign(b=FORECASTS.b[100:])
    assert fg.combine(late, LOAD, GRAPH).weights.b.iloc[150:].mean() > 0.7


def test_a_round_without_an_outcome_is_as_one_never_seen():
    missing = np.arange(200) % 7 == 3
    never = fg.combine(FORECASTS, LOAD, fg.delayed(200, np.where(missing, np.inf, 3)))
    result = fg.combine(FORECASTS, LOAD.mask(missing), GRAPH)
    assert (result.forecast == never.forecast).all()
    assert result.summary()["loss"] == pytest.approx(never.losses[~missing].sum())


@pytest.mark.parametrize("how", [{}, {"learner": fg.PooledHedge()}])
def test_an_unknown_loss_is_nan(how):
    losses = fg.combine([[10, 12]] * 2, [15, np.nan], fg.delayed(2, 0), **how).to_frame().loss
    assert losses[0] == 16
    assert np.isnan(losses[1])


def test_rounding_does_not_make_a_convex_loss_look_otherwise():
    values = 1e12 + np.random.default_rng(0).random((200, 4))
    result = fg.combine(values[:, 1:], values[:, 0], GRAPH, lambda forecast, outcome: abs(forecast - outcome))
    assert result.regret < 0


def test_masks_mean_missing():
    forecasts = np.ma.array(FORECASTS.to_numpy(), mask=GAPPY.isna())
    outcomes = np.ma.masked_greater(LOAD.to_numpy(), 56_000)
    expected = fg.combine(GAPPY, LOAD.mask(LOAD > 56_000), GRAPH).predictions
    np.testing.assert_array_equal(fg.combine(forecasts, outcomes, GRAPH).predictions, expected)


def test_outcomes_match_by_index():
    plain = fg.combine(FORECASTS, LOAD, GRAPH).forecast
    for outcomes in LOAD[::-1], LOAD.to_numpy(), LOAD.mask(DAYS[196] <= DAYS):
        assert (fg.combine(FORECASTS, outcomes, GRAPH).forecast == plain).all()


def test_polars_is_read_as_pandas_is():
    pl = pytest.importorskip("polars")
    frame = pl.from_pandas(GAPPY.rename_axis("date").reset_index())
    with pytest.raises(TypeError, match="column 'date'"):
        fg.combine(frame, LOAD.to_numpy(), GRAPH)
    result = fg.combine(frame.drop("date"), pl.Series(LOAD.to_numpy()), GRAPH)
    assert list(result.weights) == ["a", "b", "c"]
    np.testing.assert_array_equal(result.predictions, fg.combine(GAPPY, LOAD, GRAPH).predictions)


@pytest.mark.parametrize("loss", ["squared", "absolute", "percentage"])
@pytest.mark.parametrize("factor", [1e-3, 10, 1e9])
@pytest.mark.parametrize("day", [0, 60])
def test_a_mistyped_outcome_or_forecast_does_not_ruin_later_forecasts(loss, factor, day):
    clean = fg.combine(FORECASTS, LOAD, GRAPH, loss).losses[day + 4 :].sum()
    typo = np.where(np.arange(200) == day, factor, 1)
    assert fg.combine(FORECASTS, LOAD * typo, GRAPH, loss).losses[day + 4 :].sum() < 1.2 * clean
    if day:
        assert (
            fg.combine(FORECASTS.assign(c=FORECASTS.c * typo), LOAD, GRAPH, loss).losses[day + 4 :].sum() < 1.2 * clean
        )


@pytest.mark.parametrize("method", ["blend", "mlpol", "boa", "fixed-share"])
def test_a_wild_forecast_in_the_first_round_does_not_ruin_later_ones(method):
    forecasts = np.random.default_rng(0).normal(100, [1, 3, 5], (200, 3))
    wild = forecasts.copy()
    wild[0, 0] *= 1000
    clean, hit = (fg.combine(each, np.full(200, 100), GRAPH, method=method).losses[50:] for each in (forecasts, wild))
    assert hit.sum() < 1.1 * clean.sum()


def test_a_wild_forecast_is_reined_in_but_a_lone_good_expert_is_not():
    forecasts = np.random.default_rng(5).normal([0] + [50] * 7, 1, (300, 8))
    forecasts[250, 3] = 1e9
    result = fg.combine(forecasts, np.zeros(300), fg.delayed(300, 1), "absolute")
    assert abs(result.predictions[200:]).max() < 5
    assert (result.weights * forecasts).sum(axis=1).tolist() == pytest.approx(result.predictions, abs=1e-6)


def test_a_real_change_of_scale_is_accepted():
    noise = np.where(np.arange(400)[:, None] < 200, [0.1, 1], [1e4, 1e3])
    result = fg.combine(np.random.default_rng(3).normal(0, noise), np.zeros(400), fg.delayed(400, 0))
    assert result.weights[1][240:].mean() > 0.9


def test_the_baselines():
    table = fg.combine(GAPPY, LOAD, GRAPH, "absolute").baselines
    errors = GAPPY.sub(LOAD, axis=0).dropna(how="all")
    filled = errors.mask(errors.isna(), errors.mean(axis=1), axis=0).to_numpy()
    assert table.loss["mean"] == pytest.approx(errors.mean(axis=1).abs().sum())
    assert table.loss["median"] == pytest.approx(errors.median(axis=1).abs().sum())
    assert table.loss["best expert"] == pytest.approx(np.abs(filled).sum(axis=0).min())
    # The dual of least absolute deviations on the simplex: max v with v <= errors' u and |u| <= 1.
    bounds = [(-1, 1)] * len(filled) + [(None, None)]
    dual = scipy.optimize.linprog([0] * len(filled) + [-1], np.c_[-filled.T, np.ones(3)], np.zeros(3), bounds=bounds)
    assert table.loss["best fixed blend"] == pytest.approx(-dual.fun, rel=1e-4)
    assert table.per_round["mean"] == pytest.approx(table.loss["mean"] / len(errors))


def test_the_best_blend_for_the_squared_loss_agrees_with_the_general_search():
    named, custom = (fg.combine(GAPPY, LOAD, GRAPH, loss).baselines for loss in ("squared", lambda f, y: (f - y) ** 2))
    assert named.loss["best fixed blend"] == pytest.approx(custom.loss["best fixed blend"])
    assert named.loss["best fixed blend"] < named.loss["best expert"]


@pytest.mark.parametrize("options", [options for options, _ in SCORES])
def test_a_saved_combination_keeps_its_baselines(options, tmp_path):
    result = fg.combine(GAPPY, LOAD, GRAPH, **options)
    fg.save(result, tmp_path / "saved")
    assert fg.load(tmp_path / "saved").summary() == result.summary()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"forecasts": FORECASTS[::-1], "outcomes": LOAD[::-1]}, "runs backwards"),
        ({"forecasts": FORECASTS[::-1].to_numpy(), "outcomes": LOAD[::-1]}, "runs backwards"),
        ({"forecasts": FORECASTS.set_axis(DAYS[:40].repeat(5)), "outcomes": LOAD.to_numpy()}, "repeats"),
        ({"outcomes": LOAD.reset_index(drop=True)}, "different indexes"),
        ({"outcomes": LOAD.mask(DAYS[5] == DAYS, np.inf)}, "outcome at row 2024-01-06"),
        ({"outcomes": LOAD.mask(DAYS[5] == DAYS, 0), "loss": "percentage"}, "2024-01-06.* is 0"),
        ({"forecasts": FORECASTS.assign(c=1e60)}, "forecast at row 2024-01-01"),
        ({"forecasts": GAPPY, "learner": fg.PooledHedge()}, "absent experts"),
        ({"loss": lambda forecast, outcome: -((forecast - outcome) ** 2)}, "not convex"),
        ({"loss": lambda forecast, outcome: np.mean(forecast - outcome)}, "elementwise"),
        ({"loss": lambda forecast, outcome: forecast * np.nan}, "not finite"),
        ({"loss": "pinball"}, "quantile"),
        ({"method": "ewa"}, "one of"),
        ({"learner": "mlpol"}, "either method"),
        ({"loss_range": (0, 1)}, "outside the range"),
        ({"forecasts": np.ones((200, 1001))}, "limit of 1,000"),
    ],
)
def test_bad_input_names_its_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        fg.combine(**{"forecasts": FORECASTS, "outcomes": LOAD, "graph": GRAPH, **changes})
