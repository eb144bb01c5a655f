"""The one way in which every command names a feedback graph."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

import fgraph as fg
from fgraph.cli import values
from fgraph.cli.file_options import reader_options
from fgraph.cli.messages import UsageError, flag
from fgraph.cli.outputs import InputPath, same_file
from fgraph.graphs.base import MAX_ROUNDS, Graph


class Source(NamedTuple):
    """A graph as the user named it: a key of `_KINDS`, and the text that followed the flag, raw and parsed."""

    kind: str
    text: str
    value: Any

    @property
    def is_file(self) -> bool:
        return isinstance(self.value, InputPath)

    @property
    def implied_rounds(self) -> int | None:
        """A list of delays or of batch sizes settles the number of rounds."""
        if self.kind not in ("delayed", "batched") or len(self.value) == 1:
            return None
        return len(self.value) if self.kind == "delayed" else sum(self.value)

    def __str__(self) -> str:
        return self.text if self.is_file else f"{self.kind.replace('_', ' ')} {self.text}"


_RANDOM = ("random_dag", "random_partial_order")
_KINDS: dict[str, tuple[str, Callable[[str], Any], str]] = {
    "delayed": (
        "DELAY",
        values.listed(values.delay),
        "a loss is seen DELAY + 1 rounds later; or one delay per round, as in 2,0,inf",
    ),
    "batched": ("SIZE", values.listed(values.whole(1)), "a round sees all earlier batches; or the sizes, as in 3,4"),
    "bounded_recall": ("MEMORY", values.whole(0), "a round sees the last MEMORY rounds"),
    "window": ("RADIUS", values.listed(values.whole(0), 2), "a round sees RADIUS rounds on each side; or BEFORE,AFTER"),
    "random_dag": ("DENSITY", values.real(0, 1), "a round sees each earlier one with chance DENSITY"),
    "random_partial_order": ("DENSITY", values.real(0, 1), "the closure of --random-dag"),
    "events": ("FILE", InputPath, "an event log: a row sees the rows that ended before it started"),
    "edges": ("FILE", InputPath, "an edge table, or a graph file such as GraphML: the target sees the source"),
}
_LOG = ("start", "end", "duration", "time_unit", "never", "skip_bad_rows")
_DETAILS = {
    "reach": _RANDOM,
    **dict.fromkeys((*_LOG, "ties_visible"), ("events",)),
    **dict.fromkeys(("source", "target", "closure"), ("edges",)),
}


def add_graph_options(parser: ArgumentParser, title: str, *, several: bool = False) -> None:
    group = parser.add_argument_group(title)
    for kind, (metavar, parse, meaning) in _KINDS.items():
        group.add_argument(
            flag(kind),
            dest="graphs",
            action="extend",
            default=[],
            nargs="+" if several else 1,
            type=_source_type(kind, parse),
            metavar=metavar,
            help=meaning,
        )
    add = parser.add_argument_group("details of the graph").add_argument
    rounds = values.whole(1, MAX_ROUNDS)
    add("--rounds", type=rounds, nargs="+" if several else None, metavar="T", help="the length of a family's graph")
    add("--seed", type=values.whole(0), default=0, metavar="N", help="for all that is random (default: 0)")
    add("--reach", type=values.whole(0), metavar="N", help="a random graph's edges span at most N rounds")
    add("--start", metavar="COLUMN", help="of --events: when each round is played")
    add("--end", metavar="COLUMN", help="of --events: when its loss is known; empty for never")
    add("--duration", metavar="COLUMN", help="of --events, in place of --end: how long until its loss is known")
    add("--time-unit", metavar="UNIT", help="what plain numbers count beside dates or durations: ms, s, min, h, d")
    add("--never", nargs="+", metavar="VALUE", help="further ends that mean never, such as -1 or Unknown")
    add("--skip-bad-rows", action="store_true", default=None, help="leave out rows with no start or an earlier end")
    add("--ties-visible", action="store_true", default=None, help="a round also sees what ends just as it starts")
    add("--source", metavar="COLUMN", help="of --edges: the round that is seen")
    add("--target", metavar="COLUMN", help="of --edges: the round that sees it")
    add("--closure", action="store_true", default=None, help="a round sees all its ancestors in --edges")


def named_sources(options: Namespace, *, required: bool = True) -> Sequence[Source]:
    """The graphs that were named, once every detail is known to belong to one of them."""
    sources: list[Source] = options.graphs
    kinds = {source.kind for source in sources}
    for detail, owners in _DETAILS.items():
        if getattr(options, detail) is not None and kinds.isdisjoint(owners):
            raise UsageError(f"{flag(detail)} applies only with {' or '.join(map(flag, owners))}")
    if required and not sources:
        raise UsageError(f"name a feedback graph with one of {', '.join(map(flag, _KINDS))}")
    if "events" in kinds and (options.start is None or (options.end is None) == (options.duration is None)):
        raise UsageError("--events needs --start COLUMN, and either --end COLUMN or --duration COLUMN")
    if options.rounds is not None and all(source.is_file for source in sources):
        raise UsageError("--rounds applies only with a family such as --delayed")
    return sources


def one_source(options: Namespace, *, required: bool = True) -> Source | None:
    sources = named_sources(options, required=required)
    if len(sources) > 1:
        raise UsageError(f"name one graph, not both {flag(sources[0].kind)} and {flag(sources[1].kind)}")
    return sources[0] if sources else None


def build_graph(source: Source, options: Namespace, rounds: int | None) -> Graph:
    if source.kind == "events":
        log = {name: getattr(options, name) for name in _LOG if getattr(options, name) is not None}
        starts, ends = fg.files.read_events(source.value, **log, **reader_options(options, of_graph=True))
        if options.skip_bad_rows:
            options.left_out[source.text] = starts.attrs["left_out"]
        return fg.from_events(starts.array, ends.array, ties_visible=bool(options.ties_visible))
    if source.kind == "edges":
        layout = reader_options(options, of_graph=True)
        digraph = fg.files.read_edges(source.value, options.source, options.target, **layout)
        return fg.transitive(digraph) if options.closure else fg.from_networkx(digraph)
    if (rounds := rounds or source.implied_rounds) is None:
        raise UsageError(f"{flag(source.kind)} needs --rounds")
    family = getattr(fg, source.kind)
    if source.kind in _RANDOM:
        return family(rounds, source.value, options.seed, reach=options.reach)
    if source.kind == "bounded_recall":
        return family(rounds, source.value)
    if source.kind == "window" or len(source.value) == 1:
        return family(rounds, *source.value)
    return family(rounds, source.value)


def graph_for_rows(source: Source, options: Namespace, file: str, rows: int) -> Graph:
    """The graph that has a round for each row of `file`."""
    graph = build_graph(source, options, options.rounds or rows)
    if (rounds := len(graph) + len(left_out := options.left_out.get(source.text, ()))) != rows:
        raise ValueError(f"{file} has {rows:,} rows, but the graph ({source}) has {rounds:,} rounds")
    options.kept_rows = np.delete(np.arange(rows), left_out) if left_out else slice(None)
    return graph


def kept_rows(options: Namespace) -> Any:
    """After `graph_for_rows`, the rows that --skip-bad-rows has left, to index with."""
    return options.kept_rows


def log_columns(source: Source, options: Namespace, file: str) -> list[str]:
    """When `file` is also the event log, its columns of times, which are no actions."""
    is_log = source.kind == "events" and same_file(source.value, file) and options.graph_sheet in (None, options.sheet)
    return [name for name in (options.start, options.end, options.duration) if is_log and name is not None]


def _source_type(kind: str, parse: Callable[[str], Any]) -> Callable[[str], Source]:
    return lambda text: Source(kind, text, parse(text))
