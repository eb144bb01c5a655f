"""The program  max sum c sqrt(x)  subject to  Gx <= 1,  for a 0/1 matrix G without an empty column."""

import numpy as np
import scipy

from fgraph.solvers.interior.method import SqrtProgram
from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.kernel import Floats, Ints


def packing_program(matrix: "scipy.sparse.csr_array", weights: Floats) -> SqrtProgram:
    sizes = np.diff(matrix.indptr)
    largest = np.ones(matrix.shape[1])
    np.maximum.at(largest, matrix.indices, np.repeat(sizes, sizes))
    identity = scipy.sparse.eye_array(matrix.shape[1], format="csr")
    return SqrtProgram.of(weights, identity, matrix, np.ones(len(sizes)), 0.5 / largest)


def window_program(span: int, weights: Floats) -> SqrtProgram:
    """G has a row for every run of `span` rounds. In the prefix sums of x, each row is a difference of two."""
    rounds = len(weights)
    t, first = np.arange(rounds), np.arange(rounds - span + 1)
    column = np.append(_narrow_numbering(rounds, span), -1)
    rows = Rows.differences(
        column[np.concatenate([t, first + span]) - 1], column[np.concatenate([t + 1, first]) - 1], rounds
    )
    start = np.concatenate([np.ones(rounds), np.full(len(first), float(span))])
    return SqrtProgram(rows, start, weights)


def _narrow_numbering(rounds: int, span: int) -> Ints:
    """The prefix sums form a tube, `span` around. If it is short and wide, go round it from both sides at once."""
    t = np.arange(rounds, dtype=np.int32)
    if span < 64 or 2 * rounds > span * span:
        return t
    return np.argsort(np.argsort(np.minimum(2 * (t % span), 2 * (span - t % span) - 1), kind="stable"))
