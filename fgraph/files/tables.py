"""A file of any supported format as named columns, whose rows keep their numbers in the file."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd

from fgraph._checks import one_of
from fgraph._errors import Option, OptionError
from fgraph.files import formats
from fgraph.files.cells import Cells, FileOptions, stacked
from fgraph.files.headers import bare_name, header_row, is_value
from fgraph.files.times import DATE_ORDERS

Column = str | int  # a name, or a position from 0


class FileTable(NamedTuple):
    names: list[str]
    frame: pd.DataFrame  # a column per position in `names`
    used: list[int]  # the columns that have a name or a value
    labels: list[int]  # those that the file itself marks as its index
    layout: FileOptions

    def position(self, name: Column) -> int:
        """However the name is cased or spaced. A number that is no name is a position from 0."""
        for key in (str.strip, bare_name) if isinstance(name, str) else ():
            if len(found := [position for position, each in enumerate(self.names) if key(each) == key(str(name))]) > 1:
                raise ValueError(f"{len(found)} columns are named {name!r}; rename all but one")
            if found:
                return found[0]
        if not (str(name).isdecimal() and int(name) < len(self.names)):
            raise ValueError(f"there is no column {name!r}; {listing(self.names)}")
        return int(name)

    def cells(self, *positions: int, coded: bool = False) -> Cells:
        """With `coded` a single column of categories stays one, on which `ids` is several times faster."""
        columns = [self.frame[position] for position in positions]
        values = columns[0].reset_index(drop=True) if coded and columns[0].dtype == "category" else stacked(columns)
        return Cells(values, [self.names[position] for position in positions], self.frame.index, self.layout)


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:20]) + ", ..." * (len(names) > 20)
    return f"the columns {'have no header, and go by' if all(map(str.isdecimal, names)) else 'are'} {shown}"


def load_table(
    suffix: str,
    data: bytes,
    *wanted: Sequence[object],
    ids: bool = False,
    narrow: bool = False,
    **layout: Unpack[FileOptions],
) -> FileTable:
    """The header may hold any list of `wanted` names. Cells of `ids` may be words; if `narrow`, one column would do."""
    for name, value in layout.items():
        one_of(name, "an option", list(FileOptions.__annotations__))
        if name in ("decimal", "date_order") and value is not None:
            one_of(value, name, (".", ",") if name == "decimal" else DATE_ORDERS)
    separator, layout["separator"] = layout.get("separator"), ","
    if suffix in formats.PARQUET:
        return _stored(formats.parquet_frame(data, coded=ids), layout)
    if suffix in formats.JSON_LINES:
        return _stored(formats.json_frame(data), layout)
    if suffix in formats.WORKBOOKS:
        grid = formats.sheet_grid(data, layout.get("sheet"), narrow)
    else:
        grid, layout["separator"] = formats.text_grid(suffix, data, separator, layout.get("encoding", "utf-8"), narrow)
    grid.index += 1
    if (grid := grid[np.any([column.ne("").to_numpy(bool) for _, column in grid.items()], axis=0)]).empty:
        raise ValueError("the file is empty")
    asked = ({name for name in each if isinstance(name, str) and not name.isdecimal()} for each in wanted)
    given, spaced = layout.get("header"), layout["separator"] == " "
    return _under_header(grid, -1 if given is False else header_row(grid, asked, bool(given), ids, spaced), layout)


def _stored(frame: pd.DataFrame, layout: FileOptions) -> FileTable:
    """A typed file, with any index that pandas stored in it as its first columns."""
    if frame.empty:
        raise ValueError("the table has no data rows")
    is_plain = frame.index.names == [None] and frame.index.equals(pd.RangeIndex(len(frame)))
    levels = [] if is_plain else ["" if name is None else name for name in frame.index.names]
    names = [str(name).strip() for name in [*levels, *frame.columns]]
    frame = frame.reset_index(drop=is_plain, allow_duplicates=True)
    frame.columns, frame.index = range(len(names)), frame.index + 1
    return FileTable(names, frame, list(frame), list(range(len(levels))), layout)


def _under_header(grid: pd.DataFrame, header: int, layout: FileOptions) -> FileTable:
    if (body := grid.iloc[header + 1 :]).empty:
        raise ValueError("the table has no data rows")
    names = [name.strip() if header >= 0 else "" for name in grid.iloc[header]]
    used = [position for position, name in enumerate(names) if name or body[position].ne("").any()]
    if header < 0:
        return FileTable(list(map(str, range(max(used[-1] + 1, len(names) - 1)))), body, used, [], layout)
    names, filled = names[: used[-1] + 1], body[used[-1]] != ""
    if not names[-1] and filled.all() and len(names) > 2:  # R writes no name over its row names
        worded = layout["separator"] in (" ", "\t") and body[0].is_unique and not is_value(body[0].iloc[0])
        if worded or body[0].tolist() == [str(row + 1) for row in range(len(body))]:
            names = ["", *names[:-1]]
    if not names[-1]:
        stray = f"row {filled.idxmax()}: {body.at[filled.idxmax(), used[-1]][:60]!r} lies beyond the last named column"
        raise OptionError(stray, "; name it, quote cells that hold the separator, or set ", Option("separator"))
    if layout["separator"] == " " and len(used) > 2 and (short := ~filled & body[1].ne("")).any():
        raise ValueError(f"row {short.idxmax()} lacks a cell, and spaces do not show which; use commas or tabs")
    if len(body) > 1 and len(used) > 1:
        _refuse_extra_rows(body.iloc[:, : len(names)], names)
    return FileTable(names, body, used, [] if names[used[0]] else used[:1], layout)


def _refuse_extra_rows(body: pd.DataFrame, names: list[str]) -> None:
    """A second header or a closing row of totals would pass for one more round, edge or request."""
    suspects = body[body[len(names) - 1] == names[-1]]
    if len(suspects) and (repeated := suspects.eq(names).all(axis=1)).any():
        raise ValueError(f"row {repeated.idxmax()} repeats the header; remove it")
    (position, label), *others = [(position, cell) for position, cell in body.iloc[-1].items() if cell]
    is_summary = re.fullmatch(r"(grand)?totals?|sum|average", bare_name(label))
    if is_summary and all(is_value(cell) for _, cell in others) and body[position].eq(label).sum() == 1:
        raise ValueError(f"row {body.index[-1]}: {label!r} starts a summary row, not data; remove the row")
