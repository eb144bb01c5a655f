"""`fgraph compare`: the programs on several graphs, and how they grow with the number of rounds."""

from argparse import ArgumentParser, Namespace

import fgraph as fg
from fgraph._libraries import pd
from fgraph.cli.display import Answer, figure, table
from fgraph.cli.file_options import add_file_options
from fgraph.cli.graph_options import add_graph_options, named_sources
from fgraph.cli.outputs import add_output_options
from fgraph.cli.program_options import add_program_options, default_limit, weighted_graph
from fgraph.programs.catalogue import Solves
from fgraph.sweeps.budget import Budget

USAGE = "GRAPH [GRAPH ...] [--rounds T [T ...]] [options]"
DESCRIPTION = """\
Compare the bounds of several graphs, or of families as they grow.

Each graph flag takes several values, and may be repeated. A family is solved at
every length in --rounds; with two or more, value = c T^exponent is fitted. A
solve that fails or runs out of time marks its row, and the others go on."""
EXAMPLES = """\
  fgraph compare --rounds 1000 --delayed 5 20 --batched 20 --bounded-recall 20
  fgraph compare --rounds 100 1000 10000 --delayed 10 --window 10 --plot growth.png
  fgraph compare --events january.csv july.csv --start sent --end landed --output bounds.csv"""

DEFAULT_PROGRAMS = ("upper_bound", "lower_bound", "independent_set_bound")


def add_options(parser: ArgumentParser) -> None:
    add_graph_options(parser, "the graphs", several=True)
    add_program_options(parser, DEFAULT_PROGRAMS)
    add_output_options(parser, plot="the bounds as bars, or as curves", output="the table, with gaps and times")
    add_file_options(parser, two_files=True)


def run(options: Namespace) -> Answer:
    budget, weighted = Budget.start(options.time_limit, None), _graphs(options)
    graphs, programs = {name: each.graph for name, each in weighted.items()}, list(dict.fromkeys(options.programs))
    limit = default_limit(options, programs, list(graphs.values()))
    results = fg.compare(
        graphs,
        programs,
        weights={name: each.weights for name, each in weighted.items()},
        tol=options.tol,
        time_limit=budget.seconds(),
        time_per_solve=options.time_per_solve if limit is None else limit,
    ).reset_index(drop=True)
    results.insert(0, "graph", [name for name, _ in graphs])

    as_sweep = results.rename(columns={"graph": "family"})
    growing = as_sweep[as_sweep["family"].duplicated(keep=False)]
    fits = [] if growing.empty else fg.growth_exponents(growing, by="family").to_dict("records")
    growth = [{"graph": fit.pop("family"), **fit} for fit in fits]
    by_name = results.set_index("graph")
    return Answer(
        {"graphs": results.to_dict("records"), "growth": growth},
        _result_lines(results, programs) + _growth_lines(growth, programs),
        frame=lambda: by_name,
        panels=[lambda ax: fg.plots.bounds(as_sweep if growth else by_name, ax)],
        failure=results["message"].iloc[0] if results[programs].isna().all(axis=None) else None,
    )


def _graphs(options: Namespace) -> dict[tuple[str, int], Solves]:
    """All are built before any is solved, so that a faulty file is reported at once."""
    graphs = {}
    for source in named_sources(options):
        has_own_length = source.is_file or source.implied_rounds is not None
        for rounds in [None] if has_own_length or options.rounds is None else options.rounds:
            solves = weighted_graph(source, options, rounds)
            graphs[str(source), len(solves.graph)] = solves
    return graphs


def _result_lines(results: "pd.DataFrame", programs: list[str]) -> list[str]:
    rows, notes = [], []
    for row in results.to_dict("records"):
        rounds = f"{row['rounds']:,}"
        rows.append((row["graph"], rounds, *(figure(row[name], ".6f") for name in programs), row["status"]))
        if row["message"]:
            notes.append(f"{row['graph']}, {rounds} rounds: {row['message']}")
    lines = table(("graph", "rounds", *programs, "status"), rows, f"<>{'>' * len(programs)}<")
    return [*lines, "", *notes] if notes else lines


def _growth_lines(growth: list[dict], programs: list[str]) -> list[str]:
    exponents = {(fit["graph"], fit["program"]): figure(fit["exponent"], ".3f") for fit in growth}
    names = dict.fromkeys(name for name, _ in exponents)
    rows = [(name, *(exponents[name, program] for program in programs)) for name in names]
    return ["", *table(("exponent of T", *programs), rows, "<" + ">" * len(programs))] if rows else []
