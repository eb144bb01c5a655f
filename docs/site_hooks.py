"""Adds to the manual's site what lives outside docs/: the README, the reference and the notebooks."""

import importlib
import inspect
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe
from mkdocs.structure.files import File
from nbconvert import MarkdownExporter

ROOT = Path(__file__).parents[1]
OUTSIDE = {"README.md": "index.md", "CHANGELOG.md": "changelog.md", "fgraph/data/SOURCES.md": "data.md"}
NOTEBOOKS = {f"notebooks/{path.name}": f"notebooks/{path.stem}.md" for path in sorted(ROOT.glob("notebooks/*.ipynb"))}
PARTS = sorted({path.parent.name for path in ROOT.glob("fgraph/*/__init__.py")} - {"cli", "inputs", "solvers"})
LINK = re.compile(r"(?<=\]\()(?![a-z]+:)[^)#\s]+")


class PlainDocstrings(griffe.Extension):
    """Docstrings are plain text: examples become code blocks, and a formula's brackets and stars stay as they are."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = "\n\n".join(map(self._paragraph, obj.docstring.value.split("\n\n")))

    @staticmethod
    def _paragraph(text: str) -> str:
        if text.startswith(">>>"):
            return f"```pycon\n{text}\n```"
        if text.startswith("    "):
            return text
        return re.sub(r"(`[^`]*`)|[\[\]*_<]", lambda found: found[1] or f"&#{ord(found[0])};", text)


def on_files(files: Any, config: Any) -> Any:
    manual = {file.src_uri for file in files.documentation_pages()}
    pages = {page: (ROOT / source).read_text("utf-8") for source, page in OUTSIDE.items()}
    pages |= {f"reference/{part}.md": _reference(part) for part in PARTS}
    for page, content in (pages | dict(_gallery())).items():
        files.append(File.generated(config, page, content=content))
    in_readme = dict.fromkeys(map(_page, LINK.findall(pages["index.md"])))
    config.nav = [
        {"Overview": "index.md"},
        {"Manual": [page for page in in_readme if page in manual] + sorted(manual - in_readme.keys())},
        {"Notebooks": ["notebooks/index.md", *NOTEBOOKS.values()]},
        {"Reference": [f"reference/{part}.md" for part in PARTS]},
        "data.md",
        "changelog.md",
    ]
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Links are written for the repository, where the README and the notebooks lie outside docs/."""
    here = page.file.src_uri
    source = next((name for name, each in (OUTSIDE | NOTEBOOKS).items() if each == here), f"docs/{here}")

    def relinked(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link[0]))
        return posixpath.relpath(_page(target), posixpath.dirname(here) or ".")

    return LINK.sub(relinked, markdown)


def _page(source: str) -> str:
    return (OUTSIDE | NOTEBOOKS).get(source, source.removeprefix("docs/"))


def _reference(part: str) -> str:
    package, top = importlib.import_module(f"fgraph.{part}"), importlib.import_module("fgraph")
    public = {name: getattr(top, name) for name in top.__all__}
    public = {
        name: each for name, each in public.items() if getattr(each, "__module__", "").startswith(package.__name__)
    }
    public |= {name: getattr(package, name) for name in getattr(package, "__all__", [])}
    entries = [
        f"::: {each.__name__}" if inspect.ismodule(each) else f"::: {each.__module__}.{each.__name__}"
        for each in public.values()
        if hasattr(each, "__name__") and (inspect.ismodule(each) or each.__module__.startswith("fgraph"))
    ]
    return "\n\n".join([f"# fgraph.{part}", package.__doc__ or "", *(entries or [f"::: {package.__name__}"])])


def _gallery() -> Iterator[tuple[str, str | bytes]]:
    """Each notebook with the outputs that it ships with, and an index that shows its first figure."""
    index = ["# Notebooks"]
    for source, page in NOTEBOOKS.items():
        text, resources = MarkdownExporter().from_filename(str(ROOT / source), {"unique_key": Path(page).stem})
        yield page, text
        figures = resources["outputs"]
        yield from ((f"notebooks/{name}", image) for name, image in figures.items())
        title, name = re.findall(r"^# (.+)", text, re.M)[0], posixpath.basename(page)
        index += [f"## [{title}]({name})", *(f"[![{title}]({figure})]({name})" for figure in list(figures)[:1])]
    yield "notebooks/index.md", "\n\n".join(index)
