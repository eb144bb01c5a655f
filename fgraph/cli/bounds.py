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
from fgraph.cli.programs import Outcome, add_program_options, solve_programs, time_limit
from fgraph.graphs.base import Graph
from fgraph.learners.losses import MAX_ACTIONS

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
    outcomes = solve_programs(graph, options.programs, options.tol, options.time_limit)
    data = {name: outcome.summary() for name, outcome in outcomes.items()}
    lines = [f"{source}: {graph.kind} graph, {counted(len(graph), 'round')}", "", *_outcome_lines(outcomes), ""]
    if options.actions is None:
        lines.append("Add --actions K to bracket the regret itself.")
    else:
        data["regret_bounds"], explanation = _bracket(graph, options)
        lines += explanation
    panels = [lambda ax: fg.plots.visibility(graph, ax)]
    weighted = [each.bound for name, each in outcomes.items() if each.bound is not None and name != "minimax_regret"]
    if weighted:
        panels.append(lambda ax: fg.plots.round_weights(weighted[0], ax))
    return Answer(data | {"graph": graph_data(graph)}, lines, panels, failure=_failure(outcomes))


def _outcome_lines(outcomes: dict[str, Outcome]) -> list[str]:
    rows = []
    for name, outcome in outcomes.items():
        summary = outcome.summary()
        ends = (figure(summary.get(end), ".6f") for end in ("value", "lower", "upper"))
        rows.append((name, *ends, figure(summary.get("gap"), ".1e"), outcome.status))
    notes = [f"{name}: {outcome.reason}" for name, outcome in outcomes.items() if outcome.reason]
    if any(outcome.status == "not converged" for outcome in outcomes.values()):
        notes.append("A bracket that is not converged still holds; a longer --time-limit may narrow it.")
    return table(("program", "value", "lower", "upper", "gap", "status"), rows, "<>>>><") + [""] * bool(notes) + notes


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


def _failure(outcomes: dict[str, Outcome]) -> str | None:
    """A program that does not apply is a failure only if nothing else was asked for."""
    all_missing = all(outcome.bound is None for outcome in outcomes.values())
    faults = (f"{name}: {each.reason}" for name, each in outcomes.items() if all_missing or each.status == "failed")
    return next(faults, None)
