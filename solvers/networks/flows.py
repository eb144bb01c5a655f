"""Integer flows: covering by chains, rounding a unit flow, and splitting the result into paths."""

import numpy as np

from fgraph.solvers.kernel import Bools, Floats, Ints, lean_kernel
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists


def chain_cover_size(network: Network, rounds: Ints) -> int:
    """The fewest paths that hold all of `rounds` (Dilworth): those that a maximum flow gives no successor."""
    from ortools.graph.python import max_flow

    source, sink, solver = network.nodes, network.nodes + 1, max_flow.SimpleMaxFlow()
    excess = np.bincount(network.head[rounds], minlength=source) - np.bincount(network.tail[rounds], minlength=source)
    givers, takers = np.flatnonzero(excess > 0), np.flatnonzero(excess < 0)
    solver.add_arcs_with_capacity(
        np.concatenate([network.tail, np.full(len(givers), source), takers]).astype(np.int32),
        np.concatenate([network.head, givers, np.full(len(takers), sink)]).astype(np.int32),
        np.concatenate([np.full(network.arcs, len(rounds)), excess[givers], -excess[takers]]).astype(np.int64),
    )
    if (status := solver.solve(source, sink)) != solver.OPTIMAL:
        raise RuntimeError(f"OR-Tools' maximum flow ended with {status}")
    return int(excess[givers].sum()) - solver.optimal_flow()


def rounded_flow(network: Network, flow: Floats, units: int, needed: Bools) -> Ints | None:
    """An integer flow of `units` near `units * flow` that uses the `needed` rounds; None if one is left without.

    Node by node, the arcs share what too much or too little has come. A free arc takes more of that than a round,
    unless it is nearly empty, since it then lies on no heaviest path.
    """
    wanted, least = units * flow, np.pad(needed, (0, network.arcs - network.rounds))
    give, free = np.maximum(wanted, 1e-100), wanted[network.rounds :]
    give[network.rounds :] *= np.minimum(4, 12 * free + 1e-100)
    arriving, rounded = np.zeros(network.nodes, np.int64), np.empty(network.arcs, np.int64)
    arriving[0], leaving = units, network.leaving
    fits = _round(leaving.members, leaving.offsets, network.head, wanted, give, least, arriving, rounded)
    return rounded if fits else None


@lean_kernel
def _round(
    arcs: Ints, first: Ints, head: Ints, wanted: Floats, give: Floats, least: Bools, arriving: Ints, rounded: Ints
) -> bool:
    for node in range(len(first) - 2):
        spare, surplus, total = arriving[node], float(arriving[node]), 0.0
        for arc in arcs[first[node] : first[node + 1]]:
            spare, surplus, total = spare - least[arc], surplus - wanted[arc], total + give[arc]
        if spare < 0:
            return False
        for position in range(first[node], first[node + 1]):
            arc = arcs[position]
            extra = np.int64(wanted[arc] + surplus * give[arc] / max(total, give[arc]) + 0.5) - least[arc]
            extra = spare if position + 1 == first[node + 1] else min(max(extra, 0), spare)
            rounded[arc] = extra + least[arc]
            arriving[head[arc]] += rounded[arc]
            spare, surplus, total = spare - extra, surplus - (rounded[arc] - wanted[arc]), total - give[arc]
    return True


def decompose(network: Network, flow: Ints, limit: int) -> tuple[Lists, Ints] | None:
    """The rounds on each path of an integer flow, and each path's units; None above `limit` rounds in all.

    All paths advance together, as bundles in linked lists. The last arc out of a node takes what is left of the
    list at once, so a timeline's free arcs cost nothing, however many paths use them.
    """
    used = np.flatnonzero(flow[network.leaving.members])
    arcs = network.leaving.members[used]
    units = int(flow[network.tail == 0].sum())
    most = min(units, len(arcs))
    room = min(limit, int(np.minimum(flow[: network.rounds], most).sum(dtype=float)))
    bundles, steps = np.empty((4, most), np.int64), np.empty((2, room), np.int32)
    bundles[:, 0] = units, -1, -1, 0
    ends = np.full((2, network.nodes), -1, np.int32)
    count = _advance(arcs, network.tail, network.head, flow, network.rounds, ends, bundles, steps)
    if count < 0 or bundles[3, :count].sum() > limit:
        return None
    paths = Lists.sized(np.empty(bundles[3, :count].sum(), np.int32), bundles[3, :count])
    _trace(bundles[2, :count].copy(), steps, paths.offsets, paths.members)
    return paths, bundles[0, :count].copy()


@lean_kernel
def _advance(
    arcs: Ints, tail: Ints, head: Ints, flow: Ints, rounds: int, ends: Ints, bundles: Ints, steps: Ints
) -> int:
    """A bundle has its units, the next bundle at its node, its latest step and its length. A step has its
    round and the step before it. Returns the number of bundles, or -1 if the steps do not fit."""
    front, back = ends[0], ends[1]
    units, following, latest, length = bundles[0], bundles[1], bundles[2], bundles[3]
    front[0] = back[0] = 0
    count, taken = 1, 0
    for position in range(len(arcs)):
        arc = arcs[position]
        node, needed = tail[arc], flow[arc]
        first = last = front[node]
        if arc >= rounds and (position + 1 == len(arcs) or tail[arcs[position + 1]] != node):
            last, needed = back[node], 0
        while needed:
            last = front[node]
            if units[last] > needed:
                units[count], following[count] = units[last] - needed, following[last]
                latest[count], length[count] = latest[last], length[last]
                units[last], following[last] = needed, count
                if back[node] == last:
                    back[node] = count
                count += 1
            needed -= units[last]
            front[node] = following[last]
            if arc < rounds:
                if taken == steps.shape[1]:
                    return -1
                steps[0, taken], steps[1, taken], latest[last] = arc, latest[last], taken
                length[last] += 1
                taken += 1
        following[last] = -1
        if front[head[arc]] < 0:
            front[head[arc]] = first
        else:
            following[back[head[arc]]] = first
        back[head[arc]] = last
    return count


@lean_kernel
def _trace(latest: Ints, steps: Ints, offsets: Ints, members: Ints) -> None:
    """Paths are followed 64 at a time, so that their cache misses overlap."""
    for first in range(0, len(latest), 64):
        back, unfinished = 0, True
        while unfinished:
            back, unfinished = back + 1, False
            for path in range(first, min(first + 64, len(latest))):
                step = latest[path]
                if step >= 0:
                    members[offsets[path + 1] - back] = steps[0, step]
                    latest[path], unfinished = steps[1, step], True
