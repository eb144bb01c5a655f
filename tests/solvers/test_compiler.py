"""Machine code is reused only while all that went into it is unchanged, and a broken cache is only a miss."""

import importlib
import os
import subprocess
import sys

import numba
import pytest

SOURCES = {
    "fgraph_constants": "OFFSET = 100",
    "fgraph_callee": """
import numpy as np
import fgraph_constants
from fgraph.solvers.kernel import kernel

SCALE, TABLE = 2, np.array([0, 0, 0])

@kernel
def inner(x, extra=0):
    return SCALE * x + 1 + TABLE[1] + fgraph_constants.OFFSET + extra
""",
    "fgraph_caller": """
from fgraph.solvers.kernel import kernel
from fgraph_callee import inner

@kernel
def outer(x):
    return inner(x)
""",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Imports the three modules afresh, with one edit, and gives outer(10) and whether it came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def run(old="", new=""):
        for name, source in SOURCES.items():
            sys.modules.pop(name, None)
            (tmp_path / f"{name}.py").write_text(source.replace(old, new))
            os.utime(tmp_path / f"{name}.py", (0, 0))  # as an installer may leave it
        importlib.invalidate_caches()
        outer = importlib.import_module("fgraph_caller").outer
        return outer(10), bool(outer.compiled.stats.cache_hits)

    return run


def cached(tmp_path):
    files = list((tmp_path / "cache").rglob("*.nbc"))
    assert files
    return files


@pytest.mark.parametrize(
    ("old", "new", "value"),
    [
        ("x + 1", "x - 1", 119),
        ("= 2,", "= 3,", 131),
        ("[0, 0, 0]", "[0, 5, 0]", 126),
        ("OFFSET = 100", "OFFSET = 200", 221),
    ],
    ids=["callee", "its constant", "its array", "a third module"],
)
def test_a_change_in_another_file_is_compiled(run, old, new, value):
    assert [run(), run()] == [(121, False), (121, True)]
    assert [run(old, new), run(old, new), run()] == [(value, False), (value, True), (121, True)]


def test_a_changed_default_is_compiled(run):
    assert [run(), run("extra=0", "extra=7")] == [(121, False), (128, False)]


def test_a_comment_costs_no_compilation(run):
    assert [run(), run("@kernel", "# why\n@kernel")] == [(121, False), (121, True)]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:]],
    ids=["empty", "truncated", "one bit"],
)
def test_a_damaged_file_is_a_miss_and_is_mended(run, tmp_path, damage):
    run()
    for path in cached(tmp_path):
        path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(121, False), (121, True)]


def test_a_file_that_cannot_be_read_or_replaced_is_a_miss(run, tmp_path):
    run()
    for path in cached(tmp_path):
        path.unlink()
        path.mkdir()  # this stops root too, which permissions would not
    assert [run(), run()] == [(121, False), (121, False)]
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_cache_folder_that_cannot_be_made_is_a_miss(run, tmp_path):
    (tmp_path / "cache").touch()
    assert run() == (121, False)


def test_kernels_run_as_plain_python_when_asked(tmp_path):
    code = """
import fgraph as fg
bound = fg.upper_bound(fg.batched(9, [2, 4, 3]))
bound.verify()
print(bound.value**2, fg.play(bound.graph, [[0, 1]] * 9).regret, fg.lower_bound(fg.bounded_recall(8, 3)).value)
"""
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    squared, regret, lower = map(float, subprocess.check_output([sys.executable, "-c", code], env=settings).split())
    assert (squared, lower) == pytest.approx((29, 4))
    assert 1 <= regret < 4.5
    assert not list(tmp_path.rglob("*.nbc"))
