"""A learner for two actions that estimates the lead from whatever it sees, and needs no orders."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy

from fgraph._checks import check_limit
from fgraph.graphs.base import Graph
from fgraph.learners.direct import DirectLearner
from fgraph.learners.learner import Played, RangedLearner
from fgraph.learners.rules.heat import require_two
from fgraph.programs.result import require, weights_of
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import inverse
from fgraph.solvers.semidefinite.cube_norm import estimated_scales, is_contraction

MAX_ROUNDS = 10_000
BLOCK = 250  # rounds whose edges are listed at once


@dataclass(frozen=True, eq=False)
class Estimator:
    """Round t estimates the lead as gains[t] times the part of it that t sees. Ranges are relative to the widest."""

    graph: Graph
    ranges: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "ranges", weights_of(self.ranges, len(self.graph), "the ranges"))

    @cached_property
    def widths(self) -> Floats:
        return self.ranges / (self.ranges.max() or 1)

    @cached_property
    def position(self) -> Ints:
        return inverse(self.graph.sequence)

    def seen_sum(self, values: Floats) -> Floats:
        """The sum over the rounds that t sees and that come before it."""
        if self.graph.is_acyclic:
            return self.graph.visible_sum(values)
        return scipy.sparse.tril(self.graph.matrix()) @ values

    def _sum_before(self, values: Floats) -> Floats:
        return np.append(0, np.cumsum(values[self.graph.sequence]))[self.position]

    @cached_property
    def gains(self) -> Floats:
        """The estimate is right whenever one action wins every round by the whole range."""
        seen = self.seen_sum(self.widths)
        return np.divide(self._sum_before(self.widths), seen, out=np.zeros(len(seen)), where=seen > 1e-9)

    def errors(self, clock: Progress) -> Floats:
        """The matrix E, in playing order and scaled by the ranges on both sides."""
        rounds = len(self.graph)
        check_limit(rounds, "the spectral learner's number of rounds", MAX_ROUNDS, "HeatLearner takes any graph")
        matrix, order = np.zeros((rounds, rounds)), self.graph.sequence
        for first in range(0, rounds, BLOCK):
            viewers = order[first : first + BLOCK]
            sees, block = self.graph.visible_lists(viewers), np.ones((len(viewers), rounds))
            block[sees.owners, self.position[sees.members]] -= self.gains[viewers][sees.owners]
            matrix[first : first + BLOCK] = np.tril(block, first - 1) * self.widths[viewers, None] * self.widths[order]
            clock.tick(0)
        return matrix

    def guarantee(self, error: float) -> float:
        return float(self.ranges.max()) * self.scale(error) / 2

    def scale(self, error: float) -> float:
        return math.sqrt(self.widths @ self.widths + 2 * error) * (1 + 1e-12)

    def best_hope(self) -> float:
        """No certificate gives a guarantee below this, since |a| |b| is at least the sum of the norms of E's rows."""
        squares, seen = self._sum_before(self.widths**2), self.seen_sum(self.widths**2)
        norms = np.sqrt(np.maximum(squares - seen, 0) + seen * (1 - self.gains) ** 2)
        return self.guarantee(float(self.widths @ norms))


@dataclass(frozen=True, eq=False)
class SpectralCertificate(Estimator):
    """Positive vectors a (`rows`) and b (`columns`) with |diag(1/a) E diag(1/b)|_2 <= 1, so that N = |a| |b|."""

    rows: Floats
    columns: Floats

    @cached_property
    def error(self) -> float:
        return float(np.linalg.norm(self.rows) * np.linalg.norm(self.columns))

    def verify(self) -> None:
        """Redo the Cholesky factorisation; raise CertificateError if it fails."""
        rows, columns = (weights_of(each, len(self.graph), "a scale") for each in (self.rows, self.columns))
        with Progress("checking the spectral learner") as clock:
            holds = min(rows.min(), columns.min()) > 1e-100 and is_contraction(self.errors(clock), rows, columns, clock)
        require(holds, "the scaled matrix of errors is not a contraction")


def certify(estimator: Estimator, clock: Progress) -> SpectralCertificate | None:
    """None if the clock runs out."""
    errors = estimator.errors(clock)
    if (scales := estimated_scales(errors, clock)) is None:
        return None
    (rows, columns), margin = scales, 0.01
    while not is_contraction(errors, rows, columns, clock):
        if clock.expired:
            return None
        rows, margin = rows * (1 + margin), 4 * margin
    return SpectralCertificate(estimator.graph, estimator.ranges, rows, columns)


@dataclass(frozen=True, eq=False)
class SpectralLearner(DirectLearner, RangedLearner):
    """Two actions on any graph: gradient descent on an estimate of the lead, which beats UB on dense random graphs.

    With y_t = l_t0 - l_t1, round t estimates the lead sum_{s < t} y_s by (A y)_t: the sum of the earlier y_s that it
    sees, times the number of earlier rounds over the number that it sees. Let E be the strictly lower triangle of
    ones less A, and N a bound on |E y|_1 over the cube. The round puts (1 - w) / 2 on action 0, where w is
    (A y)_t / sqrt(T + 2N) clipped to [-1, 1], and then

        regret <= sqrt(T + 2N) / 2.

    N is proved by a Cholesky factorisation (`certificate.verify()` repeats it). On random DAGs of density 1/2 the
    guarantee is about 0.8 T^(3/4); on local graphs `HeatLearner` is far better. Preparing takes O(T^3) time and
    O(T^2) memory, for up to 10,000 rounds.

    >>> from fgraph import delayed
    >>> round(SpectralLearner().guarantee(delayed(100, 0), 2), 3)
    5.0
    """

    certificate: SpectralCertificate | None = field(default=None, repr=False)

    def prepare(self, graph: Graph) -> "SpectralLearner":
        if self.certificate is not None and not self.certificate.graph.same_edges(graph):
            raise ValueError("this spectral learner was prepared for another graph")
        ranges = np.ones(len(graph)) if self.ranges is None else self.ranges
        if self.certificate is not None and np.array_equal(self.certificate.ranges, ranges):
            return self
        with Progress("spectral learner") as clock:
            return replace(self, certificate=certify(Estimator(graph, ranges), clock))

    def guarantee(self, graph: Graph, actions: int) -> float:
        require_two(actions, "spectral")
        certificate = self.prepare(graph).certificate
        assert certificate is not None
        return certificate.guarantee(certificate.error)

    def respond(self, t: int, visible: Floats) -> Floats:
        known = self.certificate
        assert known is not None
        require_two(visible.shape[1], "spectral")
        seen = known.graph.visible(t)
        counted = known.widths[seen] * (known.position[seen] < known.position[t])
        return self._plays(np.array([known.gains[t] * (counted @ (visible[:, 0] - visible[:, 1]))]))[0]

    def replay(self, graph: Graph, losses: Floats) -> Played:
        guarantee, known = self.guarantee(graph, losses.shape[1]), self.certificate
        assert known is not None
        return Played(
            self._plays(known.gains * known.seen_sum(known.widths * (losses[:, 0] - losses[:, 1]))), guarantee
        )

    def _plays(self, leads: Floats) -> Floats:
        assert self.certificate is not None
        second = (1 + np.clip(leads / self.certificate.scale(self.certificate.error), -1, 1)) / 2
        return np.stack([1 - second, second], axis=1)
