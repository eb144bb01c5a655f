"""`fgraph combine`: blend experts' forecasts, in a backtest or day by day."""

from argparse import ArgumentParser, Namespace

from fgraph.cli import values
from fgraph.cli.builders import DETAILS, EDITS
from fgraph.cli.combine_daily import run_daily
from fgraph.cli.combine_series import run_series
from fgraph.cli.combine_table import OF_DATES, run_table
from fgraph.cli.display import Answer
from fgraph.cli.file_options import add_file_options
from fgraph.cli.graph_options import add_graph_options, one_source
from fgraph.cli.learner_options import add_learner_options
from fgraph.cli.messages import UsageError, flag
from fgraph.cli.outputs import InputPath, add_output_options
from fgraph.forecasts.blends import METHODS
from fgraph.forecasts.layouts import HUB_LOSSES
from fgraph.forecasts.live import WINDOW
from fgraph.forecasts.losses import LOSSES

USAGE = "--forecasts FILE [--outcomes FILE] [--time COLUMN | GRAPH] [options]"
DESCRIPTION = """\
Combine experts' forecasts, in a backtest or as a daily job.

Each forecast is a blend learnt from the outcomes known when it was made. Dates
say which those are, for any number of series, horizons and quantiles; for one
series a feedback graph can say it instead. An empty cell is an absent expert or
a missing outcome. Hubverse and statsforecast tables need no columns named."""
EXAMPLES = """\
  fgraph combine --forecasts polls.csv --outcome result --loss absolute --delayed 7
  fgraph combine --forecasts sales.csv --series shop --time day --outcome sold --lag 2D
  fgraph combine --forecasts hub.csv --outcomes observed.csv --lag 4D --output blend.csv
  fgraph combine --forecasts today.csv --outcomes observed.csv --state hub.fgraph"""

_OF_LEARNERS = ("learner", "adaptive", "rate", "loss_range")
_OF_GRAPHS = tuple(name for name in (*_OF_LEARNERS, *DETAILS, *EDITS, "intersect", "rounds") if name != "ties_visible")


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the tables").add_argument
    add("--forecasts", type=InputPath, metavar="FILE", help="a column for each expert, or a row for each with --expert")
    add("--outcomes", type=InputPath, metavar="FILE", help="the outcomes, if they are not in --forecasts")
    add("--outcome", metavar="COLUMN", help="what happened")
    add("--experts", "--columns", nargs="+", metavar="NAME", help="the experts (default: all that have no other part)")
    add("--ignore", nargs="+", metavar="NAME", help="columns or experts to leave out")
    add("--expert", metavar="COLUMN", help="of a long table: whose forecast a row is")
    add("--value", metavar="COLUMN", help="of a long table: the forecast")
    add("--time", "--index", metavar="COLUMN", help="the time that a row forecasts; with a graph, the round's label")

    add = parser.add_argument_group("the dates, in place of a graph").add_argument
    add("--made", metavar="COLUMN", help="when a forecast was made (default: at its --time)")
    add("--lag", type=values.number_or_text, help="how long after its time an outcome is known: 4D, 2 (default: 0)")
    add("--series", nargs="+", metavar="COLUMN", help="what tells series apart")
    add("--horizon", metavar="COLUMN", help="how far ahead a row looks (default: from the dates)")
    add("--level", metavar="COLUMN", help="the level of a quantile forecast")
    add("--outcome-time", metavar="COLUMN", help="the time in --outcomes, if it has another name there")
    add("--output-type", choices=HUB_LOSSES, help="which of a hub's forecasts to combine (default: quantile)")
    add("--share", nargs="+", metavar="COLUMN", help="learn one set of weights across these series, or horizon")

    add = parser.add_argument_group("the combiner").add_argument
    add("--loss", choices=LOSSES, help="default: squared, or pinball for quantiles")
    add("--quantile", type=values.real(0, 1), metavar="Q", help="the level of the pinball loss")
    add("--method", type=str.lower, choices=METHODS, help="default: blend")

    add = parser.add_argument_group("a daily job").add_argument
    add("--state", type=InputPath, metavar="FILE", help="go on from this file, or start it, and save to it")
    add(
        "--revisions", type=values.whole(0), metavar="N", help=f"outcomes per series open to change (default: {WINDOW})"
    )
    add("--withdraw", action="store_true", default=None, help="an empty outcome takes back the one given earlier")

    add_learner_options(parser)
    add_graph_options(parser, "the graph of one series (one of; a family is as long as the table)")
    add_output_options(parser, plot="the loss and the weights", output="each round's forecast and weights")
    add_file_options(parser, two_files=True)


def run(options: Namespace) -> Answer:
    if options.state is None:
        _refuse(options, ("revisions", "withdraw"), "applies only with --state")
    if options.forecasts is None and (options.state is None or options.outcomes is None or options.graphs):
        raise UsageError("give --forecasts FILE; only a daily job with --state takes --outcomes alone")
    if not options.graphs:
        _refuse(options, _OF_GRAPHS, "applies only with a graph such as --delayed; dates take --time and --made")
        return run_table(options) if options.state is None else run_daily(options)
    _refuse(options, (*OF_DATES, "state"), "takes its graph from the dates, so name no other")
    return run_series(options, one_source(options))


def _refuse(options: Namespace, names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if getattr(options, name) is not None and getattr(options, name) is not False:
            raise UsageError(f"{flag(name)} {reason}")
