"""The lower-bound program (11):  LB = max sum_t c_t eps_t  with  sum_{s in N[t]} eps_s^2 <= 1  for every t.

Prices pi >= 0 on the constraints bound it from above: with g_s the total price of the neighbourhoods that hold s,
Cauchy-Schwarz gives LB <= sqrt(sum_t pi_t * sum_s c_s^2 / g_s).
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph._libraries import cp
from fgraph.graphs.base import Graph
from fgraph.programs.certificate import Certificate, fractions, numerators
from fgraph.programs.covers import shares_of
from fgraph.programs.exact import Counts, priced_exactly, root_sum, whole
from fgraph.programs.model import Model, is_modelled
from fgraph.programs.neighborhoods import is_closed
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
from fgraph.programs.structures import formed, structure_of
from fgraph.solvers.kernel import Floats


@dataclass(frozen=True, eq=False, repr=False)
class LowerBound(Bound):
    """`epsilon` is feasible and proves `lower`. `prices`, one per neighbourhood, prove `upper`."""

    epsilon: Floats
    prices: Floats
    neighborhood: str

    def _proved(self) -> tuple[float, float]:
        epsilon = weights_of(self.epsilon, len(self.graph), "epsilon")
        constraints = structure_of(self.graph).neighborhoods(is_closed(self.neighborhood), self._c)
        load = max(constraints.load(epsilon**2), epsilon.max() ** 2)
        require(load <= 1 + rounding_slack(self.graph), "the squares of epsilon sum to more than 1 near some round")
        prices = weights_of(self.prices, len(self.graph), "the prices")
        return float((self._c * epsilon).sum()), constraints.priced(prices)

    def _proved_exactly(self) -> tuple[Fraction, Fraction | float]:
        return self._in_integers(whole(self.epsilon**2), whole(shares_of(self.prices)))[:2]

    def _quoted(self, largest: int) -> Certificate:
        squares, prices = numerators(self.epsilon**2, largest), numerators(shares_of(self.prices), largest)
        lower, upper, x = self._in_integers(squares, prices)
        title = (
            "No neighbourhood's x sums above 1, so LB >= sum c sqrt(x). With g the price of those that hold a round, "
            "LB <= sqrt(sum c^2 / g)."
        )
        rounds: dict[str, list[Any]] = {
            "round": list(self.graph.node_names),
            "x": fractions(*x),
            "price": fractions(prices, prices.sum()),
        }
        return Certificate(lower, upper, {title: rounds})

    def _in_integers(self, squares: Floats, prices: Floats) -> tuple[Fraction, Fraction | float, tuple[Floats, float]]:
        """Both ends, and x as numerators with their denominator. A round in no neighbourhood has x = 1."""
        constraints = structure_of(self.graph).neighborhoods(is_closed(self.neighborhood), self._c)
        counted = constraints.counted
        load = max(constraints.load(squares * counted), 1)
        squares = np.where(counted, squares, load)
        upper = priced_exactly(self._c, counted, Counts.of(constraints.gains(prices), prices))
        return root_sum(self._c, squares, load), upper, (squares, load)

    def _per_round(self) -> dict[str, Floats]:
        return {"epsilon": self.epsilon, "price": self.prices}


def lower_bound(
    graph: Graph,
    *,
    weights: ArrayLike | None = None,
    neighborhood: str = "closed",
    tol: float = 1e-8,
    method: str = "tuned",
    time_limit: float | None = None,
) -> LowerBound:
    """LB, the value of program (11). Every learner has expected regret at least LB / 8 (Theorem 3).

    The closed neighbourhood N[t] holds t and the rounds that it sees. `neighborhood="open"` is the paper's form,
    which leaves t out and caps each eps at 1; it can exceed UB. Arrival graphs and windows take linear time
    and memory. The other arguments are those of `upper_bound`.

    >>> from fgraph import batched
    >>> round(lower_bound(batched(9, 3)).value ** 2, 5)
    15.0
    """
    given = round_weights(graph, weights)
    structure, c = structure_of(graph), ones_or(given, graph)
    with start_clock("lower bound", tol, time_limit) as clock:
        constraints = structure.neighborhoods(is_closed(neighborhood), c)
        if is_modelled(method):
            model = lower_model(graph, neighborhood=neighborhood, weights=c / (c.max() or 1))
            model.solve_within(clock.remaining)
            proof = constraints.proof(model.primal("x"), model.dual("neighborhoods"))
        else:
            proof = structure.solve_lower(constraints, tol, clock)
    bound = LowerBound(graph, proof.lower, proof.upper, tol, proof.below, proof.above, neighborhood, weights=given)
    return accepted(bound, time_limit)


def lower_model(
    graph: Graph, form: str = "compact", *, weights: ArrayLike | None = None, neighborhood: str = "closed"
) -> Model:
    """Program (11) in the variable x = eps^2. The compact form of arrival graphs and windows uses prefix sums."""
    c = ones_or(round_weights(graph, weights), graph)
    x = cp.Variable(len(graph), name="x")
    visible, (variables, constraints) = formed(graph, form).visible_sum(x)
    if is_closed(neighborhood):
        constraints["neighborhoods"] = visible + x <= 1
    else:  # a round that is seen is capped by its viewer's constraint
        constraints |= {"neighborhoods": visible <= 1, "cap": cp.multiply(graph.unseen, x) <= 1}
    return Model(cp.Maximize(c @ cp.sqrt(x)), {"x": x, **variables}, constraints)
