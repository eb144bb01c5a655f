"""Other libraries' frames and columns as pandas objects, so that everything after this knows one library."""

from collections.abc import Iterable, Mapping, Sized
from collections.abc import Set as AbstractSet
from typing import Any

import numpy as np

from fgraph._checks import whole_number
from fgraph._libraries import pa, pd


def is_pandas(data: Any) -> bool:
    """Whether `data` is a DataFrame or a Series, without importing pandas."""
    return hasattr(data, "iloc")


def row_labels(data: Any) -> Any:
    """The index of a pandas or xarray object, or the one that an Arrow table stores; otherwise None."""
    if is_pandas(data):
        return data.index
    if _is_xarray(data) or (hasattr(data, "num_rows") and data.schema.pandas_metadata):
        return as_pandas(data).index
    return None


def as_pandas(data: Any) -> Any:
    """A frame or column of polars, Arrow or xarray, or a record array, in pandas. Anything else is returned as it is.

    Integers with nulls stay integers, dates become datetimes, and time zones are kept.
    """
    if isinstance(data, np.ndarray):
        return _records(data) if data.dtype.names else data
    if is_pandas(data):
        return data
    if hasattr(data, "collect_schema") and not hasattr(data, "__len__"):
        raise TypeError("a lazy frame has no rows yet; call its collect() first")
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return _from_arrow(data.to_arrow() if hasattr(data, "to_arrow") else data)
    return data.to_pandas() if _is_xarray(data) else data


def entries(column: Any, name: str, limit: int | None = None) -> list[Any]:
    """The entries of an ordered, non-empty collection, as Python values. A masked entry is None."""
    if isinstance(column, str | bytes | Mapping | AbstractSet) or not isinstance(column, Iterable):
        raise TypeError(f"{name} must be a list, array or Series, not a {type(column).__name__}")
    if len(getattr(column, "shape", (0,))) != 1:
        raise ValueError(f"{name} must have one dimension, and its shape is {column.shape}")  # type: ignore[attr-defined]
    if isinstance(column, Sized):
        whole_number(len(column), f"the length of {name}", 0, limit)
    if isinstance(column, np.ndarray) and column.dtype.kind in "mM":  # tolist would turn some into integers
        values = [None if each is np.ma.masked else each for each in column]
    else:
        to_list = (getattr(column, method, None) for method in ("to_pylist", "to_list", "tolist"))
        values = next(filter(None, to_list), lambda: list(column))()
    if not values:
        raise ValueError(f"{name} is empty")
    return values


def _is_xarray(data: Any) -> bool:
    return hasattr(data, "dims") and getattr(data, "ndim", 0) in (1, 2)


def _is_pandas_type(kind: Any) -> bool:
    return getattr(kind, "extension_name", "").startswith("pandas.")


def _records(array: Any) -> Any:
    return pd.DataFrame({field: array[field] for field in array.dtype.names})


def _from_arrow(data: Any) -> Any:
    is_frame = hasattr(data, "schema") or hasattr(data, "columns")
    arrow = pa.table(data) if is_frame else pa.table([pa.chunked_array(data)], [""])
    for position, field in enumerate(arrow.schema):
        # pandas takes no unsigned codes, which are polars' own.
        if pa.types.is_dictionary(field.type) and pa.types.is_unsigned_integer(field.type.index_type):
            arrow = arrow.set_column(position, field.name, arrow.column(position).cast(field.type.value_type))
    dtypes = {
        column.type: pd.api.types.pandas_dtype(str(column.type).capitalize().replace("Uint", "UInt"))
        for column in arrow.columns
        if pa.types.is_integer(column.type) and column.null_count
    }
    # Given a mapper, Arrow asks it alone about an index, and periods would come back as their ordinals.
    dtypes |= {kind: kind.to_pandas_dtype() for kind in arrow.schema.types if _is_pandas_type(kind)}
    frame = arrow.to_pandas(types_mapper=dtypes.get, date_as_object=False)
    return frame if is_frame else frame.iloc[:, 0]
