"""The orthogonal bound's certificates in integers.

A matrix A is semidefinite if A - L L' is diagonally dominant. Floating point proposes L, and integers judge it.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from fgraph.programs.exact import total
from fgraph.programs.result import require
from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import counted_off
from fgraph.solvers.semidefinite.definite import rounding_margin

MAX_EXACT_ROUNDS = 300
BITS = 80


def exact_value(correlation: Floats, weights: Floats) -> Fraction:
    """At most sqrt(c'Xc). Lighter weights have a lower bound, so they are rounded down."""
    matrix, exponent = _fixed(correlation, 2 * BITS), math.frexp(weights.max())[1]
    require(_is_semidefinite(matrix), "the correlation is not positive semidefinite")
    c = _fixed(weights, BITS - exponent)
    return math.isqrt(c @ matrix @ c) * Fraction(2) ** (exponent - 2 * BITS)


def exact_price(prices: Floats, weights: Floats) -> Fraction:
    """At least sqrt(trace M). Each round is scaled by a power of two, and its weight is rounded up."""
    counted = np.flatnonzero(weights)
    prices = prices[np.ix_(counted, counted)]
    exponents = np.frexp(np.sqrt(prices.diagonal()))[1]
    c = _fixed(weights[counted], BITS - exponents) + 1
    slack = _fixed(prices, 2 * BITS - exponents - exponents[:, None]) - np.outer(c, c)
    require(_is_semidefinite(slack), "the prices do not cover the weights")
    square = Fraction(total(prices.diagonal()))
    return Fraction(
        math.isqrt(square.numerator * square.denominator << 2 * BITS) + bool(square), square.denominator << BITS
    )


def _fixed(values: Floats, bits: Any) -> Any:
    """Python's integers, in units of 2^-bits and rounded towards 0."""
    return np.frompyfunc(int, 1, 1)(np.ldexp(values, bits))


def _is_semidefinite(matrix: Any) -> bool:
    """For a symmetric matrix in units of 2^(-2 BITS), whose diagonal is at most 1."""
    size = len(matrix)
    try:
        factor = np.linalg.cholesky(
            np.ldexp(matrix.astype(float), -2 * BITS) - rounding_margin(size) / 8 * np.eye(size)
        )
    except np.linalg.LinAlgError:
        return False
    factor, rest = _fixed(factor, BITS), matrix.copy()
    for k in counted_off("checking a matrix", range(size)):
        rest[k:, k:] -= np.outer(factor[k:, k], factor[k:, k])
    return bool((2 * rest.diagonal() >= np.abs(rest).sum(axis=1)).all())
