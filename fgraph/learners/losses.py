"""Users' losses: their shape, their range and their labels."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fgraph._checks import real_number, whole_number
from fgraph._errors import Option, OptionError
from fgraph.inputs import Table, label_of, round_table, vector
from fgraph.learners.learner import Learner
from fgraph.solvers.kernel import Floats, kernel

__all__ = ["round_table"]

MAX_ACTIONS = 10_000_000
LARGEST = 1e100  # sums and squares of such losses cannot overflow

FLOAT = np.dtype(float)

LossRange = tuple[float, float] | None


@dataclass(frozen=True)
class Scale:
    """The declared range of the losses, and the map from it to [0, 1]."""

    low: float
    high: float
    declared: bool

    @staticmethod
    def of(loss_range: LossRange, learner: Learner) -> "Scale":
        if loss_range is None:
            if not learner.scale_free:
                advice = Option("loss_range"), ", or choose a ", Option("learner"), " that is built on AdaHedge"
                raise OptionError(f"{learner} is tuned to a known range: give ", *advice)
            return Scale(-LARGEST, LARGEST, False)
        if not isinstance(loss_range, tuple | list | np.ndarray) or len(loss_range) != 2:
            raise TypeError(f"loss_range must be (low, high) or None, not {loss_range!r}")
        low, high = (real_number(end, "an end of loss_range", -LARGEST, LARGEST) for end in loss_range)
        if not low < high:
            raise ValueError(f"loss_range must be (low, high) with low < high, not {loss_range!r}")
        return Scale(low, high, True)

    @property
    def loss_range(self) -> LossRange:
        return (self.low, self.high) if self.declared else None

    @property
    def width(self) -> float:
        return self.high - self.low if self.declared else 1.0

    def unit(self, losses: Floats) -> Floats:
        return losses if self.loss_range in (None, (0, 1)) else (losses - self.low) / self.width

    def check(self, table: Table) -> None:
        if (cell := _first_outside(table.values.reshape(-1), self.low, self.high)) >= 0:
            self._refuse(table.place(*divmod(cell, table.values.shape[1])), table.values.flat[cell])

    def vector(self, loss: Any, actions: int | Sequence[Hashable]) -> Floats:
        """One round's checked losses, as a new array. A mapping or Series is matched to named actions by key."""
        is_plain = type(loss) is np.ndarray and loss.dtype is FLOAT and loss.shape == (action_count(actions),)
        values = (loss if is_plain else vector(loss, "the loss", actions)).copy()
        if (action := _first_outside.compiled(values, self.low, self.high)) >= 0:  # type: ignore[attr-defined]
            self._refuse(f"action {label_of(None if isinstance(actions, int) else actions, action)}", values[action])
        return values

    def _refuse(self, place: str, value: float) -> None:
        if not math.isfinite(value):
            raise ValueError(f"the loss at {place} is {'NaN' if math.isnan(value) else value}; losses must be finite")
        advice = "; give the true ", Option("loss_range"), ", or ", Option("loss_range", "None"), " if it is unknown"
        fault = f"the loss at {place} is {value:g}, outside the range [{self.low:g}, {self.high:g}]"
        raise OptionError(fault, *(advice if self.declared else ()))


def check_actions(actions: Any) -> int | tuple[Hashable, ...]:
    """A number of actions, or their distinct names."""
    if isinstance(actions, str) or not hasattr(actions, "__len__"):
        return whole_number(actions, "actions", 1, MAX_ACTIONS)
    whole_number(len(actions), "the number of actions", 1, MAX_ACTIONS)
    if len(set(actions)) < len(actions):
        raise ValueError("the actions' names must be distinct")
    return tuple(actions)


def action_count(actions: int | Sequence[Hashable]) -> int:
    return actions if isinstance(actions, int) else len(actions)


@kernel
def _first_outside(values: Floats, low: float, high: float) -> int:
    outside = 0
    for i in range(len(values)):
        outside += not ((values[i] >= low) & (values[i] <= high))
    for i in range(len(values) if outside else 0):
        if not low <= values[i] <= high:
            return i
    return -1
