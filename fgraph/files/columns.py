"""Text cells as numbers and as ids, with errors that point at the cell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from fgraph.files.sources import InputError

MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "\\n"})

_WHOLE = r"0|-?[1-9][0-9]*"
_EXPONENT = r"-?[0-9](?:\.[0-9]+)?[eE]\+[0-9]{1,2}"
_EXACT_FLOATS = 2**53
_SPREADSHEET_ERRORS = ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"]
_LOOKALIKES = {0xFF10 + digit: str(digit) for digit in range(10)} | {0xA0: " ", 0x202F: " "}


@dataclass(frozen=True)
class Cells:
    """Columns laid end to end, so that one spelling of numbers or dates is settled for all of them.

    The index of `text` is the position in that layout, and survives `where`.
    """

    text: pd.Series
    names: Sequence[str]
    rows: pd.Index
    point_is_decimal: bool

    def where(self, mask: pd.Series) -> "Cells":
        return self if mask.all() else replace(self, text=self.text[mask])

    def missing(self, markers: frozenset[str] = MISSING) -> pd.Series:
        return self.text.str.lower().isin(markers)

    def matches(self, pattern: str) -> pd.Series:
        return self.text.str.fullmatch(f"(?:{pattern})").astype(bool)

    def refuse(self, mask: pd.Series, problem: str) -> None:
        """Raise an error about the topmost cell in `mask`, if there is one."""
        if mask.any():
            positions = mask.index[mask.to_numpy(bool)].to_numpy()
            position = positions[np.argmin(positions % len(self.rows))]
            column, row = divmod(position, len(self.rows))
            value = repr(self.text[position][:60]) if self.text[position] else "the empty cell"
            raise InputError(f"row {self.rows[row]}, column {self.names[column]!r}: {value} {problem}")


def number_pattern(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}' \u00a0\u202f\u2009][0-9]{{3}})+"
    return f"[-+\u2212]?(?:(?:{whole})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"


def is_number(cells: Cells) -> pd.Series:
    """Which cells are numbers under either decimal mark."""
    return cells.matches(f"{number_pattern('.')}|{number_pattern(',')}")


def numbers(cells: Cells, decimal: str | None, *, exact: bool = True) -> pd.Series:
    """Finite numbers, as int64 if all are whole. With `exact`, a long integer is never rounded."""
    plain = cells.matches(r"-?[0-9]+")
    text = cells.text
    if not plain.all():
        text = _with_decimal_point(cells, decimal)
        if exact:
            text = text.str.replace(r"\.0*$", "", regex=True)
            plain = replace(cells, text=text).matches(r"-?[0-9]+")
    if plain.all():
        try:
            return _cast(text, pa.int64())
        except pa.ArrowInvalid:
            pass  # beyond 64 bits: judged as floats below
    values = _cast(text, pa.float64())
    cells.refuse(np.isinf(values), "is too large")
    if exact:
        problem = "would be rounded; write all the values as whole numbers below 2**63"
        cells.refuse(plain & (values.abs() >= _EXACT_FLOATS), problem)
    return values


def _with_decimal_point(cells: Cells, decimal: str | None) -> pd.Series:
    if decimal is None:
        has_comma = cells.text.str.contains(",", regex=False).any()
        decimal = "." if cells.point_is_decimal and not has_comma else _decimal_mark(cells)
    bad = ~cells.matches(number_pattern(decimal))
    if bad.any():
        cells.refuse(~is_number(cells), "is not a finite number")
        cells.refuse(bad, f"does not have the decimal mark {decimal!r}; use one mark, or set decimal")
    if decimal == "." and cells.matches("[-+0-9eE.]*").all():
        return cells.text
    text = cells.text.str.replace("\u2212", "-", regex=False)
    return text.str.replace(f"[^-+0-9eE{decimal}]", "", regex=True).str.replace(",", ".", regex=False)


def _decimal_mark(cells: Cells) -> str:
    point, comma = (cells.matches(number_pattern(mark)) for mark in ".,")
    if point.all() and comma.all():
        cells.refuse(
            cells.matches(".*[.,].*"),
            "has a decimal mark or a thousands separator; set decimal to '.' or ','",
        )
    return "," if comma.sum() > point.sum() else "."


def _cast(text: pd.Series, kind: pa.DataType) -> pd.Series:
    return pd.Series(np.array(pa.array(text).cast(kind)), index=text.index)


def ids(cells: Cells) -> pd.Series:
    """The cells that hold an id: ints if all are whole numbers that no other spelling could merge with."""
    cells = cells.where(~cells.text.isin(["", "-"]))
    cells.refuse(cells.text.isin(_SPREADSHEET_ERRORS), "is a spreadsheet error, not an id")
    cells.refuse(cells.matches(r"#\s.*"), "could be a comment or an id; remove the row or the '#'")
    if not cells.matches("[ -~]*").all():
        cells.refuse(cells.text.str.contains("\n", regex=False), "runs over several lines; check its quotes")
        # Ids that differ only in how an accent, a digit or a space is encoded are one id.
        cells = replace(cells, text=cells.text.str.normalize("NFC").str.translate(_LOOKALIKES))
    # Among numbers NA is a gap; among names it may be Namibia.
    present = cells.where(~cells.missing())
    text = present.text
    if len(text) and present.matches(rf"(?:{_WHOLE})(?:\.0+)?|{_EXPONENT}").all():
        whole = _whole_numbers(present)
        if whole is not None:
            return whole
    return cells.text.astype(object)


def required_ids(cells: Cells, count: int) -> pd.Series:
    """The `ids` of the cells, of which the first `count` must each have one."""
    found = ids(cells)
    required = cells.text.index[:count]
    cells.refuse(pd.Series(~required.isin(found.index), index=required), "is no id, and every row needs one")
    return found


def _whole_numbers(cells: Cells) -> pd.Series | None:
    """Ids as ints, also where a gap in the column or `numpy.savetxt` made floats of them."""
    text = cells.text.str.replace(r"\.0+$", "", regex=True)
    if cells.matches(_EXPONENT).any():
        values = _cast(text, pa.float64())
        return values.astype("int64") if ((values % 1 == 0) & (values.abs() < _EXACT_FLOATS)).all() else None
    try:
        return _cast(text, pa.int64())
    except pa.ArrowInvalid:
        return pd.Series([int(digits) for digits in text], index=text.index, dtype=object)
