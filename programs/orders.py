"""Orders of a graph: the separation oracle of the dual program, its tight subgraph, and enumeration."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fgraph._checks import real_number
from fgraph.graphs.base import MAX_NETWORKX_EDGES, Graph, check_edge_count, check_graph
from fgraph.graphs.general import GeneralGraph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.result import rounding_slack, weights_of
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.oracles import OrderOracle
from fgraph.solvers.windows import trailing_sums

if TYPE_CHECKING:
    import networkx as nx

MAX_ENUMERATED = 20_000
MAX_ENUMERATED_ROUNDS = 500


class HeaviestOrder(NamedTuple):
    rounds: Ints
    weight: float


def heaviest_order(graph: Graph, weights: ArrayLike) -> HeaviestOrder:
    """The order with the greatest total of the non-negative `weights`.

    With weights mu^2 this separates the dual program: mu is feasible when the weight is at most 1. It takes
    linear time on transitive graphs and windows, and is an exact branch and bound elsewhere.

    >>> from fgraph import delayed
    >>> heaviest_order(delayed(5, 1), [1, 5, 1, 1, 2])
    HeaviestOrder(rounds=array([1, 4]), weight=7.0)
    """
    weights = weights_of(weights, len(check_graph(graph)), "weights")
    if isinstance(graph, TransitiveGraph):
        rounds = graph.network.heaviest_path(weights)
    elif isinstance(graph, WindowGraph):
        rounds = graph.runs(_run_weights(graph, weights).argmax(0, keepdims=True)).members
    else:
        oracle = OrderOracle(listed(graph))
        with Progress("heaviest order") as clock:
            rounds = oracle.arrange(oracle.heavier(weights, -1.0, 0, clock).cliques[-1])
    return HeaviestOrder(rounds.astype(np.int64), float(weights[rounds].sum()))


def heaviest_weight(graph: Graph, weights: Floats, at_least: float = 0.0) -> float:
    """The greater of the heaviest order's weight and `at_least`, which lets a search prune."""
    if isinstance(graph, TransitiveGraph):
        return max(float(graph.network.before(weights)[-1]), at_least)
    if isinstance(graph, WindowGraph):
        return max(float(_run_weights(graph, weights).max()), at_least)
    with Progress("heaviest order") as clock:
        return OrderOracle(listed(graph)).heavier(weights, at_least, 0, clock).bound


def is_dual_feasible(graph: Graph, weights: Floats) -> bool:
    limit = 1 + rounding_slack(graph)
    return heaviest_weight(graph, weights, limit) <= limit


def tight_subgraph(graph: Graph, weights: ArrayLike, tol: float = 1e-4) -> "nx.DiGraph":
    """Lemma 6: the edges s -> t of a transitive graph that are consecutive in some heaviest order.

    The heaviest orders are exactly the paths from a node with the attribute `source` to one with `sink`. An
    edge counts when an order through it is within the share `tol` of the heaviest. Nodes are round numbers.
    """
    import networkx as nx

    if not isinstance(check_graph(graph), TransitiveGraph):
        raise ValueError("the tight subgraph is defined for transitive graphs, and this one is not")
    assert isinstance(graph, TransitiveGraph)
    weights, network = weights_of(weights, len(graph), "weights"), graph.network
    before, after = network.before(weights), network.after(weights)
    enough = before[-1] * (1 - real_number(tol, "tol", 0, 1) - rounding_slack(graph))
    ending, starting = before[graph.starts] + weights, weights + after[graph.ends]
    tight = nx.DiGraph()
    for t in np.flatnonzero(ending + starting - weights >= enough).tolist():
        tight.add_node(t, source=bool(starting[t] >= enough), sink=bool(ending[t] >= enough))
    edges = 0
    for t in list(tight):
        # Walk back along free arcs for as long as a heavy enough path can still arrive.
        nodes, visited = [int(graph.starts[t])], set()
        while nodes:
            for arc in network.entering[nodes.pop()].tolist():
                origin = int(network.tail[arc])
                if arc < len(graph) and ending[arc] + starting[t] >= enough and arc in tight:
                    tight.add_edge(arc, t)
                    edges += 1
                elif arc >= len(graph) and origin not in visited and before[origin] + starting[t] >= enough:
                    visited.add(origin)
                    nodes.append(origin)
        check_edge_count(edges, MAX_NETWORKX_EDGES)
    return tight


def maximal_orders(graph: Graph) -> list[Ints]:
    """Every order that no round can be added to, once per set of rounds. For small graphs only.

    >>> from fgraph import delayed
    >>> sorted(order.tolist() for order in maximal_orders(delayed(4, 1)))
    [[0, 2], [0, 3], [1, 3]]
    """
    import networkx as nx

    digraph = small_digraph(graph, "orders", "upper_bound and the compact models need no enumeration")
    oracle = OrderOracle(listed(graph))
    sets: Iterable[Iterable[int]] = nx.find_cliques(nx.Graph(digraph))
    if not graph.is_acyclic:
        one_way = nx.DiGraph(edge for edge in digraph.edges if not digraph.has_edge(*edge[::-1]))
        sets = _maximal_acyclic(one_way, sets)
    found = few(sets, "orders", "upper_bound and the compact models need no enumeration")
    return [oracle.arrange(rounds) for rounds in found]


def _maximal_acyclic(one_way: "nx.DiGraph", cliques: Iterable[Iterable[int]]) -> Iterator[frozenset[int]]:
    """Break each clique's cycles in every way. Sets that prove not to be maximal are dropped at the end."""
    import networkx as nx

    pending, acyclic = list(map(frozenset, islice(cliques, MAX_ENUMERATED + 1))), []
    visited: set[frozenset[int]] = set()
    while pending and len(visited) + len(pending) <= MAX_ENUMERATED:
        if (rounds := pending.pop()) in visited:
            continue
        visited.add(rounds)
        try:
            pending += [rounds - {t} for t, _ in nx.find_cycle(one_way.subgraph(rounds))]
        except nx.NetworkXNoCycle:
            acyclic.append(rounds)
    if pending:
        return iter([*visited, *pending])  # more than the limit, which the caller refuses
    return (rounds for rounds in acyclic if not any(rounds < other for other in acyclic))


def small_digraph(graph: Graph, what: str, instead: str) -> "nx.DiGraph":
    import networkx as nx

    if len(check_graph(graph)) > MAX_ENUMERATED_ROUNDS:
        raise ValueError(f"{what} are enumerated up to the limit of {MAX_ENUMERATED_ROUNDS} rounds; {instead}")
    return nx.from_scipy_sparse_array(graph.matrix().T, create_using=nx.DiGraph)


def few(sets: Iterable[Iterable[int]], what: str, instead: str, limit: int = MAX_ENUMERATED) -> list[Ints]:
    found = list(islice(sets, limit + 1))
    if len(found) > limit:
        raise ValueError(f"the graph has more {what} than the limit of {limit:,}; {instead}")
    return [np.array(sorted(rounds)) for rounds in found]


def listed(graph: Graph) -> Lists:
    """What each round sees, edge by edge."""
    if isinstance(graph, GeneralGraph):
        return graph.sees
    matrix = graph.matrix()
    return Lists.rows_of(matrix)


def _run_weights(graph: WindowGraph, weights: Floats) -> Floats:
    return trailing_sums(weights, graph.span)[graph.span - 1 :]
