"""Running the combiner under a feedback graph: along its timeline, or along each order of a basis."""

from typing import NamedTuple

import numpy as np

from fgraph.forecasts import guard
from fgraph.forecasts.losses import Loss
from fgraph.forecasts.step import FORECAST, OVERRULED, Ledger, Memory, advance
from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.learners.order import OrderHedge
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.progress import counted_off


class Routed(NamedTuple):
    """Each round's forecast and weights, whether the guard overruled the method there, and the bound on regret."""

    predictions: Floats
    weights: Floats
    overruled: Bools
    guarantee: float


def route(graph: Graph, ledger: Ledger, method: str, loss: Loss) -> Routed:
    if not isinstance(graph, ArrivalGraph):
        return _along_orders(graph, ledger, method, loss)
    guarantee = run_afresh(ledger, timeline(graph, graph.playing_order), method, loss)
    return Routed(ledger.notes[:, FORECAST].copy(), ledger.weights, ledger.notes[:, OVERRULED] > 0, guarantee)


def timeline(graph: ArrivalGraph, order: Ints) -> Ints:
    """Every forecast and arrival in time order; those of one moment follow `order`. Unseen outcomes come last."""
    rounds = order.astype(np.int64)
    nodes = np.concatenate([graph.ends[rounds], graph.starts[rounds]])
    return np.concatenate([~rounds, rounds])[np.argsort(nodes, kind="stable")]


def run_afresh(ledger: Ledger, events: Ints, method: str, loss: Loss) -> float:
    """Run a new combiner through the events, and return its guarantee."""
    memory = Memory.empty(method, ledger.forecasts.shape[1])
    advance(memory, ledger, events, method, loss)
    return guard.guarantee(memory.guard)


def _along_orders(graph: Graph, ledger: Ledger, method: str, loss: Loss) -> Routed:
    """A round sees all earlier rounds of its orders, so a combiner on one order depends on nothing hidden."""
    basis = OrderHedge().prepare(graph).basis
    assert basis is not None
    weights, overruled, guarantee = np.zeros(ledger.weights.shape), np.zeros(len(graph), bool), 0.0
    for order, stakes in zip(counted_off("combining", basis.orders), basis.weights, strict=True):
        ledger.stakes[order] = stakes
        guarantee += run_afresh(ledger, np.column_stack([order, ~order]).ravel().astype(np.int64), method, loss)
        weights[order] += stakes[:, None] * ledger.weights[order]
        overruled[order] |= ledger.notes[order, OVERRULED] > 0
    low, high = np.fmin.reduce(ledger.forecasts, axis=1), np.fmax.reduce(ledger.forecasts, axis=1)
    return Routed(np.clip(np.nansum(weights * ledger.forecasts, axis=1), low, high), weights, overruled, guarantee)
