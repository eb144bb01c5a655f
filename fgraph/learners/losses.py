"""Users' losses: their shape, their range and their labels."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fgraph._checks import real_number, whole_number
from fgraph._errors import Option, OptionError
from fgraph.graphs.base import Graph
from fgraph.learners.learner import Learner
from fgraph.solvers.kernel import Floats, kernel

MAX_ACTIONS = 10_000_000
MAX_CELLS = 500_000_000
LARGEST = 1e100  # sums and squares of such losses cannot overflow

LossRange = tuple[float, float] | None


class RoundTable(NamedTuple):
    """A float matrix with a row per round, in the graph's order, and the user's names for rows and columns."""

    values: Floats
    rows: Any
    columns: Any

    def place(self, row: int, column: int) -> str:
        return f"row {_name(self.rows, row)}, column {_name(self.columns, column)}"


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

    def check(self, table: RoundTable) -> None:
        if (cell := _first_outside(table.values.reshape(-1), self.low, self.high)) >= 0:
            self._refuse(table.place(*divmod(cell, table.values.shape[1])), table.values.flat[cell])

    def vector(self, loss: Any, actions: int | Sequence[Hashable]) -> Floats:
        """One round's checked losses, as a new array. A mapping or Series is matched to named actions by key."""
        if not isinstance(actions, int) and hasattr(loss, "keys"):
            if len(loss) != len(actions) or not all(name in loss for name in actions):
                raise ValueError(f"the loss is given for {list(loss.keys())}, but the actions are {list(actions)}")
            loss = [loss[name] for name in actions]
        vector, count = _floats(loss, "the loss").copy(), action_count(actions)
        if vector.shape != (count,):
            raise ValueError(f"the loss must have one entry for each of {count} actions, not the shape {vector.shape}")
        if (action := _first_outside(vector, self.low, self.high)) >= 0:
            self._refuse(f"action {_name(None if isinstance(actions, int) else actions, action)}", vector[action])
        return vector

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


def round_table(graph: Graph, data: Any, name: str) -> RoundTable:
    """An array as it is; a DataFrame by label if the graph has labels, and by position otherwise."""
    shape = getattr(data, "shape", ())
    if math.prod(shape) > MAX_CELLS:
        raise ValueError(
            f"{name} has {math.prod(shape):,} entries, above the limit of {MAX_CELLS:,}; step live instead"
        )
    rows, columns = graph.labels, None
    if hasattr(data, "columns") and hasattr(data, "index"):
        data = _aligned(graph, data, name).infer_objects()
        rows, columns = data.index, data.columns
        for column, dtype in data.dtypes.items():
            if dtype.kind not in "biuf":
                raise TypeError(f"column {column!r} of {name} holds {dtype} values, not numbers")
        data = data.to_numpy(float, na_value=np.nan)
    values = _floats(data, name)
    if values.ndim != 2 or len(values) != len(graph) or not values.shape[1]:
        raise ValueError(
            f"{name} must have a row for each of the {len(graph):,} rounds and at least one column, not the "
            f"shape {values.shape}"
        )
    return RoundTable(np.require(values, requirements=["C", "W"]), rows, columns)


def _aligned(graph: Graph, frame: Any, name: str) -> Any:
    import pandas as pd

    if graph.labels is None:
        return frame
    index = frame.index.to_flat_index()
    found = index.get_indexer(pd.Index(graph.labels, tupleize_cols=False)) if index.is_unique else None
    if found is not None and len(frame) == len(graph) and (found >= 0).all():
        return frame.iloc[found]
    if isinstance(graph.labels, range):
        return frame
    if found is None or (found >= 0).all():
        raise ValueError(f"{name} must have exactly one row for each of the graph's {len(graph):,} labels")
    raise ValueError(
        f"{name} has no row labelled {graph.labels[found.argmin()]!r}; index it by the graph's labels, or pass an "
        "array in the order of graph.labels"
    )


def _floats(data: Any, name: str) -> Floats:
    if type(data) is np.ndarray and data.dtype == np.float64:
        return data
    try:
        values = np.asarray(np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else data)
        if values.dtype.kind in "biufO":
            return values.astype(float)
    except (TypeError, ValueError):
        pass
    raise TypeError(f"{name} must hold real numbers, in rows of one length")


def _name(names: Any, position: int) -> str:
    name = position if names is None else names[position]
    return repr(name) if isinstance(name, str) else str(name)


@kernel
def _first_outside(values: Floats, low: float, high: float) -> int:
    outside = 0
    for i in range(len(values)):
        outside += not ((values[i] >= low) & (values[i] <= high))
    for i in range(len(values) if outside else 0):
        if not low <= values[i] <= high:
            return i
    return -1
