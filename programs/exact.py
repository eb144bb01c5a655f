"""Integer arithmetic for `verify(exact=True)`. Every step rounds away from the claim that is being checked.

A certificate is first rounded to whole numbers. Those up to 2^53 add and compare exactly in a float, so the graph's
own sums and searches serve unchanged. Products, quotients and roots are taken in Python's integers.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from fgraph.solvers.kernel import Bools, Floats

UNIT = 2.0**52
GUARD = 128  # extra bits in quotients and roots


class Counts(NamedTuple):
    """Of `total` orders or prices, at least holding[t] hold round t. They are Python integers."""

    holding: Any
    total: int

    @staticmethod
    def of(holding: Floats, copies: Floats) -> "Counts":
        return Counts(integers(holding), sum(integers(copies)))


def whole(shares: Floats) -> Floats:
    """Numbers of at most about 1, in units of 2^-52, rounded up."""
    return np.ceil(shares * UNIT)


def integers(values: Floats) -> Any:
    if not values.max(initial=0) <= 2 * UNIT:
        raise ValueError("a sum is too large to be exact")
    return values.astype(np.int64).astype(object)


def root_sum(weights: Floats, squares: Floats, load: float) -> Fraction:
    """At most sum_t c_t sqrt(squares[t] / load), for whole `squares` and `load`."""
    if not load:
        return Fraction(0)
    (numerators, unit), (divisor,) = _scaled(weights), integers(np.array([math.ceil(load)]))
    roots = map(math.isqrt, (integers(squares) << 2 * GUARD) // divisor)
    return unit * Fraction(sum(map(int.__mul__, numerators, roots)), 1 << GUARD)


def inverse_root(weights: Floats, counts: Counts) -> Fraction | float:
    """At least sqrt(total * sum_t c_t^2 / holding[t]), which is infinite if a weighted round is not held."""
    counted = weights > 0
    (numerators, unit), holding = _scaled(weights[counted]), counts.holding[counted]
    if not holding.all():
        return math.inf
    square = -sum(-(numerators**2 * counts.total << 2 * GUARD) // holding)
    return unit * Fraction(math.isqrt(square) + bool(square), 1 << GUARD)


def priced_exactly(weights: Floats, counted: Bools, counts: Counts) -> Fraction | float:
    """`inverse_root` for LB and ILB, where a round in no neighbourhood adds its weight, and no x is above 1."""
    return min(total(weights[~counted]) + inverse_root(weights * counted, counts), total(weights))


def total(weights: Floats) -> Fraction:
    numerators, unit = _scaled(weights)
    return unit * sum(numerators)


def _scaled(values: Floats) -> tuple[Any, Fraction]:
    """Floats as integer multiples of one power of two."""
    mantissas, exponents = np.frexp(values)
    least = int(exponents.min(initial=0))
    return integers(mantissas * 2.0**53) << (exponents - least).astype(object), Fraction(2) ** (least - 53)
