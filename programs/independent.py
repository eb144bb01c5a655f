"""The independent-set program (12).

ILB = max sum_t c_t sqrt(x_t),  x_t = sum_{I has t} z_I,  over z >= 0 with sum_{I meets N[t]} z_I <= 1 for every t.

Two arguments bound it from above. An order lies in its last round's neighbourhood and meets each I at most once,
so ILB <= UB. And if no independent set gains more than the prices of the neighbourhoods that it meets, then
ILB <= sqrt(sum of prices * sum_t c_t^2 / gain_t).
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph._errors import Option, OptionError
from fgraph._libraries import cp
from fgraph.graphs.base import Graph
from fgraph.programs.certificate import Certificate, Tables, fractions, numerators
from fgraph.programs.covers import Cover, OrderProof
from fgraph.programs.enumeration import independent_sets
from fgraph.programs.exact import UNIT, Counts, priced_exactly, root_sum, whole
from fgraph.programs.independent_exact import (
    fair_prices,
    packing_table,
    whole_masses,
    whole_packing,
)
from fgraph.programs.listing import quoted_orders
from fgraph.programs.mixtures import find_mixture
from fgraph.programs.model import Model, is_modelled
from fgraph.programs.neighborhoods import counted_rounds, is_closed, priced_value
from fgraph.programs.packings import Packing, Sets, Singletons
from fgraph.programs.result import (
    Bound,
    accepted,
    ones_or,
    require,
    round_weights,
    rounding_slack,
    start_clock,
    weights_of,
)
from fgraph.programs.set_search import SetPrices, SetProof, SetSearch, meets_of
from fgraph.programs.structures import structure_of
from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress
from fgraph.solvers.proof import Proof, relative_gap
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.independent_sets import IndependentSetOracle

MAX_SEARCH_ROUNDS = 1_000


@dataclass(frozen=True, eq=False, repr=False)
class IndependentSetBound(Bound):
    """`packing` is feasible and proves `lower`. `ceiling`, a cover by orders or a set of prices, proves `upper`."""

    packing: Packing
    ceiling: Cover | SetPrices
    neighborhood: str

    def _proved(self) -> tuple[float, float]:
        graph, closed, slack = self.graph, is_closed(self.neighborhood), rounding_slack(self.graph)
        masses = self.packing.masses(graph)
        require(masses.load(closed) <= 1 + slack, "a neighbourhood meets too much weight")
        counted, lower = counted_rounds(graph, closed), float((self._c * np.sqrt(masses.own)).sum())
        if not isinstance(self.ceiling, SetPrices):
            require(closed or graph.is_transitive, "orders bound the open program on transitive graphs only")
            return lower, priced_value(1, self.ceiling.coverage(graph), self._c, counted)
        prices = weights_of(self.ceiling.prices, len(graph), "the prices")
        gains = weights_of(self.ceiling.gains, len(graph), "the gains")
        allowed = 1e-14 * prices.sum()
        with Progress("checking prices") as clock:
            search = IndependentSetOracle(graph.edge_lists(), closed).better(gains, prices, allowed, 0, clock)
        require(search.bound <= allowed, "an independent set gains more than its price")
        return lower, SetPrices(prices, gains).value(self._c, counted)

    def _proved_exactly(self) -> tuple[Fraction, Fraction | float]:
        graph, closed = self.graph, is_closed(self.neighborhood)
        # Listed sets can far outnumber the rounds, so their rounding errors must not all point one way.
        rounding = (lambda z: np.rint(z * UNIT)) if isinstance(self.packing, Sets) else whole
        own, load = whole_masses(whole_packing(self.packing, graph, rounding), graph, closed)
        if isinstance(self.ceiling, SetPrices):
            unit = self.ceiling.prices.sum() + self.ceiling.gains.sum() or 1
            gains = np.floor(self.ceiling.gains / unit * UNIT)
            counts = Counts.of(gains, fair_prices(graph, closed, whole(self.ceiling.prices / unit), gains))
        else:
            counts = self.ceiling.counts(graph)
        return root_sum(self._c, own, load), priced_exactly(self._c, counted_rounds(graph, closed), counts)

    def _quoted(self, largest: int) -> Certificate:
        graph, closed, c = self.graph, is_closed(self.neighborhood), self._c
        packing, counted = (
            whole_packing(self.packing, graph, lambda z: numerators(z, largest)),
            counted_rounds(graph, closed),
        )
        own, load = whole_masses(packing, graph, closed)
        rounds: dict[str, list[Any]] = {"round": list(graph.node_names), "x": fractions(own, load)}
        title = "The sets that meet a neighbourhood weigh at most 1, and x of them hold a round: ILB >= sum c sqrt(x). "
        if isinstance(self.ceiling, SetPrices):
            prices, gains = np.split(numerators(np.append(self.ceiling.prices, self.ceiling.gains), largest), 2)
            prices = fair_prices(graph, closed, prices, gains)
            counts, more = Counts.of(gains, prices), Tables()
            rounds |= {"price": fractions(prices, counts.total), "g": fractions(gains, counts.total)}
            title += "No set's g sums above the price of the neighbourhoods that it meets: ILB <= sqrt(sum c^2 / g)."
        else:
            counts, more = quoted_orders(self.ceiling, graph, c * counted, largest)
            rounds["f"] = fractions(counts.holding, counts.total)
            title += "With the orders below, ILB <= sqrt(sum c^2 / f)."
        title += " A round in no neighbourhood adds its c instead." * (not counted.all())
        tables = {title: rounds} | packing_table(packing, graph, load) | more
        return Certificate(root_sum(c, own, load), priced_exactly(c, counted, counts), tables)

    def _per_round(self) -> dict[str, Floats]:
        return {"x": self.packing.masses(self.graph).own}


def independent_set_bound(
    graph: Graph,
    *,
    weights: ArrayLike | None = None,
    neighborhood: str = "closed",
    tol: float = 1e-8,
    method: str = "tuned",
    time_limit: float | None = None,
) -> IndependentSetBound:
    """ILB, the value of program (12). Every learner has expected regret at least ILB / 8 (Theorem 5).

    On partial orders, windows and acyclic chordal graphs it equals UB and takes about as long. Elsewhere, unless a
    colouring or LB already meets UB, it needs an NP-hard search, which is practical for one or two hundred dense
    rounds. The arguments are `lower_bound`'s.

    >>> from fgraph import from_visible
    >>> round(independent_set_bound(from_visible([[2], [0], [1]])).value ** 2, 5)
    4.5
    """
    given = round_weights(graph, weights)
    with start_clock("independent-set bound", tol, time_limit) as clock:
        result = solve_independent(graph, given, neighborhood, tol, clock, is_modelled(method))
    return accepted(result, time_limit)


def independent_set_model(graph: Graph, *, weights: ArrayLike | None = None, neighborhood: str = "closed") -> Model:
    """Program (12), with an entry of `z` for each of `independent_sets(graph)`."""
    c = ones_or(round_weights(graph, weights), graph)
    members = Lists.of(independent_sets(graph)).matrix(len(graph))
    z, x = cp.Variable(members.shape[0], nonneg=True, name="z"), cp.Variable(len(graph), name="x")
    constraints = {
        "rounds": x <= members.T @ z,
        "neighborhoods": meets_of(members, graph, is_closed(neighborhood)).T @ z <= 1,
    }
    if not is_closed(neighborhood):
        constraints["cap"] = cp.multiply(graph.unseen, x) <= 1
    return Model(cp.Maximize(c @ cp.sqrt(x)), {"z": z, "x": x}, constraints)


def solve_independent(
    graph: Graph,
    weights: Floats | None,
    neighborhood: str,
    tol: float,
    clock: Progress,
    modelled: bool = False,
    orders: OrderProof | None = None,
) -> IndependentSetBound:
    """`orders` is UB for the closed form, if that is already solved."""
    closed, c = is_closed(neighborhood), ones_or(weights, graph)
    counted, best = counted_rounds(graph, closed), None
    if modelled and counted.any():
        model = independent_set_model(graph, neighborhood=neighborhood, weights=c / (c.max() or 1))
        model.solve_within(clock.remaining)
        best = SetSearch(graph, closed, c, clock).from_model(model, tol)
    elif closed or graph.is_transitive:
        best = _under_orders(graph, c, closed, tol, clock, orders)
    if best is None or (best.gap > tol and not modelled and not graph.is_transitive):
        if len(graph) <= MAX_SEARCH_ROUNDS:
            best = SetSearch(graph, closed, c, clock).improved(best, tol)
        elif best is None or clock.remaining is None:
            refusal = f"the search over independent sets has a limit of {MAX_SEARCH_ROUNDS:,} rounds; use lower_bound"
            if best is None:
                raise ValueError(refusal)
            known = f"; ILB is in [{best.lower:.6g}, {best.upper:.6g}], which "
            raise OptionError(refusal, known, Option("time_limit"), " returns")
    return IndependentSetBound(
        graph, best.lower, best.upper, tol, best.below, best.above, neighborhood, weights=weights
    )


def _under_orders(
    graph: Graph, c: Floats, closed: bool, tol: float, clock: Progress, orders: OrderProof | None
) -> SetProof:
    """ILB is at most UB. It is at least LB, and the value of any colouring or mixture, which may meet UB."""
    structure, counted = structure_of(graph), counted_rounds(graph, closed)
    if orders is None:
        packs = structure.packing(c) is not None
        with clock.part("upper bound", 1 if packs else 1 / 3) as shorter:
            orders = structure.solve_upper(c * counted, tol if packs else tol / 4, shorter)
    capped = float(c[~counted].sum())
    if (packing := structure.packing(np.where(counted, orders.below**2, 1.0))) is not None:
        return Proof(orders.lower + capped, orders.upper + capped, packing, orders.above)
    with clock.part("mixture", 1 / 2) as shorter:
        packing, value = find_mixture(graph, orders.below, c, shorter)
    if relative_gap(value, orders.upper) > tol:
        with clock.part("lower bound", 1 / 2) as shorter:
            singles = structure.solve_lower(structure.neighborhoods(True, c), tol / 16, shorter)
        if singles.lower > value:
            packing, value = Singletons(singles.below**2), singles.lower
    return Proof(min(value, orders.upper), orders.upper, packing, orders.above)
