"""What each reader makes of a table."""

import networkx as nx
import pandas as pd
import pytest

from fgraph.files import read_edges, read_events, read_losses, read_trace


@pytest.fixture
def write(tmp_path):
    def to_file(text):
        (tmp_path / "input.csv").write_text(text, encoding="utf-8")
        return tmp_path / "input.csv"

    return to_file


def test_events_keep_row_order_gaps_and_nanoseconds(write):
    t = 1_700_000_000_000_000_001
    path = write(f"Start Time ,END\n{t + 2},{t + 4}\n{t},\n{t}\n{t},never\n")
    start, end = read_events(path, "startTime", "end")
    assert start.tolist() == [t + 2, t, t, t]
    assert end.tolist() == [t + 4, pd.NA, pd.NA, pd.NA]


def test_events_without_header_or_any_end(write):
    assert len(read_events(write("1 Jan 2024,2 Jan 2024\n3 Jan 2024,4 Jan 2024\n"), 0, 1)[0]) == 2
    assert read_events(write("s,e\n2024-01-01,\n2024-01-02,\n"), "s", "e")[1].isna().tolist() == [True, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s,e\n1,2\n\n,3\n", "row 4, column 's'"),
        ("Title\ns,e\n1,\n5,4\n", "row 4, column 'e': '4' is before its start"),
        ("s,finish\n1,2\n", "no column 'e'; the columns are 's', 'finish'"),
        ("s,e,e\n1,2,3\n", "2 columns are named 'e'"),
    ],
)
def test_bad_events(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_events(write(text), "s", "e")


@pytest.mark.parametrize(
    "text",
    [
        "u,v\n0,1\n1,2\n5,\n",
        "0,1\n1,2\n5\n",
        "0 1\n1 2\n5\n",
        "0 1 {}\n# new part\n1 2 {'w': 1, 'x': 2}\n5\n",
        "# A graph\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n5\n",
        "Child,weight,Parent\n1,9,0\n2,9,1\nNA,9,5\n",
        ",u,v\n0,0,1.0\n1,1,2.0\n2,5,\n",
        "Commits,January\nparent,child\n0,1\n1,2\n5,\n",
    ],
)
def test_edge_tables(write, text):
    graph = read_edges(write(text))
    assert list(graph) == [0, 1, 2, 5]
    assert list(graph.edges) == [(0, 1), (1, 2)]


def test_edges_between_names(write):
    assert list(read_edges(write("ann,bob\nbob,cy\n")).edges) == [("ann", "bob"), ("bob", "cy")]
    assert list(read_edges(write("u,v\n7,007\n")).edges) == [("7", "007")]
    with pytest.raises(ValueError, match=r"row 1 \(di\) .* set header"):
        read_edges(write("di,\nann,bob\nbob,cy\n"))
    path = write("ann,bob\ncy,di\n")
    with pytest.raises(ValueError, match=r"row 1 .* set header"):
        read_edges(path)
    assert len(read_edges(path, header=False)) == 4
    assert list(read_edges(path, source="bob").edges) == [("di", "cy")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u,v\n1,2\n,3\n", "row 3"),
        ("1,2\n# 2,3\n", "row 2.*comment"),
        ("u,v,w\n1,2,3\n", "set source"),
        ("u,v\n1,2\n2,#REF!\n", "row 3.*error"),
    ],
)
def test_bad_edges(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_edges(write(text))


def test_graphml(tmp_path):
    path = tmp_path / "graph.graphml"
    for adjacency in ({1: [0], 0: [], 2: []}, {"7": ["007"], "007": []}):
        nx.write_graphml(nx.DiGraph(adjacency), path)
        assert nx.to_dict_of_lists(read_edges(path)) == adjacency
    nx.write_graphml(nx.path_graph(2), path)
    with pytest.raises(ValueError, match="undirected"):
        read_edges(path)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("a,b\n0.5,1\n0,0.25\n", [0, 1]),
        ("0.5 1\n0 0.25\n", [0, 1]),
        (",0,1\n3,0.5,1\n4,0,0.25\n", [3, 4]),
        ("Day,Losses,\nround,a,b\n1,0.5,1\n2,0,0.25\n", [1, 2]),
        ('"a" "b"\n"x" 0.5 1\n"y" 0 0.25\n', ["x", "y"]),
        ("a,b\n0.5,1\n\t\n0,0.25\n", [0, 1]),
        ("Round,a,b\n1,0.5,1\n2,0,0.25\n", [1, 2]),
        ("a,b,when\n0.5,1,1/2/2024\n0,0.25,22/2/2024\n", list(pd.to_datetime(["2024-02-01", "2024-02-22"]))),
        ("who,a,b,Notes\nann,0.5,1,ok\nbob,0,0.25,\n", ["ann", "bob"]),
    ],
)
def test_labels_never_become_actions(write, text, labels):
    losses = read_losses(write(text))
    assert losses.to_numpy().tolist() == [[0.5, 1], [0, 0.25]]
    assert losses.index.tolist() == labels


def test_losses_by_named_columns(write):
    losses = read_losses(write("k,A,B\n1,0,1\n2,1,1\n3,0,0\n"), ["b", "a"], "k")
    assert losses.to_dict() == {"B": {1: 1, 2: 1, 3: 0}, "A": {1: 0, 2: 1, 3: 0}}
    assert (losses.dtypes == "float64").all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n0.5,1\n0.5,\n", "row 3, column 'b': the empty cell"),
        ("a,b\n0.5,NaN\nx,1\n", "row 2, column 'b': 'NaN'"),
        ("a,b\n5%,1\n6%,0\n", "row 2, column 'a': '5%'"),
        ("k,a\n1,0.5\n2,0.5\n3,0.5\n", "column 'k' counts.*index"),
        ("time,a\n0.1,0.5\n0.2,0.5\n", "column 'time' could.*index"),
        ("0,1,2\n0.5,0.5,0.5\n", "set header"),
        ('{"a": 1, "b": 0}\n', "name it .jsonl"),
        ("2023,2024\n0.5,0.5\n", "set header"),
    ],
)
def test_bad_losses(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_losses(write(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3\n1\n\n3\n", [3, 1, 3]),
        ("film\n3\n1\n", [3, 1]),
        ("My trace\n\nfilm\n3\n1\n", [3, 1]),
        ("item\nx\ny\n", ["x", "y"]),
        ("a\nb\na\n", ["a", "b", "a"]),
        ("page\n/home\n/a/b\n", ["/home", "/a/b"]),
        ("item1\nitem2\n", ["item1", "item2"]),
        ("/home\n/a/b\n", ["/home", "/a/b"]),
        ("New York\nLos Angeles\nNew York\n", ["New York", "Los Angeles", "New York"]),
    ],
)
def test_one_id_a_line(write, text, expected):
    assert read_trace(write(text)).tolist() == expected


def test_trace_is_sorted_stably(write):
    path = write("at,film\n" + "".join(f"{10 - film % 2},{film}\n" for film in range(60)))
    assert read_trace(path, order_by="at").tolist() == [*range(1, 60, 2), *range(0, 60, 2)]
    with pytest.raises(ValueError, match="set item"):
        read_trace(path)


@pytest.mark.parametrize("row", ["2,", ",5"])
def test_gaps_in_a_trace_are_errors(write, row):
    with pytest.raises(ValueError, match="row 3"):
        read_trace(write(f"at,film\n1,4\n{row}\n3,4\n"), "film", "at")
