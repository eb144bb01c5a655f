"""Which column of a table of forecasts plays which part, as the user or a standard layout says."""

import numbers
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from fgraph._checks import real_number
from fgraph._errors import Option, OptionError
from fgraph._libraries import pd
from fgraph.inputs import as_pandas

STATSFORECAST = ("unique_id", "ds", "cutoff")
HUB = ("output_type", "output_type_id", "value")
HUB_EXPERT, HUB_TIME, HUB_HORIZON = ("model_id", "model"), ("target_end_date", "target_date"), ("horizon",)
HUB_MADE = ("reference_date", "origin_date", "forecast_date")
HUB_OUTCOME = ("outcome", "observation", "observed", "oracle_value")
HUB_LOSSES = {"quantile": "pinball", "median": "absolute", "mean": "squared"}
HUB_TYPES = (*HUB_LOSSES, "pmf", "cdf", "sample")
STANDARD_NAMES = (*STATSFORECAST, "y", *HUB, "model_id", *HUB_TIME, *HUB_HORIZON, *HUB_MADE, *HUB_OUTCOME, "date")
HORIZON = "horizon"


@dataclass(frozen=True)
class Layout:
    """The parts that a table's columns play. docs/forecasts.md explains each; `completed` fills in a standard's."""

    time: Hashable = None
    made: Hashable = None
    series: Any = ()
    horizon: Hashable = None
    level: Hashable = None
    expert: Hashable = None
    value: Hashable = None
    outcome: Hashable = None
    outcome_time: Hashable = None
    experts: Any = ()
    ignore: Any = ()
    share: Any = ()
    lag: Any = 0
    ties_visible: bool | None = None
    output_type: str | None = None
    intervals: bool = False

    def __post_init__(self) -> None:
        for field in ("series", "experts", "ignore", "share"):
            names = () if getattr(self, field) is None else getattr(self, field)
            is_list = isinstance(names, Iterable) and not isinstance(names, str)
            object.__setattr__(self, field, tuple(names) if is_list else (names,))
        object.__setattr__(self, "lag", _checked_lag(self.lag))

    @property
    def keys(self) -> list[Hashable]:
        """The columns that together name a round."""
        roles = self.made, self.horizon, self.time, self.level
        return [*self.series, *(name for name in roles if name is not None)]

    def frame(self, data: Any, name: str) -> "pd.DataFrame":
        """`data` with a named index as columns, and with columns spelled as here, whatever their case and spacing."""
        table = as_pandas(data)
        table = table.to_frame() if isinstance(table, pd.Series) else table
        if not isinstance(table, pd.DataFrame):
            raise TypeError(f"{name} must be a table with named columns, not {type(data).__name__}")
        levels = [level for level in table.index.names if level is not None and level not in table]
        table = (table.reset_index(levels) if levels else table).reset_index(drop=True)
        own = *self.keys, self.expert, self.value, self.outcome, self.outcome_time, *self.experts, *self.ignore
        spellings = {_folded(each): each for each in (*STANDARD_NAMES, *own) if each is not None}
        table.columns = pd.Index([each if each in own else spellings.get(_folded(each), each) for each in table])
        if not table.columns.is_unique:
            raise ValueError(f"{name} has two columns named {table.columns[table.columns.duplicated()][0]!r}")
        return table

    def completed(self, table: "pd.DataFrame", outcomes: "pd.DataFrame | None") -> "Layout":
        """This layout, with what it leaves open taken from the standard that the table follows, and checked."""
        standard: dict[str, Any] = {}
        if set(HUB) <= set(table):
            standard = self._hub(table, outcomes)
        elif set(STATSFORECAST) <= set(table):
            # The cutoff is the last time in the training data, so its outcome is known.
            standard = {
                "series": ("unique_id",),
                "time": "ds",
                "made": "cutoff",
                "outcome": "y",
                "ties_visible": True,
            }
            standard |= {"intervals": self.expert is None and self.level is None}
        blank = Layout()
        layout = replace(self, **{k: v for k, v in standard.items() if getattr(self, k) == getattr(blank, k)})
        layout._check(table)
        return layout

    def _hub(self, table: "pd.DataFrame", outcomes: "pd.DataFrame | None") -> dict[str, Any]:
        """In a hub's table, every column that has no other part tells series apart."""
        found = {"expert": HUB_EXPERT, "made": HUB_MADE, "time": HUB_TIME, "horizon": HUB_HORIZON}
        roles: dict[str, Any] = {role: getattr(self, role) or _first(names, table) for role, names in found.items()}
        if outcomes is None:
            roles["outcome"] = self.outcome or _first(HUB_OUTCOME, table)
        else:
            roles["outcome"] = _first((*HUB_OUTCOME, "value"), outcomes)
        if outcomes is not None and self.outcome is None and roles["outcome"] is None:
            raise OptionError("give ", Option("outcome"), f", the column of what happened; {listing(outcomes)}")
        if roles["made"] is None:
            raise OptionError("give ", Option("made"), f", the column of when each forecast was made; {listing(table)}")
        kind = self.output_type or _first(HUB_LOSSES, set(table["output_type"].unique()))
        if kind not in HUB_LOSSES:
            raise ValueError(f"only a hub's {', '.join(HUB_LOSSES)} forecasts can be combined; see its output_type")
        series = tuple(name for name in table if name not in (*HUB, *roles.values(), *self.ignore))
        level = "output_type_id" if kind == "quantile" else None
        return roles | {"value": "value", "series": series, "output_type": kind, "level": level}

    def _check(self, table: "pd.DataFrame") -> None:
        meanings = {"time": "the time that each row forecasts", "outcome": "what happened"}
        if self.expert is not None or self.value is not None:
            meanings |= {"expert": "the experts' names", "value": "their forecasts"}
        if self.horizon is not None:
            meanings["made"] = "when each forecast was made"
        for role, meaning in meanings.items():
            if getattr(self, role) is None:
                raise OptionError("give ", Option(role), f", the column of {meaning}; {listing(table)}")
        parts = [name for name in (*self.keys, self.expert, self.value, *self.experts) if name is not None]
        if len(set(parts)) < len(parts) or self.outcome in (*self.keys, *self.experts):
            raise ValueError("a column is given two parts; each can play only one")
        if unknown := [name for name in self.share if name not in (*self.series, self.horizon, HORIZON)]:
            raise OptionError(Option("share"), f" takes the series' columns and {HORIZON!r}, not {unknown[0]!r}")


def require_columns(table: "pd.DataFrame", names: Iterable[Hashable], what: str) -> None:
    for name in names:
        if name is not None and name not in table:
            raise ValueError(f"{what} have no column {name!r}; {listing(table)}")


def listing(table: "pd.DataFrame") -> str:
    return f"the columns are {', '.join(map(repr, table.columns[:12]))}{', ...' * (table.shape[1] > 12)}"


def _first(names: Iterable[Any], among: Any) -> Any:
    return next((name for name in names if name in among), None)


def _folded(name: Hashable) -> Hashable:
    return "_".join(name.casefold().split()) if isinstance(name, str) else name


def _checked_lag(lag: Any) -> Any:
    """A number, or a duration as text."""
    if isinstance(lag, numbers.Real) and not hasattr(lag, "astype"):
        return int(number) if (number := real_number(lag, "lag")).is_integer() else number
    if getattr(getattr(lag, "dtype", None), "kind", "m") != "m":
        return _checked_lag(lag.item())
    if isinstance(lag, str) and re.search(r"(?i)\d\s*(m|mo|months?|y|years?)\s*$", lag):  # pandas' "1m" is a minute
        raise OptionError(Option("lag"), f" is {lag!r}; write minutes as '5min', and months or years in days")
    try:
        duration = pd.Timedelta(lag)
    except (TypeError, ValueError):
        duration = pd.NaT
    # pandas would read "4" as nanoseconds.
    if not duration >= pd.Timedelta(0) or (isinstance(lag, str) and lag.strip().isdigit()):
        raise OptionError(Option("lag"), f" must be a number or a duration such as '4 days', at least 0, not {lag!r}")
    return str(duration) if duration else 0
