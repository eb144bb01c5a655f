"""Columns of times, kept exact: integers are never rounded through floats, and zoned datetimes become UTC."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fgraph._libraries import pd
from fgraph.inputs.frames import as_pandas, is_pandas
from fgraph.solvers.kernel import Bools

_EXACT_FLOATS = 2**53


class Times(NamedTuple):
    """`values` is a numpy vector, meaningless where `missing`. Two columns can be compared if their `kind` is equal."""

    values: Any
    missing: Bools
    kind: str


def times(column: Any, name: str) -> Times:
    """Numbers, datetimes, dates, periods, durations or ISO 8601 text; None, NaN, NaT, a null or a mask is missing.

    >>> times([2**60 + 1, None], "end")
    Times(values=array([1152921504606846977,                   0]), missing=array([False,  True]), kind='numbers')
    """
    if isinstance(column, str | Mapping | set | frozenset) or not hasattr(column, "__len__"):
        raise TypeError(f"{name} must be a column of times, not {type(column).__name__}")
    column = as_pandas(column)
    if getattr(column, "ndim", 1) != 1:
        raise ValueError(f"{name} must be one column, and its shape is {column.shape}")
    hidden = np.ma.getmaskarray(column) if isinstance(column, np.ma.MaskedArray) else False
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iufmM":
        values = np.asarray(column.values if is_pandas(column) else column)
        kind = {"M": "datetimes without a time zone", "m": "durations"}.get(dtype.kind, "numbers")
        return Times(values, np.isnan(values) | hidden, kind)
    return _boxed_times(column if hidden is False else column.tolist(), name)


def common_clock(columns: Mapping[str, Times]) -> list[Any]:
    """The named columns' values in one numeric type that holds them all exactly, with 0 where one is missing."""
    known = {name: column for name, column in columns.items() if not column.missing.all()}
    if len({column.kind for column in known.values()}) > 1:
        held = " and ".join(f"{name} holds {column.kind}" for name, column in known.items())
        raise ValueError(f"{held}, which cannot be compared")
    present = {name: column.values[~column.missing] for name, column in known.items()}
    common = np.result_type(*present.values()) if present else np.dtype(np.int64)
    if common.kind == "f" and any(each.dtype.kind != "f" and _is_large(each) for each in present.values()):
        common = np.dtype(object)  # Python compares an integer with a float exactly
    clocks = {name: np.zeros(len(column.values), common) for name, column in columns.items()}
    for name, values in present.items():
        try:
            converted = values.astype(common, copy=False)
            fits = common.kind not in "mM" or converted is values or (converted.astype(values.dtype) == values).all()
        except OverflowError:
            fits = False
        if not fits:
            raise ValueError(f"some times lie outside the range of {common}; give all columns in one unit")
        clocks[name][~columns[name].missing] = converted
    return [clock.view(np.int64) if common.kind in "mM" else clock for clock in clocks.values()]


def _is_large(values: Any) -> bool:
    return bool(((values > _EXACT_FLOATS) | (values < -_EXACT_FLOATS)).any())


def _boxed_times(column: Any, name: str) -> Times:
    """Times in a list or a pandas array: with None, time zones, text or Python objects."""
    if not hasattr(column, "dtype"):
        column = pd.Series([None if each is np.ma.masked else each for each in column], dtype=object)
    series = pd.Series(column)
    missing = series.isna().to_numpy()
    present = series[~missing]
    if isinstance(present.dtype, pd.CategoricalDtype):
        present = present.astype(present.dtype.categories.dtype)
    content = pd.api.types.infer_dtype(present)
    if missing.all():
        kind, values = "numbers", np.zeros(0)
    elif content in ("integer", "floating", "mixed-integer-float", "decimal"):
        kind, values = "numbers", _exact_numbers(present, content)
    elif content in ("timedelta", "timedelta64"):
        kind, values = "durations", pd.TimedeltaIndex(pd.to_timedelta(present)).to_numpy()
    elif content == "period":
        periods = pd.PeriodIndex(present)
        kind, values = f"periods of {periods.freqstr}", periods.asi8
    elif content in ("datetime", "datetime64", "date", "string"):
        kind, values = _datetimes(present, name)
    else:
        raise TypeError(f"{name} must hold numbers or datetimes, not {content} values")
    full = np.zeros(len(series), values.dtype)
    full[~missing] = values
    return Times(full, missing, kind)


def _exact_numbers(present: Any, content: str) -> Any:
    if hasattr(present.dtype, "numpy_dtype") and content != "decimal":
        return present.to_numpy(present.dtype.numpy_dtype)
    boxed = present.to_numpy(object)
    plain = np.array(boxed.tolist())
    if plain.dtype.kind in "iu" or content == "floating":
        return plain
    if plain.dtype.kind == "f" and not (abs(plain[np.isfinite(plain)]) >= _EXACT_FLOATS).any():
        return plain
    return np.array([each.item() if isinstance(each, np.generic) else each for each in boxed], object)


def _datetimes(present: Any, name: str) -> tuple[str, Any]:
    moments = pd.to_datetime(present, utc=True, format="ISO8601", errors="coerce")
    if moments.isna().any():
        value = present[moments.isna().to_numpy()].iloc[0]
        raise ValueError(f"{name} holds {value!r}, which is not an ISO 8601 time; convert it to a datetime")
    sample = present.iloc[:1] if present.dtype.kind == "M" else present.unique()
    zoned = {pd.Timestamp(each).tzinfo is not None for each in sample}
    if len(zoned) > 1:
        raise ValueError(f"{name} mixes datetimes with and without a time zone")
    kind = f"datetimes {'with' if zoned.pop() else 'without'} a time zone"
    return kind, pd.DatetimeIndex(moments).tz_localize(None).to_numpy()
