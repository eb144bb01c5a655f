"""The programs to solve, with their weights, tolerance and time, as flags."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

import fgraph as fg
from fgraph.cli import values
from fgraph.cli.file_options import reader_options
from fgraph.cli.graph_options import Source, build_graph, log_columns, rows_of
from fgraph.cli.messages import UsageError
from fgraph.cli.outputs import InputPath
from fgraph.graphs.base import Graph
from fgraph.programs.catalogue import PROGRAMS, Solves, is_quick

DEFAULT_SECONDS = 5.0


def add_program_options(parser: ArgumentParser, default: Sequence[str]) -> Any:
    """Returns the group, for a command's own additions."""
    group, seconds = parser.add_argument_group("solving"), values.real(0)
    add, others = group.add_argument, ", ".join(name for name in PROGRAMS if name not in default)
    listed = f"by default {', '.join(default)}; also {others}"
    add("--programs", nargs="+", choices=PROGRAMS, default=default, metavar="NAME", help=listed)
    add("--weights", type=InputPath, metavar="FILE", help="a table with the range of each round's losses (default: 1)")
    add("--weight-column", metavar="COLUMN", help="of --weights, if it has several columns of numbers")
    add("--index", metavar="COLUMN", help="of --weights: the labels that are matched to the nodes of --edges")
    add("--tol", type=values.real(1e-14, 1), help="the relative gap (default: 1e-8, and 1e-3 for orthogonal_bound)")
    add("--time-limit", type=seconds, metavar="SECONDS", help="for the whole command, or inf")
    unlimited = f"without either limit, a program that can be slow gets {DEFAULT_SECONDS:g}"
    add("--time-per-solve", type=seconds, metavar="SECONDS", help=f"for each program on each graph; {unlimited}")
    return group


def weighted_graph(source: Source, options: Namespace, rounds: int | None) -> Solves:
    """A family is as long as --weights, unless `rounds` is given."""
    if (file := options.weights) is None:
        if options.weight_column is not None or options.index is not None:
            raise UsageError("--weight-column and --index apply only with --weights")
        return Solves(build_graph(source, options, rounds))
    column, reading = options.weight_column, reader_options(options)
    if column is None:
        names = list(fg.files.read_table(file, **reading).select_dtypes("number"))
        if len(names := [name for name in names if name not in ("", options.index)]) != 1:
            raise ValueError(f"{file} has {len(names)} columns of numbers; name the weights' with --weight-column")
        column = names[0]
    times = log_columns(source, options, file)
    weights = fg.files.read_losses(file, column, options.index, without=times, **reading).iloc[:, 0]
    graph = build_graph(source, options, rounds or source.implied_rounds or len(weights))
    return Solves(graph, weights.iloc[rows_of(graph, source, options, file, len(weights))])


def default_limit(options: Namespace, programs: Sequence[str], graphs: Sequence[Graph]) -> float | None:
    """The seconds for each of these solves when no flag sets a limit."""
    if options.time_limit is not None or options.time_per_solve is not None:
        return None
    return None if all(is_quick(name, graph) for name in programs for graph in graphs) else DEFAULT_SECONDS
