"""Finding the row that names a grid's columns, if there is one."""

import re
import unicodedata
from collections.abc import Sequence

import pandas as pd

from fgraph.files.columns import MISSING
from fgraph.files.grids import TOP_ROWS
from fgraph.files.sources import InputError
from fgraph.files.times import DATE_PATTERN

LABEL_NAME = re.compile(
    r"|t|n|no|nr|idx|index|row|round|step|iter|iteration|epoch|period|label|name|unnamed 0"
    r"|(.* )?(id|date|datetime|time|timestamp|day|week|month|year)|(row|round) (no|num|number)"
)
_ID_NAME = re.compile(
    r"(source|target|src|dst|from|to|parent|child|node|item|request|key|page|url|file|object)"
    r"s? ?(node)? ?(id)?|(.* )?id"
)
_VALUE = re.compile(rf"[-+\u2212(]?[.,]?\d[\d\s.,:/+\-eE)]*|{DATE_PATTERN}")


def name_key(name: str) -> str:
    """A column name without its letter case, spacing and punctuation between words."""
    return re.sub(r"[\s_:#]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def bare_name(name: str) -> str:
    """A name with its words run together, so that movieId finds Movie Id."""
    return name_key(name).replace(" ", "")


def header_row(grid: pd.DataFrame, names: Sequence[str], header: bool | None, holds_ids: bool) -> int | None:
    """The position of the header among the grid's rows, or None if the data start at once.

    `names` are the columns asked for. With `holds_ids`, a row of words may well be data.
    """
    if header is False:
        return None
    top = grid.head(TOP_ROWS).to_numpy().tolist()
    # Headerless columns go by their numbers, so a number says nothing about a header.
    wanted = {bare_name(name) for name in names if not name.isdecimal()}
    for position, row in enumerate(top if wanted else []):
        if wanted <= set(map(bare_name, row)):
            return position
    position = _title_rows(top)
    if header or wanted:
        return position
    is_header = _is_header(top[position], top[position + 1 :], grid.iloc[position + 1 :], holds_ids)
    # Above data, what looks like a title may be an isolated node.
    if is_header is None or (position and not is_header):
        shown = ", ".join(filter(None, top[position]))[:60]
        raise InputError(
            f"row {grid.index[position]} ({shown}) could be column names or data; set header to True or False"
        )
    return position if is_header else None


def is_value(cell: str) -> bool:
    """Whether the cell looks like a number or a date."""
    return _VALUE.fullmatch(cell) is not None


def _title_rows(top: list[list[str]]) -> int:
    """How many rows of words stand above the row of names."""
    # A note like "Exported:,2024-01-31" is one item, however many cells it takes.
    filled = [1 if row[0].endswith(":") else sum(map(bool, row)) for row in top]
    for position, row in enumerate(top):
        if is_value(next(filter(None, row))):
            break
        if position == 0 or any(map(is_value, row)):
            continue
        above, below = max(filled[:position]), max(filled[position + 1 :], default=0)
        unnamed_first = not row[0]
        if above < below <= filled[position] + unnamed_first and above < filled[position]:
            return position
        # In a narrow table a title is as wide as the header, and only the wording tells them apart.
        worded = all(" " in "".join(title) for title in top[:position])
        names_ids = all(_ID_NAME.fullmatch(name_key(cell)) for cell in row)
        over_values = below and all(is_value(cell) for rest in top[position + 1 :] for cell in rest if cell)
        if (names_ids and (worded or over_values)) or (worded and over_values):
            return position
    return 0


def _is_header(first: list[str], rest: list[list[str]], body: pd.DataFrame, holds_ids: bool) -> bool | None:
    """Whether the first row names the columns; None where the file does not settle it."""
    cells = [cell for cell in first if cell]
    words = [cell for cell in cells if not is_value(cell) and cell.lower() not in MISSING]
    keys = list(map(name_key, words))
    if not words:
        # Columns may be named 0, 1, ... or by years, which may equally be a row of losses.
        start = int(cells[0]) if re.fullmatch("[0-9]{1,4}", cells[0]) else 0
        counts_up = len(cells) > 1 and cells == [str(start + step) for step in range(len(cells))]
        if not first[0] and (counts_up or cells == ["0"]):
            return True
        return None if counts_up and not holds_ids else False
    if not holds_ids:
        return True if not any(map(is_value, cells)) or any(map(LABEL_NAME.fullmatch, keys)) else None
    # Two names like source and target settle it, whatever the other columns are called.
    if sum(_ID_NAME.fullmatch(key) is not None for key in keys) >= min(2, len(keys)):
        return True
    if any(body[column].isin(words).any() for column in body):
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
