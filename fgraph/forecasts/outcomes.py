"""The outcomes of a table's rounds: when each is known, and its value in a table apart."""

from typing import Any

import numpy as np

from fgraph._errors import Option, OptionError
from fgraph._libraries import pd
from fgraph.forecasts.columns import is_numeric, numbered, numbers_in, one_each
from fgraph.forecasts.layouts import Layout, listing, require_columns
from fgraph.forecasts.panel import Panel
from fgraph.inputs import times
from fgraph.solvers.kernel import Floats


def known_at(panel: Panel) -> Any:
    """When each outcome is known: `lag` after its time, and not before its forecast."""
    lag, target = panel.layout.lag, panel.keys[panel.layout.time].to_numpy()
    if lag and isinstance(lag, str) != (target.dtype.kind in "mM"):
        wanted = "a number, as the times are" if isinstance(lag, str) else "a duration such as '4 days'"
        raise OptionError(Option("lag"), f" must be {wanted}, not {lag!r}")
    if not lag:
        return np.maximum(panel.made, target)
    if not isinstance(lag, str):
        is_narrow = target.dtype.kind in "iu" and target.dtype.itemsize < 8
        return np.maximum(panel.made, (target.astype(np.int64) if is_narrow else target) + lag)
    duration, written = pd.Timedelta(lag), panel.labels[panel.layout.time]
    known = np.maximum(panel.made, target + duration.to_timedelta64())
    if not duration.days or not isinstance(written.dtype, pd.DatetimeTZDtype):
        return known
    # When clocks go back a day has 25 hours, and a lag of 24 would show its outcome a round early.
    wall = written.dt.tz_localize(None) + duration
    local = wall.dt.tz_localize(written.dt.tz, ambiguous=np.zeros(len(wall), bool), nonexistent="shift_forward")
    return np.maximum(known, local.dt.tz_convert(None).to_numpy())


def outcomes_for(keys: "pd.DataFrame", clock: str, table: "pd.DataFrame", layout: Layout) -> tuple[Floats, Any]:
    """The outcome of each row of `keys` in a table of outcomes, and whether the table lists it at all."""
    table = layout.frame(table, "outcomes")  # only now are a hub's series columns known
    time = layout.time if layout.outcome_time is None else layout.outcome_time
    if layout.output_type is not None:
        time = "date" if layout.outcome_time is None and time not in table and "date" in table else time
        if "output_type" in table:  # a hub's oracle output also has rows of 0 and 1, for its bins
            table = table[~table["output_type"].isin(["pmf", "cdf"])]
    series = [name for name in layout.series if name in table or keys[name].nunique() > 1]
    if time not in table:
        raise OptionError(f"the outcomes have no column {time!r}; give ", Option("outcome_time"), f"; {listing(table)}")
    require_columns(table, [*series, layout.outcome], "the outcomes")
    moments = times(table[time], f"{time!r} of the outcomes")
    if moments.missing.any():
        raise ValueError(f"data row {table.index[moments.missing.argmax()] + 1} of the outcomes has no {time!r}")
    if len(table) and moments.kind != clock:
        raise ValueError(f"the forecasts' times are {clock} and the outcomes' are {moments.kind}")
    for name in series if len(table) else ():
        if is_numeric(table[name]) != is_numeric(keys[name]):
            raise ValueError(f"{name!r} holds numbers in one table and text in the other; read both as text")
    listed = table[series].copy()
    listed[layout.time] = moments.values
    codes = numbered(pd.concat([listed, keys[list(listed)]] if len(table) else [keys[list(listed)]], ignore_index=True))
    theirs, ours = np.split(codes, [len(table)])
    values = one_each(numbers_in(table[layout.outcome]), theirs, codes.max() + 1, listed, "outcomes")
    return values[ours], np.isin(ours, theirs)
