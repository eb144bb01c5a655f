"""The program  max sum sqrt(x)  subject to  Gx <= 1,  for a 0/1 matrix G without an empty column."""

import numpy as np
import scipy

from fgraph.solvers.interior.method import Program
from fgraph.solvers.interior.rows import Rows


def packing_program(matrix: "scipy.sparse.csr_array") -> Program:
    sizes = np.diff(matrix.indptr)
    largest = np.ones(matrix.shape[1])
    np.maximum.at(largest, matrix.indices, np.repeat(sizes, sizes))
    return Program.of(scipy.sparse.eye_array(matrix.shape[1], format="csr"), matrix, np.ones(len(sizes)), 0.5 / largest)


def window_program(rounds: int, span: int) -> Program:
    """G has a row for every run of `span` rounds. In the prefix sums of x, each row is a difference of two."""
    t, first = np.arange(rounds), np.arange(rounds - span + 1)
    rows = Rows.differences(np.concatenate([t, first + span]) - 1, np.concatenate([t + 1, first]) - 1, rounds)
    start = np.concatenate([np.ones(rounds), np.full(len(first), float(span))])
    return Program(rows, start, np.ones(rounds))
