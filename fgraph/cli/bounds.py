"""`fgraph bounds`: every program on one graph."""

from argparse import ArgumentParser, Namespace
from typing import Any

import fgraph as fg
from fgraph.cli import values
from fgraph.cli.display import Answer, counted, figure, graph_data, table
from fgraph.cli.file_options import add_file_options
from fgraph.cli.graph_options import add_graph_options, build_graph, one_source
from fgraph.cli.messages import explained
from fgraph.cli.outputs import add_output_options
from fgraph.cli.program_options import add_program_options, time_limit
from fgraph.graphs.base import Graph
from fgraph.learners.losses import MAX_ACTIONS
from fgraph.programs.catalogue import PROGRAMS, Solves

USAGE = "GRAPH [options]"
DESCRIPTION = """\
Certify how hard a feedback graph is to learn on.

  upper_bound (UB)             some learner has regret at most UB sqrt(ln K / 2)
  dual_bound                   the same optimum, reached from below
  lower_bound (LB)             every learner has regret at least LB / 8
  independent_set_bound (ILB)  and at least ILB / 8, where LB <= ILB <= UB
  minimax_regret               the exact regret with two actions, on tiny graphs

Each optimum lies between "lower" and "upper", which are verified before they
are printed."""
EXAMPLES = """\
  fgraph bounds --delayed 10 --rounds 1000 --actions 2
  fgraph bounds --events flights.csv --start scheduled --end landed --json
  fgraph bounds --edges commits.csv --closure --programs upper_bound
  fgraph bounds --random-dag 0.5 --rounds 100 --time-limit 60"""

DEFAULT_PROGRAMS = ("upper_bound", "dual_bound", "lower_bound", "independent_set_bound", "minimax_regret")


def add_options(parser: ArgumentParser) -> None:
    add_graph_options(parser, "the graph (one of)")
    add_program_options(parser, DEFAULT_PROGRAMS).add_argument(
        "--actions",
        type=values.whole(1, MAX_ACTIONS),
        metavar="K",
        help="also bracket the regret itself, for K actions and losses in [0, 1]",
    )
    add_output_options(parser, plot="who sees whom, and the weight of each round in the bound")
    add_file_options(parser)


def run(options: Namespace) -> Answer:
    source = one_source(options)
    assert source is not None
    graph = build_graph(source, options, options.rounds)
    solves = Solves(graph)
    data = {name: _verified(solves, name, options) for name in options.programs}
    lines = [f"{source}: {graph.kind} graph, {counted(len(graph), 'round')}", "", *_program_lines(data), ""]
    solved = [name for name, each in data.items() if each["value"] is not None]
    # A program that does not apply is a failure only if nothing else was asked for.
    faults = [f"{name}: {each['reason']}" for name, each in data.items() if not solved or each["status"] == "failed"]
    if options.actions is None:
        lines.append("Add --actions K to bracket the regret itself.")
    else:
        data["regret_bounds"], explanation = _bracket(graph, options)
        lines += explanation
    panels = [lambda ax: fg.plots.visibility(graph, ax)]
    if weighted := [name for name in solved if PROGRAMS[name].family in ("upper", "lower", "independent")]:
        panels.append(lambda ax: fg.plots.round_weights(solves.get(weighted[0]), ax))
    return Answer(data | {"graph": graph_data(graph)}, lines, panels, failure=next(iter(faults), None))


def _verified(solves: Solves, name: str, options: Namespace) -> dict[str, Any]:
    """A program's figures once its certificates are checked, or the reason why there are none."""
    try:
        bound = solves.get(name, options.tol, time_limit(options.time_limit, [name], [solves.graph]))
        bound.verify()
    except (fg.ConvergenceError, fg.CertificateError, MemoryError) as error:
        return {"value": None, "status": "failed", "reason": explained(error)}
    except ValueError as error:  # the flags are already checked, so the graph is beyond this program's limits
        return {"value": None, "status": "not applicable", "reason": explained(error)}
    return bound.summary() | {"status": "converged" if bound.converged else "not converged"}


def _program_lines(results: dict[str, dict[str, Any]]) -> list[str]:
    layouts = {"value": ".6f", "lower": ".6f", "upper": ".6f", "gap": ".1e"}
    rows = [
        (name, *(figure(each.get(key), layouts[key]) for key in layouts), each["status"])
        for name, each in results.items()
    ]
    notes = [f"{name}: {each['reason']}" for name, each in results.items() if "reason" in each]
    if any(each["status"] == "not converged" for each in results.values()):
        notes.append("A bracket that is not converged still holds; a longer --time-limit may narrow it.")
    return table(("program", *layouts, "status"), rows, "<>>>><") + [""] * bool(notes) + notes


def _bracket(graph: Graph, options: Namespace) -> tuple[dict[str, Any], list[str]]:
    limit = time_limit(options.time_limit, ["independent_set_bound"], [graph])  # the slowest step of the bracket
    try:
        bracket = fg.regret_bounds(graph, options.actions, time_limit=limit)
        bracket.verify()
    except (ValueError, fg.ConvergenceError) as error:
        reason = explained(error)
        return {"actions": options.actions, "lower": None, "upper": None, "reason": reason}, [
            f"regret_bounds: {reason}"
        ]
    return bracket.summary(), [
        f"The best worst-case regret with {counted(options.actions, 'action')} and losses in [0, 1] is",
        f"  at least {figure(bracket.lower)} ({bracket.lower_argument})",
        f"  at most  {figure(bracket.upper)} ({bracket.upper_argument})",
    ]
