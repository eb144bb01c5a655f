"""Pictures of a combination of forecasts."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fgraph.forecasts.baselines import RIVALS
from fgraph.forecasts.combination import Combination
from fgraph.forecasts.tables import TableCombination
from fgraph.inputs import times
from fgraph.plots.canvas import Entry, axes, count_ticks, legend, outline, widen_hidden
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.ragged import inverse, sums_by

_DASHES: tuple[Any, ...] = (":", "-.", "--", (0, (6, 2)))


def cumulative_loss(result: Combination | TableCombination, ax: Axes | None = None, *, relative: bool = True) -> Axes:
    """The loss so far of the combination and of each baseline. A table's series are added up by forecast date.

    With `relative`, the mean's loss is subtracted, since the totals themselves would lie almost on one another.

    >>> import fgraph as fg
    >>> cumulative_loss(fg.combine([[1, 4]] * 50, [2] * 50, fg.delayed(50, 3))).get_ylabel()
    "loss so far, less the mean's"
    """
    if not isinstance(result, Combination | TableCombination):
        raise TypeError(f"expected the result of combine or combine_table, not {type(result).__name__}")
    turns, losses = turns_of(result), np.column_stack([result.losses, result.rival_losses])
    known = np.isfinite(losses).sum(axis=0) > 0  # a combination saved by version 1 has no baselines
    relative = relative and bool(known[1])
    steps = np.nan_to_num(losses - losses[:, 1:2] if relative else losses)
    ax, entries = axes(ax), list[Entry]()
    for name, column, dashes, shown in zip(("combination", *RIVALS), steps.T, ("-", *_DASHES), known, strict=True):
        if shown:
            curve = np.cumsum(sums_by(turns, column, int(turns.max()) + 1))
            kept = outline(curve)
            entries.append((ax.plot(kept + 1, curve[kept], linestyle=dashes, linewidth=1.4 if entries else 2)[0], name))
    widen_hidden(ax, list(ax.lines)[-len(entries) :])
    count_ticks(ax.xaxis)
    unit = "rounds played" if isinstance(result, Combination) else "forecast dates"
    ax.set(xlabel=unit, ylabel="loss so far, less the mean's" if relative else "loss so far")
    legend(ax, entries)
    return ax


def turns_of(result: Combination | TableCombination) -> Ints:
    """Each round's place in time."""
    if isinstance(result, TableCombination):
        return np.unique(times(result.index.get_level_values(result.made), "made").values, return_inverse=True)[1]
    return np.arange(len(result.losses)) if result.history is None else inverse(result.history.graph.sequence)


def weights_by_date(result: TableCombination) -> Floats:
    """The mean weights of the rounds made at each date."""
    turns = turns_of(result)
    totals = np.column_stack([sums_by(turns, column, int(turns.max()) + 1) for column in result.plays.T])
    return totals / np.maximum(totals.sum(axis=1, keepdims=True), 1)
