"""Every maximal order, or every independent set, of a small graph: the columns of the papers' literal programs."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from fgraph._checks import check_limit
from fgraph._libraries import nx
from fgraph.graphs.base import Graph, check_graph
from fgraph.solvers.kernel import Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.orders import OrderOracle

MAX_ENUMERATED = 20_000
MAX_ENUMERATED_SETS = 300_000
MAX_ENUMERATED_ROUNDS = 500


def maximal_orders(graph: Graph) -> list[Ints]:
    """Every order that no round can be added to, once per set of rounds. For small graphs only.

    >>> from fgraph import delayed
    >>> sorted(order.tolist() for order in maximal_orders(delayed(4, 1)))
    [[0, 2], [0, 3], [1, 3]]
    """
    with Progress("maximal orders") as clock:
        return enumerate_orders(graph, clock)


def enumerate_orders(graph: Graph, clock: Progress) -> list[Ints]:
    digraph = small_digraph(graph, "orders", "upper_bound and the compact models need no enumeration")
    oracle = OrderOracle(graph.edge_lists())
    sets: Iterable[Iterable[int]] = _in_time(nx.find_cliques(nx.Graph(digraph)), clock)
    if not graph.is_acyclic:
        one_way = nx.DiGraph(edge for edge in digraph.edges if not digraph.has_edge(*edge[::-1]))
        sets = _maximal_acyclic(one_way, sets, clock)
    found = few(sets, "orders", "upper_bound and the compact models need no enumeration")
    return [order.astype(np.int64) for order in oracle.arranged(Lists.of(found))]


def independent_sets(graph: Graph) -> list[Ints]:
    """Every non-empty independent set. Smaller ones meet fewer neighbourhoods, so the maximal ones do not do."""
    instead = "independent_set_bound needs no enumeration"
    apart = nx.complement(nx.Graph(small_digraph(graph, "independent sets", instead)))
    neighbours = [sum(1 << s for s in apart[t] if s > t) for t in range(len(graph))]

    def extensions(chosen: tuple[int, ...], candidates: int) -> Iterator[tuple[int, ...]]:
        while candidates:
            t = (candidates & -candidates).bit_length() - 1
            candidates &= candidates - 1
            yield (*chosen, t)
            if len(chosen) < MAX_ENUMERATED_SETS.bit_length():  # a larger set has too many subsets anyway
                yield from extensions((*chosen, t), candidates & neighbours[t])

    return few(extensions((), 2 ** len(graph) - 1), "independent sets", instead, MAX_ENUMERATED_SETS)


def _maximal_acyclic(
    one_way: "nx.DiGraph", cliques: Iterable[Iterable[int]], clock: Progress
) -> Iterator[frozenset[int]]:
    """Break each clique's cycles in every way. Sets that prove not to be maximal are dropped at the end."""
    pending, acyclic = list(map(frozenset, islice(cliques, MAX_ENUMERATED + 1))), []
    visited: set[frozenset[int]] = set()
    while pending and len(visited) + len(pending) <= MAX_ENUMERATED:
        if (rounds := pending.pop()) in visited:
            continue
        visited.add(rounds)
        clock.check()
        try:
            pending += [rounds - {t} for t, _ in nx.find_cycle(one_way.subgraph(rounds))]
        except nx.NetworkXNoCycle:
            acyclic.append(rounds)
    if pending:
        return iter([*visited, *pending])  # more than the limit, which the caller refuses
    return (rounds for rounds in _in_time(acyclic, clock) if not any(rounds < other for other in acyclic))


def _in_time(items: Iterable[Any], clock: Progress) -> Iterator[Any]:
    for item in items:
        clock.check()
        yield item


def small_digraph(graph: Graph, what: str, instead: str) -> "nx.DiGraph":
    check_limit(len(check_graph(graph)), f"the number of rounds for listing {what}", MAX_ENUMERATED_ROUNDS, instead)
    return nx.from_scipy_sparse_array(graph.matrix().T, create_using=nx.DiGraph)


def few(sets: Iterable[Iterable[int]], what: str, instead: str, limit: int = MAX_ENUMERATED) -> list[Ints]:
    found = list(islice(sets, limit + 1))
    if len(found) > limit:
        raise ValueError(f"the graph has more {what} than the limit of {limit:,}; {instead}")
    return [np.array(sorted(rounds)) for rounds in found]
