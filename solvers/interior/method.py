"""The one optimiser: a primal-dual interior point for  max sum_i c_i sqrt((Bz)_i)  subject to  Gz <= h.

The iterate is the vector s = (Bz, h - Gz) of positive slacks, which moves along the columns of A = (B; -G), and
one multiplier f per row. At the optimum A'f = 0, f sqrt(s) = c / 2 on the rows of B, and f s = 0 on those of G.
Newton's method on these equations, with Mehrotra's corrector, solves systems in A'WA, where W is f / 2s on the
rows of B and f / s on those of G.

Cautious steps are cut short so that every slack stays positive. On a long timeline some slack always cuts them short.
So a program that can mend its slacks locally first tries bold steps, which are whole. Nothing guarantees that they
converge, but they usually do in a third to a half fewer, and the certificates tell.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy

from fgraph.solvers.interior.newton import newton_system
from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.kernel import Floats, vector_kernel
from fgraph.solvers.progress import Expired, Progress
from fgraph.solvers.proof import Above, Below, Proof
from fgraph.solvers.ragged import sums_by

MAX_ITERATIONS = 300
PATIENCE = 12  # certified iterations without a better gap, after which rounding has the last word
OBJECTIVE_REACH = 0.9  # the share of a slack or multiplier that a row of B may lose in one step
BOUNDARY = 0.995
SHORT_STEP = 0.1
BOLD_PATIENCE = 10  # bold steps that do not halve the gap, after which cautious ones start afresh
LIGHT, LIGHTEST = (1e-4, 1e-2, 1.0), 1e-14  # of the heaviest weight


@dataclass(frozen=True)
class SqrtProgram:
    """`rows` is A, `start` a strictly positive value of s, and `weights` is c, one entry per row of B.

    `mended_step(s, ds)` moves s in place to positive slacks near s + ds, of the program with h scaled in some way.
    """

    rows: Rows
    start: Floats
    weights: Floats
    mended_step: Callable[[Floats, Floats], None] | None = None

    @staticmethod
    def of(weights: Floats, objective: Any, constraints: Any, bounds: Floats, interior: Floats) -> "SqrtProgram":
        """From c, sparse B and G, h, and a point z with Bz > 0 and Gz < h."""
        start = np.concatenate([objective @ interior, bounds - constraints @ interior])
        return SqrtProgram(Rows.of(scipy.sparse.vstack([objective, -constraints], "csr")), start, weights)


class Point(NamedTuple):
    """An iterate, valid until the next one. `gap` estimates the relative gap and proves nothing."""

    slacks: Floats
    multipliers: Floats
    gap: float


def maximize(
    program: SqrtProgram, certify: Callable[[Point], Proof[Below, Above]], tol: float, clock: Progress
) -> Proof[Below, Above]:
    """Iterate until `certify` proves a gap of `tol`, time runs out or progress stops; return the best proof."""
    best: Proof[Below, Above] | None = None
    for path in _paths(program, clock):
        best = _follow(program, path, certify, tol, clock).tightened(best)
        if best.gap <= tol or clock.expired:
            break
    assert best is not None
    return best


def _paths(program: SqrtProgram, clock: Progress) -> Iterator[Iterator[Point]]:
    """Weights that span many decades can cost a path its last digit, and then one with more light rows is tried."""
    c = program.weights / program.weights.max() if program.weights.any() else np.ones(len(program.weights))
    if (c < LIGHT[0]).any():
        yield from (_steadied(program, c, light, clock) for light in LIGHT)
        return
    if program.mended_step is not None:
        yield iterates(replace(program, weights=c), clock, is_bold=True)
    yield iterates(replace(program, weights=c), clock)


def _follow(
    program: SqrtProgram, path: Iterator[Point], certify: Callable[[Point], Proof[Below, Above]], tol: float,
    clock: Progress,
) -> Proof[Below, Above]:  # fmt: skip
    best: Proof[Below, Above] | None = None
    stalled = 0
    for point in _until_expired(path):
        clock.tick(note=f"gap about {point.gap:.0e}")
        clock.spend(50 * len(point.slacks) + 20 * len(program.rows.value))
        if point.gap <= 2 * tol or clock.expired:
            latest = certify(point).tightened(best)  # rounding can spoil one end while the other still gains
            stalled = 0 if best is None or latest.gap < 0.9 * best.gap else stalled + 1
            best = latest
            if best.gap <= tol or clock.expired or stalled == PATIENCE:
                return best
    return certify(point) if best is None else best


def _until_expired(points: Iterator[Point]) -> Iterator[Point]:
    """A step that is abandoned has not yet changed the iterate."""
    try:
        for point in points:
            yield point
    except Expired:
        yield point


def _steadied(program: SqrtProgram, c: Floats, threshold: float, clock: Progress) -> Iterator[Point]:
    """A row of B whose weight is near 0 is little but a constraint s >= 0. It gets a twin in G, which is centred."""
    light, count = np.flatnonzero(c < threshold), len(program.start)
    rows = np.append(np.arange(count), light)
    twinned = SqrtProgram(Rows.of(program.rows.matrix()[rows]), program.start[rows], np.maximum(c, LIGHTEST))
    for slacks, multipliers, gap in iterates(twinned, clock):
        yield Point(slacks[:count], sums_by(rows, multipliers, count), gap)


def iterates(program: SqrtProgram, clock: Progress, is_bold: bool = False) -> Iterator[Point]:
    c, rows = program.weights, program.rows
    s = program.start.astype(float)
    curved, linear = len(c), len(s) - len(c)
    f = np.empty_like(s)
    f[:curved] = c / (2 * np.sqrt(s[:curved]))
    f[curved:] = 0.3 * np.sum(f[:curved] * s[:curved]) / curved / s[curved:]
    if rows.columns == 0:
        f[curved:] = 0.0
        yield Point(s, f, 0.0)
        return
    system = newton_system(rows, clock, is_rough=is_bold)
    scaling, target, ds, df = np.empty((4, len(s)))

    def direction(accuracy: float) -> tuple[float, float]:
        system.step(target, accuracy, ds)
        return _step_limits(s, f, curved, scaling, target, ds, df)

    least, idle = np.inf, 0
    for number in range(MAX_ITERATIONS):
        objective, misfit, complementarity = _linearise(s, f, c, scaling, target)
        gap = (misfit + complementarity) / objective
        yield Point(s, f, gap)
        least, idle = (gap, 0) if number and gap < least / 2 else (least, idle + 1)  # the first estimate flatters
        if is_bold and idle == BOLD_PATIENCE:
            return
        system.factor(scaling)
        accuracy = min(0.03, 2 * gap**0.5)
        if is_bold and program.mended_step is not None:
            system.step(target, 0.2, ds)
            _correct_boldly(s, f, curved, scaling, ds, 1e-3 * complementarity / max(linear, 1), target)
            system.step(target, accuracy, ds)
            if not np.isfinite(ds.sum()):
                return
            _advance_boldly(f, curved, scaling, target, ds, min(max(gap**0.5, 0.002), 0.05))
            program.mended_step(s, ds)
            continue
        primal, dual = direction(0.2)
        reached = _products(s[curved:], f[curved:], ds[curved:], df[curved:], primal, dual)
        centre = max(reached / complementarity, 0.0) ** 3 * complementarity / linear if complementarity else 0.0
        _correct(s, f, curved, ds, df, centre, target)
        primal, dual = direction(accuracy)
        if min(primal, dual) < SHORT_STEP:
            # The corrector extrapolates a full predictor step. Far from the central path that misleads.
            target[:curved] = c / (2 * np.sqrt(s[:curved]))
            target[curved:] = max(centre, 0.5 * complementarity / max(linear, 1)) / s[curved:]
            primal, dual = direction(accuracy)
        if not (primal > 0 and dual > 0):
            if system.retreat(clock):
                continue
            return
        _advance(s, ds, primal)
        _advance(f, df, dual)


@vector_kernel
def _linearise(s: Floats, f: Floats, c: Floats, scaling: Floats, target: Floats) -> tuple[float, float, float]:
    """Set W and the predictor's target, so that a full step gives the multipliers target - W ds."""
    objective = misfit = complementarity = 0.0
    for i in range(len(c)):
        root = np.sqrt(s[i])
        scaling[i], target[i] = 0.5 * f[i] / s[i], 0.5 * c[i] / root
        objective += c[i] * root
        misfit += (f[i] - target[i]) ** 2 * s[i] / f[i]
    s, f, scaling, target = s[len(c) :], f[len(c) :], scaling[len(c) :], target[len(c) :]
    for i in range(len(s)):
        scaling[i], target[i] = f[i] / s[i], 0.0
        complementarity += f[i] * s[i]
    return objective, misfit, complementarity


@vector_kernel
def _step_limits(
    s: Floats, f: Floats, curved: int, scaling: Floats, target: Floats, ds: Floats, df: Floats
) -> tuple[float, float]:
    """Set df, and return the steps, at most 1, that keep s and f positive: 0 for a broken direction."""
    total = 0.0
    for i in range(len(s)):
        df[i] = target[i] - scaling[i] * ds[i] - f[i]
        total += df[i]
    if not np.isfinite(total):
        return 0.0, 0.0
    primal = dual = 1.0
    for i in range(len(s)):
        share = OBJECTIVE_REACH if i < curved else BOUNDARY
        if -ds[i] > primal * share * s[i]:
            primal = -ds[i] / (share * s[i])
        if -df[i] > dual * share * f[i]:
            dual = -df[i] / (share * f[i])
    return 1 / primal, 1 / dual


@vector_kernel
def _products(s: Floats, f: Floats, ds: Floats, df: Floats, primal: float, dual: float) -> float:
    total = 0.0
    for i in range(len(s)):
        total += (s[i] + primal * ds[i]) * (f[i] + dual * df[i])
    return total


@vector_kernel
def _correct(s: Floats, f: Floats, curved: int, ds: Floats, df: Floats, centre: float, target: Floats) -> None:
    """Add the centring term and the predictor's second-order error to the target."""
    for i in range(curved):
        change = ds[i] / s[i]
        target[i] += change * (0.125 * f[i] * change - 0.5 * df[i])
    s, ds, df, target = s[curved:], ds[curved:], df[curved:], target[curved:]
    for i in range(len(s)):
        target[i] = (centre - ds[i] * df[i]) / s[i]


@vector_kernel
def _correct_boldly(
    s: Floats, f: Floats, curved: int, scaling: Floats, ds: Floats, centre: float, target: Floats
) -> None:
    """As `_correct`, for a predictor that is clipped row by row."""
    for i in range(len(s)):
        change, df = max(ds[i] / s[i], -1.0), max(target[i] - scaling[i] * ds[i] - f[i], -f[i])
        if i < curved:
            change, df = min(change, 2.0), min(df, 2 * f[i])
        target[i] += change * (0.125 * f[i] * change - 0.5 * df) if i < curved else centre / s[i] - change * df


@vector_kernel
def _advance_boldly(f: Floats, curved: int, scaling: Floats, target: Floats, ds: Floats, kept: float) -> None:
    """A whole step, after which each multiplier of G keeps at least the share `kept`."""
    for i in range(len(f)):
        f[i] = max(target[i] - scaling[i] * ds[i], (0.05 if i < curved else kept) * f[i])


@vector_kernel
def _advance(values: Floats, change: Floats, step: float) -> None:
    for i in range(len(values)):
        values[i] += step * change[i]
