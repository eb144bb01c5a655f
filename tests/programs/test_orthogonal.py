import math
from dataclasses import replace

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import TRIANGLE, graphs, sees

import fgraph as fg
from fgraph.programs.orthogonal_exact import exact_price, exact_value
from fgraph.programs.orthogonal_matrices import MAX_ROUNDS
from fgraph.solvers.semidefinite import theta


def brute_force(graph, weights):
    matrix = cp.Variable((len(graph), len(graph)), PSD=True)
    constraints = [cp.diag(matrix) == 1, cp.multiply(sees(graph), matrix) == 0]
    return math.sqrt(max(cp.Problem(cp.Maximize(weights @ matrix @ weights), constraints).solve(solver="CLARABEL"), 0))


@settings(max_examples=25)
@given(graphs(rounds=9), st.integers(0, 10**6))
def test_the_value_equals_brute_force_and_its_mu_is_feasible_for_ub(graph, seed):
    weights = np.random.default_rng(seed).choice([0, 0.2, 1, 1, 3], len(graph))
    bound = fg.orthogonal_bound(graph, weights=weights, tol=1e-8)
    bound.verify(exact=True)
    assert bound.value == pytest.approx(brute_force(graph, weights), rel=1e-5, abs=1e-6)
    assert fg.orthogonal_bound(graph, weights=weights, method="cvxpy", tol=1e-5).value == pytest.approx(
        bound.value, rel=1e-5
    )
    assert fg.heaviest_order(graph, bound.mu**2).weight <= 1 + 1e-9
    assert weights @ bound.mu >= bound.value * (1 - 1e-12)


@pytest.mark.parametrize("rounds", [5, 7, 9])
def test_an_odd_cycle_has_lovaszs_value(rounds):
    cosine = math.cos(math.pi / rounds)
    bound = fg.orthogonal_bound(fg.from_networkx(nx.cycle_graph(rounds, nx.DiGraph)), tol=1e-9)
    assert bound.value**2 == pytest.approx(rounds * rounds * cosine / (1 + cosine))


def test_the_exact_check_holds_the_true_value_and_refuses_what_is_not_definite():
    bound = fg.orthogonal_bound(fg.from_networkx(nx.cycle_graph(5, nx.DiGraph)), tol=1e-10)
    lower, upper = bound.exact_ends()
    assert lower**4 < 125 < upper**4
    with pytest.raises(fg.CertificateError):
        exact_value(np.eye(5) + (1 + 1e-9) * (bound.correlation - np.eye(5)), np.ones(5))
    with pytest.raises(fg.CertificateError):
        exact_price(bound.prices - 1e-8 * np.eye(5), np.ones(5))


def test_a_cycle_can_part_it_from_ub_on_a_perfect_graph():
    assert fg.orthogonal_bound(TRIANGLE).value == pytest.approx(math.sqrt(3))
    assert fg.upper_bound(TRIANGLE).value == pytest.approx(3 / math.sqrt(2))


@pytest.mark.parametrize(
    "graph", [fg.delayed(200, 12), fg.window(200, 12), fg.random_partial_order(200, 0.05, 0)], ids=repr
)
def test_it_equals_ub_on_partial_orders_and_windows(graph):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(graph))
    bound = fg.orthogonal_bound(graph, weights=weights, tol=1e-6)
    bound.verify()
    assert bound.value == pytest.approx(fg.upper_bound(graph, weights=weights).value, rel=2e-6)


@pytest.mark.parametrize(("density", "tol"), [(0.2, 1e-3), (0.5, 1e-6), (0.85, 1e-3)])
def test_splitting_agrees_with_the_interior_point(monkeypatch, density, tol):
    graph, weights = fg.random_dag(36, density, seed=0), np.random.default_rng(0).uniform(0.5, 2, 36)
    interior = fg.orthogonal_bound(graph, weights=weights, tol=1e-8)
    monkeypatch.setattr(theta, "FEW_CONSTRAINTS", 0)
    monkeypatch.setattr(theta, "MANY_CONSTRAINTS", 0)
    split = fg.orthogonal_bound(graph, weights=weights, tol=tol)
    split.verify()
    assert split.lower <= interior.upper and interior.lower <= split.upper


@pytest.mark.parametrize("scale", [1e-50, 1e50])
def test_the_weights_may_have_any_scale(scale):
    graph, weights = fg.random_dag(12, 0.5, seed=0), np.geomspace(1e-8, 1, 12)
    bound = fg.orthogonal_bound(graph, weights=scale * weights)
    bound.verify(exact=True)
    assert bound.value == pytest.approx(scale * brute_force(graph, weights), rel=1e-3)


def test_forgeries_time_limits_size_and_saving(tmp_path):
    graph = fg.random_dag(12, 0.5, seed=0)
    bound = fg.orthogonal_bound(graph, tol=1e-8)
    identity, edges = np.eye(12), sees(graph) | sees(graph).T
    for forgery in [
        replace(bound, correlation=identity + 1.001 * (bound.correlation - identity)),
        replace(bound, correlation=0.9 * bound.correlation + 0.1),
        replace(bound, prices=bound.prices - 1e-3 * identity),
        replace(bound, prices=bound.prices + 1e-3 * ~edges),
        replace(bound, lower=bound.lower * 1.001),
        replace(bound, prices=bound.prices[1:]),
    ]:
        with pytest.raises(fg.CertificateError):
            forgery.verify()
    hurried = fg.orthogonal_bound(graph, time_limit=0)
    hurried.verify()
    assert hurried.lower < bound.value < hurried.upper and not hurried.converged
    fg.save(bound, tmp_path / "bound")
    assert fg.load(tmp_path / "bound").to_frame().equals(bound.to_frame())
    with pytest.raises(ValueError, match="limit"):
        fg.orthogonal_bound(fg.delayed(MAX_ROUNDS + 1, 1))
