"""Help, signals, pipes and imports."""

import contextlib
import io
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import fgraph as fg
from fgraph import cli

ROOT = Path(fg.__file__).parent.parent


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_the_examples_in_the_help_parse(shell, command):
    examples = shell.text(f"{command} --help").partition("examples:\n")[2].splitlines()
    assert {cli._parser().parse_args(shlex.split(line)[1:]).command for line in examples} == {command}


def test_version(shell):
    assert shell.text("--version") == f"fgraph {fg.__version__}\n"


def test_standard_streams_may_be_replaced_or_absent(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert cli.main(["bounds"]) == 2 and out.getvalue() == ""
        assert cli.main(["bounds", "--batched", "3,4"]) == 0 and "5.000000" in out.getvalue()
    script = "import sys, fgraph.cli; sys.stdout = sys.stderr = None; sys.exit(fgraph.cli.main())"
    assert subprocess.run([sys.executable, "-c", script, "--version"], cwd=ROOT, check=False).returncode == 0


def test_an_interrupt_is_quiet(shell, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(fg, "play", interrupt)
    assert shell.run("play --losses losses.csv --delayed 1") == (130, "", "")


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "fgraph", "bounds", "--batched", "3,4"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=ROOT, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_bounds_imports_only_what_it_uses(shell):
    script = """
import sys
from fgraph.cli import main
heavy = {"pandas", "matplotlib", "networkx", "cvxpy", "scipy.stats"}
for graph in ["--batched", "3,4"], ["--events", sys.argv[1], "--start", "sent", "--end", "answered"]:
    print(main(["bounds", *graph]), *heavy & set(sys.modules), file=sys.stderr)
"""
    command = [sys.executable, "-c", script, Path("events.csv").resolve()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True)
    assert done.stderr.splitlines() == ["0", "0 pandas"]
