"""Compiling a kernel with numba, and a cache of machine code that is never stale.

numba's own cache is stamped by the kernel's file alone, so it misses a change in a callee or a constant, and it raises
on a damaged index. Here each compilation is one file, named by a digest of all that went into it.
"""

import hashlib
import inspect
import pickle
import sys
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

from fgraph.solvers import instructions, softmax_instructions
from fgraph.solvers.kernel import Kernel

config: Any = numba.config  # its settings are made at run time


def compile_kernel(kernel: Kernel, from_python: bool) -> Any:
    if config.DISABLE_JIT:
        return np.errstate(all="ignore")(kernel.function)
    wrappers: dict[str, Any] = {"no_cfunc_wrapper": True, "no_cpython_wrapper": not from_python}
    dispatcher: Any = numba.njit(kernel.function, error_model="numpy", nogil=True, **wrappers, **kernel.options)
    # Without a writable folder (numba issue 5566), or without the sources, every process compiles for itself.
    with suppress(RuntimeError, OSError):
        dispatcher._cache = MachineCode(kernel, from_python)
    return dispatcher


def entry_point(kernel: Kernel, arguments: tuple[Any, ...]) -> Any:
    return kernel.compiled if config.DISABLE_JIT else kernel.compiled.compile(tuple(map(numba.typeof, arguments)))


def instruction_type(name: str) -> Any:
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type((vars(instructions) | vars(softmax_instructions))[name])


class MachineCode(NullCache):
    """A file that cannot be read, fails its checksum or cannot be written is only a miss."""

    def __init__(self, kernel: Kernel, from_python: bool) -> None:
        self._format = CompileResultCacheImpl(kernel.function)
        self._name, self._sources = kernel.function.__name__, (_fingerprint(kernel), from_python)
        self._folder = Path(config.CACHE_DIR or self._format.locator.get_cache_path())

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(OSError):
            path = self._path(signature, context.codegen())
            content = path.read_bytes()
            if content[:32] == _digest(path.name.encode() + content[32:]):
                return self._format.rebuild(context, pickle.loads(content[32:]))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._format.check_cachable(compiled):
            return
        path, content = self._path(signature, compiled.codegen), dumps(self._format.reduce(compiled))
        draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
        with suppress(OSError):
            try:
                draft.write_bytes(_digest(path.name.encode() + content) + content)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, signature: Any, codegen: Any) -> Path:
        tools = sys.version, numba.__version__, llvmlite.__version__, np.__version__, config.BOUNDSCHECK
        key = self._sources, str(signature), codegen.magic_tuple(), tools
        return self._folder / f"{self._name}-{_digest(repr(key).encode()).hex()[:24]}.nbc"


@cache
def _fingerprint(value: Any) -> str:
    """A kernel's code as this process runs it, with the kernels, constants and named tuples that it uses."""
    scope, code = value.function.__globals__, value.function.__code__
    names = sorted(_names(code))
    used = [scope[name] for name in names if name in scope]
    used += [*(value.function.__defaults__ or ()), *(cell.cell_contents for cell in value.function.__closure__ or ())]
    modules = [each for each in used if inspect.ismodule(each) and each.__name__.startswith("fgraph")]
    used += [vars(module)[name] for module in modules for name in names if name in vars(module)]
    options = [(name, sorted(flags) if isinstance(flags, set) else flags) for name, flags in value.options.items()]
    parts = [_machinery(), value.function.__module__, options, _described(code), *map(_described, used)]
    return _digest(repr(parts).encode()).hex()


def _described(value: Any) -> Any:
    if isinstance(value, Kernel):
        return _fingerprint(value)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_varnames, list(map(_described, value.co_consts))
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if inspect.ismodule(value) or callable(value):
        return value.__name__, getattr(value, "_fields", None)
    return value


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


@cache
def _machinery() -> bytes:
    return _digest(
        b"".join(Path(file).read_bytes() for file in (__file__, instructions.__file__, softmax_instructions.__file__))
    )


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
