"""Delimited text and spreadsheets as a grid of text cells, indexed by row number from 1."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from fgraph.files.sources import InputError, check_rows, check_size, content, parsing

TEXT = pd.StringDtype("pyarrow")
# Lines about the table: comments, a Markdown fence, and Excel's note of the separator.
REMARK = r"(?:#\s|```|sep=.?$)"
TOP_ROWS = 100

_SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 20_000
_SPACED_NUMBERS = re.compile(r"[-+.\deE]+(?: +[-+.\deE]+)+")


def text_grid(file: Path, separator: str | None, encoding: str, several: bool) -> tuple[pd.DataFrame, str]:
    """The cells of a text file, and its separator. `several` says that one column would not do."""
    with parsing(f"{encoding.removesuffix('-sig')} text; if it is text, set encoding (cp1252, utf-16, ...)"):
        text = io.TextIOWrapper(io.BytesIO(content(file)), encoding=encoding).read()
    text = text.removeprefix("\ufeff").replace("\0", "")  # fixed-width exports pad with NUL
    if re.search(r"[\x01-\x08\x0e-\x19]", text[:_SAMPLE_CHARACTERS]):
        raise InputError("this is binary data, not a text table")
    check_rows(text.count("\n"))
    lines = _sample(text)
    if not lines:
        raise InputError("the file is empty")
    with parsing("delimited text"):
        dialect = _dialect(lines, separator, several)
        delimiter, quote = dialect["delimiter"], dialect["quotechar"]
        if delimiter == " ":
            text = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
            text = re.sub("(?m)^# ", "#\t", text)  # keeps the comment sign and its first word in one cell
        elif f"{delimiter} {quote}" in text:  # Arrow takes a quote after a space for ordinary text
            text = re.sub(f"{re.escape(delimiter)} +{quote}", delimiter + quote, text)
        widths = Counter(map(len, csv.reader(_sample(text), **dialect)))
        # The closing empty row disappears exactly when a quote is left open.
        data = (text + "\n\n").encode()
        del text
        return _split(data, widths.most_common(1)[0][0], dialect), delimiter


def _sample(text: str) -> list[str]:
    """Whole lines from the top of the file that show how it is punctuated."""
    top = text[: 50 * _SAMPLE_CHARACTERS].split("\n", TOP_ROWS)[:TOP_ROWS]
    lines = [line.strip(" ") for line in top if line.strip() and not re.match(REMARK, line)]
    longest = max(map(len, lines), default=1)
    return lines[: max(5, _SAMPLE_CHARACTERS // longest)]


def _dialect(lines: list[str], separator: str | None, several: bool) -> dict[str, Any]:
    import clevercsv

    if separator is not None and (len(separator) != 1 or not separator.isascii()):
        raise InputError(f"separator must be one ASCII character, not {separator!r}")
    found = clevercsv.Detector().detect("\n".join(lines), delimiters=separator or _SEPARATORS)
    if found is None and separator is None:
        raise InputError("cannot tell what separates the columns; set separator")
    found = found or clevercsv.dialect.SimpleDialect("", "", "")
    delimiter = separator or found.delimiter or _last_resort(lines, several)
    return {
        "delimiter": delimiter,
        "quotechar": "'" if found.quotechar == "'" else '"',
        "escapechar": "\\" if found.escapechar == "\\" else None,
    }


def _last_resort(lines: list[str], several: bool) -> str:
    """The separator where most rows have none. Spaces come last: they also occur inside ids and dates."""
    for mark in _SEPARATORS if several else "":
        if mark in lines[0]:
            return mark
    if (several and any(" " in line for line in lines)) or _SPACED_NUMBERS.fullmatch(lines[-1]):
        return " "
    return "\x1f"  # a control character that no text holds, so that each line is one cell


def _split(data: bytes, width: int, dialect: dict[str, Any]) -> pd.DataFrame:
    """Arrow splits the rows of the usual width; the few others are split singly and put back."""
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=dialect["delimiter"],
            quote_char=dialect["quotechar"],
            escape_char=dialect["escapechar"] or False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    last = len(table) + len(uneven)
    if last in uneven or any(column[-1].as_py() for column in table.columns):
        raise InputError(f"row {last} opens a quote that is never closed")
    grid = table.to_pandas(types_mapper=lambda _: TEXT).set_axis(range(width), axis=1)
    grid.index = pd.RangeIndex(1, last + 1).difference(list(uneven))
    if not uneven:
        return grid
    rows = {number: next(csv.reader([line], **dialect)) for number, line in uneven.items()}
    for number, cells in rows.items():
        if number > TOP_ROWS and len(cells) > width:
            if not "".join(cells[width:]).strip():
                del cells[width:]
            elif len(cells) > 2 * width + TOP_ROWS:  # do not widen a long table for one runaway row
                raise InputError(f"row {number} has {len(cells):,} cells where the others have {width}")
    others = pd.DataFrame(dict(enumerate(zip_longest(*rows.values(), fillvalue=""))), list(rows), dtype=TEXT)
    return pd.concat([grid, others]).sort_index().astype(TEXT).fillna("")


def sheet_grid(file: Path, sheet: str | None, several: bool) -> pd.DataFrame:
    """The cells of the named sheet, or of the first that is more than a cover note."""
    import openpyxl

    with parsing("an .xlsx workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
        stream = io.BytesIO(content(file))
        check_size(sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        pages = [page for page in book.worksheets if sheet is None or page.title.lower() == sheet.lower()]
        if not pages:
            raise InputError(f"there is no sheet {sheet!r}; the sheets are {', '.join(book.sheetnames)}")
        for page in pages:
            page.reset_dimensions()  # some writers record too few rows
            rows = list(page.values)
            if len(rows) > 1 and (not several or max(map(len, rows)) > 1):
                break
    columns = {position: list(map(_cell_text, cells)) for position, cells in enumerate(zip_longest(*rows))}
    return pd.DataFrame(columns, pd.RangeIndex(1, len(rows) + 1), dtype=TEXT)


def _cell_text(value: object) -> str:
    return "" if value is None else str(value)
