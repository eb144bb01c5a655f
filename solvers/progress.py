"""A clock for long work: it knows the limits, and shows a progress bar once the wait is noticeable."""

import atexit
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Thread
from typing import Any, Self, TypeVar

QUIET_SECONDS = 2.0

Result = TypeVar("Result")


class Expired(Exception):
    """A step was abandoned at the time limit."""


class Progress:
    """Use as a context manager and call `tick` often. FGRAPH_PROGRESS=0 in the environment hides the bar.

    `work_limit` is in the units of `spend`, roughly nanoseconds. Unlike time, it runs out alike in every run.
    """

    def __init__(
        self, title: str, total: int | None = None, time_limit: float | None = None, work_limit: float = math.inf
    ) -> None:
        self.spent, self._work_limit = 0.0, work_limit
        self._whole: Progress | None = None
        self._title = title
        self._total = total
        self._started = time.monotonic()
        self._deadline = math.inf if time_limit is None else self._started + time_limit
        self._steps = 0
        self._bar: Any = None

    @property
    def expired(self) -> bool:
        return self.spent >= self._work_limit or time.monotonic() >= self._deadline

    @property
    def remaining(self) -> float | None:
        """Seconds until the time limit, or None if there is none."""
        return None if self._deadline == math.inf else max(self._deadline - time.monotonic(), 0.0)

    def part(self, title: str, share: float) -> "Progress":
        """A clock for a step that may take this share of the time and work that are left."""
        time_limit = None if self.remaining is None else share * self.remaining
        part = Progress(title, time_limit=time_limit, work_limit=share * (self._work_limit - self.spent))
        part._whole = self
        return part

    def spend(self, work: float) -> None:
        self.spent += work
        if self._whole is None:
            self.tick(0)
        else:
            self._whole.spend(work)

    def check(self) -> None:
        self.tick(0)
        if self.expired:
            raise Expired

    def outwait(self, step: Callable[[], Result]) -> Result:
        """Run a library call that cannot be interrupted, but releases the GIL. At Ctrl-C or the time limit it is
        left to finish in the background."""
        running: Future[Result] = Future()

        def run() -> None:
            try:
                running.set_result(step())
            except Exception as error:
                running.set_exception(error)

        worker = Thread(target=run, daemon=True)
        worker.start()
        while wait([running], 0.05).not_done:
            self.tick(0)
            if self.expired:
                atexit.register(worker.join)  # a C++ call that returns while Python shuts down aborts the process
                raise Expired
        return running.result()

    def oversee(self, search: Callable[[], Result], stop: Callable[[], Any]) -> Result:
        """Run a library's search in a thread, so that Ctrl-C is heard here and can stop it."""
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(search)
            try:
                while wait([running], 0.1).not_done:
                    self.tick(0)
            finally:
                while not running.done():  # a stop that comes before the search has begun is lost
                    stop()
                    wait([running], 0.05)
        return running.result()

    def tick(self, steps: int = 1, note: str | None = None) -> None:
        self._steps += steps
        if self._bar is None:
            if time.monotonic() - self._started < QUIET_SECONDS or os.environ.get("FGRAPH_PROGRESS") == "0":
                return
            if sys.stderr is None:  # as under pythonw
                return
            from tqdm import tqdm

            layout = "{desc}: {elapsed}{postfix}" if self._total is None else None
            self._bar = tqdm(
                desc=self._title, total=self._total, initial=self._steps - steps, bar_format=layout,
                leave=False, miniters=0, mininterval=0.5,
            )  # fmt: skip
        if note is not None:
            self._bar.set_postfix_str(note, refresh=False)
        self._bar.update(steps)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()


def counted_off(title: str, items: Any) -> Iterator[Any]:
    """The items of a collection, under a progress bar."""
    with Progress(title, len(items)) as clock:
        for item in items:
            yield item
            clock.tick()
