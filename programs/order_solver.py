"""The tuned solution of the dual program,  max sum_t sqrt(x_t)  with every order's x summing to at most 1."""

from typing import NamedTuple

import numpy as np

from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.covers import Cover, FlowCover, OrderCover, WindowCover, cover_value
from fgraph.programs.orders import heaviest_weight, listed
from fgraph.solvers.interior.method import Point, maximize
from fgraph.solvers.interior.packing import packing_program, window_program
from fgraph.solvers.interior.schedule import Schedule
from fgraph.solvers.kernel import Bools, Floats
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.columns import ColumnPool
from fgraph.solvers.search.oracles import OrderOracle


class Pair(NamedTuple):
    """A feasible dual solution, a cover, and the two values that they prove."""

    mu: Floats
    cover: Cover
    lower: float
    upper: float

    @property
    def gap(self) -> float:
        return 1 - self.lower / self.upper


def solve_orders(graph: Graph, tol: float, clock: Progress) -> Pair:
    if isinstance(graph, TransitiveGraph):
        return solve_network(graph, np.ones(len(graph), bool), tol, clock)
    if isinstance(graph, WindowGraph):
        return _solve_window(graph, tol, clock)
    return _generate_orders(graph, tol, clock)


def solve_network(graph: TransitiveGraph, counted: Bools, tol: float, clock: Progress) -> Pair:
    """The program on the rounds that are `counted`; the others get mu = 0."""
    if not counted.any():
        return Pair(np.zeros(len(graph)), FlowCover(graph.network.unit_flow(np.ones(graph.network.arcs))), 0.0, 0.0)
    if counted.all() and (guess := _along_chains(graph)) is not None and guess.gap <= tol:
        return guess
    schedule = Schedule(graph.network, counted.astype(float))

    def certify(point: Point) -> Pair:
        flow = graph.network.unit_flow(schedule.flow(point))
        x = schedule.durations(point) * counted
        return pair_of(x, heaviest_weight(graph, x), FlowCover(flow), flow[: len(graph)][counted])

    return maximize(schedule.program, certify, tol, clock)


def _along_chains(graph: TransitiveGraph) -> Pair | None:
    """If as many rounds start as end at each inner node, the rounds fall into chains that need no free arc.
    Giving each round an equal part of its longest order is then often optimal, and the certificates tell."""
    network, ones = graph.network, np.ones(len(graph))
    if not np.array_equal(np.bincount(graph.starts)[1:], np.bincount(graph.ends)[1:-1]):
        return None
    longest = network.before(ones)[graph.starts] + 1 + network.after(ones)[graph.ends]
    flow = network.unit_flow(np.pad(np.sqrt(longest), (0, network.arcs - len(graph))))
    return pair_of(1 / longest, heaviest_weight(graph, 1 / longest), FlowCover(flow), flow[: len(graph)])


def pair_of(x: Floats, heaviest: float, cover: Cover, coverage: Floats) -> Pair:
    mu = np.sqrt(x / heaviest)
    upper = cover_value(coverage)
    return Pair(mu, cover, min(float(mu.sum()), upper), upper)


def _solve_window(graph: WindowGraph, tol: float, clock: Progress) -> Pair:
    rounds = len(graph)

    def certify(point: Point) -> Pair:
        x, shares = point.slacks[:rounds], point.multipliers[rounds:]
        cover = WindowCover(shares / shares.sum())
        return pair_of(x, heaviest_weight(graph, x), cover, cover.coverage(graph))

    return maximize(window_program(rounds, graph.span), certify, tol, clock)


def _generate_orders(graph: Graph, tol: float, clock: Progress) -> Pair:
    """Solve on a pool of orders, add those that the solution overloads, and repeat until none is left."""
    rounds, oracle = len(graph), OrderOracle(listed(graph))
    pool = ColumnPool(oracle.greedy(np.ones(rounds)))
    best_mu, best_cover, upper, accuracy = np.zeros(rounds), None, np.inf, max(1e-3, tol / 4)
    while True:
        orders = pool.lists()
        restricted = _solve_restricted(orders, rounds, accuracy, clock)
        x = restricted.mu**2
        assert isinstance(restricted.cover, OrderCover)
        if best_cover is None or restricted.upper < upper:
            best_cover, upper = restricted.cover, restricted.upper
        threshold = 1 + accuracy
        violated = [order for order in oracle.greedy(x) if x[order].sum() > threshold]
        if len(violated) < rounds / 8 or not best_mu.any() or clock.remaining is not None:
            found = oracle.heavier(x, threshold, rounds, clock)
            violated += found.cliques
            best_mu = max(best_mu, np.sqrt(x / found.bound), key=np.sum)
        gap = 1 - best_mu.sum() / upper
        clock.tick(0, f"gap {gap:.0e}")
        pool.retire(restricted.cover.shares < 1e-2 * restricted.cover.shares.mean(), orders.matrix(rounds) @ x < 0.97)
        added = pool.add(violated)
        if gap <= tol or clock.expired or (not added and accuracy <= tol / 4):
            cover = OrderCover(Lists.of([oracle.arrange(order) for order in best_cover.orders]), best_cover.shares)
            return Pair(best_mu, cover, min(float(best_mu.sum()), upper), upper)
        if added < rounds / 8:
            accuracy = max(tol / 4, accuracy / (10 if added else 1000))


def _solve_restricted(orders: Lists, rounds: int, tol: float, clock: Progress) -> Pair:
    matrix = orders.matrix(rounds)

    def certify(point: Point) -> Pair:
        x, multipliers = point.slacks[:rounds], point.multipliers[rounds:]
        shares = multipliers / multipliers.sum()
        return pair_of(x, float((matrix @ x).max()), OrderCover(orders, shares), orders.totals(shares, rounds))

    return maximize(packing_program(matrix), certify, tol, clock)
