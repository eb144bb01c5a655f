"""A command's answer on standard output, as text or as strict JSON."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any, NamedTuple

from fgraph._libraries import pd
from fgraph.graphs.base import Graph
from fgraph.programs.certificate import Certificate
from fgraph.solvers.kernel import Floats


class Answer(NamedTuple):
    """One result in every form. `frame` and `panels` are called only if --output or --plot asks for them."""

    data: dict[str, Any]
    lines: list[str]
    panels: Sequence[Callable[[Any], object]]  # each draws on the axes that it is given
    frame: "Callable[[], pd.DataFrame] | None" = None
    failure: str | None = None  # reported after whatever did succeed


def show(answer: Answer, as_json: bool) -> None:
    if as_json:
        print(json.dumps(_strict(answer.data), indent=2, allow_nan=False))
    else:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print("\n".join(map(printable, answer.lines)).encode(encoding, "backslashreplace").decode(encoding))


def printable(text: str) -> str:
    """One line, with escapes in place of the characters that a terminal would obey."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], align: str, out_of: int = 0) -> list[str]:
    """Indented columns; `align` has a < or > for each. `rows` may be a few `out_of` many."""
    cells = [list(map(printable, row)) for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    layout = "".join(f"  {{:{side}{width}}}" for side, width in zip(align, widths, strict=True))
    more = [f"  and {out_of - len(rows):,} more, which --json lists"] * (out_of > len(rows))
    return [layout.format(*row).rstrip() for row in cells] + more


def figure(value: float | None, layout: str | None = None) -> str:
    """By default, two decimals for numbers of everyday size and four digits for others."""
    if value is None or math.isnan(value):
        return "-"
    return format(value, layout or (",.2f" if 0.1 <= abs(value) < 1e15 else ".4g"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def graph_data(graph: Graph) -> dict[str, Any]:
    return {"kind": graph.kind, "rounds": len(graph)}


def column_data(names: Iterable[Any], losses: Floats, mean_weights: Floats) -> list[dict[str, Any]]:
    figures = zip(map(str, names), losses.tolist(), mean_weights.tolist(), strict=True)
    return [{"name": name, "loss": loss, "mean_weight": weight} for name, loss, weight in figures]


def _strict(value: Any) -> Any:
    """JSON has no NaN, infinity, times or fractions."""
    if isinstance(value, Fraction | datetime | timedelta):
        return str(value)
    if isinstance(value, Certificate):
        return _strict(vars(value))
    if isinstance(value, dict):
        return {name: _strict(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_strict, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
