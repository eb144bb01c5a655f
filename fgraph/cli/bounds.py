"""`fgraph bounds`: every program on one graph."""

from argparse import ArgumentParser, Namespace
from typing import Any

import fgraph as fg
from fgraph.cli import values
from fgraph.cli.display import Answer, counted, figure, graph_data, table
from fgraph.cli.file_options import add_file_options
from fgraph.cli.graph_options import add_graph_options, one_source
from fgraph.cli.messages import explained
from fgraph.cli.outputs import add_output_options
from fgraph.cli.program_options import add_program_options, default_limit, weighted_graph
from fgraph.learners.losses import MAX_ACTIONS
from fgraph.programs.catalogue import PROGRAMS, Solves
from fgraph.programs.result import Bound
from fgraph.regret.bracket import bracket_of
from fgraph.sweeps.budget import Budget, fair_share
from fgraph.sweeps.solves import tolerance

USAGE = "GRAPH [options]"
DESCRIPTION = """\
Certify how hard a feedback graph is to learn on.

  upper_bound (UB)             some learner has regret at most UB sqrt(ln K / 2)
  dual_bound                   the same optimum, reached from below
  lower_bound (LB)             every learner has regret at least LB / 8
  independent_set_bound (ILB)  and at least ILB / 8, where LB <= ILB <= UB
  orthogonal_bound             a semidefinite floor on UB (ask with --programs)
  minimax_regret               the exact regret with two actions, on tiny graphs

Each optimum lies between "lower" and "upper", which are verified before they
are printed."""
EXAMPLES = """\
  fgraph bounds --delayed 10 --rounds 1000 --actions 2
  fgraph bounds --events flights.csv --start scheduled --end landed --json
  fgraph bounds --edges commits.csv --closure --programs upper_bound
  fgraph bounds --events flights.csv --start scheduled --end landed --lifetime 24h --tol 1e-2
  fgraph bounds --bounded-recall 30 --drop-edges 0.1 --rounds 3000 --tol 1e-3
  fgraph bounds --batched 3,4 --programs upper_bound --exact --certificate
  fgraph bounds --random-dag 0.5 --rounds 100 --time-limit 60"""

BRACKET_SECONDS = 10.0
DEFAULT_PROGRAMS = ("upper_bound", "dual_bound", "lower_bound", "independent_set_bound", "minimax_regret")


def add_options(parser: ArgumentParser) -> None:
    add_graph_options(parser, "the graph (one of)")
    add, actions = add_program_options(parser, DEFAULT_PROGRAMS).add_argument, values.whole(1, MAX_ACTIONS)
    add("--actions", type=actions, metavar="K", help="also bracket the regret itself, for K actions")
    add("--exact", action="store_true", help="verify in integer arithmetic, with outward rounding")
    add("--certificate", action="store_true", help="print each program's certificates as tables of fractions")
    add_output_options(parser, plot="who sees whom, and the weight of each round in the bound")
    add_file_options(parser, two_files=True)


def run(options: Namespace) -> Answer:
    budget, source = Budget.start(options.time_limit, options.time_per_solve), one_source(options)
    solves, programs, data = weighted_graph(source, options, options.rounds), list(dict.fromkeys(options.programs)), {}
    graph = solves.graph
    for place, name in enumerate(programs):
        share = fair_share(graph, programs[place:], options.actions is not None)
        limit = default_limit(options, [name], [graph])
        data[name] = _verified(solves, name, options, budget.seconds(share) if limit is None else limit)
    lines = [source.title(graph), "", *_program_lines(data), ""]
    solved = [name for name, each in data.items() if each["value"] is not None]
    # A program that does not apply is a failure only if nothing else was asked for.
    faults = [f"{name}: {each['reason']}" for name, each in data.items() if not solved or each["status"] == "failed"]
    if options.actions is None:
        lines.append("Add --actions K to bracket the regret itself.")
    else:
        data["regret_bounds"], explanation = _bracket(solves, options, budget)
        lines += explanation
    panels = [lambda ax: fg.plots.visibility(graph, ax)]
    if weighted := [name for name in solved if PROGRAMS[name].family in ("upper", "lower", "independent")]:
        panels.append(lambda ax: fg.plots.round_weights(solves.get(weighted[0]), ax))
    return Answer(data | {"graph": graph_data(graph)}, lines, panels, failure=next(iter(faults), None))


def _verified(solves: Solves, name: str, options: Namespace, seconds: float | None) -> dict[str, Any]:
    """A program's figures once its certificates are checked, or the reason why there are none."""
    try:
        bound = solves.get(name, tolerance(name, options.tol), seconds)
        bound.verify()
        proofs = _proofs(bound, options)
    except (fg.ConvergenceError, fg.CertificateError, MemoryError) as error:
        return {"value": None, "status": "failed", "reason": explained(error)}
    except ValueError as error:  # the flags are already checked, so the graph is beyond this program's limits
        return {"value": None, "status": "not applicable", "reason": explained(error)}
    return bound.summary() | {"status": "converged" if bound.converged else "not converged"} | proofs


def _proofs(bound: Bound, options: Namespace) -> dict[str, Any]:
    """What --exact and --certificate add. A program that cannot give it keeps its figures, and says why."""
    proofs: dict[str, Any] = {}
    try:
        if options.exact:
            bound.verify(exact=True)
            proofs["exact"] = bound.exact_ends()
        if options.certificate:
            proofs["certificate"] = bound.certificate()
    except fg.CertificateError:
        raise
    except (ValueError, NotImplementedError) as error:
        proofs["reason"] = explained(error)
    return proofs


def _program_lines(results: dict[str, dict[str, Any]]) -> list[str]:
    layouts = {"value": ".6f", "lower": ".6f", "upper": ".6f", "gap": ".1e"}
    rows = [
        (name, *(figure(each.get(key), layouts[key]) for key in layouts), each["status"])
        for name, each in results.items()
    ]
    notes = [f"{name}: {each['reason']}" for name, each in results.items() if "reason" in each]
    if any(each["status"] == "not converged" for each in results.values()):
        notes.append("A bracket that is not converged still holds; a longer --time-limit may narrow it.")
    if exact := [name for name, each in results.items() if "exact" in each]:
        notes.append(f"Verified in integer arithmetic: {', '.join(exact)}")
    for name, each in results.items():
        notes += ["", f"{name}:", *repr(each["certificate"]).split("\n")] if "certificate" in each else []
    return table(("program", *layouts, "status"), rows, "<>>>><") + [""] * bool(notes) + notes


def _bracket(solves: Solves, options: Namespace, budget: Budget) -> tuple[dict[str, Any], list[str]]:
    is_limited = options.time_limit is not None or options.time_per_solve is not None
    try:
        bracket = bracket_of(solves, options.actions, budget.seconds() if is_limited else BRACKET_SECONDS)
        bracket.verify()
    except (ValueError, fg.ConvergenceError) as error:
        reason = explained(error)
        return {"actions": options.actions, "lower": None, "upper": None, "reason": reason}, [
            f"regret_bounds: {reason}"
        ]
    losses = "losses in [0, 1]" if solves.weights is None else "each loss between 0 and its weight"
    return bracket.summary(), [
        f"The best worst-case regret with {counted(options.actions, 'action')} and {losses} is",
        f"  at least {figure(bracket.lower)} ({bracket.lower_argument})",
        f"  at most  {figure(bracket.upper)} ({bracket.upper_argument})",
    ]
