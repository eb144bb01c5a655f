"""The combiner's two steps, forecast and learn. A backtest and a live combiner run them through the same loop."""

from typing import Any, NamedTuple

import numpy as np

from fgraph._checks import check_limit
from fgraph.forecasts import blends, guard, outliers
from fgraph.forecasts.blends import BOA, DEFAULT, FIXED_SHARE, INVERSE_LOSS, MEAN, MEDIAN, METHODS, MLPOL, RELATIVE_FIT
from fgraph.forecasts.losses import Loss, Target, loss_at
from fgraph.forecasts.simplex import minimise
from fgraph.solvers.kernel import Floats, Ints, lean_kernel

MAX_EXPERTS = 1000
FORECAST, ARRIVED_BEFORE, OVERRULED, PROPOSALS = range(4)  # the columns of a round's notes; a proposal for each blend

_TABLES = {name: np.array(method, float) for name, method in METHODS.items()}


class Memory(NamedTuple):
    """All that a combiner has learnt: the states of its blends, their mixer and the guard, and what is no outlier."""

    blends: Floats
    grams: Floats
    mixer: Floats
    guard: Floats
    habits: Floats
    bars: Floats

    @staticmethod
    def empty(method: str, experts: int) -> "Memory":
        check_limit(experts, "the number of experts", MAX_EXPERTS)
        count, fits = len(METHODS[method]), sum(blend.rule <= RELATIVE_FIT for blend in METHODS[method])
        shapes = (count, 1 + experts, 2), (fits, experts, experts), (1 + count, 2), (guard.SUMS + experts, 2)
        return Memory._make([*map(np.zeros, shapes), np.zeros(experts), np.zeros(len(outliers.BARS))])

    def widened(self, method: str, experts: int) -> "Memory":
        """A copy with room for this many experts."""
        wide = Memory.empty(method, experts)
        for new, old in zip(wide, self, strict=True):
            new[tuple(map(slice, old.shape))] = old
        return wide


class Ledger(NamedTuple):
    """A row for each round. Forecasting reads `forecasts` and fills `weights` and `notes`; learning reads them all."""

    forecasts: Floats
    outcomes: Floats
    losses: Floats
    curves: Floats
    stakes: Floats
    weights: Floats
    notes: Floats

    @staticmethod
    def blank(method: str, forecasts: Floats, outcomes: Floats, losses: Floats, curves: Floats) -> "Ledger":
        """Arrays that are read-only or in another order are copied, since they would compile the loop again."""
        rounds = len(forecasts)
        given = [each if each.flags.carray else each.copy() for each in (forecasts, outcomes, losses, curves)]
        filled = np.ones(rounds), np.zeros(forecasts.shape), np.zeros((rounds, PROPOSALS + len(METHODS[method])))
        return Ledger._make([*given, *filled])

    def rows(self, rows: Ints) -> "Ledger":
        return Ledger._make(column[rows] for column in self)

    def split(self) -> list["Ledger"]:
        """A ledger for each round."""
        return [Ledger._make(column[t : t + 1] for column in self) for t in range(len(self.outcomes))]

    def widened(self, experts: int) -> "Ledger":
        """With the experts who joined later marked absent."""
        if not (extra := experts - self.forecasts.shape[1]):
            return self
        absent = np.full((len(self.outcomes), extra), np.nan)
        forecasts, losses = np.hstack([self.forecasts, absent]), np.hstack([self.losses, absent])
        weights = np.hstack([self.weights, np.zeros_like(absent)])
        return self._replace(forecasts=forecasts, losses=losses, weights=weights)


def advance(memory: Memory, ledger: Ledger, events: Ints, method: str, loss: Loss) -> None:
    """An event t >= 0 forecasts round t, and ~t learns from its outcome, if it has one."""
    piece = 1 + 100_000_000 // (500 + ledger.forecasts.shape[1] ** 3 // 10)  # Ctrl-C is heard between pieces
    settings = _TABLES[method], method == DEFAULT, loss.code, loss.quantile or 0.0
    room = _Room.of(len(METHODS[method]), ledger.forecasts.shape[1])
    for first in range(0, len(events), piece):
        _advance(memory, ledger, events[first : first + piece], room, *settings)


class _Room(NamedTuple):
    blends: Ints
    everyone: Ints
    support: Ints
    factor: Floats
    proposed: Floats
    shares: Floats
    vectors: Floats
    spare: Floats

    @staticmethod
    def of(count: int, experts: int) -> "_Room":
        shapes: tuple[Any, ...] = (experts + 2, experts), (count, experts), count, (4, experts), experts
        return _Room._make([np.arange(count), np.arange(experts), np.arange(experts), *map(np.empty, shapes)])


@lean_kernel
def _advance(
    memory: Memory, ledger: Ledger, events: Ints, room: _Room, method: Floats, reins: bool, code: int, level: float
) -> None:
    experts, everyone, vectors = ledger.forecasts.shape[1], room.everyone, room.vectors
    for event in events:
        t, size, low, high = max(event, ~event), 0, np.inf, -np.inf
        for k in range(experts):
            value = ledger.forecasts[t, k]
            if not np.isnan(value):
                everyone[size], vectors[0, size], low, high = k, value, min(low, value), max(high, value)
                size += 1
        notes, weights = ledger.notes[t], ledger.weights[t]
        if size == 0:
            notes[FORECAST] = np.nan
        if size == 0 or (event < 0 and (low == high or np.isnan(ledger.outcomes[t]))):
            continue
        present, values, middle, median = everyone[:size], vectors[0, :size], vectors[1], 0.0
        tame = vectors[2, :size] if reins else values
        if reins:
            median = outliers.rein_in(memory.habits, present, values, tame, middle, room.spare, event < 0)

        if event >= 0:
            _weigh(memory, method, present, tame, notes[PROPOSALS:], room)
            if reins:
                outliers.untame(room.spare, values, tame, median, middle)
            notes[OVERRULED] = guard.overrule(memory.guard, present, room.spare)
            notes[ARRIVED_BEFORE] = memory.guard[guard.ARRIVED]
            notes[FORECAST] = min(max(blends.normalise(room.spare, values), low), high)
            for i in range(size):
                weights[present[i]] = room.spare[i]
        else:
            target, losses = Target(code, level, ledger.outcomes[t], low, high, ledger.curves[t]), ledger.losses[t]
            paid, before, overruled = loss_at(target, notes[FORECAST]), notes[ARRIVED_BEFORE], notes[OVERRULED] > 0
            guard.account(memory.guard, present, losses, weights, paid, ledger.stakes[t], before, overruled)
            tame_losses = vectors[3, :size]
            for i in range(size):
                tame_losses[i] = losses[present[i]] if tame[i] == values[i] else loss_at(target, tame[i])
            now = memory.guard[guard.ARRIVED]
            if _differ(low, high, 0.0) and outliers.is_plausible(memory.bars, target, tame, tame_losses, before, now):
                _learn(memory, method, present, tame, tame_losses, target, notes[PROPOSALS:], room)


@lean_kernel
def _weigh(memory: Memory, method: Floats, present: Ints, values: Floats, proposals: Floats, room: _Room) -> None:
    """Fill `proposals` with each blend's forecast, and `room.spare` with the mixture of their weights."""
    for number in range(len(method)):
        rule, strength, state, own = method[number, 0], method[number, 2], memory.blends[number], room.proposed[number]
        if rule == MLPOL:
            blends.weigh_mlpol(state, present, values, own)
        elif rule == BOA:
            blends.weigh_boa(state, present, values, own)
        elif rule == FIXED_SHARE:
            blends.weigh_fixed_share(state, present, values, own)
        elif rule == INVERSE_LOSS:
            blends.weigh_inverse_loss(state, strength, present, own)
        elif rule == MEDIAN:
            blends.weigh_median(values, own)
        elif rule == MEAN or state[0, 0] < 1e-280:
            for i in range(len(present)):
                own[i] = 1.0
        else:
            ridge = state[0, 0] * (1 + strength / state[0, 1])
            minimise(memory.grams[number], ridge, state, present, own, room.factor, room.support)
        proposals[number] = blends.normalise(own, values)

    blends.weigh_boa(memory.mixer, room.blends, proposals, room.shares)
    for i in range(len(present)):
        weight = 0.0
        for number in range(len(method)):
            weight += room.shares[number] * room.proposed[number, i]
        room.spare[i] = weight


@lean_kernel
def _learn(memory: Memory, method: Floats, present: Ints, values: Floats, losses: Floats, target: Target,
           proposals: Floats, room: _Room) -> None:  # fmt: skip
    """Gradients are taken at today's weights. The mixer judges each blend by what it proposed at the time."""
    low, high = np.inf, -np.inf
    for number in range(len(method)):
        rule, keep, state, proposal = method[number, 0], method[number, 1], memory.blends[number], proposals[number]
        low, high = min(low, proposal), max(high, proposal)
        if rule == MLPOL:
            blends.learn_mlpol(state, present, values, target, room.spare)
        elif rule == BOA:
            blends.learn_boa(state, present, values, target, room.spare)
        elif rule == FIXED_SHARE:
            blends.learn_fixed_share(state, keep, method[number, 2], present, values, target, room.spare)
        elif rule == INVERSE_LOSS:
            blends.learn_inverse_loss(state, keep, present, losses)
        elif rule <= RELATIVE_FIT:
            gram, relative = memory.grams[number], rule == RELATIVE_FIT
            blends.learn_fit(state, gram, keep, relative, present, values, target, proposal, room.spare)
    if _differ(low, high, target.high - target.low):
        blends.learn_boa(memory.mixer, room.blends, proposals, target, room.shares)


@lean_kernel
def _differ(low: float, high: float, scale: float) -> bool:
    """The rules are scale-free, so they would learn from rounding errors as eagerly as from data."""
    return high - low > 1e-13 * max(abs(low), abs(high), scale, 1e-130)
