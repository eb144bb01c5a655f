"""Eight floats as one value inside a kernel. numba vectorises only long loops, and a narrow band has short ones."""

from fgraph.solvers.kernel import Floats, instruction


@instruction
def load(array: Floats, index: int) -> Floats:
    return array[index : index + 8].copy()


@instruction
def store(array: Floats, index: int, lanes: Floats) -> None:
    array[index : index + 8] = lanes


@instruction
def times(lanes: Floats, scalar: float) -> Floats:
    return lanes * scalar


@instruction
def less(total: Floats, lanes: Floats, scalar: float) -> Floats:
    return total - lanes * scalar


@instruction
def dot(one: Floats, other: Floats) -> float:
    return float(one @ other)
