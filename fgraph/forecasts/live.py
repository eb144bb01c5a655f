"""The combiner in a running system: a forecast now, and its outcome whenever it comes."""

import copy
import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from fgraph._checks import whole_number
from fgraph._libraries import pd
from fgraph.forecasts import guard, tally
from fgraph.forecasts.baselines import RIVALS, comparison, row_means
from fgraph.forecasts.blends import DEFAULT, METHODS, method_name
from fgraph.forecasts.losses import Loss, LossFunction, RowName, check_values
from fgraph.forecasts.step import FORECAST, PROPOSALS, Ledger, Memory, advance
from fgraph.inputs import floats
from fgraph.solvers.kernel import Floats, Ints

WINDOW = 100
_SETTLED_TOGETHER = 32
_ISSUE, _LEARN = np.array([0], np.int64), np.array([~0], np.int64)


class LiveCombiner:
    """`combine` without a graph or a horizon. Outcomes may be late, out of order, or never come.

    Experts are named in each call, and may join or leave. Repeating a call changes nothing, and neither does a call
    that raises. Each of the last `window` outcomes can be revised or withdrawn. Memory grows with the experts, the
    window and the pending rounds only. `regret` on the observed rounds is at most `guarantee`.

    >>> live = LiveCombiner(loss="absolute")
    >>> live.predict("monday", {"a": 1.0, "b": 2.0})
    1.5
    >>> live.observe("monday", 1.1)
    >>> live.predict("tuesday", {"a": 1.0, "b": 2.0}) < 1.5, live.pending
    (True, ['tuesday'])
    """

    def __init__(
        self,
        loss: str | LossFunction = "squared",
        *,
        quantile: float | None = None,
        method: str = DEFAULT,
        window: int = WINDOW,
    ) -> None:
        self._loss, self._method = Loss(loss, quantile), method_name(method)
        self._window = whole_number(window, "window")
        self._experts: dict[Hashable, int] = {}
        # `_memory` is `_settled` after learning from `_leaving` and `_recent`, so a revision can learn from them anew.
        self._settled, self._memory = Memory.empty(self._method, 0), Memory.empty(self._method, 0)
        self._tally = tally.empty()
        self._leaving: list[Ledger] = []
        self._recent: dict[Hashable, Ledger] = {}
        self._pending: dict[Hashable, Ledger] = {}
        self._revised = False

    def predict(self, id: Hashable, forecasts: Any) -> float:
        """The combined forecast of a round, from a dict or Series by expert. One left out, None or NaN is absent."""
        if id != id:
            raise ValueError(f"{id!r} cannot be an id, because it does not equal itself")
        experts, values = self._read(id, forecasts)
        if id in self:
            if not np.array_equal(self._round(id).widened(len(experts)).forecasts[0], values, equal_nan=True):
                raise ValueError(f"round {id!r} already has other forecasts; drop it before its id is used again")
            return self.forecast(id)
        if len(experts) > len(self._experts):
            self._memory, self._experts = self._memory.widened(self._method, len(experts)), experts
        ticket = self._unobserved(values[None])
        advance(self._memory, ticket, _ISSUE, self._method, self._loss)
        self._pending[id] = ticket
        return float(ticket.notes[0, FORECAST])

    def observe(self, id: Hashable, outcome: float | None) -> None:
        """Report a round's outcome, or revise it. None or NaN says that it has not come, and changes nothing."""
        ticket, value = self._round(id), _one_number(outcome)
        if math.isnan(value) or value == ticket.outcomes[0]:
            return
        ticket = self._checked(id, value)
        if self._pending.pop(id, None) is None:
            self._recent[id] = ticket
            self._relearn()
            return
        advance(self._memory, ticket.widened(len(self._experts)), _LEARN, self._method, self._loss)
        self._recent[id] = ticket
        if len(self._recent) > self._window:
            self._leaving.append(self._recent.pop(next(iter(self._recent))))
        if len(self._leaving) >= _SETTLED_TOGETHER:
            self._settle()

    def withdraw(self, id: Hashable) -> None:
        """Take back a round's outcome, and make the round pending again."""
        ticket = self._round(id)
        if self._recent.pop(id, None) is not None:
            self._pending[id] = ticket._replace(outcomes=np.full(1, np.nan))
            self._relearn()

    def drop(self, *ids: Hashable) -> None:
        """Forget pending rounds whose outcome will never come. An id that is not known is passed over."""
        for id in ids:
            if id in self._recent:
                raise ValueError(f"round {id!r} has an outcome; withdraw that before dropping the round")
        for id in ids:
            self._pending.pop(id, None)

    def __contains__(self, id: Hashable) -> bool:
        """Whether the round is pending, or its outcome is still within the window."""
        return id in self._pending or id in self._recent

    def forecast(self, id: Hashable) -> float:
        """What was forecast for a round that is pending or within the window."""
        return float(self._round(id).notes[0, FORECAST])

    def outcome(self, id: Hashable) -> float:
        """The outcome on record for such a round, or NaN while it is pending."""
        return float(self._round(id).outcomes[0])

    def weights(self, id: Hashable) -> dict[Hashable, float]:
        """The weight that such a round gave to each expert present."""
        weights = self._round(id).weights[0].tolist()
        return {name: weights[self._experts[name]] for name in self.forecasts(id)}

    def forecasts(self, id: Hashable) -> dict[Hashable, float]:
        """What each expert present forecast in such a round."""
        entries = zip(self._experts, self._round(id).forecasts[0].tolist(), strict=False)
        return {name: forecast for name, forecast in entries if forecast == forecast}

    @property
    def pending(self) -> list[Hashable]:
        """The ids that await an outcome, oldest first."""
        return list(self._pending)

    @property
    def experts(self) -> list[Hashable]:
        return list(self._experts)

    @property
    def observed(self) -> int:
        """How many rounds have an outcome."""
        return tally.rounds(self._tally) + len(self._leaving) + len(self._recent)

    @property
    def regret(self) -> float:
        """The most by which the loss exceeds an expert's, on the observed rounds when that expert was present."""
        return tally.regret(self._whole_tally())

    @property
    def guarantee(self) -> float | None:
        """The bound on `regret`. It is None once an outcome has been changed, since forecasts relied on the old one."""
        return None if self._revised else guard.guarantee(self._memory.guard)

    @property
    def baselines(self) -> "pd.DataFrame":
        """As for `combine`, but without the best fixed blend, which would need the whole past."""
        return comparison(("combination", *RIVALS[:3]), self._totals(), self.observed)

    def __repr__(self) -> str:
        losses = ", ".join(f"{name} {each:.4g}" for name, each in zip(("loss", *RIVALS), self._totals(), strict=False))
        counts = f"{len(self._experts)} experts, {self.observed} observed and {len(self._pending)} pending rounds"
        return f"<LiveCombiner, {counts}; {losses}>"

    def __copy__(self) -> "LiveCombiner":
        twin = object.__new__(type(self))
        vars(twin).update({name: copy.copy(part) for name, part in vars(self).items()})
        twin._settled, twin._memory = copy.deepcopy((self._settled, self._memory))
        return twin

    def _round(self, id: Hashable) -> Ledger:
        if (ticket := self._pending.get(id, self._recent.get(id))) is None:
            raise ValueError(
                f"round {id!r} is not known: it was never predicted, was dropped, or is older than the window of "
                f"{self._window} outcomes"
            )
        return ticket

    def _read(self, id: Hashable, forecasts: Any) -> tuple[dict[Hashable, int], Floats]:
        """The experts with any newcomers, and a forecast or NaN for each."""
        is_mapping = isinstance(forecasts, Mapping)
        given = floats(list(forecasts.values()) if is_mapping else forecasts, "forecasts")
        if given.ndim != 1 or all(map(math.isnan, given.tolist())):
            raise ValueError(f"round {id!r} needs one forecast from each expert present, and at least one expert")
        check_values(given, "a forecast", lambda _: f"of round {id!r}")
        known = list(self._experts)
        names = list(forecasts.keys() if is_mapping or hasattr(forecasts, "iloc") else known or range(len(given)))
        if not len(set(names)) == len(names) == len(given):
            counts = f"{len(given)} forecasts for {len(set(names))} experts"
            raise ValueError(f"round {id!r} has {counts}; give them by name")
        if names == known:
            return self._experts, given.copy()
        experts = dict(self._experts)
        places = [experts.setdefault(name, len(experts)) for name in names]
        values = np.full(len(experts), np.nan)
        values[places] = given
        return experts, values

    def _unobserved(self, forecasts: Floats) -> Ledger:
        unknown = forecasts * np.nan
        return Ledger.blank(
            self._method, forecasts, np.full(len(unknown), np.nan), unknown, np.empty((len(unknown), 0))
        )

    def _scored(self, rounds: Ledger, outcomes: Floats, place: RowName) -> Ledger:
        check_values(outcomes, "the outcome", place)
        losses, curves = self._loss.score(rounds.forecasts, outcomes, place)
        return Ledger(rounds.forecasts, outcomes, losses, curves, rounds.stakes, rounds.weights, rounds.notes)

    def _checked(self, id: Hashable, outcome: float) -> Ledger:
        return self._scored(self._round(id), np.array([outcome]), lambda _: f"of round {id!r}")

    def _joined(self, tickets: Sequence[Ledger]) -> Ledger:
        wide = [ticket.widened(len(self._experts)) for ticket in tickets]
        return Ledger._make(map(np.concatenate, zip(*wide, strict=True)))

    def _taught(self, tickets: Sequence[Ledger]) -> Memory:
        memory = self._settled.widened(self._method, len(self._experts))
        if tickets:
            rounds = self._joined(tickets)
            advance(memory, rounds, ~np.arange(len(rounds.outcomes), dtype=np.int64), self._method, self._loss)
        return memory

    def _relearn(self) -> None:
        self._memory, self._revised = self._taught([*self._leaving, *self._recent.values()]), True

    def _settle(self) -> None:
        leaving = [self._joined(self._leaving)] if self._leaving else []
        self._tally, self._settled, self._leaving = self._tallied(leaving), self._taught(leaving), []

    def _tallied(self, tickets: Sequence[Ledger]) -> Floats:
        return tally.added(self._tally, self._joined(tickets), self._loss) if tickets else self._tally

    def _whole_tally(self) -> Floats:
        return self._tallied([*self._leaving, *self._recent.values()])

    def _totals(self) -> Floats:
        return tally.totals(self._whole_tally())

    def _catch_up(self, ids: Any, experts: list[Hashable], forecasts: Floats, outcomes: Floats, events: Ints) -> None:
        """Take a new combiner through a backtest's events, at compiled speed."""
        self._experts = {name: place for place, name in enumerate(experts)}
        past = self._scored(self._unobserved(np.array(forecasts)), np.array(outcomes), lambda _: "of the backtest")
        rows = np.maximum(events, ~events)
        events = events[~np.isnan(row_means(forecasts)[rows]) & ((events >= 0) | ~np.isnan(outcomes[rows]))]
        arrivals = np.flatnonzero(events < 0)
        settled, recent = np.split(arrivals, [max(len(arrivals) - self._window, 0)])
        cut = recent[0] if len(recent) else len(events)

        self._settled = Memory.empty(self._method, len(experts))
        advance(self._settled, past, events[:cut], self._method, self._loss)
        self._memory = copy.deepcopy(self._settled)
        advance(self._memory, past, events[cut:], self._method, self._loss)
        self._tally = self._tallied([past.rows(~events[settled])])
        self._recent = dict(zip(ids[~events[recent]].tolist(), past.rows(~events[recent]).split(), strict=True))
        waiting = events[(events >= 0) & ~np.isin(~events, events)]
        blank = past.rows(waiting)._replace(outcomes=np.full(len(waiting), np.nan))
        self._pending = dict(zip(ids[waiting].tolist(), blank.split(), strict=True))

    def snapshot(self) -> dict[str, Any]:
        """The whole state, for `fgraph.save`."""
        if callable(self._loss.rule):
            raise TypeError("a LiveCombiner whose loss is a function cannot be saved, because saved files hold no code")
        self._settle()
        tickets = [ticket._replace(curves=np.empty((1, 0))) for ticket in (self._recent | self._pending).values()]
        rounds = self._joined([self._unobserved(np.empty((0, len(self._experts)))), *tickets])
        return {
            "loss": self._loss,
            "method": self._method,
            "window": self._window,
            "experts": tuple(self._experts),
            "settled": tuple(self._settled),
            "sums": self._tally,
            "ids": (*self._recent, *self._pending),
            "rounds": (rounds.forecasts, rounds.outcomes, rounds.weights, rounds.notes),
            "revised": self._revised,
        }

    @classmethod
    def restore(
        cls, loss: Loss, method: str, window: int, experts: tuple[Hashable, ...], settled: tuple[Floats, ...],
        sums: Floats, ids: tuple[Hashable, ...], rounds: tuple[Floats, ...], revised: bool,
    ) -> "LiveCombiner":  # fmt: skip
        live = cls(loss.rule, quantile=loss.quantile, method=method, window=window)
        live._experts = {name: place for place, name in enumerate(experts)}
        parts = [np.array(part, float, order="C") for part in (*settled, *rounds)]
        count, width, notes = len(set(ids)), len(live._experts), PROPOSALS + len(METHODS[live._method])
        shapes = [part.shape for part in Memory.empty(live._method, width)]
        shapes += [(count, width), (count,), (count, width), (count, notes)]
        if [part.shape for part in parts] != shapes or not tally.fits(sums, width):
            raise ValueError("the combiner's arrays do not fit its experts and rounds")
        forecasts, outcomes, weights, issued = parts[-4:]
        known = live._unobserved(forecasts)._replace(weights=weights, notes=issued)
        known = live._scored(known, outcomes, lambda _: "on file")
        for id, ticket in zip(ids, known.split(), strict=True):
            (live._pending if np.isnan(ticket.outcomes[0]) else live._recent)[id] = ticket
        live._settled, live._tally, live._revised = Memory(*parts[:-4]), np.array(sums, float), revised
        live._memory = live._taught(list(live._recent.values()))
        return live


def _one_number(outcome: Any) -> float:
    if isinstance(outcome, float):
        return outcome
    if (value := floats(outcome, "the outcome")).shape:
        raise ValueError(f"the outcome must be one number, not the shape {value.shape}")
    return float(value)
