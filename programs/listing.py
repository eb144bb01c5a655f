"""From a cover in any form to a short list of orders of nearly the same value."""

import math
from collections.abc import Iterator
from functools import singledispatch
from itertools import chain, takewhile

import numpy as np

from fgraph._errors import Option, OptionError
from fgraph.graphs.base import Graph
from fgraph.graphs.transitive import TransitiveGraph
from fgraph.graphs.window import WindowGraph
from fgraph.programs.certificate import Tables, fractions, numerators
from fgraph.programs.covers import Cover, FlowCover, OrderCover, WindowCover, cover_value, shares_of
from fgraph.programs.exact import Counts
from fgraph.programs.structures.composite import NestedCover
from fgraph.programs.structures.reduction import arranged
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.networks.flows import decompose, rounded_flow
from fgraph.solvers.ragged import Lists, sums_by

MAX_ENTRIES = 100_000_000
REPAIR_COST = 1.7  # rounding that conserves a flow typically costs this many times what the nearest rounding does


def listed_covers(cover: Cover, graph: Graph, weights: Floats, value: float, tol: float) -> Iterator[OrderCover]:
    """Ever longer lists, which tend to come within the factor 1 + tol of `value`.

    A round whose weight is too small to matter gets an order of its own if no other holds it.
    """
    if not weights.any():
        weights, value, tol = np.ones(len(graph)), cover_value(cover.coverage(graph)), 1.0
    needed = weights > 0.1 * tol * value / len(graph)
    for listed in _candidates(cover, graph, weights, needed, value, tol):
        if needed.all() or not len(
            alone := np.flatnonzero(~needed & (listed.orders.totals(listed.shares, len(graph)) == 0))
        ):
            yield listed
        else:
            orders = Lists.joined([listed.orders, Lists.singles(alone)])
            shares = np.maximum(weights[alone] / value, 1e-3 * tol / len(graph))
            yield OrderCover(orders, shares_of(np.append(listed.shares, shares)))


def quoted_orders(cover: Cover, graph: Graph, weights: Floats, largest: int) -> tuple[Counts, Tables]:
    """A cover by orders with small whole multiplicities, and its table for a `Certificate`."""
    listed, names = shortest_list(cover, graph, weights, 1 / max(largest, 10) ** 2)[0], graph.node_names
    copies = np.maximum(numerators(listed.shares, largest), 1)
    rounds = [[names[t] for t in order.tolist()] for order in listed.orders]
    tables: Tables = {"Orders": {"share": fractions(copies, copies.sum()), "rounds": rounds}}
    return Counts.of(listed.orders.totals(copies, len(graph)), copies), tables


@singledispatch
def _candidates(
    cover: Cover, graph: Graph, weights: Floats, needed: Bools, value: float, tol: float
) -> Iterator[OrderCover]:
    assert isinstance(cover, OrderCover)
    for kept in _heaviest(cover.shares, 1, len(graph)):
        yield OrderCover(cover.orders.take(kept), shares_of(cover.shares[kept]))


@_candidates.register
def _runs(
    cover: WindowCover, graph: WindowGraph, weights: Floats, needed: Bools, value: float, tol: float
) -> Iterator[OrderCover]:
    """An optimum rests on few runs. A loose solution is smeared over all, and is sampled at ever more even steps."""
    fewest, begun = len(graph) // graph.span, np.cumsum(np.append(0, cover.shares))
    few = takewhile(lambda kept: len(kept) <= 4 * fewest, _heaviest(cover.shares, fewest, len(graph)))
    sampled = (np.diff(np.rint(begun * (fewest + 1) * 2**power)) for power in range(2, 40))
    for shares in chain(
        (cover.shares * np.bincount(kept, minlength=len(cover.shares)) for kept in few), sampled, [cover.shares]
    ):
        kept = np.flatnonzero(shares)
        _check_entries(len(kept) * graph.span)
        yield OrderCover(graph.runs(kept), shares_of(shares[kept]))


@_candidates.register
def _paths(
    cover: FlowCover, graph: TransitiveGraph, weights: Floats, needed: Bools, value: float, tol: float
) -> Iterator[OrderCover]:
    """The flow, rounded to ever more units and split into paths."""
    network, coverage = graph.network, cover.flow[: len(graph)]
    # From 1 / min f units on, every round can keep one.
    least = math.ceil((1 - 1e-3) / coverage[needed].min())
    units = least * math.ceil(0.03 / math.sqrt(tol))
    while units < 2**56:
        # There is at most a path per unit, and per cycle of the network; a path holds about sum f rounds.
        _check_entries(min(units, network.arcs - network.nodes + 2) * coverage.sum() / 4)
        if (likely := REPAIR_COST * _rounding_cost(coverage[needed], weights[needed], units) / value**2) > tol:
            grown = 0.8 * min(math.sqrt(likely / tol), 1000) * units
            units = max(least * math.floor(grown / least), units + least)
            continue
        flow = rounded_flow(network, cover.flow, units, needed)
        excess = math.inf if flow is None else cover_value(flow[: len(graph)] / units, weights * needed) / value - 1
        if flow is not None and excess <= tol:
            if (paths := decompose(network, flow, MAX_ENTRIES)) is None:
                raise _too_many_entries()
            yield _merged(*paths)
        # Rounding costs about 1 / units^2.
        growth = 2.0 if flow is None else min(max(1.1 * math.sqrt(max(excess, 0) / tol), 1.2), 1000)
        units = least * math.ceil(units * growth / least)


def _rounding_cost(coverage: Floats, weights: Floats, units: int) -> float:
    """Half the rise of sum c^2 / f under the nearest rounding, without the linear term, which a flow cancels."""
    rounded = np.maximum(np.rint(coverage * units), 1) / units
    return float(np.sum((weights * (rounded / coverage - 1)) ** 2 / rounded)) / 2


@_candidates.register
def _products(
    cover: NestedCover, graph: Graph, weights: Floats, needed: Bools, value: float, tol: float
) -> Iterator[OrderCover]:
    """Lists for the parts and for the outer graph, which share the room that the cover itself leaves."""
    modules, part = cover.modules, cover.modules.places[0]
    room = max((1 + tol) * value / cover_value(cover.coverage(graph), weights) - 1, tol / 10)
    values, inner = modules.rounds.sums(weights), [OrderCover(Lists.of([[0]]), np.ones(1))]
    which = np.zeros(len(modules.outer), np.int32)
    for shape, rounds, of_part in cover.parts(graph):
        listed, values[part[rounds[:, 0]]] = shortest_list(of_part, shape, weights[rounds[0]], 0.45 * room)
        which[part[rounds[:, 0]]] = len(inner)
        inner.append(listed)
    outer = shortest_list(cover.outer, modules.outer, values, 0.45 * room)[0]
    orders, shares = _coupled(outer, inner, which, modules.rounds)
    yield OrderCover(arranged(graph, orders), shares)


def shortest_list(cover: Cover, graph: Graph, weights: Floats, tol: float) -> tuple[OrderCover, float]:
    """The first list within the factor 1 + tol of the cover itself, and its value."""
    own = cover_value(cover.coverage(graph), weights)
    for listed in listed_covers(cover, graph, weights, own, tol):
        coverage = listed.orders.totals(listed.shares, len(graph))
        if (value := cover_value(coverage, weights)) <= (1 + tol) * own and coverage.all():
            break
    return listed, value


def _coupled(outer: OrderCover, inner: list[OrderCover], which: Ints, rounds: Lists) -> tuple[Lists, Floats]:
    """Lay the outer orders along [0, 1]. Part i works through inner[which[i]] along those that hold it, and every
    change of order, outer or inner, starts a new order of the whole. So their numbers add, and do not multiply."""
    holding = Lists.grouping(outer.orders.members, len(which))
    starts = np.append(0, np.cumsum(outer.shares))
    owners = outer.orders.owners
    # For each part: the points of [0, 1] at which it moves on to its next order.
    moves: dict[int, Floats] = {}
    for part in np.flatnonzero(np.array([len(each.orders) > 1 for each in inner])[which]).tolist():
        orders = owners[holding[part]]
        held = np.append(0, np.cumsum(outer.shares[orders]))
        wanted = np.cumsum(inner[which[part]].shares)[:-1] * held[-1]
        inside = np.minimum(np.searchsorted(held, wanted, "right"), len(orders)) - 1
        moves[part] = starts[orders[inside]] + wanted - held[inside]
    cuts = np.unique(np.concatenate([starts, *moves.values()]))
    cuts = cuts[np.diff(cuts, prepend=-1) > 1e-15]
    middles = (cuts[:-1] + cuts[1:]) / 2
    chosen = np.minimum(np.searchsorted(starts, middles, "right"), len(outer.shares)) - 1
    _check_entries(outer.orders.sizes[chosen].sum())
    visits = outer.orders.take(chosen)
    by_part, when = Lists.grouping(visits.members, len(which)), middles[visits.owners]
    number = np.cumsum([0] + [len(each.orders) for each in inner])[which[visits.members]]
    for part, points in moves.items():
        number[by_part[part]] += np.searchsorted(points, when[by_part[part]])
    every = Lists.joined([each.orders for each in inner])
    _check_entries(every.sizes[number].sum())
    local = every.take(number)
    members = rounds.members[local.members + np.repeat(rounds.offsets[visits.members], local.sizes)]
    return Lists(members, local.offsets[visits.offsets]), shares_of(np.diff(cuts))


def _heaviest(shares: Floats, count: int, rounds: int) -> Iterator[Ints]:
    """The positions of the `count` largest shares, then of ever more, and at last of all that are positive."""
    ranking = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    while count < len(ranking):
        yield np.sort(ranking[:count])
        count = rounds if count < rounds < 1.25 * count else math.ceil(1.25 * count)  # a basis may have that many
    yield np.sort(ranking)


def _merged(paths: Lists, units: Ints) -> OrderCover:
    first: dict[bytes, int] = {}
    leader = np.array([first.setdefault(path.tobytes(), number) for number, path in enumerate(paths)])
    totals = sums_by(leader, units.astype(float), len(paths)) * (paths.sizes > 0)
    kept = np.flatnonzero(totals)
    return OrderCover(paths if len(kept) == len(paths) else paths.take(kept), shares_of(totals[kept]))


def _check_entries(entries: float) -> None:
    if entries > MAX_ENTRIES:
        raise _too_many_entries()


def _too_many_entries() -> OptionError:
    return OptionError(
        f"this basis would hold more than the limit of {MAX_ENTRIES:,} entries; raise ",
        Option("tol"),
        " or, on a transitive graph, use FlowHedge, which needs no basis",
    )
