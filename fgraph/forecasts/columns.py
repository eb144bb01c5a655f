"""Grouping a table's rows and reading its numbers, with errors that name the row."""

from typing import Any

import numpy as np

from fgraph._errors import Option, OptionError
from fgraph._libraries import pd
from fgraph.inputs import floats
from fgraph.solvers.kernel import Floats, Ints

TELL_APART = "name what tells them apart, with ", Option("series"), ", ", Option("made"), " or ", Option("level")


def numbered(frame: "pd.DataFrame", sort: bool = False) -> Ints:
    """A number for each distinct row, in order of first appearance or of value."""
    if not frame.shape[1]:
        return np.zeros(len(frame), np.int64)
    return frame.groupby(list(frame), sort=sort, dropna=False, observed=True).ngroup().to_numpy(np.int64)


def one_each(values: Floats, places: Ints, count: int, labels: "pd.DataFrame", what: str) -> Floats:
    """The values at their places. A row may be repeated, but not contradicted."""
    given, placed = ~np.isnan(values), np.full(count, np.nan)
    placed[places[given]] = values[given]
    if (differs := given & (placed[places] != values)).any():
        t = int(differs.argmax())
        both = f"{values[t]:g} and {placed[places[t]]:g}"
        raise OptionError(f"there are two {what} {place_of(labels, t)}, {both}; keep one, or ", *TELL_APART)
    return placed


def numbers_in(columns: Any) -> Floats:
    for name, column in (columns.to_frame() if columns.ndim == 1 else columns).items():
        if column.dtype.kind == "O" and any(isinstance(each, str) for each in column.dropna().unique()):
            raise ValueError(f"column {name!r} must hold numbers, not {first_text(column)}")
    return floats(columns, "the table")


def first_text(column: "pd.Series") -> str:
    """One stray word makes a file's whole column text, so prefer a cell that spells no number."""
    cells = column.dropna().astype(str)
    row = (~np.isfinite(pd.to_numeric(cells.astype(object), errors="coerce").astype(float))).idxmax()
    return f"{cells[row][:40]!r} in data row {row + 1}"


def is_numeric(column: "pd.Series") -> bool:
    values = column.cat.categories if hasattr(column, "cat") else column.dropna().infer_objects()
    return values.dtype.kind in "biuf"


def place_of(labels: "pd.DataFrame", t: int) -> str:
    return "for " + ", ".join(
        f"{name} {str(column.iloc[t]).removesuffix(' 00:00:00')}" for name, column in labels.items()
    )
