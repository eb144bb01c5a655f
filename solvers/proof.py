"""A bracket on an optimum, with the certificate of each end."""

from typing import Generic, NamedTuple, TypeVar

Below = TypeVar("Below")
Above = TypeVar("Above")


class Proof(NamedTuple, Generic[Below, Above]):
    lower: float
    upper: float
    below: Below
    above: Above

    @property
    def gap(self) -> float:
        return relative_gap(self.lower, self.upper)

    def tightened(self, other: "Proof[Below, Above] | None") -> "Proof[Below, Above]":
        """The better end of either, on each side."""
        if other is None:
            return self
        low, high = max(self, other, key=lambda each: each.lower), min(self, other, key=lambda each: each.upper)
        return Proof(min(low.lower, high.upper), high.upper, low.below, high.above)


def relative_gap(lower: float, upper: float) -> float:
    return (upper - lower) / upper if upper else 0.0
