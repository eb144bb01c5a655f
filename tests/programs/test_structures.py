"""Adding a kind of graph: its class, and a structure that overrides what it can do better than the general case."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

import fgraph as fg
from fgraph.graphs.base import Graph
from fgraph.programs import catalogue
from fgraph.programs.covers import OrderCover, order_proof, shares_of
from fgraph.programs.structures import Structure, structure_of
from fgraph.programs.structures.transitive import Transitive
from fgraph.solvers.ragged import Lists


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(Graph):
    """Rounds 2i and 2i + 1 see each other."""

    pairs: int
    kind = "general"
    playing_order = None

    def __len__(self):
        return 2 * self.pairs

    def visible_lists(self, rounds):
        return Lists.sized(rounds ^ 1, np.ones(len(rounds), int))

    def are_orders(self, orders):
        return all(len(order) < 2 or order.tolist() == [order[0], order[0] ^ 1] for order in orders)

    def structure(self):
        return (self.pairs,)


@structure_of.register(Pairs)
class PairStructure(Structure):
    def solve_upper(self, weights, tol, clock):
        orders = Lists.sized(np.arange(len(weights)), np.full(self.graph.pairs, 2))
        norms = np.sqrt(orders.sums(weights**2))
        cover = OrderCover(orders, shares_of(norms))
        return order_proof(weights**2, np.repeat(norms**2, 2), cover, cover.coverage(self.graph), weights)


def test_a_new_kind_of_graph_gets_every_program():
    graph = Pairs(3)
    assert isinstance(structure_of(graph), PairStructure)
    for program in fg.upper_bound, fg.lower_bound, fg.independent_set_bound, fg.order_basis:
        result = program(graph)
        result.verify()
        assert result.value == pytest.approx(3 * math.sqrt(2))
    run = fg.play(graph, np.eye(6)[:, :3])
    assert run.regret <= run.guarantee


def test_the_catalogue_solves_ub_once(monkeypatch):
    calls, solve = [], Transitive.solve_upper
    monkeypatch.setattr(Transitive, "solve_upper", lambda *given: calls.append(1) or solve(*given))
    solves = catalogue.Solves(fg.delayed(30, np.arange(30) % 4))
    bounds = [solves.get(name) for name in ("dual_bound", "independent_set_bound", "upper_bound")]
    for bound in bounds:
        bound.verify()
        assert bound.value == pytest.approx(bounds[0].value)
    assert len(calls) == 1
