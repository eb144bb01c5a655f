"""Graphs that repeat: sets of lags, and agents on a network with a memory."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph._checks import whole_number
from fgraph.graphs.base import Graph, as_columns, check_edge_count, check_rounds
from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.ragged import Lists, index_array


@dataclass(frozen=True, eq=False, repr=False)
class PeriodicGraph(Graph):
    """Round t sees t - lags[i], if there is such a round, for each i with phases[i] == t % period."""

    rounds: int
    period: int
    phases: Ints
    lags: Ints

    def __post_init__(self) -> None:
        whole_number(self.period, "the period", 1, check_rounds(self.rounds))
        phases = index_array(self.phases, "phases", self.period)
        lags = index_array(np.add(self.lags, self.rounds), "rounds plus lags", 2 * self.rounds) - self.rounds
        if len(phases) != len(lags) or not lags.all() or (lags == -self.rounds).any():
            raise ValueError("each lag needs a phase, and must lead to another round")
        _, distinct = np.unique(self._key(phases, lags), return_index=True)
        object.__setattr__(self, "phases", phases[distinct])
        object.__setattr__(self, "lags", lags[distinct])
        super().__post_init__()

    def __len__(self) -> int:
        return self.rounds

    @cached_property
    def playing_order(self) -> Ints | None:
        if (self.lags > 0).all() or (self.lags < 0).all():
            return np.arange(self.rounds)[:: 1 if (self.lags > 0).all() else -1]
        return self._sorted_topologically()

    @cached_property
    def visible_counts(self) -> Ints:
        first, stop = self._in_range(np.arange(self.rounds))
        return stop - first

    def visible_lists(self, rounds: Ints) -> Lists:
        first, stop = self._in_range(rounds)
        check_edge_count((stop - first).sum())
        entries = Lists.ranges(first, stop - first)
        return Lists(np.repeat(rounds.astype(np.int32), entries.sizes) - self.lags[entries.members], entries.offsets)

    def visible_sum(self, values: Floats) -> Floats:
        return self._over_visible(values, False)

    def visible_max(self, values: Floats) -> Floats:
        return self._over_visible(values, True)

    def viewer_sum(self, values: Floats) -> Floats:
        reverse = PeriodicGraph(self.rounds, self.period, (self.phases - self.lags) % self.period, -self.lags)
        return reverse.visible_sum(values)

    def structure(self) -> tuple[Any, ...]:
        return self.rounds, self.period, self.phases, self.lags

    def _over_visible(self, values: Floats, greatest: bool) -> Floats:
        columns = as_columns(values, self.rounds)
        answers = np.full(columns.shape, -np.inf if greatest else 0.0)
        first = np.searchsorted(self.phases, np.arange(self.period + 1))
        _gather_lags(self.lags, first, columns, answers, greatest)
        return answers.reshape(values.shape)

    def _key(self, phases: Ints, lags: Ints) -> Ints:
        """Sorts by phase, and then by the round that is seen."""
        return phases.astype(np.int64) * (2 * self.rounds) - lags

    @cached_property
    def _keys(self) -> Ints:
        return self._key(self.phases, self.lags)

    def _in_range(self, rounds: Ints) -> tuple[Ints, Ints]:
        """For each round, the run of `lags` that lead to rounds that exist."""
        earliest = self._key(rounds % self.period, rounds)
        return np.searchsorted(self._keys, earliest), np.searchsorted(self._keys, earliest + self.rounds)


@kernel
def _gather_lags(lags: Ints, first: Ints, values: Floats, answers: Floats, greatest: bool) -> None:
    for t in range(len(values)):
        phase = t % (len(first) - 1)
        for k in range(values.shape[1]):
            held = answers[t, k]
            for lag in lags[first[phase] : first[phase + 1]]:
                if 0 <= t - lag < len(values):
                    held = max(held, values[t - lag, k]) if greatest else held + values[t - lag, k]
            answers[t, k] = held
