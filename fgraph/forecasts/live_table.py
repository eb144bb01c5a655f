"""`combine_table` for a job that runs again as new rows come."""

import copy
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fgraph._checks import whole_number
from fgraph.forecasts.baselines import RIVALS, comparison
from fgraph.forecasts.blends import DEFAULT, method_name
from fgraph.forecasts.layouts import Layout
from fgraph.forecasts.live import WINDOW, LiveCombiner
from fgraph.forecasts.losses import Loss, LossFunction
from fgraph.forecasts.panel import Panel, known_at, numbered, outcomes_for
from fgraph.forecasts.tables import loss_at_level
from fgraph.solvers.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

CHANGES = ("issued", "repeated", "replaced", "too_late", "too_old", "outcomes", "revised", "withdrawn", "given_up")
Id = Any  # a tuple of a round's keys, or of a task's


class Update(NamedTuple):
    """The forecast and weights of each row that is new or still remembered, and a count for each of `CHANGES`."""

    forecast: "pd.Series"
    weights: "pd.DataFrame"
    changes: dict[str, int]


@dataclass(eq=False)
class Task:
    """One series, horizon and quantile. `times` has (known, made) for each round that the combiner remembers, and
    `held` the outcomes that have come before any forecast may see them."""

    combiner: LiveCombiner
    times: dict[Id, Any] = field(default_factory=dict)
    held: dict[Id, float] = field(default_factory=dict)
    latest: Any = None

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
        waiting: list[Any] = sorted((*self.times[id], id) for id in self.combiner.pending)
        due = [id for known, made, id in waiting if known < now or (ties_visible and made < known == now)]
        overdue = [id for id in due if id not in self.held]
        for id in due:
            self.combiner.observe(id, self.held.pop(id, None))
        self.combiner.drop(*overdue[: max(len(overdue) - window, 0)])
        self.latest = now
        return max(len(overdue) - window, 0)


class LiveTable:
    """A `LiveCombiner` for each series, horizon and quantile. It takes the arguments of `combine_table`.

    `update` takes tables that hold the whole history or only what is new. Its forecasts are those of one backtest on
    all the rows, if each outcome came in time. A repeated update changes nothing, and neither does one that raises.

    >>> import pandas as pd
    >>> live = LiveTable(time="day", outcome="sold")
    >>> live.update(pd.DataFrame({"day": [1], "naive": [14], "model": [10]})).forecast.tolist()
    [12.0]
    >>> today = pd.DataFrame({"day": [2], "naive": [16], "model": [12]})
    >>> sales = pd.DataFrame({"day": [1], "sold": [10]})
    >>> live.update(today, sales).forecast.round().tolist()
    [13.0]
    """

    def __init__(
        self,
        loss: str | LossFunction | None = None,
        *,
        quantile: float | None = None,
        method: str = DEFAULT,
        window: int = WINDOW,
        **layout: Any,
    ) -> None:
        if loss is not None and (loss, quantile) != ("pinball", None):
            Loss(loss, quantile)
        self.loss, self.quantile, self.method = loss, quantile, method_name(method)
        self.window, self.layout = whole_number(window, "window"), Layout(**layout)
        self._clock: str | None = None
        self._keys: list[Hashable] = []
        self._tasks: dict[Id, Task] = {}

    def update(self, forecasts: Any = None, outcomes: Any = None, *, withdraw: bool = False) -> Update:
        """Take the outcomes, revisions among them, and forecast the rows that are new.

        With `withdraw`, an empty outcome takes back the one reported earlier. A changed row is forecast again if
        nothing has been made since; an older one keeps what was issued.
        """
        import pandas as pd

        draft = copy.copy(self)
        apart = None if outcomes is None else self.layout.frame(outcomes, "outcomes")
        panel = None if forecasts is None else draft._panel(forecasts, apart)
        if not draft.has_started or (panel is None and apart is None):
            raise ValueError("an update needs forecasts, or outcomes for forecasts that were given earlier")
        changes: Counter[str | None] = Counter()
        ids = [] if panel is None else _tuples(panel.keys)
        truth = draft._outcomes(panel, ids, apart)
        for task in draft._tasks.values():
            changes.update(task.report(id, truth[id], withdraw) for id in task.times if id in truth)
        issued = pd.Series(dtype=float, name="forecast"), pd.DataFrame()
        if panel is not None:
            issued = draft._forecast(panel, ids, truth, changes)
        vars(self).update(vars(draft))
        return Update(*issued, {name: changes[name] for name in CHANGES})

    @property
    def has_started(self) -> bool:
        """Whether a first table has settled the layout."""
        return self._clock is not None

    @property
    def combiners(self) -> dict[Id, LiveCombiner]:
        return {key: task.combiner for key, task in self._tasks.items()}

    @property
    def baselines(self) -> "pd.DataFrame":
        """The sums of the combiners' baselines, on the outcomes that they have learnt from."""
        totals = sum((task.combiner._totals() for task in self._tasks.values()), np.zeros(4))
        observed = sum(task.combiner.observed for task in self._tasks.values())
        return comparison(("combination", *RIVALS[:3]), totals, observed)

    def __repr__(self) -> str:
        pending = sum(len(task.combiner.pending) for task in self._tasks.values())
        return f"<LiveTable, {len(self._tasks)} combiners, {pending} pending rounds>"

    def __copy__(self) -> "LiveTable":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._tasks = {key: Task(*map(copy.copy, vars(task).values())) for key, task in self._tasks.items()}
        return twin

    def _panel(self, forecasts: Any, apart: "pd.DataFrame | None") -> Panel:
        table, is_first = self.layout.frame(forecasts, "forecasts"), not self.has_started
        if is_first:
            self.layout = self.layout.completed(table, apart)
        panel = Panel.of(table, self.layout, whole=is_first)
        if not is_first and (panel.clock, list(panel.keys)) != (self._clock, self._keys):
            raise ValueError(f"earlier rounds were named by {self._keys}, with times that were {self._clock}")
        if not is_first and self._tasks:
            before, now = next(iter(self._tasks)), _tuples(panel.tasks[:1])[0]
            if [isinstance(part, str) for part in before] != [isinstance(part, str) for part in now]:
                raise ValueError(f"series were named like {before} earlier, and like {now} now; read them as before")
        self._clock, self._keys = panel.clock, list(panel.keys)
        return panel

    def _outcomes(self, panel: Panel | None, ids: list[Id], apart: "pd.DataFrame | None") -> dict[Id, float]:
        """The outcome, or NaN for an empty cell, of each new or remembered round that the tables list."""
        import pandas as pd

        if apart is None:
            own = None if panel is None else panel.outcomes
            return {} if own is None else dict(zip(ids, own.tolist(), strict=True))
        assert self._clock is not None
        wanted = [*ids, *(id for task in self._tasks.values() for id in task.times)]
        if not wanted:
            return {}
        values, listed = outcomes_for(pd.DataFrame(wanted, columns=self._keys), self._clock, apart, self.layout)
        return {id: value for id, value, is_listed in zip(wanted, values.tolist(), listed, strict=True) if is_listed}

    def _forecast(
        self, panel: Panel, ids: list[Id], truth: dict[Id, float], changes: "Counter[str | None]"
    ) -> tuple["pd.Series", "pd.DataFrame"]:
        import pandas as pd

        point_loss, keys = panel.point_loss(self.loss, self.quantile), _tuples(panel.tasks)
        known = known_at(panel.made, panel.keys[self.layout.time].to_numpy(), self.layout)
        times = _tuples(pd.DataFrame({"known": known, "made": panel.made}))
        predictions, weights = np.full(len(ids), np.nan), np.zeros(panel.forecasts.shape)
        order = np.lexsort((panel.ranks, panel.made, numbered(panel.tasks)))
        with Progress("combining", len(ids)) as clock:
            for t in order[~np.isnan(panel.forecasts[order]).all(axis=1)].tolist():
                if keys[t] not in self._tasks:
                    loss = loss_at_level(point_loss, panel.levels[t])
                    combiner = LiveCombiner(loss.rule, quantile=loss.quantile, method=self.method, window=self.window)
                    self._tasks[keys[t]] = Task(combiner)
                task, id = self._tasks[keys[t]], ids[t]
                row = {
                    name: value
                    for name, value in zip(panel.experts, panel.forecasts[t].tolist(), strict=True)
                    if value == value
                }
                change = self._issue(task, id, times[t], row, changes)
                changes[change] += 1
                if change == "issued" and id in truth:
                    changes[task.report(id, truth[id], False)] += 1
                if change != "too_old":
                    predictions[t], own = task.combiner.forecast(id), task.combiner.weights(id)
                    weights[t] = [own.get(name, 0.0) for name in panel.experts]
                clock.tick()
        for task in self._tasks.values():
            task.times = {id: moments for id, moments in task.times.items() if id in task.combiner}
        index, kept = panel.index, ~np.isnan(predictions)
        forecast = pd.Series(panel.uncrossed(predictions), index, name="forecast")
        return forecast[kept], pd.DataFrame(weights, index, panel.experts)[kept]

    def _issue(self, task: Task, id: Id, times: Any, row: dict[Hashable, float], changes: "Counter[str | None]") -> str:
        combiner, made, is_known = task.combiner, times[1], id in task.combiner
        if is_known and combiner.forecasts(id) == row:
            return "repeated"
        if task.latest is not None and made < task.latest:
            return "too_late" if is_known else "too_old"
        if made != task.latest:
            changes["given_up"] += task.reach(made, bool(self.layout.ties_visible), self.window)
        combiner.drop(id)
        combiner.predict(id, row)
        task.times[id] = times
        return "replaced" if is_known else "issued"

    def snapshot(self) -> dict[str, Any]:
        """The whole state, for `fgraph.save`."""
        return {name.lstrip("_"): part for name, part in vars(self).items()}

    @classmethod
    def restore(
        cls, loss: str | None, quantile: float | None, method: str, window: int, layout: Layout, clock: str | None,
        keys: list[Hashable], tasks: dict[Id, Task],
    ) -> "LiveTable":  # fmt: skip
        live = cls(loss, quantile=quantile, method=method, window=window)
        live.layout, live._clock, live._keys, live._tasks = layout, clock, keys, tasks
        return live


def _tuples(frame: "pd.DataFrame") -> list[Id]:
    columns = [_plain(column) for _, column in frame.items()]
    return list(zip(*columns, strict=True)) if columns else [()] * len(frame)


def _plain(column: "pd.Series") -> list[Hashable]:
    """A point forecast's level is None, since NaN does not equal itself. Plain datetimes are quicker to save."""
    values = column.to_numpy()
    if values.dtype.kind == "M" and ((coarse := values.astype("datetime64[us]")) == values).all():
        return list(coarse.tolist())
    return [None if each != each else each for each in column.tolist()]
