import math
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from reference import TRANSITIVE, TRIANGLE, graphs, sees

import fgraph as fg
from fgraph.programs.packings import Sets
from fgraph.programs.structures.transitive import Transitive
from fgraph.solvers.ragged import Lists

NEIGHBORHOODS = st.sampled_from(["closed", "open"])


@pytest.mark.parametrize(
    ("graph", "row"),
    [
        (fg.delayed(10, 0), [3.1623, 4.0000, 3.1623, 3.1623, 1.2305]),
        (fg.delayed(10, 2), [4.2491, 5.6458, 5.4641, 5.4641, 2.2500]),
        (fg.batched(9, 3), [3.8730, 5.4495, 5.1962, 5.1962, 2.2500]),
        (fg.bounded_recall(10, 3), [5.0990, 6.1962, 5.0990, 5.0990, 2.0000]),
    ],
)
def test_known_values(graph, row):
    bounds = [fg.lower_bound(graph), fg.lower_bound(graph, neighborhood="open")]
    bounds += [fg.independent_set_bound(graph), fg.upper_bound(graph), fg.minimax_regret(graph)]
    assert [bound.value for bound in bounds] == pytest.approx(row, abs=5e-5)


@given(graphs(), NEIGHBORHOODS)
def test_lower_bound_equals_brute_force(graph, neighborhood):
    exact = reference.lower(sees(graph), neighborhood)
    for method in ("tuned", "cvxpy"):
        bound = fg.lower_bound(graph, neighborhood=neighborhood, method=method)
        bound.verify()
        assert bound.value == bound.lower == pytest.approx(exact, rel=1e-6)
    assert fg.programs.lower_model(graph, "literal", neighborhood=neighborhood).solve() == pytest.approx(exact)


@given(graphs(rounds=8), NEIGHBORHOODS)
def test_independent_set_bound_equals_brute_force(graph, neighborhood):
    exact = reference.independent(sees(graph), neighborhood)
    for method in ("tuned", "cvxpy"):
        bound = fg.independent_set_bound(graph, neighborhood=neighborhood, method=method)
        bound.verify()
        assert bound.value == bound.lower == pytest.approx(exact, rel=1e-6)


@given(graphs(rounds=20))
def test_the_programs_are_ordered(graph):
    lower, independent, upper = fg.lower_bound(graph), fg.independent_set_bound(graph), fg.upper_bound(graph)
    assert lower.lower <= independent.upper * (1 + 1e-12)
    assert independent.lower <= upper.upper * (1 + 1e-12)


@given(graphs(TRANSITIVE, 9))
def test_listed_independent_sets_reach_ub_on_transitive_graphs(graph):
    assert fg.programs.independent_set_model(graph).solve() == pytest.approx(fg.upper_bound(graph).value)


@pytest.mark.parametrize("power", [1, 2, 3])
def test_triangle_powers(power):
    bound = fg.independent_set_bound(fg.lexicographic(*[TRIANGLE] * power), neighborhood="open")
    bound.verify()
    assert bound.value == pytest.approx(3**power / math.sqrt((3**power - 1) / 2), rel=2e-8)


def test_the_square_of_the_acyclic_pentagon():
    pentagon = fg.from_networkx(nx.DiGraph(map(sorted, nx.cycle_graph(5).edges)))
    square = fg.lexicographic(pentagon, pentagon)
    assert fg.upper_bound(square).value == pytest.approx(12.5)
    assert fg.independent_set_bound(square).value == pytest.approx(11.4481, abs=5e-5)


def test_a_sparse_graph_needs_no_exact_search_once_it_meets_ub():
    assert fg.independent_set_bound(fg.window(100, 3)).value == pytest.approx(50)


def test_theorem_8_gap_grows_like_the_fourth_root():
    for side in (4, 16, 64, 256):
        graph = fg.batched(side**2, side)
        lower, upper = fg.lower_bound(graph).value, fg.upper_bound(graph).value
        assert upper == pytest.approx(side**1.5)
        assert lower == pytest.approx(math.sqrt(2 * side**2 - side))
        assert upper / lower >= math.sqrt(side / 2)


@given(graphs())
def test_the_cover_number_equals_brute_force_and_bounds_ub(graph):
    matrix = sees(graph)
    orders = [set(order.tolist()) for order in fg.programs.maximal_orders(graph)]
    needs = [{t, *np.flatnonzero(matrix[t])} for t in range(len(graph))]
    exact = next(
        size
        for size in range(1, len(graph) + 1)
        if all(any(need <= set().union(*few) for few in combinations(orders, size)) for need in needs)
    )
    cover = fg.cover_number(graph)
    assert cover.value == cover.at_least == exact
    assert fg.upper_bound(graph).lower <= cover.bound * (1 + 1e-12)


def test_tampered_certificates_are_rejected():
    graph = fg.random_dag(25, 0.5, 1)
    lower, sets, intervals = fg.lower_bound(graph), *map(fg.independent_set_bound, (graph, fg.delayed(9, 2)))
    viewer = int(sees(graph).sum(axis=1).argmax())
    adjacent = Sets(Lists.of([[viewer, graph.visible(viewer)[0]]]), np.array([0.1]))
    forgeries = [
        replace(lower, epsilon=lower.epsilon * 1.001),
        replace(lower, prices=np.roll(lower.prices, 1)),
        replace(lower, neighborhood="open"),
        replace(sets, packing=replace(sets.packing, weights=sets.packing.weights * 1.001)),
        replace(sets, packing=adjacent, lower=0.0),
        replace(sets, ceiling=replace(sets.ceiling, gains=sets.ceiling.gains * 1.001)),
        replace(intervals, packing=replace(intervals.packing, lengths=intervals.packing.lengths * 1.001)),
        replace(intervals, upper=intervals.upper * 0.999),
    ]
    for forgery in forgeries:
        with pytest.raises(fg.CertificateError):
            forgery.verify()


@pytest.mark.parametrize("neighborhood", ["closed", "open"])
def test_runs_of_visible_rounds_give_the_same_bound_as_lists(neighborhood, monkeypatch):
    graph = fg.random_partial_order(2000, 0.4, 0, reach=6)
    assert not hasattr(Transitive(graph).neighborhoods(True, np.ones(2000)), "matrix")
    by_runs = fg.lower_bound(graph, neighborhood=neighborhood)
    monkeypatch.setattr(Transitive, "_compresses", lambda *_: False)
    by_runs.verify()
    assert fg.lower_bound(graph, neighborhood=neighborhood).value == pytest.approx(by_runs.value, rel=2e-8)
