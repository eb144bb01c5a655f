"""A table's cells as numbers and as ids, with errors that point at the cell."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from fgraph._errors import Option, OptionError

TEXT = pd.ArrowDtype(pa.string())
MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "\\n"})
NEVER = frozenset({"inf", "infinity", "never"})
EXACT_FLOATS = 2**53

# A gap may have made floats of whole numbers, but 7.000 may be 7000.
_WHOLE = r"(?:0|-?[1-9][0-9]*)(?:\.00?|\.0000+)?|-?[0-9](?:\.[0-9]+)?[eE]\+(?:0[0-9]|1[0-4])"
_LOOKALIKES = {0xFF10 + digit: str(digit) for digit in range(10)} | {0xA0: " ", 0x202F: " "}


class FileOptions(TypedDict, total=False):
    """Options of every reader, for what a file leaves open."""

    header: bool | None
    separator: str | None
    encoding: str
    sheet: str | None
    decimal: str | None
    date_order: str | None


class Cells(NamedTuple):
    """Columns laid end to end, so that one spelling of numbers or dates is settled for all of them."""

    values: pd.Series  # text or a stored type; the index is the position in that layout, and survives `where`
    names: Sequence[str]
    rows: pd.Index
    layout: FileOptions

    @property
    def is_text(self) -> bool:
        return self.values.dtype == TEXT

    def where(self, mask: pd.Series) -> "Cells":
        return self if mask.all() else self._replace(values=self.values[mask])

    def missing(self, markers: Collection[str] = MISSING) -> pd.Series:
        return self.values.str.lower().isin(list(markers)).astype(bool) if self.is_text else self.values.isna()

    def matches(self, pattern: str) -> pd.Series:
        return self.values.str.match(f"(?:{pattern})$").astype(bool)

    def refuse(self, mask: pd.Series, *problem: object) -> None:
        """Raise an error about the topmost cell in `mask`, if there is one."""
        if mask.any():
            positions = mask.index[mask.to_numpy(bool)].to_numpy()
            position = positions[np.argmin(positions % len(self.rows))]
            column, row = divmod(position, len(self.rows))
            shown = repr(text[:60]) if (text := as_text(self.values.loc[[position]]).iloc[0]) else "the empty cell"
            raise OptionError(f"row {self.rows[row]}, column {self.names[column]!r}: {shown} ", *problem)


def stacked(columns: Sequence[pd.Series]) -> pd.Series:
    """The columns end to end: in their stored type if they share one that holds them exactly, and else as text."""
    columns = list(map(_widened, columns))
    kinds = {"zoned" if isinstance(each.dtype, pd.DatetimeTZDtype) else each.dtype.kind for each in columns}
    if kinds == {"i", "f"} and not any(each.abs().ge(EXACT_FLOATS).any() for each in columns if each.dtype.kind == "i"):
        columns = [each.astype(float) for each in columns]
    elif len(kinds) > 1 or not kinds <= {*"ifmM", "zoned"}:
        columns = list(map(as_text, columns))
    return pd.concat(columns, ignore_index=True)


def _widened(column: pd.Series) -> pd.Series:
    if column.dtype == object and isinstance(next(iter(column.dropna()), None), np.ndarray):
        raise ValueError("a column that is needed holds lists; give each value a row or a column of its own")
    if isinstance(column.dtype, pd.PeriodDtype | pd.DatetimeTZDtype):
        return column.dt.tz_convert("UTC") if column.dtype.kind == "M" else column.dt.to_timestamp()
    if column.dtype.kind in "bi" or (column.dtype.kind == "u" and not column.ge(2**63).any()):
        return column.astype("Int64" if column.hasnans else "int64")
    return column.astype(float) if column.dtype.kind == "f" else column


def as_text(column: pd.Series) -> pd.Series:
    if column.dtype == "category":  # by way of Arrow, or each cell would become a Python string
        column = pd.Series(pa.array(column).dictionary_decode().cast(pa.string()), column.index, TEXT)
    text = column.str.strip() if column.dtype == TEXT else column.astype("string[pyarrow]").astype(TEXT)
    return text.fillna("") if text.hasnans else text


def _number_pattern(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}' \u00a0\u202f\u2009][0-9]{{3}})+"
    return f"[-+\u2212]?(?:(?:{whole})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:true|false)"


def is_number(cells: Cells) -> pd.Series:
    """Which cells are numbers under either decimal mark. True and false are 1 and 0."""
    if cells.is_text:
        return cells.matches(f"{_number_pattern('.')}|{_number_pattern(',')}")
    return cells.values.notna() & (cells.values.dtype.kind in "if")


def numbers(cells: Cells, *advice: object, exact: bool = True) -> pd.Series:
    """Finite numbers. With `exact` they are int64 if all are whole, and a long integer is never rounded."""
    values = cells.values
    if cells.is_text:
        plain, values = _as_floats(cells, *advice)
        if exact and (np.floor(values) == values).all() and plain.matches(r"-?[0-9]+(?:\.0*)?").all():
            with suppress(pa.ArrowInvalid):  # beyond 64 bits
                return _cast(replaced(plain.values, {r"\.0*$": ""}), pa.int64())
        if exact and (large := values.abs() >= EXACT_FLOATS).any():
            cells.refuse(large & plain.matches(r"-?[0-9]+"), "would be rounded; write all as whole numbers below 2**63")
    cells.refuse(
        ~np.isfinite(values) if values.dtype == float else ~is_number(cells), "is not a finite number", *advice
    )
    return values.astype("int64") if values.dtype.kind == "i" else values


def _as_floats(cells: Cells, *advice: object) -> tuple[Cells, pd.Series]:
    """The numbers as Python spells them, and their values. Where commas separate the cells, a point is decimal."""
    decimal, commas_separate = cells.layout.get("decimal"), cells.layout["separator"] == ","
    if decimal == "." or (decimal is None and (commas_separate or cells.matches(r"(?:-?0|.*\d{4})\..*").any())):
        with suppress(pa.ArrowInvalid):
            return cells, _cast(cells.values, pa.float64())
    fits = {mark: cells.matches(_number_pattern(mark)) for mark in ".,"}
    cells.refuse(~fits["."] & ~fits[","], "is not a finite number", *advice)
    if decimal is None and fits["."].all() and fits[","].all():
        doubtful = cells.matches(".*,.*" if commas_separate else ".*[.,].*")
        cells.refuse(doubtful, "has a decimal mark or a thousands separator; set ", Option("decimal"), " to '.' or ','")
    decimal = decimal or max(fits, key=lambda mark: fits[mark].sum())
    cells.refuse(~fits[decimal], f"lacks the decimal mark {decimal!r}; use one mark, or set ", Option("decimal"))
    edits = {"\u2212": "-", "(?i:true)": "1", "(?i:false)": "0", f"[^-+0-9eE{decimal}]": "", ",": "."}
    plain = cells._replace(values=replaced(cells.values, edits))
    return plain, _cast(plain.values, pa.float64())


def replaced(text: pd.Series, edits: dict[str, str]) -> pd.Series:
    for pattern, replacement in edits.items():
        text = text.str.replace(pattern, replacement, regex=True)
    return text


def _cast(text: pd.Series, kind: pa.DataType) -> pd.Series:
    return pd.Series(np.array(pa.array(text).cast(kind)), index=text.index)


def ids(cells: Cells, required: int) -> pd.Series:
    """The cells that hold an id, as the first `required` must. They are ints if no two spellings would merge."""
    if cells.values.dtype == "int64":
        return cells.values
    if cells.values.dtype == float:  # as Arrow reads a hash of 64 bits from JSON
        cells.refuse(cells.values.abs() >= EXACT_FLOATS, "is a rounded id, and may merge with others; save ids as text")
    codes, distinct = pd.factorize(cells.values, use_na_sentinel=False)
    np.minimum.at(firsts := np.full(len(distinct), len(codes)), codes, np.arange(len(codes)))
    known = _distinct_ids(cells._replace(values=as_text(pd.Series(distinct, firsts))))
    places = codes if len(known) == len(firsts) else known.index.get_indexer(firsts)[codes]
    cells.refuse(pd.Series(places[:required] < 0), "is no id, and every row needs one")
    found = pd.Series(known.to_numpy().take(places), dtype=known.dtype, copy=False)
    return found if places.min() >= 0 else found[places >= 0]


def normalised(cells: Cells) -> Cells:
    """How an accent, a digit or a space is encoded makes no other id."""
    if cells.matches("[ -~]*").all():
        return cells
    return cells._replace(values=as_text(cells.values.astype(object).str.normalize("NFC").str.translate(_LOOKALIKES)))


def _distinct_ids(cells: Cells) -> pd.Series:
    cells = cells.where(~cells.values.isin(["", "-"]))
    odd = cells.where((cells.values.str.startswith("#") | cells.values.str.contains("\n", regex=False)).astype(bool))
    odd.refuse(odd.matches(r"#(?:DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)"), "is a spreadsheet error, not an id")
    odd.refuse(odd.matches(r"#\s.*"), "could be a comment or an id; remove the row or the '#'")
    odd.refuse(odd.matches(r"(?s:.*\n.*)"), "runs over several lines; check its quotes")
    cells = normalised(cells)
    present = cells.where(~cells.missing())  # among numbers NA is a gap; among names it may be Namibia
    if len(present.values) and re.fullmatch(_WHOLE, present.values.iloc[0]) and present.matches(_WHOLE).all():
        whole = [int(text.partition(".")[0]) if "+" not in text else float(text) for text in present.values.tolist()]
        if not any(each % 1 for each in whole):  # numpy.savetxt writes exponents
            return pd.Series(list(map(int, whole)), present.values.index)
    return cells.values.astype(object)
