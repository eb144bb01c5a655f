"""Ids, labels and pandas indexes, each as a tag with text or named parts. What is written comes back equal."""

import datetime as dt
import decimal
import fractions
import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from fgraph._libraries import pd

# The type, and the conversions to text and back.
TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    "date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "fraction": (fractions.Fraction, str, fractions.Fraction),
}
Parts = tuple[str, dict[str, Any]]


def parts_of(value: Any) -> Parts | None:
    """None where text will do, or nothing."""
    if type(value) is dt.timedelta:
        return "duration", {"days": value.days, "seconds": value.seconds, "microseconds": value.microseconds}
    parts = _pandas_parts(value) if type(value).__module__.startswith("pandas") else _local_parts(value)
    if isinstance(value, dt.datetime) and value.tzinfo is not None:
        back = BUILDERS[parts[0]](**parts[1]) if parts else dt.datetime.fromisoformat(value.isoformat())
        if back not in {value}:  # PEP 495: in a repeated or skipped hour, a time equals only times of its own zone
            raise ValueError(
                f"{value!r} would not come back equal: the clocks change in that hour, and its zone has no name to "
                "store; use UTC or zoneinfo.ZoneInfo for ids and labels"
            )
    return parts


def _local_parts(value: Any) -> Parts | None:
    """pytz needs no more than text, since it gives each time a fixed offset."""
    if type(value) is dt.datetime and not hasattr(value.tzinfo, "localize") and (zone := _zone_name(value.tzinfo)):
        return "local_time", {"clock": value.replace(tzinfo=None), "fold": value.fold, "zone": zone}
    return None


def _pandas_parts(value: Any) -> Parts | None:
    if value is pd.NaT or value is pd.NA:
        return "missing", {"is_time": value is pd.NaT}
    if isinstance(value, pd.Timestamp):
        return "instant", {"ticks": value.asm8.view("i8"), "unit": value.unit, "zone": _pandas_zone(value.tz)}
    if isinstance(value, pd.Timedelta):
        return "elapsed", {"ticks": value.asm8.view("i8"), "unit": value.unit}
    if isinstance(value, pd.Period):
        return "period", {"ordinal": value.ordinal, "freq": value.freqstr}
    if isinstance(value, pd.Interval):
        return "interval", {"left": value.left, "right": value.right, "closed": value.closed}
    if isinstance(value, pd.MultiIndex):
        return "levels", {"levels": [value.get_level_values(level) for level in range(value.nlevels)]}
    if isinstance(value, pd.DatetimeIndex) and value.tz is not None:
        return "zoned", {"utc": value.tz_convert(None), "zone": _pandas_zone(value.tz)}
    if isinstance(value, pd.Index) and (value.dtype == object or (value.dtype.kind == "O" and value.hasnans)):
        return "objects", {"labels": value.tolist(), "name": value.name}
    if isinstance(value, pd.Index):
        labels = value.to_numpy() if isinstance(value.dtype, np.dtype) else value.tolist()
        return "index", {"labels": labels, "name": value.name}
    return None


def _zone_name(zone: Any) -> str | None:
    """The IANA name, after "dateutil/" for that library's zones, which show it only in the path of their file."""
    in_path = re.fullmatch(r"tzfile\('(?:.*zoneinfo/)?(\w[\w/+-]*)'\)", str(zone))
    return f"dateutil/{in_path[1]}" if in_path else getattr(zone, "key", None) or getattr(zone, "zone", None)


def _pandas_zone(zone: dt.tzinfo | None) -> str | None:
    if zone is None:
        return None
    if str(zone) == "tzlocal()":
        return str(zone)
    return _zone_name(zone) or str(dt.timezone(zone.utcoffset(None) or dt.timedelta()))


def _local_time(clock: dt.datetime, fold: int, zone: str) -> dt.datetime:
    from dateutil import tz

    key = zone.removeprefix("dateutil/")
    return clock.replace(fold=fold, tzinfo=(key != zone and tz.gettz(key)) or ZoneInfo(key))


def _zoned(utc: Any, zone: str | None) -> Any:
    """Version 1 wrote str(zone), which pandas often cannot read. The instants are right in UTC too."""
    if zone is None:
        return utc
    with suppress(KeyError, ValueError):
        return utc.tz_localize("UTC").tz_convert((_zone_name(zone) or zone).removeprefix("dateutil/"))
    return utc.tz_localize("UTC")


BUILDERS: dict[str, Callable[..., Any]] = {
    "duration": dt.timedelta,
    "local_time": _local_time,
    "missing": lambda is_time: pd.NaT if is_time else pd.NA,
    "instant": lambda ticks, unit, zone: _zoned(pd.Timestamp(np.datetime64(int(ticks), unit)), zone),
    "timestamp": lambda index: index[0],  # version 1's form of an instant
    "elapsed": lambda ticks, unit: pd.Timedelta(np.timedelta64(ticks, unit)),
    "period": lambda ordinal, freq: pd.Period(ordinal=ordinal, freq=freq),
    "interval": lambda left, right, closed: pd.Interval(left, right, closed),
    "levels": lambda levels: pd.MultiIndex.from_arrays(levels),
    "zoned": _zoned,
    "objects": lambda labels, name: pd.Index(labels, object, name=name, tupleize_cols=False),
    "index": lambda labels, name: pd.Index(labels, name=name, tupleize_cols=False),
}
