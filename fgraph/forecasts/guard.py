"""The safety net: while a method's regret is above a threshold, regret matching weighs the experts in its place.

Round s has a size a_s, the larger Euclidean distance of its experts' losses from their least or their greatest.
G^2 sums a_s a_u over the ordered pairs of rounds in which neither sees the other, s = u included, and w <= G bounds the
sizes pending at one time. With the threshold G + w, regret is at most 2 (G + w). docs/forecasts.md has the proof.

The state's rows 0 and 1 hold four sums. Row 2 + k holds the regret to expert k on the method's rounds, and on its own.
"""

import math

import numpy as np

from fgraph.learners.timeline import trips
from fgraph.solvers.kernel import Floats, Ints, lean_kernel

ARRIVED, G_SQUARED, BACKLOG, FALLBACKS = (0, 0), (0, 1), (1, 0), (1, 1)
SUMS = 2


def guarantee(state: Floats) -> float:
    return 2 * float(threshold(state))


@lean_kernel
def threshold(state: Floats) -> float:
    fallback = math.sqrt(state[G_SQUARED])
    return fallback + min(state[BACKLOG], fallback)


@lean_kernel
def overrule(state: Floats, present: Ints, weights: Floats) -> bool:
    """Whether the round is the fallback's. If it has any positive regret to match, that replaces `weights`."""
    regret = matched = 0.0
    for k in present:
        regret, matched = max(regret, state[SUMS + k, 0]), max(matched, state[SUMS + k, 1])
    if not trips(regret, threshold(state), 1.0):
        return False
    for i in range(len(present) if matched > 0 else 0):
        weights[i] = max(state[SUMS + present[i], 1], 0.0) / matched
    return True


@lean_kernel
def account(state: Floats, present: Ints, losses: Floats, weights: Floats, paid: float, stake: float,
            arrived_before: float, was_overruled: bool) -> None:  # fmt: skip
    """Book a round's outcome. `paid` is at least its forecast's loss, and `stake` multiplies all its losses."""
    least, most, mean = np.inf, -np.inf, 0.0
    for k in present:
        least, most, mean = min(least, losses[k]), max(most, losses[k]), mean + weights[k] * losses[k]
    above = below = 0.0
    for k in present:
        above, below = above + (losses[k] - least) ** 2, below + (most - losses[k]) ** 2
    size, meanwhile = stake * math.sqrt(max(above, below)), max(state[ARRIVED] - arrived_before, 0.0)
    state[ARRIVED] += size
    state[G_SQUARED] += size * (size + 2 * meanwhile)
    state[BACKLOG] = max(state[BACKLOG], size + meanwhile)
    state[FALLBACKS] += was_overruled
    charged = min(mean if was_overruled else min(paid, mean), most)
    for k in present:
        state[SUMS + k, int(was_overruled)] += stake * (charged - losses[k])
