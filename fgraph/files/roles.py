"""Which columns of a table of losses or forecasts are actions, and which labels the rounds.

A column's type or the file's own index settles its role. Where only a name or a trend hints at one, the user is asked.
"""

import re

import numpy as np
import pyarrow as pa

from fgraph._errors import Option, OptionError
from fgraph.files.cells import is_number, numbers
from fgraph.files.headers import bare_name
from fgraph.files.tables import FileTable
from fgraph.files.times import is_date

_COUNTER_NAME = re.compile(r"t|round|row|index|step|period|epoch|iteration|time(stamp)?|date|day|week|month|year|id")


def dated(table: FileTable, free: list[int]) -> int | None:
    """The one of the `free` columns that holds dates, or else the file's own index."""
    found = [each for each in free if not re.match(r"-?\d*[.,]?\d+$|\[", str(table.frame[each].iloc[0]))]
    found = [each for each in found if is_date(table.cells(each)).mean() > 0.5] or sorted({*table.labels} & {*free})
    if len(found) > 1:
        both = " and ".join(repr(table.names[each]) for each in found[:2])
        raise OptionError(f"columns {both} could both label the rounds; name one with ", Option("index"))
    return found[0] if found else None


def actions_and_labels(table: FileTable, free: list[int], labels: int | None) -> tuple[list[int], int | None]:
    """The positions of the actions among the `free` columns, and of the labels, unless those are known."""
    actions, known = [], labels is not None
    for position in sorted(set(free) - {labels, *table.labels}):
        if (role := _role(table, position, known)) == "labels" and labels is None:
            labels = position
        elif role == "action":
            actions.append(position)
        elif role != "notes":
            doubt = {"text": "holds no numbers", "named": "could label the rounds"}.get(role, "counts like row numbers")
            index = ("name it with ", Option("index"), ", or ") if labels is None and role != "text" else ()
            column = f"column {table.names[position]!r}"
            raise OptionError(f"{column} {doubt}; ", *index, "list the columns to play with ", Option("columns"))
    return actions, labels


def _role(table: FileTable, position: int, has_labels: bool) -> str:
    """Action, labels or notes; or, for a doubtful column, text, counts or named."""
    name, column, rows = table.names[position], table.frame[position], len(table.frame)
    is_counter = _COUNTER_NAME.fullmatch(bare_name(name))
    plain = "named" if is_counter or re.fullmatch(r"(?i:.*[\W_]id|unnamed: 0|)|.*[a-z]I[dD]", name) else "action"
    try:
        values = np.asarray(column if column.dtype == float else pa.array(column).cast(pa.float64()))
    except pa.ArrowException:
        if any(re.fullmatch(r"-?\d*[.,]0*[1-9][\de-]*", str(cell)) for cell in column.head()):
            return plain  # a fraction settles it, and spares a wide table the passes below
        cells = table.cells(position)
        cells = cells.where(~cells.missing())
        if len(cells.values) and cells.is_text and cells.matches(r"\pL(?s:.*)").all() and not is_number(cells).any():
            if len(cells.values) < rows or cells.values.nunique() == 1 < rows:
                return "notes"  # words with gaps, or one word throughout, are neither losses nor labels
            return "labels" if position == table.used[0] and cells.values.is_unique else "text"
        if not len(cells.values) or not is_number(cells).all() or (cells.is_text and cells.matches(".*[.,].*").any()):
            return "text" if is_date(cells).any() else plain  # an action written badly, such as 5%, must fail as one
        values = numbers(cells).to_numpy()
    # The first rows usually settle it.
    if any((part < 0).any() or (part > np.floor(part)).any() for part in (values[:100], values)):
        return plain
    steps = np.diff(values[np.isfinite(values)])
    if is_counter and (steps > 0).sum() == rows - 1:
        return "labels"
    by_ones = 2 * max((steps == 1).sum(), (steps == -1).sum()) > rows  # also if it restarts for each series
    trends = not has_labels and np.count_nonzero(steps) > 1 and ((steps >= 0).all() or (steps <= 0).all())
    return "counts" if by_ones or trends else plain
