"""The one way in which every command names a feedback graph."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import fgraph as fg
from fgraph.cli import values
from fgraph.cli.builders import BUILDERS, DETAILS, EDITS
from fgraph.cli.display import counted
from fgraph.cli.messages import UsageError, flag
from fgraph.cli.outputs import same_file
from fgraph.graphs.base import MAX_ROUNDS, Graph


class Source(NamedTuple):
    """A graph as the user named it: a key of `BUILDERS`, and the text that followed the flag, raw and parsed."""

    kind: str
    text: str
    value: Any
    others: tuple["Source", ...] = ()  # with --intersect

    @property
    def parts(self) -> tuple["Source", ...]:
        return self, *self.others

    @property
    def is_file(self) -> bool:
        """Whether a file gives the graph its rounds."""
        return BUILDERS[self.kind].length is None

    @property
    def implied_rounds(self) -> int | None:
        """A list of delays or of batch sizes settles the number of rounds."""
        return None if (length := BUILDERS[self.kind].length) is None else length(self.value)

    def title(self, graph: Graph) -> str:
        return f"{self}: {graph.kind} graph, {counted(len(graph), 'round')}"

    def __str__(self) -> str:
        return " and ".join(
            each.text if each.is_file else f"{each.kind.replace('_', ' ')} {each.text}" for each in self.parts
        )


def add_graph_options(parser: ArgumentParser, title: str, *, several: bool = False) -> None:
    add = parser.add_argument_group(title).add_argument
    for kind, builder in BUILDERS.items():
        listed: dict[str, Any] = {"dest": "graphs", "action": "extend", "default": [], "nargs": "+" if several else 1}
        add(flag(kind), type=partial(_source, kind), metavar=builder.metavar, help=builder.meaning, **listed)
    details = parser.add_argument_group("details of the graph")
    add, rounds = details.add_argument, values.whole(1, MAX_ROUNDS)
    add("--rounds", type=rounds, nargs="+" if several else None, metavar="T", help="the length of a family's graph")
    add("--seed", type=values.whole(0), default=0, metavar="N", help="for all that is random (default: 0)")
    for name in DETAILS:
        add_detail(details, name, f"of {', '.join(flag(kind) for kind in _owners(name) if kind in BUILDERS)}: ")
    add = parser.add_argument_group("changes to the graph").add_argument
    add("--intersect", action="store_true", help="a round sees what it sees in all the graphs that are named")
    for name, edit in EDITS.items():
        add(flag(name), type=edit.parse, metavar=edit.metavar, help=edit.meaning)


def add_detail(group: Any, name: str, owners: str = "") -> None:
    metavar, parse, meaning = DETAILS[name]
    form = {"metavar": metavar, "type": parse, "action": "append" if name == "never" else "store"}
    group.add_argument(flag(name), default=None, help=owners + meaning, **(form if parse else {"action": "store_true"}))


def named_sources(options: Namespace, *, required: bool = True) -> Sequence[Source]:
    """The graphs that were named, once every detail is known to belong to one of them."""
    sources: list[Source] = options.graphs
    edits = [name for name in EDITS if getattr(options, name) is not None]
    for detail in DETAILS:
        if getattr(options, detail) is not None and {*edits, *(each.kind for each in sources)}.isdisjoint(
            _owners(detail)
        ):
            raise UsageError(f"{flag(detail)} applies only with {' or '.join(map(flag, _owners(detail)))}")
    if (required or edits) and not sources:
        raise UsageError(f"name a feedback graph with one of {', '.join(map(flag, BUILDERS))}")
    if options.rounds is not None and all(source.is_file for source in sources):
        raise UsageError("--rounds applies only with a family such as --delayed")
    if not options.intersect:
        return sources
    if len(sources) < 2:
        raise UsageError("--intersect needs two graphs or more")
    # The first gives the others its length.
    first, *others = sorted(
        sources, key=lambda each: (each.kind != "events", not each.is_file, not each.implied_rounds)
    )
    return [first._replace(others=tuple(others))]


def one_source(options: Namespace) -> Source:
    sources = named_sources(options)
    if len(sources) > 1:
        both = f"{flag(sources[0].kind)} and {flag(sources[1].kind)}"
        raise UsageError(f"name one graph, not both {both}; or add --intersect")
    return sources[0]


def build_graph(source: Source, options: Namespace, rounds: int | None) -> Graph:
    if (rounds := rounds or source.implied_rounds) is None and not source.is_file:
        raise UsageError(f"{flag(source.kind)} needs --rounds")
    graph = BUILDERS[source.kind].build(rounds, source.value, options)
    if others := [BUILDERS[each.kind].build(len(graph), each.value, options) for each in source.others]:
        graph = fg.intersection(graph, *others)
    for name, edit in EDITS.items():
        if (value := getattr(options, name)) is not None:
            graph = edit.build(graph, value, options)
    return graph


def graph_for_rows(source: Source, options: Namespace, file: str, rows: int) -> tuple[Graph, Any]:
    """The graph that has a round for each row of `file`, and `rows_of` that file."""
    graph = build_graph(source, options, options.rounds or rows)
    return graph, rows_of(graph, source, options, file, rows)


def rows_of(graph: Graph, source: Source, options: Namespace, file: str, rows: int) -> Any:
    """Those of the `rows` of `file` that --skip-bad-rows has left, to index with."""
    if (rounds := len(graph) + len(left_out := options.left_out.get(source.text, ()))) != rows:
        raise ValueError(f"{file} has {rows:,} rows, but the graph ({source}) has {rounds:,} rounds")
    return np.delete(np.arange(rows), left_out) if left_out else slice(None)


def log_columns(source: Source, options: Namespace, file: str) -> list[str]:
    """When `file` is also the event log, its columns of times, which are no actions."""
    is_log = source.kind == "events" and same_file(source.value, file) and options.graph_sheet in (None, options.sheet)
    names = options.start, options.end, options.duration, options.expires
    return [name for name in names if is_log and name is not None]


def _source(kind: str, text: str) -> Source:
    return Source(kind, text, BUILDERS[kind].parse(text))


def _owners(detail: str) -> list[str]:
    return [name for name, builder in (BUILDERS | EDITS).items() if detail in builder.details]
