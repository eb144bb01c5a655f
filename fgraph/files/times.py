"""Cells as points in time and as durations, in their common spellings."""

from contextlib import suppress

import pandas as pd
import pyarrow as pa

from fgraph._errors import Option
from fgraph.files.cells import TEXT, Cells, as_text, is_number, numbers, replaced

DATE_ORDERS = {"dmy": ("%d-%m-%Y", "%d-%m-%y"), "mdy": ("%m-%d-%Y", "%m-%d-%y"), "ymd": ("%y-%m-%d",)}
_ANY_ORDER = ("%Y-%m-%d", "%Y-%m", "%Y%m%d", "%Y-%b-%d", "%d-%b-%Y", "%b-%d-%Y", "%d-%b-%y", "%b-%d-%y")

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_DAY, _YEAR = r"[0-9]{1,2}(?:st|nd|rd|th|\.)?", "(?:[0-9]{4}|[0-9]{2})"
_NAMED = f"(?:{_DAY}[- /]{_MONTH}|{_MONTH} {_DAY}),?[- /]{_YEAR}|[0-9]{{4}}[- /]{_MONTH}[- /]{_DAY}"
_DIGITS = f"[0-9]{{4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}}|[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.]{_YEAR}"
_WEEKDAY = "(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_DATE = f"{_WEEKDAY}({_DIGITS}|[0-9]{{4}}-[0-9]{{2}}|[0-9]{{8}}|{_NAMED})"
_JOINT = "(?:[T:]|,? +(?:at )?)"  # web servers' logs have the colon
_CLOCK = _JOINT + "[0-9]{1,2}(?::?[0-9]{2}){0,2}(?:[.,][0-9]+)?(?:[ \u202f]?[AaPp][Mm])?"
_ZONE = r" ?(?:Z|UTC|GMT|(?:UTC|GMT)?[-+][0-9]{2}(?::?[0-9]{2})?)"
DATE_PATTERN = f"{_DATE}(?:{_CLOCK}(?:{_ZONE})?)?"
# pandas reads the month in P1M as a minute, and PT1.5H as five hours and a second.
_ISO_DURATION = r"P(?:\d+[WD])*(?:T(?:\d+[HM])*(?:\d+(?:\.\d+)?S)?)?"
_DURATION = rf"0|(?:\d+(?:-| days?,? ))?\d+:\d\d:\d\d(?:\.\d+)?|(?:\d+(?:\.\d+)? ?[a-zD]+ ?)+|{_ISO_DURATION}"


def is_date(cells: Cells) -> pd.Series:
    """Which cells hold a date. pandas accepts more, but fills the gaps with today or ignores a zone."""
    if cells.is_text:
        return cells.matches(DATE_PATTERN) & ~cells.matches("[0-9]+")
    return cells.values.notna() & (cells.values.dtype.kind == "M")


def times(cells: Cells, *advice: object) -> pd.Series:
    """Numbers, datetimes or stored durations, whichever most cells are. Datetimes with offsets come back in UTC."""
    if cells.values.dtype.kind in "mM":
        cells.refuse(cells.missing(), "is no time")
        return cells.values
    top = cells._replace(values=cells.values.head(100))
    if not cells.is_text or top.values.empty or is_date(top).sum() < is_number(top).sum():
        return numbers(cells, *advice)
    if top.matches(r"\d{4}-\d\d-\d\d.*").all():
        with suppress(pa.ArrowInvalid):  # strict ISO 8601, which Arrow reads many times faster
            kind = pa.timestamp("us", "UTC" if top.matches(f"{_DATE}{_CLOCK}{_ZONE}").any() else None)
            return pa.array(cells.values).cast(kind).to_pandas().set_axis(cells.values.index)
    cells.refuse(~is_date(cells), "is not a date like 2024-01-31 17:30, with an optional offset like +01:00", *advice)
    zoned = cells.matches(f"{_DATE}{_CLOCK}{_ZONE}")
    cells.refuse(~zoned & zoned.any(), "has no time zone, but other times have one")
    clocks = cells._replace(values=replaced(cells.values, {f"^{_DATE}(?:{_JOINT}|$)": "", r"(?:UTC|GMT)([-+])": r"\1"}))
    shift = clocks.matches(r"(?i:(?:0\d.*|1[01].*|\d(?:\D.*)?)pm.*)").astype(int) - clocks.matches("(?i:12.*am.*)")
    edits = {"[ \u202f]?(?i:[ap]m)": "", " ?(?:UTC|GMT)": "Z", ",": ".", "^$": "0", r"^(\d\d?)$": r"\1:00"}
    text = (_days(cells) + " " + replaced(clocks.values, edits)).astype(object)
    values = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce") + shift * pd.Timedelta(hours=12)
    cells.refuse(values.isna(), "is not a valid date and time", *advice)
    return values if zoned.any() else values.dt.tz_localize(None)


def _days(cells: Cells) -> pd.Series:
    """Each cell's day as 2024-01-31, all under one order of day and month. A year of two digits is 1969 to 2068."""
    codes, distinct = pd.factorize(replaced(cells.values, {f"^{_DATE}(?:[T:, ].*)?$": r"\1"}))
    edits = {r"(?<=\d)(st|nd|rd|th)": "", r"(?<=[A-Za-z]{3})[A-Za-z]+": "", r"[-/., ]+": "-"}
    text, given, readings = replaced(pd.Series(distinct, dtype=object), edits), cells.layout.get("date_order"), {}
    for order in [given] if given else DATE_ORDERS:
        tries = (pd.to_datetime(text, format=each, errors="coerce") for each in _ANY_ORDER + DATE_ORDERS[order])
        days = pd.concat([each.dropna().dt.strftime("%Y-%m-%d").astype(TEXT) for each in tries])
        readings[order] = days[~days.index.duplicated()].reindex(codes, fill_value="").set_axis(cells.values.index)
    order = min(readings, key=lambda order: readings[order].eq("").sum())
    for rival, reading in readings.items():
        if reading.ne("").all():
            doubt = "begin or end with the year" if rival == "ymd" else "be day-first or month-first"
            advice = Option("date_order"), f" to {order!r} or {rival!r}"
            cells.refuse(reading != readings[order], f"could {doubt}; set ", *advice)
    return readings[order]


def durations(cells: Cells, *advice: object) -> pd.Series:
    """Plain numbers, or lengths of time such as 2m 4s, 1:30:00, 2-01:30:00 (with days) and PT5M."""
    if cells.values.dtype.kind == "m" or is_number(cells).all():
        return times(cells)
    cells = cells._replace(values=as_text(cells.values))
    text = replaced(cells.values.where(cells.matches(_DURATION)), {r"^(\d+)-|(\d) ?d\b": r"\1\2 days "})
    values = pd.to_timedelta(text.astype(object), errors="coerce")
    cells.refuse(values.isna(), "is not a duration like 90s, 2h 30m or 1:30:00", *advice)
    return values
