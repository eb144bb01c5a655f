import math
from dataclasses import FrozenInstanceError, replace
from itertools import pairwise
from unittest import mock

import networkx as nx
import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from reference import TRANSITIVE, TRIANGLE, graphs, sees

import fgraph as fg
from fgraph.programs.covers import FlowCover, OrderCover, WindowCover
from fgraph.programs.structures.transitive import Transitive
from fgraph.solvers.interior import method as interior
from fgraph.solvers.ragged import Lists


def assert_brackets(bound, exact):
    bound.verify()
    assert bound.gap <= 1e-8
    assert bound.lower * (1 - 1e-12) <= exact <= bound.upper * (1 + 1e-12)


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=30))
def test_batches(sizes):
    assert_brackets(fg.upper_bound(fg.batched(sum(sizes), sizes)), math.hypot(*sizes))


@given(st.integers(1, 3000), st.integers(0, 300))
def test_constant_delay(rounds, delay):
    q, r = divmod(rounds, delay + 1)
    exact = r * math.sqrt(q + 1) + (delay + 1 - r) * math.sqrt(q)
    assert_brackets(fg.upper_bound(fg.delayed(rounds, delay)), exact)
    with mock.patch.object(Transitive, "_along_chains", return_value=None):  # the interior point, unaided
        assert_brackets(fg.upper_bound(fg.delayed(rounds, delay)), exact)


@given(st.integers(1, 3000), st.integers(0, 300))
def test_bounded_recall(rounds, memory):
    q, r = divmod(rounds, memory + 1)
    exact = math.sqrt(r * (q + 1) ** 2 + (memory + 1 - r) * q**2)
    assert_brackets(fg.upper_bound(fg.bounded_recall(rounds, memory)), exact)
    assert_brackets(fg.lower_bound(fg.bounded_recall(rounds, memory)), exact)


def test_flights():
    flights = fg.data.flights()
    bound = fg.upper_bound(fg.from_events(flights.scheduled, flights.landed))
    bound.verify()
    assert bound.value == pytest.approx(2226.391638, rel=1.1e-8)


@given(graphs(), graphs())
def test_unions_add_and_series_add_in_squares(one, other):
    a, b = fg.upper_bound(one).value, fg.upper_bound(other).value
    assert fg.upper_bound(fg.parallel(one, other)).value == pytest.approx(a + b, rel=1e-7)
    assert fg.upper_bound(fg.series(one, other)).value == pytest.approx(math.hypot(a, b), rel=1e-7)


@pytest.mark.parametrize("power", [1, 2, 3])
def test_triangle_powers(power):
    assert_brackets(fg.upper_bound(fg.lexicographic(*[TRIANGLE] * power)), 3**power / math.sqrt(2**power))


@given(graphs())
def test_there_is_no_duality_gap(graph):
    tuned, dual, modelled = fg.upper_bound(graph), fg.dual_bound(graph), fg.upper_bound(graph, method="cvxpy")
    for bound in (tuned, dual, modelled):
        bound.verify()
    assert (tuned.value, dual.value) == (tuned.upper, dual.lower)
    values = [dual.value, modelled.value, reference.upper(sees(graph))]
    for form in ("literal", "compact"):
        values += [fg.programs.upper_model(graph, form).solve(), fg.programs.dual_model(graph, form).solve()]
    assert values == pytest.approx([tuned.value] * len(values), rel=1e-6)


@given(graphs())
def test_the_linear_programs_recover_a_primal_solution(graph):
    bound = fg.dual_bound(graph, tol=1e-11)
    model = fg.programs.order_recovery_model(graph, bound.mu)
    assert model.solve() == pytest.approx(bound.value, rel=1e-4)
    orders = reference.indicators(fg.programs.maximal_orders(graph), len(graph))
    weights = model.variables["rho"].value[:, None] * orders * bound.mu
    assert np.linalg.norm(weights / weights.sum(axis=0), axis=1).sum() == pytest.approx(bound.value, rel=1e-4)
    if graph.is_transitive:
        assert fg.programs.flow_recovery_model(graph, bound.mu).solve() == pytest.approx(bound.value, rel=1e-4)


@given(graphs(), st.integers(0, 10**6))
def test_the_oracle_and_the_enumeration_equal_brute_force(graph, seed):
    matrix, weights = sees(graph), np.random.default_rng(seed).integers(0, 4, len(graph))
    sets = [set(each) for each in reference.order_sets(matrix)]
    rounds, weight = fg.heaviest_order(graph, weights)
    assert reference.is_order(matrix, rounds)
    assert weight == weights[rounds].sum() == max(weights[list(each)].sum() for each in sets)
    orders = fg.programs.maximal_orders(graph)
    assert all(reference.is_order(matrix, order) for order in orders)
    assert sorted(map(sorted, orders)) == sorted(sorted(a) for a in sets if not any(a < b for b in sets))


@pytest.mark.parametrize("seed", range(3))
def test_the_oracle_equals_networkx_beyond_one_machine_word(seed):
    graph, weights = fg.random_dag(150, 0.3, seed), np.random.default_rng(seed).integers(1, 100, 150)
    undirected = nx.Graph(graph.to_networkx())
    nx.set_node_attributes(undirected, dict(enumerate(weights.tolist())), "weight")
    assert fg.heaviest_order(graph, weights).weight == nx.max_weight_clique(undirected)[1]


@given(graphs(TRANSITIVE, 8), st.integers(0, 10**6))
def test_the_tight_subgraph_is_the_union_of_the_heaviest_orders(graph, seed):
    matrix, weights = sees(graph), np.random.default_rng(seed).integers(1, 3, len(graph))
    orders = [sorted(each, key=lambda t: matrix[t].sum()) for each in reference.order_sets(matrix)]
    heaviest = [order for order in orders if weights[order].sum() == fg.heaviest_order(graph, weights).weight]
    tight = fg.tight_subgraph(graph, weights)
    assert set(tight.edges) == {edge for order in heaviest for edge in pairwise(order)}
    assert {t for t, source in tight.nodes("source") if source} == {order[0] for order in heaviest}
    assert {t for t, sink in tight.nodes("sink") if sink} == {order[-1] for order in heaviest}


@pytest.mark.parametrize(
    "graph", [fg.delayed(30, np.arange(30) % 4), fg.bounded_recall(30, 3), fg.random_dag(12, 0.5, 0)], ids=repr
)
def test_tampered_certificates_are_rejected(graph):
    bound = fg.upper_bound(graph)
    bump = 1 + 1e-4 * (np.arange(len(graph)) == 5)
    covers = [FlowCover(np.ones(3)), WindowCover(np.ones(3)), OrderCover(Lists.of([np.arange(len(graph))]), [1.0])]
    name = "flow" if graph.is_transitive else "shares"
    entries = getattr(bound.cover, name)
    covers += [replace(bound.cover, **{name: wrong}) for wrong in (2 * entries, np.roll(entries, 1), -entries)]
    forgeries = [
        replace(bound, lower=bound.lower * (1 + 1e-7)),
        replace(bound, upper=bound.upper * (1 - 1e-7)),
        replace(bound, upper=math.nan),
        replace(bound, mu=bound.mu * bump),
        replace(bound, mu=bound.mu * np.nan),
        replace(bound, mu=bound.mu[1:]),
        replace(bound, graph=fg.delayed(len(graph), 0)),
        *(replace(bound, cover=cover) for cover in covers),
    ]
    for forgery in forgeries:
        with pytest.raises(fg.CertificateError):
            forgery.verify()


def test_results_are_frozen_and_print():
    bound = fg.upper_bound(fg.transitive(nx.DiGraph([("<a>", "b")])))
    with pytest.raises(FrozenInstanceError):
        bound.lower = 0
    with pytest.raises(ValueError, match="read-only"):
        bound.mu[0] = 0
    assert repr(bound).startswith("UpperBound(value=1.41421356")
    assert "1.41421356" in bound._repr_html_()
    assert bound.to_frame().mu["<a>"] == pytest.approx(0.5**0.5, rel=1e-4)
    assert bound.to_series()["converged"]


@pytest.mark.parametrize("program", [fg.upper_bound, fg.lower_bound, fg.independent_set_bound])
@pytest.mark.parametrize("graph", [fg.delayed(300, np.arange(300) % 17), fg.random_dag(40, 0.5, 0)], ids=repr)
def test_a_time_limit_gives_a_valid_bracket(program, graph):
    hurried, exact = program(graph, time_limit=0), program(graph)
    hurried.verify()
    assert not hurried.converged
    assert hurried.lower <= exact.value <= hurried.upper < math.inf


def test_a_missed_tolerance_raises_with_the_bracket(monkeypatch):
    monkeypatch.setattr(interior, "MAX_ITERATIONS", 2)
    with pytest.raises(fg.ConvergenceError, match=r"stopped at \[") as caught:
        fg.upper_bound(fg.delayed(100, np.arange(100) % 7))
    caught.value.bound.verify()


def test_a_model_that_stopped_early_raises():
    model = fg.programs.dual_model(fg.delayed(80, 3))
    with pytest.raises(fg.ConvergenceError, match="short of the optimum"):
        model.solve(max_iter=2)
    assert model.solve() == pytest.approx(4 * math.sqrt(20))


def test_a_models_problem_keeps_its_status_until_the_model_changes():
    model = fg.programs.dual_model(fg.batched(8, 4))
    value = model.solve(solver="CLARABEL")
    assert (model.problem.status, model.problem.value) == ("optimal", pytest.approx(value))
    model.constraints["small"] = model.variables["x"] <= 0.25
    assert model.problem.status is None
    assert model.solve() == pytest.approx(4)


def test_enumeration_is_refused_before_it_explodes():
    with pytest.raises(ValueError, match="upper_bound and the compact models"):
        fg.programs.upper_model(fg.delayed(60, 2), "literal")
    with pytest.raises(ValueError, match="independent_set_bound needs no"):
        fg.programs.independent_set_model(fg.batched(60, 30))
