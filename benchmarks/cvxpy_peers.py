"""The peers of the solver: compact cvxpy models, solved by Clarabel at its default, looser, tolerances.

Each peer is handed its matrices for free, is scaled well, and is asked for no certificate.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from harness import timed
from scipy import sparse

from fgraph.graphs.transitive import ArrivalGraph, TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.solvers.interior.rows import Rows

Peer = Callable[[], tuple[cp.Problem, Callable[[float], float]]]  # a problem, and the map from its value to ours


def fastest(peers: list[Peer], truth: float) -> tuple[float, bool]:
    """The least time over models and Clarabel's two factorisations, and whether that answer had four digits right.
    A wrong answer counts only if no model gives a right one."""
    results: list[tuple[bool, float]] = []
    for peer in peers:
        for method in ("qdldl", "faer"):
            limit = min((seconds for wrong, seconds in results if not wrong), default=300.0)
            seconds, value = timed(lambda: _solve(peer, method, limit), budget=0.5)  # noqa: B023
            results.append((not abs(value / truth - 1) < 1e-4, seconds))
    wrong, seconds = min(results)
    return seconds, not wrong


def _solve(peer: Peer, method: str, time_limit: float) -> float:
    problem, convert = peer()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            problem.solve(solver="CLARABEL", direct_solve_method=method, time_limit=time_limit)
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


def arrival_lower_peers(graph: ArrivalGraph) -> Iterator[list[Peer]]:
    """LB in prefix sums taken in arrival order: first with every constraint, then with the unseen rounds' only."""
    rounds = len(graph)
    order = np.argsort(graph.ends, kind="stable")
    own = Rows.differences(np.arange(rounds) - 1, np.arange(rounds), rounds).matrix()
    arrived = np.searchsorted(graph.ends[order], graph.starts[order], "right")
    loads = own + Rows.differences(np.full(rounds, -2), arrived - 1, rounds).matrix()
    for constraints in loads, loads[graph.unseen[order]]:
        yield [_packing(own, constraints, np.ones(rounds), scale) for scale in (rounds, math.sqrt(rounds))]
