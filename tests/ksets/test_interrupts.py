"""CP-SAT leaves Ctrl-C to Python, during a search and after it."""

import subprocess
import sys

import pytest

SCRIPT = """
import os, signal, threading, time
from fgraph import ksets
from ortools.sat.python import cp_model

def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)

def search(items, k, rounds):
    rewards = map(ksets.MaxReward, ksets.max_adversary(items, k, rounds, seed=0))
    return ksets.best_set(rewards, k, time_limit=1e6)

solve = cp_model.CpSolver.solve
def interrupted_solve(solver, model):
    threading.Timer(0.2, press_ctrl_c).start()
    return solve(solver, model)

signal.signal(signal.SIGINT, signal.default_int_handler)
print(search(60, 6, 40).method)
try:
    press_ctrl_c()
    time.sleep(60)
except KeyboardInterrupt:
    print("after")
cp_model.CpSolver.solve = interrupted_solve
try:
    search(300, 15, 1500)
except KeyboardInterrupt:
    print("during")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_search_and_still_works_after_one():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout.split()) == (0, ["CP-SAT", "after", "during"]), done.stderr
