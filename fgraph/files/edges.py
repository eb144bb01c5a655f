"""Directed graphs from edge tables, and from networkx's and scipy's formats."""

import io
import json
import re
import warnings
from typing import Unpack

import networkx as nx
import pandas as pd
import scipy

from fgraph._errors import Option, OptionError
from fgraph.files.cells import Cells, FileOptions, ids
from fgraph.files.formats import PARQUET, WORKBOOKS
from fgraph.files.headers import bare_name
from fgraph.files.sources import FilePath, parsing, reading
from fgraph.files.tables import Column, FileTable, listing, load_table
from fgraph.graphs.base import check_rounds

_END_NAMES = [("source", "target"), ("from", "to"), ("src", "dst"), ("parent", "child")]
_ATTRIBUTES = re.compile(rb"[ \t,;]\{(?:'.*)?\}(?=\r?\n|\Z)")  # which networkx writes after each edge


def read_edges(
    path: FilePath, source: Column | None = None, target: Column | None = None, **layout: Unpack[FileOptions]
) -> nx.DiGraph:
    """Read a directed graph from an edge table or a graph file. An edge s -> t means that t sees s.

    A row with an empty target declares a node. Nodes are ints if all ids are whole numbers, else text.
    """
    graph = nx.DiGraph()
    with reading(path) as (suffix, data):
        if suffix in (".graphml", ".xml", ".gml", ".gexf", ".json", ".adjlist", ".mtx", ".npz"):
            with parsing(f"a {suffix} graph"), warnings.catch_warnings(action="ignore"):  # of attributes, not kept
                stored = _stored_graph(suffix, data)
            if not stored.is_directed() or not stored:
                raise ValueError("the graph is empty or undirected, so who sees whom is unknown; save it as directed")
            labels = ids(Cells(pd.Series(list(map(str, stored))), ["id"], pd.RangeIndex(1, len(stored) + 1), {}), 0)
            label = dict(zip(stored, labels.tolist() if labels.nunique() == len(stored) else stored, strict=True))
            graph.add_nodes_from(label.values())
            graph.add_edges_from((label[tail], label[head]) for tail, head in stored.edges())
            return graph
        data = data if suffix in PARQUET + WORKBOOKS or b"}" not in data else _ATTRIBUTES.sub(b"", data)
        table = load_table(suffix, data, [source, target], *_END_NAMES, ids=True, **layout)
        nodes = ids(table.cells(*_end_columns(table, source, target)), count := len(table.frame))
    sources, targets = nodes.iloc[:count].to_numpy(), nodes.iloc[count:]
    row_by_row = (nodes.index % count).to_numpy().argsort(kind="stable")  # nodes enter as they are met
    graph.add_nodes_from(nodes.iloc[row_by_row].unique().tolist())
    graph.add_edges_from(zip(sources[targets.index - count].tolist(), targets.tolist(), strict=True))
    return graph


def _end_columns(table: FileTable, source: Column | None, target: Column | None) -> list[int]:
    if source is None and target is None:  # telling names outrank the order, which would reverse every edge
        keys = set(map(bare_name, table.names))
        source, target = next((pair for pair in _END_NAMES if keys.issuperset(pair)), (None, None))
    named = [table.position(name) for name in (source, target) if name is not None]
    free = sorted({*table.used} - {*named, *table.labels}) if len(named) < 2 else []
    ends = free + named if source is None else named + free
    if not len(ends) == len(set(ends)) == 2:
        advice = "set ", Option("source"), " and ", Option("target")
        raise OptionError(*advice, f" to two different columns of node ids; {listing(table.names)}")
    return ends


def _stored_graph(suffix: str, data: bytes) -> nx.Graph:
    stream = io.BytesIO(data)
    if suffix in (".mtx", ".npz"):
        matrix = scipy.sparse.coo_array((scipy.io.mmread if suffix == ".mtx" else scipy.sparse.load_npz)(stream))
        check_rounds(max(matrix.shape))
        return nx.from_scipy_sparse_array(matrix != 0, create_using=nx.DiGraph)
    if suffix == ".gml" and b"<graphml" not in data[:1000]:  # some name GraphML so
        graph = nx.parse_gml(data.decode("utf-8-sig"), label="id")
        labels = nx.get_node_attributes(graph, "label")  # which are optional, and may repeat
        return nx.relabel_nodes(graph, labels) if len(set(labels.values())) == len(graph) else graph
    if suffix == ".json":
        if "nodes" not in (links := json.load(stream)):
            raise OptionError("a .json graph must be in networkx's node-link form, with nodes and edges")
        either = dict.fromkeys(("links", "edges"), links.get("links", links.get("edges")))  # networkx renamed this key
        return nx.node_link_graph(links | either)
    if suffix == ".adjlist":
        return nx.read_adjlist(stream, create_using=nx.DiGraph, encoding="utf-8-sig")
    if (count := len(re.findall(rb"<(?:\w+:)?graph[\s>/]", data))) > 1:
        raise OptionError(f"it holds {count} graphs, nested or in a row; save one flat graph")
    return nx.read_gexf(stream) if suffix == ".gexf" else nx.read_graphml(stream, node_type=str.strip)
