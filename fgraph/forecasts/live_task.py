"""One combiner of a `LiveTable`, which learns each outcome only once the dates let a forecast see it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fgraph.forecasts.live import LiveCombiner

Id = Any  # a tuple of a round's keys, or of a task's


@dataclass(eq=False)
class Task:
    """One series, horizon and quantile. `times` has (known, made) for each round that the combiner remembers, and
    `held` the outcomes that have come before any forecast may see them. `frontier` is the greatest (known, made) of
    the rounds learnt or given up: a forecast that may not see that round comes too late."""

    combiner: LiveCombiner
    times: dict[Id, Any] = field(default_factory=dict)
    held: dict[Id, float] = field(default_factory=dict)
    frontier: Any = None

    def report(self, id: Id, outcome: float, withdraw: bool) -> str | None:
        """Take an outcome, and say which change that was."""
        learnt = self.combiner.outcome(id)
        before = self.held.get(id, learnt)
        if outcome == before or (np.isnan(outcome) and (np.isnan(before) or not withdraw)):
            return None
        if np.isnan(outcome):
            self.held.pop(id, None)
            self.combiner.withdraw(id)
            return "withdrawn"
        if np.isnan(learnt):
            self.combiner._checked(id, outcome)  # refused later, it would block every later run
            self.held[id] = outcome
        else:
            self.combiner.observe(id, outcome)
        return "outcomes" if np.isnan(before) else "revised"

    def reach(self, now: Any, ties_visible: bool, window: int) -> int:
        """Learn what is visible now. Of the rounds overdue, all but `window` are given up; returns how many."""
        waiting: list[Any] = sorted((self.times[id], id) for id in self.combiner.pending)
        due = [id for times, id in waiting if _is_visible(times, now, ties_visible)]
        overdue = [id for id in due if id not in self.held]
        learnt, given_up = [id for id in due if id in self.held], overdue[: max(len(overdue) - window, 0)]
        for id in learnt:
            self.combiner.observe(id, self.held.pop(id))
        self.combiner.drop(*given_up)
        for id in learnt[-1:] + given_up[-1:]:
            self.frontier = max(self.times[id], self.frontier or self.times[id])
        return len(given_up)

    def verdict(self, id: Id, made: Any, row: dict[Hashable, float], ties_visible: bool) -> str:
        """Say which change a row of forecasts is."""
        is_in_time = self.frontier is None or _is_visible(self.frontier, made, ties_visible)
        if id not in self.combiner:
            return "issued" if is_in_time else "too_old"
        if self.combiner.forecasts(id) == row:
            return "repeated"
        return "replaced" if is_in_time and all(other <= made for _, other in self.times.values()) else "too_late"


def _is_visible(times: Any, now: Any, ties_visible: bool) -> bool:
    known, made = times
    return bool(known < now or (ties_visible and made < known == now))
