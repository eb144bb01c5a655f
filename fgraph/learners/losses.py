"""Users' losses: their shape, their range and their labels."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fgraph._checks import real_number, whole_number
from fgraph._errors import Option, OptionError
from fgraph.graphs.base import Graph
from fgraph.inputs import Table, label_of, round_column, vector
from fgraph.learners.learner import Learner
from fgraph.solvers.kernel import Floats, bound, lean_kernel

MAX_ACTIONS = 10_000_000
LARGEST = 1e100  # sums and squares of such losses cannot overflow

FLOAT = np.dtype(float)

LossRange = tuple[Any, Any] | None  # each end is a number, or on a graph a number for each round


@dataclass(frozen=True, eq=False)
class Scale:
    """The declared range of the losses, and the map from it to [0, 1].

    The ends are both numbers or both vectors. A learner gets (loss - low) / `divisor`, and states its guarantee in
    units of `unit`.
    """

    low: Any
    high: Any
    declared: bool
    divisor: Any = 1.0
    unit: float = 1.0

    @staticmethod
    def of(loss_range: LossRange, graph: Graph | None = None) -> "Scale":
        if loss_range is None:
            return Scale(-LARGEST, LARGEST, False)
        if not isinstance(loss_range, tuple | list | np.ndarray) or len(loss_range) != 2:
            raise TypeError(f"loss_range must be (low, high) or None, not {loss_range!r:.80}")
        low, high = (_end(end, graph) for end in loss_range)
        if isinstance(widest := high - low, np.ndarray):
            low, high = (np.array(end) for end in np.broadcast_arrays(low, high))
            if (low > high).any():
                t = int(np.argmax(low > high))
                raise ValueError(f"loss_range must have low <= high, but round {t} has ({low[t]:g}, {high[t]:g})")
            widest = float(widest.max())
        if not widest > 0:
            raise ValueError(f"loss_range must be (low, high) with low < high, not {loss_range!r:.80}")
        return Scale(low, high, True, widest, widest)

    def fit(self, learner: Learner, graph: Graph) -> tuple["Scale", Learner]:
        """The scale that suits this learner, and the learner prepared for it."""
        if not self.declared and not learner.scale_free:
            advice = Option("loss_range"), ", or choose a ", Option("learner"), " that is built on AdaHedge"
            raise OptionError(f"{learner} is tuned to a known range: give ", *advice)
        if self.varies and (ranged := learner.for_ranges(widths := self.high - self.low)) is not None:
            return replace(self, divisor=np.where(widths > 0, widths, 1.0), unit=1.0), ranged.prepare(graph)
        if learner.ranges is not None:
            learner = learner.for_ranges(np.ones(len(graph))) or learner
        return self, learner.prepare(graph)

    @cached_property
    def varies(self) -> bool:
        return isinstance(self.low, np.ndarray)

    @cached_property
    def is_identity(self) -> bool:
        return not self.varies and self.loss_range in (None, (0, 1))

    @property
    def loss_range(self) -> LossRange:
        return (self.low, self.high) if self.declared else None

    def scaled(self, losses: Floats, rounds: int | tuple[slice, None] = np.s_[:, None]) -> Floats:
        """A table, or one round's losses, as the learner takes them."""
        if self.is_identity:
            return losses
        low, divisor = (each[rounds] if np.ndim(each) else each for each in (self.low, self.divisor))
        return (losses - low) / divisor

    def check(self, table: Table) -> None:
        values = table.values
        if self.varies:
            inside = (values >= self.low[:, None]) & (values <= self.high[:, None])
            cell = -1 if inside.all() else int(inside.argmin())
        else:
            cell = _first_outside(values.reshape(-1), self.low, self.high)
        if cell >= 0:
            t, action = divmod(cell, values.shape[1])
            self._refuse(t, table.place(t, action), values[t, action])

    def reader(self, actions: int | Sequence[Hashable]) -> Callable[[Any, int], Floats]:
        """The function that gives one round's checked losses, as a new array. It matches labels to the actions."""
        shape, first_outside = (action_count(actions),), bound(_first_outside, (), np.zeros(1), 0.0, 0.0)
        varies, low, high = self.varies, self.low, self.high

        def read(loss: Any, t: int) -> Floats:
            is_plain = type(loss) is np.ndarray and loss.dtype is FLOAT and loss.shape == shape
            values = (loss if is_plain else vector(loss, "the loss", actions)).copy()
            action = first_outside(values, low[t], high[t]) if varies else first_outside(values, low, high)
            if action >= 0:
                name = label_of(None if isinstance(actions, int) else actions, action)
                self._refuse(t, f"action {name}", values[action])
            return values

        return read

    def _refuse(self, t: int, place: str, value: float) -> None:
        if not math.isfinite(value):
            raise ValueError(f"the loss at {place} is {'NaN' if math.isnan(value) else value}; losses must be finite")
        low, high = (self.low[t], self.high[t]) if self.varies else (self.low, self.high)
        advice = "; give the true ", Option("loss_range"), ", or ", Option("loss_range", "None"), " if it is unknown"
        fault = f"the loss at {place} is {value:g}, outside the range [{low:g}, {high:g}]"
        raise OptionError(fault, *(advice if self.declared else ()))


def _end(end: Any, graph: Graph | None) -> float | Floats:
    if isinstance(end, int | float) or not np.ndim(end) or not isinstance(graph, Graph):
        return real_number(end, "an end of loss_range", -LARGEST, LARGEST)
    ends = round_column(graph, end, "an end of loss_range")
    if (wrong := ~(np.abs(ends) <= LARGEST)).any():
        raise ValueError(f"an end of loss_range is {ends[wrong][0]} in round {wrong.argmax()}; it must be within 1e100")
    return ends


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


@lean_kernel
def _first_outside(values: Floats, low: float, high: float) -> int:
    outside = 0
    for i in range(len(values)):
        outside += not ((values[i] >= low) & (values[i] <= high))
    for i in range(len(values) if outside else 0):
        if not low <= values[i] <= high:
            return i
    return -1
