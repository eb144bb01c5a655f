"""The softmax and the vector steps around it, written so that they vectorise."""

from typing import Any

import numpy as np

from fgraph.solvers.kernel import Floats, inline_kernel, instruction, kernel


@instruction
def power_of_two(exponent: Any) -> float:
    return 2.0 ** int(exponent)


@inline_kernel
def least_of(values: Floats, count: int) -> float:
    """Four running minima, since each comparison must wait for the one before it."""
    a = b = c = d = values[count - 1]
    for i in range(0, count - 3, 4):
        a, b, c, d = min(a, values[i]), min(b, values[i + 1]), min(c, values[i + 2]), min(d, values[i + 3])
    for i in range(count & ~3, count):
        a = min(a, values[i])
    return min(min(a, b), min(c, d))


@kernel
def spread_of(loss: Floats, spare: Floats) -> float:
    for i in range(len(loss)):
        spare[i] = -loss[i]
    return -least_of(spare, len(loss)) - least_of(loss, len(loss))


@kernel
def widest_spread(losses: Floats) -> float:
    widest, spare = 0.0, np.empty(losses.shape[1])
    for t in range(len(losses)):
        widest = max(widest, spread_of(losses[t], spare))
    return widest


@kernel
def decay(x: float) -> float:
    """exp(-x) for x >= 0, to a few units in the last place. Unlike the library's, it vectorises."""
    halvings = np.int32(min(x, 700.0) * 1.4426950408889634 + 0.5)
    r = (halvings * 0.693147180369123816490 - min(x, 700.0)) + halvings * 1.90821492927058770002e-10
    # The (6, 6) Pade approximant of exp(r), for |r| <= ln 2 / 2.
    square = r * r
    even = 665280.0 + square * (75600.0 + square * (840.0 + square))
    odd = r * (332640.0 + square * (10080.0 + square * 42.0))
    return (even + odd) / (even - odd) * power_of_two(np.int32(-halvings)) if x < 700.0 else 0.0


@inline_kernel
def weigh(totals: Floats, rate: float, play: Floats) -> float:
    """Set `play` to softmax(-rate * totals), and return the potential -ln(sum exp(-rate * totals)) / rate."""
    least, finite = least_of(totals, len(play)), min(rate, 1e300)
    for i in range(len(play)):
        play[i] = decay(finite * (totals[i] - least))
    a = b = c = d = 0.0
    for i in range(0, len(play) - 3, 4):
        a, b, c, d = a + play[i], b + play[i + 1], c + play[i + 2], d + play[i + 3]
    for i in range(len(play) & ~3, len(play)):
        a += play[i]
    mass = (a + b) + (c + d)
    scale = 1 / mass
    for i in range(len(play)):
        play[i] *= scale
    return least - np.log(mass) / rate


@inline_kernel
def add_scaled(total: Floats, factor: float, values: Floats) -> None:
    for i in range(len(total)):
        total[i] += factor * values[i]


@inline_kernel
def assign(target: Floats, values: Floats) -> None:
    """A slice assignment compiles ten times slower."""
    for i in range(len(target)):
        target[i] = values[i]
