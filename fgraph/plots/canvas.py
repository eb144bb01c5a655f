"""What the plots share: axes, legends of plain text, and the thinning of long series."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from fgraph.solvers.kernel import Floats, Ints

GREY = "0.45"
MAX_BINS = 400
MAX_LABEL = 48
MAX_WIDENING = 11  # points

Entry = tuple[Artist, object]


def axes(ax: Axes | None, size: tuple[float, float] = (7.0, 3.8)) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=size, layout="constrained")[1]
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(label: object) -> str:
    """A user's label, short enough to leave room for the plot, and with `$` kept from starting mathtext."""
    text = str(label)
    if len(text) > MAX_LABEL:
        text = f"{text[: MAX_LABEL // 2]}…{text[1 - MAX_LABEL // 2 :]}"
    return text.replace("$", r"\$")


def legend(ax: Axes, entries: Sequence[Entry]) -> None:
    """Beside the axes, where it hides no data."""
    # Some versions of matplotlib drop a label that starts with "_", so the texts are filled in afterwards.
    handles = [handle for handle, _ in entries]
    box = ax.legend(handles, ["-"] * len(entries), loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set_text(plain(label))


def sample_line(**style: Any) -> Line2D:
    """A legend's key for a style that several lines share."""
    return Line2D([], [], **{"color": GREY, **style})


def widen_hidden(ax: Axes, lines: Sequence[Line2D]) -> None:
    """Widen each line that a later one covers for most of its length, so that it shows as that one's border."""
    ax.autoscale_view()
    to_axes = ax.transData + ax.transAxes.inverted()
    paths = [to_axes.transform(np.asarray(line.get_xydata())) for line in lines]
    paths = [path[np.isfinite(path).all(axis=1)] for path in paths]
    depths = [0] * len(lines)
    for under in reversed(range(len(lines))):
        covers = [over for over in range(under + 1, len(lines)) if _coincide(paths[under], paths[over])]
        depths[under] = max((depths[over] + 1 for over in covers), default=0)
    growth = min(2.2, MAX_WIDENING / max([1, *depths]))
    for line, depth in zip(lines, depths, strict=True):
        line.set(linewidth=line.get_linewidth() + growth * depth, markersize=line.get_markersize() + growth * depth)


def _coincide(under: Floats, over: Floats) -> bool:
    if not (len(under) and len(over)):
        return False
    x = np.linspace(under[0, 0], under[-1, 0], 50)
    apart = np.interp(x, under[:, 0], under[:, 1]) - np.interp(x, over[:, 0], over[:, 1], np.inf, np.inf)
    return bool((abs(apart) < 0.006).mean() > 0.5)  # about a line's width, as a share of the height


def count_ticks(axis: Axis, most: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(most, integer=True, steps=[1, 2, 2.5, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def log_ticks(axis: Axis) -> None:
    """Plain numbers on a short logarithmic axis, where matplotlib's own labels run into each other."""
    low, high = axis.get_view_interval()
    axis.set_minor_formatter(NullFormatter())
    if high < 300 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))


def bin_edges(length: int, most: int = MAX_BINS) -> Ints:
    """At most `most` runs of nearly equal length: run i is edges[i] .. edges[i + 1] - 1."""
    bins = min(length, most)
    return np.arange(bins + 1) * length // bins


def bin_means(values: Floats, edges: Ints) -> Floats:
    return (np.add.reduceat(values, edges[:-1], axis=0).T / np.diff(edges)).T


def outline(values: Floats) -> Ints:
    """The positions of the ends and of each bin's extremes. A line through them looks like the whole series."""
    edges = bin_edges(len(values))
    pieces = list(zip(edges[:-1], np.split(values, edges[1:-1]), strict=True))
    extremes = [first + pick(piece) for first, piece in pieces for pick in (np.argmin, np.argmax)]
    return np.unique([0, *extremes, len(values) - 1])
