"""`fgraph play`: a learner on a table of losses."""

from argparse import ArgumentParser, Namespace
from typing import Any

import fgraph as fg
from fgraph.cli.display import Answer, column_data, counted, figure, graph_data, table
from fgraph.cli.file_options import add_file_options, reader_options
from fgraph.cli.graph_options import Source, add_graph_options, graph_for_rows, log_columns, one_source
from fgraph.cli.learner_options import add_learner_options, loss_range, named_learner
from fgraph.cli.outputs import InputPath, add_output_options
from fgraph.graphs.base import Graph
from fgraph.learners.run import Run

USAGE = "--losses FILE GRAPH [options]"
DESCRIPTION = """\
Run a learner on a table of losses.

The table has a row per round and a column per action. Each round is played
from only the rows that it sees in the feedback graph. Regret is the learner's
total loss less that of the best column in hindsight. With --forecasts in place
of --losses, this is the command fgraph combine."""
EXAMPLES = """\
  fgraph play --losses losses.csv --delayed 10 --output plays.csv
  fgraph play --losses costs.xlsx --loss-range 0 250 --batched 50 --learner order-hedge
  fgraph play --losses log.csv --events log.csv --start sent --end answered"""

SHOWN_ACTIONS = 10


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the table").add_argument
    add("--losses", type=InputPath, required=True, metavar="FILE", help="each action's loss in each round")
    add("--columns", nargs="+", metavar="COLUMN", help="the actions (default: all but the labels)")
    add("--index", metavar="COLUMN", help="the rounds' labels, which are matched to the nodes of --edges")
    add_learner_options(parser)
    add_graph_options(parser, "the graph (one of; a family is as long as the table)")
    add_output_options(parser, plot="the regret and the weights", output="each round's weights")
    add_file_options(parser, two_files=True)


def run(options: Namespace) -> Answer:
    source, file = one_source(options), options.losses
    limits: Any = loss_range(options, (0, 1))
    ranges = [end for end in limits or () if isinstance(end, str)]
    reading: dict[str, Any] = reader_options(options) | {"without": log_columns(source, options, file) + ranges}
    losses = fg.files.read_losses(file, options.columns, options.index, **reading)
    graph, rows = graph_for_rows(source, options, file, len(losses))
    if ranges:
        ends = fg.files.read_losses(file, ranges, options.index, **reading).set_axis(losses.index)
        limits = tuple(ends.iloc[rows, ranges.index(end)] if end in ranges else end for end in limits)
    played = fg.play(graph, losses.iloc[rows], named_learner(options, graph, limits), loss_range=limits)
    return _answer(played, graph, source, options.learner)


def _answer(played: Run, graph: Graph, source: Source, name: str | None) -> Answer:
    summary, columns = played.summary(), column_data(played.actions, played.totals, played.plays.mean(axis=0))
    best = [columns[position] for position in played.totals.argsort(kind="stable")[:SHOWN_ACTIONS]]
    rows = [(each["name"], figure(each["loss"]), figure(each["mean_weight"], ".3f")) for each in best]
    own = (name or played.learner, *(figure(summary[key]) for key in ("loss", "regret", "guarantee")))
    lines = [
        f"{source.title(graph)}, {counted(len(columns), 'action')}",
        "",
        *table(("learner", "total loss", "regret", "guarantee"), [own], "<>>>"),
        "",
        *table(("action", "total loss", "mean weight"), rows, "<>>", len(columns)),
    ]
    data = summary | {"best_action": best[0]["name"], "columns": columns, "graph": graph_data(graph)}
    panels = [lambda ax: fg.plots.regret(played, ax), lambda ax: fg.plots.weights(played, ax)]
    return Answer(data, lines, panels, played.to_frame)
