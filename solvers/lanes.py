"""64 bytes of floats as one value in a kernel. numba vectorises only long loops, and narrow bands have short ones."""

from typing import Any

import numpy as np

from fgraph.solvers.kernel import instruction

Lanes = Any  # eight doubles or sixteen singles


def aligned_zeros(count: int, dtype: Any) -> Lanes:
    """An array whose lanes each fill one cache line."""
    room = np.zeros(count + 16, dtype)
    return room[-room.ctypes.data % 64 // room.itemsize :][:count]


@instruction
def load(array: Lanes, index: int) -> Lanes:
    return array[index : index + 64 // array.itemsize].copy()


@instruction
def load_doubled(singles: Lanes, index: int) -> Lanes:
    return singles[index : index + 8].astype(float)


@instruction
def store(array: Lanes, index: int, lanes: Lanes) -> None:
    array[index : index + len(lanes)] = lanes


@instruction
def times(lanes: Lanes, factor: Lanes | float) -> Lanes:
    return lanes * factor


@instruction
def more(total: Lanes, lanes: Lanes, factor: Lanes | float) -> Lanes:
    return total + lanes * factor


@instruction
def summed(lanes: Lanes) -> float:
    return float(lanes.sum())


@instruction
def without(lanes: Lanes, lane: int) -> Lanes:
    """With 0 in this lane, if there is one."""
    return np.where(np.arange(len(lanes)) == lane, 0, lanes)


@instruction
def flushed(lanes: Lanes, least: float) -> Lanes:
    return np.where(lanes < least, 0, lanes)
