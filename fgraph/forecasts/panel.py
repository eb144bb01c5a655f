"""A wide or long table as rounds: one for each series, horizon, quantile and time."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph._checks import check_limit
from fgraph._errors import Option, OptionError
from fgraph._libraries import pd
from fgraph.forecasts.columns import TELL_APART, first_text, is_numeric, numbered, numbers_in, one_each, place_of
from fgraph.forecasts.layouts import HORIZON, HUB_LOSSES, HUB_TYPES, STANDARD_NAMES, Layout, listing, require_columns
from fgraph.forecasts.losses import Loss, LossFunction, check_values
from fgraph.forecasts.step import MAX_EXPERTS
from fgraph.inputs import MAX_CELLS, common_clock, floats, times
from fgraph.solvers.kernel import Floats, Ints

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
            raise OptionError(f"there are two rows {place}; ", *TELL_APART)
        return panel

    def row(self, t: int) -> str:
        return place_of(self.labels, t)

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
        for name, column in keys.items():
            if hasattr(column, "cat"):  # their order may be that of the rows, which must not matter
                keys[name] = column.cat.reorder_categories(column.cat.categories.sort_values())
        return keys

    @cached_property
    def ranks(self) -> Ints:
        return numbered(self.keys, sort=True)

    @property
    def level_column(self) -> Hashable:
        return LEVEL if self.layout.intervals and LEVEL in self.labels else self.layout.level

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

    @property
    def ranks_horizons(self) -> bool:
        """Whether a row's horizon is its rank among the targets of the rows made with it."""
        return self.layout.made is not None and self.layout.horizon is None and HORIZON not in self.layout.share

    @cached_property
    def tasks(self) -> "pd.DataFrame":
        """Rounds that agree in these columns have one combiner."""
        layout, keys = self.layout, self.keys
        levels = [] if self.level_column is None else [self.level_column]
        tasks = keys[[name for name in (*layout.series, *levels) if name not in layout.share]].copy()
        if self.ranks_horizons:
            issues = keys[layout.time].groupby(numbered(keys.drop(columns=layout.time)))
            tasks[layout.time] = issues.rank(method="dense").astype(int)
        elif layout.horizon is not None and not {layout.horizon, HORIZON} & set(layout.share):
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


_Parts = tuple["pd.DataFrame", list[Hashable], Floats, Floats | None]


def _wide(table: "pd.DataFrame", layout: Layout, whole: bool) -> _Parts:
    require_columns(table, [*layout.experts, *layout.ignore] if whole else (), "the forecasts")
    spoken_for = *layout.keys, layout.outcome, *layout.ignore
    experts = [name for name in layout.experts or table if name in table and name not in spoken_for]
    for name in () if layout.experts else experts:
        if doubt := _doubt(table, name, layout, whole):
            advice = Option("ignore"), ", give it its part, or list the experts in ", Option("experts")
            raise OptionError(f"column {name!r} {doubt}, so it may not be an expert; name it in ", *advice)
    labels, forecasts = table[layout.keys], numbers_in(table[experts])
    outcomes = numbers_in(table[layout.outcome]) if layout.outcome in table else None
    if layout.intervals and any(_INTERVAL.fullmatch(str(name)) for name in experts):
        return _by_level(labels, experts, forecasts, outcomes)
    return labels, experts, forecasts, outcomes


def _doubt(table: "pd.DataFrame", name: Hashable, layout: Layout, whole: bool) -> str | None:
    if table[name].isna().all():
        return None
    if not is_numeric(table[name]):
        return f"does not hold numbers but {first_text(table[name])}"
    if name in STANDARD_NAMES:
        return "is named like a key or an outcome"
    values = floats(table[name], "the forecasts")
    is_namesake = layout.outcome in table and str(layout.outcome).casefold() in str(name).casefold()
    if whole and is_namesake and (values == numbers_in(table[layout.outcome])).mean() > 0.1:
        return "is named like the outcome and often equals it"
    if whole and len(values) > 3 and (steps := np.diff(values))[0] in (0, 1) and (steps == steps[0]).all():
        return "counts the rows" if steps[0] else "is constant"
    return None


def _by_level(labels: "pd.DataFrame", columns: list[Hashable], values: Floats, outcomes: Floats | None) -> _Parts:
    """statsforecast's column "ETS-lo-80" is the 0.1 quantile of the expert ETS."""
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
    names = set(table[layout.expert].unique())
    for name in [*layout.experts, *layout.ignore] if whole else ():
        if name not in names and name not in table:
            raise ValueError(f"there is no expert or column {name!r}")
    table = table[table[layout.expert].isin([name for name in layout.experts or names if name not in layout.ignore])]
    rounds, (places, experts) = numbered(table[layout.keys]), pd.factorize(table[layout.expert], sort=True)
    count = int(rounds.max(initial=-1)) + 1
    check_limit(len(experts), "the number of experts", MAX_EXPERTS)
    check_limit(count * len(experts), "the number of experts times rounds", MAX_CELLS)
    values, named = numbers_in(table[layout.value]), table[[*layout.keys, layout.expert]]
    forecasts = one_each(values, rounds * len(experts) + places, count * len(experts), named, "forecasts")
    outcomes = None
    if layout.outcome in table and layout.outcome != layout.value:
        outcomes = one_each(numbers_in(table[layout.outcome]), rounds, count, table[layout.keys], "outcomes")
    first = np.flatnonzero(np.diff(np.maximum.accumulate(rounds), prepend=-1))
    return table[layout.keys].iloc[first], experts.tolist(), forecasts.reshape(count, len(experts)), outcomes


def _levels(column: "pd.Series") -> Floats:
    levels = floats(
        pd.to_numeric(column.astype(object) if column.dtype.kind == "O" else column, errors="coerce"), "levels"
    )
    if (wrong := ~((levels >= 0) & (levels <= 1)) & column.notna().to_numpy()).any():
        raise ValueError(f"a quantile's level must be a number between 0 and 1, not {column[wrong].tolist()[0]!r}")
    return levels.round(7)  # so that levels stored in single precision are the same levels


def _time_columns(layout: Layout) -> list[Hashable]:
    return [name for name in (layout.made, layout.time) if name is not None]
