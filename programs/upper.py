"""The upper-bound program (3) and its dual (7), which share one solution.

UB = min sum_C |c lambda_C|_2  over lambda >= 0 with sum_{C has t} lambda_{C,t} = 1 for every round t
   = max sum_t c_t mu_t        with sum_{t in C} mu_t^2 <= 1 for every order C

The weight c_t is the range of round t's losses. The paper has c = 1.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Self, TypeVar

from numpy.typing import ArrayLike

from fgraph._libraries import cp
from fgraph.graphs.base import Graph
from fgraph.programs.certificate import Certificate, Tables, fractions, numerators
from fgraph.programs.covers import Cover, OrderProof, Witness, cover_value, order_proof
from fgraph.programs.exact import UNIT, inverse_root, root_sum, whole
from fgraph.programs.listing import quoted_orders
from fgraph.programs.model import Model, is_modelled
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
from fgraph.solvers.proof import Proof


@dataclass(frozen=True, eq=False, repr=False)
class OrderBound(Bound):
    """`mu` is feasible in the dual and proves `lower`. `cover`, a distribution over orders, proves `upper`.

    `witness`, if there is one, lets `verify` check `mu` module by module, or without a search.
    """

    mu: Floats
    cover: Cover
    witness: Witness | None = None

    @classmethod
    def of(cls, graph: Graph, proof: OrderProof, tol: float, weights: Floats | None) -> Self:
        return cls(graph, proof.lower, proof.upper, tol, proof.below, proof.above, proof.witness, weights=weights)

    @property
    def proof(self) -> OrderProof:
        return Proof(self.lower, self.upper, self.mu, self.cover, self.witness)

    def _proved(self) -> tuple[float, float]:
        mu, _, _ = self._checked_mu()
        return float((self._c * mu).sum()), cover_value(self.cover.coverage(self.graph), self.weights)

    def _proved_exactly(self) -> tuple[Fraction, Fraction | float]:
        return root_sum(self._c, *self._checked_mu()[1:]), inverse_root(self._c, self.cover.counts(self.graph))

    def _quoted(self, largest: int) -> Certificate:
        graph, names = self.graph, self.graph.node_names
        squares = numerators(self.mu**2, largest)
        heaviest = structure_of(graph).heaviest_weight(squares)
        counts, orders = quoted_orders(self.cover, graph, self._c, largest)
        tables: Tables = {
            "No order's x sums above 1, so UB >= sum c sqrt(x). With the orders below, UB <= sqrt(sum c^2 / f).": {
                "round": list(names),
                "x": fractions(squares, heaviest),
                "f": fractions(counts.holding, counts.total),
            },
        }
        return Certificate(root_sum(self._c, squares, heaviest), inverse_root(self._c, counts), tables | orders)

    def _checked_mu(self) -> tuple[Floats, Floats, float]:
        """mu, its squares as whole numbers, and a bound on their sum along any order."""
        mu, slack = weights_of(self.mu, len(self.graph), "mu"), rounding_slack(self.graph)
        squares = whole(mu**2)
        heaviest = structure_of(self.graph).proved_weight(squares, math.floor(UNIT * (1 + slack / 2)), self.witness)
        require(heaviest <= UNIT * (1 + slack), "the squares of mu sum to more than 1 along some order")
        return mu, squares, heaviest

    def _per_round(self) -> dict[str, Floats]:
        return {"mu": self.mu, "coverage": self.cover.coverage(self.graph)}


class UpperBound(OrderBound):
    minimises = True


class DualBound(OrderBound):
    pass


Kind = TypeVar("Kind", bound=OrderBound)


def upper_bound(
    graph: Graph,
    *,
    weights: ArrayLike | None = None,
    tol: float = 1e-8,
    method: str = "tuned",
    time_limit: float | None = None,
) -> UpperBound:
    """UB, the value of program (3). With K actions, `OrderHedge` has regret at most UB sqrt(ln K / 2).

    Transitive graphs and windows take nearly linear time. So do graphs with local edges, down to a `tol` of about
    1e-3. Modules are solved apart. What is left needs an NP-hard oracle, for which a few hundred dense rounds are
    practical. `method="cvxpy"` solves `dual_model(graph)` instead, and certifies the
    result in the same way. With `time_limit` in seconds, the bracket reached by then is returned. `weights`
    gives each round the range of its losses; `mu` is then UB's derivative in them.

    >>> from fgraph import batched
    >>> bound = upper_bound(batched(7, [3, 4]))
    >>> round(bound.value, 6), bound.converged
    (5.0, True)
    >>> bound.verify()
    """
    return _solve(UpperBound, graph, weights, tol, method, time_limit)


def dual_bound(
    graph: Graph,
    *,
    weights: ArrayLike | None = None,
    tol: float = 1e-8,
    method: str = "tuned",
    time_limit: float | None = None,
) -> DualBound:
    """The value of program (7). It equals UB, and `value` is the end of the bracket that `mu` attains."""
    return _solve(DualBound, graph, weights, tol, method, time_limit)


def upper_model(graph: Graph, form: str = "compact", *, weights: ArrayLike | None = None) -> Model:
    """Program (3). The "literal" form is the paper's: `lambda` has a row per order of `maximal_orders`, padded on the
    right. The "compact" form has linear size on transitive graphs and windows; other graphs get the literal one.

    It minimises a + sum_t c_t^2 / (4 f_t) over orders of total weight a, of which f_t holds round t.
    """
    c = ones_or(round_weights(graph, weights), graph)
    return formed(graph, form).upper_model(c)


def dual_model(graph: Graph, form: str = "compact", *, weights: ArrayLike | None = None) -> Model:
    """Program (7) in the variable x = mu^2. The multipliers of the constraint "orders" are a cover.

    The compact form gives each node of the network a time in [0, 1], and each round must fit between its two
    nodes. For a window, the times are the prefix sums of x.
    """
    c = ones_or(round_weights(graph, weights), graph)
    x = cp.Variable(len(graph), name="x")
    structure = formed(graph, form)
    variables, constraints = structure.order_constraints(x)
    return Model(
        cp.Maximize(c @ cp.sqrt(x)),
        {"x": x, **variables},
        constraints,
        lambda model: (graph, structure.cover_of(model.dual("orders"))),
    )


def _solve(
    kind: type[Kind], graph: Graph, weights: ArrayLike | None, tol: float, method: str, time_limit: float | None
) -> Kind:
    given = round_weights(graph, weights)
    structure, c = structure_of(graph), ones_or(given, graph)
    with start_clock("upper bound", tol, time_limit) as clock:
        if is_modelled(method):
            model = dual_model(graph, weights=c / (c.max() or 1))
            model.solve_within(clock.remaining)
            x, cover = model.primal("x"), structure.cover_of(model.dual("orders"))
            proof = order_proof(x, structure.heaviest_weight(x), cover, cover.coverage(graph), c)
        else:
            proof = structure.solve_upper(c, tol, clock)
    return accepted(kind.of(graph, proof, tol, given), time_limit)
