"""The order in time of a frame's rows, as far as its index shows one."""

import re
import warnings
from typing import Any

import numpy as np

from fgraph.inputs.times import times
from fgraph.solvers.kernel import Ints

_TIME_OBJECTS = ("datetime", "datetime64", "date", "timedelta", "timedelta64", "period")  # as pandas infers them
_ISO_DATE = re.compile(r"\s*\d{4}[-/]\d\d?\b")
_PART_OF_YEAR = re.compile(r"^\s*(\d{4})[- ]?[WQMwqm](\d\d?)\s*$")  # a week, quarter or month, as in 2024-W07


def holds_times(level: Any) -> bool:
    """Whether a flat pandas index holds dates, periods or durations, as such or as text."""
    level = _plain(level)
    return level.dtype.kind in "mM" or level.inferred_type in _TIME_OBJECTS or bool(_formats(level))


def time_ranks(index: Any) -> list[Ints]:
    """For each level of a pandas index that holds times, each row's rank in time. A row without a time has rank -1."""
    import pandas as pd

    if index.nlevels == 1 and index.dtype == object and all(type(label) is tuple for label in index):
        index = pd.MultiIndex.from_tuples(index)
    ranks = []
    levels = map(index.get_level_values, range(index.nlevels))
    for level in (_plain(each) for each in levels if holds_times(each) or _counts_down(each)):
        readings = [_ranks(_parsed(level, each)) for each in _formats(level)] or [_ranks(level)]
        # Where the day and the month could be either way round, the rows get the benefit of the doubt.
        ranks.append(min(readings, key=lambda rank: ((rank < 0).sum(), (np.diff(rank) <= 0).sum())))
    return ranks


def _counts_down(level: Any) -> bool:
    """Numbers are times only if they have a name and never rise, as years newest first. Row numbers have no name."""
    return (
        level.name is not None and level.dtype.kind in "iuf" and level.is_monotonic_decreasing and level.nunique() > 2
    )


def _plain(level: Any) -> Any:
    if hasattr(level, "categories"):
        level = level.categories.take(level.codes).where(level.notna()) if len(level.categories) else level.categories
    return getattr(level, "left", level)


def _formats(level: Any) -> list[str]:
    """The formats in which the first label is text for a date."""
    from pandas.tseries.api import guess_datetime_format

    first = next((label for label in level[:100] if isinstance(label, str)), "") if level.dtype.kind in "OU" else ""
    if _PART_OF_YEAR.match(first):
        return ["part of year"]
    if _ISO_DATE.match(first):
        return ["ISO8601"]
    if first.isdigit():
        return []
    with warnings.catch_warnings(action="ignore"):  # that the day did not come where it was asked for
        guesses = [guess_datetime_format(first, dayfirst) for dayfirst in (False, True)]
    return [guess for guess in dict.fromkeys(guesses) if guess and "%Y" in guess]


def _parsed(level: Any, form: str) -> Any:
    import pandas as pd

    if form == "part of year":
        year, part = level.str.extract(_PART_OF_YEAR).to_numpy(float, na_value=np.nan).T
        return 100 * year + part
    return pd.to_datetime(level, format=form, utc=True, errors="coerce")


def _ranks(level: Any) -> Ints:
    moments, rank = times(level, "the index"), np.full(len(level), -1)
    rank[~moments.missing] = np.unique(moments.values[~moments.missing], return_inverse=True)[1]
    return rank
