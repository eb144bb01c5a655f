import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from reference import graphs

import fgraph as fg


@given(graphs())
def test_every_solved_model_gives_a_basis_of_its_value(graph):
    bound, programs = fg.upper_bound(graph, tol=1e-11), fg.programs
    models = [
        build(graph, form) for build in (programs.upper_model, programs.dual_model) for form in ("compact", "literal")
    ]
    models += [programs.order_recovery_model(graph, bound.mu)]
    models += [programs.flow_recovery_model(graph, bound.mu)] if graph.is_transitive else []
    for model in models:
        model.solve()
        basis = fg.basis_from_model(graph, model)
        basis.verify()
        assert basis.value == pytest.approx(bound.value, rel=1.2e-3)


@given(graphs())
def test_the_best_shares_of_all_orders_reach_ub(graph):
    basis = fg.basis_from_orders(graph, fg.programs.maximal_orders(graph))
    basis.verify()
    assert basis.value == pytest.approx(fg.upper_bound(graph).value)


def test_a_round_that_a_changed_model_leaves_out_plays_alone():
    graph = fg.bounded_recall(12, 2)
    model = fg.programs.dual_model(graph, weights=np.arange(12) >= 3)
    model.constraints["orders"] = (
        np.kron(np.eye(4), np.ones(3))[[0] * 3 + [1] * 3 + [2] * 3 + [3]] @ model.variables["x"] <= 1
    )
    model.solve()
    basis = fg.basis_from_model(graph, model)
    basis.verify()
    assert [0] in [order.tolist() for order in basis.orders]
    assert fg.worst_regret(graph, fg.OrderHedge(basis=basis)).regret <= basis.value * math.sqrt(math.log(2) / 2)


def test_a_flow_of_networkx_is_read_by_label():
    dag = nx.DiGraph([("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")])
    dag.add_node("e")
    nx.set_edge_attributes(dag, 1, "capacity")
    basis = fg.basis_from_flow(fg.transitive(dag), nx.maximum_flow(dag, "a", "d")[1])
    assert sorted(order.tolist() for order in basis.orders) == [[0, 1, 3], [0, 2, 3], [4]]
    assert basis.value == pytest.approx(2 * math.sqrt(1.5) + 1)


@pytest.mark.parametrize(
    ("build", "source", "cause"),
    [
        (fg.basis_from_orders, [[0, 2], [1, 2]], "list 1 is not an order"),
        (fg.basis_from_orders, [[0, 2], [1]], "round 3 is in no order"),
        (fg.basis_from_orders, [[0, 9]], r"must lie in 0\.\.3"),
        (fg.basis_from_flow, {(0, 1): 1.0}, "1 does not see 0"),
        (fg.basis_from_flow, {(0, 2): -1.0}, "non-negative"),
        (fg.basis_from_model, fg.programs.lower_model(fg.delayed(4, 1)), "adversary_from"),
        (fg.basis_from_model, fg.programs.dual_model(fg.delayed(4, 1)), "not been solved"),
    ],
)
def test_a_wrong_solution_is_named(build, source, cause):
    with pytest.raises(ValueError, match=cause):
        build(fg.delayed(4, 1), source)


def test_another_graphs_model_is_refused():
    model = fg.programs.dual_model(fg.delayed(4, 0))
    model.solve()
    with pytest.raises(ValueError, match="another graph"):
        fg.basis_from_model(fg.delayed(4, 1), model)
