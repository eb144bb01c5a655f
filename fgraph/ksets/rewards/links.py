"""Link functions: a round pays psi(r . p) instead of r . p."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fgraph.solvers.kernel import Floats


@dataclass(frozen=True)
class Link:
    """A concave, non-decreasing function and its derivative, which must be finite at 0.

    Both take and return numpy arrays. `LOG_LINK` is ln(1 + x).

    >>> saturating = Link(lambda x: 1 - np.exp(-x), lambda x: np.exp(-x), "1 - exp(-x)")
    >>> saturating.steepest(reach=3)
    1.0
    """

    value: Callable[[Any], Any] = field(repr=False)
    slope: Callable[[Any], Any] = field(repr=False)
    name: str = "link"

    def slopes(self, points: Floats) -> Floats:
        return np.broadcast_to(np.asarray(self.slope(points), dtype=np.float64), points.shape)

    def steepest(self, reach: float) -> float:
        """The slope at 0, after checking the assumptions on a grid over [0, reach]."""
        grid = np.linspace(0.0, reach, 257)
        with np.errstate(all="ignore"):
            values, slopes = np.asarray(self.value(grid), dtype=np.float64), self.slopes(grid)
        if values.shape != grid.shape or not (np.isfinite(values).all() and np.isfinite(slopes).all()):
            raise ValueError(f"the link needs a finite value and slope at each point of [0, {reach:g}]")
        slack = 1e-7 * (abs(slopes[0]) + np.abs(values).max())
        if slopes.min() < 0 or np.diff(slopes).max() > slack:
            raise ValueError(f"the link must be concave and non-decreasing on [0, {reach:g}]")
        chords = np.diff(values) / np.diff(grid)
        if (chords > slopes[:-1] + slack).any() or (chords < slopes[1:] - slack).any():
            raise ValueError("the link's slope is not the derivative of its value")
        return float(slopes[0])


def _log_slope(x: Floats) -> Floats:
    return 1.0 / (1.0 + x)


LOG_LINK = Link(np.log1p, _log_slope, "ln(1 + x)")
