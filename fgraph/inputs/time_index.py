"""The order in time of a frame's rows, as far as its index shows one."""

import re
import warnings
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np

from fgraph._libraries import pd
from fgraph.inputs.times import times
from fgraph.solvers.kernel import Ints

_TIME_OBJECTS = ("datetime", "datetime64", "date", "timedelta", "timedelta64", "period")  # as pandas infers them
_PATTERNS = {
    "part of year": re.compile(r"^\s*(\d{4})[- ]?[WQMwqm](\d\d?)\s*$"),  # a week, quarter or month, as in 2024-W07
    "year last": re.compile(r"^\s*[WQwq](\d\d?)[- /](\d{4})\s*$"),
    "duration": re.compile(r"\d+ days?\b"),
    "ISO8601": re.compile(r"\s*\d{4}[-/]\d\d?\b"),
}
# What pandas does not guess: years of two digits, months alone, and some clocks of twelve hours.
_DAYS = ("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%y/%m/%d", "%d-%b-%y", "%d %b %y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_UNGUESSED = ("%b %Y", "%B %Y", "%b-%Y", "%m/%Y", *(day + clock for day in _DAYS for clock in _CLOCKS))
# A time of day comes round again, Mar-24 may be a day, and 1.2.24 a version.
_DOUBTFUL = ("%H:%M", "%H:%M:%S", "%b-%y", "%d.%m.%y")


def holds_times(level: Any) -> bool:
    """Whether a flat pandas index holds dates, periods or durations, as such or as text."""
    level = _plain(level)
    return level.dtype.kind in "mM" or level.inferred_type in _TIME_OBJECTS or bool(_formats(level))


def time_ranks(index: Any) -> list[Ints]:
    """For each level of a pandas index that holds times, each row's rank in time. A row without a time has rank -1."""
    if index.nlevels == 1 and index.dtype == object and all(type(label) is tuple for label in index):
        index = pd.MultiIndex.from_tuples(index)
    ranks, levels = [], list(map(index.get_level_values, range(index.nlevels)))
    for level in map(_plain, levels):
        if holds_times(level):
            readings = [_ranks(_parsed(level, each)) for each in _formats(level)] or [_ranks(level)]
            # Where the day and the month could be either way round, the rows get the benefit of the doubt.
            ranks.append(min(readings, key=lambda rank: ((rank < 0).sum(), (np.diff(rank) <= 0).sum())))
        elif _are_compact_dates(level):
            ranks.append(_ranks(level.astype("int64")))
        elif _is_named_number(level) and _counts_down(level):
            ranks.append(_ranks(level))
        else:
            doubtful = (_parsed(level.astype(str), each) for each in _fitting(_first_text(level), _DOUBTFUL))
            ranks += map(_ranks, filter(_counts_down, doubtful))
    if len(levels) > 1 and all(map(_is_named_number, levels)) and _counts_down(index):  # such as a year and a month
        ranks.append(len(index) - np.cumsum(~index.duplicated()))
    return ranks


def _is_named_number(level: Any) -> bool:
    """Row numbers have no name."""
    return level.name is not None and level.dtype.kind in "iuf"


def _counts_down(level: Any) -> bool:
    """Labels that need not be times are taken for them only if they never rise, as years newest first."""
    return level.is_monotonic_decreasing and level.nunique() > 2


def _are_compact_dates(level: Any) -> bool:
    """Whether every label is a day like 20240131."""
    if not re.fullmatch(r"(19|20)\d{6}", str(next(iter(level[:1]), ""))):
        return False
    return bool(_parsed(level.unique().astype(str), "%Y%m%d").notna().all())


def _plain(level: Any) -> Any:
    if hasattr(level, "categories"):
        level = level.categories.take(level.codes).where(level.notna()) if len(level.categories) else level.categories
    return getattr(level, "left", level)


def _first_text(level: Any) -> str:
    if level.inferred_type == "time":
        return str(level[0])
    return next((label for label in level[:100] if isinstance(label, str)), "") if level.dtype.kind in "OU" else ""


def _formats(level: Any) -> list[str]:
    """The formats in which the first label is text for a date."""
    from pandas.tseries.api import guess_datetime_format

    first = _first_text(level)
    for name, pattern in _PATTERNS.items():
        if pattern.match(first):
            return [name]
    if first.isdigit() or not re.search(r"\d\d", first):
        return []
    with warnings.catch_warnings(action="ignore"):  # that the day did not come where it was asked for
        guesses = [guess_datetime_format(first, dayfirst) for dayfirst in (False, True)]
    return list(dict.fromkeys([guess for guess in guesses if guess and "%Y" in guess] + _fitting(first, _UNGUESSED)))


def _fitting(text: str, formats: tuple[str, ...]) -> list[str]:
    found = []
    for form in formats:
        with suppress(ValueError):
            datetime.strptime(text, form)
            found.append(form)
    return found


def _parsed(level: Any, form: str) -> Any:
    if form in ("part of year", "year last"):
        numbers = level.str.extract(_PATTERNS[form]).to_numpy(float, na_value=np.nan)
        return numbers @ ([1, 100] if form == "year last" else [100, 1])
    if form == "duration":
        return pd.to_timedelta(level, errors="coerce")
    return pd.to_datetime(level, format=form, utc=True, errors="coerce")


def _ranks(level: Any) -> Ints:
    moments, rank = times(level, "the index"), np.full(len(level), -1)
    rank[~moments.missing] = np.unique(moments.values[~moments.missing], return_inverse=True)[1]
    return rank
