"""A basis from a solution of your own: a list of orders, a flow, or a cvxpy model that you have changed and solved."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph._checks import real_number
from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.programs.basis import Basis
from fgraph.programs.covers import Cover, FlowCover, OrderCover, shares_of
from fgraph.programs.listing import shortest_list
from fgraph.programs.model import Model
from fgraph.programs.recovery import cover_of_edges
from fgraph.programs.result import ones_or, round_weights, weights_of
from fgraph.programs.structures.order_search import solve_on
from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists, index_array

UNCOVERED = 1e-6  # of the greatest coverage: what a solver leaves where it means 0


def basis_from_orders(
    graph: Graph, orders: Iterable[ArrayLike], shares: ArrayLike | None = None, *, weights: ArrayLike | None = None
) -> Basis:
    """The basis of these orders, each a list of round numbers. Every round must be in one.

    `shares` says how much each order counts. By default they are the best for these orders.

    >>> import fgraph as fg
    >>> basis = basis_from_orders(fg.delayed(5, 1), [[0, 2, 4], [1, 3]])
    >>> round(basis.value, 4)  # sqrt(3) + sqrt(2)
    3.1463
    """
    given = round_weights(graph, weights)
    listed = Lists.of([index_array(order, "an order's rounds", len(graph)) for order in orders])
    if not graph.are_orders(listed):
        number = next(i for i in range(len(listed)) if not graph.are_orders(listed.take(np.array([i]))))
        raise ValueError(f"list {number} is not an order: each of its rounds must see all the earlier ones")
    amounts = np.ones(len(listed)) if shares is None else weights_of(shares, len(listed), "shares")
    kept = np.flatnonzero(amounts * listed.sizes)
    listed, amounts = listed.take(kept), amounts[kept]
    if not (held := listed.totals(amounts, len(graph))).all():
        raise ValueError(f"round {held.argmin()} is in no order with a share; add one, if only [{held.argmin()}]")
    if shares is None:
        with Progress("shares") as clock:
            cover = solve_on(listed, ones_or(given, graph), 1e-9, clock).above
        assert isinstance(cover, OrderCover)
        amounts = cover.shares
    return Basis(graph, OrderCover(listed, shares_of(amounts)), ranges=given)


def basis_from_flow(graph: Graph, flow: Any, tol: float = 1e-3, *, weights: ArrayLike | None = None) -> Basis:
    """The paths of a flow on a transitive graph, rounded so that their value is within the factor 1 + tol of its own.

    `flow` maps edges (s, t) to amounts, or is the nested dict that networkx's flow functions return. Orders begin
    where more leaves a round than enters it. It may also be the variable "flow" of `upper_model`, as an array.
    A round without flow gets an order of its own.

    >>> import fgraph as fg
    >>> basis = basis_from_flow(fg.delayed(5, 1), {(0, 2): 1, (2, 4): 1, (1, 3): 1})
    >>> [order.tolist() for order in basis.orders]
    [[0, 2, 4], [1, 3]]
    """
    given = round_weights(graph, weights)
    if not isinstance(graph, TransitiveGraph):
        raise ValueError("a flow's paths are orders only on a transitive graph; use basis_from_orders")
    if not isinstance(flow, Mapping):
        cover = FlowCover(graph.network.unit_flow(weights_of(flow, graph.network.arcs, "the flow")))
        return _completed(graph, graph, cover, given, tol)
    if any(isinstance(each, Mapping) for each in flow.values()):
        flow = {(s, t): amount for s, row in flow.items() for t, amount in row.items()}
    edges = np.array([[graph.index(s), graph.index(t)] for s, t in flow], np.int32).reshape(-1, 2)
    amounts = weights_of(list(flow.values()), len(edges), "the flow")
    if not graph.has_edges(*edges.T):
        s, t = next(edge for edge, pair in zip(flow, edges, strict=True) if not graph.has_edges(*pair[:, None]))
        raise ValueError(f"the flow uses the edge {s!r} -> {t!r}, but {t!r} does not see {s!r}")
    return _completed(graph, *cover_of_edges(graph, edges, amounts, np.zeros(len(graph))), given, tol)


def basis_from_model(graph: Graph, model: Model, tol: float = 1e-3, *, weights: ArrayLike | None = None) -> Basis:
    """The cover of a solved `upper_model`, `dual_model` or recovery model, changed in any way, as a basis.

    Its value, and so a learner's guarantee, is computed afresh for `weights`, and holds whatever was changed. A round
    that the solution leaves out gets an order of its own.

    >>> import fgraph as fg
    >>> graph = fg.batched(8, 4)
    >>> model = fg.programs.dual_model(graph)
    >>> _ = model.solve()
    >>> round(basis_from_model(graph, model).value ** 2, 3)
    32.0
    """
    given = round_weights(graph, weights)
    if not isinstance(model, Model) or model.cover is None:
        raise ValueError("the model must be an upper_model, a dual_model or a recovery model; see also adversary_from")
    if model.problem.status is None:
        raise ValueError("the model has not been solved since it last changed; call its solve() first")
    covered, cover = model.cover(model)
    if len(covered) != len(graph):
        raise ValueError("this model belongs to another graph")
    return _completed(graph, covered, cover, given, tol)


def _completed(graph: Graph, covered: Graph, cover: Cover, given: Floats | None, tol: float) -> Basis:
    """`cover` belongs to `covered`, whose orders must be those of `graph`."""
    weights, coverage = ones_or(given, graph), cover.coverage(covered)
    is_held = coverage > UNCOVERED * coverage.max()
    listed, value = shortest_list(cover, covered, weights * is_held, max(real_number(tol, "tol"), 1e-8))
    if not graph.are_orders(listed.orders):
        raise ValueError("this model belongs to another graph")
    alone = np.flatnonzero(~is_held & (weights > 0))
    orders = listed.orders.where(is_held[listed.orders.members] | (weights[listed.orders.members] == 0))
    kept = np.flatnonzero(orders.sizes)
    orders = Lists.joined([orders.take(kept), Lists.singles(alone)])
    shares = np.append(listed.shares[kept] * (value or 1), weights[alone])
    return Basis(graph, OrderCover(orders, shares_of(shares)), ranges=given)
