import datetime

import numpy as np
import pandas as pd
import pytest

import fgraph as fg

RNG = np.random.default_rng(0)
DAYS = pd.date_range("2024-01-01", periods=30)
WIDE = pd.DataFrame({"shop": np.repeat(["x", "y"], 30), "day": np.tile(DAYS, 2), "sold": RNG.normal(50, 5, 60)})
WIDE[["a", "b"]] = WIDE[["sold"]].to_numpy() + RNG.normal(0, [1, 3], (60, 2))
WIDE.loc[[4, 33], "a"] = WIDE.loc[9, "sold"] = np.nan
ROLES = {"series": "shop", "time": "day", "outcome": "sold"}


def one_by_one(delay, *options):
    shops = [shop for _, shop in WIDE.groupby("shop")]
    return [fg.combine(shop[["a", "b"]], shop.sold, fg.delayed(30, delay), *options) for shop in shops]


@pytest.mark.parametrize(("lag", "delay"), [(0, 0), ("36h", 1), ("2 days", 2), (datetime.timedelta(3), 3)])
@pytest.mark.parametrize("loss", ["percentage", lambda forecast, outcome: abs(forecast - outcome) ** 1.5])
def test_each_series_is_combined_under_the_graph_of_its_dates(lag, delay, loss):
    result, apart = fg.combine_table(WIDE, None, loss, lag=lag, **ROLES), one_by_one(delay, loss)
    np.testing.assert_array_equal(result.predictions, np.concatenate([each.predictions for each in apart]))
    assert result.regret == pytest.approx(sum(each.regret for each in apart))
    assert result.guarantee == pytest.approx(sum(each.guarantee for each in apart))
    pd.testing.assert_series_equal(result.baselines.loss, sum(each.baselines.loss for each in apart))
    assert result.baselines_by("shop").loc["y"].tolist() == pytest.approx(apart[1].baselines.loss.tolist())


def test_the_shape_and_order_of_a_table_change_nothing():
    expected, shuffled = fg.combine_table(WIDE, **ROLES).forecast, WIDE.sample(frac=1, random_state=0)
    long, tall = shuffled.melt(["shop", "day", "sold"]).dropna(subset="value"), {"expert": "variable", "value": "value"}
    sales = WIDE[["shop", "day", "sold"]][::-1]
    results = [
        fg.combine_table(shuffled, **ROLES),
        fg.combine_table(shuffled.set_index(["shop", "day"]), **ROLES),
        fg.combine_table(shuffled.rename(columns={"shop": "SHOP "}).astype({"SHOP ": "category"}), **ROLES),
        fg.combine_table(shuffled.drop(columns="sold"), sales.astype({"day": str}), **ROLES),
        fg.combine_table(shuffled.drop(columns="sold"), sales.set_index(["shop", "day"]).sold, **ROLES),
        fg.combine_table(long, **ROLES, **tall),
        fg.combine_table(pd.concat([long, long[:5]]).drop(columns="sold"), sales, **ROLES, **tall),
    ]
    for result in results:
        assert result.forecast.to_dict() == expected.to_dict()
    assert results[0].index.tolist() == list(zip(shuffled.shop, shuffled.day, strict=True))


def test_polars_periods_and_time_zones():
    expected = fg.combine_table(WIDE, **ROLES).predictions
    tables = [WIDE.assign(day=WIDE.day.dt.to_period("D")), WIDE.assign(day=WIDE.day.dt.tz_localize("Asia/Tokyo"))]
    for table in [*tables, pytest.importorskip("polars").from_pandas(WIDE)]:
        np.testing.assert_array_equal(fg.combine_table(table, **ROLES).predictions, expected)


def test_shared_series_are_batches_of_one_combiner():
    by_day = WIDE.sort_values(["day", "shop"]).reset_index(drop=True)
    expected = fg.combine(by_day[["a", "b"]], by_day.sold, fg.batched(60, 2)).predictions
    np.testing.assert_array_equal(fg.combine_table(by_day, share="shop", **ROLES).predictions, expected)


def test_a_hubs_tables_run_as_they_are(hub):
    table, outcomes = hub
    others = table[:3].assign(output_type="pmf", output_type_id="increase")
    result = fg.combine_table(pd.concat([others, table]), outcomes, lag="4 days")
    assert (len(result.tasks), result.left_out, result.experts) == (12, 3, ["a", "b", "c"])
    with pytest.raises(ValueError, match="row 1 is 'Quantile'"):
        fg.combine_table(pd.concat([others.assign(output_type="Quantile"), table]), outcomes)
    quantiles = result.forecast.unstack("output_type_id")
    assert (quantiles.diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)

    # Before sorting, a task is `combine` on its own rows; horizon 2 with this lag is a delay of 2.
    rows = table.query("location == '36' and horizon == 2 and output_type_id == 0.6")
    wide = rows.pivot(index="target_end_date", columns="model_id", values="value")
    truth = outcomes.query("location == '36'").set_index("date").value[wide.index]
    alone = fg.combine(wide, truth, fg.delayed(14, 2), "pinball", quantile=0.6)
    weights = result.weights.xs(("36", 2, 0.6), level=("location", "horizon", "output_type_id")).sort_index()
    np.testing.assert_array_equal(weights, alone.weights)
    errors = np.nansum(result.plays * result.forecasts, axis=1) - result.outcomes
    assert result.losses.sum() < np.maximum(-result.levels * errors, (1 - result.levels) * errors).sum()


def test_no_outcome_changes_a_forecast_made_before_it_was_reported(hub):
    table, outcomes = hub
    cut, options = pd.Timestamp("2024-02-10"), {"lag": "8 days", "share": ["location", "horizon"]}
    changed = outcomes.assign(value=outcomes.value.mask(outcomes.date >= cut, 130))
    plain, other = (fg.combine_table(table, each, **options).forecast for each in (outcomes, changed))
    assert plain.index[plain != other].get_level_values("reference_date").min() == cut + pd.Timedelta(days=14)


def test_statsforecasts_cross_validation_with_intervals():
    cutoffs = np.repeat(np.arange(0, 40, 2), 2)
    table = pd.DataFrame(
        {"unique_id": "H1", "ds": cutoffs + np.tile([1, 2], 20), "cutoff": cutoffs, "y": RNG.random(40)}
    )
    for name in "ETS", "Naive":
        table[name] = RNG.random(40)
        table[f"{name}-lo-80"], table[f"{name}-hi-80"] = table[name] - 2, table[name] + 2
    result, second = fg.combine_table(table), table[1::2]
    assert (result.experts, len(result.tasks)) == (["ETS", "Naive"], 6)
    columns = result.forecast.unstack("quantile")
    point = fg.combine(second[["ETS", "Naive"]], second.y, fg.delayed(20, 0))
    low = fg.combine(second[["ETS-lo-80", "Naive-lo-80"]], second.y, fg.delayed(20, 0), "pinball", quantile=0.1)
    np.testing.assert_array_equal(columns[np.nan][1::2], point.predictions)
    np.testing.assert_array_equal(columns[0.1][1::2], low.predictions)
    np.testing.assert_array_equal(fg.LiveTable().update(table).forecast, result.predictions)


def test_it_saves(hub, tmp_path):
    result = fg.combine_table(*hub)
    fg.save(result, tmp_path / "saved")
    pd.testing.assert_frame_equal(fg.load(tmp_path / "saved").to_frame(), result.to_frame())
    assert fg.load(tmp_path / "saved").summary() == result.summary()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"time": None}, "give time"),
        ({"series": None, "ignore": "shop"}, "two rows for day 2024-01-01; name what tells them apart"),
        ({"series": None}, "'shop' does not hold numbers"),
        ({"forecasts": WIDE.assign(sold_at_first=WIDE.sold)}, "named like the outcome"),
        ({"forecasts": WIDE.assign(Horizon=[1, 2] * 30)}, "named like a key"),
        ({"forecasts": WIDE.assign(q=0.5)}, "'q' is constant"),
        ({"forecasts": WIDE.assign(n=range(60))}, "counts the rows"),
        ({"forecasts": WIDE.assign(h=3), "horizon": "h"}, "give made"),
        ({"forecasts": WIDE.assign(q=50), "level": "q"}, "between 0 and 1, not 50"),
        ({"forecasts": WIDE.assign(q=0.5), "level": "q", "loss": "squared"}, "pinball"),
        ({"forecasts": WIDE.assign(day=WIDE.day.shift())}, "row 1 of the forecasts has no 'day'"),
        ({"forecasts": WIDE.assign(m=1), "made": "m"}, "cannot be compared"),
        ({"ignore": "typo"}, "no column 'typo'"),
        ({"experts": ["a", "sold"]}, "two parts"),
        ({"share": "day"}, "share takes"),
        ({"lag": 4}, "a duration"),
        ({"lag": "4"}, "a number or a duration"),
        ({"lag": "1m"}, "months or years in days"),
        ({"lag": "1 month"}, "months or years in days"),
        ({"lag": "-1D"}, "at least 0"),
        ({"outcomes": WIDE.drop(columns="shop")}, "no column 'shop'"),
        ({"outcomes": WIDE.assign(shop=6)}, "numbers in one table"),
        ({"outcomes": WIDE.assign(shop=WIDE.shop.str.upper())}, "no row of the outcomes matches"),
        ({"outcomes": WIDE.assign(day=WIDE.day.dt.tz_localize("UTC"))}, "time zone"),
        ({"outcomes": pd.concat([WIDE, WIDE[:1].assign(sold=1)])}, "two outcomes for shop x, day 2024-01-01"),
    ],
)
def test_bad_input_names_its_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        fg.combine_table(**{"forecasts": WIDE, **ROLES, **changes})


@pytest.mark.parametrize("options", [{}, {"share": ["location", "horizon"]}])
@pytest.mark.parametrize("cumulative", [False, True])
def test_weekly_updates_equal_one_backtest(hub, options, cumulative, tmp_path):
    table, outcomes = hub
    table = table[table.output_type_id < 0.6]
    expected, live = fg.combine_table(table, outcomes, lag="4D", **options), fg.LiveTable(lag="4D", window=3, **options)
    for week, (today, rows) in enumerate(table.groupby("reference_date")):
        given = table[table.reference_date <= today] if cumulative else rows
        update = live.update(given, outcomes if cumulative else outcomes[outcomes.date < today][:2])
        assert update.changes["issued"] == 8
        assert update.forecast.to_dict() == pytest.approx(expected.forecast[update.forecast.index].to_dict())
        if week % 5 == 0:
            fg.save(live, tmp_path / "state")
            live = fg.load(tmp_path / "state")
    assert max(len(task.times) for task in live._tasks.values()) <= 3 + 8


def test_updates_retry_revise_withdraw_and_replace():
    live, shop = fg.LiveTable(window=5, **ROLES), WIDE[:30]

    def changes(*tables, **options):
        return {name: count for name, count in live.update(*tables, **options).changes.items() if count}

    first = live.update(shop)
    assert (first.changes["issued"], first.changes["outcomes"]) == (30, 29)
    assert changes(shop) == {"repeated": 7, "too_old": 23}
    assert live.update(shop).forecast.equals(first.forecast.iloc[[9, *range(24, 30)]])
    assert changes(None, shop[26:27].assign(sold=np.nan)) == {}
    assert changes(None, shop[26:27].assign(sold=np.nan), withdraw=True) == {"withdrawn": 1}
    assert changes(None, shop[[*shop]][27:].assign(sold=1.0)) == {"revised": 3}
    assert changes(shop[28:].drop(columns="sold").assign(a=70.0)) == {"too_late": 1, "replaced": 1}
    assert live.combiners["x",].pending == [("x", DAYS[day]) for day in (9, 26, 29)]


def test_rounds_whose_outcomes_never_come_are_given_up():
    live = fg.LiveTable(window=5, **ROLES)
    assert live.update(WIDE[:30].drop(columns="sold")).changes["given_up"] == 24
    assert len(live.combiners["x",].pending) == 6


def test_an_update_that_raises_changes_nothing():
    live, shop = fg.LiveTable("percentage", **ROLES), WIDE[:30]
    live.update(shop[:20])
    for table, cause in [
        (shop.assign(sold=shop.sold.mask(shop.index == 29, 0)), "is 0"),
        (shop.assign(shop=6), "named"),
    ]:
        with pytest.raises(ValueError, match=cause):
            live.update(table)
    update = live.update(shop)
    assert update.changes["issued"] == 10
    np.testing.assert_array_equal(update.forecast, one_by_one(0, "percentage")[0].predictions)


@pytest.mark.parametrize("start", ["2024-03-20", "2024-10-15"])
@pytest.mark.parametrize("days", [1, 3])
def test_a_change_of_clocks_shows_no_outcome_early(start, days):
    zoned = WIDE.assign(day=np.tile(pd.date_range(start, periods=30, tz="Europe/Berlin"), 2))
    expected = np.concatenate([each.predictions for each in one_by_one(days)])
    np.testing.assert_array_equal(fg.combine_table(zoned, lag=f"{days}D", **ROLES).predictions, expected)


def test_the_order_of_categories_does_not_matter():
    backwards = WIDE.assign(shop=pd.Categorical(WIDE.shop, ["y", "x"]))
    plain, coded = (fg.combine_table(each, share="shop", **ROLES).predictions for each in (WIDE, backwards))
    np.testing.assert_array_equal(plain, coded)


def test_a_hubs_oracle_output_serves_as_outcomes_even_after_the_first_update(hub):
    table, outcomes = hub
    bins = outcomes.assign(output_type="pmf", output_type_id="low", value=1)
    oracle = pd.concat([bins, outcomes.assign(output_type="quantile")]).rename(columns={"value": "oracle_value"})
    expected = fg.combine_table(table, outcomes).forecast
    assert fg.combine_table(table, oracle).forecast.equals(expected)
    live = fg.LiveTable(outcome="oracle_value")
    live.update(table[table.reference_date == table.reference_date.min()])
    assert live.update(table, oracle).forecast.to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.parametrize("method", ["blend", "mlpol"])
@pytest.mark.parametrize("factor", [10, 1000])
def test_a_mistyped_outcome_that_horizons_share_does_not_ruin_later_forecasts(method, factor):
    rng = np.random.default_rng(1)
    truth, (made, ahead) = rng.normal(50, 5, 110), np.divmod(np.arange(800), 8)
    table = pd.DataFrame({"made": made, "day": made + ahead + 1})
    table[["a", "b", "c"]] = truth[table.day, None] + rng.normal(0, [4, 2, 1], (800, 3))

    def later_loss(outcomes):
        roles = {"made": "made", "time": "day", "outcome": "y", "share": "horizon"}
        return fg.combine_table(table.assign(y=outcomes[table.day]), method=method, **roles).losses[made > 30].sum()

    assert later_loss(truth * np.where(np.arange(110) == 25, factor, 1)) < 1.05 * later_loss(truth)


def test_a_mistyped_date_does_not_stop_later_updates():
    live, shop = fg.LiveTable(**ROLES), WIDE[:30]
    live.update(shop[:20])
    live.update(shop[20:21].assign(day=pd.Timestamp("2042-01-21"), sold=np.nan))
    np.testing.assert_array_equal(live.update(shop[20:]).forecast, one_by_one(0)[0].predictions[20:])


def test_a_row_that_comes_late_is_forecast_only_if_nothing_hidden_from_it_was_learnt():
    live, shop = fg.LiveTable(lag="3D", **ROLES), WIDE[:20]
    live.update(shop.drop(index=[17, 18]).assign(sold=shop.sold[:15]))
    update = live.update(shop.loc[[17, 18]])
    assert update.changes["too_old"] == 1
    assert update.forecast.item() == one_by_one(3)[0].predictions[18]


def test_quantiles_given_apart_are_sorted_together():
    live, row = fg.LiveTable(level="q", **ROLES), WIDE[:1].drop(columns=["a", "b"])
    low, high = row.assign(q=0.1, a=10, b=20), row.assign(q=0.9, b=1, c=2)
    live.update(low)
    for update in live.update(high), live.update(low):
        assert update.forecast.sort_index().tolist() == [1.5, 15]
        assert update.weights.sort_index()[["a", "b", "c"]].to_numpy().tolist() == [[0.5, 0.5, 0], [0, 0.5, 0.5]]


def test_horizons_given_apart_keep_their_ranks():
    live, rows = fg.LiveTable(made="made", **ROLES), WIDE[1:4].assign(made=DAYS[0])
    live.update(rows[:2])
    assert live.update(rows[1:2].assign(a=1.0)).changes["replaced"] == 1
    assert live.update(rows[2:]).changes["issued"] == 1
    pending = {key: each.pending for key, each in live.combiners.items()}
    assert pending == {("x", step): [("x", DAYS[0], DAYS[step])] for step in (1, 2, 3)}
