"""The constraints of the lower-bound program, and its sparse forms for the tuned solver."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy

from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import ArrivalGraph, TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.covers import cover_value
from fgraph.solvers.interior.method import Point, Program
from fgraph.solvers.interior.packing import packing_program, window_program
from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.interior.schedule import Schedule
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists, first_twins, sums_by

Reading = Callable[[Point], tuple[Floats, Floats]]  # from an iterate to x = eps^2 and the prices, up to scale


def counted_rounds(graph: Graph, closed: bool) -> Bools:
    """The rounds that some neighbourhood holds. Each of the others simply takes its cap, 1."""
    return np.ones(len(graph), bool) if closed else ~graph.unseen


class Neighborhoods:
    """The constraints. In a transitive graph, those of the unseen rounds imply all others, and rounds that start
    at one node see the same. Binding round i sees the rounds in row `row[i]` of `matrix`."""

    def __init__(self, graph: Graph, closed: bool) -> None:
        self.graph, self.closed, self.counted = graph, closed, counted_rounds(graph, closed)
        self.binding = np.flatnonzero(graph.unseen) if graph.is_transitive else np.arange(len(graph))
        self.matrix = None
        if not isinstance(graph, ArrivalGraph | WindowGraph):
            views = graph.starts[self.binding] if isinstance(graph, TransitiveGraph) else self.binding
            _, first, self.row = np.unique(views, return_index=True, return_inverse=True)
            self.leaders = self.binding[first]
            if not (isinstance(graph, TransitiveGraph) and _compresses(graph, self.leaders)):
                self.matrix = graph.matrix(self.leaders)

    def load(self, x: Floats) -> float:
        visible = self.graph.visible_sum(x)[self.binding] if self.matrix is None else (self.matrix @ x)[self.row]
        return float((visible + self.closed * x[self.binding]).max())

    def priced(self, prices: Floats) -> float:
        if self.matrix is None or np.count_nonzero(prices) > np.count_nonzero(prices[self.binding]):
            gains = self.graph.viewer_sum(prices)
        else:
            gains = self.matrix.T @ np.bincount(self.row, prices[self.binding])
        gains = (gains + self.closed * prices)[self.counted]
        return int(np.count_nonzero(~self.counted)) + math.sqrt(prices.sum()) * cover_value(gains)


def formulate(constraints: Neighborhoods) -> tuple[Program, Reading]:
    """The smallest form that the graph's structure allows."""
    graph = constraints.graph
    if isinstance(graph, ArrivalGraph):
        return _on_timeline(graph)
    if isinstance(graph, WindowGraph):
        return _on_closed_windows(graph) if constraints.closed else _on_open_windows(graph)
    if isinstance(graph, TransitiveGraph) and constraints.matrix is None:
        return _on_spans(graph, constraints)
    return _on_matrix(constraints)


def _on_timeline(graph: ArrivalGraph) -> tuple[Program, Reading]:
    """A chain in the total x that has arrived when each unseen round starts; that round takes the rest.

    The n rounds that arrive between two such starts are interchangeable, and act as one of weight sqrt(n).
    """
    unseen = graph.unseen
    stops, stop_of, waiting = np.unique(graph.starts[unseen], return_inverse=True, return_counts=True)
    count, link = len(stops), np.arange(len(stops))
    arc = np.searchsorted(stops, graph.ends)
    arc[unseen] = count + stop_of
    sharing = np.bincount(arc, minlength=2 * count)
    tail, head = np.concatenate([link, link + 1]), np.concatenate([link + 1, np.full(count, count + 1)])
    schedule = Schedule(Network(tail, head, 2 * count, count + 2), np.concatenate([np.sqrt(sharing[:count]), waiting]))

    def read(point: Point) -> tuple[Floats, Floats]:
        x = schedule.durations(point)[arc] / np.where(unseen, 1, sharing[arc])
        return x, schedule.flow(point)[arc] / sharing[arc] * unseen

    return schedule.program, read


def _compresses(graph: TransitiveGraph, rounds: Ints) -> bool:
    """Whether what these rounds see is long as lists, and far shorter as runs."""
    if graph.network.ancestors(rounds, 20 * len(graph)) is not None or graph.spans is None:
        return False
    runs = graph.spans.ends.take(graph.starts[rounds]).members.reshape(-1, 2)
    return bool(np.diff(runs).mean() > 8)


def _on_spans(graph: TransitiveGraph, constraints: Neighborhoods) -> tuple[Program, Reading]:
    """In prefix sums along the depth-first numbering, each run of visible rounds is a difference of two."""
    assert graph.spans is not None
    rounds, binding, position = len(graph), constraints.binding, graph.spans.position
    ends = graph.spans.ends.take(graph.starts[binding])
    runs = Rows.differences(ends.members[0::2] - 1, ends.members[1::2] - 1, rounds).matrix()
    visible = Lists(np.arange(runs.shape[0], dtype=np.int32), ends.offsets // 2).matrix(runs.shape[0]) @ runs
    own = Rows.differences(position - 1, position, rounds).matrix()
    rows = visible + own[binding] if constraints.closed else scipy.sparse.vstack([visible, own[binding]])
    program = Program.of(own, rows, np.ones(rows.shape[0]), np.arange(1, rounds + 1) / (2 * rounds))

    def read(point: Point) -> tuple[Floats, Floats]:
        return point.slacks[:rounds], sums_by(binding, point.multipliers[rounds : rounds + len(binding)], rounds)

    return program, read


def _on_closed_windows(graph: WindowGraph) -> tuple[Program, Reading]:
    rounds, span = len(graph), min(graph.before + graph.after + 1, len(graph))

    def read(point: Point) -> tuple[Floats, Floats]:
        return point.slacks[:rounds], np.pad(point.multipliers[rounds:], (graph.before, rounds))[:rounds]

    return window_program(rounds, span), read


def _on_open_windows(graph: WindowGraph) -> tuple[Program, Reading]:
    rounds, t = len(graph), np.arange(len(graph))
    first, stop = window_ends(graph)
    own = Rows.differences(t - 1, t, rounds).matrix()
    others = Rows.differences(first - 1, stop - 1, rounds).matrix() - own
    rows = scipy.sparse.vstack([others, own[np.flatnonzero(graph.unseen)]])
    program = Program.of(own, rows, np.ones(rows.shape[0]), (t + 1) / (2 * min(graph.before + graph.after, rounds)))
    return program, lambda point: (point.slacks[:rounds], point.multipliers[rounds : 2 * rounds])


def _on_matrix(constraints: Neighborhoods) -> tuple[Program, Reading]:
    """Twins are merged. The n rounds that lie in the same neighbourhoods split one variable, of weight sqrt(n).
    The m unseen rounds that share a view each take the whole of their leader's, which multiplies its weight."""
    rounds, binding, row = len(constraints.graph), constraints.binding, constraints.row
    own = scipy.sparse.eye_array(rounds, format="csr")[constraints.leaders]
    matrix = scipy.sparse.csr_array(constraints.matrix + own if constraints.closed else constraints.matrix)
    copies, stands_for = np.bincount(row), np.arange(rounds)
    stands_for[binding] = constraints.leaders[row]
    squares = np.bincount(stands_for, minlength=rounds) ** 2.0
    holders = Lists.rows_of(matrix)
    twin = first_twins(holders.members, holders.owners, rounds)
    totals = np.bincount(twin, squares, rounds)
    variables = np.unique(twin[holders.members])

    def read(point: Point) -> tuple[Floats, Floats]:
        merged, prices = np.zeros((2, rounds))
        merged[variables] = point.slacks[: len(variables)] / totals[variables]
        prices[binding] = (point.multipliers[len(variables) :] / copies)[row]
        return (merged[twin] * squares)[stands_for], prices

    return replace(packing_program(matrix[:, variables]), weights=np.sqrt(totals[variables])), read


def window_ends(graph: WindowGraph) -> tuple[Ints, Ints]:
    t = np.arange(len(graph))
    return np.maximum(t - graph.before, 0), np.minimum(t + graph.after + 1, len(graph))
