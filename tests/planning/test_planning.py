from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import sees

import fgraph as fg
from fgraph.planning import delay_costs, epochs, plan_retraining, retrained

SEEDS = st.integers(0, 10**6)


def log(seed, rounds=9):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, rounds + 3, rounds)
    return start, start + rng.choice([0, 0, 0, 1, 2, 4, np.nan], rounds)


def by_definition(start, end, times):
    matrix = np.zeros((len(start),) * 2, bool)
    for time in times:
        matrix |= (end < time) & (time <= start[:, None])
    return matrix


def brute_force(start, end, budget, allowed):
    schedules = combinations(sorted(set(allowed)), min(budget, len(set(allowed))))
    return min(
        fg.upper_bound(graph).value for graph in {fg.from_mask(by_definition(start, end, each)) for each in schedules}
    )


@given(SEEDS, st.lists(st.integers(-1, 13), max_size=5))
def test_a_schedules_graph(seed, times):
    start, end = log(seed)
    assert (sees(retrained(start, end, times)) == by_definition(start, end, times)).all()


@settings(max_examples=settings().max_examples * 3 // 5)
@given(SEEDS, st.integers(0, 4), st.booleans())
def test_the_plan_is_the_best_of_all_schedules(seed, budget, restricted):
    start, end = log(seed, 11)
    allowed = [1.5, 9, 3, 4, 6.5, 12, 20] if restricted else None
    plan = plan_retraining(start, end, budget, allowed=allowed)
    assert plan.optimal
    assert plan.value == pytest.approx(brute_force(start, end, budget, allowed or start), rel=2e-7)
    assert len(plan.times) <= budget
    assert set(plan.times) <= set(allowed or start)
    assert (sees(plan.graph) == by_definition(start, end, plan.times)).all()
    assert plan.always * (1 - 1e-7) <= plan.value <= plan.evenly_spaced * (1 + 1e-7)


@pytest.mark.parametrize("grid", [3, 7, 2000])
@pytest.mark.parametrize("seed", range(4))
def test_a_search_that_is_cut_short_still_brackets_the_optimum(seed, grid, monkeypatch):
    start, end = log(seed, 24)
    best = plan_retraining(start, end, 2)
    monkeypatch.setattr(epochs, "MAX_GRID", grid)
    plan = plan_retraining(start, end, 2, solves=0)
    assert best.optimal
    assert plan.lower * (1 - 1e-7) <= best.value <= plan.value * (1 + 1e-7)


def test_without_delays_the_batches_are_equal():
    plan = plan_retraining(np.arange(1200), np.arange(1200), 5)
    assert (plan.times, plan.optimal) == ([200, 400, 600, 800, 1000], True)
    assert plan.graph == fg.batched(1200, 200)
    assert plan.to_frame().loc[1].tolist() == [200, 200, 200]


@given(SEEDS)
def test_the_baseline_is_the_evenly_spaced_schedule(seed):
    start, end = log(seed)
    thirds = [start[start >= start.min() + np.ptp(start) * part / 3].min() for part in (1, 2)]
    expected = fg.upper_bound(retrained(start, end, thirds)).value
    assert plan_retraining(start, end, 2, solves=0).evenly_spaced == pytest.approx(expected)


@pytest.mark.parametrize("library", [pd.Series, pl.from_pandas, list])
def test_times_come_back_as_they_were_given(library):
    hours = pd.Series(pd.date_range("2024-03-10", periods=6, freq="h", tz="America/New_York"))
    assert plan_retraining(library(hours), library(hours), 1).times == [hours[3]]


@settings(max_examples=settings().max_examples // 2)
@given(SEEDS, st.booleans())
def test_savings_are_those_of_the_changed_log_and_lie_below_their_ceilings(seed, grouped):
    start, end = log(seed)
    keys = np.arange(len(start)) % (3 if grouped else len(start))
    table = delay_costs(start, end, by=keys if grouped else None)
    whole = fg.upper_bound(fg.from_events(start, end)).value
    for key, row in table.iterrows():
        saving = whole - fg.upper_bound(fg.from_events(start, np.where(keys == key, start, end))).value
        assert row.saving == pytest.approx(saving, abs=1e-6)
        assert saving <= row.at_most + 1e-6
    assert table.share.sum() == pytest.approx(whole)
    assert table.saving.is_monotonic_decreasing


def test_the_costliest_delay_agrees_with_an_independent_solver():
    start, end = log(3, 7)
    changed = [np.where(np.arange(7) == s, start, end) for s in range(7)]
    values = [reference.upper(each < start[:, None]) for each in (end, *changed)]
    assert delay_costs(start, end).saving.iloc[0] == pytest.approx(values[0] - min(values), abs=1e-5)


def test_delay_costs_keep_labels_and_leave_the_unsolved_blank():
    frame = pd.DataFrame({"start": [0, 1, 2, 3], "end": [9, 2, 2, 3], "team": list("xyyy")}, list("abcd"))
    table = delay_costs(frame.start, frame.end, solves=1)
    assert (list(table.index[:2]), table.saving.isna().tolist()) == (["a", "b"], [False, True, False, False])
    assert delay_costs(frame.start, frame.end, by=frame.team[::-1]).rounds.to_dict() == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: plan_retraining([0, 1], [0, 1], -1), ValueError, "budget"),
        (lambda: plan_retraining([0, 5], [0, 1], 1), ValueError, "before its start"),
        (lambda: plan_retraining([0, 1], [0, 1], 1, allowed=["2024-01-01"]), ValueError, "allowed holds datetimes"),
        (lambda: retrained([0, 1], [0, 1], [1, None]), ValueError, "entry 1 of times is missing"),
        (lambda: retrained([0, 1], [0, 1], 1), TypeError, "column of times"),
        (lambda: delay_costs([0, 1], [0, 1], by=["a"]), ValueError, "each of the 2 rounds"),
        (lambda: delay_costs([0, 1], [0, 1], by="team"), TypeError, "list, array or Series"),
    ],
)
def test_bad_input_names_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
