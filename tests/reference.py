"""Small graphs, and brute-force answers that share no code with the package."""

from itertools import combinations, permutations

import cvxpy as cp
import networkx as nx
import numpy as np
from hypothesis import strategies as st

import fgraph as fg

TRIANGLE = fg.from_visible([[2], [0], [1]])


def sees(graph):
    """The dense matrix with [t, s] true when t sees s."""
    matrix = np.zeros((len(graph), len(graph)), bool)
    for t in range(len(graph)):
        matrix[t, graph.visible(t)] = True
    return matrix


def subsets(rounds):
    return [list(chosen) for size in range(1, rounds + 1) for chosen in combinations(range(rounds), size)]


def is_order(matrix, sequence):
    return all(matrix[later, earlier] for earlier, later in combinations(sequence, 2))


def order_sets(matrix):
    cliques = [s for s in subsets(len(matrix)) if is_order(matrix | matrix.T, s)]
    return [s for s in cliques if any(is_order(matrix, sequence) for sequence in permutations(s))]


def independent_sets(matrix):
    return [s for s in subsets(len(matrix)) if not matrix[np.ix_(s, s)].any()]


def indicators(sets, rounds):
    return np.array([np.isin(np.arange(rounds), chosen) for chosen in sets], float)


def _optimum(roots, weights, constraints):
    weights = np.ones(roots.size) if weights is None else weights
    unit = weights.max() or 1
    problem = cp.Problem(cp.Maximize(weights / unit @ roots), constraints)
    with np.errstate(invalid="ignore"):  # square roots of -1e-17
        problem.solve(solver="CLARABEL")
    return unit * problem.solution.opt_val


def upper(matrix, weights=None):
    x = cp.Variable(len(matrix))
    return _optimum(cp.sqrt(x), weights, [indicators(order_sets(matrix), len(matrix)) @ x <= 1])


def packing(matrix, sets, neighborhood, weights):
    members = indicators(sets, len(matrix))
    near = matrix + np.eye(len(matrix)) * (neighborhood == "closed")
    z = cp.Variable(len(sets), nonneg=True)
    return _optimum(cp.sqrt(members.T @ z), weights, [1.0 * (near @ members.T > 0) @ z <= 1, members.T @ z <= 1])


def lower(matrix, neighborhood="closed", weights=None):
    return packing(matrix, [[t] for t in range(len(matrix))], neighborhood, weights)


def independent(matrix, neighborhood="closed", weights=None):
    return packing(matrix, independent_sets(matrix), neighborhood, weights)


def shuffled_dag(rounds, density, rng):
    names = rng.permutation(rounds).tolist()
    dag = nx.empty_graph(rounds, nx.DiGraph)
    dag.add_edges_from((names[s], names[t]) for s, t in combinations(range(rounds), 2) if rng.random() < density)
    return dag


def random_graph(kind, rounds, seed):
    rng = np.random.default_rng(seed)
    density = rng.uniform(0.1, 0.9)
    if kind == "arrival":
        start = rng.integers(0, rounds, rounds)
        return fg.from_events(start, start + rng.choice([0, 0, 1, 2, 3, np.inf], rounds))
    if kind == "transitive":
        return fg.transitive(shuffled_dag(rounds, density / 1.5, rng))
    if kind == "window":
        return fg.window(rounds, *rng.integers(0, 4, 2).tolist())
    if kind == "acyclic":
        return fg.from_networkx(shuffled_dag(rounds, density, rng))
    return fg.from_mask(rng.random((rounds, rounds)) < density)


KINDS = ("arrival", "transitive", "window", "acyclic", "cyclic")
TRANSITIVE = KINDS[:2]


def graphs(kinds=KINDS, rounds=7):
    """A Hypothesis strategy. It prefers the larger sizes, where the kinds differ."""
    sizes = st.sampled_from([*range(rounds, 0, -1), rounds, rounds, max(rounds - 1, 1)])
    return st.builds(random_graph, st.sampled_from(kinds), sizes, st.integers(0, 10**6))
