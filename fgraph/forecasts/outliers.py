"""Keeping wild forecasts and mistyped outcomes away from the blends. The guard always sees the true numbers."""

import numpy as np

from fgraph.forecasts.blends import normalise, weigh_median
from fgraph.forecasts.losses import Target
from fgraph.solvers.kernel import Floats, Ints, lean_kernel

CROWD = 5
FARTHEST, WORST, SUSPECT, SUSPECTED_AT = BARS = range(4)


@lean_kernel
def rein_in(habits: Floats, present: Ints, values: Floats, tame: Floats, middle: Floats, spare: Floats,
            learns: bool) -> float:  # fmt: skip
    """Set `tame` to the forecasts, each drawn to within max(3, 100 / K) median deviations of the median.

    An expert may also stray twice as far as it lately has, so one who always stands apart is soon left alone.
    Returns the median, whose weights are in `middle`.
    """
    weigh_median(values, middle)
    median, strays, deviation = normalise(middle, values), False, 0.0
    for i in range(len(values)):
        tame[i] = abs(values[i] - median)
        strays |= tame[i] > 2 * habits[present[i]]
    if strays and len(values) >= CROWD:
        weigh_median(tame, spare)
        deviation = normalise(spare, tame)
    applies = deviation > 1e-12 * abs(median)
    for i in range(len(values)):
        leeway = max(max(3.0, 100 / len(values)) * deviation, 2 * habits[present[i]]) if applies else np.inf
        tame[i] = min(max(values[i], median - leeway), median + leeway)
        if learns:
            habits[present[i]] = max(0.98 * habits[present[i]], abs(tame[i] - median))
    return median


@lean_kernel
def untame(weights: Floats, values: Floats, tame: Floats, median: float, middle: Floats) -> None:
    """Turn weights on the tame forecasts into weights on the true ones: what was drawn in goes to the median."""
    moved = 0.0
    for i in range(len(values)):
        if tame[i] != values[i]:
            kept = weights[i] * (tame[i] - median) / (values[i] - median)
            moved, weights[i] = moved + weights[i] - kept, kept
    for i in range(len(values)):
        weights[i] += moved * middle[i]


@lean_kernel
def is_plausible(bars: Floats, target: Target, values: Floats, losses: Floats, made: float, now: float) -> bool:
    """A round 5 times as far off as any recent one, or with 100 times its loss, is taken for a typing error.

    The blends skip it, and the bars rise, so that a real change of scale is accepted within a few rounds. They rise
    once for an outcome that several pending rounds share, as horizons do. `made` and `now` are on any rising clock.
    """
    if target.outcome == bars[SUSPECT] and made < bars[SUSPECTED_AT]:
        return False
    distance = runner_up = loss = 0.0
    for i in range(len(values)):
        own, loss = abs(values[i] - target.outcome), max(loss, abs(losses[i]))
        distance, runner_up = max(distance, own), max(runner_up, min(distance, own))
    reach = bars[FARTHEST]
    if reach == 0:
        reach = target.high - target.low
        if len(values) > 2 and runner_up > 0:  # one wild forecast must not set the first bar
            reach = min(reach, 20 * runner_up)
    if distance > 5 * reach or loss > 100 * bars[WORST] > 0:
        bars[FARTHEST], bars[WORST] = 5 * reach, 25 * bars[WORST]
        bars[SUSPECT], bars[SUSPECTED_AT] = target.outcome, now
        return False
    bars[FARTHEST], bars[WORST] = max(0.99 * bars[FARTHEST], distance), max(0.99 * bars[WORST], loss)
    return True
