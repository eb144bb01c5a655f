"""What each node of a network sees, as a few runs of consecutive rounds in one depth-first numbering.

A DAG whose edges are local, or a tree, has a quadratic closure but only a few runs per node.
"""

from dataclasses import dataclass

import numpy as np

from fgraph.solvers.kernel import Ints, kernel
from fgraph.solvers.networks.dag import topological_order
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists


@dataclass(frozen=True)
class Spans:
    """Round t has the number position[t]. `ends[v]` lists start, stop, start, stop, ... of the runs that v sees."""

    position: Ints
    ends: Lists

    @staticmethod
    def of(network: Network, limit: int) -> "Spans | None":
        """None if there are more than `limit` runs."""
        position, entering = _numbering(network), network.entering
        offsets, scratch = np.zeros(network.nodes + 1, np.int32), np.empty((2, 2 * network.rounds + 4), np.int32)
        room = 16 * network.arcs
        while True:
            ends = np.empty(min(room, 2 * limit), np.int32)
            if _unite(entering.members, entering.offsets, network.tail, position, scratch, ends, offsets):
                return Spans(position, Lists(ends[: offsets[-1]], offsets))
            if room >= 2 * limit:
                return None
            room *= 8


def _numbering(network: Network) -> Ints:
    """Depth first from the sink, longest path first, so that most of what a node sees is numbered just before it."""
    nodes, rounds, arc = network.nodes, network.rounds, np.arange(network.arcs)
    ranked = np.argsort(-network.before(np.ones(rounds))[network.tail] - (arc < rounds), kind="stable")
    # The search's vertices are the nodes, sink first, and then the rounds.
    origin = np.where(arc < rounds, nodes + arc, nodes - 1 - network.tail)[ranked]
    by_head = Lists.grouping(nodes - 1 - network.head[ranked], nodes)
    members = np.concatenate([origin[by_head.members], nodes - 1 - network.tail[:rounds]])
    order, _ = topological_order(Lists.sized(members, np.append(by_head.sizes, np.ones(rounds, int))))
    return np.argsort(order[order >= nodes]).astype(np.int32)


@kernel
def _union(one: Ints, other: Ints, out: Ints) -> int:
    i = j = length = 0
    while i < len(one) or j < len(other):
        if j == len(other) or (i < len(one) and one[i] <= other[j]):
            start, stop = one[i], one[i + 1]
            i += 2
        else:
            start, stop = other[j], other[j + 1]
            j += 2
        if length and start <= out[length - 1]:
            out[length - 1] = max(out[length - 1], stop)
        else:
            out[length], out[length + 1] = start, stop
            length += 2
    return length


@kernel
def _unite(arcs: Ints, first: Ints, tail: Ints, position: Ints, scratch: Ints, ends: Ints, offsets: Ints) -> bool:
    current, spare, own = scratch[0], scratch[1], np.empty(2, np.int32)
    for node in range(len(first) - 2):  # no round starts at the sink
        length = 0
        for arc in arcs[first[node] : first[node + 1]]:
            length = _union(current[:length], ends[offsets[tail[arc]] : offsets[tail[arc] + 1]], spare)
            current, spare = spare, current
            if arc < len(position):
                own[0], own[1] = position[arc], position[arc] + 1
                length = _union(current[:length], own, spare)
                current, spare = spare, current
        if offsets[node] + length > len(ends):
            return False
        for i in range(length):
            ends[offsets[node] + i] = current[i]
        offsets[node + 1] = offsets[node + 2] = offsets[node] + length
    return True
