"""A cvxpy model with named parts, for researchers to read, change and solve."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fgraph.programs.result import ConvergenceError
from fgraph.solvers.kernel import Floats

if TYPE_CHECKING:
    import cvxpy as cp

# Clarabel's defaults leave certified gaps of up to 1e-6.
TIGHT = {"tol_gap_abs": 1e-13, "tol_gap_rel": 1e-13, "tol_feas": 1e-13, "tol_ktratio": 1e-10}


@dataclass
class Model:
    """Replace `objective`, or add to `constraints`, and call `solve` again.

    >>> import fgraph as fg
    >>> model = fg.programs.dual_model(fg.batched(8, 4))
    >>> round(model.solve() ** 2, 5)
    32.0
    >>> model.constraints["first batch is free"] = model.variables["x"][:4] == 0
    >>> round(model.solve(), 3)
    4.0
    """

    objective: "cp.Minimize | cp.Maximize"
    variables: dict[str, "cp.Variable"]
    constraints: dict[str, "cp.Constraint"]

    @property
    def problem(self) -> "cp.Problem":
        import cvxpy as cp

        return cp.Problem(self.objective, list(self.constraints.values()))

    def solve(self, **options: Any) -> float:
        """The solver's optimal value, which is not certified. `options` go to cvxpy; Clarabel is the default."""
        import cvxpy as cp

        problem = self.problem
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            warnings.filterwarnings("ignore", category=RuntimeWarning)  # square roots of -1e-17
            try:
                problem.solve(**(options if "solver" in options else {"solver": "CLARABEL", **TIGHT, **options}))
            except cp.SolverError as failure:
                raise ConvergenceError(f"cvxpy failed: {failure}") from None
        if problem.status not in cp.settings.SOLUTION_PRESENT:
            raise ConvergenceError(f"cvxpy reports that the model is {problem.status}")
        return float(problem.solution.opt_val)

    def solve_within(self, time_limit: float | None) -> None:
        self.solve(**({} if time_limit is None else {"time_limit": time_limit}))

    def primal(self, name: str) -> Floats:
        """A non-negative variable's value, made strictly positive."""
        return _positive(self.variables[name].value)

    def dual(self, name: str) -> Floats:
        return _positive(self.constraints[name].dual_value)


def _positive(values: Any) -> Floats:
    return np.maximum(np.nan_to_num(np.atleast_1d(np.asarray(values, float))), 1e-30)
