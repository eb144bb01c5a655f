"""Adversaries whose losses are the signs of Gaussians that are independent along every edge."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fgraph._checks import real_number
from fgraph.programs.orthogonal_matrices import orthogonal_mu
from fgraph.programs.packings import Masses, Noise, Packing
from fgraph.programs.result import require
from fgraph.regret.adversary import Adversary
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.ragged import index_array

DRIFT = 0.6745  # the normal quartile, at which the regret forced is at least an eighth of the program's value


@dataclass(frozen=True, eq=False, repr=False)
class PackingAdversary(Adversary):
    """A pair of actions has the losses (X_t, 1 - X_t), where X_t is the sign of the Gaussians of the independent sets
    that hold t. For the first pair, a hidden fair sign gives each Gaussian a mean of `drift` times its variance."""

    packing: Packing
    drift: float = DRIFT

    def __post_init__(self) -> None:
        real_number(self.drift, "drift")
        super().__post_init__()

    @cached_property
    def masses(self) -> Masses:
        return self.packing.masses(self.graph)

    @cached_property
    def _noise(self) -> Noise:
        return self.packing.noise(self.graph)

    def summary(self) -> dict[str, Any]:
        return {"noise": type(self.packing).__name__.lower(), "drift": float(self.drift), "forces": self.forces}

    def _forces(self) -> float:
        if self.drift:
            return drift_regret(self.masses, self.widths, self.drift)
        return driftless_regret(np.sqrt(self.masses.own / (self.masses.total or 1)), self.widths, self.actions)

    def _losers(self, rng: np.random.Generator) -> Bools:
        own, heads = self.masses.own, np.empty((len(self.graph), self._pairs), bool)
        mean = (-1.0, 1.0)[rng.integers(2)] * self.drift * own
        for pair in range(self._pairs):
            heads[:, pair] = mean * (pair == 0) + self._noise.drawn(rng) > 0
        if len(silent := (own == 0).nonzero()[0]):
            heads[silent] = rng.integers(0, 2, (len(silent), self._pairs), bool)
        return self._paired(heads)


@dataclass(frozen=True, eq=False, repr=False)
class OrthogonalAdversary(Adversary):
    """A pair of actions has the losses (X_t, 1 - X_t), where X_t is the sign of a standard normal. The normals of
    the rounds blocks[i] have the correlation matrix correlations[i], and all others are independent."""

    blocks: tuple[Ints, ...]
    correlations: tuple[Floats, ...]

    def summary(self) -> dict[str, Any]:
        return {"noise": "orthogonal", "forces": self.forces}

    @cached_property
    def _alignment(self) -> Floats:
        """Each normal's correlation with their sum, weighted by the ranges."""
        widths = self.widths / (self.widths.max() or 1)
        covered = index_array(np.concatenate([np.zeros(0, int), *self.blocks]), "the blocks", len(widths))
        require(len(np.unique(covered)) == len(covered), "the blocks overlap")
        shared = widths.copy()
        for rounds, correlation in zip(self.blocks, self.correlations, strict=True):
            whole = np.array_equal(rounds, np.arange(len(widths)))
            orthogonal_mu(self.graph if whole else self.graph.induced(rounds), correlation, widths[rounds])
            shared[rounds] = correlation @ widths[rounds]
        return shared / (math.sqrt(widths @ shared) or 1)

    @cached_property
    def _factors(self) -> list[Floats]:
        return [np.linalg.cholesky(correlation).astype(float) for correlation in self.correlations]

    def _forces(self) -> float:
        return driftless_regret(np.abs(self._alignment), self.widths, self.actions)

    def _losers(self, rng: np.random.Generator) -> Bools:
        flipped, normals = self._alignment < 0, rng.standard_normal((len(self.graph), self._pairs))
        for rounds, factor in zip(self.blocks, self._factors, strict=True):
            normals[rounds] = factor @ normals[rounds]
        return self._paired((normals > 0) ^ flipped[:, None])


def drift_regret(masses: Masses, widths: Floats, drift: float) -> float:
    """Each round's bias, times the chance of misjudging the hidden sign from the sets that it sees."""
    from scipy.special import ndtr

    seen = np.sqrt(np.maximum(masses.visible, 0))
    return float(widths @ ((2 * ndtr(drift * np.sqrt(masses.own)) - 1) * ndtr(-drift * seen)))


def driftless_regret(mu: Floats, widths: Floats, actions: int) -> float:
    """Each X_t is a fair coin to the learner, and its normal has the correlation mu_t with one normal per pair.

    If M is the greatest of those and their opposites, that action wins round t with chance E Phi(a M), where
    a^2 = mu^2 / (1 - mu^2). With one pair this is 1/2 + arcsin(mu) / pi. It is concave in a, so with more pairs the
    chords between computed values stay below it.
    """
    mu = np.minimum(mu, 1)
    one_pair = float(widths @ np.arcsin(mu) / math.pi)
    if actions == 2:
        return one_pair
    a = mu / np.sqrt(np.maximum(1 - mu**2, 1e-300))
    return max(one_pair, float(widths @ np.interp(a, *_edges(actions))))


@lru_cache(16)
def _edges(actions: int) -> tuple[Floats, Floats]:
    """Values of a, and E Phi(a M) - 1/2 at each."""
    from scipy.special import ndtr

    slopes = np.geomspace(1e-6, 1e3, 300)[:, None]
    nodes, weights = np.polynomial.legendre.leggauss(200)
    reach = 9 / np.maximum(slopes, 1)
    m = reach * (nodes + 1) / 2
    exceeds = 1 - (2 * ndtr(m) - 1) ** (actions // 2) * ndtr(m) ** (actions % 2)
    density = slopes * np.exp(-((slopes * m) ** 2) / 2) / math.sqrt(2 * math.pi)
    edge = (density * exceeds * reach / 2) @ weights * (1 - 1e-9)
    return np.append(0, slopes), np.append(0, edge)
