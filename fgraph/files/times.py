"""Text cells as points in time: numbers, or dates in their common spellings."""

from dataclasses import replace

import pandas as pd

from fgraph.files.columns import Cells, is_number, numbers

DATE_ORDERS = ("dmy", "mdy", "ymd")

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_DAY = r"[0-9]{1,2}(?:st|nd|rd|th|\.)?"
_YEAR_FIRST = r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{4}-[0-9]{2}|[0-9]{8}"
_ANY_ORDER = r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})"
_NAMED = f"(?:[A-Za-z]{{3,9}},? )?(?:{_DAY}[- /]{_MONTH}|{_MONTH} {_DAY}),?[- /](?:[0-9]{{4}}|[0-9]{{2}})"
_CLOCK = r"(?:T|,? +)[0-9]{1,2}(?::?[0-9]{2}){0,2}(?:[.,][0-9]+)?(?: ?[AaPp][Mm])?"
_ZONE = r" ?(?:Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?)"
_DATE = f"(?:{_YEAR_FIRST}|{_ANY_ORDER}|{_NAMED})"
DATE_PATTERN = f"{_DATE}(?:{_CLOCK}(?:{_ZONE})?)?"


def is_date(cells: Cells) -> pd.Series:
    """Which cells spell out a date. pandas accepts more, but fills the gaps with today or ignores a zone."""
    return cells.matches(DATE_PATTERN) & ~cells.matches("[0-9]+")


def times(cells: Cells, date_order: str | None, decimal: str | None) -> pd.Series:
    """Numbers or datetimes, whichever most of the cells are. Datetimes with offsets come back in UTC."""
    numeric = is_number(cells)
    dated = ~numeric if numeric.all() else is_date(cells)
    if numeric.all() or numeric.sum() > dated.sum():
        return numbers(cells, decimal)
    cells.refuse(~dated, "is not a date like 2024-01-31 17:30, with an optional offset like +01:00")
    zoned = cells.matches(f"{_DATE}{_CLOCK}{_ZONE}")
    if zoned.any():
        cells.refuse(~zoned, "has no time zone, but other times have one")
    text = _year_first(cells, date_order)
    values = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    unread = values.isna()
    if unread.any():
        # Month names and 12-hour clocks need the slow parser, which would also swap an impossible month.
        spelled = replace(cells, text=text)
        slow = unread & ~spelled.matches(r"[0-9]{4}[-/.](?:1[3-9]|[2-9][0-9]).*")
        parsed = pd.to_datetime(text[slow], format="mixed", utc=True, errors="coerce")
        values = pd.concat([values[~slow], parsed]).sort_index()
        cells.refuse(values.isna(), "is not a valid date and time")
    return values if zoned.any() else values.dt.tz_localize(None)


def _year_first(cells: Cells, date_order: str | None) -> pd.Series:
    """The text, with dates like 31/01/2024 rewritten as 2024-01-31."""
    unordered = cells.where(cells.matches(f"{_ANY_ORDER}(?:[T, ].*)?"))
    if unordered.text.empty:
        return cells.text
    days = unordered.text.str.replace("[T, ].*", "", regex=True)
    codes, distinct = pd.factorize(days)
    parts = pd.Series(distinct).str.extract(_ANY_ORDER)
    readings = {order: _days(parts, order) for order in ([date_order] if date_order else DATE_ORDERS)}
    order = max(readings, key=lambda order: readings[order].notna().to_numpy()[codes].sum())

    def per_cell(values: pd.Series) -> pd.Series:
        return values.take(codes).set_axis(days.index)

    best = readings[order]
    unordered.refuse(per_cell(best.isna()), f"is not a valid date with date_order {order!r}")
    for rival, reading in readings.items():
        if reading.notna().all():
            problem = f"could be day-first or month-first; set date_order to {order!r} or {rival!r}"
            if rival == "ymd":
                problem = f"could begin or end with the year; set date_order to {order!r} or 'ymd'"
            unordered.refuse(per_cell(reading != best), problem)
    clocks = unordered.text.str.replace("^[^T, ]*,?", "", regex=True)
    rewritten = per_cell(best.dt.strftime("%Y-%m-%d")).astype(clocks.dtype) + clocks
    return pd.concat([cells.text.drop(days.index), rewritten]).sort_index()


def _days(parts: pd.DataFrame, order: str) -> pd.Series:
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    joined = year + "-" + month + "-" + day
    long, short = (pd.to_datetime(joined, format=f"%{code}-%m-%d", errors="coerce") for code in "Yy")
    return long.where(year.str.len() == 4, short)
