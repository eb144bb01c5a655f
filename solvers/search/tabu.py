"""Tabu search for heavy cliques in a dense graph, where they are too rare to climb to and slow to branch for.

A move pushes a vertex into the clique and drops the members that are not its neighbours, which must then stay out for
a few moves. It proves nothing.
"""

import numpy as np

from fgraph.solvers.kernel import Bools, Floats, Ints, lean_kernel
from fgraph.solvers.ragged import Lists

MAX_VERTICES = 1 << 12
BARRED = 1 << 60
PRIME = 2**31 - 1
TENURE, RESTART = 8, 1000  # moves


def heavy_cliques(apart: Bools, x: Floats, threshold: float, moves: int, seed: int) -> Lists:
    """Distinct cliques that are heavier than `threshold`. `apart` marks the pairs without an edge, and the diagonal."""
    scale = 2.0**34 / max(x.max(), threshold)
    gains = (x * scale).astype(np.int64) * MAX_VERTICES
    members, sizes = np.empty(64 * len(x), np.int32), np.empty(len(x), np.int32)
    (keys, clique), resting = np.empty((2, len(x)), np.int64), np.empty((TENURE, len(x) + 1), np.int64)
    bar = int(threshold * scale) * MAX_VERTICES
    count = _wander(apart, gains, bar, moves, 1 + seed % (PRIME - 1), keys, clique, resting, members, sizes)
    found = Lists.sized(members[: sizes[:count].sum()], sizes[:count])
    digests = found.sums(np.floor(np.random.default_rng(0).random(len(x)) * 2.0**40))
    return found.take(np.unique(digests, return_index=True)[1])


@lean_kernel
def _wander(
    apart: Bools, gains: Ints, bar: int, moves: int, random: int, keys: Ints, clique: Ints, resting: Ints,
    members: Ints, sizes: Ints,
) -> int:  # fmt: skip
    """keys[v] is what pushing v would gain, with v in its lowest bits, so that one vectorised maximum picks the move.
    Row i of `resting` counts and lists the vertices that may return when the move's number is i modulo TENURE."""
    count = used = size = weight = age = 0
    for move in range(moves):
        random = random * 48271 % PRIME
        if age % RESTART == 0:
            for v in range(len(keys)):
                keys[v] = gains[v] + v
            resting[:, 0] = size = weight = 0
            best = keys[random % len(keys)]
        else:
            best = -BARRED
            for v in range(len(keys)):
                best = max(best, keys[v])
        age += 1
        if best < MAX_VERTICES and weight > bar:
            if count == len(sizes) or used + size > len(members):
                break
            for i in range(size):
                members[used + i] = clique[i]
            sizes[count], count, used, age = size, count + 1, used + size, 0
            continue
        pushed, kept, due = best % MAX_VERTICES, 0, resting[move % TENURE]
        for i in range(due[0]):
            keys[due[i + 1]] += BARRED
        due[0], later = 0, resting[(move - random % 4) % TENURE]
        if best < -BARRED // 2:
            continue
        for member in clique[:size]:
            if apart[pushed, member]:
                weight -= _shift(keys, apart[member], gains[member])
                later[0] += 1
                later[later[0]] = member
            else:
                clique[kept] = member
                kept += 1
        weight -= _shift(keys, apart[pushed], -gains[pushed])
        clique[kept], size = pushed, kept + 1
        keys[pushed] -= BARRED
    return count


@lean_kernel
def _shift(keys: Ints, chosen: Bools, amount: int) -> int:
    for v in range(len(keys)):
        keys[v] += amount if chosen[v] else 0
    return amount
