"""Families that repeat in time: sets of lags, and agents on a network."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy

from fgraph._checks import whole_number
from fgraph._libraries import nx
from fgraph.graphs.base import Graph, check_edge_count, check_rounds
from fgraph.graphs.edges import closure_of
from fgraph.graphs.families import bounded_recall, window
from fgraph.graphs.periodic import PeriodicGraph
from fgraph.graphs.recognition import simplest
from fgraph.inputs import floats
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.ragged import Lists

MAX_AGENTS = 2_000


def lagged(rounds: int, lags: Iterable[int]) -> Graph:
    """Round t sees t - lag for each of `lags`. A negative lag looks ahead.

    >>> lagged(30, [1, 7, 14]).visible(10)
    array([3, 9])
    """
    rounds = check_rounds(rounds)
    if isinstance(lags, str) or not isinstance(lags, Iterable):
        raise TypeError(f"lags must be a list of whole numbers, such as [1, 7], not {lags!r}")
    if hasattr(lags, "__len__"):
        check_edge_count(len(lags))  # type: ignore[arg-type]
    given = floats(lags if hasattr(lags, "shape") else list(lags), "lags")
    if given.ndim != 1 or not (np.isfinite(given) & (given == np.floor(given))).all():
        raise ValueError("lags must be a list of whole numbers")
    if not given.all():
        raise ValueError("a lag is 0, but no round may see its own loss")
    steps = np.unique(given[abs(given) < rounds]).astype(np.int64)
    before, after = int(steps.max(initial=0)), -int(steps.min(initial=0))
    if len(steps) == before + after:
        return window(rounds, before, after)
    if steps[0] > 0 and len(steps) == before - steps[0] + 1:
        return bounded_recall(rounds, len(steps), delay=int(steps[0]) - 1)
    return _periodic(rounds, 1, np.zeros(len(steps), np.int32), steps)


def agents(network: Any, steps: int, memory: int | None = None, *, delay: str | None = None) -> Graph:
    """Agents that each play once a step, and pass every loss on along a network's links.

    Round step * n + a is the play of agent a, the a-th of the n nodes of a networkx graph. A loss takes a step to
    cross a link, or the number of steps in the edge attribute `delay`; a link of a directed graph carries it one way.
    An agent sees its own loss at the next step. A loss more than `memory` steps old is forgotten.

    >>> import networkx as nx
    >>> agents(nx.path_graph(3), 4, memory=2).visible(9)  # agent 0 at step 3
    array([3, 4, 5, 6, 7])
    """
    links = _link_delays(network, delay)
    count, steps = len(links), whole_number(steps, "steps", 1)
    rounds = check_rounds(count * steps)
    memory = steps if memory is None else whole_number(memory, "memory")
    forgets = memory < steps - 1
    # Without forgetting the graph is transitive, and single links generate it.
    soonest = scipy.sparse.csgraph.shortest_path(links) if forgets else np.where(links > 0, links, np.inf)
    np.fill_diagonal(soonest, 1)
    sender, viewer = np.nonzero(soonest <= min(memory, steps - 1))
    youngest = soonest[sender, viewer].astype(np.int64)
    if not forgets:
        return closure_of(PeriodicGraph(rounds, count, viewer, youngest * count + viewer - sender).edge_lists())
    check_edge_count((memory + 1 - youngest).sum())
    ages = Lists.ranges(youngest, memory + 1 - youngest)
    return _periodic(rounds, count, viewer[ages.owners], ages.members * count + (viewer - sender)[ages.owners])


def _periodic(rounds: int, period: int, phases: Ints, lags: Ints) -> Graph:
    """Any simpler form would show in the first few repeats, so only those are searched for one."""
    opening = PeriodicGraph(min(rounds, 3 * (int(abs(lags).max(initial=0)) + period)), period, phases, lags)
    graph = PeriodicGraph(rounds, period, phases, lags)
    return graph if simplest(opening) is opening else simplest(graph)


def _link_delays(network: Any, delay: str | None) -> Floats:
    """The steps that a loss takes over the link from a to b, at [a, b], or 0 if there is none."""
    if not isinstance(network, nx.Graph):
        raise TypeError(f"network must be a networkx graph such as nx.cycle_graph(8), not {type(network).__name__}")
    whole_number(len(network), "the number of agents", 1, MAX_AGENTS)
    for sender, viewer, attributes in network.edges(data=True) if delay is not None else ():
        whole_number(attributes.get(delay), f"the {delay!r} of the link from {sender!r} to {viewer!r}", 1)
    return nx.to_numpy_array(network, weight=delay, multigraph_weight=min)
