"""What every feedback graph can answer, however it is stored."""

import copy
import zlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from fgraph._checks import whole_number
from fgraph._libraries import nx
from fgraph.graphs.rows import increasing, sees_all_earlier, within
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.networks.dag import topological_order
from fgraph.solvers.ragged import Lists, index_array

MAX_ROUNDS = 10_000_000
MAX_EDGES = 50_000_000
MAX_NETWORKX_EDGES = 5_000_000
BLOCK_EDGES = 2_000_000

Labels = Any  # None, a range, a tuple of nodes, or the pandas index of an event log


@dataclass(frozen=True, eq=False, repr=False)
class Graph(ABC):
    """A temporal feedback graph on the rounds 0..T-1: round t may use the losses of `visible(t)`.

    `labels[t]` is the user's name for round t, for a graph that came with names, and `index` is its inverse.
    Two graphs are equal when they have the same edges and labels, however they are stored.

    A stored form must give `__len__`, `visible_lists` and `structure`. The other methods then list its edges, unless
    it overrides them. The sums take a vector or a matrix with a row per round.
    """

    labels: Labels = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.labels is not None and len(self.labels) != len(self):
            raise ValueError(f"{len(self.labels)} labels were given for {len(self)} rounds")

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def visible_lists(self, rounds: Ints) -> Lists:
        """What each of `rounds` sees, in any order."""

    @abstractmethod
    def structure(self) -> tuple[Any, ...]:
        """The whole numbers, and arrays of them, that define the graph."""

    @property
    def form(self) -> int:
        """A number for the class, which tells nested graphs apart in a `structure`."""
        return zlib.crc32(type(self).__name__.encode())

    @property
    def kind(self) -> str:
        """The structure that the solvers use: "arrival", "transitive", "window" or "general"."""
        return "general"

    @cached_property
    def playing_order(self) -> Ints | None:
        """The rounds, each after all that it sees; None if the graph has a cycle."""
        return self._sorted_topologically()

    @property
    def sequence(self) -> Ints:
        """`playing_order`, or the rounds by number where there is none."""
        return np.arange(len(self)) if (order := self.playing_order) is None else order

    def _sorted_topologically(self, near: int = 0) -> Ints | None:
        if self.edge_count > MAX_EDGES:  # too many to list, but a short cycle settles the matter
            rounds = np.arange(max(near - 2, 0), min(near + 3, len(self)))
            if len(topological_order(within(self.visible_lists(rounds), rounds, len(self)))[1]):
                return None
        order, cycle = topological_order(self.edge_lists())
        return None if len(cycle) else order

    def stretches(self) -> tuple[Ints, Ints, Ints] | None:
        """(turn, first, last) such that t sees s when first[s] <= turn[t] <= last[s], if the form has them."""
        return None

    def band(self) -> tuple[Ints, Ints, Ints] | None:
        """The `stretches` of a graph that has the same edges, whatever their directions."""
        return self.stretches()

    def edge_lists(self) -> Lists:
        """What every round sees, in increasing order."""
        return increasing(self.visible_lists(np.arange(len(self))))

    def edge_blocks(self) -> Iterator[tuple[Ints, Lists]]:
        """Consecutive rounds with what they see, a few million edges at a time, so that there may be any number."""
        blocks = np.cumsum(self.visible_counts, dtype=np.int64) // BLOCK_EDGES
        for rounds in np.split(np.arange(len(self)), np.flatnonzero(np.diff(blocks)) + 1):
            yield rounds, self.visible_lists(rounds)

    def are_orders(self, orders: Lists) -> bool:
        """Whether, in each list, every round sees all earlier ones."""
        rounds = np.flatnonzero(np.bincount(orders.members))
        if not len(rounds):
            return True
        sees = increasing(within(self.visible_lists(rounds), rounds, len(self)))
        return sees_all_earlier(sees, within(orders, rounds, len(self)))

    def are_independent(self, rounds: Ints, sets: Ints) -> bool:
        """Whether no edge joins two rounds of one set, where rounds[i] is in the set with the number sets[i]."""
        if (band := self.band()) is not None:
            turn, first, last = (sets.astype(np.int64) * (len(self) + 2) + each[rounds] for each in band)
            turn.sort()
            return bool((np.searchsorted(turn, last, "right") <= np.searchsorted(turn, first)).all())
        member = scipy.sparse.csr_array((np.ones(len(rounds)), (rounds, sets)), (len(self), sets.max(initial=0) + 1))
        blocks = self.edge_blocks()
        return not any((sees.matrix(len(self)) @ member).multiply(member[viewers]).nnz for viewers, sees in blocks)

    def has_edges(self, seen: Ints, viewers: Ints) -> bool:
        """Whether viewers[i] sees seen[i] for every i."""
        return self.are_orders(Lists.sized(np.column_stack([seen, viewers]).ravel(), np.full(len(seen), 2)))

    @cached_property
    def visible_counts(self) -> Ints:
        """How many rounds each round sees."""
        if type(self).visible_sum is Graph.visible_sum:
            return self.edge_lists().sizes
        return self.visible_sum(np.ones(len(self))).astype(np.int32)

    @property
    def edge_count(self) -> int:
        return int(self.visible_counts.sum())

    @property
    def is_transitive(self) -> bool:
        """Whether the graph is a partial order: acyclic, and a round sees all that its visible rounds saw."""
        return self.kind in ("arrival", "transitive")

    @property
    def is_acyclic(self) -> bool:
        return self.playing_order is not None

    @property
    def unseen(self) -> Bools:
        """Which rounds no round sees."""
        return self.viewer_sum(np.ones(len(self))) == 0

    def visible(self, t: int) -> Ints:
        """The rounds whose losses round t may use, in increasing order."""
        return np.sort(self.visible_lists(np.array([self.check_round(t)])).members).astype(np.int64)

    def matrix(self, rounds: Ints | None = None) -> "scipy.sparse.csr_array":
        """The sparse matrix with a 1 at [t, s] when t sees s, or only its rows `rounds`."""
        matrix = self.visible_lists(np.arange(len(self)) if rounds is None else rounds).matrix(len(self))
        matrix.sort_indices()
        return matrix

    def visible_sum(self, values: Floats) -> Floats:
        """Row t is the sum of `values` over the rounds that t sees."""
        return self.matrix() @ values

    def visible_max(self, values: Floats) -> Floats:
        """Entry t is the greatest of `values` over the rounds that t sees, or -inf if it sees none."""
        return greatest_in(self.edge_lists(), values)

    def viewer_sum(self, values: Floats) -> Floats:
        """Row s is the sum of `values` over the rounds that see s."""
        viewers = np.flatnonzero(values.reshape(len(self), -1).any(axis=1))
        return self.matrix(viewers).T @ values[viewers]

    def induced(self, rounds: ArrayLike) -> "Graph":
        """The graph on some of the rounds, given by number or as a boolean mask. Its round i is rounds[i].

        >>> from fgraph import delayed
        >>> delayed(9, 2).induced([0, 1, 4]).visible(2)
        array([0, 1])
        """
        chosen = np.asarray(rounds)
        if chosen.dtype == bool and chosen.shape == (len(self),):
            chosen = np.flatnonzero(chosen)
        chosen = index_array(chosen, "rounds", len(self))
        check_rounds(len(chosen))
        if (np.diff(chosen) > 0).all():
            if len(chosen) == len(self):
                return self
        elif not np.diff(np.sort(chosen)).all():
            raise ValueError("the rounds of a subgraph must be distinct")
        labels = None
        if self.is_named:
            is_index = hasattr(self.labels, "take")
            labels = self.labels.take(chosen) if is_index else tuple(map(self.labels.__getitem__, chosen.tolist()))
        return self._induced(chosen).labelled(labels)

    def _induced(self, rounds: Ints) -> "Graph":
        from fgraph.graphs.recognition import subgraph  # which is built on every form

        return subgraph(self, rounds)

    def labelled(self, labels: Labels) -> Self:
        """The same stored graph under other labels, or none."""
        if labels is self.labels:
            return self
        graph = copy.copy(self)
        vars(graph).pop("_numbers", None)
        object.__setattr__(graph, "labels", labels)
        Graph.__post_init__(graph)
        return graph

    def check_round(self, t: Any) -> int:
        if self.labels is not None and isinstance(t, str | tuple):
            raise TypeError(f"a round is given by its number; graph.index({t!r}) finds it from a label")
        number = whole_number(t, "the round")
        if number >= len(self):
            raise ValueError(f"there is no round {number}: the rounds are 0..{len(self) - 1}")
        return number

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {label: t for t, label in enumerate(range(len(self)) if self.labels is None else self.labels)}

    @property
    def is_named(self) -> bool:
        """Whether the rounds have labels other than their own numbers."""
        return self.labels is not None and not isinstance(self.labels, range)

    @property
    def node_names(self) -> Sequence[Hashable]:
        """The labels if they are distinct, and otherwise the rounds' numbers."""
        return list(self._numbers) if self.is_named and len(self._numbers) == len(self) else range(len(self))

    def index(self, label: Hashable) -> int:
        """The number of the round with this label."""
        if label not in self._numbers:
            raise ValueError(f"the graph has no round labelled {label!r}")
        if len(self._numbers) < len(self) and list(self.labels).count(label) > 1:
            raise ValueError(f"several rounds are labelled {label!r}")
        return self._numbers[label]

    def to_networkx(self) -> "nx.DiGraph":
        """Every edge, with s -> t when t sees s, on the graph's labels if it has distinct ones."""
        lists = self.visible_lists(np.arange(len(self)))
        check_edge_count(len(lists.members), MAX_NETWORKX_EDGES)
        name = self.node_names.__getitem__
        digraph = nx.DiGraph()
        digraph.add_nodes_from(map(name, range(len(self))))
        digraph.add_edges_from(zip(map(name, lists.members.tolist()), map(name, lists.owners.tolist()), strict=True))
        return digraph

    def stored_like(self, other: "Graph") -> bool:
        """Whether the two graphs are stored identically, so that a certificate for one fits the other."""
        if self is other or type(self) is not type(other):
            return self is other
        ours, theirs = self.structure(), other.structure()
        return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))

    def same_edges(self, other: "Graph") -> bool:
        """Whether each round sees the same rounds in both graphs, whatever their labels and forms.

        Graphs that are stored differently are compared by Freivalds' test, which lists no edge: three sums of
        pseudo-random 29-bit integers, exact in floats. Different graphs pass it with a chance of 2^-87.
        """
        if self.stored_like(other):
            return True
        if len(self) != len(other) or not np.array_equal(self.visible_counts, other.visible_counts):
            return False
        rng = np.random.default_rng(len(self))
        probes = (rng.integers(0, 2**29, len(self)).astype(float) for _ in range(3))
        return all(np.array_equal(self.visible_sum(probe), other.visible_sum(probe)) for probe in probes)

    def same_labels(self, other: "Graph") -> bool:
        if not (self.is_named or other.is_named) or self.labels is other.labels:
            return True
        if hasattr(self.labels, "equals") and hasattr(other.labels, "equals"):
            return bool(self.labels.equals(other.labels))
        ours, theirs = (list(graph.labels if graph.is_named else range(len(graph))) for graph in (self, other))
        return ours == theirs

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Graph):
            return NotImplemented
        return self is other or (hash(self) == hash(other) and self.same_labels(other) and self.same_edges(other))

    def __hash__(self) -> int:
        return self._digest

    @cached_property
    def _digest(self) -> int:
        """From what three rounds see, which every form can list quickly."""
        sample = increasing(self.visible_lists(np.arange(3) * (len(self) - 1) // 2))
        return zlib.crc32(sample.members.astype("<i4").data, len(self))

    def __repr__(self) -> str:
        return f"<{self.kind} feedback graph, {len(self):,} round{'s' * (len(self) != 1)}>"


class NestedGraph(Graph):
    """A form that answers all three sums in one way, from the same sum on the graphs inside it."""

    @abstractmethod
    def _combined(self, query: str, join: np.ufunc, nothing: float, values: Floats) -> Floats:
        """`query` names the method to call, `join` merges two answers, and `nothing` is the answer for no rounds."""

    def visible_sum(self, values: Floats) -> Floats:
        return self._combined("visible_sum", np.add, 0.0, values)

    def visible_max(self, values: Floats) -> Floats:
        return self._combined("visible_max", np.maximum, -np.inf, values)

    def viewer_sum(self, values: Floats) -> Floats:
        return self._combined("viewer_sum", np.add, 0.0, values)


def as_columns(values: Floats, rounds: int) -> Floats:
    """A vector or matrix with a row per round, as the matrix that kernels take."""
    if len(values) != rounds:
        raise ValueError(f"{len(values):,} values were given for {rounds:,} rounds")
    return np.require(values, float, ["C", "W"]).reshape(rounds, -1)


def greatest_in(lists: Lists, values: Floats) -> Floats:
    """For each list, the greatest of its members' rows of `values`, or -inf."""
    greatest, filled = np.full((len(lists), *values.shape[1:]), -np.inf), lists.sizes > 0
    greatest[filled] = np.maximum.reduceat(values[lists.members], lists.offsets[:-1][filled])
    return greatest


def check_graph(graph: object) -> Graph:
    if not isinstance(graph, Graph):
        hint = "; convert it with from_networkx or transitive" if hasattr(graph, "adj") else ""
        raise TypeError(f"expected a feedback graph such as delayed(100, 5), not {type(graph).__name__}{hint}")
    return graph


def check_rounds(rounds: object) -> int:
    return whole_number(rounds, "the number of rounds", 1, MAX_ROUNDS)


def check_edge_count(edges: float, limit: int = MAX_EDGES) -> None:
    if edges > limit:
        raise too_many_edges(limit)


def too_many_edges(limit: int = MAX_EDGES) -> ValueError:
    return ValueError(f"this needs the graph's edges listed one by one, and there are more than the limit of {limit:,}")
