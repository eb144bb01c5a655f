"""What the manual's look-up tables name exists, and nothing public is left out of them."""

import inspect
import re
from operator import attrgetter
from pathlib import Path

import pytest

import fgraph as fg

TESTS = Path(__file__).parent
DOCS = TESTS.parent / "docs"
PAPERS = (DOCS / "papers.md").read_text("utf-8")
ROWS = [line.split("|")[1:-1] for line in PAPERS.splitlines() if re.match(r"\| \w+ \d", line)]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0].strip())
def test_a_results_functions_and_test_exist(row):
    _, _, functions, test = row
    assert all(callable(attrgetter(name)(fg)) for name in re.findall("`(.+?)`", functions))
    if functions.strip() != "none":
        file, name = test.strip(" `").split("::")
        assert f"def {name}(" in (TESTS / file).read_text("utf-8")


def test_every_numbered_result_has_a_row():
    def numbered(**ranges):
        return [f"{kind} {number}" for kind, numbers in ranges.items() for number in numbers]

    paper = numbered(Theorem=range(1, 9), Lemma=range(1, 12), Corollary=[1], Conjecture=[1], Algorithm=[1])
    thesis = numbered(Theorem=[1, 2, 3, 4, 6, 10, 13, 14], Lemma=[7, 8, 9, 12], Algorithm=range(1, 7))
    thesis += numbered(Proposition=[5, 11], Corollary=[14.1])
    assert sorted(name.strip() for row in ROWS for name in row[0].split(",")) == sorted(paper + thesis)


def test_every_public_function_is_in_the_api_page_or_the_table_of_builders():
    text = (DOCS / "api.md").read_text("utf-8") + (DOCS / "graphs.md").read_text("utf-8")
    functions = [name for name in fg.__all__ if inspect.isfunction(getattr(fg, name))]
    assert [name for name in functions if not re.search(rf"`{name}\b", text)] == []
