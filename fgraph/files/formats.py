"""Each format of table, read by its own library: to a grid of text, or to a frame with the stored types."""

import io
import re
import warnings
import zipfile
from itertools import zip_longest

import pandas as pd
import pyarrow as pa
from pyarrow import json, parquet

from fgraph._errors import Option, OptionError
from fgraph.files.cells import TEXT
from fgraph.files.headers import TOP_ROWS, is_value
from fgraph.files.sources import check_size, parsing
from fgraph.inputs import as_pandas

WORKBOOKS, PARQUET, JSON_LINES = (".xlsx", ".xlsm"), (".parquet", ".pq"), (".jsonl", ".ndjson")
_UNREAD = {
    "json": "if it has one record a line, name it .jsonl; otherwise save it as CSV",
    "tar tgz 7z rar lz4 z": "unpack it first",
    "dot gv net paj g6 s6 gw leda": "save the graph as GraphML or as a table of edges",
    "xls xlsb ods numbers npy npz mat mtx pkl pickle h5 hdf5 nc rds rdata dta sav sas7bdat arff feather arrow orc avro "
    "db sqlite duckdb xml graphml gml gexf adjlist html htm yaml yml pdf docx": "save it as CSV, Parquet or .xlsx",
}
_RULE = r"```\w*|(?=[-=+|: ]*---)[-=+|: ]*+"  # Markdown's fences, and the line under a printed header
_PREAMBLE = re.compile(rf"(?:(?:[#%]+(?: .*)?|sep=.|{_RULE}|[ \t]*)\n)*")
_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"')


def text_grid(suffix: str, data: bytes, separator: str | None, encoding: str, narrow: bool) -> tuple[pd.DataFrame, str]:
    """The cells of a text file, and its separator. `narrow` says that a single column would do."""
    for suffixes, advice in _UNREAD.items():
        if suffix[1:] in suffixes.split():
            raise ValueError(f"{suffix} files are not read here; {advice}")
    if separator is not None and (len(separator) != 1 or not separator.isascii()):
        raise OptionError(Option("separator"), f" must be one ASCII character, not {separator!r}")
    with parsing(f"{encoding} text; if it is text, set ", Option("encoding"), " to cp1252, utf-16 or the like"):
        text = io.TextIOWrapper(io.BytesIO(data), encoding=encoding).read()
    check_size(0, text.count("\n"))
    if re.search(r"[\x01-\x08\x0e-\x19]", text[:20_000]):
        raise ValueError("this is binary data, not a text table")
    text = text.removeprefix("\ufeff").replace("\0", "") + "\n"  # fixed-width exports pad with NUL
    preamble = next(_PREAMBLE.finditer(text))[0]
    if not (text := text[len(preamble) :]).strip():
        raise ValueError("the file is empty")
    if text.startswith('{"'):
        raise ValueError(f"this looks like JSON; {_UNREAD['json']}")
    top = _QUOTED.sub("q", "\n".join(text[:10_000_000].split("\n", TOP_ROWS)[:TOP_ROWS]))
    lines = [line.strip(" ") for line in top.split("\n") if line.strip()]
    separator = separator or _separator(lines, narrow, suffix in (".csv", ".tsv"))
    mark = None if separator == " " else separator
    above = [""] * preamble.count("\n")  # skipped lines are left empty, so that rows keep their numbers
    # numpy.savetxt and many edge lists write the header as a comment, right above the numbers.
    names, first = preamble[:-1].rpartition("\n")[2].partition("# ")[2], lines[0].split(mark)
    if len(names.split(mark)) == len(first) > 1 and is_value(first[0]) and not any(map(is_value, names.split(mark))):
        above[-1] = names
    remark = rf'\n(?:#(?: [^"\n{re.escape(mark or "")}]*)?|{_RULE}|[^\S\n]++)(?=\n)'
    text = re.sub(remark, "\n", "\n".join([*above, text]))
    columns = range(max(len(line.split(mark)) for line in lines) + 1)
    verbatim = {"dtype": TEXT, "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    try:
        return pd.read_csv(io.BytesIO(text.encode()), sep=mark or r"\s+", names=columns, **verbatim), separator
    except pd.errors.ParserError as error:
        unclosed = re.search(r"EOF inside string starting at row (\d+)", str(error))
        reason = f"row {int(unclosed[1]) + 1} opens a quote that is never closed" if unclosed else str(error).strip()
        raise ValueError(reason) from None


def _separator(lines: list[str], narrow: bool, named_csv: bool) -> str:
    """The mark that most lines hold. Commas lose a tie, and spaces come last, since both also occur in values."""
    count = {mark: sum(mark in line for line in lines) for mark in "\t;|, "}
    best = max("\t;|,", key=count.__getitem__)
    if 2 * count[best] > len(lines) or (not narrow and count[best] >= count[" "]):
        return best
    spaced = re.fullmatch(r"[-+.\deE]+( +[-+.\deE]+)+", lines[-1]) or (" " in lines[0] and not named_csv)
    return " " if not narrow or (spaced and 2 * count[" "] > len(lines)) else "\x1f"  # which no text holds


def sheet_grid(data: bytes, sheet: str | None, narrow: bool) -> pd.DataFrame:
    """The cells of the named sheet, or of the first visible one that is more than a cover note."""
    import openpyxl

    with parsing("an .xlsx workbook"), warnings.catch_warnings(action="ignore"):  # of styles, which hold no data
        check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        pages = [page for page in book if page.sheet_state == "visible"]
        if sheet is not None and not (pages := [page for page in book if page.title.lower() == sheet.lower()]):
            raise OptionError(f"there is no sheet {sheet!r}; the sheets are {', '.join(book.sheetnames)}")
        for page in pages:
            page.reset_dimensions()  # some writers record too few rows
            if len(rows := list(page.values)) > 1 and (narrow or max(map(len, rows)) > 1):
                break
        # Python prints each type of cell without loss.
        columns = [["" if cell is None else str(cell).strip() for cell in column] for column in zip_longest(*rows)]
    return pd.DataFrame(dict(enumerate(columns or [[]])), dtype=TEXT)


def parquet_frame(data: bytes, coded: bool) -> pd.DataFrame:
    """With `coded`, text comes as categories."""
    pa.array(pd.PeriodIndex([], freq="D").array)  # until pandas has shown Arrow a period, it reads them as integers
    with parsing("Parquet"):
        file = parquet.ParquetFile(pa.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups), file.metadata.num_rows)
        texts = [field.name for field in file.schema_arrow if coded and field.type in (pa.string(), pa.large_string())]
        for column in (file.schema_arrow.pandas_metadata or {}).get("columns", []):
            if "pyarrow" in column["numpy_type"] and column["field_name"] in texts:  # pandas 2 cannot take it coded
                texts.remove(column["field_name"])
        return as_pandas(parquet.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read())


def json_frame(data: bytes) -> pd.DataFrame:
    """JSON has no dates, and Arrow's guess at them drops their zones; so strings are left to the text parsers."""
    with parsing("JSON Lines, which is one object on each line and nothing else"):
        table = json.read_json(pa.BufferReader(data))
        strings = [field.name for field in table.schema if field.type in (pa.string(), pa.timestamp("s"))]
        if pa.timestamp("s") in table.schema.types:
            options = json.ParseOptions(explicit_schema=pa.schema(dict.fromkeys(strings, pa.string())))
            table = json.read_json(pa.BufferReader(data), parse_options=options).select(table.column_names)
        return as_pandas(table).astype(dict.fromkeys(strings, TEXT))
