"""A clock for long work: it knows the time limit, and shows a progress bar once the wait is noticeable."""

import math
import os
import sys
import time
from typing import Any, Self

QUIET_SECONDS = 2.0


class Progress:
    """Use as a context manager and call `tick` often. FGRAPH_PROGRESS=0 in the environment hides the bar."""

    def __init__(self, title: str, total: int | None = None, time_limit: float | None = None) -> None:
        self._title = title
        self._total = total
        self._started = time.monotonic()
        self._deadline = math.inf if time_limit is None else self._started + time_limit
        self._steps = 0
        self._bar: Any = None

    @property
    def expired(self) -> bool:
        return time.monotonic() >= self._deadline

    @property
    def remaining(self) -> float | None:
        """Seconds until the time limit, or None if there is none."""
        return None if self._deadline == math.inf else max(self._deadline - time.monotonic(), 0.0)

    def part(self, title: str, share: float) -> "Progress":
        """A clock for a step that may take this share of the time that is left."""
        return Progress(title, time_limit=None if self.remaining is None else share * self.remaining)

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
