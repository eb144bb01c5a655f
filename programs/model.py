"""A cvxpy model with named parts, for researchers to read, change and solve."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fgraph._checks import one_of
from fgraph._libraries import cp
from fgraph.graphs.base import Graph
from fgraph.programs.covers import Cover
from fgraph.programs.result import ConvergenceError
from fgraph.solvers.kernel import Floats

# Clarabel's defaults leave certified gaps of up to 1e-6.
TIGHT = {"tol_gap_abs": 1e-13, "tol_gap_rel": 1e-13, "tol_feas": 1e-13, "tol_ktratio": 1e-10}


class Parts(NamedTuple):
    """What a compact form adds to a model."""

    variables: dict[str, "cp.Variable"]
    constraints: dict[str, "cp.Constraint"]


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
    cover: "Callable[[Model], tuple[Graph, Cover]] | None" = field(default=None, repr=False)  # reads a solution
    _problem: Any = field(default=None, init=False, repr=False, compare=False)

    @property
    def problem(self) -> "cp.Problem":
        """The same problem, with its status and value, for as long as the model is not changed."""
        parts = [self.objective, *self.constraints.values()]
        built = [] if self._problem is None else [self._problem.objective, *self._problem.constraints]
        if list(map(id, parts)) != list(map(id, built)):
            self._problem = cp.Problem(self.objective, list(self.constraints.values()))
        return self._problem

    def solve(self, **options: Any) -> float:
        """The solver's optimal value, which is not certified. `options` go to cvxpy; Clarabel is the default.

        A solver that stops early, at a limit on its iterations or time, raises ConvergenceError.
        """
        self.attempt(**options)
        if self.problem.status == "user_limit":
            raise ConvergenceError("cvxpy stopped at a limit on its iterations or time, short of the optimum")
        return float(self.problem.solution.opt_val)

    def attempt(self, **options: Any) -> None:
        """Leave some point in the variables, for a caller that judges it by its own certificates."""
        problem, chosen = self.problem, options if "solver" in options else {"solver": "CLARABEL", **TIGHT, **options}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            warnings.filterwarnings("ignore", category=RuntimeWarning)  # square roots of -1e-17
            try:
                problem.solve(**{"warm_start": False, **chosen})  # a reused solver would keep its earlier limits
            except cp.SolverError as failure:
                raise ConvergenceError(f"cvxpy failed: {failure}") from None
        if problem.status not in cp.settings.SOLUTION_PRESENT:
            raise ConvergenceError(f"cvxpy reports that the model is {problem.status}")

    def solve_within(self, time_limit: float | None) -> None:
        self.attempt(**({} if time_limit is None else {"time_limit": time_limit}))

    def primal(self, name: str) -> Floats:
        """A non-negative variable's value, made strictly positive."""
        return _positive(self.variables[name].value)

    def dual(self, name: str) -> Floats:
        return _positive(self.constraints[name].dual_value)


def cover_cost(total: "cp.Expression", coverage: "cp.Expression", weights: Floats) -> "cp.Minimize":
    """a + sum_t c_t^2 / (4 f_t), whose minimum over the cover's scale a is sqrt(sum_t a c_t^2 / f_t), its value."""
    counted = np.flatnonzero(weights)
    return cp.Minimize(total + weights[counted] ** 2 @ cp.inv_pos(4 * coverage[counted]) if len(counted) else total)


def is_modelled(method: str) -> bool:
    return one_of(method, "method", ("tuned", "cvxpy")) == "cvxpy"


def _positive(values: Any) -> Floats:
    return np.maximum(np.nan_to_num(np.atleast_1d(np.asarray(values, float))), 1e-30)
