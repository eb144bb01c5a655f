"""Finding the row that names a grid's columns, by the names that were asked for or by the types of the cells."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from fgraph._errors import Option, OptionError
from fgraph.files.cells import MISSING, NEVER
from fgraph.files.times import DATE_PATTERN

TOP_ROWS = 100

is_value = re.compile(rf"[-+\u2212(]?[.,]?\d[\d\s.,:/+\-eE)]*|{DATE_PATTERN}|(?i:true|false)").fullmatch


def bare_name(name: str) -> str:
    """A column name without its letter case and spacing, so that movieId finds Movie Id."""
    return re.sub(r"[\s_:#]+", "", unicodedata.normalize("NFKC", name).casefold())


def header_row(grid: pd.DataFrame, wanted: Iterable[set[str]], known: bool, holds_ids: bool, spaced: bool) -> int:
    """The position of the header among the grid's rows, or -1 if the data start at once.

    A row that holds a set of `wanted` names is the header. `known` says that there is one. With `holds_ids` words may
    well be data, and if `spaced` each word of a title is a cell.
    """
    top = [[cell.strip() for cell in row] for row in grid.head(TOP_ROWS).to_numpy().tolist()]
    first = _titles(top, grid.index, spaced)
    for names in filter(None, wanted):
        for position, row in enumerate(top[: first + 3]):
            if set(map(bare_name, names)) <= set(map(bare_name, row)) and not is_value(row[0]):
                return position
    is_header = known or _is_header(top[first], top[first + 1 :], grid.iloc[first + 1 :], holds_ids)
    if is_header or (is_header is False and first == 0):
        return first if is_header else -1
    # Above data, what looks like a title may be an isolated node, or the name of one column with decimal commas.
    doubtful = first if is_header is None else first - 1
    shown = ", ".join(filter(None, top[doubtful]))[:60]
    doubt = f"row {grid.index[doubtful]} ({shown}) could be column names or data; set "
    otherwise = ("; or remove the title, or set ", Option("separator")) if first else ()
    raise OptionError(doubt, Option("header", "True"), " or ", Option("header", "False"), *otherwise)


def _titles(top: list[list[str]], numbers: pd.Index, spaced: bool) -> int:
    """How many rows of words that do not fit the table stand above it."""
    filled = [list(filter(None, row)) or [""] for row in top]
    width = sorted(map(len, filled))[len(top) // 2] if spaced else max(map(len, filled[len(top) // 2 :]))
    data = next((position for position, cells in enumerate(filled) if any(map(is_value, cells))), 0)
    for position, cells in enumerate(filled[:-1]):
        row, below = top[position], top[position + 1]
        has_row_name = below[0] == "1" or (not is_value(below[0]) and any(map(is_value, below)))
        # pandas leaves the first name empty, and R leaves it out.
        unnamed = (not row[0] and row[width - 1] != "") or (len(cells) > 1 and has_row_name)
        wider = max(2, len(filled[position + 1]), len(filled[max(data - 1, position)]))  # the next row, or the header
        narrow = len(cells) + unnamed < width and len(cells) < wider
        misfit = narrow or (spaced and len(cells) > width) or cells[0].endswith(":")
        apart = numbers[position + 1] > numbers[position] + 1 and not any(map(is_value, below))
        if is_value(cells[0]) or not (misfit or (apart and (spaced or (width == 1 and " " in cells[0])))):
            return position
    return len(top) - 1


def _is_header(first: list[str], rest: list[list[str]], body: pd.DataFrame, holds_ids: bool) -> bool | None:
    """Whether the first row names the columns; None where the file does not settle it."""
    values, blank = list(filter(is_value, first)), MISSING | NEVER
    words = {cell: column for column, cell in enumerate(first) if cell.lower() not in blank and not is_value(cell)}
    # Columns may be named 0, 1, ... or by years, which may equally be a row of losses.
    start = int(values[0]) if values and re.fullmatch("[0-9]{1,4}", values[0]) else 0
    counts_up = len(values) > 1 and values == [str(start + step) for step in range(len(values))]
    if not words and (first[0] or not (counts_up or values == ["0"])):
        return None if counts_up and not holds_ids else False
    if not words or not (values or holds_ids):
        return True
    below = {word: [row[column] for row in rest if row[column].lower() not in blank] for word, column in words.items()}
    if typed := [cells for cells in below.values() if cells and all(map(is_value, cells))]:
        return True if not values or counts_up or re.fullmatch(DATE_PATTERN, typed[0][0]) else None
    is_like_data = any(_scheme(word) in set(map(_scheme, cells)) - {word} for word, cells in below.items())
    if is_like_data or any(body[column].isin(list(words)).any() for column in body):
        return False
    over_codes = (word == _scheme(word) and all(each != _scheme(each) for each in below[word]) for word in words)
    return True if rest and not values and all(over_codes) else None


def _scheme(cell: str) -> str:
    """What ids of one scheme share: their text without numbers, hashes and paths."""
    return re.sub(r"/.*|[0-9a-f]*[0-9][0-9a-f]*", "#", cell[:200])
