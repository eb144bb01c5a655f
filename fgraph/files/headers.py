"""Finding the row that names a grid's columns, if there is one."""

import re
import unicodedata
from collections.abc import Sequence

import pandas as pd

from fgraph.files.columns import MISSING
from fgraph.files.grids import TOP_ROWS
from fgraph.files.sources import InputError

LABEL_NAME = re.compile(
    r"|t|n|no|nr|idx|index|row|round|step|iter|iteration|epoch|period|label|name|unnamed 0"
    r"|(.* )?(id|date|datetime|time|timestamp|day|week|month|year)|(row|round) (no|num|number)"
)
_ID_NAME = re.compile(
    r"(source|target|src|dst|from|to|parent|child|node|item|request|key|page|url|file|object)"
    r"s? ?(node)? ?(id)?|(.* )?id"
)
_VALUE = re.compile(r"[-+\u2212(]?[\d.,][\d\s.,:/+\-eETZ)]*")


def name_key(name: str) -> str:
    """A column name without its letter case, spacing and punctuation between words."""
    return re.sub(r"[\s_:#]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def header_row(grid: pd.DataFrame, names: Sequence[str], header: bool | None, holds_ids: bool) -> int | None:
    """The position of the header among the grid's rows, or None if the data start at once.

    `names` are the columns asked for. With `holds_ids`, a row of words may well be data.
    """
    if header is False:
        return None
    top = grid.head(TOP_ROWS).to_numpy().tolist()
    # Headerless columns go by their numbers, so a number says nothing about a header.
    wanted = {name_key(name) for name in names if not name.isdecimal()}
    for position, row in enumerate(top if wanted else []):
        if wanted <= set(map(name_key, row)):
            return position
    position = _title_rows(top)
    if position or header or wanted:
        return position
    is_header = _is_header(top[0], top[1:], grid, holds_ids)
    if is_header is None:
        shown = ", ".join(filter(None, top[0]))[:60]
        raise InputError(
            f"row {grid.index[0]} ({shown}) could be column names or data; set header to True or False"
        )
    return 0 if is_header else None


def is_value(cell: str) -> bool:
    """Whether the cell looks like a number or a date in digits."""
    return _VALUE.fullmatch(cell) is not None


def _title_rows(top: list[list[str]]) -> int:
    """How many sparse rows of words stand above a fuller row of names."""
    filled = [sum(map(bool, row)) for row in top]
    for position, row in enumerate(top):
        if is_value(next(filter(None, row))):
            break
        if position == 0:
            continue
        above, below = max(filled[:position]), max(filled[position + 1 :], default=0)
        unnamed_first = not row[0]
        if len(row) == 1:
            if _ID_NAME.fullmatch(name_key(row[0])) and all(" " in title for (title,) in top[:position]):
                return position
        elif above + (not top[0][0]) < below <= filled[position] + unnamed_first:
            return 0 if any(map(is_value, row)) else position
    return 0


def _is_header(first: list[str], rest: list[list[str]], grid: pd.DataFrame, holds_ids: bool) -> bool | None:
    """Whether the first row names the columns; None where the file does not settle it."""
    cells = [cell for cell in first if cell]
    words = [cell for cell in cells if not is_value(cell) and cell.lower() not in MISSING]
    keys = list(map(name_key, words))
    if not words:
        # pandas numbers unnamed columns 0, 1, ..., which may equally be a row of losses.
        counts_up = len(cells) > 1 and cells == [str(number) for number in range(len(cells))]
        if counts_up and not first[0]:
            return True
        return None if counts_up and not holds_ids else False
    if not holds_ids:
        return True if not any(map(is_value, cells)) or any(map(LABEL_NAME.fullmatch, keys)) else None
    if all(map(_ID_NAME.fullmatch, keys)):
        return True
    if any(grid[column].iloc[1:].isin(words).any() for column in grid):
        return False
    if len(words) < len(cells):
        return None
    below = [[row[column] for row in rest if row[column]] for column, cell in enumerate(first) if cell]
    if any(column and all(map(is_value, column)) for column in below):
        return True
    shapes = {_shape(cell) for column in below for cell in column}
    return False if all(_shape(word) in shapes and not _is_plain_word(word) for word in words) else None


def _shape(cell: str) -> str:
    """What ids of one scheme share: being a path, or their length, or their text around the digits."""
    if "/" in cell:
        return "/"
    if re.fullmatch(r"[0-9a-fA-F-]{7,}|[A-Z0-9]+|.", cell):
        return str(len(cell))
    return re.sub(r"\d+", "#", cell)


def _is_plain_word(cell: str) -> bool:
    return len(cell) > 1 and cell.isalpha()
