"""`fgraph combine` on one series, under a feedback graph that the flags name."""

from argparse import Namespace
from typing import Any

import numpy as np

import fgraph as fg
from fgraph._errors import Option, OptionError
from fgraph._libraries import pd
from fgraph.cli.combine_answer import backtest_answer
from fgraph.cli.combine_table import refuse_lookalikes
from fgraph.cli.display import Answer, column_data, counted, graph_data
from fgraph.cli.file_options import reader_options
from fgraph.cli.graph_options import Source, graph_for_rows, log_columns
from fgraph.cli.learner_options import loss_range, named_learner
from fgraph.cli.messages import UsageError
from fgraph.cli.values import given_options
from fgraph.forecasts.layouts import Layout, require_columns
from fgraph.forecasts.panel import Panel


def run_series(options: Namespace, source: Source) -> Answer:
    if options.outcome is None:
        raise UsageError("--forecasts needs --outcome COLUMN")
    if (options.loss == "pinball") != (options.quantile is not None):
        raise UsageError("--loss pinball and --quantile go together")
    limits, is_wide = loss_range(options, None), options.expert is None and options.value is None
    frame, outcomes = _wide(options, source) if is_wide else _long(options)
    if options.outcomes is not None:
        outcomes = _apart(options, frame.index)
    graph, rows = graph_for_rows(source, options, options.forecasts, len(frame))
    learner = named_learner(options, graph, limits)
    settings = {"quantile": options.quantile, "method": options.method, "learner": learner, "loss_range": limits}
    result = fg.combine(frame.iloc[rows], outcomes[rows], graph, options.loss or "squared", **settings)
    title = f"{source.title(graph)}, {counted(frame.shape[1], 'expert')}, by {options.learner or result.run.learner}"
    answer = backtest_answer(result, title, column_data(frame, result.run.totals, result.weights.mean().to_numpy()))
    answer.data["graph"] = graph_data(graph)
    return answer


def _wide(options: Namespace, source: Source) -> tuple["pd.DataFrame", Any]:
    without = [*log_columns(source, options, options.forecasts), *(options.ignore or ())]
    columns = options.outcome if options.outcomes is None else None, options.experts, options.time
    try:
        frame, outcomes = fg.files.read_forecasts(
            options.forecasts, *columns, without=without, **reader_options(options)
        )
    except OptionError as doubt:
        if Option("columns") not in doubt.args:
            raise
        others = "; a row for each expert takes ", Option("expert"), " and ", Option("value")
        raise OptionError(*doubt.args, *others, ", and several series take dates in place of a graph") from None
    if options.outcomes is not None and options.experts is None:
        frame = frame.drop(columns=[name for name in frame if name.casefold() == options.outcome.strip().casefold()])
    return frame, outcomes.to_numpy()


def _long(options: Namespace) -> tuple["pd.DataFrame", Any]:
    """A row for each time, in the order in which the times first appear."""
    if None in (options.time, options.expert, options.value):
        raise UsageError("a long table needs --time COLUMN, --expert COLUMN and --value COLUMN")
    layout = Layout(**given_options(options, "time", "expert", "value", "outcome", "experts", "ignore"))
    table = layout.frame(
        fg.files.read_table(options.forecasts, text=[options.expert], **reader_options(options)), "forecasts"
    )
    require_columns(table, [options.outcome] if options.outcomes is None else [], "the forecasts")
    refuse_lookalikes([table], [layout.expert])
    panel = Panel.of(table, layout)
    return pd.DataFrame(panel.forecasts, panel.index, panel.experts), panel.outcomes


def _apart(options: Namespace, rounds: "pd.Index") -> Any:
    """By label where the forecasts have labels and the outcomes have that column or dates; otherwise row by row."""
    file, reading = options.outcomes, reader_options(options)
    names = {name.casefold() for name in fg.files.read_table(file, **reading)}
    label = rounds.name if str(rounds.name).casefold() in names else None
    outcomes = fg.files.read_forecasts(file, None, [options.outcome], label, **reading)[0].iloc[:, 0]
    if label is None and not rounds.dtype.kind == outcomes.index.dtype.kind == "M":
        if len(outcomes) != len(rounds):
            raise ValueError(
                f"{file} has {len(outcomes):,} rows for {len(rounds):,} rounds, and no column to match them by"
            )
        if outcomes.index.dtype.kind == "M" and not outcomes.index.is_monotonic_increasing:
            raise ValueError(f"the dates of {file} are out of order, and the forecasts have none to match them by")
        return outcomes.to_numpy()
    if not outcomes.index.is_unique:
        raise ValueError(f"{file} has two rows for {outcomes.index[outcomes.index.duplicated()][0]}")
    if not np.any(rounds.isin(outcomes.index)):
        raise ValueError(f"no row of {file} matches a round, such as {rounds[0]}")
    return outcomes.reindex(rounds).to_numpy()
