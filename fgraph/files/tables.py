"""A file of any supported format as named columns, whose rows keep their numbers in the file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from fgraph.files.columns import Cells
from fgraph.files.grids import REMARK, TEXT, sheet_grid, text_grid
from fgraph.files.headers import bare_name, header_row, is_value, name_key
from fgraph.files.sources import InputError, check_rows, check_size, extension, parsing

_SPREADSHEETS = {".xlsx", ".xlsm"}
_OTHER_SPREADSHEETS = {".xls", ".xlsb", ".ods"}
_PARQUET = {".parquet", ".pq"}
_SUMMARY = re.compile(r"(grand )?totals?|sum|average")


@dataclass(frozen=True)
class Table:
    names: list[str]
    frame: pd.DataFrame  # a column per position in `names`; text, unless `typed`
    point_is_decimal: bool
    typed: bool = False

    def position(self, name: str | int) -> int:
        """Find a column by its name, however cased or spaced; an int is a position from 0."""
        if isinstance(name, int) and 0 <= name < len(self.names):
            return name
        for key in (str.strip, name_key, bare_name):
            found = [position for position, own in enumerate(self.names) if key(own) == key(str(name))]
            if len(found) > 1:
                raise InputError(f"{len(found)} columns are named {name!r}; rename all but one")
            if found:
                return found[0]
        raise InputError(f"there is no column {name!r}; {self.listing()}")

    def listing(self) -> str:
        shown = ", ".join(repr(name[:40]) for name in self.names[:20])
        return f"the columns are {shown}{', ...' if len(self.names) > 20 else ''}"

    def cells(self, *positions: int) -> Cells:
        columns = [self.frame[position] for position in positions]
        if self.typed:
            with parsing("columns of numbers, dates or text"):
                columns = list(map(_as_text, columns))
        names = [self.names[position] for position in positions]
        return Cells(pd.concat(columns, ignore_index=True), names, self.frame.index, self.point_is_decimal)


def load_table(
    file: Path,
    wanted: Sequence[str | int | None] = (),
    *,
    holds_ids: bool = False,
    several: bool = True,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
) -> Table:
    """Read `file`. The `wanted` columns, `holds_ids` and `several` (columns) tell what to expect of it."""
    if extension(file) in _OTHER_SPREADSHEETS:
        raise InputError(f"{extension(file)} workbooks are not read; save it as .xlsx or CSV")
    if extension(file) in _PARQUET:
        table = _parquet(file)
    else:
        if extension(file) in _SPREADSHEETS:
            grid, point_is_decimal = sheet_grid(file, sheet, several), True
        else:
            grid, delimiter = text_grid(file, separator, encoding, several)
            point_is_decimal = delimiter == ","
        names = [name for name in wanted if isinstance(name, str)]
        grid = _tidy(grid)
        table = Table(*_split_header(grid, header_row(grid, names, header, holds_ids)), point_is_decimal)
    if table.frame.empty:
        raise InputError("the table has no data rows")
    return table


def _tidy(grid: pd.DataFrame) -> pd.DataFrame:
    """The grid without stray spaces, remarks, and empty rows and columns."""
    if grid.empty:
        raise InputError("the file is empty")
    grid = pd.DataFrame({position: column.str.strip() for position, column in grid.items()})
    filled = grid.ne("").astype(bool)
    widths = filled.sum(axis=1)
    remarks = grid[0].str.match(REMARK).astype(bool) | (grid[0].eq("#").astype(bool) & (widths == 1))
    # Inside the table, a row with further cells is data that happens to begin with "# ".
    remarks &= (widths == 1) | ~((widths > 0) & ~remarks).cummax()
    keep = (widths > 0) & ~remarks
    if not keep.any():
        raise InputError("the file is empty")
    # numpy.savetxt and many edge lists write the header as a comment, right above the numbers.
    first = keep.idxmax()
    if remarks.get(first - 1) and is_value(grid.loc[first, 0]):
        names = [grid.loc[first - 1, 0].removeprefix("#").strip(), *grid.loc[first - 1].iloc[1:]]
        if widths[first] > 1 and list(map(bool, names)) == filled.loc[first].tolist():
            grid.loc[first - 1, 0], keep[first - 1] = names[0], True
    grid = grid.loc[keep, filled[keep].any()]
    return grid.set_axis(range(grid.shape[1]), axis=1)


def _split_header(grid: pd.DataFrame, header: int | None) -> tuple[list[str], pd.DataFrame]:
    if header is None:
        return [str(position) for position in grid], grid
    row, body = grid.iloc[header].tolist(), grid.iloc[header + 1 :]
    used = [position for position, name in enumerate(row) if name or body[position].ne("").any()]
    if not row[used[-1]]:
        stray = body[used[-1]][body[used[-1]] != ""]
        raise InputError(
            f"row {stray.index[0]}: {stray.iloc[0][:60]!r} lies beyond the last column named in row "
            f"{grid.index[header]}; quote cells that contain the separator, or set separator or header"
        )
    names, body = [row[position] for position in used], body[used].set_axis(range(len(used)), axis=1)
    if len(body) > 1 and len(names) > 1:
        repeated = body[body[len(names) - 1] == names[-1]].eq(names).all(axis=1)
        if repeated.any():
            raise InputError(f"row {repeated.idxmax()} repeats the header; remove it")
        _refuse_summary(body)
    return names, body


def _refuse_summary(body: pd.DataFrame) -> None:
    """A last row of totals would pass for one more round, edge or request."""
    position, label = next((position, cell) for position, cell in body.iloc[-1].items() if cell)
    others = [cell for cell in body.iloc[-1].iloc[position + 1 :] if cell]
    is_summary = _SUMMARY.fullmatch(name_key(label)) and all(map(is_value, others))
    if is_summary and body[position].eq(label).sum() == 1:
        raise InputError(f"row {body.index[-1]}: {label!r} starts a summary row, not data; remove the row")


def _parquet(file: Path) -> Table:
    import pyarrow.parquet

    # Arrow is handed an open file because it would resolve a path as a URI.
    with parsing("Parquet"), file.open("rb") as stream:
        reader = pyarrow.parquet.ParquetFile(stream)
        check_rows(reader.metadata.num_rows)
        check_size(sum(reader.metadata.row_group(i).total_byte_size for i in range(reader.num_row_groups)))
        data = reader.read(use_threads=False)
        frame = data.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True, use_threads=False)
    names = ["" if name.startswith("__index_level_") else name.strip() for name in data.column_names]
    frame.columns, frame.index = range(len(names)), pd.RangeIndex(1, len(frame) + 1)
    return Table(names, frame, point_is_decimal=True, typed=True)


def _as_text(column: pd.Series) -> pd.Series:
    """Arrow prints numbers and times without loss, so every format can share the text parsers."""
    values = pa.array(column)
    if pa.types.is_timestamp(values.type) and values.type.tz:
        values = values.cast(pa.timestamp(values.type.unit, "UTC"))
    return pd.Series(values.cast(pa.large_string()), dtype=TEXT).fillna("").str.strip()
