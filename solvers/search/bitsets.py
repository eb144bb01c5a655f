"""Sets of vertices as rows of 64-bit words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgraph.solvers.kernel import Ints, instruction, kernel

Words = NDArray[np.int64]


def bit_rows(row: Ints, column: Ints, rows: int, columns: int) -> Words:
    """The matrix with a bit at each (row[i], column[i])."""
    words = np.zeros((rows, (columns + 63) // 64), np.int64)
    _set_bits(row.astype(np.int32, copy=False), column.astype(np.int32, copy=False), words)
    return words


def all_bits(count: int) -> Words:
    return bit_rows(np.zeros(count, np.int32), np.arange(count), 1, count)[0]


@instruction
def lowest_bit(word: Any) -> int:
    return (int(word) & -int(word)).bit_length() - 1


@kernel
def _set_bits(row: Ints, column: Ints, words: Words) -> None:
    for entry in range(len(row)):
        words[row[entry], column[entry] >> 6] |= 1 << (column[entry] & 63)
