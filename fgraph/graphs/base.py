"""What every feedback graph can answer, however it is stored."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from fgraph._checks import whole_number
from fgraph.solvers.kernel import Bools, Floats, Ints
from fgraph.solvers.ragged import Lists

if TYPE_CHECKING:
    import networkx as nx

MAX_ROUNDS = 10_000_000
MAX_EDGES = 50_000_000
MAX_NETWORKX_EDGES = 5_000_000

Labels = Any  # None, a range, a tuple of nodes, or the pandas index of an event log


@dataclass(frozen=True, eq=False, repr=False)
class Graph(ABC):
    """A temporal feedback graph on the rounds 0..T-1: round t may use the losses of `visible(t)`.

    `labels[t]` is the user's name for round t, for a graph that came with names, and `index` is its inverse.
    """

    labels: Labels = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.labels is not None and len(self.labels) != len(self):
            raise ValueError(f"{len(self.labels)} labels were given for {len(self)} rounds")

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def kind(self) -> str:
        """The structure that the solvers use: "arrival", "transitive", "window" or "general"."""

    @property
    @abstractmethod
    def playing_order(self) -> Ints | None:
        """The rounds, each after all that it sees; None if the graph has a cycle."""

    @abstractmethod
    def visible_lists(self, rounds: Ints) -> Lists:
        """What each of `rounds` sees, in any order."""

    @abstractmethod
    def are_orders(self, orders: Lists) -> bool:
        """Whether, in each list, every round sees all earlier ones."""

    @abstractmethod
    def structure(self) -> tuple[Any, ...]:
        """The numbers and arrays that define the graph."""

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
        lists, greatest = self.visible_lists(np.arange(len(self))), np.full(len(self), -np.inf)
        np.maximum.at(greatest, lists.owners, values[lists.members])
        return greatest

    def viewer_sum(self, values: Floats) -> Floats:
        """Row s is the sum of `values` over the rounds that see s."""
        viewers = np.flatnonzero(values)
        return self.matrix(viewers).T @ values[viewers]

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

    def index(self, label: Hashable) -> int:
        """The number of the round with this label."""
        if label not in self._numbers:
            raise ValueError(f"the graph has no round labelled {label!r}")
        if len(self._numbers) < len(self) and list(self.labels).count(label) > 1:
            raise ValueError(f"several rounds are labelled {label!r}")
        return self._numbers[label]

    def to_networkx(self) -> "nx.DiGraph":
        """Every edge, with s -> t when t sees s, on the graph's labels if it has distinct ones."""
        import networkx as nx

        lists = self.visible_lists(np.arange(len(self)))
        check_edge_count(len(lists.members), MAX_NETWORKX_EDGES)
        name = list(self._numbers if len(self._numbers) == len(self) else range(len(self))).__getitem__
        digraph = nx.DiGraph()
        digraph.add_nodes_from(map(name, range(len(self))))
        digraph.add_edges_from(zip(map(name, lists.members.tolist()), map(name, lists.owners.tolist()), strict=True))
        return digraph

    def stored_like(self, other: "Graph") -> bool:
        """Whether the two graphs are stored identically, so that a certificate for one fits the other."""
        pairs = zip(self.structure(), other.structure(), strict=True)
        return self is other or (self.kind == other.kind and all(np.array_equal(*pair) for pair in pairs))

    def __repr__(self) -> str:
        return f"<{self.kind} feedback graph, {len(self):,} round{'s' * (len(self) != 1)}>"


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
    return ValueError(
        f"this needs the graph's edges listed one by one, and there are more than the limit of {limit:,}; "
        "graph.visible(t) gives one round's"
    )
