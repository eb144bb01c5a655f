"""The peers of the solver: compact cvxpy models, solved by Clarabel and QOCO at their default, looser, tolerances.

Each peer is handed its matrices for free, is scaled well, and is asked for no certificate.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from harness import duration, timed
from scipy import sparse

from fgraph.graphs.transitive import ArrivalGraph, TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.solvers.interior.rows import Rows

Peer = Callable[[], tuple[cp.Problem, Callable[[float], float]]]  # a problem, and the map from its value to ours


# Iterative refinement costs either solver up to half its time, and these models seldom need it.
SETTINGS: dict[str, list[dict[str, Any]]] = {
    "CLARABEL": [
        {"direct_solve_method": "qdldl", "iterative_refinement_enable": False},
        {"direct_solve_method": "faer", "iterative_refinement_enable": False},
        {"direct_solve_method": "qdldl"},
    ],
    "QOCO": [{"max_ir_iters": 0}, {}],
}


class Attempt(NamedTuple):
    """The least is the fastest that had four digits right; a wrong one only if none was right."""

    wrong: bool
    seconds: float
    solver: str
    model: int
    settings: int

    def __str__(self) -> str:
        return duration(self.seconds) + " (wrong)" * self.wrong


def fastest(peers: list[Peer], truth: float, solver: str, earlier: Attempt | None = None) -> Attempt:
    """The best over all models and settings. `earlier`, the winner on a smaller graph, is taken if it is right."""

    def attempt(model: int, settings: int) -> Attempt:
        seconds, value = timed(lambda: _solve(peers[model], solver, SETTINGS[solver][settings]), 0.05, 3)
        return Attempt(not abs(value / truth - 1) < 1e-4, seconds, solver, model, settings)

    if earlier and not (again := attempt(earlier.model, earlier.settings)).wrong:
        return again
    return min(attempt(model, settings) for model in range(len(peers)) for settings in range(len(SETTINGS[solver])))


def _solve(peer: Peer, solver: str, settings: dict[str, Any]) -> float:
    problem, convert = peer()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            problem.solve(solver=solver, **settings)
        except cp.SolverError:
            return math.nan
    finished = problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE)
    return convert(problem.solution.opt_val) if finished else math.nan


def network_peers(graph: TransitiveGraph, merge_twins: bool) -> list[Peer]:
    """The dual in node times and the primal in flows. With `merge_twins`, parallel arcs are one weighted arc."""
    network = graph.network
    tail, head, weights = network.tail, network.head, (np.arange(network.arcs) < network.rounds).astype(float)
    if merge_twins:
        leaders = network.parallel_classes()
        kept = np.unique(leaders)
        tail, head, weights = tail[kept], head[kept], np.bincount(leaders, weights)[kept]
    incidence = Rows.differences(tail, head, network.nodes).matrix()
    rounds, free, c = incidence[weights > 0], incidence[weights == 0], weights[weights > 0]
    depth = network.before(np.ones(network.rounds))[-1]

    def dual() -> tuple[cp.Problem, Callable[[float], float]]:
        y = cp.Variable(network.nodes)
        constraints = [y[0] == 0, y[-1] == depth] + ([free @ y >= 0] if free.shape[0] else [])
        return cp.Problem(cp.Maximize(c @ cp.sqrt(rounds @ y)), constraints), lambda value: value / math.sqrt(depth)

    def primal() -> tuple[cp.Problem, Callable[[float], float]]:
        f, width = cp.Variable(len(c)), network.rounds / depth
        inflow = rounds.T @ f + (free.T @ cp.Variable(free.shape[0], nonneg=True) if free.shape[0] else 0)
        demand = np.append(np.zeros(network.nodes - 2), width)
        return cp.Problem(cp.Minimize(c**2 @ cp.inv_pos(f)), [inflow[1:] == demand]), lambda v: math.sqrt(v * width)

    return [dual, primal]


def _packing(objective: Any, constraints: Any, weights: Any, scale: float) -> Peer:
    def peer() -> tuple[cp.Problem, Callable[[float], float]]:
        z = cp.Variable(objective.shape[1])
        problem = cp.Problem(cp.Maximize(weights @ cp.sqrt(objective @ z)), [constraints @ z <= scale])
        return problem, lambda value: value / math.sqrt(scale)

    return peer


def window_peers(graph: WindowGraph) -> list[Peer]:
    """Bounded recall, where LB = UB: in prefix sums, and with the banded matrix itself if that is narrow."""
    t, first = np.arange(len(graph)), np.arange(len(graph) - graph.span + 1)
    own = Rows.differences(t - 1, t, len(t)).matrix()
    runs = Rows.differences(first - 1, first + graph.span - 1, len(t)).matrix()
    peers = [_packing(own, runs, np.ones(len(t)), graph.span)]
    if graph.span <= 32:
        peers.append(_packing(sparse.eye_array(len(t)), graph.runs(first).matrix(len(t)), np.ones(len(t)), graph.span))
    return peers


def arrival_lower_peers(graph: ArrivalGraph) -> list[Peer]:
    """LB in prefix sums taken in arrival order: with the unseen rounds' constraints, which alone can bind."""
    rounds = len(graph)
    order = np.argsort(graph.ends, kind="stable")
    own = Rows.differences(np.arange(rounds) - 1, np.arange(rounds), rounds).matrix()
    arrived = np.searchsorted(graph.ends[order], graph.starts[order], "right")
    loads = own + Rows.differences(np.full(rounds, -2), arrived - 1, rounds).matrix()
    return [_packing(own, loads[graph.unseen[order]], np.ones(rounds), scale) for scale in (rounds, math.sqrt(rounds))]
