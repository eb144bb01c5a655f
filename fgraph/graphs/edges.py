"""Graphs given edge by edge."""

import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import scipy

from fgraph._errors import Option, OptionError
from fgraph._libraries import nx
from fgraph.graphs.base import Graph, Labels, check_edge_count, check_rounds
from fgraph.graphs.recognition import recognise, refuse_self_loops
from fgraph.graphs.transitive import TransitiveGraph, graph_of_network
from fgraph.inputs import as_pandas, floats, label_of, row_labels
from fgraph.solvers.networks import dag
from fgraph.solvers.ragged import Lists


def from_networkx(digraph: "nx.DiGraph") -> Graph:
    """The edges as given, cycles included: s -> t means that t sees s.

    >>> import networkx as nx
    >>> from_networkx(nx.DiGraph([(0, 1), (1, 2), (0, 2)])).is_transitive
    True
    """
    return recognise(*_labelled_lists(_predecessors(digraph), is_closed=True))


def transitive(dag: "nx.DiGraph") -> TransitiveGraph:
    """The closure of a DAG: t sees s when a path leads from s to t. The closure's edges are never listed.

    >>> import networkx as nx
    >>> transitive(nx.DiGraph([(0, 1), (1, 2)])).visible(2)
    array([0, 1])
    """
    return closure_of(*_labelled_lists(_predecessors(dag), is_closed=True))


def from_visible(sets: Sequence[Iterable[int]] | Mapping[Any, Iterable[Hashable]]) -> Graph:
    """Round t sees sets[t]. A mapping's keys are the labels of the rounds.

    >>> from_visible([[1], [2], [0]]).is_acyclic
    False
    """
    if isinstance(sets, str) or not isinstance(sets, Sequence | Mapping):
        raise TypeError(f"from_visible takes a list or dict of visible sets, not {type(sets).__name__}")
    check_rounds(len(sets))
    pairs = sets.items() if isinstance(sets, Mapping) else enumerate(sets)
    try:
        distinct = {label: dict.fromkeys(seen) for label, seen in pairs}
    except TypeError:
        raise TypeError("each visible set must be a collection of rounds, such as [0, 2] or []") from None
    lists, labels = _labelled_lists(distinct)
    return recognise(lists, labels if isinstance(sets, Mapping) else None)


def from_adjacency(matrix: Any) -> Graph:
    """A square 0/1 matrix, dense or sparse, in networkx's convention: [s, t] is 1 when t sees s."""
    return recognise(*matrix_lists(matrix, transpose=True))


def from_mask(mask: Any) -> Graph:
    """An attention mask: [t, s] is true when t may attend to s. The diagonal is ignored, because a round
    never sees its own loss.

    >>> from_mask(np.tril(np.ones((4, 4), bool))).kind
    'arrival'
    """
    lists, labels = matrix_lists(mask, transpose=False)
    return recognise(lists.where(lists.members != lists.owners), labels)


def closure_of(parents: Lists, labels: Labels = None) -> TransitiveGraph:
    refuse_self_loops(parents, labels)
    order, cycle = dag.topological_order(parents)
    if len(cycle):
        names = [label_of(labels, t) for t in [*cycle[:8].tolist(), int(cycle[0])]]
        if len(cycle) > 8:
            names.insert(-1, "...")
        raise OptionError(f"the graph has a cycle, {' -> '.join(names)}; ", Option("from_networkx"), " accepts cycles")
    return graph_of_network(dag.network_of(dag.ranked(parents, order), order), labels)


def _predecessors(digraph: Any) -> Mapping[Hashable, Any]:
    if not isinstance(digraph, nx.DiGraph):
        hint = "; use to_directed() if both ends of an edge see each other" if isinstance(digraph, nx.Graph) else ""
        raise TypeError(f"expected a directed networkx graph, not {type(digraph).__name__}{hint}")
    check_rounds(len(digraph))
    if isinstance(digraph._pred, dict):
        return digraph._pred  # the public view wraps every row, which is several times slower
    # A filtered view of a multigraph counts neighbours that it does not list.
    return {node: [*digraph.predecessors(node)] for node in digraph}


def _labelled_lists(sees: Mapping[Hashable, Any], is_closed: bool = False) -> tuple[Lists, Sequence[Hashable]]:
    """`is_closed` promises that all that is seen is a key."""
    labels: Sequence[Hashable] = tuple(sees)
    integral = all(issubclass(kind, numbers.Integral) and kind is not bool for kind in set(map(type, labels)))
    if integral and set(labels) == set(range(len(labels))):
        labels = range(len(labels))
    rows = list(map(sees.__getitem__, labels))
    sizes = np.fromiter(map(len, rows), np.int64, len(rows))
    check_edge_count(sizes.sum())
    if is_closed and isinstance(labels, range):
        return Lists.sized(np.fromiter(chain.from_iterable(rows), np.int32, sizes.sum()), sizes), labels
    number = dict(zip(labels, range(len(labels)), strict=True))
    try:
        members = np.fromiter(map(number.__getitem__, chain.from_iterable(rows)), np.int32, sizes.sum())
    except KeyError as unknown:
        raise ValueError(f"{unknown} is listed as visible, but it is not one of the rounds") from None
    return Lists.sized(members, sizes), labels


def matrix_lists(matrix: Any, transpose: bool) -> tuple[Lists, Labels]:
    entries, labels = (matrix, None) if scipy.sparse.issparse(matrix) else _dense_entries(matrix)
    if entries.ndim != 2 or entries.shape[0] != entries.shape[1]:
        raise ValueError(f"the matrix must be square, and its shape is {entries.shape}")
    if entries.dtype.kind not in "biuf":
        raise TypeError(f"the matrix must hold booleans or 0 and 1, not {entries.dtype.name} values")
    check_rounds(entries.shape[0])
    if scipy.sparse.issparse(entries):
        check_edge_count(entries.nnz)
    else:
        check_edge_count(entries.size / 8)
        check_edge_count(int(np.count_nonzero(entries)))
    rows = scipy.sparse.csr_array(entries.T if transpose else entries, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if (rows.data != 1).any():
        raise ValueError(
            f"the matrix must hold only 0 and 1, and it holds {rows.data[rows.data != 1][0]}; "
            "for an additive mask of 0 and -inf, pass mask == 0"
        )
    return Lists.rows_of(rows), labels


def _dense_entries(matrix: Any) -> tuple[Any, Labels]:
    """A frame's rows and columns name the same rounds, or one of the two is not named."""
    rows, frame, labels = row_labels(matrix), as_pandas(matrix), None
    if hasattr(frame, "columns") and frame.shape[0] == frame.shape[1]:
        columns, unnamed = list(frame.columns), list(range(len(frame)))
        names = unnamed if rows is None else list(rows)
        spelled = {str(column): column for column in columns}  # a header that was read from text is text
        if set(names) == set(columns):
            labels, frame = tuple(names), frame[names]
        elif set(map(str, names)) == set(spelled):
            labels, frame = tuple(names), frame[[spelled[str(name)] for name in names]]
        elif unnamed not in (names, columns):
            raise ValueError(
                f"the matrix's rows and columns must name the same rounds, but the rows begin {names[:3]} and the "
                f"columns {columns[:3]}"
            )
        if labels is not None and len(set(labels)) < len(labels):
            raise ValueError("the matrix names a round twice")
    if hasattr(frame, "columns") or np.ma.isMaskedArray(frame):
        frame = floats(frame, "the matrix")
    return np.asarray(frame), labels
