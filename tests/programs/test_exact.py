"""Certificates in integers, and in fractions that are checked here by brute force."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from reference import TRIANGLE, graphs, sees

import fgraph as fg

WEIGHTS = st.sampled_from([None, [0.0, 1.5, 3e-7, 2.0, 0.1, 1.0, 7.0]])


@given(graphs(), WEIGHTS, st.sampled_from(["closed", "open"]))
def test_exact_ends_agree_with_the_floats(graph, weights, neighborhood):
    weights = weights and weights[: len(graph)]
    for bound in (
        fg.upper_bound(graph, weights=weights),
        fg.lower_bound(graph, weights=weights, neighborhood=neighborhood),
    ):
        bound.verify(exact=True)
        lower, upper = bound.exact_ends()
        assert lower <= upper
        assert (float(lower), float(upper)) == pytest.approx((bound.lower, bound.upper), rel=1e-7)


@pytest.mark.parametrize(
    ("graph", "square"),
    [
        (fg.batched(12, [3, 4, 5]), 50),
        (fg.delayed(3000, 2), 9000),
        (fg.bounded_recall(1000, 9), 100_000),
        (fg.lexicographic(TRIANGLE, TRIANGLE, TRIANGLE), Fraction(729, 8)),
    ],
    ids=str,
)
def test_exact_ends_hold_the_true_value_strictly(graph, square):
    lower, upper = fg.upper_bound(graph).exact_ends()
    assert lower**2 <= square <= upper**2


@pytest.mark.parametrize("program", [fg.upper_bound, fg.lower_bound])
def test_the_exact_check_rejects_a_false_end(program):
    bound = program(fg.delayed(50, np.arange(50) % 4), tol=1e-11)
    for forgery in replace(bound, lower=bound.lower * (1 + 1e-9)), replace(bound, upper=bound.upper * (1 - 1e-9)):
        with pytest.raises(fg.CertificateError):
            forgery.verify(exact=True)


@given(graphs())
def test_the_printed_fractions_prove_what_they_say(graph):
    matrix, bound = sees(graph), fg.upper_bound(graph)
    certificate = bound.certificate()
    rounds, orders = certificate.tables.values()
    assert all(sum(rounds["x"][t] for t in order) <= 1 for order in reference.order_sets(matrix))
    assert all(reference.is_order(matrix, order) for order in orders["rounds"])
    assert sum(orders["share"]) == 1
    held = [sum(share for share, order in zip(*orders.values(), strict=True) if t in order) for t in range(len(graph))]
    assert held == rounds["f"] == next(iter(certificate.to_frames().values())).f.tolist()
    assert certificate.upper**2 >= sum(1 / f for f in held)
    assert float(certificate.lower) == pytest.approx(sum(map(math.sqrt, rounds["x"])))
    assert (float(certificate.lower), float(certificate.upper)) == pytest.approx((bound.value,) * 2, rel=5e-3)

    bound = fg.lower_bound(graph)
    certificate, near = bound.certificate(), matrix | np.eye(len(graph), dtype=bool)
    (rounds,) = certificate.tables.values()
    assert (near @ np.array(rounds["x"]) <= 1).all()
    assert certificate.upper**2 >= sum(1 / (near.T @ np.array(rounds["price"])))
    assert (float(certificate.lower), float(certificate.upper)) == pytest.approx((bound.value,) * 2, rel=5e-3)
