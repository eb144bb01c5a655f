"""Directed graphs from edge tables and GraphML."""

import io
import warnings
from pathlib import Path

import networkx as nx
import pandas as pd

from fgraph.files.columns import Cells, ids, required_ids
from fgraph.files.grids import TEXT
from fgraph.files.headers import name_key
from fgraph.files.sources import InputError, content, parsing
from fgraph.files.tables import Table

_END_NAMES = [("source", "target"), ("from", "to"), ("src", "dst"), ("parent", "child")]


def graph_from_table(table: Table, source: str | int | None, target: str | int | None) -> nx.DiGraph:
    cells = table.cells(*_end_columns(table, source, target))
    count = len(cells.rows)
    nodes = required_ids(cells, count)
    sources, targets = nodes.iloc[:count].to_numpy(), nodes.iloc[count:]
    graph = nx.DiGraph()
    # Nodes enter as they are met, row by row.
    row_by_row = (nodes.index % count).to_numpy().argsort(kind="stable")
    graph.add_nodes_from(nodes.iloc[row_by_row].unique().tolist())
    graph.add_edges_from(zip(sources[targets.index - count].tolist(), targets.tolist(), strict=True))
    return graph


def _end_columns(table: Table, source: str | int | None, target: str | int | None) -> tuple[int, int]:
    first, second = (None if name is None else table.position(name) for name in (source, target))
    keys = list(map(name_key, table.names))
    if first is None and second is None:
        # Telling names outrank the order of the columns, which would reverse every edge.
        for tail, head in _END_NAMES:
            if tail in keys and head in keys:
                return table.position(tail), table.position(head)
    free = [position for position, name in enumerate(table.names) if name and position not in (first, second)]
    if None in (first, second) and len(free) != [first, second].count(None):
        raise InputError(f"set source and target to the two columns of node ids; {table.listing()}")
    ends = (free[0] if first is None else first, free[-1] if second is None else second)
    if ends[0] == ends[1]:
        raise InputError("source and target must be different columns")
    return ends


def graph_from_graphml(file: Path) -> nx.DiGraph:
    with parsing("GraphML"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about ports and attribute types, neither of which is kept
        stored = nx.read_graphml(io.BytesIO(content(file)), node_type=_required_id)
    if not stored.is_directed():
        raise InputError('the graph is undirected, so who sees whom is unknown; use edgedefault="directed"')
    names = list(stored)
    if not names:
        raise InputError("the graph has no nodes")
    cells = Cells(pd.Series(names, dtype=TEXT), ["id"], pd.RangeIndex(1, len(names) + 1), True)
    labels = ids(cells)
    label = dict(zip(names, labels.tolist() if labels.nunique() == len(names) else names, strict=True))
    graph = nx.DiGraph()
    graph.add_nodes_from(label.values())
    graph.add_edges_from((label[tail], label[head]) for tail, head in stored.edges())
    return graph


def _required_id(name: str | None) -> str:
    if not name:
        raise InputError("a node lacks its id, or an edge its source or target")
    return name
