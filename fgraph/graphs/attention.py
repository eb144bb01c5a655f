"""Attention patterns, stored without their masks. A round never sees itself, so a mask's diagonal is left out."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fgraph._checks import whole_number
from fgraph.graphs.base import Graph, check_rounds
from fgraph.graphs.composite import composite_graph
from fgraph.graphs.edges import matrix_lists
from fgraph.graphs.families import batched, window
from fgraph.graphs.global_rounds import GlobalRoundsGraph
from fgraph.graphs.recognition import recognise, simplest
from fgraph.solvers.ragged import Lists


def longformer(
    rounds: int, radius: int, global_rounds: Iterable[int] = (), *, dilation: int = 1, causal: bool = False
) -> Graph:
    """A Longformer attention pattern: `radius` neighbours on each side, `dilation` apart, and global rounds
    that see and are seen by all. With `causal`, no round sees a later one.

    >>> longformer(8, 1, [0]).visible(4)
    array([0, 3, 5])
    """
    rounds, radius = check_rounds(rounds), whole_number(radius, "radius")
    strands = min(whole_number(dilation, "dilation", 1), rounds)
    is_hub = np.zeros(rounds, bool)
    is_hub[[whole_number(t, "a global round", 0, rounds - 1) for t in global_rounds]] = True
    hubs, others = np.flatnonzero(is_hub), np.flatnonzero(~is_hub)
    if not len(others):
        return _complete(rounds, causal)

    # A dilated window is several plain ones, interleaved.
    members = Lists.grouping(np.arange(rounds) % strands, strands)
    windows = {size: window(size, radius, 0 if causal else radius) for size in set(members.sizes.tolist())}
    local = composite_graph(batched(strands, strands), [windows[size] for size in members.sizes.tolist()], members)
    if not len(hubs):
        return local
    local = local.induced(others)
    if not causal:
        return composite_graph(_complete(2, False), [_complete(len(hubs), False), local], Lists.of([hubs, others]))
    leading, trailing = others[0], rounds - 1 - others[-1]
    if leading + trailing < len(hubs):
        graph = GlobalRoundsGraph(local, hubs)
        return simplest(graph) if local.is_transitive else graph
    parts = [local if size is None else _complete(size, True) for size in (leading, None, trailing) if size != 0]
    return composite_graph(_complete(len(parts), True), parts)


def sink_attention(rounds: int, memory: int, sinks: int = 4) -> Graph:
    """A causal window with attention sinks: round t sees t - memory .. t - 1, and the first `sinks` rounds.

    >>> sink_attention(9, 2, sinks=1).visible(6)
    array([0, 4, 5])
    """
    sinks = min(whole_number(sinks, "sinks"), check_rounds(rounds))
    return longformer(rounds, whole_number(memory, "memory"), range(sinks), causal=True)


def block_sparse(layout: Any, size: int, *, causal: bool = False, rounds: int | None = None) -> Graph:
    """Blocks of `size` rounds, in which block i sees all of block j when layout[i, j] is true.

    `layout` is a square 0/1 matrix, dense or sparse. With `causal`, no round sees a later one. `rounds` cuts the last
    block short.

    >>> block_sparse([[1, 0, 0], [0, 1, 0], [1, 0, 1]], 2, causal=True).visible(5)
    array([0, 1, 4])
    """
    blocks, size = matrix_lists(layout, transpose=False)[0], whole_number(size, "the block size", 1)
    rounds = check_rounds(len(blocks) * size if rounds is None else rounds)
    if -(-rounds // size) != len(blocks):
        raise ValueError(f"{rounds:,} rounds make {-(-rounds // size):,} blocks, but the layout has {len(blocks):,}")
    viewer, seen = blocks.owners, blocks.members
    sizes = np.minimum(min(size, rounds), rounds - min(size, rounds) * np.arange(len(blocks)))
    shapes = list(zip(sizes.tolist(), np.isin(np.arange(len(blocks)), seen[seen == viewer]).tolist(), strict=True))
    parts = {(n, is_on): _complete(n, causal) if is_on else batched(n, n) for n, is_on in set(shapes)}
    outer = recognise(blocks.where(seen < viewer if causal else seen != viewer))
    return composite_graph(outer, [parts[shape] for shape in shapes])


def _complete(rounds: int, causal: bool) -> Graph:
    return window(rounds, rounds, 0 if causal else rounds)
