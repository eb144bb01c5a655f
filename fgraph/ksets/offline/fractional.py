"""The best fixed vector of marginals under a link function: a concave maximum, with its certificate."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fgraph import inputs
from fgraph.ksets._inputs import check_sizes, check_unit
from fgraph.ksets.marginals import top_sum
from fgraph.ksets.rewards.links import Link
from fgraph.solvers.kernel import Floats

TOLERANCE = 1e-9
MAX_STEPS = 5000


@dataclass(frozen=True, eq=False)
class FractionalOptimum:
    """`marginals` earn `lower`, and by concavity none earn more than `upper`."""

    marginals: Floats = field(repr=False)
    lower: float
    upper: float


def best_marginals(rewards: ArrayLike, k: int, link: Link) -> FractionalOptimum:
    """Maximise sum_t link(r_t . p) over 0 <= p <= 1, sum p = k, for a table of rounds by items.

    >>> from fgraph.ksets import LOG_LINK
    >>> best_marginals([[1, 0]] * 3 + [[0, 1]] * 2, 1, LOG_LINK).marginals.round(6)
    array([0.8, 0.2])
    """
    table = check_unit(inputs.table(rewards, "rewards").values, "rewards")
    _, k = check_sizes(table.shape[1], k)
    link.steepest(k)
    return _maximise(table, np.ones(len(table)), k, link)


def best_for_counts(counts: Floats, k: int, link: Link) -> FractionalOptimum:
    """`best_marginals` for a trace in which item i is requested counts[i] times."""
    return _maximise(sparse.eye_array(len(counts), format="csr"), counts, k, link)


def _project(point: Floats, k: int) -> Floats:
    """The nearest marginals: `point` less a constant, clipped to [0, 1]."""
    low, high = point.min() - 1.0, point.max()
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (middle, high) if np.clip(point - middle, 0, 1).sum() > k else (low, middle)
    return np.clip(point - low, 0, 1)


def _maximise(rows: Floats, repeats: Floats, k: int, link: Link) -> FractionalOptimum:
    """Projected gradient ascent with Barzilai-Borwein steps, until the tangent plane certifies the value."""

    def gradient_at(marginals: Floats) -> Floats:
        return rows.T @ (repeats * link.slopes(rows @ marginals))

    marginals = np.full(rows.shape[1], k / rows.shape[1])
    gradient, step = gradient_at(marginals), np.inf
    for steps in range(MAX_STEPS + 1):
        value = float(repeats @ link.value(rows @ marginals))
        slack = max(top_sum(gradient, k) - float(gradient @ marginals), 0.0)
        if slack <= TOLERANCE * max(abs(value), 1.0) or steps == MAX_STEPS:
            break
        # A common part of the gradient moves nothing, and would drown the rest in rounding.
        ascent = gradient - np.partition(gradient, -k)[-k]
        longest = 1e4 / max(np.abs(ascent).max(), slack)
        move = _project(marginals + min(step, longest) * ascent, k) - marginals
        move, moved_gradient = _shorten(marginals, move, gradient, gradient_at)
        bend = float((gradient - moved_gradient) @ move)
        step = float(move @ move) / bend if bend > 0 else np.inf
        marginals, gradient = marginals + move, moved_gradient
    return FractionalOptimum(marginals, value, value + slack)


def _shorten(
    start: Floats, move: Floats, gradient: Floats, gradient_at: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """Halve a move that overshoots. Slopes decide, since values stop resolving progress much earlier."""
    for _ in range(40):
        arrived = gradient_at(start + move)
        if (arrived + 0.5 * gradient) @ move >= 0:
            return move, arrived
        move = move / 2
    return move, gradient_at(start + move)
