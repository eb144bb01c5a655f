"""What only a fresh process shows: imports, limits under a memory cap, interrupts, and a read-only install."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import fgraph as fg

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals, limits and permissions")


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_no_heavy_library():
    loaded = python("import sys, fgraph; print(*sys.modules)").split()
    assert not {"numba", "cvxpy", "pandas", "matplotlib", "networkx", "ortools", "scipy.sparse"} & set(loaded)


@pytest.mark.parametrize("step", [1, -1])
def test_highs_and_or_tools_load_in_either_order(step):
    calls = ["fg.minimax_regret(fg.delayed(4, 1)).verify()", "fg.order_basis(fg.batched(9, [2, 4, 3])).verify()"]
    python("; ".join(["import fgraph as fg", *calls[::step], "fg.upper_bound(fg.delayed(4, 1), method='cvxpy')"]))


@posix_only
def test_every_limit_refuses_under_a_memory_cap():
    script = Path(__file__).with_name("limits.py")
    printed = python(f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')")
    assert re.search(r"\b(\d+) not refused", printed)[1] == "0", printed


@posix_only
@pytest.mark.parametrize("solve", ["fg.upper_bound(fg.random_dag(900, 0.7, 0))", "fg.minimax_regret(fg.window(16, 6))"])
def test_a_long_solve_shows_progress_and_can_be_interrupted(solve):
    code = f"import fgraph as fg, fgraph.solvers.progress as p; p.QUIET_SECONDS = 0.05\nwhile True: {solve}"
    environment = {**os.environ, "FGRAPH_PROGRESS": "1"}
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, env=environment) as solver:
        try:
            assert solver.stderr.read(5)[1:] in (b"uppe", b"mini")
            time.sleep(1)
            # Python drops an interrupt that lands in a finaliser or in one of LLVM's callbacks; users press again.
            for _ in range(10):
                solver.send_signal(signal.SIGINT)
                try:
                    solver.wait(5)
                    break
                except subprocess.TimeoutExpired:
                    continue
            assert solver.returncode is not None
            assert b"KeyboardInterrupt" in solver.stderr.read()
        finally:
            solver.kill()


@posix_only
def test_an_install_without_any_writable_cache_works(tmp_path):
    """A file in place of each cache folder stops root too, which permissions would not."""
    for package in fg, fg.programs, fg.solvers:
        skipped = shutil.ignore_patterns("__pycache__", "programs", "solvers")
        shutil.copytree(package.__path__[0], tmp_path.joinpath(*package.__name__.split(".")), ignore=skipped)
    for folder in [path.parent for path in tmp_path.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    code = "import fgraph as fg; print(fg.__file__, fg.upper_bound(fg.delayed(8, 1)).value)"
    where, value = python(code, cwd=tmp_path, env={**environment, "HOME": os.devnull}).split()
    assert Path(where).is_relative_to(tmp_path)
    assert float(value) == pytest.approx(4)
    assert not list(tmp_path.rglob("*.nbc"))
