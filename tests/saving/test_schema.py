import inspect
import subprocess
import sys
import typing
from dataclasses import dataclass

import pytest

import fgraph as fg
from fgraph.saving import schema
from fgraph.saving.schema import Kind, adding


def test_each_tag_and_class_stands_once():
    tags = [tag for kind in schema.kinds() for tag in kind.steps]
    classes = [kind.cls for kind in schema.kinds() if kind.cls]
    assert len(set(tags)) == len(tags)
    assert len(set(classes)) == len(classes)


@pytest.mark.parametrize("kind", list(schema.kinds()), ids=lambda kind: kind.tag)
def test_no_argument_of_a_saved_class_is_left_out(kind):
    read = kind.read or kind.cls
    typing.get_type_hints(read)
    inspect.signature(read).bind(**kind.names)
    if not kind.read:
        assert set(inspect.signature(read).parameters) == set(kind.names.values())


def test_a_class_can_be_renamed_extended_and_merged(tmp_path, monkeypatch):
    @dataclass
    class Band:
        __module__ = "fgraph.moved"
        length: int
        reach: tuple
        weight: float

    def from_window(old):
        return {"rounds": old["rounds"], "reach": (old["before"], old["after"]), "weight": 1.0}

    fg.save(fg.window(9, 2), tmp_path / "old")
    was = {"window_graph": from_window, "unweighted_band": adding(weight=1.0)}
    monkeypatch.setattr(schema, "kinds", lambda: iter([Kind("band", Band, "rounds=length reach weight", was=was)]))
    assert fg.load(tmp_path / "old") == Band(9, (2, 2), 1.0)
    assert schema.build("unweighted_band", {"rounds": 3, "reach": (1, 0)}) == Band(3, (1, 0), 1.0)
    fg.save(Band(4, (0, 1), 0.5), tmp_path / "new")
    assert fg.load(tmp_path / "new") == Band(4, (0, 1), 0.5)
    monkeypatch.undo()
    with pytest.raises(ValueError, match="holds band, newer than this fgraph"):
        fg.load(tmp_path / "new")


def test_saving_a_graph_loads_no_other_area(tmp_path):
    code = f"""
import sys, fgraph as fg
fg.save(fg.delayed(3, 1), {str(tmp_path / "graph")!r})
fg.load({str(tmp_path / "graph")!r})
print([name for name in sys.modules if name.startswith(("fgraph.saving.schema.", "pandas"))])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "['fgraph.saving.schema.graphs']"
