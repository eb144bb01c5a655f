"""Pictures of who sees whom."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.ticker import PercentFormatter

from fgraph._checks import check_limit
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.general import GeneralGraph
from fgraph.plots.canvas import GREY, axes, bin_edges, bin_means, count_ticks, plain
from fgraph.programs.basis import Basis, order_basis
from fgraph.solvers.kernel import Bools, Floats, Ints

MIN_CELLS, MAX_CELLS = 40, 200  # along each side of a long graph's visibility matrix
MAX_WALKED = 20_000_000
MAX_SUMMED = 200_000_000  # rounds times cells
SHOWN_ROUNDS, MAX_SHOWN_ROUNDS, MAX_ORDERS = 30, 200, 12


def visibility(graph: Graph, ax: Axes | None = None, *, rounds: range | None = None) -> Axes:
    """The matrix that is dark at row t and column s when t sees s, or its part for a range of `rounds`.

    Above 200 rounds a cell stands for a block, and its shade is the share of the block's pairs that are visible.
    That share is exact, except on large partial orders, where it comes from evenly spaced rows.

    >>> import fgraph as fg
    >>> visibility(fg.delayed(3, 1)).images[0].get_array().tolist()
    [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [1.0, 0.0, 0.0]]
    """
    shown = _shown(check_graph(graph), rounds, len(graph))
    cells, viewers = int(np.clip(MAX_SUMMED // len(shown), MIN_CELLS, MAX_CELLS)), len(graph)
    if graph.kind == "transitive":  # its closure has to be walked, at a cost of O(T) for each viewer
        affordable = max(MAX_WALKED // len(graph), MIN_CELLS)
        cells, viewers = min(affordable, MAX_CELLS), max(affordable // MAX_CELLS, 1)
        shares = _listed_shares(graph, shown.start + bin_edges(len(shown), cells), viewers)
    else:
        part, edges = graph.labelled(None).induced(np.arange(shown.start, shown.stop)), bin_edges(len(shown), cells)
        is_listed = isinstance(part, GeneralGraph) or part.edge_count <= min(MAX_WALKED, cells * len(part))
        shares = _listed_shares(part, edges, viewers) if is_listed else _summed_shares(part, edges)
    ax, low, high = axes(ax, (4.8, 4.0)), shown.start - 0.5, shown.stop - 0.5
    # Shades run from the first pair to the fullest cell, or narrow bands and global rounds would fade to nothing.
    blues = colormaps["Blues"]
    shades = ListedColormap(blues(np.linspace(0.35, 1, 128))).with_extremes(under=blues(0.0))
    image = ax.imshow(shares, shades, vmin=1e-18, vmax=shares.max() or 1, extent=(low, high, high, low))
    ax.spines[:].set_visible(False)  # they would hide the first and last cells
    if len(shown) > cells:
        label = "pairs visible" + " (sampled rows)" * (len(shown) > cells * viewers)
        ax.figure.colorbar(image, ax.inset_axes((1.04, 0, 0.04, 1)), format=PercentFormatter(1), label=label)
    for axis in (ax.xaxis, ax.yaxis):
        count_ticks(axis, 4)
    if names := _names(graph, shown):
        ax.set_xticks(shown, names, rotation=90)
        ax.set_yticks(shown, names)
    ax.set(xlabel="round seen", ylabel="round playing")
    return ax


def orders(source: Graph | Basis, ax: Axes | None = None, *, rounds: range | None = None) -> Axes:
    """The graph as arcs over a line of rounds, and under it a row for each order of a basis.

    A dot's area is the order's weight in that round. It shows the first 30 rounds, or a range of up to 200, and
    the 12 orders that weigh most there. Red arcs carry feedback to a lower-numbered round. A transitive graph is
    drawn without the arcs that the others imply.

    >>> import fgraph as fg
    >>> orders(fg.delayed(6, 1)).get_ylabel()
    '2 orders'
    """
    graph = source.graph if isinstance(source, Basis) else check_graph(source)
    shown = _shown(graph, rounds, SHOWN_ROUNDS)
    check_limit(len(shown), "the number of rounds to show", MAX_SHOWN_ROUNDS)
    basis = source if isinstance(source, Basis) else order_basis(graph)
    numbers, weights = _heaviest_orders(basis, shown)
    ax, height = axes(ax), max(len(numbers) / 2.5, 1.0)
    _draw_arcs(ax, _sees(graph, shown), shown, height)
    area = min(90, (330 / len(shown)) ** 2)
    ax.scatter(shown, np.zeros(len(shown)), area / 3, GREY, zorder=3)
    for row, shares in enumerate(weights):
        members = np.flatnonzero(shares)
        x, y, color = shown.start + members, np.full(len(members), -1.0 - row), f"C{row % 10}"
        ax.plot(x, y, color=color, linewidth=1, alpha=0.5)
        ax.scatter(x, y, area * shares[members], color, linewidths=0.8, zorder=3)
    ax.set_yticks(-np.arange(len(numbers) + 1.0), ["graph", *map(str, numbers)])
    count_ticks(ax.xaxis, 8)
    if names := _names(graph, shown):
        ax.set_xticks(shown, names, rotation=90)
    count = f"{len(numbers)} of " * (len(numbers) < len(basis)) + f"{len(basis):,} order" + "s" * (len(basis) > 1)
    ax.set(xlabel="round" + f" ({len(shown)} of {len(graph):,})" * (len(shown) < len(graph)), ylabel=count)
    ax.set(xlim=(shown.start - 0.7, shown.stop - 0.3), ylim=(-len(numbers) - 0.6, 1.08 * height))
    ax.spines["left"].set_visible(False)
    ax.tick_params(left=False)
    return ax


def _shown(graph: Graph, rounds: range | None, default: int) -> range:
    if rounds is None:
        return range(min(len(graph), default))
    if not isinstance(rounds, range):
        raise TypeError(f"rounds must be a range such as range(100, 130), not {type(rounds).__name__}")
    if rounds.step != 1 or not 0 <= rounds.start < rounds.stop <= len(graph):
        raise ValueError(f"rounds must be consecutive and within 0..{len(graph) - 1}, and {rounds} is not")
    return rounds


def _names(graph: Graph, shown: range) -> list[str]:
    """The rounds' own labels, if they have any and all of them fit."""
    if not graph.is_named or len(shown) > SHOWN_ROUNDS:
        return []
    return [plain(graph.labels[t]) for t in shown]


def _listed_shares(graph: Graph, edges: Ints, most_viewers: int) -> Floats:
    """A row of cells at a time, from what evenly spaced rounds of its block see."""
    shares = np.empty((len(edges) - 1,) * 2)
    for number, (first, size) in enumerate(zip(edges[:-1], np.diff(edges), strict=True)):
        count = min(size, most_viewers)
        seen = graph.visible_lists(first + (2 * np.arange(count) + 1) * size // (2 * count)).members
        pairs = np.bincount(np.searchsorted(edges, seen, "right"), minlength=len(edges) + 1)[1:-1]
        shares[number] = pairs / np.diff(edges) / count
    return shares


def _summed_shares(graph: Graph, edges: Ints) -> Floats:
    """A column of cells at a time, without listing an edge."""
    shares = np.empty((len(edges) - 1,) * 2)
    for number, (first, size) in enumerate(zip(edges[:-1], np.diff(edges), strict=True)):
        indicator = np.zeros(len(graph))
        indicator[first : first + size] = 1
        shares[:, number] = bin_means(graph.visible_sum(indicator), edges) / size
    return shares


def _sees(graph: Graph, shown: range) -> Bools:
    sees = np.array([np.isin(shown, graph.visible(t)) for t in shown])
    return sees & ~(sees @ sees) if graph.is_transitive else sees


def _heaviest_orders(basis: Basis, shown: range) -> tuple[Ints, Floats]:
    """The orders' numbers, and a row of weights on the shown rounds for each."""
    lists, shares = basis.cover.orders, basis.cover.shares
    entries = np.flatnonzero((shown.start <= lists.members) & (lists.members < shown.stop))
    owners, members = np.searchsorted(lists.offsets, entries, "right") - 1, lists.members[entries]
    present, rows = np.unique(owners, return_inverse=True)
    weights = np.zeros((len(present), len(shown)))
    weights[rows, members - shown.start] = shares[owners] / basis.coverage[members]
    kept = np.sort(np.argsort(-weights.sum(axis=1), kind="stable")[:MAX_ORDERS])
    return present[kept], weights[kept]


def _draw_arcs(ax: Axes, sees: Bools, shown: range, height: float) -> None:
    viewer, seen = np.nonzero(sees)
    lags, angles = (viewer - seen)[:, None], np.linspace(0, np.pi, 25)
    x = shown.start + seen[:, None] + lags * (1 - np.cos(angles)) / 2
    # Backward arcs are flatter, so that both arcs of a two-way edge show.
    y = height * np.sqrt(np.abs(lags) / np.abs(lags).max(initial=1)) * np.where(lags > 0, 1, 0.8) * np.sin(angles)
    colors = [GREY if lag > 0 else "tab:red" for lag in lags.ravel()]
    alpha = float(np.clip(8 / np.sqrt(len(lags) + 1), 0.1, 0.8))
    ax.add_collection(LineCollection(list(np.stack([x, y], axis=2)), colors=colors, linewidths=0.7, alpha=alpha))
