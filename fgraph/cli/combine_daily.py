"""`fgraph combine` as a daily job with a state file."""

from argparse import Namespace
from typing import Any

import fgraph as fg
from fgraph.cli.combine_answer import baseline_lines, output_frame
from fgraph.cli.combine_table import OF_COMBINER, OF_LAYOUT, read_tables
from fgraph.cli.display import Answer, counted, figure, table
from fgraph.cli.messages import UsageError, flag
from fgraph.cli.outputs import same_file
from fgraph.cli.values import given_options
from fgraph.files.atomic import resolved
from fgraph.forecasts.layouts import Layout
from fgraph.forecasts.live_table import LiveTable, Update

WAIT_SECONDS = 600
SHOWN_FORECASTS = 10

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


def run_daily(options: Namespace) -> Answer:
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
            tables = read_tables(options, live.layout, is_complete=live.has_started)
            update = live.update(*tables, withdraw=bool(options.withdraw))
            fg.save(live, path)
    except Timeout:
        raise ValueError(f"another run has held {options.state} for {WAIT_SECONDS} s; nothing was changed") from None
    return _daily_answer(options.state, live, update)


def _started(options: Namespace) -> LiveTable:
    if options.forecasts is None:
        raise ValueError(f"{options.state} does not exist, and starting it takes --forecasts")
    window = {} if options.revisions is None else {"window": options.revisions}
    return LiveTable(**given_options(options, *OF_COMBINER, *OF_LAYOUT), **window)


def _resumed(options: Namespace) -> LiveTable:
    """The state remembers its flags. They may be given again, but not changed."""
    live = fg.load(options.state)
    if not isinstance(live, LiveTable):
        raise ValueError(f"{options.state} holds a {type(live).__name__}, not the state of a daily job")
    layout = given_options(options, *OF_LAYOUT)
    asked = {name: getattr(Layout(**layout), name) for name in layout}
    asked |= given_options(options, *OF_COMBINER, "revisions")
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
    joined = list(map(str, update.joined))
    if joined:
        lines.append(f"  new experts: {', '.join(map(repr, joined))}")
    lines += ["", *baseline_lines(baselines)]
    rounds = update.forecast.reset_index(allow_duplicates=True)
    if len(rounds):
        rounds = rounds.sort_values(live.layout.made or live.layout.time, kind="stable")
        rounds = rounds.astype(dict.fromkeys(update.forecast.index.names, str))
    rows = [[*map(str, labels), figure(value, ".6g")] for *labels, value in rounds.to_numpy()[-SHOWN_FORECASTS:]]
    if rows:
        lines += ["", *table(list(map(str, rounds)), rows, "<" * (rounds.shape[1] - 1) + ">", len(rounds))]
    data = {"tasks": len(live.combiners), "pending": pending, "changes": update.changes, "joined": joined}
    data |= {"losses": baselines["loss"].to_dict(), "forecasts": rounds.to_dict("records")}
    return Answer(data, lines, [], lambda: output_frame(update.forecast, update.weights))
