"""Imports run one way, and every folder is installed."""

import ast
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = {"fgraph": ROOT / "fgraph", "fgraph.programs": ROOT / "programs", "fgraph.solvers": ROOT / "solvers"}
LAYERS = [
    {"_checkout", "_checks", "_errors", "_libraries"},
    {"solvers"},
    {"inputs"},
    {"graphs"},
    {"programs"},
    {"learners"},
    {"data", "files", "forecasts", "ksets", "planning", "plots", "regret", "saving", "sweeps"},
    {"__init__"},
    {"cli", "__main__"},
]
HEIGHT = {part: height for height, parts in enumerate(LAYERS) for part in parts}
SOURCES = {
    ".".join([package, *path.relative_to(folder).with_suffix("").parts]): path
    for package, folder in FOLDERS.items()
    for path in folder.rglob("*.py")
}


def imported_parts(source, module):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = module.split(".")[: -node.level] if getattr(node, "level", 0) else []
            start += node.module.split(".") if getattr(node, "module", None) else []
            for package, *rest in (start + alias.name.split(".") for alias in node.names):
                if package == "fgraph":
                    yield rest[0] if rest and rest[0] in HEIGHT else "__init__"


def test_every_spelling_of_an_import_is_seen():
    source = "import fgraph.cli.play, numpy\nfrom fgraph import plots, play\ndef f():\n from ...graphs import base"
    assert list(imported_parts(source, "fgraph.solvers.search.cliques")) == ["cli", "plots", "__init__", "graphs"]


@pytest.mark.parametrize("part", sorted({module.split(".")[1] for module in SOURCES}))
def test_a_part_imports_nothing_above_it(part):
    upward = [
        (module, other)
        for module, path in SOURCES.items()
        if module.split(".")[1] == part
        for other in imported_parts(path.read_text("utf-8"), module)
        if HEIGHT[other] > HEIGHT[part]
    ]
    assert part in HEIGHT
    assert upward == []


def test_pyproject_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    assert set(listed) == {module.rpartition(".")[0] for module in SOURCES}
