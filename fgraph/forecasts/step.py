"""The combiner's two steps, forecast and learn. A backtest and a live combiner run them through the same loop."""

from typing import Any, NamedTuple

import numpy as np

from fgraph.forecasts import blends, guard
from fgraph.forecasts.blends import BOA, FIXED_SHARE, INVERSE_LOSS, MEAN, MEDIAN, METHODS, MLPOL, RELATIVE_FIT
from fgraph.forecasts.losses import Loss, Target, loss_at
from fgraph.forecasts.simplex import minimise
from fgraph.solvers.kernel import Floats, Ints, kernel

MAX_EXPERTS = 1000
FORECAST, ARRIVED_BEFORE, OVERRULED, PROPOSALS = range(4)  # the columns of a round's notes; a proposal for each blend
FARTHEST, WORST = range(2)

_TABLES = {name: np.array(method, float) for name, method in METHODS.items()}


class Memory(NamedTuple):
    """All that a combiner has learnt: the states of its blends, their mixer and the guard, and the outlier bars."""

    blends: Floats
    grams: Floats
    mixer: Floats
    guard: Floats
    bars: Floats

    @staticmethod
    def empty(method: str, experts: int) -> "Memory":
        if experts > MAX_EXPERTS:
            raise ValueError(f"there are {experts:,} experts, above the limit of {MAX_EXPERTS:,}")
        count, fits = len(METHODS[method]), sum(blend.rule <= RELATIVE_FIT for blend in METHODS[method])
        shapes = (count, 1 + experts, 2), (fits, experts, experts), (1 + count, 2), (guard.SUMS + experts, 2), (2,)
        return Memory(*map(np.zeros, shapes))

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
        rounds = len(forecasts)
        given: list[Any] = [np.require(each, float, ["C", "W"]) for each in (forecasts, outcomes, losses, curves)]
        filled = np.ones(rounds), np.zeros(forecasts.shape), np.zeros((rounds, PROPOSALS + len(METHODS[method])))
        return Ledger._make([*given, *filled])


def advance(memory: Memory, ledger: Ledger, events: Ints, method: str, loss: Loss) -> None:
    """An event t >= 0 forecasts round t, and ~t learns from its outcome, if it has one."""
    piece = 1 + 100_000_000 // (500 + ledger.forecasts.shape[1] ** 3 // 10)  # Ctrl-C is heard between pieces
    for first in range(0, len(events), piece):
        _advance(memory, ledger, events[first : first + piece], _TABLES[method], loss.code, loss.quantile or 0.0)


class _Room(NamedTuple):
    blends: Ints
    support: Ints
    factor: Floats
    proposed: Floats
    shares: Floats
    spare: Floats


@kernel
def _advance(memory: Memory, ledger: Ledger, events: Ints, method: Floats, code: int, level: float) -> None:
    experts, count = ledger.forecasts.shape[1], len(method)
    present, values, blend_numbers = np.empty(experts, np.int64), np.empty(experts), np.empty(count, np.int64)
    for number in range(count):
        blend_numbers[number] = number
    factor, proposed = np.empty((experts + 2, experts)), np.empty((count, experts))
    room = _Room(blend_numbers, np.empty(experts, np.int64), factor, proposed, np.empty(count), np.empty(experts))
    for event in events:
        t, size, low, high = max(event, ~event), 0, np.inf, -np.inf
        for k in range(experts):
            value = ledger.forecasts[t, k]
            if not np.isnan(value):
                present[size], values[size], low, high = k, value, min(low, value), max(high, value)
                size += 1
        if size == 0:
            ledger.notes[t, FORECAST] = np.nan
        elif event >= 0:
            forecast = _forecast(
                memory, method, present[:size], values[:size], ledger.weights[t], ledger.notes[t], room
            )
            ledger.notes[t, FORECAST] = min(max(forecast, low), high)
        elif low < high and not np.isnan(ledger.outcomes[t]):
            target = Target(code, level, ledger.outcomes[t], low, high, ledger.curves[t])
            here, losses, notes = present[:size], ledger.losses[t], ledger.notes[t]
            paid, before, overruled = loss_at(target, notes[FORECAST]), notes[ARRIVED_BEFORE], notes[OVERRULED] > 0
            guard.account(memory.guard, here, losses, ledger.weights[t], paid, ledger.stakes[t], before, overruled)
            if _differ(low, high, 0.0) and _is_plausible(memory.bars, target, here, losses):
                _learn(memory, method, here, values[:size], losses, target, notes[PROPOSALS:], room)


@kernel
def _forecast(memory: Memory, method: Floats, present: Ints, values: Floats, weights: Floats, notes: Floats,
              room: _Room) -> float:  # fmt: skip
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
        notes[PROPOSALS + number] = blends.normalise(own, values)

    blends.weigh_boa(memory.mixer, room.blends, notes[PROPOSALS:], room.shares)
    for i in range(len(present)):
        weight = 0.0
        for number in range(len(method)):
            weight += room.shares[number] * room.proposed[number, i]
        room.spare[i] = weight
    notes[OVERRULED] = guard.overrule(memory.guard, present, room.spare)
    notes[ARRIVED_BEFORE] = memory.guard[guard.ARRIVED]
    forecast = blends.normalise(room.spare, values)
    for i in range(len(present)):
        weights[present[i]] = room.spare[i]
    return forecast


@kernel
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


@kernel
def _differ(low: float, high: float, scale: float) -> bool:
    """The rules are scale-free, so they would learn from rounding errors as eagerly as from data."""
    return high - low > 1e-13 * max(abs(low), abs(high), scale, 1e-130)


@kernel
def _is_plausible(bars: Floats, target: Target, present: Ints, losses: Floats) -> bool:
    """A round 5 times as far off as any recent one, or with 100 times its loss, is taken for a typing error.

    The blends skip it, and the bars rise, so that a real change of scale is accepted within a few rounds.
    """
    distance = max(abs(target.outcome - target.low), abs(target.outcome - target.high))
    farthest, loss = bars[FARTHEST], 0.0
    for k in present:
        loss = max(loss, abs(losses[k]))
    reach = farthest if farthest > 0 else target.high - target.low
    if distance > 5 * reach or loss > 100 * bars[WORST] > 0:
        bars[FARTHEST], bars[WORST] = 5 * reach, 25 * bars[WORST]
        return False
    bars[FARTHEST], bars[WORST] = max(0.99 * farthest, distance), max(0.99 * bars[WORST], loss)
    return True
