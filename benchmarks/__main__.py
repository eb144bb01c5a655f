"""Run every benchmark, each in a process of its own: python benchmarks [--data FOLDER]."""

import subprocess
import sys
import time
from pathlib import Path

failed = []
for script in sorted(Path(__file__).parent.glob("[!_]*.py")):
    if '__name__ == "__main__"' in script.read_text("utf-8"):
        print(f"\n## {script.name}", flush=True)
        started = time.perf_counter()
        if subprocess.run([sys.executable, script, *sys.argv[1:]]).returncode:
            failed.append(script.name)
        print(f"\n{script.name} took {time.perf_counter() - started:.0f} s", flush=True)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
