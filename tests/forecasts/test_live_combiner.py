import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import fgraph as fg
from fgraph.forecasts.blends import METHODS

RNG = np.random.default_rng(0)
ROUNDS, DELAY = 160, 3
DAYS = pd.date_range("2024-01-01", periods=ROUNDS)
OUTCOMES = pd.Series(RNG.normal(50, 5, ROUNDS), DAYS)
FORECASTS = pd.DataFrame(OUTCOMES.to_numpy()[:, None] + RNG.normal(0, [1, 2, 3, 0.5], (ROUNDS, 4)), DAYS, list("abcd"))
FORECASTS = FORECASTS.mask(RNG.random((ROUNDS, 4)) < [0, 0.2, 0.2, 0]).assign(d=FORECASTS.d[90:])
OUTCOMES.iloc[[20, 68]] = np.nan


def huber(forecast, outcome):
    return np.sqrt(1 + (forecast - outcome) ** 2)


def follow(live, first, last, outcomes=OUTCOMES):
    forecasts = []
    for t in range(first, last):
        if t > DELAY:
            live.observe(DAYS[t - DELAY - 1], outcomes.iloc[t - DELAY - 1])
        forecasts.append(live.predict(DAYS[t], FORECASTS.iloc[t].dropna().to_dict()))
    return forecasts


def backtest(rounds, *options, **keywords):
    return fg.combine(FORECASTS[:rounds], OUTCOMES[:rounds], fg.delayed(rounds, DELAY), *options, **keywords)


@pytest.mark.parametrize(("method", "loss"), [*((name, "squared") for name in METHODS), ("blend", huber)])
def test_live_equals_the_backtest(method, loss):
    live, whole = fg.LiveCombiner(loss, method=method, window=10), backtest(ROUNDS, loss, method=method)
    assert follow(live, 0, ROUNDS) == pytest.approx(whole.predictions, rel=1e-12)
    assert live.weights(DAYS[-1]) == pytest.approx(whole.weights.iloc[-1][FORECASTS.iloc[-1].notna()].to_dict())
    for day in DAYS[-DELAY - 1 :]:
        live.observe(day, OUTCOMES[day])
    assert live.pending == [DAYS[20], DAYS[68]]
    assert (live.regret, live.guarantee) == pytest.approx((whole.regret, whole.guarantee))
    pd.testing.assert_frame_equal(live.baselines, whole.baselines[:4])


@pytest.mark.parametrize("window", [0, 10, 500])
@pytest.mark.parametrize("first", [1, 70])
def test_it_continues_a_backtest_through_saves(window, first, tmp_path):
    fg.save(backtest(first, "pinball", quantile=0.7), tmp_path / "backtest")
    live, forecasts = fg.load(tmp_path / "backtest").live(window), []
    assert live.pending == [DAYS[20]] * (first > 20) + list(DAYS[:first][-DELAY - 1 :])
    for t in range(first, ROUNDS, 30):
        forecasts += follow(live, t, min(t + 30, ROUNDS))
        fg.save(live, tmp_path / "live")
        live = fg.load(tmp_path / "live")
    whole = backtest(ROUNDS, "pinball", quantile=0.7)
    assert forecasts == whole.predictions[first:].tolist()
    assert live.baselines.loss["combination"] == pytest.approx(np.nansum(whole.losses[: -DELAY - 1]))


def test_an_outcome_that_a_backtest_lacked_can_still_be_reported():
    live = backtest(30).live()
    before = live.observed
    live.observe(DAYS[20], 50.0)
    assert live.observed == before + 1


def test_the_callers_array_may_be_used_again():
    live, values = fg.LiveCombiner(), np.zeros(2)
    for id in range(3):
        values[:] = id, 5
        live.predict(id, values)
    assert [live.forecasts(id)[0] for id in range(3)] == [0, 1, 2]


def test_retries_change_nothing():
    live = fg.LiveCombiner()
    issued = follow(live, 0, 50)
    before = pickle.dumps(live)
    assert follow(live, 0, 50) == issued
    live.withdraw(DAYS[49])
    live.drop("never heard of")
    assert pickle.dumps(live) == before


@pytest.mark.parametrize("mend", ["revise", "withdraw"])
def test_a_wrong_outcome_can_be_mended_within_the_window(mend):
    """MLpol learns from outcomes alone, whatever it forecast meanwhile, so a mended run equals a clean one."""
    wrong, clean = fg.LiveCombiner(method="mlpol", window=20), fg.LiveCombiner(method="mlpol")
    right = OUTCOMES.mask((DAYS[60] == DAYS) & (mend == "withdraw"))
    assert follow(wrong, 0, 75, OUTCOMES + 8 * (DAYS[60] == DAYS)) != follow(clean, 0, 75, right)
    wrong.observe(DAYS[60], OUTCOMES.iloc[60]) if mend == "revise" else wrong.withdraw(DAYS[60])
    assert (DAYS[60] in wrong.pending) == (mend == "withdraw")
    assert wrong.guarantee is None
    assert follow(wrong, 75, 120) == follow(clean, 75, 120)
    assert wrong.baselines.loss["mean"] == pytest.approx(clean.baselines.loss["mean"])


def test_memory_does_not_grow_with_the_settled_past(tmp_path):
    live, sizes = fg.LiveCombiner(window=5), []
    for t in range(1000, 1640):
        live.predict(t, RNG.normal(size=3))
        live.observe(t, 0.0)
        if t in (1319, 1639):
            sizes.append(len(pickle.dumps(live)))
    assert sizes[1] < 1.02 * sizes[0]


def test_a_copy_is_independent():
    live = fg.LiveCombiner()
    follow(live, 0, 30)
    twin = copy.copy(live)
    assert follow(twin, 30, 60) == follow(live, 30, 60)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda live: live.predict(DAYS[29], {"a": 1, "new": 2}), "other forecasts"),
        (lambda live: live.predict("x", {"a": None}), "at least one expert"),
        (lambda live: live.predict("x", {"new": np.inf}), "finite"),
        (lambda live: live.predict("x", [1, 2]), "by name"),
        (lambda live: live.predict("x", {"a": "1"}), "real numbers"),
        (lambda live: live.predict("x", dict.fromkeys(range(1000), 1)), "limit"),
        (lambda live: live.predict(np.nan, {"a": 1}), "cannot be an id"),
        (lambda live: live.observe(DAYS[0], 1), "window of 5"),
        (lambda live: live.observe(DAYS[29], 0), "no percentage error"),
        (lambda live: live.observe(DAYS[29], [1, 2]), "one number"),
        (lambda live: live.drop(DAYS[29], DAYS[25]), "withdraw"),
    ],
)
def test_a_refused_call_names_its_cause_and_changes_nothing(call, cause):
    live = fg.LiveCombiner("percentage", window=5)
    follow(live, 0, 30)
    before = pickle.dumps(live)
    with pytest.raises((ValueError, TypeError), match=cause):
        call(live)
    assert pickle.dumps(live) == before


def test_what_cannot_go_on_or_be_saved_says_so(tmp_path):
    with pytest.raises(ValueError, match="arrival graph"):
        fg.combine(FORECASTS, OUTCOMES, fg.bounded_recall(ROUNDS, 5)).live()
    with pytest.raises(TypeError, match="function"):
        fg.save(fg.LiveCombiner(huber), tmp_path / "live")
    with pytest.raises(ValueError, match="do not fit"):
        fg.LiveCombiner.restore(**backtest(30).live().snapshot() | {"experts": ("a",)})
