import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = {"solvers": "solvers", "graphs": "fgraph/graphs", "programs": "programs", "learners": "fgraph/learners"}


def imported(folder):
    sources = [path.read_text("utf-8") for path in (ROOT / folder).glob("*.py")]
    assert sources
    return {name for text in sources for name in re.findall(r"^\s*(?:from|import) fgraph\.?(\w*)", text, re.M)}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    names = list(LAYERS)
    assert imported(LAYERS[layer]) <= {*names[: names.index(layer) + 1], "_checks"}


@pytest.mark.parametrize("folder", ["fgraph/ksets", "fgraph/sweeps", "fgraph/plots", "fgraph/files"])
def test_the_library_does_not_import_the_command_line(folder):
    assert "cli" not in imported(folder)
