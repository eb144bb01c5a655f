"""Caches that hold the k items of highest score, on a trace of requests."""

import heapq

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel


@kernel
def _item_of(key: float, items: int) -> int:
    return items - 1 - int(key) % items


@kernel
def raise_key(keys: Floats, item: int, played: int, by_recency: bool) -> None:
    """A cache's key is N score + N - 1 - item. A request sets the score to the time, or else adds 1 to it."""
    keys[item] = (played + 2.0) * len(keys) - 1 - item if by_recency else keys[item] + len(keys)


@kernel
def serve_cache(requests: Ints, played: int, by_recency: bool, keys: Floats, highest: Floats) -> Floats:
    """The hits of a cache that holds the requested items among those whose `keys` are `highest`."""
    items, hits, heap = len(keys), np.empty(len(requests)), list(highest)
    heapq.heapify(heap)
    for t in range(len(requests)):
        item = requests[t]
        old = keys[item]
        hits[t] = old >= max(heap[0], items)
        raise_key(keys, item, played + t, by_recency)
        if old < heap[0] < keys[item]:
            heapq.heapreplace(heap, keys[item])
        while keys[_item_of(heap[0], items)] != heap[0]:  # only the least key is kept fresh
            heapq.heapreplace(heap, keys[_item_of(heap[0], items)])
    return hits
