import math

import pandas as pd
import pytest

import fgraph as fg
from fgraph.sweeps import comparison, solves

GRAPHS = {"=1+1": fg.delayed(4, 0), "b": fg.batched(9, 3), "c": fg.bounded_recall(10, 3)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sweep.jsonl"


@pytest.fixture
def solved(monkeypatch):
    """The lengths of the graphs that were really solved."""
    lengths = []

    def counting(shared, *arguments):
        lengths.append(len(shared.graph))
        return solves.solve(shared, *arguments)

    monkeypatch.setattr(comparison, "solve", counting)
    return lengths


def test_an_interrupted_sweep_resumes(path, solved):
    def family(rounds):
        if rounds == 9 and len(solved) == 2 and not interrupted:
            interrupted.append(rounds)
            raise KeyboardInterrupt
        return fg.delayed(rounds, 0)

    interrupted, grid = [], {"rounds": [1, 4, 9, 16]}
    with pytest.raises(KeyboardInterrupt):
        fg.sweep(family, grid, "upper_bound", checkpoint=path)
    table = fg.sweep(family, grid, "upper_bound", checkpoint=path)
    assert solved == [1, 4, 9, 16]
    assert table.upper_bound.tolist() == pytest.approx([1, 2, 3, 4])
    pd.testing.assert_frame_equal(fg.sweep(family, grid, "upper_bound", checkpoint=path), table, check_exact=True)


def test_a_write_torn_anywhere_loses_only_what_was_not_written(path, solved):
    table = fg.compare(GRAPHS, "upper_bound", checkpoint=path)
    whole = path.read_bytes()
    line_ends = [place for place, byte in enumerate(whole) if byte == ord("\n")]
    for cut in [0, 9, *(end + shift for end in line_ends for shift in (-20, -1, 0, 1))]:
        path.write_bytes(whole[:cut])
        solved.clear()
        for _ in range(2):
            assert fg.compare(GRAPHS, "upper_bound", checkpoint=path).upper_bound.equals(table.upper_bound)
        assert len(solved) == sum(cut < end for end in line_ends[1:])


@pytest.mark.parametrize("damage", [b"\0\xff\xfe", b"[]", b'{"graph": 1}', b"null"])
def test_a_damaged_line_costs_one_solve(path, solved, damage):
    fg.compare(GRAPHS, "upper_bound", checkpoint=path)
    lines = path.read_bytes().split(b"\n")
    path.write_bytes(b"\n".join([*lines[:2], damage, *lines[3:]]))
    fg.compare(GRAPHS, "upper_bound", checkpoint=path)
    assert solved == [4, 9, 10, 9]


def test_another_graph_tol_or_program_is_solved_afresh(path, solved):
    fg.compare({"g": fg.batched(9, 3)}, "upper_bound", tol=0.1, checkpoint=path)
    assert fg.compare({"g": fg.batched(9, 3)}, "upper_bound", checkpoint=path).upper_bound_gap["g"] <= 1e-8
    assert fg.compare({"g": fg.batched(9, 9)}, "upper_bound", checkpoint=path).upper_bound["g"] == pytest.approx(9)
    lower = fg.compare({"g": fg.batched(9, 3)}, "lower_bound", checkpoint=path).lower_bound["g"]
    assert lower == pytest.approx(math.sqrt(15))
    fg.compare({"renamed": fg.batched(9, 3)}, "upper_bound", checkpoint=path)
    assert len(solved) == 4


def test_failures_are_retried_and_time_outs_wait_for_a_new_limit(path, solved):
    def status(program, limit):
        return fg.compare({"g": fg.random_dag(20, seed=0)}, program, time_limit=limit, checkpoint=path).status["g"]

    assert [status("upper_bound", limit) for limit in (0, 0, None, 0)] == ["timed out", "timed out", "ok", "ok"]
    assert len(solved) == 2
    assert [status("minimax_regret", None) for _ in range(2)] == ["failed"] * 2
    assert len(solved) == 4


def test_no_user_text_is_saved(path):
    fg.compare(GRAPHS, checkpoint=path)
    assert b"=1+1" not in path.read_bytes()


def test_a_foreign_file_is_refused_and_unchanged(path):
    path.write_text("my,data\n1,2")
    with pytest.raises(ValueError, match="not a sweep checkpoint"):
        fg.compare(GRAPHS, checkpoint=path)
    assert path.read_text() == "my,data\n1,2"


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    fg.compare({"a": fg.batched(4, 2)}, "upper_bound", checkpoint="~/c.jsonl")
    assert len((tmp_path / "c.jsonl").read_text().splitlines()) == 2
