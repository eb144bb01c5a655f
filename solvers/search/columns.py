"""The working set of column generation."""

from collections.abc import Iterable

import numpy as np

from fgraph.solvers.kernel import Bools, Ints
from fgraph.solvers.ragged import Lists


class ColumnPool:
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
            self._active.setdefault(members.astype(np.int32).tobytes(), members)
        return len(self._active) - before

    def retire(self, unused: Bools, unattractive: Bools) -> None:
        """Drop the sets, in the order of `lists`, for which both hold."""
        for key, idle in zip(list(self._active), (unused & unattractive).tolist(), strict=True):
            if idle and key not in self._retired:
                self._retired.add(key)
                del self._active[key]
