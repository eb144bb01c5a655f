"""The structure of any graph, from its edges alone. Every other structure overrides what its kind can do better."""

import math
from collections.abc import Iterator
from functools import cached_property, singledispatch
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import scipy

from fgraph._checks import one_of
from fgraph._libraries import cp
from fgraph.graphs.base import Graph
from fgraph.graphs.composite import CompositeGraph
from fgraph.programs.covers import Cover, OrderCover, OrderProof, Witness, shares_of
from fgraph.programs.enumeration import enumerate_orders, maximal_orders
from fgraph.programs.model import Model, Parts
from fgraph.programs.neighborhoods import FEW_EDGES, ListedNeighborhoods, LowerProof, Neighborhoods, runs_seen
from fgraph.programs.packings import Packing
from fgraph.programs.structures.order_search import Oracle, search_orders
from fgraph.programs.structures.reduction import arranged, modules_of
from fgraph.solvers.colouring.search import listed_colourings, squared_weight
from fgraph.solvers.highs import minimise
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Expired, Progress
from fgraph.solvers.ragged import Lists
from fgraph.solvers.search.orders import OrderOracle

Kind = TypeVar("Kind", bound=Graph)

MAX_DEPTH = 20
WORTH_LISTING = 5_000_000


class Structure(Generic[Kind]):
    """`x` is mu^2 or epsilon^2, and `weights` is c. Register a subclass with `@structure_of.register(ItsGraph)`."""

    quick: ClassVar[tuple[str, ...]] = ()  # the programs that take nearly linear time

    listed_for_modules: ClassVar[int] = 10_000_000  # the most edges that are listed to look for modules
    listed_for_colours: ClassVar[float] = math.inf  # the same for a colouring, where there is a quicker search
    depth = 0  # how many modules lie around this graph

    def __init__(self, graph: Kind) -> None:
        self.graph = graph

    # The oracle, and UB

    @cached_property
    def oracle(self) -> Oracle:
        return OrderOracle(self.graph.edge_lists())

    def modules(self) -> CompositeGraph | None:
        """A graph of modules with the same orders, if that is much smaller."""
        graph = self.graph
        return modules_of(graph) if graph.edge_count <= self.listed_for_modules else None

    @cached_property
    def _reduced(self) -> "Structure[Any] | None":
        modules = self.modules() if self.depth < MAX_DEPTH else None
        return None if modules is None else self.nested(modules, 0)

    def nested(self, graph: Graph, deeper: int = 1) -> "Structure[Any]":
        structure = structure_of(graph)
        structure.depth = self.depth + deeper
        return structure

    def heaviest_order(self, x: Floats) -> Ints:
        if self._reduced is not None:
            return arranged(self.graph, Lists.of([self._reduced.heaviest_order(x)])).members
        with Progress("heaviest order") as clock:
            return self.oracle.heaviest_order(x, clock)

    def heaviest_weight(self, x: Floats, at_least: float = 0.0) -> float:
        """The heaviest order's weight. A search may stop at `at_least`, and return that for anything lighter."""
        with Progress("heaviest order") as clock:
            return self.oracle.heaviest_weight(x, at_least, clock)

    def proved_weight(self, x: Floats, at_least: float, witness: Witness | None) -> float:
        return self.heaviest_weight(x, at_least) if witness is None else witness.heaviest(self.graph, x, at_least)

    def suits(self, weights: Floats) -> bool:
        """Whether this structure is a gain, for a graph that has a choice."""
        return True

    def solve_upper(self, weights: Floats, tol: float, clock: Progress) -> OrderProof:
        if self._reduced is not None and self._reduced.suits(weights):
            return self._reduced.solve_upper(weights, tol, clock)
        return search_orders(self.graph, self.oracle, weights, tol, clock)

    # LB, ILB and OB

    def neighborhoods(self, closed: bool, weights: Floats) -> Neighborhoods:
        kind = Neighborhoods if self.graph.edge_count > FEW_EDGES else ListedNeighborhoods
        return kind(self.graph, closed, weights)

    def solve_lower(self, constraints: Neighborhoods, tol: float, clock: Progress) -> LowerProof:
        if isinstance(constraints, ListedNeighborhoods):
            return constraints.solve(tol, clock)
        try:
            runs = runs_seen(self.graph, clock)
        except Expired:
            return constraints.proof(constraints.weights**2, np.ones(len(self.graph)))
        if runs is None:
            return ListedNeighborhoods(self.graph, constraints.closed, constraints.weights).solve(tol, clock)
        return constraints.solve_on_runs(*runs, tol, clock)

    def packing(self, x: Floats) -> Packing | None:
        """Independent sets that give each round its x, for any x that is feasible in UB's dual, if there are such."""
        return None

    def colouring(self, weights: Floats, clock: Progress) -> Ints:
        """The best of `colourings`: a colour for each round, numbered from 0 without gaps."""
        weights = weights / (weights.max() or 1)
        best: Ints = np.arange(len(weights))
        value = -1.0
        for colours in self.colourings(weights, clock):
            if (latest := squared_weight(colours, weights)) > value:
                best, value = colours, latest
            clock.tick(0)
            if clock.expired:
                break
        return (np.cumsum(np.bincount(best) > 0, dtype=np.int32) - 1)[best]

    def colourings(self, weights: Floats, clock: Progress) -> Iterator[Ints]:
        """Partitions into independent sets, the quickest to find first."""
        if self.is_worth_listing:
            yield from listed_colourings(self.graph.edge_lists(), self.graph.sequence, weights)

    @property
    def is_worth_listing(self) -> bool:
        return self.graph.edge_count <= self.listed_for_colours

    def cover_number(self, clock: Progress) -> tuple[int, int]:
        """Bounds on the orders needed to cover a neighbourhood. A round extends any order that it sees, so only
        the visible sets need covering."""
        low, high, binding = 1, 1, self._binding()
        for t in binding[np.argsort(-self.graph.visible_counts[binding], kind="stable")]:
            clock.tick()
            if (count := int(self.graph.visible_counts[t])) <= low or clock.expired:
                return low, max(high, count)
            at_least, enough = self._orders_to_cover(self.graph.visible(t), clock)
            low, high = max(low, at_least), max(high, enough)
        return low, high

    def _binding(self) -> Ints:
        """Rounds whose neighbourhoods hold all others."""
        return np.arange(len(self.graph))

    def _orders_to_cover(self, rounds: Ints, clock: Progress) -> tuple[int, int]:
        within = self.graph.induced(rounds)
        if within.is_transitive:
            return structure_of(within)._orders_to_cover(np.arange(len(rounds)), clock)
        try:
            holding = Lists.of(enumerate_orders(within, clock)).matrix(len(rounds)).T
        except (Expired, ValueError):  # there are too many
            if clock.remaining is None:
                raise
            return 1, len(rounds)
        costs, once = np.ones(holding.shape[1]), np.ones(len(rounds))
        chosen, _, bound = minimise(costs, holding, once, (0, 1), clock, integer=True)
        chosen = 0 * costs if chosen is None else np.rint(chosen)
        enough = int(chosen.sum()) + int(np.count_nonzero(holding @ chosen < 1))
        return math.ceil(max(bound, 1) - 1e-6), min(enough, len(rounds))

    def laid_in_line(self, weights: Floats, tol: float, clock: Progress) -> tuple[Floats, Floats, Floats] | None:
        """Where OB = UB, a solution of UB as: x, the starts of arcs of length x on a circle of length 1 such that two
        rounds with an edge share no point, and the chance that the cover's order holds both s and t."""
        return None

    # The cvxpy models. These are the paper's literal forms.

    def upper_model(self, weights: Floats) -> Model:
        orders = Lists.of(maximal_orders(self.graph))
        shares = cp.Variable((len(orders), int(orders.sizes.max())), nonneg=True, name="lambda")
        cells = Lists.ranges(np.arange(len(orders)) * shares.shape[1], orders.sizes).members
        per_round = scipy.sparse.csr_array((np.ones(len(cells)), (orders.members, cells)), (len(weights), shares.size))
        scale = np.ones(shares.size)  # the padding too has a cost, which keeps it at 0
        scale[cells] = weights[orders.members]
        cost = cp.sum(cp.norm(cp.multiply(scale.reshape(shares.shape), shares), 2, axis=1))

        def read(model: Model) -> tuple[Graph, Cover]:
            return self.graph, OrderCover(orders, shares_of(np.linalg.norm(model.primal("lambda"), axis=1)))

        return Model(
            cp.Minimize(cost), {"lambda": shares}, {"rounds": per_round @ cp.vec(shares, order="C") == 1}, read
        )

    def order_constraints(self, x: "cp.Variable") -> Parts:
        """No order's x sums above 1. `cover_of` reads the multipliers of the constraint "orders"."""
        return Parts({}, {"orders": Lists.of(maximal_orders(self.graph)).matrix(len(self.graph)) @ x <= 1})

    def cover_of(self, multipliers: Floats) -> Cover:
        return OrderCover(Lists.of(maximal_orders(self.graph)), shares_of(multipliers))

    def visible_sum(self, x: "cp.Variable") -> tuple["cp.Expression", Parts]:
        return self.graph.matrix() @ x, Parts({}, {})


@singledispatch
def structure_of(graph: Graph) -> Structure[Any]:
    return Structure(graph)


def formed(graph: Graph, form: str) -> Structure[Any]:
    """The structure that writes a model in this form."""
    return structure_of(graph) if one_of(form, "form", ("compact", "literal")) == "compact" else Structure(graph)
