"""`fgraph combine` on a table with dates: as a backtest, or as a daily job with a state file."""

from argparse import Namespace
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import fgraph as fg
from fgraph._errors import Option, OptionError
from fgraph.cli.combine_answer import backtest_answer, baseline_lines, output_frame
from fgraph.cli.display import Answer, counted, figure, table
from fgraph.cli.file_options import reader_options
from fgraph.cli.messages import UsageError, flag
from fgraph.cli.outputs import same_file
from fgraph.files.atomic import resolved
from fgraph.forecasts.layouts import Layout
from fgraph.forecasts.live_table import LiveTable, Update

if TYPE_CHECKING:
    import pandas as pd

OF_DATES = ("made", "lag", "series", "horizon", "level", "outcome_time", "output_type", "share")
WAIT_SECONDS = 600
SHOWN_FORECASTS = 10

_LAYOUT = (*OF_DATES, "time", "outcome", "expert", "value", "experts", "ignore", "ties_visible")
_COMBINER = ("loss", "quantile", "method")
_CHANGES = {
    "issued": "forecasts issued",
    "repeated": "forecasts repeated from an earlier run",
    "replaced": "forecasts replaced, since their experts' changed",
    "too_late": "forecasts kept as issued, though their experts' changed",
    "too_old": "rows passed over as settled or older than the state",
    "outcomes": "new outcomes",
    "revised": "outcomes revised",
    "withdrawn": "outcomes withdrawn",
    "given_up": "rounds given up, since no outcome came",
}


def run_table(options: Namespace) -> Answer:
    if options.state is not None:
        return _run_daily(options)
    layout = _given(options, _LAYOUT)
    forecasts, outcomes = _tables(options, Layout(**layout))
    result = fg.combine_table(forecasts, outcomes, **_given(options, _COMBINER), **layout)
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


def _given(options: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _tables(options: Namespace, layout: Layout, *, is_complete: bool = False) -> list["pd.DataFrame | None"]:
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


def _run_daily(options: Namespace) -> Answer:
    """The lock is held from loading to saving, so a run that overlaps another starts from that one's result."""
    from filelock import FileLock, Timeout

    path = resolved(options.state)
    if options.plot is not None:
        raise UsageError("--plot needs the whole past, which a state does not keep; run without --state")
    if not path.parent.is_dir() or path.is_dir():
        raise UsageError(f"--state {options.state}: this is not a file in a folder that exists")
    if options.output is not None and (resolved(options.output) == path or same_file(options.output, options.state)):
        raise UsageError("--state and --output name the same file")
    try:
        with FileLock(f"{path}.lock", timeout=WAIT_SECONDS):
            live = _resumed(options) if path.exists() else _started(options)
            tables = _tables(options, live.layout, is_complete=live.has_started)
            update = live.update(*tables, withdraw=bool(options.withdraw))
            fg.save(live, path)
    except Timeout:
        raise ValueError(f"another run has held {options.state} for {WAIT_SECONDS} s; nothing was changed") from None
    return _daily_answer(options.state, live, update)


def _started(options: Namespace) -> LiveTable:
    if options.forecasts is None:
        raise ValueError(f"{options.state} does not exist, and starting it takes --forecasts")
    window = {} if options.revisions is None else {"window": options.revisions}
    return LiveTable(**_given(options, (*_COMBINER, *_LAYOUT)), **window)


def _resumed(options: Namespace) -> LiveTable:
    """The state remembers its flags. They may be given again, but not changed."""
    live = fg.load(options.state)
    if not isinstance(live, LiveTable):
        raise ValueError(f"{options.state} holds a {type(live).__name__}, not the state of a daily job")
    layout = _given(options, _LAYOUT)
    asked = {name: getattr(Layout(**layout), name) for name in layout} | _given(options, (*_COMBINER, "revisions"))
    stored: dict[str, Any] = vars(live.layout) | vars(live) | {"revisions": live.window}
    for name, value in asked.items():
        if value != stored[name]:
            was = " ".join(map(str, stored[name])) if isinstance(stored[name], tuple) else stored[name]
            setting = f"without {flag(name)}" if was in (None, "") else f"with {flag(name)} {was}"
            raise ValueError(f"{options.state} was started {setting}; keep to that, or start another state")
    return live


def _daily_answer(state: str, live: LiveTable, update: Update) -> Answer:
    pending, baselines = sum(len(each.pending) for each in live.combiners.values()), live.baselines
    lines = [f"{state}: {counted(len(live.combiners), 'task')}, {counted(pending, 'round')} pending", ""]
    lines += [f"  {_CHANGES[name]}: {count:,}" for name, count in update.changes.items() if count] or ["  no change"]
    lines += ["", *baseline_lines(baselines)]
    rounds = update.forecast.reset_index(allow_duplicates=True)
    if len(rounds):
        rounds = rounds.sort_values(live.layout.made or live.layout.time, kind="stable")
        rounds = rounds.astype(dict.fromkeys(update.forecast.index.names, str))
    rows = [[*map(str, labels), figure(value, ".6g")] for *labels, value in rounds.to_numpy()[-SHOWN_FORECASTS:]]
    if rows:
        lines += ["", *table(list(map(str, rounds)), rows, "<" * (rounds.shape[1] - 1) + ">")]
    if len(rounds) > len(rows):
        lines.append(f"  and {len(rounds) - len(rows):,} more, which --output and --json hold")
    data = {"tasks": len(live.combiners), "pending": pending, "changes": update.changes}
    data |= {"losses": baselines["loss"].to_dict(), "forecasts": rounds.to_dict("records")}
    return Answer(data, lines, [], lambda: output_frame(update.forecast, update.weights))
