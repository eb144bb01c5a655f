"""`fgraph plan`: design questions about an event log."""

from argparse import ArgumentParser, Namespace

import fgraph as fg
from fgraph._libraries import pd
from fgraph.cli import values
from fgraph.cli.builders import LOG, read_log
from fgraph.cli.display import Answer, counted, figure, table
from fgraph.cli.file_options import add_file_options, reader_options
from fgraph.cli.graph_options import add_detail
from fgraph.cli.outputs import InputPath, add_output_options
from fgraph.cli.values import given_options

USAGE = "--events FILE --start COLUMN --end COLUMN [--budget B | --by COLUMN] [options]"
DESCRIPTION = """\
Find which delays in an event log cost most, or when to retrain.

The cost of a delay is how much UB, and with it the regret's guarantee, would
fall if that loss were known at once. With --budget, the model learns only at B
times, which are chosen to make UB least."""
EXAMPLES = """\
  fgraph plan --events flights.csv --start scheduled --end landed
  fgraph plan --events flights.csv --start scheduled --end landed --by carrier
  fgraph plan --events flights.csv --start scheduled --end landed --budget 12 --output times.csv"""

SHOWN_ROWS = 15


def add_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the log")
    group.add_argument("--events", type=InputPath, required=True, metavar="FILE", help="a row per round")
    for name in LOG:
        add_detail(group, name)
    group = parser.add_argument_group("the question")
    add = group.add_mutually_exclusive_group().add_argument
    add("--by", metavar="COLUMN", help="hasten together the rounds that share a value here")
    add("--budget", type=values.whole(0), metavar="B", help="choose this many times at which to retrain")
    group.add_argument("--solves", type=values.whole(0), metavar="N", help="how often UB may be solved exactly")
    add_output_options(parser, output="the whole table")
    add_file_options(parser)


def run(options: Namespace) -> Answer:
    starts, ends = read_log(options.events, options)
    return (_costs if options.budget is None else _schedule)(starts, ends, options, given_options(options, "solves"))


def _costs(starts: "pd.Series", ends: "pd.Series", options: Namespace, effort: dict[str, int]) -> Answer:
    keys = None
    if options.by is not None:
        column = pd.Series(fg.files.read_trace(options.events, options.by, **reader_options(options)), name=options.by)
        keys = column.drop(list(starts.attrs["left_out"])).set_axis(starts.index)
    costs = fg.delay_costs(starts, ends, by=keys, **effort)
    costs = costs.rename_axis(costs.index.name or "round")
    lines = [
        f"{options.events}: {counted(len(starts), 'round')}; the costliest delays first",
        "",
        *_rows(costs),
        "",
        "wait: later rounds that miss the loss. share: its term of UB. at_most: a proved ceiling",
        "on the saving. saving: the fall in UB, where it was solved; --solves N solves more.",
    ]
    return Answer({"rounds": len(starts), "costs": costs.reset_index().to_dict("records")}, lines, [], lambda: costs)


def _schedule(starts: "pd.Series", ends: "pd.Series", options: Namespace, effort: dict[str, int]) -> Answer:
    plan = fg.plan_retraining(starts, ends, options.budget, **effort)
    frame, schedules = plan.to_frame(), {"this plan": plan.value, "evenly spaced": plan.evenly_spaced}
    schedules |= {"no plan is below": plan.lower, "at every start": plan.always}
    lines = [
        f"{options.events}: {counted(len(starts), 'round')}, {counted(len(frame), 'retraining')}",
        "",
        *table(("schedule", "UB"), [(name, figure(value)) for name, value in schedules.items()], "<>"),
        "",
        *_rows(frame),
    ]
    return Answer(plan.summary() | {"schedule": frame.to_dict("records")}, lines, [], lambda: frame)


def _rows(frame: "pd.DataFrame") -> list[str]:
    top = frame.head(SHOWN_ROWS).reset_index()
    cells = [[figure(cell) if isinstance(cell, float) else str(cell) for cell in row] for row in top.itertuples(False)]
    return table(list(top), cells, "<" + ">" * frame.shape[1], len(frame))
