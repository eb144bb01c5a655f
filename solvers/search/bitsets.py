"""Sets of vertices as rows of 64-bit words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgraph.solvers.kernel import Bools, instruction

Words = NDArray[np.int64]


def bit_rows(matrix: Bools) -> Words:
    padded = np.ascontiguousarray(np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % 64))))
    return np.packbits(padded, axis=1, bitorder="little").view(np.int64)


@instruction
def lowest_bit(word: Any) -> int:
    return (int(word) & -int(word)).bit_length() - 1
