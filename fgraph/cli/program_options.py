"""The programs to solve, and how closely, as flags."""

import math
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from fgraph.cli import values
from fgraph.graphs.base import Graph
from fgraph.programs.catalogue import PROGRAMS, is_quick

DEFAULT_SECONDS = 5.0


def add_program_options(parser: ArgumentParser, default: Sequence[str]) -> Any:
    """Returns the group, for a command's own additions."""
    group = parser.add_argument_group("solving")
    others = ", ".join(name for name in PROGRAMS if name not in default)
    group.add_argument(
        "--programs",
        nargs="+",
        choices=PROGRAMS,
        default=default,
        metavar="NAME",
        help=f"by default {', '.join(default)}; also {others}",
    )
    group.add_argument("--tol", type=values.real(1e-14, 1), default=1e-8, help="the relative gap (default: 1e-8)")
    group.add_argument(
        "--time-limit",
        type=values.real(0),
        metavar="SECONDS",
        help=f"for each solve, or inf (default: {DEFAULT_SECONDS:g} where a program can be slow)",
    )
    return group


def time_limit(seconds: float | None, programs: Sequence[str], graphs: Sequence[Graph]) -> float | None:
    """The library's `time_limit` for the value of --time-limit."""
    if seconds is not None:
        return None if seconds == math.inf else seconds
    return None if all(is_quick(name, graph) for name in programs for graph in graphs) else DEFAULT_SECONDS
