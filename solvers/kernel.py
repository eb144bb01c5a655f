"""The project's one way to compile a function, and the array types that kernels take.

numba is imported at the first compiled call, because loading it takes longer than importing the rest of fgraph.
"""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from importlib import import_module
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


class Kernel:
    """A function that numba compiles at its first call. `_numba_type_` is how numba sees one kernel call another."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.function, self.options = function, {"_nrt": True, **options}  # or a callee would take its caller's

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)

    @cached_property
    def compiled(self) -> Any:
        return import_module("fgraph.solvers.compiler").compile_kernel(self, from_python=True)

    @cached_property
    def _callee(self) -> Any:
        """The form for other kernels, which spares compiling the conversion of Python's arguments."""
        return import_module("fgraph.solvers.compiler").compile_kernel(self, from_python=False)

    @property
    def _numba_type_(self) -> Any:
        return self._callee._numba_type_


class Instruction(Kernel):
    """Plain Python outside a kernel, and its namesake in `instructions` within one."""

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    @property
    def _numba_type_(self) -> Any:
        return import_module("fgraph.solvers.compiler").instruction_type(self.function.__name__)


def bound(function: Callable[..., Any], fixed: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """`partial(function, *fixed)` for a call in every round. A kernel no longer looks at the types of the other
    arguments, which halves the cost of a call, so they must be exactly those of `examples`."""
    if isinstance(function, Kernel):
        function = import_module("fgraph.solvers.compiler").entry_point(function, (*fixed, *examples))
    return partial(function, *fixed) if fixed else function


def kernel(function: Function) -> Function:
    """Compile on first call, with strict floating point, and cache on disk where that is possible."""
    return cast(Function, Kernel(function))


def vector_kernel(function: Function) -> Function:
    """A lean kernel whose sums may be reordered so that they vectorise. NaN and infinity keep their meaning."""
    return cast(Function, Kernel(function, _nrt=False, fastmath={"reassoc", "contract", "arcp"}))


def lean_kernel(function: Function) -> Function:
    """A kernel without reference counts, which compiles and runs faster. It may take views, but must not make an
    array, be handed a new one by a callee, or return one."""
    return cast(Function, Kernel(function, _nrt=False))


def inline_kernel(function: Function) -> Function:
    """A small lean kernel that is copied into its callers."""
    return cast(Function, Kernel(function, _nrt=False, forceinline=True))


def instruction(function: Function) -> Function:
    return cast(Function, Instruction(function))
