"""Every way to name a graph with flags. A new builder is one entry of `BUILDERS`, and a new edit of `EDITS`."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

import fgraph as fg
from fgraph._libraries import nx, pd
from fgraph.cli import values
from fgraph.cli.file_options import reader_options
from fgraph.cli.messages import UsageError
from fgraph.cli.outputs import InputPath
from fgraph.cli.values import given_options
from fgraph.graphs.base import MAX_ROUNDS, Graph

LOG = ("start", "end", "duration", "time_unit", "never", "skip_bad_rows")
_COUNT, _CHANCE = values.whole(0), values.real(0, 1)


class Builder(NamedTuple):
    """`build` takes the number of rounds, the flag's parsed value and all the options."""

    metavar: str
    parse: Callable[[str], Any]
    meaning: str
    build: Callable[[Any, Any, Namespace], Graph]
    details: tuple[str, ...] = ()
    length: Callable[[Any], int | None] | None = lambda _: None  # that the value implies; None if only the file knows


def _one_or_all(numbers: list[Any]) -> Any:
    return numbers[0] if len(numbers) == 1 else numbers


def read_log(file: str, options: Namespace) -> "tuple[pd.Series, pd.Series]":
    if options.start is None or (options.end is None) == (options.duration is None):
        raise UsageError("--events needs --start COLUMN, and either --end COLUMN or --duration COLUMN")
    starts, ends = fg.files.read_events(file, **given_options(options, *LOG), **reader_options(options, of_graph=True))
    if options.skip_bad_rows:
        options.left_out[file] = starts.attrs["left_out"]
    return starts, ends


def _events(_: None, file: str, options: Namespace) -> Graph:
    """Rows go by position, whatever index the file stores."""
    from fgraph.files.events import after_lifetime, read_expiries

    if options.expires is not None and options.lifetime is not None:
        raise UsageError("give --expires or --lifetime, not both")
    (starts, ends), expires = read_log(file, options), None
    if options.expires is not None:
        column = read_expiries(file, options.expires, options.never or (), **reader_options(options, of_graph=True))
        expires = column.drop(list(starts.attrs["left_out"])).array
    elif options.lifetime is not None:
        starts, ends, expires = after_lifetime(starts, ends, options.lifetime, options.time_unit)
    return fg.from_events(starts.array, ends.array, ties_visible=bool(options.ties_visible), expires=expires)


def _digraph(file: str, options: Namespace) -> Any:
    return fg.files.read_edges(file, options.source, options.target, **reader_options(options, of_graph=True))


def _agents(rounds: int, network: Any, options: Namespace) -> Graph:
    count = network if isinstance(network, int) else len(network)
    if rounds % count:
        raise ValueError(
            f"each of the {count:,} agents plays once a step, and {rounds:,} rounds are no multiple of that"
        )
    links = nx.cycle_graph(count) if isinstance(network, int) else network
    return fg.agents(links.to_undirected() if options.two_way else links, rounds // count, options.memory)


def _network(file: str, options: Namespace) -> Any:
    """Numbered agents play in the order of their numbers, and others as the file meets them."""
    links = _digraph(file, options)
    ordered = type(links)()
    ordered.add_nodes_from(sorted(links) if all(isinstance(node, int) for node in links) else links)
    ordered.add_edges_from(links.edges)
    return ordered


def _block_sparse(rounds: int | None, file: str, options: Namespace) -> Graph:
    if options.block_size is None:
        raise UsageError("--block-sparse needs --block-size N")
    reading: dict[str, Any] = {"header": False} | reader_options(options, of_graph=True)
    layout = fg.files.read_table(file, **reading)
    return fg.block_sparse(layout.to_numpy(), options.block_size, causal=bool(options.causal))


# fmt: off
BUILDERS = {
    "delayed": Builder(
        "DELAY", values.listed(values.delay), "a loss is seen DELAY + 1 rounds later; or one delay per round: 2,0,inf",
        lambda rounds, delays, _: fg.delayed(rounds, _one_or_all(delays)),
        length=lambda delays: len(delays) if len(delays) > 1 else None,
    ),
    "batched": Builder(
        "SIZE", values.listed(values.whole(1)), "a round sees all earlier batches; or the sizes, as in 3,4",
        lambda rounds, sizes, options: fg.batched(rounds, _one_or_all(sizes), memory=options.memory), ("memory",),
        length=lambda sizes: sum(sizes) if len(sizes) > 1 else None,
    ),
    "bounded_recall": Builder(
        "MEMORY", _COUNT, "a round sees the last MEMORY rounds",
        lambda rounds, memory, options: fg.bounded_recall(rounds, memory, **given_options(options, "delay")),
        ("delay",),
    ),
    "window": Builder(
        "RADIUS", values.listed(_COUNT, 2), "a round sees RADIUS rounds on each side; or BEFORE,AFTER",
        lambda rounds, radii, _: fg.window(rounds, *radii),
    ),
    "lagged": Builder(
        "LAGS", values.listed(values.whole(-MAX_ROUNDS)), "round t sees t - lag for each lag, as in 1,7,28",
        lambda rounds, lags, _: fg.lagged(rounds, lags),
    ),
    "sink_attention": Builder(
        "MEMORY", _COUNT, "a round sees the last MEMORY rounds, and the first few",
        lambda rounds, memory, options: fg.sink_attention(rounds, memory, **given_options(options, "sinks")),
        ("sinks",),
    ),
    "longformer": Builder(
        "RADIUS", _COUNT, "a two-sided window, with global rounds that see and are seen by all",
        lambda rounds, radius, options: fg.longformer(
            rounds, radius, **given_options(options, "global_rounds", "dilation", "causal")
        ),
        ("global_rounds", "dilation", "causal"),
    ),
    "block_sparse": Builder(
        "FILE", InputPath, "a square table of 0 and 1: block i sees block j where row i has 1 in column j",
        _block_sparse, ("block_size", "causal"), length=None,
    ),
    "ring": Builder(
        "AGENTS", values.whole(1, MAX_ROUNDS), "agents on a ring play in turn; a loss takes a step to cross a link",
        _agents, ("memory",),
    ),
    "agents": Builder(
        "FILE", InputPath, "the same on a network, read as --edges is",
        lambda rounds, file, options: _agents(rounds, _network(file, options), options),
        ("memory", "two_way", "source", "target"),
    ),
    "random_dag": Builder(
        "DENSITY", _CHANCE, "a round sees each earlier one with chance DENSITY",
        lambda rounds, density, options: fg.random_dag(rounds, density, options.seed, reach=options.reach), ("reach",),
    ),
    "random_partial_order": Builder(
        "DENSITY", _CHANCE, "the closure of --random-dag",
        lambda rounds, density, options: fg.random_partial_order(rounds, density, options.seed, reach=options.reach),
        ("reach",),
    ),
    "events": Builder(
        "FILE", InputPath, "an event log: a row sees the rows that ended before it started",
        _events, (*LOG, "expires", "lifetime", "ties_visible"), length=None,
    ),
    "edges": Builder(
        "FILE", InputPath, "an edge table, or a graph file such as GraphML: the target sees the source",
        lambda _, file, options: (fg.transitive if options.closure else fg.from_networkx)(_digraph(file, options)),
        ("source", "target", "closure"), length=None,
    ),
}

# Applied to every graph in this order. Here `build` takes the graph in place of the number of rounds.
# Each random step has a seed of its own, or it would repeat the draws of the one before.
EDITS = {
    "add_edges": Builder(
        "FILE", InputPath, "the target of each of these edges also sees its source",
        lambda graph, file, options: fg.add_edges(graph, _digraph(file, options).edges), ("source", "target"),
    ),
    "remove_edges": Builder(
        "FILE", InputPath, "or no longer sees it",
        lambda graph, file, options: fg.remove_edges(graph, _digraph(file, options).edges), ("source", "target"),
    ),
    "drop_edges": Builder(
        "CHANCE", _CHANCE, "a round misses each loss that it would see with this chance",
        lambda graph, chance, options: fg.drop_edges(graph, chance, options.seed + 1),
    ),
    "drop_losses": Builder(
        "CHANCE", _CHANCE, "a loss reaches no round at all with this chance",
        lambda graph, chance, options: fg.drop_losses(graph, chance, options.seed + 2),
    ),
}

# A detail's metavar, type and meaning. One without a type is a switch.
DETAILS: dict[str, tuple[str, Callable[[str], Any] | None, str]] = {
    "memory": ("N", _COUNT, "only the last N batches or steps are seen"),
    "delay": ("N", _COUNT, "the recall ends N rounds earlier"),
    "sinks": ("N", _COUNT, "how many first rounds all see (default: 4)"),
    "global_rounds": ("ROUNDS", values.listed(_COUNT), "the global rounds, as in 0,512"),
    "dilation": ("N", values.whole(1), "the neighbours lie N rounds apart"),
    "block_size": ("N", values.whole(1), "the rounds in a block"),
    "causal": ("", None, "no round sees a later one"),
    "two_way": ("", None, "each link carries losses both ways"),
    "reach": ("N", _COUNT, "an edge spans at most N rounds"),
    "start": ("COLUMN", str, "when each round is played"),
    "end": ("COLUMN", str, "when its loss is known; empty for never"),
    "duration": ("COLUMN", str, "in place of --end, how long until then"),
    "expires": ("COLUMN", str, "the last time at which its loss is seen"),
    "lifetime": ("LENGTH", str, "or how long after its end that is, as in 24h"),
    "time_unit": ("UNIT", str, "what plain numbers count beside dates or durations: ms, s, min, h, d"),
    "never": ("VALUE", str, "an end that means never, such as -1 or Unknown; may be repeated"),
    "skip_bad_rows": ("", None, "leave out rows with no start or an earlier end"),
    "ties_visible": ("", None, "a round also sees what ends just as it starts"),
    "source": ("COLUMN", str, "the round that is seen"),
    "target": ("COLUMN", str, "the round that sees it"),
    "closure": ("", None, "a round sees all its ancestors"),
}
# fmt: on
