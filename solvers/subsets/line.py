"""The weighted k-median problem on the points 0..N-1 of a line."""

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel


@kernel
def _serve(low: int, high: int, mass: Floats, moment: Floats) -> tuple[float, int]:
    """The cost of serving low..high-1 from their weighted median, and that median."""
    centre = low + np.searchsorted(mass[low + 1 : high], 0.5 * (mass[low] + mass[high]))
    left = centre * (mass[centre] - mass[low]) - (moment[centre] - moment[low])
    right = moment[high] - moment[centre] - centre * (mass[high] - mass[centre])
    return left + right, centre


@kernel
def line_medians(weights: Floats, k: int) -> Ints:
    """k distinct points that minimise the weighted distance to the nearest, in O(k N log^2 N)."""
    count = len(weights)
    mass, moment = np.zeros(count + 1), np.zeros(count + 1)
    for i in range(count):
        mass[i + 1], moment[i + 1] = mass[i] + weights[i], moment[i] + i * weights[i]
    cost = np.full(count + 1, np.inf)
    cost[0] = 0.0
    split = np.zeros((k, count + 1), np.int32)  # where the last of j + 1 segments of a prefix starts
    for j in range(k):
        extended = np.full(count + 1, np.inf)
        # The best split never moves left as the prefix grows, so each solved prefix narrows the others.
        pending = [(j + 1, count, j, count - 1)]
        while pending:
            shortest, longest, earliest, latest = pending.pop()
            end = (shortest + longest) // 2
            for start in range(earliest, min(latest, end - 1) + 1):
                total = cost[start] + _serve(start, end, mass, moment)[0]
                if total < extended[end]:
                    extended[end], split[j, end] = total, start
            if shortest < end:
                pending.append((shortest, end - 1, earliest, int(split[j, end])))
            if end < longest:
                pending.append((end + 1, longest, int(split[j, end]), latest))
        cost = extended
    medians, end = np.empty(k, np.int64), count
    for j in range(k - 1, -1, -1):
        medians[j] = _serve(split[j, end], end, mass, moment)[1]
        end = split[j, end]
    return medians
