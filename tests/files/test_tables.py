"""Formats, dialects, headers and limits: how a file becomes a table."""

import gzip
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

from fgraph.files import read_edges, read_events, read_losses, read_table, read_trace, sources

CLEAN = "a,b\n1,0.5\n2,0.25\n"
EXPECTED = {"a": [1, 2], "b": [0.5, 0.25]}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "table [1].csv"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\r\n"),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        "a;b\n1;0,5\n2;0,25\n",
        '"a", "b"\n"1", "0.5"\n"2", "0.25"\n',
        "\na,b\n1,0.5\n  \n,\n2,0.25\n\n",
        "My report\n\n" + CLEAN,
        "My report,\n,\n" + CLEAN,
        "Exported:,2024-01-31\n" + CLEAN,
        "# one, two, three\n# four\n" + CLEAN,
        "# " + CLEAN,
        "# " + CLEAN.replace(",", " "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        f"```csv\n{CLEAN}```\n",
    ],
)
def test_ways_of_saving_give_the_same_table(file, text):
    file.write_bytes(text.encode())
    assert read_table(file).to_dict("list") == EXPECTED


def test_gzip_and_other_encodings(tmp_path, file):
    packed = tmp_path / "table.CSV.GZ"
    packed.write_bytes(gzip.compress(CLEAN.encode()))
    assert read_table(packed).to_dict("list") == EXPECTED
    file.write_text(CLEAN, encoding="utf-16")
    with pytest.raises(ValueError, match="set encoding"):
        read_table(file)
    assert read_table(file, encoding="utf-16").to_dict("list") == EXPECTED


def test_parquet_keeps_nanoseconds_zones_and_gaps(tmp_path):
    start = pd.Series(pd.to_datetime(["2024-03-31 01:30:00.000000001", "2024-03-31 03:30:00.000000002"]))
    start = start.dt.tz_localize("Europe/Paris")
    path = tmp_path / "events.parquet"
    pd.DataFrame({"Start": start, "End": start.shift(-1), "n": [2**62 + 1, 1]}).to_parquet(path)
    starts, ends = read_events(path, "start", "end")
    assert starts.tolist() == start.tolist()
    assert ends[0] == start[1] and pd.isna(ends[1])
    assert read_table(path)["n"].tolist() == read_trace(path, "n").tolist() == [2**62 + 1, 1]


@pytest.mark.parametrize("notes", ["made,by,,hand\nsee,,,below\n", "Report,,,\nfor,the,,board\n,,,draft\n"])
def test_notes_scattered_over_several_cells_are_no_header(file, notes):
    file.write_text(notes + "a,b,c,d\n1,2,3,4\n5,6,7,8\n")
    assert read_table(file).to_dict("list") == {"a": [1, 5], "b": [2, 6], "c": [3, 7], "d": [4, 8]}


def test_spreadsheet_with_a_cover_and_a_title(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.title = "Run"
    book.create_sheet("Cover", 0).append(["Exported today"])
    book.active = book["Run"]
    for row in [["My report"], [], ["a", "b"], [1, 1.234], [2, 2.345]]:
        book.active.append(row)
    book.save(path)
    assert read_table(path).to_dict("list") == {"a": [1, 2], "b": [1.234, 2.345]}
    with pytest.raises(ValueError, match="no sheet 'other'; the sheets are Cover, Run"):
        read_table(path, sheet="other")
    book.active.append([3, "#DIV/0!"])
    book.save(path)
    with pytest.raises(ValueError, match="row 6, column 'b': '#DIV/0!'"):
        read_events(path, "a", "b")


def test_columns_are_typed_without_losing_ids(file):
    file.write_text('id,day,n,note\n007,31 Jan 2024,1,"x,\ny"\n7,1 Feb 2024,,\n# 8,2 Feb 2024,3\n')
    table = read_table(file)
    assert table["id"].tolist() == ["007", "7", "# 8"]
    assert table["day"][1] == pd.Timestamp("2024-02-01")
    assert table["n"].tolist() == [1, pd.NA, 3]
    assert table["note"][0] == "x,\ny"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no data rows"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", "row 4: '5' lies beyond"),
        ("a,b\nu,v\nx,y,z\n", "row 3: 'z' lies beyond"),
        ("a,b\n" + "1,2\n" * 500 + "3,4,5\n", "row 502: '5' lies beyond"),
        ("a\n0,1\n0,2\n", "set separator"),
        ('a,b\n1,"x\n2,y\n', "row 2 opens a quote"),
        ('a,b\n1,x\n"2,y\n3,z\n', "row 3 opens a quote"),
        (CLEAN + CLEAN, "row 4 repeats the header"),
        (CLEAN + "Total,0.75\n", "row 4: 'Total'"),
    ],
)
def test_broken_tables_name_the_cause(file, text, message):
    file.write_text(text)
    with pytest.raises(ValueError, match=message):
        read_table(file)


@pytest.mark.parametrize("name", ["x.csv", "x.csv.gz", "x.parquet", "x.xlsx", "x.graphml"])
@pytest.mark.parametrize("read", [read_table, read_edges, read_losses, read_trace])
def test_junk_gives_one_line(tmp_path, name, read):
    (tmp_path / name).write_bytes(bytes(range(128)) * 9)
    with pytest.raises(ValueError, match=f"{name}: (cannot be read|this is binary|.graphml files are not)") as error:
        read(tmp_path / name)
    assert str(error.value).isprintable()


def test_only_local_files_are_read(tmp_path, file):
    file.write_text(CLEAN)
    for path, message in [(tmp_path, "folder"), (tmp_path / "no", "no such"), (file.as_uri(), "no such")]:
        with pytest.raises(ValueError, match=message):
            read_table(path)


def test_size_limits(tmp_path, file, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 1000)
    monkeypatch.setattr(sources, "MAX_ROWS", 10)
    file.write_text("1\n" * 1000)
    (tmp_path / "x.gz").write_bytes(gzip.compress(file.read_bytes()))
    (tmp_path / "x.txt").write_text("1\n" * 11)
    pd.DataFrame({"a": [1] * 11}).to_parquet(tmp_path / "x.parquet", store_schema=False)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="the limit of"):
            read_table(path)


def test_import_loads_no_parser():
    code = "import sys, fgraph.files; sys.exit(bool({'pandas', 'openpyxl'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
