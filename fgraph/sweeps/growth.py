"""Power laws fitted to a sweep."""

import math

import numpy as np

from fgraph._checks import real_number
from fgraph._libraries import pd
from fgraph.solvers.kernel import Floats
from fgraph.sweeps.columns import Columns, curves, gaps, programs_in


def growth_exponents(
    table: "pd.DataFrame", x: str = "rounds", by: Columns = None, *, max_gap: float = 1e-3
) -> "pd.DataFrame":
    """Fit value = coefficient * x^exponent by least squares on the logarithms, for each curve and program.

    A curve is the rows that agree on the columns `by`: by default the family and every parameter that does not
    move in step with x. Rows with x <= 0 and values with a gap above `max_gap` are left out, and `points` counts
    the rest. The exponent is NaN without two different x, and its `stderr` without three points.

    >>> import fgraph as fg
    >>> table = fg.sweep(lambda side: fg.batched(side**2, side), {"side": [4, 8, 16]}, "upper_bound")
    >>> growth_exponents(table).exponent.round(4).tolist()
    [0.75]
    """
    programs, max_gap, fits = programs_in(table), real_number(max_gap, "max_gap"), []
    for key, rows in curves(table, x, by):
        for program in programs:
            usable = rows[(rows[x] > 0) & np.isfinite(rows[x]) & (rows[program] > 0) & (gaps(rows, program) <= max_gap)]
            exponent, stderr, coefficient = _power_law(usable[x].to_numpy(float), usable[program].to_numpy(float))
            fit = {"exponent": exponent, "stderr": stderr, "coefficient": coefficient, "points": len(usable)}
            fits.append(key | {"program": program} | fit)
    return pd.DataFrame(fits)


def _power_law(x: Floats, y: Floats) -> tuple[float, float, float]:
    if len(set(x)) < 2:
        return math.nan, math.nan, math.nan
    log_x, log_y = np.log(x), np.log(y)
    slope, intercept = np.polyfit(log_x, log_y, 1)
    residual = np.sum((log_y - slope * log_x - intercept) ** 2)
    stderr = math.sqrt(residual / (len(x) - 2) / (len(x) * log_x.var())) if len(x) > 2 else math.nan
    return float(slope), stderr, math.exp(intercept)
