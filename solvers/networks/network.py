"""Acyclic networks whose source-sink paths are the orders of a transitive graph, and their dynamic programs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fgraph.solvers.kernel import Bools, Floats, Ints, lean_kernel
from fgraph.solvers.ragged import Lists, index_array


@dataclass(frozen=True, eq=False)
class Network:
    """Arc t is round t for t < rounds; the other arcs are free. Round t sees s when head[s] reaches tail[t].

    Nodes are numbered topologically. Node 0 is the only source and the last node is the only sink.
    """

    tail: Ints
    head: Ints
    rounds: int
    nodes: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "tail", index_array(self.tail, "tails", self.nodes))
        object.__setattr__(self, "head", index_array(self.head, "heads", self.nodes))
        if len(self.head) != self.arcs or not 0 < self.rounds <= self.arcs or self.nodes > self.arcs + 1:
            raise ValueError("a network needs a tail and a head per arc, and an arc per round")
        if (self.tail >= self.head).any():
            raise ValueError("every arc must lead to a later node")
        if not (np.bincount(self.head, minlength=self.nodes)[1:].all() and self.leaving.sizes[:-1].all()):
            raise ValueError("every node must lie on a path from the source to the sink")

    @property
    def arcs(self) -> int:
        return len(self.tail)

    @cached_property
    def leaving(self) -> Lists:
        return Lists.grouping(self.tail, self.nodes)

    @cached_property
    def entering(self) -> Lists:
        return Lists.grouping(self.head, self.nodes)

    def before(self, lengths: Floats) -> Floats:
        """The longest path from the source to each node. Arcs beyond `lengths` have length 0."""
        longest = np.zeros(self.nodes)
        _relax(self.leaving.members, self.tail, self.head, np.array(lengths, float), longest)
        return longest

    def after(self, lengths: Floats) -> Floats:
        """The longest path from each node to the sink."""
        longest = np.zeros(self.nodes)
        _relax(self.leaving.members[::-1].copy(), self.head, self.tail, np.array(lengths, float), longest)
        return longest

    def heaviest_path(self, weights: Floats) -> Ints:
        """The rounds on a source-sink path of the greatest weight."""
        lengths = np.pad(weights, (0, self.arcs - self.rounds))
        remaining = self.after(lengths)
        tight = np.flatnonzero(remaining[self.head] + lengths == remaining[self.tail])[::-1]
        choice = np.zeros(self.nodes, np.int32)
        choice[self.tail[tight]] = tight
        path = np.empty(self.nodes, np.int32)
        path = path[: _follow(choice, self.head, path)]
        return path[path < self.rounds]

    def unit_flow(self, flow: Floats) -> Floats:
        """The exactly conservative unit flow that splits at every node in the ratios of `flow`."""
        ratios = np.maximum(flow, 1e-200)
        _spread(self.leaving.members, self.tail, self.head, ratios, np.zeros(self.nodes), np.zeros(self.nodes))
        return ratios

    def ancestors(self, rounds: Ints, limit: int) -> Lists | None:
        """What each of `rounds` sees, unsorted; None if that is more than `limit` entries in all."""
        entering, starts = self.entering, self.tail[rounds]
        members = np.empty(min(limit, len(rounds) * self.rounds), np.int32)
        offsets = np.zeros(len(rounds) + 1, np.int32)
        scratch = np.full((2, self.nodes), -1, np.int32)
        fits = _collect(entering.members, entering.offsets, self.tail, self.rounds, starts, scratch, members, offsets)
        return Lists(members[: offsets[-1]].copy(), offsets) if fits else None

    def reaches(self, origins: Ints, targets: Ints) -> Bools:
        answers = np.zeros(len(origins), bool)
        scratch = np.full((2, self.nodes), -1, np.int32)
        _reach(self.leaving.members, self.leaving.offsets, self.head, origins, targets, scratch, answers)
        return answers

    def parallel_classes(self) -> Ints:
        """For each arc, the lowest-numbered arc with the same two ends."""
        leaders = np.empty(self.arcs, np.int32)
        _first_parallel(self.leaving.members, self.tail, self.head, np.full(self.nodes, -1, np.int32), leaders)
        return leaders

    def substitute(self, parts: list["Network"]) -> "Network":
        """Replace round i by the network parts[i]. The new rounds are numbered part by part."""
        inner_nodes = np.array([part.nodes - 2 for part in parts])
        arc_counts = np.array([part.arcs for part in parts])
        owner = np.repeat(np.arange(self.rounds), arc_counts)
        first_inner = self.nodes + np.cumsum(inner_nodes) - inner_nodes
        # A part's inner nodes follow the node that it leaves, which keeps the numbering topological.
        anchors = np.concatenate([np.arange(self.nodes), np.repeat(self.tail[: self.rounds], inner_nodes)])
        number = np.argsort(np.argsort(anchors, kind="stable"))
        tail = np.concatenate([part.tail for part in parts])
        head = np.concatenate([part.head for part in parts])
        tail = np.where(tail == 0, self.tail[owner], first_inner[owner] + tail - 1)
        head = np.where(head == inner_nodes[owner] + 1, self.head[owner], first_inner[owner] + head - 1)
        is_free = np.concatenate([np.arange(part.arcs) >= part.rounds for part in parts])
        rounds_first = np.argsort(is_free, kind="stable")
        tail = np.concatenate([tail[rounds_first], self.tail[self.rounds :]])
        head = np.concatenate([head[rounds_first], self.head[self.rounds :]])
        return Network(number[tail], number[head], sum(part.rounds for part in parts), len(anchors))


@lean_kernel
def _relax(arcs: Ints, origin: Ints, target: Ints, lengths: Floats, longest: Floats) -> None:
    for arc in arcs:
        reached = longest[origin[arc]] + (lengths[arc] if arc < len(lengths) else 0.0)
        longest[target[arc]] = max(longest[target[arc]], reached)


@lean_kernel
def _follow(choice: Ints, head: Ints, path: Ints) -> int:
    node = length = 0
    while node < len(choice) - 1:
        path[length] = choice[node]
        node = head[choice[node]]
        length += 1
    return length


@lean_kernel
def _spread(arcs: Ints, tail: Ints, head: Ints, ratios: Floats, leaving: Floats, arriving: Floats) -> None:
    arriving[0] = 1.0
    for arc in range(len(arcs)):
        leaving[tail[arc]] += ratios[arc]
    for arc in arcs:
        ratios[arc] = ratios[arc] / leaving[tail[arc]] * arriving[tail[arc]]
        arriving[head[arc]] += ratios[arc]


@lean_kernel
def _collect(
    arcs: Ints,
    first: Ints,
    tail: Ints,
    rounds: int,
    starts: Ints,
    scratch: Ints,
    members: Ints,
    offsets: Ints,
) -> bool:
    visited, stack = scratch[0], scratch[1]
    count = 0
    for query in range(len(starts)):
        stack[0], depth = starts[query], 1
        while depth:
            depth -= 1
            node = stack[depth]
            for arc in arcs[first[node] : first[node + 1]]:
                if arc < rounds:
                    if count == len(members):
                        return False
                    members[count] = arc
                    count += 1
                if visited[tail[arc]] != query:
                    visited[tail[arc]], stack[depth] = query, tail[arc]
                    depth += 1
        offsets[query + 1] = count
    return True


@lean_kernel
def _reach(arcs: Ints, first: Ints, head: Ints, origins: Ints, targets: Ints, scratch: Ints, found: Bools) -> None:
    visited, queue = scratch[0], scratch[1]
    for query in range(len(origins)):
        queue[0], done, length = origins[query], 0, 1
        while done < length and queue[done] != targets[query]:
            node = queue[done]
            done += 1
            for arc in arcs[first[node] : first[node + 1]]:
                if head[arc] <= targets[query] and visited[head[arc]] != query:
                    visited[head[arc]], queue[length] = query, head[arc]
                    length += 1
        found[query] = done < length


@lean_kernel
def _first_parallel(arcs: Ints, tail: Ints, head: Ints, latest: Ints, leaders: Ints) -> None:
    for arc in arcs:
        rival = latest[head[arc]]
        if rival < 0 or tail[rival] != tail[arc]:
            latest[head[arc]] = arc
        leaders[arc] = latest[head[arc]]
