"""The softmax and the vector steps around it. Within kernels they are those of softmax_instructions.py.

A vector that is written must hold doubles.
"""

import math

import numpy as np

from fgraph.solvers.kernel import Floats, instruction, lean_kernel


@instruction
def least_of(values: Floats, count: int) -> float:
    return float(values[:count].min())


@instruction
def decay(x: float) -> float:
    """exp(-x) for x >= 0, to a few units in the last place. Unlike the library's, it vectorises."""
    return math.exp(-x) if x < 700 else 0.0


@instruction
def weigh(totals: Floats, rate: float, play: Floats) -> float:
    """Set `play` to softmax(-rate * totals), and return the potential -ln(sum exp(-rate * totals)) / rate."""
    least = totals[: len(play)].min()
    play[:] = np.exp(min(rate, 1e300) * (least - totals[: len(play)]))
    play /= (mass := play.sum())
    return float(least - np.log(mass) / rate)


@instruction
def accumulate(totals: Floats, weight: float, loss: Floats, played: Floats) -> float:
    """Add the weighted loss, less its minimum, to `totals`. Returns what `played` pays for that."""
    totals[: len(loss)] += (excess := weight * (loss - loss.min()))
    return float(played[: len(loss)] @ excess)


@instruction
def excess_paid(loss: Floats, least: float, played: Floats) -> float:
    return float(played[: len(loss)] @ (loss - least))


@instruction
def add_scaled(total: Floats, factor: float, values: Floats) -> None:
    total += factor * values[: len(total)]


@instruction
def lower(values: Floats, count: int, amount: float) -> None:
    values[:count] -= amount


@instruction
def assign(target: Floats, values: Floats) -> None:
    target[:] = values[: len(target)]


@lean_kernel
def widest_spread(losses: Floats) -> float:
    widest = 0.0
    for t in range(len(losses)):
        least = least_of(losses[t], losses.shape[1])
        for i in range(losses.shape[1]):
            widest = max(widest, losses[t, i] - least)
    return widest
