"""From a DAG to a small network with the same closure. A digraph is given as each node's list of parents."""

import numpy as np

from fgraph.solvers.kernel import Bools, Ints, lean_kernel
from fgraph.solvers.networks.network import Network
from fgraph.solvers.ragged import Lists, first_twins, inverse

REDUCTION_WORDS = 8  # an edge is tested for redundancy against the last 64 x 8 rounds, so memory stays linear


def topological_order(parents: Lists) -> tuple[Ints, Ints]:
    """An order with parents first, and a cycle. One of the two is empty. A valid numbering is kept."""
    order, stack = np.empty((2, len(parents)), np.int32)
    state = np.zeros(len(parents), np.int8)
    depth = _depth_first(parents.members, parents.offsets, parents.offsets.copy(), state, stack, order)
    if not depth:
        return order, stack[:0]
    path = stack[:depth]
    start = np.flatnonzero(np.isin(path, parents[path[-1]]))[-1]
    return order[:0], path[start:][::-1]


def ranked(parents: Lists, order: Ints) -> Lists:
    """The same DAG with node order[i] renamed i, and each list of parents increasing."""
    rank = inverse(order)
    parent, child = rank[parents.members], rank[parents.owners]
    by_parent = Lists.grouping(parent, len(order)).members
    by_child = Lists.grouping(child[by_parent], len(order))
    return Lists(parent[by_parent[by_child.members]], by_child.offsets)


def covering_edges(parents: Lists) -> Lists | None:
    """The Hasse diagram of a ranked DAG that is its own closure, or None if it is not transitive."""
    keep = np.zeros(len(parents.members), bool)
    marks = np.full((2, len(parents)), -1, np.int32)
    return parents.where(keep) if _cover(parents.members, parents.offsets, marks, keep) else None


def network_of(parents: Lists, order: Ints) -> Network:
    """The network of a ranked DAG's closure, in which the node of rank i is round order[i]."""
    rounds = len(parents)
    keep = np.zeros(len(parents.members), bool)
    _drop_shortcuts(parents.members, parents.offsets, np.zeros((rounds, REDUCTION_WORDS), np.int64), keep)
    parents = parents.where(keep)
    parent, child = parents.members, parents.owners

    # Rank i runs from slot 2i + 1 to slot 2i + 2. Rounds with equal parents share the first one's start, and
    # rounds with equal children the last one's end.
    sink = 2 * rounds + 1
    starts = 2 * first_twins(child, parent, rounds) + 1
    ends = 2 * (rounds - 1 - first_twins(rounds - 1 - parent, child, rounds)[::-1]) + 2
    starts[parents.sizes == 0] = 0
    ends[np.bincount(parent, minlength=rounds) == 0] = sink
    stands_for_twins = (starts[child] == 2 * child + 1) & (ends[parent] == 2 * parent + 2)
    tail, head = ends[parent[stands_for_twins]], starts[child[stands_for_twins]]

    # A free arc that is the only way out of its tail, or the only way into its head, is contracted.
    slot = np.arange(sink + 1)
    only_in = np.bincount(head, minlength=sink)[head] == 1
    only_out = (np.bincount(tail, minlength=sink)[tail] == 1) & ~only_in
    slot[head[only_in]], slot[tail[only_out]] = tail[only_in], head[only_out]
    free = ~(only_in | only_out)
    rank = inverse(order)
    tail, head = (
        slot[np.concatenate([starts[rank], tail[free]])],
        slot[np.concatenate([ends[rank], head[free]])],
    )
    used = np.zeros(sink + 1, bool)
    used[tail] = used[head] = True
    number = np.cumsum(used) - 1
    return Network(number[tail], number[head], rounds, int(number[-1]) + 1)


@lean_kernel
def _depth_first(parents: Ints, first: Ints, cursor: Ints, state: Ints, stack: Ints, order: Ints) -> int:
    """Fill `order` and return 0, or stop at a cycle and return the depth of `stack`."""
    placed = 0
    for root in range(len(order)):
        if state[root]:
            continue
        stack[0], state[root], depth = root, 1, 1
        while depth:
            node = stack[depth - 1]
            if cursor[node] == first[node + 1]:
                order[placed], state[node] = node, 2
                placed += 1
                depth -= 1
                continue
            parent = parents[cursor[node]]
            cursor[node] += 1
            if state[parent] == 1:
                return depth
            if state[parent] == 0:
                stack[depth], state[parent] = parent, 1
                depth += 1
    return 0


@lean_kernel
def _cover(parents: Ints, first: Ints, marks: Ints, keep: Bools) -> bool:
    is_parent, implied = marks[0], marks[1]
    for node in range(len(first) - 1):
        for edge in range(first[node], first[node + 1]):
            is_parent[parents[edge]] = node
        for edge in range(first[node + 1] - 1, first[node] - 1, -1):
            parent = parents[edge]
            if implied[parent] != node:
                keep[edge] = True
                for grandparent in parents[first[parent] : first[parent + 1]]:
                    if is_parent[grandparent] != node:
                        return False
                    implied[grandparent] = node
    return True


@lean_kernel
def _drop_shortcuts(parents: Ints, first: Ints, recent: Ints, keep: Bools) -> None:
    """Bit b of recent[v, w] says that node 64 (v // 64 - w) + b is an ancestor of v."""
    words = recent.shape[1]
    for node in range(len(first) - 1):
        for edge in range(first[node + 1] - 1, first[node] - 1, -1):
            parent = parents[edge]
            lag, bit = node // 64 - parent // 64, 1 << (parent % 64)
            keep[edge] = lag >= words or not recent[node, lag] & bit
            if keep[edge] and lag < words:
                recent[node, lag] |= bit
                for word in range(lag, words):
                    recent[node, word] |= recent[parent, word - lag]
