"""Running independent tasks in this process or on a `concurrent.futures` executor."""

from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, Executor, Future
from queue import Empty, SimpleQueue
from typing import TypeVar

from fgraph.solvers.progress import Progress

Key = TypeVar("Key")
Value = TypeVar("Value")

MAX_IN_FLIGHT = 256  # a waiting task holds its graph in memory


def check_executor(executor: object) -> None:
    if executor is not None and not isinstance(executor, Executor):
        hint = "; pass client.get_executor()" if hasattr(executor, "get_executor") else ""
        raise TypeError(f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}{hint}")


def run_tasks(
    tasks: Iterable[tuple[Key, Callable[[], Value]]],
    executor: Executor | None,
    collect: Callable[[Key, Future[Value]], None],
    clock: Progress,
) -> None:
    """Call `collect` in this thread as each task ends. If anything interrupts that, waiting tasks are cancelled."""
    pending: dict[Future[Value], Key] = {}
    # Unlike `concurrent.futures.wait`, a callback also reports a future that was cancelled from outside.
    ended: SimpleQueue[Future[Value]] = SimpleQueue()

    def collect_down_to(count: int) -> None:
        while len(pending) > count or not ended.empty():
            try:
                future = ended.get(timeout=0.5)
            except Empty:
                clock.tick(0)
            else:
                collect(pending.pop(future), future)

    try:
        for key, task in tasks:
            future = _started(task, executor)
            pending[future] = key
            future.add_done_callback(ended.put)
            collect_down_to(MAX_IN_FLIGHT - 1)
        collect_down_to(0)
    finally:
        for future in pending:
            future.cancel()


def _started(task: Callable[[], Value], executor: Executor | None) -> Future[Value]:
    future: Future[Value] = Future()
    if executor is None:
        try:
            future.set_result(task())
        except Exception as fault:
            future.set_exception(fault)
        return future
    try:
        return executor.submit(task)
    except BrokenExecutor as fault:
        future.set_exception(fault)
        return future
