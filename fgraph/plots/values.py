"""Pictures of the programs' solutions and values."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fgraph._checks import check_limit
from fgraph.plots.canvas import (
    GREY,
    Entry,
    axes,
    bin_edges,
    bin_means,
    count_ticks,
    legend,
    log_ticks,
    plain,
    sample_line,
    widen_hidden,
)
from fgraph.programs.independent import IndependentSetBound
from fgraph.programs.lower import LowerBound
from fgraph.programs.result import Bound
from fgraph.programs.upper import OrderBound
from fgraph.solvers.kernel import Floats
from fgraph.sweeps.columns import Columns, curves, gaps, parameters_in, programs_in

MAX_ROWS, MAX_CURVES = 60, 10
OPEN_GAP = 1e-3  # a wider bracket would be visible, so it is drawn
UPPER_ENDS = ("upper_bound", "minimax_regret")  # the programs that minimise; the others report their lower end
# Values often coincide, so each marker shows through the others.
STYLES = {
    "upper_bound": ("UB", "-", "o"),
    "dual_bound": ("dual", "-.", "+"),
    "lower_bound": ("LB", ":", "v"),
    "independent_set_bound": ("ILB", "--", "x"),
    "orthogonal_bound": ("OB", (0, (6, 2, 1, 2, 1, 2)), "*"),
    "minimax_regret": ("minimax regret", (0, (5, 1)), "s"),
    "open_lower_bound": ("open LB", (0, (1, 3)), "^"),
    "open_independent_set_bound": ("open ILB", (0, (3, 3)), "d"),
}


def round_weights(bound: Bound, ax: Axes | None = None) -> Axes:
    """Each round's share of a bound: mu for UB and its dual, epsilon for LB, and sqrt(x) for ILB.

    Above 400 rounds, the line is the mean of each block of rounds and the band is its range.

    >>> import fgraph as fg
    >>> round_weights(fg.lower_bound(fg.batched(9, 3))).get_ylabel()
    'weight ε'
    """
    if isinstance(bound, OrderBound):
        symbol, values = "μ", bound.mu
    elif isinstance(bound, LowerBound):
        symbol, values = "ε", bound.epsilon
    elif isinstance(bound, IndependentSetBound):
        symbol, values = "√x", np.sqrt(bound.packing.masses(bound.graph).own)
    else:
        raise TypeError(
            "expected the result of upper_bound, dual_bound, lower_bound or independent_set_bound, "
            f"not {type(bound).__name__}"
        )
    ax, edges = axes(ax), bin_edges(len(values))
    means = bin_means(values, edges)
    (line,) = ax.plot(edges - 0.5, np.append(means, means[-1]), drawstyle="steps-post", linewidth=1.2)
    lowest, highest = (extreme.reduceat(values, edges[:-1]) for extreme in (np.minimum, np.maximum))
    floor = lowest if len(means) < len(values) else 0
    ax.stairs(highest, edges - 0.5, baseline=floor, fill=True, color=line.get_color(), alpha=0.2, linewidth=0)
    count_ticks(ax.xaxis)
    ax.set(xlabel="round", ylabel=f"weight {symbol}")
    ax.set_ylim(0, 1.05 * ax.dataLim.y1)
    return ax


def bounds(table: pd.DataFrame, ax: Axes | None = None, *, x: str | None = None, by: Columns = None) -> Axes:
    """A table from `compare` as bars, or one from `sweep` as curves against the column `x`.

    `x` defaults to `rounds`, or else to the first parameter that varies, and `by` is as in `growth_exponents`.
    Rows of one curve with the same x are averaged. A value whose gap is above 0.001 shows its whole interval.

    >>> import fgraph as fg
    >>> bounds(fg.sweep(fg.delayed, {"rounds": [10, 100, 1000], "delay": 2})).get_xscale()
    'log'
    """
    programs = programs_in(table)
    if x is None and "family" in table:
        numeric = table[parameters_in(table)].select_dtypes("number")
        varying = [column for column in numeric if column != "family" and numeric[column].nunique() > 1]
        x = "rounds" if "rounds" in varying or not varying else varying[0]
    if x is None:
        return _bars(table, programs, ax)
    return _lines(table, programs, x, by, ax)


def _bars(table: pd.DataFrame, programs: list[str], ax: Axes | None) -> Axes:
    check_limit(len(table), "the number of graphs as bars", MAX_ROWS, "select rows, or give x")
    ax = axes(ax, (7.0, 1.2 + len(table) * (0.15 + 0.12 * len(programs))))
    thickness, entries = 0.8 / len(programs), list[Entry]()
    for number, program in enumerate(programs):
        places = np.arange(len(table)) - 0.4 + (number + 0.5) * thickness
        bars = ax.barh(places, table[program].fillna(0), thickness, color=f"C{number}", edgecolor="white")
        for bar, place, value, low, high in zip(bars, places, table[program], *_interval(table, program), strict=True):
            end = value if np.isinf(high) else np.nan_to_num(high)
            text = "failed" if np.isnan(value) else _figure(value)
            if low < high:
                bar.set_hatch("////")
                ax.plot([low, end], [place] * 2, color="black", linewidth=1, marker="|", markersize=5)
                text = f"{_figure(low)} to {_figure(high)}"
            ax.annotate(text, (end, place), (4, 0), textcoords="offset points", va="center", fontsize=8)
        entries.append((sample_line(color=f"C{number}", linewidth=6), STYLES[program][0]))
    ax.set_yticks(range(len(table)), list(map(plain, table.index)))
    ax.set(xlabel="value", ylim=(len(table) - 0.5, -0.5))
    ax.margins(x=0.25 if ax.lines else 0.15)
    legend(ax, entries)
    return ax


def _interval(table: pd.DataFrame, program: str) -> tuple[Floats, Floats]:
    """Both ends of each value's bracket. Where the gap is too narrow to see, both are the value."""
    values, gap = table[program].to_numpy(float), gaps(table, program).to_numpy(float)
    ratio = np.where(gap > OPEN_GAP, 1 - gap, 1)
    if program in UPPER_ENDS:
        return values * ratio, values
    return values, np.divide(values, ratio, out=np.full(len(values), np.inf), where=ratio > 0)


def _figure(value: float) -> str:
    return format(value, ",.0f" if value >= 1000 else ".4g")


def _lines(table: pd.DataFrame, programs: list[str], x: str, by: Columns, ax: Axes | None) -> Axes:
    groups = curves(table, x, by)
    check_limit(len(groups), "the number of curves", MAX_CURVES, "select rows, or pool them with by")
    ax, entries, lines, is_open = axes(ax), list[Entry](), [], False
    colors = {program: f"C{number}" if len(groups) == 1 else GREY for number, program in enumerate(programs)}
    for number, (key, rows) in enumerate(groups):
        for program in programs:
            color = colors[program] if len(groups) == 1 else f"C{number}"
            means = rows.groupby(x)[program].mean()
            lines += ax.plot(means.index, means, color=color, markevery=max(len(means) // 20, 1), **_style(program))
            low, high = (pd.Series(end).groupby(rows[x].to_numpy()).mean() for end in _interval(rows, program))
            if (loose := (low < high) & (high < np.inf)).any():
                is_open = True
                ax.vlines(low.index[loose], low[loose], high[loose], color, linewidth=7, alpha=0.3)
        if len(groups) > 1:
            differing = [name for name in key if len({repr(other[name]) for other, _ in groups}) > 1]
            label = ", ".join(f"{name}={key[name]}" if name != "family" else str(key[name]) for name in differing)
            entries.append((sample_line(color=f"C{number}", linewidth=6), label))
    entries += [(sample_line(color=colors[each], **_style(each)), STYLES[each][0]) for each in programs]
    if is_open:
        bar = sample_line(linestyle="", marker="|", markersize=11, markeredgewidth=7, alpha=0.4)
        entries.append((bar, "interval, not converged"))
    if 0 < 10 * table[x].min() <= table[x].max() and (table[programs] > 0).any(axis=None):
        ax.set(xscale="log", yscale="log")
        log_ticks(ax.xaxis)
        log_ticks(ax.yaxis)
    elif pd.api.types.is_integer_dtype(table[x]):
        count_ticks(ax.xaxis, 8)
    ax.set(xlabel=plain(x), ylabel="value")
    widen_hidden(ax, lines)
    legend(ax, entries)
    return ax


def _style(program: str) -> dict:
    _, line, marker = STYLES[program]
    return {"linestyle": line, "marker": marker, "markersize": 5, "fillstyle": "none", "linewidth": 1.3}
