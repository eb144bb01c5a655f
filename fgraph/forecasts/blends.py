"""The rules that blend experts, and the methods, each of which is a list of blends that BOA mixes.

A blend's state has a row of two numbers for itself and then one for each expert. It starts at zero, and an absent
expert's row stays as it is, apart from forgetting. So an expert can join at any time.
"""

import re
from typing import NamedTuple

import numpy as np

from fgraph._checks import one_of
from fgraph.forecasts.losses import PINBALL, SQUARED, Target, slope_at
from fgraph.solvers.kernel import Floats, Ints, lean_kernel, vector_kernel

FIT, RELATIVE_FIT, MEAN, MEDIAN, INVERSE_LOSS, MLPOL, BOA, FIXED_SHARE = range(8)
SMOOTHING = 0.3
DEFAULT = "blend"


class Blend(NamedTuple):
    """`keep` is the part of the past that survives a round. `strength` is a fit's ridge in rounds, the power of an
    inverse loss, or fixed share's rate."""

    rule: int
    keep: float = 1.0
    strength: float = 0.0


# Fits come first, since blend i owns Gram matrix i. Saved states depend on these lists: a change needs a new name.
METHODS = {
    DEFAULT: (
        Blend(FIT, 0.8, 2),
        Blend(RELATIVE_FIT, 1, 10),
        Blend(MEAN),
        Blend(MEDIAN),
        Blend(MLPOL),
        Blend(INVERSE_LOSS, 0.8, 2),
        Blend(INVERSE_LOSS, 0.9, 6),
        Blend(INVERSE_LOSS, 0.98, 16),
    ),
    "mlpol": (Blend(MLPOL),),
    "boa": (Blend(BOA),),
    "fixed-share": tuple(Blend(FIXED_SHARE, keep, rate) for keep in (0.9, 0.99, 0.999) for rate in (0.05, 0.25, 1)),
}


def method_name(method: object) -> str:
    """A key of `METHODS`, from any spelling such as "MLpol" or "fixed share"."""
    spelled = re.sub("[ _]", "-", method.lower()) if isinstance(method, str) else method
    return one_of(spelled, "method", list(METHODS))


@lean_kernel
def normalise(weights: Floats, values: Floats) -> float:
    """Scale the weights to sum to 1, or make them equal if they are all zero, and return their forecast."""
    mass = forecast = 0.0
    for i in range(len(values)):
        mass += weights[i]
    usable, scale = 1e-300 < mass < np.inf, 1 / mass
    for i in range(len(values)):
        weights[i] = weights[i] * scale if usable else 1 / len(values)
        forecast += weights[i] * values[i]
    return forecast


@vector_kernel
def weigh_median(values: Floats, weights: Floats) -> None:
    count = len(values)
    for i in range(count):
        below = level = 0
        for j in range(count):
            below += values[j] < values[i]
            level += values[j] == values[i]
        weights[i] = (int(below <= (count - 1) // 2 < below + level) + int(below <= count // 2 < below + level)) / level


@lean_kernel
def weigh_inverse_loss(state: Floats, power: float, present: Ints, weights: Floats) -> None:
    """An expert's recent loss is the mean's, in row 0, plus its own excess."""
    least = np.inf
    for i in range(len(present)):
        weights[i] = max(state[0, 0] + state[1 + present[i], 0], 1e-12 * state[0, 0], 1e-300)
        least = min(least, weights[i])
    for i in range(len(present)):
        weights[i] = (least / weights[i]) ** int(power)


@lean_kernel
def learn_inverse_loss(state: Floats, keep: float, present: Ints, losses: Floats) -> None:
    mean = floor = 0.0
    for loss in losses:
        mean, floor = mean + loss, min(floor, loss)  # a custom loss may be negative
    mean /= len(present)
    for row in range(len(state)):
        state[row, 0] = _faded(state[row, 0], keep)
    state[0, 0] += mean - floor
    for i in range(len(present)):
        state[1 + present[i], 0] += losses[i] - mean


@lean_kernel
def weigh_mlpol(state: Floats, present: Ints, values: Floats, weights: Floats) -> float:
    """Gaillard, Stoltz and van Erven's rule: positive regret, over its sum of squares plus the largest square."""
    for i in range(len(present)):
        regret = state[1 + present[i], 0]
        weights[i] = regret / (state[1 + present[i], 1] + state[0, 0]) if regret > 0 else 0.0
    return normalise(weights, values)


@lean_kernel
def learn_mlpol(state: Floats, present: Ints, values: Floats, target: Target, weights: Floats) -> None:
    forecast = weigh_mlpol(state, present, values, weights)
    slope = slope_at(target, forecast)
    for i in range(len(present)):
        regret = slope * (forecast - values[i])
        state[1 + present[i], 0] += regret
        state[1 + present[i], 1] += regret * regret
        state[0, 0] = max(state[0, 0], regret * regret)


@lean_kernel
def weigh_boa(state: Floats, present: Ints, values: Floats, weights: Floats) -> float:
    """Wintenberger's Bernstein online aggregation: rate * exp(rate * regret), with a rate for each expert."""
    top, complexity = -np.inf, np.log(len(present))
    for i in range(len(present)):
        weights[i] = _boa_rate(state, present[i], complexity)
        top = max(top, weights[i] * state[1 + present[i], 0])
    for i in range(len(present)):
        weights[i] *= np.exp(weights[i] * state[1 + present[i], 0] - top)
    return normalise(weights, values)


@lean_kernel
def learn_boa(state: Floats, present: Ints, values: Floats, target: Target, weights: Floats) -> None:
    forecast = weigh_boa(state, present, values, weights)
    slope, complexity = slope_at(target, forecast), np.log(len(present))
    # A quantile's steep side is rarely met, and must bound the rate before it is.
    steepest = max(target.level, 1 - target.level) if target.code == PINBALL else abs(slope)
    for value in values:
        state[0, 0] = max(state[0, 0], 2 * steepest * abs(forecast - value))
    for i in range(len(present)):
        k, regret = present[i], slope * (forecast - values[i])
        state[1 + k, 1] += regret * regret
        state[1 + k, 0] += regret - _boa_rate(state, k, complexity) * regret * regret


@lean_kernel
def _boa_rate(state: Floats, k: int, complexity: float) -> float:
    return 1 / max(state[0, 0], np.sqrt(state[1 + k, 1] / max(complexity, 0.5)), 1e-150)


@lean_kernel
def weigh_fixed_share(state: Floats, present: Ints, values: Floats, weights: Floats) -> float:
    """Herbster and Warmuth's rule. A row holds its weight less 1, and those present keep their total."""
    for i in range(len(present)):
        weights[i] = 1 + state[1 + present[i], 0]
    return normalise(weights, values)


@lean_kernel
def learn_fixed_share(state: Floats, keep: float, rate: float, present: Ints, values: Floats, target: Target,
                      weights: Floats) -> None:  # fmt: skip
    """The rate is in units of the typical spread of the gradient, whose mean square is row 0's ratio."""
    slope = slope_at(target, weigh_fixed_share(state, present, values, weights))
    if slope == 0:
        return
    state[0, 0] += slope * slope * _moments(values)[1]
    state[0, 1] += 1
    step, best = (
        rate * slope / max(np.sqrt(state[0, 0] / state[0, 1]), 1e-150),
        target.low if slope > 0 else target.high,
    )
    mass = 0.0
    for i in range(len(present)):
        mass += 1 + state[1 + present[i], 0]
        weights[i] *= np.exp(step * (best - values[i]))
    normalise(weights, values)
    for i in range(len(present)):
        state[1 + present[i], 0] = mass * (keep * weights[i] + (1 - keep) / len(present)) - 1


@vector_kernel
def learn_fit(state: Floats, gram: Floats, keep: float, relative: bool, present: Ints, values: Floats, target: Target,
              forecast: float, offsets: Floats) -> None:  # fmt: skip
    """Add a row to a least-squares fit. Other losses weigh the row so that its slope at `forecast` is about theirs.

    An absent expert counts as a random one of those present: their mean, with their variance. Row 0 sums the
    variances, which the solve adds to the diagonal, and counts the rounds.
    """
    mean, variance = _moments(values)
    stake = 1.0
    if target.code != SQUARED:
        stake = abs(slope_at(target, forecast)) / (abs(forecast - target.outcome) + SMOOTHING * np.sqrt(variance))
    if relative:
        scale = 0.0
        for value in values:
            scale += (value - target.outcome) ** 2 if target.code == SQUARED else abs(value - target.outcome)
        stake *= len(values) / scale
    for k in range(len(gram)):
        offsets[k] = 0.0
    for i in range(len(present)):
        offsets[present[i]] = values[i] - mean
    for k in range(len(gram)):
        weighted = stake * offsets[k]
        state[1 + k, 0] = _faded(state[1 + k, 0], keep) + weighted * (mean - target.outcome)
        for j in range(len(gram)):
            gram[k, j] = _faded(gram[k, j], keep) + weighted * offsets[j]
    for k in present:
        gram[k, k] -= stake * variance
    state[0, 0], state[0, 1] = keep * state[0, 0] + stake * variance, keep * state[0, 1] + 1


@lean_kernel
def _moments(values: Floats) -> tuple[float, float]:
    total = squares = 0.0
    for value in values:
        total += value
    mean = total / len(values)
    for value in values:
        squares += (value - mean) ** 2
    return mean, squares / len(values)


@lean_kernel
def _faded(value: float, keep: float) -> float:
    """What has faded to nothing becomes zero, because arithmetic on subnormal numbers is slow."""
    return keep * value if abs(value) > 1e-290 else 0.0
