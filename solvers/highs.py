"""Linear and integer programs by HiGHS, with a progress bar, a time limit and a working Ctrl-C."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress


class Solved(NamedTuple):
    """Whatever the solver had when it stopped. `bound` is meaningful for integer programs only."""

    solution: Floats | None
    multipliers: Floats | None
    bound: float


def minimise(
    cost: Floats, matrix: Any, at_least: Floats, box: tuple[Any, Any], clock: Progress, *, integer: bool = False,
    **options: Any,
) -> Solved:  # fmt: skip
    """min cost . x subject to matrix @ x >= at_least and box[0] <= x <= box[1]. By default, at a vertex."""
    import highspy

    columns = scipy.sparse.csc_array(matrix, dtype=float)
    lp = highspy.HighsLp()
    lp.num_row_, lp.num_col_ = columns.shape
    lp.col_cost_, lp.row_lower_, lp.row_upper_ = cost, at_least, np.full(len(at_least), np.inf)
    lp.col_lower_, lp.col_upper_ = (np.zeros(len(cost)) + end for end in box)
    lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_ = (
        columns.indptr,
        columns.indices,
        columns.data,
    )
    if integer:
        lp.integrality_ = [highspy.HighsVarType.kInteger] * len(cost)
    solver = highspy.Highs()
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    limit = {} if clock.remaining is None else {"time_limit": clock.remaining}
    for name, value in {"output_flag": False, **tight, **limit, **options}.items():
        solver.setOptionValue(name, value)
    solver.passModel(lp)
    solver.HandleUserInterrupt = True
    clock.oversee(solver.run, solver.cancelSolve)
    found = solver.getSolution()
    return Solved(
        np.array(found.col_value) if found.value_valid else None,
        np.array(found.row_dual) if found.dual_valid else None,
        solver.getInfo().mip_dual_bound,
    )
