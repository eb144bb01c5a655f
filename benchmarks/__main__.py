"""Run every benchmark, each in a process of its own: python benchmarks [--data FOLDER]."""

import subprocess
import sys
from pathlib import Path

for script in ("solver", "learners", "ksets", "features"):
    subprocess.run([sys.executable, Path(__file__).with_name(f"{script}.py"), *sys.argv[1:]], check=True)
