"""What the delay of each round, or of each group of rounds, adds to UB."""

from typing import Any

import numpy as np

from fgraph._checks import whole_number
from fgraph._libraries import pd
from fgraph.graphs.events import from_events
from fgraph.graphs.transitive import ArrivalGraph, arrival_graph
from fgraph.inputs import common_clock, entries, round_order, row_labels, times
from fgraph.programs.upper import upper_bound
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import counted_off
from fgraph.solvers.ragged import sums_by


def delay_costs(start: Any, end: Any, *, by: Any = None, solves: int = 30) -> "pd.DataFrame":
    """How much UB would fall if one round's loss were known as soon as it starts, the costliest first.

    The log is read as by `from_events`. With `by`, a column of keys, all the rounds of one key are hastened together.

    | Column | Meaning |
    |---|---|
    | `wait` | how many later rounds miss the loss (for a group, the mean) |
    | `share` | the round's term mu_t of UB; the shares add up to UB |
    | `at_most` | a proved ceiling on the saving |
    | `saving` | UB less the UB of the changed log; NaN where that was not solved |

    One solve gives every ceiling. Put the timeline's nodes at y in [0, 1], so that mu_t^2 <= y(end) - y(start). A round
    that is hastened keeps the part of its interval up to the next start, so the dual stays feasible and loses at most
    the rest of mu_t. The `solves` highest ceilings are then solved exactly, at one solve each.

    >>> delay_costs([0, 1, 2, 3], [9, 1, 2, 3]).iloc[0].round(3).to_dict()
    {'wait': 3.0, 'share': 1.0, 'at_most': 1.0, 'saving': 0.732}
    """
    solves, graph = whole_number(solves, "solves"), from_events(start, end)
    assert isinstance(graph, ArrivalGraph)
    (begins,) = common_clock({"start": times(start, "start")})
    started = np.sort(begins)
    turn, soonest = np.searchsorted(started, begins), np.searchsorted(started, begins, "right")
    first_viewer = graph.stretches()[1]
    wait, (group, index) = first_viewer - soonest, _groups(graph, by)
    whole = upper_bound(graph)

    def total(values: Any) -> Floats:
        return sums_by(group, values, len(index))

    lost = whole.mu - _kept_share(graph, whole.mu, soonest)
    is_late = total(wait) > 0
    at_most = np.where(is_late, total(np.where(wait > 0, lost, 0)) + (whole.upper - whole.lower), 0)
    saving = np.where(is_late, np.nan, 0)
    chosen = np.argsort(-at_most, kind="stable")[: min(solves, is_late.sum())]
    for each in counted_off("delay costs", chosen):
        hastened = upper_bound(arrival_graph(turn, np.where(group == each, soonest, first_viewer)))
        saving[each] = np.clip(whole.value - hastened.value, 0, at_most[each])
    sizes = np.bincount(group)
    waits = {"wait": wait} if by is None else {"rounds": sizes, "wait": total(wait) / sizes}
    table = pd.DataFrame(waits | {"share": total(whole.mu), "at_most": at_most, "saving": saving}, index)
    return table.iloc[np.lexsort((-at_most, -np.nan_to_num(saving)))]


def _kept_share(graph: ArrivalGraph, mu: Floats, soonest: Ints) -> Floats:
    """The part of each round's mu that fits between its start and the node of the turn `soonest`."""
    y, nodes = graph.network.before(mu**2), np.append(np.sort(graph.starts), graph.network.nodes - 1)
    return np.minimum(np.sqrt(y[nodes[soonest]] - y[graph.starts]), mu)


def _groups(graph: ArrivalGraph, by: Any) -> tuple[Ints, "pd.Index"]:
    """Each round's group, and the groups' names."""
    if by is None:
        labels = range(len(graph)) if graph.labels is None else graph.labels
        return np.arange(len(graph)), labels if graph.is_named else pd.Index(labels, name="round")
    keys = pd.Series(entries(by, "by"))
    if len(keys) != len(graph):
        raise ValueError(f"by must have a key for each of the {len(graph):,} rounds, not {len(keys):,}")
    group, names = pd.factorize(keys, use_na_sentinel=False)
    return group[round_order(graph, row_labels(by), "by")], names.rename(getattr(by, "name", None))
