"""Users' numbers as float arrays, with the names of their rows and columns."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fgraph._checks import check_limit
from fgraph._libraries import pd
from fgraph.inputs.frames import as_pandas, is_pandas, row_labels
from fgraph.solvers.kernel import Floats

MAX_CELLS = 500_000_000

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}  # as pandas infers them


class Table(NamedTuple):
    """A float matrix, and the user's names for its rows and columns, or None where there were none."""

    values: Floats
    rows: Any
    columns: Any

    def place(self, row: int, column: int) -> str:
        return f"row {label_of(self.rows, row)}, column {label_of(self.columns, column)}"


def label_of(labels: Any, position: int) -> str:
    """How a message names a row or column."""
    label = position if labels is None else labels[position]
    return repr(str(label)) if isinstance(label, str) else str(label)


def floats(data: Any, name: str) -> Floats:
    """Real numbers of any shape as float64, with NaN for whatever is masked, None or null.

    A float64 array is returned as it is, not copied. Text, times and complex numbers are a TypeError.

    >>> floats([1, None], "losses"), floats(np.ma.array([1, 2], mask=[True, False]), "losses")
    (array([ 1., nan]), array([nan,  2.]))
    """
    if type(data) is np.ndarray and data.dtype == np.float64:
        return data
    if isinstance(data, list | tuple):
        kinds = set(map(type, data))
        if type(np.ma.masked) in kinds:
            data = [None if each is np.ma.masked else each for each in data]
        data = _array(np.ma.array if np.ma.MaskedArray in kinds else np.asarray, data, name)
    else:
        _check_size(data, name)
        data = as_pandas(data)
    if is_pandas(data):
        return _pandas_floats(data, name)
    values = _array(np.asarray, data, name)
    hidden = np.ma.getmask(data) if isinstance(data, np.ma.MaskedArray) else None
    if values.dtype.kind == "O":
        return _boxed_floats(values if hidden is None else np.where(hidden, None, values), name)
    if values.dtype.kind not in "biuf":
        held = "text" if values.dtype.kind in "SUT" else f"{values.dtype} values"
        raise TypeError(f"{name} must hold real numbers, not {held}")
    return values.astype(float) if hidden is None else np.where(hidden, np.nan, values.astype(float))


def table(data: Any, name: str) -> Table:
    """A matrix, a frame, a dict of columns or a list of labelled rows, with at least one row and one column.

    `values` is C-contiguous and may be the user's own array: never write to it.
    """
    _check_size(data, name)
    rows, data = row_labels(data), as_pandas(data)
    labelled_rows = isinstance(data, list | tuple) and data and all(hasattr(row, "keys") for row in data)
    if labelled_rows or isinstance(data, Mapping):
        indexed = not labelled_rows and any(hasattr(column, "keys") for column in data.values())
        data = pd.DataFrame([dict(row) for row in data] if labelled_rows else data)
        rows = data.index if indexed else None
    values = floats(data, name)
    if values.ndim != 2 or not values.size:
        raise ValueError(f"{name} must be a table with at least one row and one column, not the shape {values.shape}")
    return Table(np.require(values, requirements=["C", "W"]), rows, data.columns if is_pandas(data) else None)


def _check_size(data: Any, name: str) -> None:
    check_limit(math.prod(getattr(data, "shape", ())), f"the number of entries in {name}", MAX_CELLS)


def _array(convert: Any, data: Any, name: str) -> Any:
    try:
        return convert(data)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must hold real numbers, in rows of one length") from None


def _boxed_floats(values: Any, name: str) -> Floats:
    missing = pd.isna(values)
    present = values[~missing]
    if pd.api.types.infer_dtype(present) not in _NUMBERS:
        for value in present:
            if isinstance(value, str | np.generic | np.ndarray) and np.asarray(value).dtype.kind not in "biuf":
                raise TypeError(f"{name} must hold real numbers, not {value!r}")
            if not hasattr(value, "__float__") or np.ndim(value):
                raise TypeError(f"{name} must hold real numbers, in rows of one length, not {value!r:.60}")
    numbers = np.full(values.shape, np.nan)
    try:
        numbers[~missing] = present
    except OverflowError:
        raise ValueError(f"{name} holds an integer too large for a float") from None
    return numbers


def _pandas_floats(data: Any, name: str) -> Floats:
    dtypes = [data.dtype] if data.ndim == 1 else data.dtypes
    if all(dtype.kind in "biuf" for dtype in dtypes):
        plain = all(isinstance(dtype, np.dtype) for dtype in dtypes)
        return data.to_numpy(float) if plain else data.to_numpy(float, na_value=np.nan)
    if data.ndim == 1:
        if data.dtype.kind != "O":
            raise TypeError(f"{name} holds {data.dtype} values, not numbers")
        return _boxed_floats(data.to_numpy(object), name)
    return np.column_stack([_pandas_floats(column, f"column {key!r} of {name}") for key, column in data.items()])
