"""A certificate in small fractions, which a reader can check by hand."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fgraph._libraries import pd
from fgraph.solvers.kernel import Floats

MAX_QUOTED_ROUNDS = 10_000
DIGITS = 10**8

Tables = dict[str, dict[str, list[Any]]]  # by title, then by column


@dataclass(frozen=True, repr=False)
class Certificate:
    """The fractions in `tables` are exactly feasible, and prove lower <= optimum <= upper by themselves."""

    lower: Fraction
    upper: Fraction | float
    tables: Tables

    def to_frames(self) -> dict[str, "pd.DataFrame"]:
        return {title: pd.DataFrame(columns) for title, columns in self.tables.items()}

    def __repr__(self) -> str:
        upper = self.upper if self.upper == math.inf else math.ceil(self.upper * DIGITS) / DIGITS
        lines = [f"{math.floor(self.lower * DIGITS) / DIGITS:.8f} <= optimum <= {upper:.8f}"]
        for title, columns in self.tables.items():
            cells = [[name, *map(str, values)] for name, values in columns.items()]
            widths = [max(map(len, column)) for column in cells]
            rows = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*cells, strict=True))
            lines += ["", title, *rows]
        return "\n".join(lines)


def numerators(values: Floats, largest: int) -> Floats:
    """Whole numbers up to `largest`, in nearly the ratios of `values`: the smallest that fit to the solver's accuracy,
    or else those that fit best. No value that matters is rounded to 0."""
    values, candidates = values / (values.max() or 1), np.arange(1, largest + 1)
    sample = np.unique(values.round(5))[:, None]
    sample = sample[:: len(sample) // 100 + 1]
    errors = np.abs(sample - np.rint(sample * candidates) / candidates).max(axis=0)
    accuracy = min(0.5 / largest, 5e-4)
    return np.maximum(np.rint(values * candidates[np.maximum(errors, accuracy).argmin()]), values > accuracy)


def fractions(counts: Any, total: float) -> list[Fraction]:
    return [Fraction(int(count), max(int(total), 1)) for count in counts]
