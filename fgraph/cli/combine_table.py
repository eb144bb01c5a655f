"""`fgraph combine` as a backtest of a table with dates."""

from argparse import Namespace
from collections.abc import Hashable, Sequence
from unicodedata import normalize

import fgraph as fg
from fgraph._errors import Option, OptionError
from fgraph._libraries import pd
from fgraph.cli.combine_answer import backtest_answer
from fgraph.cli.display import Answer, counted
from fgraph.cli.file_options import reader_options
from fgraph.cli.values import given_options
from fgraph.forecasts.layouts import Layout

OF_DATES = ("made", "lag", "series", "horizon", "level", "outcome_time", "output_type", "share")
OF_LAYOUT = (*OF_DATES, "time", "outcome", "expert", "value", "experts", "ignore", "ties_visible")
OF_COMBINER = ("loss", "quantile", "method")


def run_table(options: Namespace) -> Answer:
    layout = given_options(options, *OF_LAYOUT)
    forecasts, outcomes = read_tables(options, Layout(**layout))
    result = fg.combine_table(forecasts, outcomes, **given_options(options, *OF_COMBINER), **layout)
    sizes = result.summary()
    title = f"{options.forecasts}: " + ", ".join(
        counted(sizes[f"{noun}s"], noun) for noun in ("task", "round", "expert")
    )
    if sizes["unscored"]:
        title += f"; {counted(sizes['unscored'], 'round')} with no outcome or no expert"
    if result.left_out:
        title += f"; left out {counted(result.left_out, 'row')} of other types or with no date"
    experts = [{"name": str(name), "mean_weight": float(weight)} for name, weight in result.weights.mean().items()]
    return backtest_answer(result, title, experts)


def read_tables(options: Namespace, layout: Layout, *, is_complete: bool = False) -> list["pd.DataFrame | None"]:
    """Both files, with the names of series and experts as text, so that 36 is the same place as in a file with 06."""
    files, reading = (options.forecasts, options.outcomes), reader_options(options)
    tables = [None if file is None else layout.frame(fg.files.read_table(file, **reading), file) for file in files]
    if not is_complete and tables[0] is not None:
        try:
            layout = layout.completed(tables[0], tables[1])
        except OptionError as error:
            hint = ["; or name a graph such as --delayed 1"] if Option("time") in error.args else []
            raise OptionError(*error.args, *hint) from None
    named = []
    for file, read in zip(files, tables, strict=True):
        read = None if read is None else layout.frame(read, file)
        names = [] if read is None else [str(name) for name in (*layout.series, layout.expert) if name in read]
        if read is not None and any(read[name].dtype.kind != "O" for name in names):
            read = layout.frame(fg.files.read_table(file, text=names, **reading), file)
        named.append(read)
    refuse_lookalikes([read for read in named if read is not None], [*layout.series, layout.expert])
    return named


def refuse_lookalikes(tables: Sequence["pd.DataFrame"], columns: Sequence[Hashable]) -> None:
    """A name that was typed in two ways would split a series or an expert in two."""
    for column in columns:
        seen: dict[str, str] = {}
        for name in (str(each) for read in tables if column in read for each in read[column].dropna().unique()):
            if (other := seen.setdefault(normalize("NFKC", name).casefold().rstrip(".").lstrip("0"), name)) != name:
                raise ValueError(
                    f"column {column!r} holds both {other!r} and {name!r}; spell them alike, or rename one"
                )
