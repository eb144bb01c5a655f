"""ILB's certificates in integers, and its printed fractions checked by brute force."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import TRIANGLE, graphs, sees

import fgraph as fg

PENTAGON = fg.from_visible([[], [0], [], [1, 2], [0, 2]])
WEIGHTS = st.sampled_from([None, [0.0, 1.5, 3e-7, 2.0, 0.1, 1.0, 7.0]])


@given(graphs(), WEIGHTS, st.sampled_from(["closed", "open"]))
def test_exact_ends_agree_with_the_floats(graph, weights, neighborhood):
    bound = fg.independent_set_bound(graph, weights=weights and weights[: len(graph)], neighborhood=neighborhood)
    bound.verify(exact=True)
    lower, upper = bound.exact_ends()
    assert lower <= upper
    assert (float(lower), float(upper)) == pytest.approx((bound.lower, bound.upper), rel=1e-7)


@pytest.mark.parametrize(
    ("graph", "square"),
    [
        (PENTAGON, 10),
        (TRIANGLE, 4.5),
        (fg.window(1800, 5), 540_000),
        (fg.batched(7, [3, 4]), 25),
        (fg.longformer(13, 2, [0]), 49),
    ],
    ids=str,
)
def test_exact_ends_hold_the_true_value_strictly(graph, square):
    bound = fg.independent_set_bound(graph)
    lower, upper = bound.exact_ends()
    assert lower**2 <= square <= upper**2
    for forgery in replace(bound, lower=bound.upper * (1 + 1e-9)), replace(bound, upper=bound.lower * (1 - 1e-9)):
        with pytest.raises(fg.CertificateError):
            forgery.verify(exact=True)


def printed_sets(table):
    if "z" in table:
        return list(zip(table["z"], table["rounds"], strict=True))
    pieces = list(zip(*table.values(), strict=True))
    cuts = pairwise(sorted({*table["from"], *table["to"]}))
    return [(stop - start, [t for t, first, last in pieces if first <= start < last]) for start, stop in cuts]


@settings(max_examples=40)
@given(st.one_of(graphs(), st.just(PENTAGON), st.just(fg.longformer(7, 1, [3]))))
def test_the_printed_fractions_prove_what_they_say(graph):
    matrix, bound = sees(graph), fg.independent_set_bound(graph)
    certificate, near = bound.certificate(), matrix | np.eye(len(graph), dtype=bool)
    rounds, packing, *orders = certificate.tables.values()
    sets = printed_sets(packing)
    assert not any(matrix[np.ix_(members, members)].any() for _, members in sets if members)
    assert all(sum(z for z, members in sets if row[members].any()) <= 1 for row in near)
    assert rounds["x"] == [sum(z for z, members in sets if t in members) for t in range(len(graph))]
    assert float(certificate.lower) == pytest.approx(sum(map(math.sqrt, rounds["x"])))
    if orders:
        assert all(reference.is_order(matrix, order) for order in orders[0]["rounds"])
    else:
        prices, gains = np.array(rounds["price"]), np.array(rounds["g"])
        assert prices.sum() == 1
        assert all(
            gains[each].sum() <= prices[near[:, each].any(axis=1)].sum() for each in reference.independent_sets(matrix)
        )
    assert certificate.upper == len(graph) or certificate.upper**2 >= sum(1 / f for f in rounds["f" if orders else "g"])
    assert (float(certificate.lower), float(certificate.upper)) == pytest.approx((bound.value,) * 2, rel=1e-2)
