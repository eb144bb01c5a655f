from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from reference import TRIANGLE, graphs, is_order, sees

import fgraph as fg
from fgraph.programs import listing
from fgraph.solvers.ragged import Lists

DELAYS = np.random.default_rng(0).integers(0, 21, 20_000)


def assert_solves(graph, basis, tol):
    basis.verify()
    assert len(basis.orders) <= len(graph)
    assert len({order.tobytes() for order in basis.orders}) == len(basis.orders)
    np.testing.assert_allclose(np.bincount(np.concatenate(basis.orders), np.concatenate(basis.weights)), 1)
    assert all((weights > 0).all() for weights in basis.weights)
    assert basis.value == pytest.approx(sum(map(np.linalg.norm, basis.weights)), rel=1e-12)
    bound = fg.upper_bound(graph)
    assert bound.lower * (1 - 1e-12) <= basis.value <= (1 + tol) * bound.upper


@given(graphs(rounds=12))
def test_small_graphs(graph):
    for basis, tol in (fg.order_basis(graph), 1e-3), (fg.order_basis(graph, exact=True), 1e-8):
        assert_solves(graph, basis, tol)
        assert all(is_order(sees(graph), order) for order in basis.orders)


@pytest.mark.parametrize(
    "graph",
    [
        fg.delayed(300, DELAYS[:300]),
        fg.bounded_recall(503, 20),
        fg.random_partial_order(200, 0.1, 0, reach=30),
        fg.random_dag(50, 0.5, 0),
        fg.lexicographic(TRIANGLE, TRIANGLE, TRIANGLE),
    ],
    ids=repr,
)
def test_an_exact_basis_has_at_most_one_order_per_round(graph):
    assert_solves(graph, fg.order_basis(graph, exact=True), 1e-8)


@pytest.mark.parametrize(
    ("graph", "most"),
    [
        (fg.delayed(20_000, DELAYS), 300),
        (fg.delayed(20_000, 10), 11),
        (fg.bounded_recall(20_003, 20), 2000),
        (fg.delayed(20_000, np.where(DELAYS < 10, np.inf, 2)), 20_000),
    ],
    ids=repr,
)
def test_the_default_basis_is_small(graph, most):
    basis = fg.order_basis(graph)
    assert_solves(graph, basis, 1e-3)
    assert len(basis) <= most


def test_a_basis_with_another_graphs_bound_is_rejected():
    basis = fg.order_basis(fg.delayed(6, 1))
    for other in fg.upper_bound(fg.delayed(6, 5)), fg.upper_bound(basis.graph, weights=np.full(6, 2.0)):
        with pytest.raises(fg.CertificateError, match="another graph"):
            replace(basis, bound=other).verify()


def test_a_false_order_is_rejected():
    basis = fg.order_basis(fg.delayed(6, 1))
    with pytest.raises(fg.CertificateError, match="not an order"):
        replace(basis, cover=replace(basis.cover, orders=Lists.of([[0, 1, 4], [2, 3, 5]]))).verify()


@pytest.mark.parametrize("graph", [fg.delayed(300, DELAYS[:300]), fg.bounded_recall(1500, 20)], ids=repr)
def test_an_oversized_basis_is_refused(graph, monkeypatch):
    monkeypatch.setattr(listing, "MAX_ENTRIES", 1000)
    with pytest.raises(ValueError, match="raise tol"):
        fg.order_basis(graph)
