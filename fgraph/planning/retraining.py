"""When to retrain a model on a log, given a budget of retrainings."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fgraph._checks import whole_number
from fgraph._libraries import pd
from fgraph.graphs.base import Graph, check_rounds
from fgraph.graphs.events import from_events
from fgraph.graphs.transitive import ArrivalGraph, graph_of_times
from fgraph.inputs import as_pandas, common_clock
from fgraph.inputs import times as read_times
from fgraph.planning.schedules import TIE, best_schedule, cut_at
from fgraph.programs.result import Report
from fgraph.programs.upper import upper_bound
from fgraph.solvers.kernel import Floats, Ints

MOST_SOLVES, ROUNDS_SOLVED = 2_000, 20_000_000  # by default, the solves end at whichever comes first


@dataclass(frozen=True, eq=False, repr=False)
class Retraining(Report):
    """Retraining at `times` gives `graph`, whose UB is `value`. No schedule within the budget is below `lower`.

    To compare with, `evenly_spaced` is UB when the same budget is spread evenly over the log's time, and `always` is
    UB when the model is retrained at every allowed time.
    """

    times: list[Any]
    graph: ArrivalGraph
    value: float
    lower: float
    evenly_spaced: float
    always: float

    @property
    def gap(self) -> float:
        return (self.value - self.lower) / self.value

    @property
    def optimal(self) -> bool:
        """Whether it is proved that no schedule is better by more than a part in ten million."""
        return self.gap <= TIE

    def summary(self) -> dict[str, Any]:
        figures = ("value", "lower", "gap", "optimal", "evenly_spaced", "always")
        return {"retrainings": len(self.times)} | {name: getattr(self, name) for name in figures}

    def to_frame(self) -> "pd.DataFrame":
        """For each retraining: its time, the losses that are new to it, and the rounds that its model plays."""
        nodes = self.graph.network.nodes
        new, played = (np.bincount(each, minlength=nodes)[1:-1] for each in (self.graph.ends, self.graph.starts))
        index = pd.RangeIndex(1, nodes - 1, name="retraining")
        return pd.DataFrame({"time": self.times, "new_losses": new, "rounds_played": played}, index)


def retrained(start: Any, end: Any, times: Any) -> Graph:
    """The graph of a log on which the model learns only at `times`: t sees s when end[s] < time <= start[t] for one.

    >>> retrained([0, 1, 2, 3], [0, 2, 2, 3], [2]).visible(3)
    array([0])
    """
    return _Timeline.of(start, end, times, "times").graph


def plan_retraining(start: Any, end: Any, budget: int, *, allowed: Any = None, solves: int | None = None) -> Retraining:
    """The `budget` times at which to retrain so that UB, and with it the regret's guarantee, is least.

    The log is read as by `from_events`, and a schedule gives the graph `retrained(start, end, times)`. The times are
    chosen from `allowed`, by default the rounds' starts. If training takes a time d, pass end + d, and begin each
    training d before the time that is returned. Fewer times are returned if more would change nothing.

    A dynamic program minimises a floor on UB that adds up over the stretches between retrainings, which gives `lower`
    and a first schedule. Up to `solves` exact values of UB then go to moving single times, and to a branch and bound
    that proves the optimum on small logs. The default is 2,000, or fewer above 10,000 rounds. The result is the same
    on every run, and never worse than even spacing in time or in rounds.

    >>> plan = plan_retraining(range(9), range(9), 2)
    >>> plan.times, round(plan.value**2), plan.optimal
    ([3, 6], 27, True)
    """
    budget = whole_number(budget, "budget")
    allowed = start if allowed is None else allowed
    timeline = _Timeline.of(start, end, allowed, "allowed")
    graph, inner = timeline.graph, len(timeline.cut_rows)
    solves = min(MOST_SOLVES, ROUNDS_SOLVED // len(graph)) if solves is None else whole_number(solves, "solves")
    always, (even_rows, even_cuts) = upper_bound(graph), timeline.evenly_spaced(budget)
    if 0 < budget < inner:
        cuts, floor = best_schedule(graph, budget, solves, even_cuts, always.lower)
    else:
        cuts, floor = np.arange(1, min(budget, inner) + 1), always.lower if budget else len(graph)
    planned, even = cut_at(graph, cuts), retrained(start, end, _entries_at(allowed, even_rows))
    value, evenly_spaced = upper_bound(planned).value, upper_bound(even).value
    times = _entries_at(allowed, timeline.cut_rows[cuts - 1])
    return Retraining(times, planned, value, min(float(floor), value), evenly_spaced, always.value)


@dataclass(frozen=True)
class _Timeline:
    """The graph from retraining at every given time. Times that bring no loss, or serve no round, get no node.

    Node v > 0 is the time in row cut_rows[v - 1]. Of each distinct time there is its row, its moment on a clock on
    which the starts span 0..1, and the node that does as much as it or more (0 if it does nothing).
    """

    graph: ArrivalGraph
    cut_rows: Ints
    rows: Ints
    moments: Floats
    nodes: Ints

    @staticmethod
    def of(start: Any, end: Any, times: Any, name: str) -> "_Timeline":
        labels = from_events(start, end).labels  # which also checks the log
        if hasattr(times, "__len__"):
            check_rounds(max(len(times), 1))
        columns = {key: read_times(column, key) for key, column in (("start", start), ("end", end), (name, times))}
        if columns[name].missing.any():
            raise ValueError(f"entry {columns[name].missing.argmax()} of {name} is missing")
        begins, finishes, given = common_clock(columns)
        distinct, rows = np.unique(given, return_index=True)
        used = np.where(columns["end"].missing, len(distinct), np.searchsorted(distinct, finishes, "right"))
        graph = graph_of_times(np.searchsorted(distinct, begins, "right"), used + 1, labels)
        latest = np.zeros(graph.network.nodes, np.int64)
        np.maximum.at(latest, graph.ends, used)
        order, first = np.argsort(begins), begins.min()
        moments = (np.maximum(distinct, first) - first).astype(float) / (float(begins.max() - first) or 1)
        nodes = np.append(graph.starts[order], 0)[np.searchsorted(begins[order], distinct)]
        return _Timeline(graph, rows[latest[1:-1]], rows, moments, nodes)

    def evenly_spaced(self, budget: int) -> tuple[Ints, Ints]:
        """The rows and the nodes of the first given time at or after each of `budget` that divide the log evenly."""
        passed = np.minimum(np.floor(self.moments * (budget + 1) + 1e-9), budget)
        chosen = np.diff(passed, prepend=0) > 0
        return self.rows[chosen], np.setdiff1d(self.nodes[chosen], 0)


def _entries_at(column: Any, rows: Ints) -> list[Any]:
    """The user's own values, with their types and time zones."""
    column = as_pandas(column)
    if hasattr(column, "iloc"):
        return list(column.iloc[rows].tolist())
    values = [column[row] for row in rows.tolist()]
    return [
        each.item() if isinstance(each, np.integer | np.floating) and each.dtype.kind != "m" else each
        for each in values
    ]
