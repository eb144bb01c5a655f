"""Compiled exponential weights: the two steps of Hedge, and the loops that replay them on a basis or a flow.

A state is the K cumulative losses followed by AdaHedge's gap Delta. `fixed` is Hedge's rate, or 0 for ln K / Delta.
"""

from typing import Any

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, instruction, kernel

DELTA, POTENTIAL, REGRET, SPREAD = range(4)  # the scalars of the pooled learner


@kernel
def rate_of(fixed: float, delta: float, actions: int) -> float:
    if fixed > 0:
        return fixed
    return np.log(actions) / delta if delta > 0 else np.inf


@instruction
def power_of_two(exponent: Any) -> float:
    return 2.0 ** int(exponent)


@kernel
def least_of(values: Floats, count: int) -> float:
    """Four running minima, since each comparison must wait for the one before it."""
    a = b = c = d = values[count - 1]
    for i in range(0, count - 3, 4):
        a, b, c, d = min(a, values[i]), min(b, values[i + 1]), min(c, values[i + 2]), min(d, values[i + 3])
    for i in range(count & ~3, count):
        a = min(a, values[i])
    return min(min(a, b), min(c, d))


@kernel
def _spread(loss: Floats, spare: Floats) -> float:
    for i in range(len(loss)):
        spare[i] = -loss[i]
    return -least_of(spare, len(loss)) - least_of(loss, len(loss))


@kernel
def widest_spread(losses: Floats) -> float:
    widest, spare = 0.0, np.empty(losses.shape[1])
    for t in range(len(losses)):
        widest = max(widest, _spread(losses[t], spare))
    return widest


@kernel
def _decay(x: float) -> float:
    """exp(-x) for x >= 0, to a few units in the last place. Unlike the library's, it vectorises."""
    halvings = np.int32(min(x, 700.0) * 1.4426950408889634 + 0.5)
    r = (halvings * 0.693147180369123816490 - min(x, 700.0)) + halvings * 1.90821492927058770002e-10
    # The (6, 6) Pade approximant of exp(r), for |r| <= ln 2 / 2.
    square = r * r
    even = 665280.0 + square * (75600.0 + square * (840.0 + square))
    odd = r * (332640.0 + square * (10080.0 + square * 42.0))
    return (even + odd) / (even - odd) * power_of_two(np.int32(-halvings)) if x < 700.0 else 0.0


@kernel
def weigh(totals: Floats, rate: float, play: Floats) -> float:
    """Set `play` to softmax(-rate * totals), and return the potential -ln(sum exp(-rate * totals)) / rate."""
    least, finite = least_of(totals, len(play)), min(rate, 1e300)
    for i in range(len(play)):
        play[i] = _decay(finite * (totals[i] - least))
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


@kernel
def accumulate(totals: Floats, loss: Floats, weight: float, played: Floats) -> float:
    """Add the weighted loss, less its minimum, to `totals`. Returns what `played` pays for that."""
    least, paid = least_of(loss, len(loss)), 0.0
    for i in range(len(loss)):
        excess = weight * (loss[i] - least)
        totals[i] += excess
        paid += played[i] * excess
    return paid


@kernel
def predict(state: Floats, fixed: float, play: Floats) -> float:
    return weigh(state, rate_of(fixed, state[-1], len(play)), play)


@kernel
def update(
    state: Floats, fixed: float, loss: Floats, weight: float, play: Floats, potential: float, spare: Floats
) -> None:
    """`play` and `potential` are those of `state`."""
    paid = accumulate(state, loss, weight, play)
    if fixed == 0:
        state[-1] += max(0.0, paid - (predict(state, fixed, spare) - potential))


@kernel
def replay_orders(members: Ints, offsets: Ints, shares: Floats, norms: Floats, coverage: Floats,
                  fixed: float, losses: Floats, plays: Floats) -> None:  # fmt: skip
    actions = losses.shape[1]
    play, spare = np.empty(actions), np.empty(actions)
    for order in range(len(shares)):
        state = np.zeros(actions + 1)
        for t in members[offsets[order] : offsets[order + 1]]:
            weight, potential = shares[order] / coverage[t], predict(state, fixed, play)
            for i in range(actions):
                plays[t, i] += weight * play[i]
            update(state, fixed, losses[t], weight / norms[order], play, potential, spare)


@kernel
def replay_flow(arcs: Ints, first: Ints, head: Ints, shares: Floats, mu: Floats, start: int,
                fixed: float, losses: Floats, plays: Floats) -> None:  # fmt: skip
    """Play the rounds at the nodes from `start` on, as if every earlier loss were zero."""
    actions = losses.shape[1]
    states = np.zeros((len(first) - 1, actions + 1))
    play, spare, carried = np.empty(actions), np.empty(actions), np.empty(actions + 1)
    for node in range(start, len(first) - 2):
        potential = predict(states[node], fixed, play)
        for arc in arcs[first[node] : first[node + 1]]:
            for i in range(actions + 1):
                carried[i] = states[node, i]
            if arc < len(mu):
                for i in range(actions):
                    plays[arc, i] = play[i]
                update(carried, fixed, losses[arc], mu[arc], play, potential, spare)
            for i in range(actions + 1):
                states[head[arc], i] += shares[arc] * carried[i]


@kernel
def pool(totals: Floats, play: Floats, scalars: Floats, loss: Floats, played: Floats) -> None:
    """Take one arrived loss into the pooled learner. `totals` keeps a minimum of 0, and `play` stays current."""
    paid, rate = accumulate(totals, loss, 1.0, played), rate_of(0.0, scalars[DELTA], len(play))
    least = least_of(totals, len(play))
    for i in range(len(play)):
        totals[i] -= least
    scalars[SPREAD] = max(scalars[SPREAD], _spread(loss, play))
    potential = weigh(totals, rate, play)
    gap = paid - (least + potential - scalars[POTENTIAL])
    if gap > 0:
        scalars[DELTA] += gap
        potential = weigh(totals, rate_of(0.0, scalars[DELTA], len(play)), play)
    scalars[POTENTIAL] = potential
    scalars[REGRET] += paid - least


@kernel
def trips(scalars: Floats, threshold: float, relative: bool) -> bool:
    return scalars[REGRET] > threshold * (scalars[SPREAD] if relative else 1.0)


@kernel
def replay_pooled(arriving: Ints, first_in: Ints, leaving: Ints, first_out: Ints, threshold: float, relative: bool,
                  losses: Floats, plays: Floats, scalars: Floats) -> int:  # fmt: skip
    """Play along a timeline until the guard trips, and return that node; the sink if it never does."""
    rounds, actions = losses.shape
    totals, play = np.zeros(actions), np.empty(actions)
    weigh(totals, np.inf, play)
    for node in range(len(first_in) - 1):
        for s in arriving[first_in[node] : first_in[node + 1]]:
            if s < rounds:
                pool(totals, play, scalars, losses[s], plays[s])
        if trips(scalars, threshold, relative):
            break
        for t in leaving[first_out[node] : first_out[node + 1]]:
            if t < rounds:
                for i in range(actions):
                    plays[t, i] = play[i]
    return node
