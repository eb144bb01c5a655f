"""Column generation: solve on a pool of sets, add those that the solution misprices, and repeat until none is left."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np

from fgraph.solvers.kernel import Bools, Ints
from fgraph.solvers.progress import Progress
from fgraph.solvers.proof import Proof
from fgraph.solvers.ragged import Lists


class Restricted(NamedTuple):
    """The solution on a pool. One end of `proof` holds for the pool only. `idle` marks the sets that it can spare."""

    proof: Proof[Any, Any]
    idle: Bools


class Pricing(Protocol):
    def restricted(self, sets: Lists, accuracy: float) -> Restricted: ...

    def priced(self, proof: Proof[Any, Any], accuracy: float, exact: bool) -> tuple[Proof[Any, Any], Iterable[Ints]]:
        """A proof that holds for every set, and sets to add. Unless `exact`, it may be weak, and should be quick."""


def generate(
    pricing: Pricing, sets: Iterable[Ints], best: Proof[Any, Any] | None, rounds: int, tol: float, clock: Progress
) -> Proof[Any, Any]:
    """Improve on `best`, beginning with the pool `sets`. The accuracy rises as new sets become rare."""
    pool, accuracy, due = _Pool(sets), max(1e-3, tol / 4), 0.0
    while True:
        restricted = pricing.restricted(pool.lists(), accuracy)
        pool.retire(restricted.idle)
        latest, found = pricing.priced(restricted.proof, accuracy, False)
        best, added = latest.tightened(best), pool.add(found)
        # The exact search can be long. It waits while the quick one is fruitful, or has had less work and finds any.
        is_due = not added or (added < rounds / 16 and clock.spent >= due) or clock.expired
        if best.gap > max(tol, 2 * accuracy) and is_due:
            started, (latest, found) = clock.spent, pricing.priced(restricted.proof, accuracy, True)
            best, added, due = latest.tightened(best), added + pool.add(found), 2 * clock.spent - started
        clock.tick(0, f"gap {best.gap:.0e}")
        if best.gap <= tol or clock.expired or (not added and accuracy <= tol / 4):
            return best
        if added < rounds / 8:
            accuracy = max(tol / 4, accuracy / (10 if added else 1000))


class _Pool:
    """Sorted sets of rounds, without repeats. A set is retired at most once, so the process cannot cycle."""

    def __init__(self, sets: Iterable[Ints]) -> None:
        self._active: dict[bytes, Ints] = {}
        self._retired: set[bytes] = set()
        self.add(sets)

    def lists(self) -> Lists:
        return Lists.of(list(self._active.values()))

    def add(self, sets: Iterable[Ints]) -> int:
        """Returns how many were new."""
        before = len(self._active)
        for members in sets:
            self._active.setdefault(np.sort(members).astype(np.int32).tobytes(), members)
        return len(self._active) - before

    def retire(self, idle: Bools) -> None:
        for key, is_idle in zip(list(self._active), idle.tolist(), strict=True):
            if is_idle and key not in self._retired:
                self._retired.add(key)
                del self._active[key]
