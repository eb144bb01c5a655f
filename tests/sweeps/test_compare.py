import math
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fgraph as fg
from fgraph.sweeps import budget, comparison, solves

GRID = {"rounds": [12, 24], "delay": [0, 2]}


def test_each_column_is_its_programs_value():
    graph = fg.from_visible([[], [0], [], [1, 2], [0, 2]])
    row = fg.compare({"pentagon": graph}, list(solves.PROGRAMS)).loc["pentagon"]
    for name in solves.PROGRAMS:
        options = {"neighborhood": "open"} if name.startswith("open_") else {}
        bound = getattr(fg, name.removeprefix("open_"))(graph, **options)
        assert (row[name], row[f"{name}_gap"]) == pytest.approx((bound.value, bound.gap), rel=1e-8, abs=1e-8)
        assert row[f"{name}_seconds"] >= 0
    assert (row.rounds, row.status, row.message) == (5, "ok", "")


def test_rows_keep_their_names_and_order():
    graphs = {("b", 1): fg.batched(9, 3), ("a", 2): fg.delayed(4, 0), ("same", 3): fg.batched(9, 3)}
    table = fg.compare(graphs, [fg.upper_bound, "upper_bound"])
    assert list(table.index) == list(graphs)
    assert table.upper_bound.tolist() == pytest.approx([math.sqrt(27), 2, math.sqrt(27)])


def test_a_failure_marks_its_row_and_spares_the_rest():
    table = fg.compare({"long": fg.delayed(100, 0), "short": fg.delayed(4, 0)}, ["upper_bound", "minimax_regret"])
    assert table.status.tolist() == ["failed", "ok"]
    assert table.upper_bound.tolist() == pytest.approx([10, 2])
    assert table.minimax_regret.tolist() == pytest.approx([math.nan, 0.75], nan_ok=True)
    assert table.message["long"].startswith("minimax_regret: ") and "limit" in table.message["long"]


def test_a_time_out_keeps_a_valid_bracket():
    graph = fg.random_dag(30, seed=0)
    row = fg.compare({"dag": graph}, "upper_bound", time_limit=0).iloc[0]
    assert row.status == "timed out"
    assert row.upper_bound * (1 - row.upper_bound_gap) < fg.upper_bound(graph, tol=1e-4).value < row.upper_bound


def test_weights_by_name_by_graph_or_for_all(tmp_path):
    graphs = {"chain": fg.delayed(2, 0), "batch": fg.batched(2, 2)}
    cases = [([3, 4], [5, 7]), ({"chain": [6, 8], "batch": None}, [10, 2]), (lambda graph: range(len(graph)), [1, 1])]
    for weights, expected in cases:
        table = fg.compare(graphs, "upper_bound", weights=weights, checkpoint=tmp_path / "c.jsonl")
        assert table.upper_bound.tolist() == pytest.approx(expected)
    assert fg.sweep(fg.delayed, {"rounds": 2, "delay": 0}, weights=[3, 4]).upper_bound[0] == pytest.approx(5)


@pytest.mark.parametrize(("per_solve", "expected"), [(None, [60, 20, 20, 20]), (10, [10] * 4)])
def test_slow_solves_share_the_time_limit(monkeypatch, per_solve, expected):
    now, limits = [0.0], []

    def use_all_the_time(shared, program, tol, limit):
        limits.append(limit)
        now[0] += limit * (shared.graph.kind == "general")
        return solves.Figures("ok", len(shared.graph))

    monkeypatch.setattr(comparison, "solve", use_all_the_time)
    monkeypatch.setattr(budget, "time", SimpleNamespace(time=lambda: now[0]))
    monkeypatch.setattr(comparison, "time", budget.time)
    graphs = {rounds: fg.random_dag(rounds, seed=0) for rounds in (20, 21, 22)} | {5: fg.delayed(5, 0)}
    table = fg.compare(graphs, "upper_bound", time_limit=60, time_per_solve=per_solve)
    assert limits == pytest.approx(expected) and table.upper_bound.tolist() == list(graphs)


def test_graphs_are_not_built_long_after_the_limit(monkeypatch):
    monkeypatch.setattr(comparison, "GRACE_SECONDS", -1)
    table = fg.sweep(lambda rounds: pytest.fail("built"), {"rounds": [3, 4]}, time_limit=0)
    assert table.status.tolist() == ["timed out"] * 2 and table.upper_bound.isna().all()


def test_a_stalled_solver_keeps_its_bracket(monkeypatch):
    graph = fg.random_dag(30, seed=0)
    loose = fg.upper_bound(graph, time_limit=0)

    def stall(*_, **__):
        raise fg.ConvergenceError("stalled", bound=loose)

    monkeypatch.setitem(solves.PROGRAMS, "upper_bound", solves.PROGRAMS["upper_bound"]._replace(solve=stall))
    row = fg.compare({"dag": graph}, "upper_bound").iloc[0]
    assert (row.status, row.upper_bound) == ("not converged", loose.value)


def test_a_sweep_has_a_row_per_family_and_point():
    table = fg.sweep({"delay": fg.delayed, "batch": lambda rounds, delay: fg.batched(rounds, delay + 1)}, GRID)
    assert list(table.columns[:4]) == ["family", "rounds", "delay", "upper_bound"]
    assert table.family.tolist() == ["delay"] * 4 + ["batch"] * 4
    assert table.upper_bound.tolist() == pytest.approx(np.sqrt([12, 36, 24, 72] * 2))


def test_a_graph_that_cannot_be_built_is_a_marked_row():
    table = fg.sweep(partial(fg.delayed, 4), [{"delay": -1}, {"delay": 0}], "upper_bound")
    assert table.status.tolist() == ["failed", "ok"]
    assert "negative" in table.message[0]
    assert (table.family[1], table.rounds[1]) == ("delayed", 4)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: fg.compare([fg.delayed(3, 0)]), TypeError, "dict from names"),
        (lambda: fg.compare({}), ValueError, "number of graphs"),
        (lambda: fg.compare({"odd": 3}), TypeError, "graph 'odd'"),
        (lambda: fg.sweep(fg.delayed, GRID, "upper"), ValueError, "must be one of"),
        (lambda: fg.sweep(fg.delayed, GRID, []), ValueError, "programs is empty"),
        (lambda: fg.sweep(fg.delayed, GRID, tol=-1), ValueError, "tol"),
        (lambda: fg.sweep(fg.delayed, GRID, time_limit="1"), TypeError, "time_limit"),
        (lambda: fg.sweep(fg.delayed, GRID, executor=2), TypeError, "Executor"),
        (lambda: fg.sweep(fg.batched, GRID), TypeError, "'batched' cannot be called"),
        (lambda: fg.sweep(fg.delayed(3, 0), GRID), TypeError, "builds graphs"),
        (lambda: fg.sweep(fg.delayed, {"rounds": [], "delay": 1}), ValueError, "no values for 'rounds'"),
        (lambda: fg.sweep(fg.delayed, [{"rounds": 3}, {"delay": 1}]), ValueError, "same parameters"),
        (lambda: fg.sweep(fg.delayed, {"status": 1}), ValueError, "own column 'status'"),
        (lambda: fg.sweep(fg.delayed, {"rounds": range(10**12), "delay": 1}), ValueError, "limit"),
        (lambda: fg.growth_exponents(pd.DataFrame({"a": [1]})), ValueError, "no column of a program"),
        (lambda: fg.growth_exponents(fg.sweep(fg.delayed, GRID), "size"), ValueError, "no column 'size'"),
        (lambda: fg.growth_exponents(fg.sweep(fg.delayed, GRID), "family"), ValueError, "numbers"),
    ],
)
def test_bad_input_names_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_exponents_hold_the_other_parameters_fixed():
    table = fg.sweep(fg.batched, {"size": [2, 8], "rounds": [16, 64, 256]}, "upper_bound")
    by_rounds, by_size = fg.growth_exponents(table), fg.growth_exponents(table, "size")
    assert by_rounds["size"].tolist() == [2, 8]
    assert by_rounds.coefficient.tolist() == pytest.approx(np.sqrt([2, 8]))
    assert by_size.rounds.tolist() == [16, 64, 256]
    assert [*by_rounds.exponent, *by_size.exponent] == pytest.approx([0.5] * 5)


def test_exponents_follow_a_parameter_that_sets_the_rounds():
    table = fg.sweep(lambda side, copies: fg.batched(copies * side**2, side), {"side": [2, 4, 8], "copies": 3})
    assert fg.growth_exponents(table).exponent[0] == pytest.approx(0.75)
    assert fg.growth_exponents(table, "side").exponent[0] == pytest.approx(1.5)


def test_a_pooled_fit_matches_scipy_and_skips_wide_gaps():
    from scipy.stats import linregress

    table = fg.sweep(fg.delayed, {"rounds": [10, 30, 90], "delay": [0, 1]}, "upper_bound")
    table.loc[0, ["upper_bound", "upper_bound_gap"]] = 1e6, 0.9
    fit = fg.growth_exponents(table, by="family").iloc[0]
    expected = linregress(np.log(table.rounds[1:]), np.log(table.upper_bound[1:]))
    assert (fit.exponent, fit.stderr, fit.points) == pytest.approx((expected.slope, expected.stderr, 5))
    assert fg.growth_exponents(table.iloc[1:2]).exponent.isna().all()


def test_importing_fgraph_leaves_the_heavy_libraries_alone():
    code = "import sys, fgraph; print(*{'pandas', 'matplotlib', 'cvxpy', 'networkx', 'dask'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split() == []
