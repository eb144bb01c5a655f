import csv
import os
from pathlib import Path

import pandas as pd
import pyarrow.csv
import pytest

import fgraph as fg

PLAY = "play --losses losses.csv --delayed 1"


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("bounds --batched 3,4", "round seen"),
        (PLAY, "bob"),
        ("ksets --trace trace.csv -k 1 --policies lfu", "lfu"),
        ("compare --rounds 8 --delayed 1 2", "delayed 2"),
        ("compare --rounds 8 800 --delayed 1 2", "rounds"),
    ],
)
def test_plots(shell, line, title):
    shell.json(f"{line} --plot picture.svg")
    assert f"<!-- {title} -->" in Path("picture.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--output ./losses.csv", "input file"),
        ("--output link.csv", "input file"),
        ("--output events.csv", "input file"),
        ("--output absent/plays.csv", "folder does not exist"),
        ("--output .", "is a folder"),
        ("--output plays.xlsx", "must end in"),
        ("--plot picture.csv", "must end in"),
    ],
)
def test_a_path_is_refused_before_the_work(shell, monkeypatch, flags, cause):
    os.link("losses.csv", "link.csv")
    monkeypatch.setattr(fg, "play", lambda *_, **__: pytest.fail("the work began"))
    assert cause in shell.error(f"play --losses losses.csv --events events.csv --start sent --end answered {flags}")


def test_a_failed_write_keeps_the_earlier_file_and_the_result(shell, monkeypatch):
    def fill_the_disk(table, stream, _):
        stream.write(b"0,0.")
        raise OSError("No space left on device")

    shell.write("plays.csv", "earlier")
    before = sorted(os.listdir())
    monkeypatch.setattr(pyarrow.csv, "write_csv", fill_the_disk)
    status, out, err = shell.run(f"{PLAY} --output plays.csv")
    assert status == 1 and "No space" in err and "regret" in out
    assert Path("plays.csv").read_text() == "earlier" and sorted(os.listdir()) == before


def test_names_stay_text_in_a_spreadsheet(shell):
    shell.write("f.csv", "@id,=1+1,b\n+SUM(A1),0.5,1\n-3,0.5,0\n")
    shell.json("play --losses f.csv --index @id --delayed 0 --output out.csv")
    header, *rows = csv.reader(Path("out.csv").read_text().splitlines())
    assert header == ["'@id", "'=1+1", "b"] and [row[0] for row in rows] == ["'+SUM(A1)", "-3"]


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
def test_labels_and_weights_are_written_without_loss(shell, name):
    shell.write("f.csv", 'who,"a,1",b\n"x, ""y""",0.5,1\nz,0.5,0\n')
    shell.json(f"play --losses f.csv --delayed 0 --learner order-hedge --output {name}")
    expected = fg.play(fg.delayed(2, 0), pd.read_csv("f.csv", index_col=0), fg.OrderHedge()).to_frame()
    pd.testing.assert_frame_equal(
        pd.read_csv(name, index_col=0), expected, check_index_type=False, check_column_type=False, rtol=1e-14
    )


def test_names_stay_text_in_a_terminal(shell):
    shell.write("f.csv", "\x1b[31mred,b\n0.5,1\n")
    text = shell.text("play --losses f.csv --delayed 0") + shell.error("bounds --edges '\x1b[2J\nfile'")
    assert "\x1b" not in text and "\\x1b[31mred" in text
