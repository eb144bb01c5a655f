"""What the benchmarks share: the clock, the table, and the option that names a folder of real data."""

import argparse
import gc
import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["FGRAPH_PROGRESS"] = "0"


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


def options(description: str | None, parts: dict[str, Callable[[Path | None], None]]) -> None:
    """Run the parts that the command line names, or all of them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument(
        "--data", type=Path, help="a folder with the data sets that do not ship; see docs/benchmarks.md"
    )
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()}")
    for name in chosen.parts or parts:
        parts[name](chosen.data)
