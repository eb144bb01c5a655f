"""A convex quadratic on the simplex, solved exactly from the last solution's support."""

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, vector_kernel

SWAP_ALL_STEPS, MAX_STEPS = 9, 100


@vector_kernel
def minimise(gram: Floats, ridge: float, state: Floats, present: Ints, weights: Floats, room: Floats,
             support: Ints) -> None:  # fmt: skip
    """Minimise w'(gram + ridge I)w / 2 + b'w over weights on `present` that are non-negative and sum to 1.

    state[1 + k] holds b_k, and a 1 if expert k was last held at zero. Each step solves on the others, then swaps every
    expert whose sign is wrong; late steps swap only the first, which cannot cycle. `room` has K + 2 rows of K.
    """
    x, z = len(room) - 2, len(room) - 1
    for step in range(MAX_STEPS):
        size = 0
        for i in range(len(present)):
            weights[i] = 0.0
            if state[1 + present[i], 1] == 0:
                support[size] = present[i]
                size += 1
        if size == 0:
            for k in present:
                state[1 + k, 1] = 0
            continue

        # A Cholesky factor with its diagonal inverted, and its forward solves for -b and for the ones.
        crossed = squared = 0.0
        for i in range(size):
            pivot, left, right = gram[support[i], support[i]] + ridge, -state[1 + support[i], 0], 1.0
            for j in range(i):
                entry = gram[support[i], support[j]]
                for k in range(j):
                    entry -= room[i, k] * room[j, k]
                room[i, j] = entry = entry * room[j, j]
                pivot, left, right = pivot - entry * entry, left - entry * room[x, j], right - entry * room[z, j]
            room[i, i] = 1 / np.sqrt(max(pivot, 1e-12 * ridge))
            room[x, i], room[z, i] = left * room[i, i], right * room[i, i]
            crossed, squared = crossed + room[x, i] * room[z, i], squared + room[z, i] * room[z, i]
        price = (1 - crossed) / squared
        for i in range(size):
            room[x, i] += price * room[z, i]
        for i in range(size - 1, -1, -1):
            room[x, i] = value = room[x, i] * room[i, i]
            for k in range(i):
                room[x, k] -= room[i, k] * value

        swaps = place = 0
        for i in range(len(present)):
            k = present[i]
            if state[1 + k, 1] == 0:
                wrong, weights[i] = room[x, place] < 0, max(room[x, place], 0.0)
                place += 1
            else:
                slope = state[1 + k, 0] - price
                for j in range(size):
                    slope += gram[k, support[j]] * room[x, j]
                wrong = slope < -1e-10 * ridge
            if wrong and (step < SWAP_ALL_STEPS or swaps == 0):
                state[1 + k, 1] = 1 - state[1 + k, 1]
                swaps += 1
        if swaps == 0:
            return
