"""The independent-set program (12).

ILB = max sum_t sqrt(x_t),  x_t = sum_{I has t} z_I,  over z >= 0 with sum_{I meets N[t]} z_I <= 1 for every t.

Two arguments bound it from above. An order lies in its last round's neighbourhood and meets each I at most once,
so ILB <= UB. And if no independent set gains more than the prices of the neighbourhoods that it meets, then
ILB <= sqrt(sum of prices * sum_t 1 / gain_t).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from fgraph._checks import one_of
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.programs.covers import Cover, cover_value
from fgraph.programs.lower import is_closed, solve_lower
from fgraph.programs.model import Model
from fgraph.programs.neighborhoods import counted_rounds
from fgraph.programs.order_solver import solve_network, solve_orders
from fgraph.programs.orders import few, listed, small_digraph
from fgraph.programs.packings import Intervals, Packing, Sets, Singletons, viewers_of
from fgraph.programs.result import Bound, accepted, require, rounding_slack, start_clock, weights_of
from fgraph.solvers.interior.method import Point, Program, maximize
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.columns import ColumnPool
from fgraph.solvers.search.oracles import IndependentSetOracle

MAX_SEARCH_ROUNDS = 1_000
MAX_ENUMERATED_SETS = 300_000


@dataclass(frozen=True, eq=False)
class SetPrices:
    prices: Floats
    gains: Floats

    def value(self, graph: Graph, closed: bool) -> float:
        counted = counted_rounds(graph, closed)
        priced = int(np.count_nonzero(~counted)) + math.sqrt(self.prices.sum()) * cover_value(self.gains[counted])
        return min(priced, float(len(graph)))


@dataclass(frozen=True, eq=False, repr=False)
class IndependentSetBound(Bound):
    """`packing` is feasible and proves `lower`. `ceiling`, a cover by orders or a set of prices, proves `upper`."""

    packing: Packing
    ceiling: Cover | SetPrices
    neighborhood: str

    def _proved(self) -> tuple[float, float]:
        graph, closed, slack = self.graph, is_closed(self.neighborhood), rounding_slack(self.graph)
        own, visible, _ = self.packing.masses(graph)
        require(
            max((visible + closed * own).max(), own.max()) <= 1 + slack,
            "a neighbourhood meets too much weight",
        )
        counted, lower = counted_rounds(graph, closed), float(np.sqrt(own).sum())
        if not isinstance(self.ceiling, SetPrices):
            require(closed or graph.is_transitive, "orders bound the open program on transitive graphs only")
            return lower, int(np.count_nonzero(~counted)) + cover_value(self.ceiling.coverage(graph)[counted])
        prices = weights_of(self.ceiling.prices, len(graph), "the prices")
        gains = weights_of(self.ceiling.gains, len(graph), "the gains")
        allowed = 1e-14 * prices.sum()
        with Progress("checking prices") as clock:
            search = IndependentSetOracle(listed(graph), closed).better(gains, prices, allowed, 0, clock)
        require(search.bound <= allowed, "an independent set gains more than its price")
        return lower, SetPrices(prices, gains).value(graph, closed)

    def _per_round(self) -> dict[str, Floats]:
        return {"x": self.packing.masses(self.graph).own}


def independent_set_bound(
    graph: Graph,
    *,
    neighborhood: str = "closed",
    tol: float = 1e-8,
    method: str = "tuned",
    time_limit: float | None = None,
) -> IndependentSetBound:
    """ILB, the value of program (12). Every learner has expected regret at least ILB / 8 (Theorem 5).

    On a transitive graph it equals UB and takes as long. Elsewhere, unless LB already meets UB, it needs an
    NP-hard search, which is practical for one or two hundred dense rounds. The arguments are `lower_bound`'s.

    >>> from fgraph import from_visible
    >>> round(independent_set_bound(from_visible([[2], [0], [1]])).value ** 2, 5)
    4.5
    """
    check_graph(graph)
    closed = is_closed(neighborhood)
    with start_clock("independent-set bound", tol, time_limit) as clock:
        if one_of(method, "method", ("tuned", "cvxpy")) == "cvxpy":
            result = _solve_model(graph, neighborhood, tol, clock)
        elif isinstance(graph, TransitiveGraph):
            result = _by_intervals(graph, neighborhood, tol, clock)
        elif closed:
            result = _between_bounds(graph, tol, clock)
            if not result.converged and (len(graph) <= MAX_SEARCH_ROUNDS or time_limit is None):
                result = _generate_sets(graph, neighborhood, tol, clock, result)
        else:
            result = _generate_sets(graph, neighborhood, tol, clock, None)
    return accepted(result, time_limit)


def independent_sets(graph: Graph) -> list[Ints]:
    """Every non-empty independent set. Smaller ones meet fewer neighbourhoods, so the maximal ones do not do."""
    import networkx as nx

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


def independent_set_model(graph: Graph, *, neighborhood: str = "closed") -> Model:
    """Program (12), with an entry of `z` for each of `independent_sets(graph)`."""
    import cvxpy as cp

    members = Lists.of(independent_sets(graph)).matrix(len(graph))
    z, x = cp.Variable(members.shape[0], nonneg=True, name="z"), cp.Variable(len(graph), name="x")
    constraints = {
        "rounds": x <= members.T @ z,
        "neighborhoods": _meets(members, graph, neighborhood).T @ z <= 1,
    }
    if not is_closed(neighborhood):
        constraints["cap"] = cp.multiply(graph.unseen, x) <= 1
    return Model(cp.Maximize(cp.sum(cp.sqrt(x))), {"z": z, "x": x}, constraints)


def _meets(members: "scipy.sparse.csr_array", graph: Graph, neighborhood: str) -> "scipy.sparse.csr_array":
    viewers = viewers_of(members, graph)
    return viewers + members if is_closed(neighborhood) else viewers


def _by_intervals(graph: TransitiveGraph, neighborhood: str, tol: float, clock: Progress) -> IndependentSetBound:
    counted = counted_rounds(graph, is_closed(neighborhood))
    pair, capped = solve_network(graph, counted, tol, clock), int(np.count_nonzero(~counted))
    packing = Intervals(np.where(counted, pair.mu**2, 1.0))
    return IndependentSetBound(graph, pair.lower + capped, pair.upper + capped, tol, packing, pair.cover, neighborhood)


def _between_bounds(graph: Graph, tol: float, clock: Progress) -> IndependentSetBound:
    singles = solve_lower(graph, "closed", tol / 4, clock)
    with Progress("upper bound", time_limit=None if clock.remaining is None else clock.remaining / 3) as shorter:
        orders = solve_orders(graph, tol / 4, shorter)
    lower = min(singles.lower, orders.upper)
    return IndependentSetBound(graph, lower, orders.upper, tol, Singletons(singles.epsilon**2), orders.cover, "closed")


def _generate_sets(
    graph: Graph, neighborhood: str, tol: float, clock: Progress, best: IndependentSetBound | None
) -> IndependentSetBound:
    """Solve on a pool of sets, add those that gain more than their price, and repeat until none is left."""
    rounds = len(graph)
    if rounds > MAX_SEARCH_ROUNDS:
        known = "" if best is None else f"; ILB is in [{best.lower:.6g}, {best.upper:.6g}], which time_limit returns"
        raise ValueError(
            f"the search over independent sets has a limit of {MAX_SEARCH_ROUNDS:,} rounds; use lower_bound{known}"
        )
    closed = is_closed(neighborhood)
    oracle, pool = IndependentSetOracle(listed(graph), closed), ColumnPool(np.argwhere(counted_rounds(graph, closed)))
    accuracy = max(1e-3, tol / 4)
    while True:
        sets = pool.lists()
        meets = _meets(sets.matrix(rounds), graph, neighborhood)
        restricted = _solve_restricted(graph, sets, meets, neighborhood, accuracy, clock)
        assert isinstance(restricted.packing, Sets) and isinstance(restricted.ceiling, SetPrices)
        gains, prices = restricted.ceiling.gains, restricted.ceiling.prices
        weights = restricted.packing.weights[: len(sets)]
        unused = (weights < 0.05 * weights.mean()) & (sets.sizes > 1)
        pool.retire(unused, sets.sums(gains) < 0.95 * (meets @ prices))
        added = pool.add(oracle.nearby(sets, gains, prices, accuracy * prices.mean()))
        if best is not None:
            best = _tighter(best, replace(restricted, upper=math.inf))
        # The exact search can be long, and is not needed if the pool's value meets UB.
        if best is None or (added < rounds / 16 and best.gap > 2 * accuracy):
            latest, better = _priced(restricted, oracle, accuracy, clock)
            best, added = _tighter(best or latest, latest), added + pool.add(better)
        clock.tick(0, f"gap {best.gap:.0e}")
        if best.gap <= tol or clock.expired or (not added and accuracy <= tol / 4):
            return replace(best, tol=tol)
        if added < rounds / 8:
            accuracy = max(tol / 4, accuracy / (10 if added else 1000))


def _priced(
    restricted: IndependentSetBound, oracle: IndependentSetOracle, accuracy: float, clock: Progress
) -> tuple[IndependentSetBound, list[Ints]]:
    """Make prices that hold for a pool hold for every set, by raising each by the greatest profit left."""
    graph, ceiling = restricted.graph, restricted.ceiling
    assert isinstance(ceiling, SetPrices)
    search = oracle.better(ceiling.gains, ceiling.prices, accuracy * ceiling.prices.mean(), len(graph), clock)
    ceiling = SetPrices(ceiling.prices + search.bound, ceiling.gains)
    upper = ceiling.value(graph, is_closed(restricted.neighborhood))
    return replace(restricted, lower=min(restricted.lower, upper), upper=upper, ceiling=ceiling), search.cliques


def _tighter(one: IndependentSetBound, other: IndependentSetBound) -> IndependentSetBound:
    below, above = max(one, other, key=lambda each: each.lower), min(one, other, key=lambda each: each.upper)
    return replace(above, lower=min(below.lower, above.upper), packing=below.packing)


def _solve_restricted(
    graph: Graph, sets: Lists, meets: "scipy.sparse.csr_array", neighborhood: str, tol: float, clock: Progress
) -> IndependentSetBound:
    """The result's prices hold for `sets` only."""
    rounds, counted = len(graph), counted_rounds(graph, is_closed(neighborhood))
    members, count = sets.matrix(rounds), int(counted.sum())
    crowding = (meets * meets.sum(axis=0)).max(axis=1).toarray()
    constraints = scipy.sparse.vstack([meets.T, -scipy.sparse.eye_array(len(sets))])
    bounds = np.concatenate([np.ones(rounds), np.zeros(len(sets))])
    program = Program.of(members.T.tocsr()[counted], constraints, bounds, 0.5 / crowding)

    def certify(point: Point) -> IndependentSetBound:
        gains = np.zeros(rounds)
        gains[counted] = point.multipliers[:count]
        prices = point.multipliers[count : count + rounds]
        prices = prices + max((members @ gains - meets @ prices).max(), 0.0)
        return _repaired(graph, neighborhood, sets, meets, point.slacks[count + rounds :], SetPrices(prices, gains))

    return maximize(program, certify, tol, clock)


def _repaired(
    graph: Graph, neighborhood: str, sets: Lists, meets: "scipy.sparse.csr_array", weights: Floats, ceiling: SetPrices
) -> IndependentSetBound:
    """Scale weights on sets of counted rounds to feasibility, and give every other round a set of its own."""
    closed = is_closed(neighborhood)
    capped = np.flatnonzero(~counted_rounds(graph, closed))
    sets = Lists.sized(np.append(sets.members, capped), np.append(sets.sizes, np.ones_like(capped)))
    weights = np.append(weights / (meets.T @ weights).max(), np.ones(len(capped)))
    lower, upper = float(np.sqrt(sets.totals(weights, len(graph))).sum()), ceiling.value(graph, closed)
    return IndependentSetBound(graph, lower, max(upper, lower), 0.0, Sets(sets, weights), ceiling, neighborhood)


def _solve_model(graph: Graph, neighborhood: str, tol: float, clock: Progress) -> IndependentSetBound:
    counted = counted_rounds(graph, is_closed(neighborhood))
    if not counted.any():
        assert isinstance(graph, TransitiveGraph)
        return _by_intervals(graph, neighborhood, tol, clock)
    model = independent_set_model(graph, neighborhood=neighborhood)
    model.solve_within(clock.remaining)
    sets = Lists.of(independent_sets(graph))
    keep = counted[sets.members]
    sets = Lists.sized(sets.members[keep], np.bincount(sets.owners[keep], minlength=len(sets)))
    meets = _meets(sets.matrix(len(graph)), graph, neighborhood)
    ceiling = SetPrices(model.dual("neighborhoods"), model.dual("rounds") * counted)
    restricted = _repaired(graph, neighborhood, sets, meets, model.primal("z"), ceiling)
    oracle = IndependentSetOracle(listed(graph), is_closed(neighborhood))
    return replace(_priced(restricted, oracle, tol / 4, clock)[0], tol=tol)
