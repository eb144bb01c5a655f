"""A wide or long table as rounds: one for each series, horizon, quantile and time."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fgraph._errors import Option, OptionError
from fgraph.forecasts.layouts import HORIZON, HUB_LOSSES, HUB_TYPES, STANDARD_NAMES, Layout, listing, require_columns
from fgraph.forecasts.losses import Loss, LossFunction, check_values
from fgraph.forecasts.step import MAX_EXPERTS
from fgraph.inputs import MAX_CELLS, common_clock, floats, times
from fgraph.solvers.kernel import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

LEVEL = "quantile"
_INTERVAL = re.compile(r"(.+)-(lo|hi)-(\d+(?:\.\d+)?)")


@dataclass(frozen=True, eq=False)
class Panel:
    """`labels` names each round, in the table's order. `outcomes` are the table's own, if it has that column."""

    layout: Layout
    labels: "pd.DataFrame"
    experts: list[Hashable]
    forecasts: Floats
    outcomes: Floats | None
    left_out: int

    @staticmethod
    def of(table: "pd.DataFrame", layout: Layout, *, whole: bool = True) -> "Panel":
        """Unless the table is `whole`, it may lack some experts that the layout names."""
        require_columns(table, [*layout.keys, layout.expert, layout.value], "the forecasts")
        kept = table
        if layout.output_type is not None:
            require_columns(table, ["output_type"], "the forecasts")
            if (odd := ~table["output_type"].isin(HUB_TYPES)).any():
                kind = f"{table['output_type'][odd].iloc[0]!r}, not one of {', '.join(HUB_TYPES)}"
                raise ValueError(f"the output_type of data row {odd.idxmax() + 1} is {kind}")
            kept = table[table["output_type"].isin([layout.output_type]) & table[layout.time].notna()]
        for name in layout.keys if layout.expert is None else [*layout.keys, layout.expert]:
            if (gaps := kept[name].isna()).any():
                raise ValueError(f"data row {gaps.idxmax() + 1} of the forecasts has no {name!r}")
        if layout.level is not None:
            kept = kept.copy(deep=False)
            kept[layout.level] = _levels(kept[layout.level])
        labels, experts, forecasts, outcomes = (_wide if layout.expert is None else _long)(kept, layout, whole)
        if not forecasts.size:
            raise ValueError(f"the table has no forecasts; {listing(table)}")
        panel = Panel(layout, labels.reset_index(drop=True), experts, forecasts, outcomes, len(table) - len(kept))
        check_values(forecasts, "a forecast", panel.row)
        if len(panel.ranks) > panel.ranks.max() + 1:
            place = panel.row(int(panel.keys.duplicated().to_numpy().argmax()))
            raise OptionError(f"there are two rows {place}; ", *_TELL_APART)
        return panel

    def row(self, t: int) -> str:
        return _place(self.labels, t)

    @property
    def index(self) -> "pd.Index":
        return self.labels.set_index(list(self.labels)).index

    @cached_property
    def clock(self) -> str:
        """The kind of the times, which must be that of whatever they are compared with."""
        columns = {repr(name): times(self.labels[name], repr(name)) for name in _time_columns(self.layout)}
        common_clock(columns)
        return next(iter(columns.values())).kind

    @cached_property
    def keys(self) -> "pd.DataFrame":
        """The labels, with times in a form that compares equal however they were written."""
        keys = self.labels.copy(deep=False)
        for name in _time_columns(self.layout):
            keys[name] = times(keys[name], repr(name)).values
        return keys

    @cached_property
    def ranks(self) -> Ints:
        return numbered(self.keys, sort=True)

    @property
    def level_column(self) -> Hashable:
        return (
            LEVEL if self.layout.level is None and LEVEL in self.labels and self.layout.intervals else self.layout.level
        )

    @cached_property
    def levels(self) -> Floats:
        """Each round's quantile, or NaN for a point forecast."""
        return (
            np.full(len(self.keys), np.nan)
            if self.level_column is None
            else self.keys[self.level_column].to_numpy(float)
        )

    @property
    def made(self) -> Any:
        return self.keys[_time_columns(self.layout)[0]].to_numpy()

    @cached_property
    def tasks(self) -> "pd.DataFrame":
        """Rounds that agree in these columns have one combiner. Unless given, a horizon is a rank among the targets."""
        layout, keys = self.layout, self.keys
        levels = [] if self.level_column is None else [self.level_column]
        tasks = keys[[name for name in (*layout.series, *levels) if name not in layout.share]].copy()
        if layout.made is not None and not {layout.horizon, HORIZON} & set(layout.share):
            if layout.horizon is None:
                issues = keys[layout.time].groupby(numbered(keys.drop(columns=layout.time)))
                tasks[layout.time] = issues.rank(method="dense").astype(int)
            else:
                tasks[layout.horizon] = keys[layout.horizon]
        return tasks

    def point_loss(self, loss: str | LossFunction | None, quantile: float | None) -> Loss:
        """The loss of the rounds that have no quantile level."""
        if np.isnan(self.levels).any():
            return Loss(HUB_LOSSES.get(self.layout.output_type or "", "squared") if loss is None else loss, quantile)
        if loss not in (None, "pinball") or quantile is not None:
            raise OptionError("quantiles take the pinball loss at their own levels; give no ", Option("loss"))
        return Loss("squared")

    def uncrossed(self, predictions: Floats) -> Floats:
        """Each forecast's quantiles in increasing order, which never raises the sum of their pinball losses."""
        if not len(rows := np.flatnonzero(~np.isnan(self.levels + predictions))):
            return predictions
        curves, ordered = numbered(self.keys.drop(columns=self.level_column))[rows], predictions.copy()
        ordered[rows[np.lexsort((self.levels[rows], curves))]] = predictions[
            rows[np.lexsort((predictions[rows], curves))]
        ]
        return ordered


def known_at(made: Any, target: Any, layout: Layout) -> Any:
    """When each outcome is known: `lag` after its time, and not before its forecast."""
    import pandas as pd

    lag = layout.lag
    if lag and isinstance(lag, str) != (target.dtype.kind in "mM"):
        wanted = "a number, as the times are" if isinstance(lag, str) else "a duration such as '4 days'"
        raise OptionError(Option("lag"), f" must be {wanted}, not {lag!r}")
    if target.dtype.kind in "iu" and target.dtype.itemsize < 8:
        target = target.astype(np.int64)
    return np.maximum(made, target + (pd.Timedelta(lag).to_timedelta64() if isinstance(lag, str) else lag))


def outcomes_for(keys: "pd.DataFrame", clock: str, table: "pd.DataFrame", layout: Layout) -> tuple[Floats, Any]:
    """The outcome of each row of `keys` in a table of outcomes, and whether the table lists it at all."""
    import pandas as pd

    table = layout.frame(table, "outcomes")  # only now are a hub's series columns known
    time = layout.time if layout.outcome_time is None else layout.outcome_time
    series = [name for name in layout.series if name in table or keys[name].nunique() > 1]
    if time not in table:
        raise OptionError(f"the outcomes have no column {time!r}; give ", Option("outcome_time"), f"; {listing(table)}")
    require_columns(table, [*series, layout.outcome], "the outcomes")
    moments = times(table[time], f"{time!r} of the outcomes")
    if moments.missing.any():
        raise ValueError(f"data row {moments.missing.argmax() + 1} of the outcomes has no {time!r}")
    if len(table) and moments.kind != clock:
        raise ValueError(f"the forecasts' times are {clock} and the outcomes' are {moments.kind}")
    for name in series if len(table) else ():
        if _is_numeric(table[name]) != _is_numeric(keys[name]):
            raise ValueError(f"{name!r} holds numbers in one table and text in the other; read both as text")
    listed = table[series].copy()
    listed[layout.time] = moments.values
    codes = numbered(pd.concat([listed, keys[list(listed)]] if len(table) else [keys[list(listed)]], ignore_index=True))
    theirs, ours = np.split(codes, [len(table)])
    values = _one_each(_numbers(table[layout.outcome]), theirs, codes.max() + 1, listed, "outcomes")
    return values[ours], np.isin(ours, theirs)


def numbered(frame: "pd.DataFrame", sort: bool = False) -> Ints:
    """A number for each distinct row, in order of first appearance or of value."""
    if not frame.shape[1]:
        return np.zeros(len(frame), np.int64)
    return frame.groupby(list(frame), sort=sort, dropna=False, observed=True).ngroup().to_numpy(np.int64)


_TELL_APART = "name what tells them apart, with ", Option("series"), ", ", Option("made"), " or ", Option("level")
_Parts = tuple["pd.DataFrame", list[Hashable], Floats, Floats | None]


def _wide(table: "pd.DataFrame", layout: Layout, whole: bool) -> _Parts:
    require_columns(table, [*layout.experts, *layout.ignore] if whole else (), "the forecasts")
    spoken_for = *layout.keys, layout.outcome, *layout.ignore
    experts = [name for name in layout.experts or table if name in table and name not in spoken_for]
    for name in () if layout.experts else experts:
        if doubt := _doubt(table, name, layout, whole):
            advice = Option("ignore"), ", give it its part, or list the experts in ", Option("experts")
            raise OptionError(f"column {name!r} {doubt}, so it may not be an expert; name it in ", *advice)
    labels, forecasts = table[layout.keys], _numbers(table[experts])
    outcomes = _numbers(table[layout.outcome]) if layout.outcome in table else None
    if layout.intervals and any(_INTERVAL.fullmatch(str(name)) for name in experts):
        return _by_level(labels, experts, forecasts, outcomes)
    return labels, experts, forecasts, outcomes


def _doubt(table: "pd.DataFrame", name: Hashable, layout: Layout, whole: bool) -> str | None:
    if table[name].isna().all():
        return None
    if not _is_numeric(table[name]):
        return f"does not hold numbers but {_first_text(table[name])}"
    if name in STANDARD_NAMES:
        return "is named like a key or an outcome"
    values = floats(table[name], "the forecasts")
    is_namesake = layout.outcome in table and str(layout.outcome).casefold() in str(name).casefold()
    if whole and is_namesake and (values == _numbers(table[layout.outcome])).mean() > 0.1:
        return "is named like the outcome and often equals it"
    if whole and len(values) > 3 and (steps := np.diff(values))[0] in (0, 1) and (steps == steps[0]).all():
        return "counts the rows" if steps[0] else "is constant"
    return None


def _by_level(labels: "pd.DataFrame", columns: list[Hashable], values: Floats, outcomes: Floats | None) -> _Parts:
    """statsforecast's column "ETS-lo-80" is the 0.1 quantile of the expert ETS."""
    import pandas as pd

    ends = [_INTERVAL.fullmatch(str(name)) for name in columns]
    experts, places = pd.factorize(
        np.array([end[1] if end else name for end, name in zip(ends, columns, strict=True)], object)
    )[::-1]
    halves = [float(end[3]) / (200 if end[2] == "hi" else -200) if end else np.nan for end in ends]
    levels, blocks = np.unique(_levels(pd.Series(halves) + 0.5), return_inverse=True)
    forecasts = np.full((len(levels), len(labels), len(experts)), np.nan)
    forecasts[blocks, :, places] = values.T
    stacked = pd.concat([labels.assign(**{LEVEL: level}) for level in levels])
    return (
        stacked,
        experts.tolist(),
        np.vstack(list(forecasts)),
        None if outcomes is None else np.tile(outcomes, len(levels)),
    )


def _long(table: "pd.DataFrame", layout: Layout, whole: bool) -> _Parts:
    import pandas as pd

    names = set(table[layout.expert].unique())
    for name in [*layout.experts, *layout.ignore] if whole else ():
        if name not in names and name not in table:
            raise ValueError(f"there is no expert or column {name!r}")
    table = table[table[layout.expert].isin([name for name in layout.experts or names if name not in layout.ignore])]
    rounds, (places, experts) = numbered(table[layout.keys]), pd.factorize(table[layout.expert], sort=True)
    count = int(rounds.max(initial=-1)) + 1
    if len(experts) > MAX_EXPERTS or count * len(experts) > MAX_CELLS:
        limits = f"{MAX_EXPERTS:,} experts and {MAX_CELLS:,} entries"
        raise ValueError(f"there are {len(experts):,} experts in {count:,} rounds, above the limits of {limits}")
    values, named = _numbers(table[layout.value]), table[[*layout.keys, layout.expert]]
    forecasts = _one_each(values, rounds * len(experts) + places, count * len(experts), named, "forecasts")
    outcomes = None
    if layout.outcome in table and layout.outcome != layout.value:
        outcomes = _one_each(_numbers(table[layout.outcome]), rounds, count, table[layout.keys], "outcomes")
    first = np.flatnonzero(np.diff(np.maximum.accumulate(rounds), prepend=-1))
    return table[layout.keys].iloc[first], experts.tolist(), forecasts.reshape(count, len(experts)), outcomes


def _one_each(values: Floats, places: Ints, count: int, labels: "pd.DataFrame", what: str) -> Floats:
    """The values at their places. A row may be repeated, but not contradicted."""
    given, placed = ~np.isnan(values), np.full(count, np.nan)
    placed[places[given]] = values[given]
    if (differs := given & (placed[places] != values)).any():
        t = int(differs.argmax())
        both = f"{values[t]:g} and {placed[places[t]]:g}"
        raise OptionError(f"there are two {what} {_place(labels, t)}, {both}; keep one, or ", *_TELL_APART)
    return placed


def _numbers(columns: Any) -> Floats:
    for name, column in (columns.to_frame() if columns.ndim == 1 else columns).items():
        if column.dtype.kind == "O" and any(isinstance(each, str) for each in column.dropna().unique()):
            raise ValueError(f"column {name!r} must hold numbers, not {_first_text(column)}")
    return floats(columns, "the table")


def _first_text(column: "pd.Series") -> str:
    """One stray word makes a file's whole column text, so prefer a cell that spells no number."""
    import pandas as pd

    cells = column.dropna().astype(str)
    row = (~np.isfinite(pd.to_numeric(cells.astype(object), errors="coerce").astype(float))).idxmax()
    return f"{cells[row][:40]!r} in data row {row + 1}"


def _levels(column: "pd.Series") -> Floats:
    import pandas as pd

    levels = floats(
        pd.to_numeric(column.astype(object) if column.dtype.kind == "O" else column, errors="coerce"), "levels"
    )
    if (wrong := ~((levels >= 0) & (levels <= 1)) & column.notna().to_numpy()).any():
        raise ValueError(f"a quantile's level must be a number between 0 and 1, not {column[wrong].tolist()[0]!r}")
    return levels.round(7)  # so that levels stored in single precision are the same levels


def _time_columns(layout: Layout) -> list[Hashable]:
    return [name for name in (layout.made, layout.time) if name is not None]


def _is_numeric(column: "pd.Series") -> bool:
    values = column.cat.categories if hasattr(column, "cat") else column.dropna().infer_objects()
    return values.dtype.kind in "biuf"


def _place(labels: "pd.DataFrame", t: int) -> str:
    return "for " + ", ".join(
        f"{name} {str(column.iloc[t]).removesuffix(' 00:00:00')}" for name, column in labels.items()
    )
