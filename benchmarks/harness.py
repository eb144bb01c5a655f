"""What the benchmarks share: the clock, the table, the released code, and the option for a folder of real data."""

import argparse
import gc
import io
import math
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any

os.environ["FGRAPH_PROGRESS"] = "0"

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "5d26405"  # version 0.1.0


def timed(work: Callable[[], Any], budget: float = 1.0, repeats: int = 7) -> tuple[float, Any]:
    """The least seconds over the repeats that fit in `budget`, and the result."""
    best, spent = math.inf, 0.0
    gc.collect()
    gc.freeze()  # the inputs are not what is timed
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - started
        best, spent = min(best, seconds), spent + seconds
        if spent > budget:
            break
    return best, result


def warm(work: Callable[[], Any], budget: float = 0.5, repeats: int = 7) -> tuple[float, Any]:
    """As `timed`, after a run that may compile and so does not count against the budget."""
    first = timed(work, repeats=1)[0]
    seconds, result = timed(work, budget, repeats)
    return min(first, seconds), result


def current(code: str, timeout: float | None = None, **environment: str) -> str:
    """What `code` prints in a new process that imports this checkout's fgraph. It may import the benchmarks too."""
    return _printed(ROOT, code, timeout, environment)


def released(code: str, timeout: float | None = None, **environment: str) -> str | None:
    """As `current`, on the released commit; None if that cannot be had."""
    tree = _released_tree()
    return None if tree is None else _printed(tree, code, timeout, environment)


def _printed(tree: Path, code: str, timeout: float | None, environment: dict[str, str]) -> str:
    settings = os.environ | {"PYTHONPATH": os.pathsep.join([str(tree), str(ROOT / "benchmarks")])} | environment
    command = [sys.executable, "-P", "-c", code]
    return subprocess.run(command, env=settings, timeout=timeout, check=True, stdout=subprocess.PIPE, text=True).stdout


@cache
def _released_tree() -> Path | None:
    """FGRAPH_RELEASED, or the commit unpacked under build/, where its compiled code stays between runs."""
    tree = Path(os.environ.get("FGRAPH_RELEASED", ROOT / "build" / RELEASE)).resolve()
    if not (tree / "fgraph").is_dir():
        try:
            packed = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
        except (OSError, subprocess.CalledProcessError):
            print(f"No git history with commit {RELEASE}; set FGRAPH_RELEASED to a copy of it.", file=sys.stderr)
            return None
        tree.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=tree.parent) as draft, tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(Path(draft, "tree"), filter="data")
            Path(draft, "tree").rename(tree)
    return tree


def peak_megabytes() -> int:
    """On Linux. `resource` would count the parent process's peak too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def duration(seconds: float) -> str:
    if seconds >= 0.9995:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 0.9995e-3 else f"{seconds * 1e6:.3g} µs"


def ratio(peer: float, own: float) -> str:
    return f"{peer / own:.1f}x" if peer < 100 * own else f"{peer / own:,.0f}x"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: Any) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def options(
    description: str | None, parts: dict[str, Callable[[Path | None], None]], slow: Collection[str] = ()
) -> None:
    """Run the parts that the command line names, or all but the slow ones."""
    parser = argparse.ArgumentParser(description=description)
    default = [name for name in parts if name not in slow]
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default {', '.join(default)}"
    )
    parser.add_argument(
        "--data", type=Path, help="a folder with the data sets that do not ship; see docs/benchmarks.md"
    )
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()}")
    for name in chosen.parts or default:
        parts[name](chosen.data)
