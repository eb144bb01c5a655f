"""`fgraph play`: a learner on a table of losses or of forecasts."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import fgraph as fg
from fgraph.cli import values
from fgraph.cli.display import Answer, counted, figure, graph_data, table
from fgraph.cli.file_options import add_file_options, flag, reader_options
from fgraph.cli.graph_options import Source, add_graph_options, graph_for_rows, kept_rows, log_columns, one_source
from fgraph.cli.learner_options import add_learner_options, loss_range, named_learner
from fgraph.cli.messages import UsageError
from fgraph.cli.outputs import InputPath, add_output_options
from fgraph.forecasts.combination import LOSSES, Combination
from fgraph.graphs.base import Graph
from fgraph.learners.run import Run

if TYPE_CHECKING:
    import pandas as pd

USAGE = "(--losses FILE | --forecasts FILE --outcome COLUMN) GRAPH [options]"
DESCRIPTION = """\
Run a learner on a table of losses, or combine forecasts.

The table has a row per round and a column per action or expert. Each round is
played from only the rows that it sees in the feedback graph. Regret is the
learner's total loss less that of the best column in hindsight."""
EXAMPLES = """\
  fgraph play --losses losses.csv --delayed 10 --output plays.csv
  fgraph play --losses costs.xlsx --loss-range 0 250 --batched 50 --learner order-hedge
  fgraph play --losses log.csv --events log.csv --start sent --end answered
  fgraph play --forecasts polls.csv --outcome result --loss absolute --delayed 7"""

SHOWN_ACTIONS = 10


def add_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the table")
    add = group.add_mutually_exclusive_group(required=True).add_argument
    add("--losses", type=InputPath, metavar="FILE", help="each action's loss in each round")
    add("--forecasts", type=InputPath, metavar="FILE", help="each expert's forecast, and the outcome")
    add = group.add_argument
    add("--columns", nargs="+", metavar="COLUMN", help="the actions or experts (default: all but the labels)")
    add("--index", metavar="COLUMN", help="the rounds' labels, which are matched to the nodes of --edges")
    add("--outcome", metavar="COLUMN", help="of --forecasts: what happened; may be empty where no round sees it")
    add("--loss", choices=LOSSES, help="of --forecasts (default: squared)")
    add("--quantile", type=values.real(0, 1), metavar="Q", help="the level of the pinball loss")

    add_learner_options(parser)
    add_graph_options(parser, "the graph (one of; a family is as long as the table)")
    add_output_options(parser, plot="the regret and the weights", output="each round's weights, and its forecast")
    add_file_options(parser, two_files=True)


def run(options: Namespace) -> Answer:
    _check_flags(options)
    source, limits = one_source(options), loss_range(options, (0, 1) if options.forecasts is None else None)
    assert source is not None
    file = options.losses if options.forecasts is None else options.forecasts
    ranges = [end for end in limits or () if isinstance(end, str)]
    reading = reader_options(options) | {"without": log_columns(source, options, file) + ranges}
    if options.forecasts is None:
        frame, outcomes = fg.files.read_losses(file, options.columns, options.index, **reading), None
    else:
        frame, outcomes = fg.files.read_forecasts(file, options.outcome, options.columns, options.index, **reading)
    graph = graph_for_rows(source, options, file, len(frame))
    frame, learner = frame.iloc[kept_rows(options)], named_learner(options, graph, limits)

    if ranges and limits is not None:
        ends = (
            fg.files.read_losses(file, ranges, options.index, **reading).iloc[kept_rows(options)].set_axis(frame.index)
        )
        low, high = (ends.iloc[:, ranges.index(end)] if end in ranges else end for end in limits)
        limits = low, high
    result: Run | Combination
    if outcomes is None:
        result = played = fg.play(graph, frame, learner, loss_range=limits)
    else:
        loss = options.loss or "squared"
        result = fg.combine(
            frame,
            outcomes.iloc[kept_rows(options)],
            graph,
            loss,
            quantile=options.quantile,
            learner=learner,
            loss_range=limits,
        )
        played = result.run
    return _answer(result, played, graph, source, options.learner)


def _check_flags(options: Namespace) -> None:
    for name in ("outcome", "loss", "quantile") if options.forecasts is None else ():
        if getattr(options, name) is not None:
            raise UsageError(f"{flag(name)} applies only with --forecasts")
    if options.forecasts is not None and options.outcome is None:
        raise UsageError("--forecasts needs --outcome COLUMN")
    if (options.loss == "pinball") != (options.quantile is not None):
        raise UsageError("--loss pinball and --quantile go together")


def _plays(result: Run | Combination, played: Run) -> "pd.DataFrame":
    frame = played.to_frame()
    if isinstance(result, Combination):
        frame = frame.add_prefix("weight of ")
        frame.insert(0, "forecast", result.predictions)
    return frame.rename_axis(frame.index.name or "round")


def _answer(result: Run | Combination, played: Run, graph: Graph, source: Source, name: str | None) -> Answer:
    summary, noun = result.summary(), "expert" if isinstance(result, Combination) else "action"
    columns = [
        {"name": str(column), "loss": float(total), "mean_weight": float(weight)}
        for column, total, weight in zip(played.actions, played.totals, played.plays.mean(axis=0), strict=True)
    ]
    best = [columns[position] for position in played.totals.argsort(kind="stable")[:SHOWN_ACTIONS]]
    rows = [(each["name"], figure(each["loss"]), figure(each["mean_weight"], ".3f")) for each in best]
    own = (name or played.learner, *(figure(summary[key]) for key in ("loss", "regret", "guarantee")))
    lines = [
        f"{source}: {graph.kind} graph, {counted(len(graph), 'round')}, {counted(len(columns), noun)}",
        "",
        *table(("learner", "total loss", "regret", "guarantee"), [own], "<>>>"),
        "",
        *table((noun, "total loss", "mean weight"), rows, "<>>"),
    ]
    if len(columns) > len(best):
        lines.append(f"  and {len(columns) - len(best):,} more, which --json lists")
    data = summary | {f"best_{noun}": best[0]["name"], "columns": columns, "graph": graph_data(graph)}
    panels = [lambda ax: fg.plots.regret(played, ax), lambda ax: fg.plots.weights(played, ax)]
    return Answer(data, lines, panels, lambda: _plays(result, played))
