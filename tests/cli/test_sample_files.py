"""Files in the layouts of real logs and exports. Each gives its right result, or says which flag will."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import fgraph as fg

CASES = Path(__file__).parents[1] / "files" / "cases"
SACCT = "--start Start --end End"


@pytest.fixture(autouse=True)
def _copied(shell):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)


def bounds(shell, flags):
    result = shell.json(f"bounds {flags} --programs upper_bound")
    return result["graph"]["rounds"], pytest.approx(result["upper_bound"]["value"] ** 2)


@pytest.mark.parametrize(
    ("flags", "rounds", "squared"),
    [
        ("--edges networkx_attrs.edgelist", 4, 6),
        ("--edges chain.gml --closure", 3, 3),
        ("--edges percent_comments.konect --source 0 --target 1 --closure", 4, 4),
        ("--edges size_line.mtx --closure", 4, 4),
        ("--events empty_column_shifts.txt --start 0 --end 1", 3, 9),
        (f"--events sacct_default_table.txt {SACCT}", 3, 5),
        ("--events start_and_duration.tsv --start submit --duration duration", 3, 3),
    ],
)
def test_graphs(shell, flags, rounds, squared):
    assert bounds(shell, flags) == (rounds, squared)


def test_a_format_that_is_not_read_is_named(shell):
    assert ".dot files are not read here; save the graph as GraphML" in shell.error("bounds --edges simple.dot")


@pytest.mark.parametrize(
    ("flags", "never", "squared"),
    [
        (f"--events sacct_unknown_end.txt {SACCT}", "Unknown", 5),
        ("--events minus_one_end.tsv --start timestamp --end conversion_timestamp", "-1", (1 + 2**0.5) ** 2),
    ],
)
def test_a_value_that_means_never(shell, flags, never, squared):
    message = shell.error(f"bounds {flags}")
    assert repr(never) in message and "--never" in message
    assert bounds(shell, f"{flags} --never {never}") == (3, squared)


@pytest.mark.parametrize(
    ("file", "flags", "tally"),
    [
        ("sacct_never_started.txt", SACCT, (1, 3)),
        ("closed_before_created.csv", "--start CreatedDate --end ClosedDate", (2, 4)),
    ],
)
def test_bad_rows_are_counted_and_can_be_left_out(shell, file, flags, tally):
    line = f"bounds --events {file} {flags}"
    assert "{} of {}; leave them out with --skip-bad-rows".format(*tally) in shell.error(line)
    result = shell.json(f"{line} --skip-bad-rows")
    assert (result["left_out"], result["graph"]["rounds"]) == ({file: tally[0]}, 2)
    assert result["upper_bound"]["value"] == pytest.approx(2**0.5)
    assert f"left out {tally[0]} row" in shell.text(f"{line} --skip-bad-rows")


def test_rows_that_are_left_out_take_their_losses_along(shell):
    shell.write("log.csv", "s,e,a,b\n0,1,1,0\n5,4,0.5,0.5\n6,7,1,0\n")
    log = "--events log.csv --start s --end e --skip-bad-rows"
    assert [each["loss"] for each in shell.json(f"play --losses log.csv {log}")["columns"]] == [2, 0]
    assert shell.json(f"ksets --trace log.csv --item s -k 1 {log}")["items"] == 2


@pytest.mark.parametrize(("file", "item", "requests"), [("spaced_trace.txt", 1, 6), ("jsonl_trace.jsonl", "key", 3)])
def test_a_trace_of_several_columns_asks_for_the_item(shell, file, item, requests):
    assert "--item" in shell.error(f"ksets --trace {file} -k 1")
    result = shell.json(f"ksets --trace {file} -k 1 --item {item}")
    assert (result["rounds"], result["items"]) == (requests, 2)


def test_a_comment_that_does_not_fit_is_no_header(shell):
    line = "ksets --trace hash_header_commas.csv -k 1 --item"
    for name in "key", "K":
        assert "have no header, and go by '0', '1', '2', '3'" in shell.error(f"{line} {name}")
    result = shell.json(f"{line} 2")
    assert (result["rounds"], result["items"]) == (6, 3)


def test_xz(shell):
    assert shell.json("ksets --trace trace.txt.xz -k 1 --item 1")["rounds"] == 3


@pytest.mark.parametrize(
    ("file", "outcome", "experts"),
    [
        ("expert_as_index.csv", "sales", ["model", "last week"]),
        ("whole_forecasts.csv", "cases", ["model_a", "model_b"]),
        ("r_write_table.txt", "y", ["gam", "ar"]),
    ],
)
def test_experts(shell, file, outcome, experts):
    result = shell.json(f"play --forecasts {file} --outcome {outcome} --delayed 0")
    assert [each["name"] for each in result["columns"]] == experts


def test_numeric_times_are_no_experts(shell):
    line = "play --forecasts cross_validation_numeric_times.csv --outcome y --delayed 1"
    assert "--columns" in shell.error(line)
    with pytest.raises(ValueError, match="'ds' counts like row numbers"):
        fg.files.read_forecasts("cross_validation_numeric_times.csv", "y", without="unique_id")
    assert len(shell.json(f"{line} --columns AutoETS Naive")["columns"]) == 2


@pytest.mark.parametrize("columns", ["", "--columns a b"])
def test_later_outcomes_never_set_earlier_weights(shell, columns):
    line = f"play --outcome y --delayed 0 {columns} --output out.csv --forecasts"
    pd.read_csv("newest_first.csv")[::-1].to_csv("oldest_first.csv", index=False)
    shell.json(f"{line} oldest_first.csv")
    expected = pd.read_csv("out.csv", index_col=0)
    status, _, message = shell.run(f"{line} newest_first.csv")
    if status:
        assert "sort" in message
    else:
        pd.testing.assert_frame_equal(pd.read_csv("out.csv", index_col=0).sort_index(), expected)
