"""The layout of the tables from `compare` and `sweep`, and their division into curves."""

from collections.abc import Sequence
from typing import Any

from fgraph._libraries import pd
from fgraph.programs.catalogue import PROGRAMS

FIGURES = {"value": "", "gap": "_gap", "seconds": "_seconds"}  # each figure's suffix to the program's name
RESULT_COLUMNS = {program + suffix for program in PROGRAMS for suffix in FIGURES.values()} | {"status", "message"}

Columns = str | Sequence[str] | None


def programs_in(table: "pd.DataFrame") -> list[str]:
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"expected a table from compare or sweep, not {type(table).__name__}")
    programs = [column for column in table.columns if column in PROGRAMS]
    if not programs or table.empty:
        raise ValueError("the table has no rows, or no column of a program such as 'upper_bound'")
    return programs


def gaps(table: "pd.DataFrame", program: str) -> "pd.Series":
    """A table that was cut down to its values is taken as exact."""
    return table.get(program + FIGURES["gap"], table[program] * 0)


def parameters_in(table: "pd.DataFrame") -> list[str]:
    """The columns of a sweep that come before its results: `family`, the grid's parameters and `rounds`."""
    first_result = next(place for place, column in enumerate(table.columns) if column in RESULT_COLUMNS)
    return list(table.columns[:first_result])


def curves(table: "pd.DataFrame", x: str, by: Columns) -> list[tuple[dict[str, Any], "pd.DataFrame"]]:
    """The rows that agree on the columns `by`, each group with those values and in the order of `x`."""
    given = [by] if isinstance(by, str) else list(by or ())
    for column in [x, *given]:
        if column not in table.columns:
            raise ValueError(f"the table has no column {column!r}; its parameters are {parameters_in(table)}")
    if not pd.api.types.is_numeric_dtype(table[x]):
        raise ValueError(f"x must name a column of numbers, and {x!r} is not one")
    # Parameters can be lists or graphs, which only their text can group.
    table = table[table[x].notna()].reset_index(drop=True)
    text = table[list(dict.fromkeys([*parameters_in(table), *given, x]))].map(repr)
    keys = given if by is not None else _held_fixed(text, x)
    groups = [rows.index for _, rows in text.groupby(keys, sort=False)] if keys else [table.index]
    return [({key: table.at[rows[0], key] for key in keys}, table.loc[rows].sort_values(x)) for rows in groups]


def _held_fixed(parameters: "pd.DataFrame", x: str) -> list[str]:
    """Every parameter but x and those that move in step with it, such as a size from which `rounds` follows."""
    families = [rows for _, rows in parameters.groupby("family")] if "family" in parameters else [parameters]

    def moves_with_x(column: str) -> bool:
        varies = any(rows[column].nunique() > 1 and rows[x].nunique() > 1 for rows in families)
        return varies and all(_determine(rows, [column], x) for rows in families)

    others = [column for column in parameters.columns if column != "rounds"]
    # `rounds` is a parameter in its own right only if the others leave it open.
    candidates = others if "rounds" in parameters and _determine(parameters, others, "rounds") else parameters.columns
    return [column for column in candidates if column != x and not moves_with_x(column)]


def _determine(rows: "pd.DataFrame", causes: list[str], effect: str) -> bool:
    return bool(causes) and rows.groupby(causes)[effect].nunique().max() == 1
