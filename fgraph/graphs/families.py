"""The standard families of feedback graphs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph._checks import Seed, real_number, whole_number
from fgraph.graphs.base import Graph, check_edge_count, check_rounds
from fgraph.graphs.edges import closure_of
from fgraph.graphs.expiring import expiring_graph
from fgraph.graphs.recognition import recognise
from fgraph.graphs.transitive import ArrivalGraph, TransitiveGraph, arrival_graph
from fgraph.graphs.window import window_graph
from fgraph.inputs import as_pandas, floats
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.ragged import Lists


def delayed(rounds: int, delay: float | ArrayLike) -> ArrivalGraph:
    """Loss s is first seen at round s + delay + 1. Give one delay, or one per round; inf means never.

    >>> delayed(6, 2).visible(4)
    array([0, 1])
    """
    rounds = check_rounds(rounds)
    return arrival_graph(np.arange(rounds), _first_viewers(rounds, delay))


def batched(rounds: int, size: int | ArrayLike, *, memory: int | None = None) -> Graph:
    """A round sees all earlier batches, or the last `memory` of them.

    Give one size (the last batch may be short) or the list of sizes.

    >>> batched(6, [1, 3, 2]).visible(4), batched(6, [1, 3, 2], memory=1).visible(4)
    (array([0, 1, 2, 3]), array([1, 2, 3]))
    """
    rounds = check_rounds(rounds)
    sizes = _whole_numbers(size, "batch size", 1)
    if sizes.ndim and sizes.sum() != rounds:
        raise ValueError(f"the batch sizes add up to {sizes.sum():,.0f}, not to the {rounds:,} rounds")
    width = int(min(sizes.min(), rounds))
    stops = np.cumsum(sizes).astype(np.int32) if sizes.ndim else np.append(np.arange(width, rounds, width), rounds)
    turn, lengths = np.arange(rounds), np.diff(stops, prepend=0)
    if memory is None:
        return arrival_graph(turn, np.repeat(stops, lengths))
    last_batch = np.minimum(np.arange(len(stops)) + min(whole_number(memory, "memory"), rounds), len(stops) - 1)
    return expiring_graph(turn, np.repeat(stops, lengths), np.repeat(stops[last_batch] - 1, lengths))


def bounded_recall(rounds: int, memory: int, *, delay: float | ArrayLike = 0) -> Graph:
    """Round t sees t - delay - memory .. t - delay - 1.

    With a delay for each round, loss s is visible for `memory` rounds from round s + delay[s] + 1.

    >>> bounded_recall(9, 2).visible(7), bounded_recall(9, 2, delay=3).visible(7)
    (array([5, 6]), array([2, 3]))
    """
    rounds, memory = check_rounds(rounds), whole_number(memory, "memory")
    if type(delay) is int and not delay:
        return window(rounds, memory, 0)
    first = _first_viewers(rounds, delay)
    return expiring_graph(np.arange(rounds, dtype=np.int32), first, first + min(memory, rounds) - 1)


def window(rounds: int, before: int, after: int | None = None) -> Graph:
    """Round t sees t - before .. t + after, without itself. By default the window is symmetric.

    >>> window(6, 1).visible(4)
    array([3, 5])
    """
    rounds, before = check_rounds(rounds), whole_number(before, "before")
    after = before if after is None else whole_number(after, "after")
    return window_graph(rounds, min(before, rounds - 1), min(after, rounds - 1))


def random_dag(rounds: int, density: float = 0.5, seed: Seed = None, *, reach: int | None = None) -> Graph:
    """Round t sees each earlier round, or each of the last `reach`, independently with chance `density`."""
    return recognise(_random_parents(rounds, density, seed, reach))


def random_partial_order(
    rounds: int, density: float = 0.5, seed: Seed = None, *, reach: int | None = None
) -> TransitiveGraph:
    """The closure of `random_dag` with the same arguments."""
    return closure_of(_random_parents(rounds, density, seed, reach))


def _first_viewers(rounds: int, delay: float | ArrayLike) -> Ints:
    delays = _whole_numbers(delay, "delay", 0)
    if delays.ndim and len(delays) != rounds:
        raise ValueError(f"{len(delays):,} delays were given for {rounds:,} rounds")
    return np.minimum(np.arange(1, rounds + 1) + delays, rounds).astype(np.int32)


def _random_parents(rounds: int, density: float, seed: Seed, reach: int | None) -> Lists:
    rounds, density = check_rounds(rounds), real_number(density, "density", 0, 1)
    reach = rounds if reach is None else min(whole_number(reach, "reach"), rounds)
    candidates = np.minimum(np.arange(rounds), reach)
    last = np.cumsum(candidates)
    check_edge_count(density * last[-1])
    rng = np.random.default_rng(seed)
    # Geometric gaps between the chosen pairs cost one draw per edge rather than one per pair.
    chosen = [np.array([-1])]
    while density and chosen[-1][-1] < last[-1]:
        gaps = np.minimum(rng.geometric(density, int(density * last[-1] / 4) + 16), last[-1] + 1)
        chosen.append(chosen[-1][-1] + np.cumsum(gaps))
    pairs = np.concatenate(chosen)[1:]
    pairs = pairs[pairs < last[-1]]
    child = np.searchsorted(last, pairs, "right")
    return Lists.sized(child - (last[child] - pairs), np.bincount(child, minlength=rounds))


def _whole_numbers(values: Any, name: str, minimum: int) -> Floats:
    """One number or a vector of them, each whole or infinite."""
    if hasattr(values, "__len__") and getattr(values, "ndim", 1) > 0:
        check_rounds(max(len(values), 1))
    values = as_pandas(values)
    if np.asarray(values).dtype.kind == "b":
        raise TypeError(f"a {name} must be a number or a list of numbers, not true or false")
    numbers = floats(values, f"the {name}")
    if numbers.ndim > 1:
        raise ValueError(f"give one {name} or a list of them, not an array of shape {numbers.shape}")
    wrong = ~((numbers >= minimum) & (numbers == np.floor(numbers)))
    if wrong.any():
        place = f" at position {wrong.argmax()}" if numbers.ndim else ""
        value = numbers.flat[wrong.argmax()]
        problem = (
            "missing or NaN" if np.isnan(value) else "negative" if value < 0 else "fractional" if value else "zero"
        )
        hint = ", or inf for a loss that never comes" * (name == "delay")
        raise ValueError(f"the {name}{place} is {problem} ({value:g}); it must be a whole number >= {minimum}{hint}")
    return numbers
