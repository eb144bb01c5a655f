"""The exact minimax regret with two actions, as a linear program over all binary losses (X_t, 1 - X_t).

Sequence number i has X_t = bit t of i. With sigma = 2X - 1, a learner that puts 1/2 + q on action 0 has regret
sum_t sigma_t q_t + |sum_t sigma_t| / 2, where q_t may depend on the pattern of the X that t sees.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import scipy

from fgraph.graphs.base import Graph, check_graph
from fgraph.programs.model import Model
from fgraph.programs.result import Bound, accepted, require, start_clock, weights_of
from fgraph.solvers.highs import minimise
from fgraph.solvers.kernel import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

MAX_ROUNDS = 16


@dataclass(frozen=True, eq=False, repr=False)
class MinimaxRegret(Bound):
    """`strategy` has regret at most `upper` on every sequence, and no learner beats `lower` on `distribution`.

    `table(t)` is round t's part of the strategy, and `MinimaxLearner(result)` plays it.
    """

    strategy: Floats
    distribution: Floats

    minimises = True

    def table(self, t: int) -> Floats:
        """The weight on action 0. Bit j of the index is the X of the j-th round that t sees."""
        offsets = _offsets(self.graph)
        return self.strategy[offsets[self.graph.check_round(t)] : offsets[t + 1]]

    def to_frame(self) -> "pd.DataFrame":
        """The worst-case distribution: a row per sequence that it uses, with its X and its probability."""
        import pandas as pd

        used = np.flatnonzero(self.distribution)
        return pd.DataFrame(binary_sequences(self.graph)[used]).assign(probability=self.distribution[used])

    def _proved(self) -> tuple[float, float]:
        signs, baseline = _regret_terms(self.graph)
        strategy = weights_of(self.strategy, signs.shape[1], "the strategy")
        distribution = weights_of(self.distribution, signs.shape[0], "the distribution")
        require(strategy.max() <= 1 and abs(distribution.sum() - 1) < 1e-12, "a probability is out of range")
        return _values(signs, baseline, strategy, distribution)

    def _per_round(self) -> dict[str, Floats]:
        return {}


def minimax_regret(graph: Graph, *, tol: float = 1e-8, time_limit: float | None = None) -> MinimaxRegret:
    """The least worst-case regret of any learner with two actions and losses in [0, 1], for up to 16 rounds.

    >>> from fgraph import delayed
    >>> round(minimax_regret(delayed(4, 0)).value, 6)
    0.75
    """
    signs, baseline = _regret_terms(graph)
    # Swapping the actions maps an optimum to an optimum, so half of the sequences and patterns are enough.
    offsets = _offsets(graph)
    entry = np.arange(offsets[-1])
    mirror = np.repeat(offsets[:-1] + offsets[1:] - 1, np.diff(offsets)) - entry
    identity = scipy.sparse.eye_array(len(entry), format="csc")
    unfold = identity[:, entry[entry < mirror]] - identity[:, mirror[entry < mirror]]
    half, free = len(baseline) // 2, unfold.shape[1]
    matrix = scipy.sparse.hstack([-signs[:half] @ unfold, np.ones((half, 1))])
    box = np.append(np.full(free, -0.5), 0), np.append(np.full(free, 0.5), np.inf)
    with start_clock("minimax regret", tol, time_limit) as clock:
        cost = np.append(np.zeros(free), 1.0)
        solution, multipliers, _ = minimise(cost, matrix, baseline[:half], box, clock, solver="ipm")

    # Even play and fair coins stand in for whatever a stopped solver did not improve on.
    even, fair = np.full(len(entry), 0.5), np.full(2 * half, 0.5 / half)
    strategy = even if solution is None else np.clip(even + unfold @ solution[:-1], 0, 1)
    weights = np.zeros(half) if multipliers is None else np.maximum(multipliers, 0)
    distribution = np.concatenate([weights, weights[::-1]]) / (2 * weights.sum()) if weights.any() else fair
    strategy = min(strategy, even, key=lambda each: _values(signs, baseline, each, fair)[1])
    distribution = max(distribution, fair, key=lambda each: _values(signs, baseline, even, each)[0])
    lower, upper = _values(signs, baseline, strategy, distribution)
    return accepted(MinimaxRegret(graph, min(lower, upper), upper, tol, strategy, distribution), time_limit)


def minimax_model(graph: Graph) -> Model:
    """The linear program. The multipliers of "sequences" are a worst-case distribution."""
    import cvxpy as cp

    signs, baseline = _regret_terms(graph)
    strategy, regret = cp.Variable(signs.shape[1], bounds=[0, 1], name="strategy"), cp.Variable(name="regret")
    constraints = {"sequences": signs @ (strategy - 0.5) + baseline <= regret}
    return Model(cp.Minimize(regret), {"strategy": strategy, "regret": regret}, constraints)


def binary_sequences(graph: Graph) -> Ints:
    """All 2^T values of X, a row each."""
    if len(check_graph(graph)) > MAX_ROUNDS:
        raise ValueError(
            f"this lists all 2^T loss sequences, and {len(graph):,} rounds are above the limit of {MAX_ROUNDS}; "
            "regret_bounds brackets the minimax regret of any graph"
        )
    return np.arange(2 ** len(graph))[:, None] >> np.arange(len(graph)) & 1


def _offsets(graph: Graph) -> Ints:
    return np.cumsum([0] + [2 ** len(graph.visible(t)) for t in range(len(graph))])


def _regret_terms(graph: Graph) -> tuple["scipy.sparse.csr_array", Floats]:
    """Regret by sequence is signs @ (strategy - 1/2) + baseline."""
    bits = binary_sequences(graph)
    offsets, sigma = _offsets(graph), 2.0 * bits - 1
    seen = [graph.visible(t) for t in range(len(graph))]
    columns = np.stack([bits[:, rounds] @ 2 ** np.arange(len(rounds)) for rounds in seen], axis=1) + offsets[:-1]
    entries = sigma.ravel(), columns.ravel(), np.arange(len(bits) + 1) * len(graph)
    return scipy.sparse.csr_array(entries, shape=(len(bits), offsets[-1])), np.abs(sigma.sum(axis=1)) / 2


def _values(
    signs: "scipy.sparse.csr_array", baseline: Floats, strategy: Floats, distribution: Floats
) -> tuple[float, float]:
    """The best learner's expected regret on the distribution, and the strategy's worst regret."""
    best_reply = float(distribution @ baseline - np.abs(signs.T @ distribution).sum() / 2)
    return best_reply, float((signs @ (strategy - 0.5) + baseline).max())
