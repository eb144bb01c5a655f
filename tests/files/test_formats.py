"""Typed files keep their types and index, and each format is read by its extension."""

import datetime
import io
import json
import subprocess
import sys
import zipfile

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse

import fgraph as fg
from fgraph.files import read_edges, read_events, read_forecasts, read_losses, read_table, read_trace

WRITERS = {"parquet": pd.DataFrame.to_parquet, "xlsx": pd.DataFrame.to_excel, "csv": pd.DataFrame.to_csv}


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    with open(name, "w", encoding="utf-8") as file:
        file.write(text)
    return name


def sees(starts, ends):
    graph = fg.from_events(starts, ends)
    return [graph.visible(t).tolist() for t in range(len(graph))]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip", "zst"])
def test_compressions(suffix):
    frame, name = pd.DataFrame({"a": [1, 2], "b": [0.5, 0.25]}), f"t.csv.{suffix}"
    if suffix == "zst":
        with pa.output_stream(name, compression="zstd") as stream:
            stream.write(frame.to_csv(index=False).encode())
    else:
        frame.to_csv(name, index=False)
    pd.testing.assert_frame_equal(read_table(name), frame)


def test_a_zip_holds_one_file_of_any_format():
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("t.jsonl", '{"a": 1}\n')
        archive.writestr("__MACOSX/._t.jsonl", "")
    assert read_trace("t.zip").tolist() == [1]
    with zipfile.ZipFile("t.zip", "a") as archive:
        archive.writestr("u.csv", "")
    with pytest.raises(ValueError, match="holds 2 files"):
        read_table("t.zip")


@pytest.mark.parametrize("name", ["t.xls", "t.json", "t.tar.gz", "t.npy", "t.sqlite", "t.HTML"])
def test_other_formats_are_refused_by_name(name):
    pd.DataFrame({"a": [1]}).to_csv(name, compression="gzip" if name.endswith("gz") else None)
    with pytest.raises(ValueError, match=f"{name.split('.')[1].lower()} files are not read"):
        read_table(name)


def test_stored_durations_keep_their_units():
    starts, ends = np.array([0, 2, 4], "m8[s]"), np.array([1500, 4500, 5000], "m8[ms]")
    pd.DataFrame({"s": starts, "e": ends, "d": ends - starts}).to_parquet("t.parquet")
    assert sees(*read_events("t.parquet", "s", "e")) == [[], [0], [0]]
    assert sees(*read_events("t.parquet", "s", duration="d")) == [[], [0], [0]]


def test_stored_periods_and_dates_are_times():
    months = pd.period_range("2024-01", periods=3, freq="M")
    days = [datetime.date(2024, 1, 20), datetime.date(2024, 3, 2), None]
    pd.DataFrame({"s": months, "e": pd.PeriodIndex(days, freq="D"), "day": days}).to_parquet("t.parquet")
    assert read_table("t.parquet")["s"].tolist() == list(months)
    for end in "e", "day":
        assert sees(*read_events("t.parquet", "s", end)) == [[], [0], [0]]


def test_periods_are_read_by_a_process_that_has_written_none():
    pd.DataFrame({"a": [0.5]}, pd.period_range("2024-03", periods=1, freq="M")).to_parquet("t.parquet")
    code = "from fgraph.files import read_losses; print(read_losses('t.parquet').index[0])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).startswith("2024-03-01")


@pytest.mark.parametrize("index", [pd.period_range("2024-01", periods=3, freq="M"), pd.to_timedelta([1, 2, 3], "h")])
def test_a_stored_index_of_times_shows_its_order(index):
    frame = pd.DataFrame({"a": [0.1, 0.2, 0.3], "b": 0.5}, index[::-1])
    frame.to_parquet("t.parquet.gzip", compression="gzip")
    for losses in read_losses("t.parquet.gzip"), pa.table(frame):
        with pytest.raises(ValueError, match="runs backwards"):
            fg.play(fg.delayed(3, 0), losses)


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_stored_text_ids(dtype):
    frame = pd.DataFrame({"item": ["z", "a", " z", "m"], "gap": ["z", "z", None, "a"]}, list("wxyz"), dtype=dtype)
    frame.to_parquet("t.parquet", row_group_size=3)
    trace = read_trace("t.parquet")
    assert trace.tolist() == ["z", "a", "z", "m"]
    assert trace.flags.writeable
    assert set(read_edges("t.parquet").edges) == {("z", "z"), ("a", "z"), ("m", "a")}
    with pytest.raises(ValueError, match="row 3, column 'gap': the empty cell is no id"):
        read_trace("t.parquet", "gap")


def test_hashes_in_json_are_never_merged():
    with pytest.raises(ValueError, match="is a rounded id"):
        read_trace(write("t.jsonl", f'{{"item": {2**64 - 1}}}\n{{"item": {2**64 - 2}}}\n'))


def test_long_integers_beside_floats_are_never_rounded():
    pd.DataFrame({"s": [2**60 + 1, 2**60 + 2], "e": [0.5, np.nan]}).to_parquet("t.parquet")
    with pytest.raises(ValueError, match="would be rounded"):
        read_events("t.parquet", "s", "e")


@pytest.mark.parametrize("labels", [[512, 17, 303], [1, 2, 3], ["x", "z", "y"]])
@pytest.mark.parametrize(("suffix", "name"), [("parquet", "flight"), ("parquet", None), ("xlsx", None), ("csv", None)])
def test_a_stored_index_labels_the_rounds(suffix, name, labels):
    frame = pd.DataFrame({"a": [True, False, True], "b": [0.5, 0.25, 0], "y": 2}, pd.Index(labels, name=name))
    WRITERS[suffix](frame, path := f"t.{suffix}")
    forecasts, _ = read_forecasts(path, "y")
    assert forecasts.to_dict() == frame[["a", "b"]].astype(float).to_dict() and forecasts.index.name == name
    assert read_losses(path, "a").index.tolist() == read_events(path, "b", "y")[0].index.tolist() == labels
    assert read_table(path)["a"].tolist() == [True, False, True]


def test_stored_text_categories_and_gaps():
    frame = pd.DataFrame({"text": ["1", "2"], "kind": pd.Categorical(["b", "a"]), "n": pd.array([2**60 + 1, None])})
    frame.to_parquet("t.parquet")
    assert read_table("t.parquet").iloc[0].tolist() == ["1", "b", 2**60 + 1]
    assert read_trace("t.parquet", "kind").tolist() == ["b", "a"]
    for read in read_trace, read_losses:
        with pytest.raises(ValueError, match="row 2, column 'n': the empty cell"):
            read("t.parquet", "n")


def test_a_hidden_sheet_is_read_only_by_name():
    book = openpyxl.Workbook()
    for sheet, value in (book.active, 0.25), (book.create_sheet("Shown"), 0.75):
        sheet.append(["a", "b"])
        sheet.append([value, datetime.timedelta(hours=25)])
    book.active, book["Sheet"].sheet_state = 1, "hidden"
    book.save("t.xlsx")
    assert [read_losses("t.xlsx", "a", sheet=name)["a"][0] for name in (None, "sheet")] == [0.75, 0.25]
    assert read_events("t.xlsx", "a", duration="b", time_unit="d")[1][0] == pd.Timedelta(hours=43)


def test_json_lines_keep_zones_gaps_and_long_integers():
    rows = [{"n": 2**60 + 1, "s": "2024-01-01T12:00:00+02:00", "e": "2024-01-01T11:00:00Z"}, {"s": "2024-01-02T00:00Z"}]
    write("t.jsonl", "\n".join(map(json.dumps, rows)))
    starts, ends = read_events("t.jsonl", "s", "e")
    assert starts[0] == pd.Timestamp("2024-01-01T10:00Z") and ends.isna().tolist() == [False, True]
    assert read_table("t.jsonl")["n"].tolist() == [2**60 + 1, pd.NA]
    with pytest.raises(ValueError, match="has no time zone"):
        read_events(write("t.jsonl", '{"s": "2024-01-01T12:00:00Z", "e": "2024-01-01T13:00:00"}'), "s", "e")


def test_a_column_of_lists_is_no_id_and_no_obstacle():
    path = write("t.jsonl", '{"at": 0, "size": 600, "blocks": [0, 1]}\n{"at": 5, "size": 90, "blocks": [0]}\n')
    assert read_losses(path, "size")["size"].tolist() == [600, 90] and read_table(path).shape == (2, 3)
    with pytest.raises(ValueError, match="holds lists"):
        read_trace(path, "blocks")


def test_quoted_ids_stay_apart():
    assert read_trace(write("t.csv", 'n,item\n1,"a, ""b"""\n2,"a,""b"""\n'), "item").tolist() == ['a, "b"', 'a,"b"']


def test_spaces_cannot_hide_an_empty_cell():
    with pytest.raises(ValueError, match="row 3 lacks a cell"):
        read_events(write("t.txt", "id start end\n1  0     5\n2        7\n3  8     9\n"), "start", "end")


def node_link(graph):
    links = [{"source": tail, "target": head} for tail, head in graph.edges]
    return {"directed": True, "nodes": [{"id": node} for node in graph], "links": links}


GRAPH_WRITERS = {
    "graphml": nx.write_graphml,
    "gml": nx.write_gml,
    "gexf": nx.write_gexf,
    "adjlist": nx.write_adjlist,
    "json": lambda graph, name: write(name, json.dumps(node_link(graph))),
    "mtx": lambda graph, name: scipy.io.mmwrite(name, nx.to_scipy_sparse_array(graph, range(4))),
    "npz": lambda graph, name: scipy.sparse.save_npz(name, nx.to_scipy_sparse_array(graph, range(4))),
    "graphml.gml": nx.write_graphml,
    "graphml.gz": nx.write_graphml,
}


@pytest.mark.parametrize("suffix", GRAPH_WRITERS)
def test_graph_formats(suffix):
    adjacency = {2: [0, 1], 0: [1], 1: [], 3: []}
    GRAPH_WRITERS[suffix](nx.DiGraph(adjacency), f"g.{suffix}")
    assert nx.to_dict_of_lists(read_edges(f"g.{suffix}")) == adjacency


@pytest.mark.parametrize("place", ["</graph>", '<node id="1" />'])
def test_graphml_with_several_graphs_is_refused(place):
    nx.write_graphml(nx.path_graph(2, nx.DiGraph), stream := io.BytesIO())
    inner = '<graph edgedefault="directed"><node id="9"/></graph>'
    text = stream.getvalue().decode().replace(place, place + inner if "/g" in place else f'<node id="1">{inner}</node>')
    with pytest.raises(ValueError, match="holds 2 graphs"):
        read_edges(write("g.graphml", text))


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("2m 4s", 124), ("1:30:00", 5400), ("2-00:00:01", 172801), ("PT5M", 300), ("1d 2h", 93600), ("250ms", 0.25)],
)
def test_durations(text, seconds):
    starts, ends = read_events(
        write("t.csv", f"s,d\n2024-01-01,{text}\n2024-01-01,0\n2024-01-01,\n"), "s", duration="d"
    )
    assert (ends - starts).dt.total_seconds().tolist() == pytest.approx([seconds, 0, np.nan], nan_ok=True)


@pytest.mark.parametrize("text", ["10:30", "1,5s", "2 months", "soon", "P1M", "PT1.5H", "P1.5D"])
def test_doubtful_durations(text):
    with pytest.raises(ValueError, match=r"row 2.*is not a duration"):
        read_events(write("t.csv", f"s;d\n2024-01-01;{text}\n"), "s", duration="d")


def test_plain_numbers_beside_dates_need_a_unit():
    path = write("t.csv", "at,n,took\n2024-01-01,5,90\n2024-01-02,7,-1\n")
    with pytest.raises(ValueError, match=r"durations are plain numbers.*time_unit"):
        read_events(path, "at", duration="took", never=-1)
    ends = read_events(path, "at", duration="took", never=-1, time_unit="min")[1]
    assert ends.tolist() == [pd.Timestamp("2024-01-01 01:30"), pd.NaT]
    assert read_events(path, "n", duration="took", never=-1)[1].tolist() == [95, pd.NA]


@pytest.mark.parametrize("suffix", WRITERS)
def test_never_is_only_an_end(suffix):
    days = pd.to_datetime(["1970-01-01", "2024-01-01"])
    WRITERS[suffix](pd.DataFrame({"s": [0, 1], "e": [2.5, 0], "from": days, "to": days[::-1]}), path := f"t.{suffix}")
    for columns, never in (("s", "e"), 0), (("from", "to"), "1970-01-01"):
        starts, ends = read_events(path, *columns, never=never)
        assert not starts.hasnans and ends.isna().tolist() == [False, True]


def test_bad_rows_are_listed():
    starts, ends = read_events(write("t.csv", "s,e\n,1\n2,3\n5,4\n6,\n"), "s", "e", skip_bad_rows=True)
    assert (starts.to_dict(), ends.tolist(), starts.attrs["left_out"]) == ({1: 2, 3: 6}, [3, pd.NA], (0, 2))
