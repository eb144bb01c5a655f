"""numpy's and scipy's wheels each bring a BLAS whose idle threads spin. Calling the two in turn is then slower than
one thread, so scipy's is held to one while they alternate."""

from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any


def one_thread_pool() -> AbstractContextManager[Any]:
    return _scipy_pool().limit(limits=1)


@cache
def _scipy_pool() -> Any:
    import scipy.linalg
    from threadpoolctl import ThreadpoolController

    pools, folder = ThreadpoolController(), str(Path(scipy.__file__).resolve().parent)
    return pools.select(filepath=[each["filepath"] for each in pools.info() if each["filepath"].startswith(folder)])
