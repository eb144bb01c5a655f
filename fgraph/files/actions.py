"""Telling the actions of a loss table from the column that labels its rounds."""

import re

from fgraph.files.columns import Cells, is_number, numbers
from fgraph.files.headers import LABEL_NAME, name_key
from fgraph.files.sources import InputError
from fgraph.files.tables import Table
from fgraph.files.times import is_date

_NOTES = re.compile(r"(note|remark|comment|description)s?")
_FRACTION = re.compile(r"-?[0-9]*[.,]0*[1-9][0-9]*")
_ADVICE = "name it as index, or list the actions in columns"


def actions_and_labels(table: Table, labels: int | None, others: list[int]) -> tuple[list[int], int | None]:
    """The positions of the actions and of the labels, which are looked for unless given. `others` are neither."""
    actions = []
    for position, name in enumerate(table.names):
        if position == labels or position in others:
            continue
        cells = table.cells(position)
        if _NOTES.fullmatch(name_key(name)) and not is_number(cells).any():
            continue
        if not _holds_labels(cells, position):
            actions.append(position)
        elif labels is None:
            labels = position
        else:
            raise InputError(
                f"columns {table.names[labels]!r} and {name!r} both hold labels; list the actions in columns"
            )
    if not actions:
        raise InputError(f"no column holds losses; {table.listing()}")
    return actions, labels


def _holds_labels(cells: Cells, position: int) -> bool:
    """Whether one column labels the rounds; an error where it could as well be an action."""
    (name,) = cells.names
    named_as_labels = LABEL_NAME.fullmatch(name_key(name)) is not None
    if not named_as_labels and _FRACTION.fullmatch(cells.text.iloc[0]):
        return False  # the usual case, settled without a pass over the column
    if not is_number(cells).any():
        # A column of 5% or of yes and no is an action written badly: it must fail as one.
        has_words = position == 0 and cells.matches(r"\pL.*").all() and cells.text.is_unique
        return bool(named_as_labels or has_words or is_date(cells).all())
    whole = cells.matches(r"[0-9]{1,18}(?:\.0+)?").all()
    if named_as_labels and (name or position == 0) and whole and cells.text.is_unique:
        return True
    if named_as_labels:
        raise InputError(f"column {name!r} could label the rounds or be an action; {_ADVICE}")
    if whole:
        values = numbers(cells, ".")
        if (values.is_monotonic_increasing or values.is_monotonic_decreasing) and values.nunique() > 2:
            raise InputError(f"column {name!r} counts like row numbers or dates; {_ADVICE}")
    return False
