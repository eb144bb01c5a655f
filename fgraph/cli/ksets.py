"""`fgraph ksets`: policies that hold k items, on a trace of requests."""

import math
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import fgraph as fg
from fgraph._libraries import pd
from fgraph.cli import values
from fgraph.cli.display import Answer, counted, figure, graph_data, table
from fgraph.cli.file_options import add_file_options, reader_options
from fgraph.cli.graph_options import Source, add_graph_options, graph_for_rows, named_sources, one_source
from fgraph.cli.messages import UsageError
from fgraph.cli.outputs import InputPath, add_output_options
from fgraph.graphs.base import Graph

if TYPE_CHECKING:
    from fgraph.ksets import Replay

USAGE = "--trace FILE -k K [GRAPH] [options]"
DESCRIPTION = """\
Replay a trace of requests with policies that hold k items.

A round is a hit when its request is among the k items held. Regret is the
hits of the best fixed set in hindsight less the policy's expected hits. With a
feedback graph, a round knows only the requests that it sees."""
EXAMPLES = """\
  fgraph ksets --trace requests.txt -k 100
  fgraph ksets --trace ratings.csv --item movieId --order-by timestamp -k 500
  fgraph ksets --trace requests.txt -k 100 --policies sage-hedge lru lfu --seed 1
  fgraph ksets --trace log.csv --item dest -k 10 --events log.csv --start sent --end landed"""


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the trace").add_argument
    add("--trace", type=InputPath, required=True, metavar="FILE", help="one requested id a row")
    add("--item", metavar="COLUMN", help="the column of ids, if there are several columns")
    add("--order-by", metavar="COLUMN", help="sort the requests by these numbers or dates")
    add("--index", metavar="COLUMN", help="the rounds' labels, which are matched to the nodes of --edges")
    add = parser.add_argument_group("the policies").add_argument
    add("-k", "--k", type=values.whole(1), required=True, help="how many items are held")
    add(
        "--policies",
        nargs="+",
        type=str.lower,
        default=["sage-hedge"],
        metavar="NAME",
        help="sage-hedge (the default), sage-adahedge and sage-ftrl; without a graph also lru, lfu, ftpl, uniform, "
        "component-hedge, sage-hedge-small-loss, sage-hedge-gain and sage-ftrl-anytime",
    )
    add_graph_options(parser, "the graph (at most one; a family is as long as the trace)")
    add_output_options(parser, plot="the hit rates over time")
    add_file_options(parser, two_files=True)


def run(options: Namespace) -> Answer:
    source = one_source(options) if named_sources(options, required=False) else None
    _check_flags(options, source)
    requests: Any = fg.files.read_trace(options.trace, options.item, options.order_by, **reader_options(options))
    if options.k > (items := len(set(requests.tolist()))):
        raise ValueError(f"-k is {options.k:,}, but {options.trace} has only {counted(items, 'distinct item')}")
    graph = None
    if source is not None:
        graph, rows = graph_for_rows(source, options, options.trace, len(requests))
        requests = _labelled(requests[rows], graph, options)
        _check_graph_forms(options, items, len(graph))
    runs = {name: fg.ksets.replay(requests, options.k, graph, name, options.seed) for name in options.policies}
    return _answer(runs, graph, source, options)


def _check_flags(options: Namespace, source: Source | None) -> None:
    for name in options.policies:
        if name not in fg.ksets.POLICIES:
            raise UsageError(f"--policies: {name!r} is not one of {', '.join(fg.ksets.POLICIES)}")
    if options.order_by is not None and source is not None and source.is_file:
        raise UsageError(f"--order-by would part the requests from their rounds in --{source.kind}; leave it out")
    if options.index is not None and (source is None or source.kind != "edges"):
        raise UsageError("--index applies only with --edges")


def _check_graph_forms(options: Namespace, items: int, rounds: int) -> None:
    """Refuse a policy that cannot run on a graph before the others have been waited for."""
    for name in options.policies:
        fg.ksets.POLICIES[name].base_learner(fg.ksets.SetGame(items, options.k, rounds))


def _labelled(requests: Any, graph: Graph, options: Namespace) -> Any:
    """Nodes other than 0..T-1 have no order of their own, so the trace must say which round each row is."""
    if options.index is not None:
        return pd.Series(requests, fg.files.read_trace(options.trace, options.index, **reader_options(options)))
    if graph.is_named:
        raise ValueError("the graph's nodes are not 0, 1, 2, ...; name the trace's column of nodes with --index")
    return requests


def _answer(runs: "dict[str, Replay]", graph: Graph | None, source: Source | None, options: Namespace) -> Answer:
    first = next(iter(runs.values()))
    figures = ("hit_rate", "drawn_hit_rate", "regret", "guarantee", "sampled")
    data = {
        "rounds": first.rounds,
        "items": len(first.items),
        "k": first.k,
        "seed": options.seed,
        "best_hit_rate": first.best_hit_rate,
        "best_set": list(first.best_set),
        "policies": {name: {key: getattr(each, key) for key in figures} for name, each in runs.items()},
        "graph": None if graph is None else graph_data(graph),
    }
    rows = [(name, each.hit_rate, each.drawn_hit_rate, each.regret, each.guarantee) for name, each in runs.items()] + [
        ("best fixed set", first.best_hit_rate, math.nan, math.nan, None)
    ]
    cells = [
        (name, figure(rate, ".4f"), figure(drawn, ".4f"), figure(regret, ",.1f"), figure(guarantee, ",.1f"))
        for name, rate, drawn, regret, guarantee in rows
    ]
    feedback = "" if source is None else f", feedback: {source}"
    lines = [
        f"{counted(first.rounds, 'request')} for {counted(len(first.items), 'item')}, k = {first.k:,}{feedback}",
        "",
        *table(("policy", "hit rate", f"drawn (seed {options.seed})", "regret", "guarantee"), cells, "<>>>>"),
    ]
    return Answer(data, lines, [lambda ax: fg.plots.hit_rates(runs, ax)])
