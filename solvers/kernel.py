"""The project's one way to compile a function, and the array types that kernels take.

numba is imported at the first compiled call, because loading it takes longer than many a whole job.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial, update_wrapper
from importlib import import_module
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])

INTERPRETED_ENTRIES = 1_000_000  # about a fifth of a second of plain Python
INTERPRETED_PER_CALL = 20_000


class _Kernel:
    allowance = 0  # array entries that light kernels may still be handed without compiling

    def __init__(self, function: Callable[..., Any], light: bool = False, **options: Any) -> None:
        update_wrapper(self, function)
        self._function, self._light, self._options = function, light, options

    def __call__(self, *arguments: Any) -> Any:
        if _Kernel.allowance > 0 and self._light:
            entries = sum(getattr(each, "size", 0) for each in arguments)
            if entries <= INTERPRETED_PER_CALL:
                _Kernel.allowance -= entries
                with np.errstate(all="ignore"):
                    return self._function(*arguments)
        return self.compiled(*arguments)

    @cached_property
    def compiled(self) -> Any:
        import numba

        _Kernel.allowance = 0
        # numba looks up a kernel's callees among its globals, and must find their compiled forms there.
        scope = self._function.__globals__
        for name in self._function.__code__.co_names:
            if isinstance(callee := scope.get(name), _Kernel):
                scope[name] = callee.compiled
            elif getattr(callee, "is_instruction", False):
                scope[name] = getattr(import_module("fgraph.solvers.instructions"), name)
        compile_ = partial(numba.njit, self._function, error_model="numpy", nogil=True, **self._options)
        try:
            return compile_(cache=True)
        except RuntimeError:  # no writable cache folder: numba issue 5566
            return compile_()


def kernel(function: Function) -> Function:
    """Compile on first call, with strict floating point, and cache on disk where that is possible."""
    return cast(Function, _Kernel(function))


def light_kernel(function: Function) -> Function:
    """A kernel that calls no other and whose work is linear in its arrays, so `interpreting` may spare it."""
    return cast(Function, _Kernel(function, light=True))


def vector_kernel(function: Function) -> Function:
    """A light kernel whose sums may be reordered so that they vectorise. NaN and infinity keep their meaning."""
    return cast(Function, _Kernel(function, light=True, fastmath={"reassoc", "contract", "arcp"}))


def instruction(function: Function) -> Function:
    """A function that, inside a compiled kernel, becomes its namesake in `instructions`."""
    cast(Any, function).is_instruction = True
    return function


@contextmanager
def interpreting() -> Iterator[None]:
    """Run a small job's light kernels as plain Python. For a process that does one job and exits: results can
    differ from compiled ones in the last bit. The first large or other kernel ends this."""
    _Kernel.allowance = 0 if "numba" in sys.modules else INTERPRETED_ENTRIES
    try:
        yield
    finally:
        _Kernel.allowance = 0
