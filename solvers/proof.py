"""A bracket on an optimum, with the certificate of each end."""

from typing import Any, Generic, NamedTuple, TypeVar

Below = TypeVar("Below")
Above = TypeVar("Above")


class Proof(NamedTuple, Generic[Below, Above]):
    """`witness` shows that `below` is feasible, where a search would take too long to."""

    lower: float
    upper: float
    below: Below
    above: Above
    witness: Any = None

    @property
    def gap(self) -> float:
        return relative_gap(self.lower, self.upper)

    def tightened(self, other: "Proof[Below, Above] | None") -> "Proof[Below, Above]":
        """The better end of either, on each side."""
        if other is None:
            return self
        low, high = max(self, other, key=lambda each: each.lower), min(self, other, key=lambda each: each.upper)
        return Proof(min(low.lower, high.upper), high.upper, low.below, high.above, low.witness)


class Trend:
    """The best gap after each step of a method."""

    def __init__(self, patience: int) -> None:
        self._patience, self._best = patience, [1.0]

    def record(self, gap: float) -> None:
        self._best.append(min(gap, self._best[-1]))

    def is_slower_than(self, factor: float) -> bool:
        """Whether the second half of the steps failed to shrink the gap by this factor."""
        return len(self._best) > self._patience and self._best[-1] >= factor * self._best[len(self._best) // 2]


def relative_gap(lower: float, upper: float) -> float:
    return (upper - lower) / upper if upper else 0.0
