"""HeatLearner, and any rule on a cover that is already solved."""

from dataclasses import dataclass, field, replace

from fgraph._checks import real_number
from fgraph.graphs.base import Graph
from fgraph.learners.flow import FlowHedge
from fgraph.learners.learner import BuiltOnBase, Plan
from fgraph.learners.order import OrderHedge
from fgraph.learners.rules.base import BaseLearner
from fgraph.learners.rules.heat import Heat
from fgraph.programs.basis import Basis, basis_of
from fgraph.programs.covers import FlowCover
from fgraph.programs.upper import OrderBound


def learner_on(solved: OrderBound | Basis, base: BaseLearner) -> FlowHedge | OrderHedge:
    """`base` on the flow or the orders of a solved upper bound or basis."""
    if not isinstance(solved, OrderBound | Basis):
        raise TypeError(f"expected the result of upper_bound or order_basis, not {type(solved).__name__}")
    if isinstance(solved, Basis):
        return OrderHedge(base, basis=solved, ranges=solved.ranges)
    if isinstance(solved.cover, FlowCover):
        return FlowHedge(base, cover=solved.cover, ranges=solved.weights)
    return OrderHedge(base, basis=basis_of(solved), ranges=solved.weights)


@dataclass(frozen=True)
class HeatLearner(BuiltOnBase):
    """For two actions on any graph: the rule `Heat` on the flow of a transitive graph, and on a basis elsewhere.

    It plays the slope of E|d + sZ|, where d is the weighted lead of one action, Z is normal, and s^2 is about the
    squared weight still to come. Its regret is at most about UB / sqrt(2 pi) = 0.399 UB where orders are long, and
    never above 0.565 UB, against Hedge's 0.589 UB. It needs a loss range, and costs O(1) per arc or entry.

    >>> import fgraph as fg
    >>> graph = fg.delayed(1000, 9)
    >>> round(HeatLearner().guarantee(graph, 2), 1), round(fg.FlowHedge().guarantee(graph, 2), 1)
    (40.1, 58.9)
    """

    tol: float = 1e-3
    engine: FlowHedge | OrderHedge | None = field(default=None, repr=False)

    base = Heat()

    def __post_init__(self) -> None:
        real_number(self.tol, "tol", 1e-14, 1)

    @staticmethod
    def on(solved: OrderBound | Basis) -> "HeatLearner":
        """The learner on the cover of `upper_bound` or `order_basis`, with no further solve."""
        engine = learner_on(solved, Heat())
        return HeatLearner(engine=engine, ranges=engine.ranges)

    def prepare(self, graph: Graph) -> "HeatLearner":
        engine = self.engine or (FlowHedge if graph.is_transitive else OrderHedge)(self.base, self.tol)
        prepared = (engine if engine.ranges is self.ranges else replace(engine, ranges=self.ranges)).prepare(graph)
        return self if prepared is self.engine else replace(self, engine=prepared)

    def plan(self, graph: Graph) -> Plan:
        engine = self.prepare(graph).engine
        assert engine is not None
        return engine.plan(graph)

    def __str__(self) -> str:
        return "HeatLearner"
