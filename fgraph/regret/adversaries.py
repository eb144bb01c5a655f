"""The adversaries that force regret on every learner, each built from the solution of a program or a search.

All take `actions`, and a `loss_range` whose ends may differ by round. Their search is weighted by those ranges.
"""

import numpy as np
from numpy.typing import ArrayLike

from fgraph._checks import whole_number
from fgraph.graphs.base import MAX_ROUNDS, Graph, check_graph
from fgraph.inputs import round_column
from fgraph.programs.enumeration import independent_sets
from fgraph.programs.independent import IndependentSetBound, independent_set_bound
from fgraph.programs.lower import LowerBound, lower_bound
from fgraph.programs.minimax import MinimaxRegret
from fgraph.programs.mixtures import MAX_COMPLEMENT_ROUNDS, by_complement, find_mixture
from fgraph.programs.model import Model
from fgraph.programs.orthogonal import OrthogonalBound, orthogonal_bound
from fgraph.programs.orthogonal_matrices import repaired_correlation
from fgraph.programs.packings import Packing, Sets, Singletons
from fgraph.programs.result import Bound, start_clock, weights_of
from fgraph.programs.structures import structure_of
from fgraph.programs.upper import upper_bound
from fgraph.regret.adversary import Adversary, MinimaxAdversary, SharedCoinAdversary
from fgraph.regret.gaussian import DRIFT, OrthogonalAdversary, PackingAdversary
from fgraph.regret.ranges import Ranges, weights_for, widths_of
from fgraph.solvers.kernel import Floats
from fgraph.solvers.ragged import Lists


def coin_adversary(graph: Graph, drift: float = DRIFT, *, actions: int = 2, loss_range: Ranges = (0, 1)) -> Adversary:
    """Independent coins whose biases solve the lower-bound program. They force at least LB / 8 (Theorem 3)."""
    bound = lower_bound(graph, weights=weights_for(graph, loss_range))
    return adversary_from(graph, bound, drift, actions=actions, loss_range=loss_range)


def independent_set_adversary(
    graph: Graph,
    drift: float = DRIFT,
    *,
    actions: int = 2,
    loss_range: Ranges = (0, 1),
    time_limit: float | None = None,
) -> Adversary:
    """Noise shared within the independent sets that solve ILB. It forces at least ILB / 8 (Theorem 5)."""
    bound = independent_set_bound(graph, weights=weights_for(graph, loss_range), tol=1e-6, time_limit=time_limit)
    return adversary_from(graph, bound, drift, actions=actions, loss_range=loss_range)


def brownian_adversary(
    graph: Graph, drift: float = DRIFT, *, actions: int = 2, loss_range: Ranges = (0, 1)
) -> Adversary:
    """For transitive graphs: the increments of one Brownian path. They force at least UB / 8 (Theorem 7), and
    with `drift=0`, our driftless form, at least UB / pi.

    >>> from fgraph import delayed
    >>> round(brownian_adversary(delayed(1000, 9), drift=0).forces, 1)
    31.9
    """
    if not check_graph(graph).is_transitive:
        raise ValueError("the Brownian adversary needs a transitive graph; use mixture_adversary")
    return independent_set_adversary(graph, drift, actions=actions, loss_range=loss_range)


def mixture_adversary(
    graph: Graph, *, actions: int = 2, loss_range: Ranges = (0, 1), time_limit: float | None = None
) -> Adversary:
    """Driftless noise on a mixture of independent sets that holds round t with a chance close to UB's mu_t^2.

    If the graph is acyclic and its undirected graph is perfect, that chance can be met and the regret forced is at
    least UB / pi. It is met on partial orders, windows and chordal graphs, and on any such graph of up to 100 rounds.

    >>> from fgraph import bounded_recall
    >>> round(mixture_adversary(bounded_recall(1000, 24)).forces, 1)
    64.1
    """
    widths = widths_of(graph, loss_range)
    with start_clock("mixture", 1, time_limit) as clock:
        limit = clock.part("upper bound", 0.6).remaining
        bound = upper_bound(graph, weights=weights_for(graph, loss_range), tol=1e-4, time_limit=limit)
        found = [find_mixture(graph, bound.mu, widths, clock)]
        if found[0][1] < 0.9999 * (widths @ bound.mu) and len(graph) <= MAX_COMPLEMENT_ROUNDS and not clock.expired:
            found.append(by_complement(graph, bound.mu, widths, clock))
    return PackingAdversary(graph, max(found, key=lambda pair: pair[1])[0], 0.0, actions=actions, loss_range=loss_range)


def shared_coin_adversary(
    graph: Graph, *, actions: int = 2, loss_range: Ranges = (0, 1), time_limit: float | None = None
) -> SharedCoinAdversary:
    """Split the rounds into independent sets of sizes n_j, and give each set one fair coin for each pair of actions.

    No round sees its own coin, so with two actions every learner's expected regret is exactly E|sum_j n_j coin_j| / 2,
    which is about sqrt(sum n_j^2 / 2 pi). With more, it is half the mean of the greatest such sum. `colours` gives
    each round's set. The search is a heuristic of nearly linear cost, and is optimal on constant delays, batches
    and windows.

    >>> from fgraph import batched
    >>> shared_coin_adversary(batched(7, [3, 4])).forces
    2.0
    """
    with start_clock("colouring", 1, time_limit) as clock:
        colours = structure_of(graph).colouring(widths_of(graph, loss_range), clock)
    return SharedCoinAdversary(graph, colours, actions=actions, loss_range=loss_range)


def orthogonal_adversary(
    graph: Graph, *, actions: int = 2, loss_range: Ranges = (0, 1), tol: float = 1e-3, time_limit: float | None = None
) -> Adversary:
    """The signs of normals whose correlation X solves `orthogonal_bound`, and so is 0 on every edge.

    Each sign is a fair coin to its round, yet agrees with the sign of the normals' sum. With mu = X1 / sqrt(1'X1),
    that forces (1 / pi) sum_t arcsin(mu_t) >= OB / pi. It is the strongest adversary here on dense random graphs.

    >>> from fgraph import random_dag
    >>> graph = random_dag(100, 0.5, seed=0)
    >>> orthogonal_adversary(graph).forces > independent_set_adversary(graph, time_limit=0).forces
    True
    """
    bound = orthogonal_bound(graph, weights=weights_for(graph, loss_range), tol=tol, time_limit=time_limit)
    return adversary_from(graph, bound, actions=actions, loss_range=loss_range)


def adversary_from(
    graph: Graph,
    solution: Bound | Model | ArrayLike,
    drift: float = DRIFT,
    *,
    actions: int | None = None,
    loss_range: Ranges | None = None,
) -> Adversary:
    """The adversary of a vector of biases, of a solved cvxpy model, or of a program's result.

    Biases are LB's eps: round t's coin leans by about 0.4 drift eps_t towards a hidden side. A model is a
    `lower_model`, an `independent_set_model` or an `orthogonal_model`, changed in any way. `forces` is computed afresh
    from the graph, so it is true even where the solution is not feasible. `drift` applies to LB and ILB only. By
    default there are two actions and losses in [0, 1], unless a result was solved for other actions or weights.

    >>> import fgraph as fg
    >>> graph = fg.delayed(12, 2)
    >>> model = fg.programs.lower_model(graph)
    >>> model.constraints["a quiet start"] = model.variables["x"][:6] == 0
    >>> _ = model.solve()
    >>> adversary_from(graph, model).forces < coin_adversary(graph).forces
    True
    """
    check_graph(graph)
    if isinstance(solution, Bound) and not solution.graph.same_edges(graph):
        raise ValueError("this result belongs to another graph")
    if loss_range is None:
        loss_range = (0, solution.weights) if isinstance(solution, Bound) and solution.weights is not None else (0, 1)
    if actions is None:
        actions = solution.actions if isinstance(solution, MinimaxRegret) else 2
    noise = _noise_of_model(graph, solution) if isinstance(solution, Model) else _noise_of(graph, solution)
    adversary: Adversary
    if isinstance(noise, MinimaxRegret):
        adversary = MinimaxAdversary(graph, noise, actions=actions, loss_range=loss_range)
    elif isinstance(noise, np.ndarray):
        adversary = OrthogonalAdversary(
            graph, (np.arange(len(graph)),), (noise,), actions=actions, loss_range=loss_range
        )
    else:
        adversary = PackingAdversary(graph, noise, drift, actions=actions, loss_range=loss_range)
    return adversary


def _noise_of(graph: Graph, solution: Bound | ArrayLike) -> Packing | Floats | MinimaxRegret:
    if isinstance(solution, MinimaxRegret):
        return solution
    if isinstance(solution, OrthogonalBound):
        return solution.correlation
    if isinstance(solution, IndependentSetBound):
        return solution.packing
    if isinstance(solution, LowerBound):
        return Singletons(solution.epsilon**2)
    if isinstance(solution, Bound):
        raise TypeError("UB's solution gives a learner; for an adversary of its value, use mixture_adversary")
    return Singletons(weights_of(round_column(graph, solution, "the biases"), len(graph), "the biases") ** 2)


def _noise_of_model(graph: Graph, model: Model) -> Packing | Floats:
    name = next((name for name in ("correlation", "z", "x") if name in model.variables), None)
    if name is None:
        raise ValueError("the model must be a lower_model, an independent_set_model or an orthogonal_model")
    if model.variables[name].value is None:
        raise ValueError("the model has no solution yet; call its solve() first")
    value = np.array(model.variables[name].value, float, ndmin=1)
    sets = Lists.of(independent_sets(graph)) if name == "z" else None
    if len(value) != len(graph if sets is None else sets):
        raise ValueError("this model belongs to another graph")
    if name == "correlation":
        return repaired_correlation(graph, value)
    return Singletons(np.maximum(value, 0)) if sets is None else Sets(sets, np.maximum(value, 0))


def recall_trap(rounds: int, memory: int | None = None) -> Floats:
    """Losses on which `VisibleHedge` has linear regret on `bounded_recall(rounds, memory)`, at any rate (Lemma 2).

    With M = `memory`, by default a tenth of the rounds, this repeats: action 0 wins M rounds, action 1 wins
    2M/3, action 0 wins M/3, and M rounds are ties.
    """
    rounds = whole_number(rounds, "the number of rounds", 1, MAX_ROUNDS)
    memory = whole_number(rounds // 10 if memory is None else memory, "memory (by default a tenth of the rounds)", 3)
    phase = np.arange(rounds) % (3 * memory)
    second_wins = (memory <= phase) & (phase < memory + 2 * memory // 3)
    return np.stack([second_wins, (phase < 2 * memory) & ~second_wins], axis=1).astype(float)
