"""`combine_table` for a job that runs again as new rows come."""

import copy
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fgraph._checks import whole_number
from fgraph._libraries import pd
from fgraph.forecasts.baselines import RIVALS, comparison
from fgraph.forecasts.blends import DEFAULT, method_name
from fgraph.forecasts.layouts import Layout
from fgraph.forecasts.live import WINDOW, LiveCombiner
from fgraph.forecasts.live_task import Id, Task
from fgraph.forecasts.losses import Loss, LossFunction
from fgraph.forecasts.outcomes import known_at, outcomes_for
from fgraph.forecasts.panel import Panel
from fgraph.forecasts.tables import loss_at_level
from fgraph.solvers.progress import counted_off

CHANGES = ("issued", "repeated", "replaced", "too_late", "too_old", "outcomes", "revised", "withdrawn", "given_up")


class Update(NamedTuple):
    """The forecast and weights of each row that is new or still remembered, a count for each of `CHANGES`, and the
    experts who `joined` since the earlier updates. A stray column in a wide table shows there."""

    forecast: "pd.Series"
    weights: "pd.DataFrame"
    changes: dict[str, int]
    joined: list[Hashable]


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
            issued = draft._forecast(draft._with_all_quantiles(panel, ids), truth, changes)
        before = self._experts()
        joined = [name for name in draft._experts() if before and name not in before]
        vars(self).update(vars(draft))
        return Update(*issued, {name: changes[name] for name in CHANGES}, joined)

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
        if apart is None:
            own = None if panel is None else panel.outcomes
            return {} if own is None else dict(zip(ids, own.tolist(), strict=True))
        assert self._clock is not None
        wanted = [*ids, *self._homes()]
        if not wanted:
            return {}
        values, listed = outcomes_for(pd.DataFrame(wanted, columns=self._keys), self._clock, apart, self.layout)
        return {id: value for id, value, is_listed in zip(wanted, values.tolist(), listed, strict=True) if is_listed}

    def _forecast(
        self, panel: Panel, truth: dict[Id, float], changes: "Counter[str | None]"
    ) -> tuple["pd.Series", "pd.DataFrame"]:
        ids = _tuples(panel.keys)
        point_loss, keys = panel.point_loss(self.loss, self.quantile), self._task_keys(panel, ids)
        times = _tuples(pd.DataFrame({"known": known_at(panel), "made": panel.made}))
        predictions, weights = np.full(len(ids), np.nan), np.zeros(panel.forecasts.shape)
        order, ties_visible = np.lexsort((panel.ranks, panel.made)), bool(self.layout.ties_visible)
        reached: dict[Id, Any] = {}
        for t in counted_off("combining", order[~np.isnan(panel.forecasts[order]).all(axis=1)].tolist()):
            task, id, made = self._task(keys[t], point_loss, panel.levels[t]), ids[t], times[t][1]
            given = zip(panel.experts, panel.forecasts[t].tolist(), strict=True)
            row = {name: value for name, value in given if value == value}
            change = task.verdict(id, made, row, ties_visible)
            changes[change] += 1
            if change in ("issued", "replaced"):
                if reached.get(keys[t]) != made:
                    changes["given_up"] += task.reach(made, ties_visible, self.window)
                    reached[keys[t]] = made
                task.combiner.drop(id)
                task.combiner.predict(id, row)
                task.times[id] = times[t]
            if change == "issued" and id in truth:
                changes[task.report(id, truth[id], False)] += 1
            if change != "too_old":
                predictions[t], own = task.combiner.forecast(id), task.combiner.weights(id)
                weights[t] = [own.get(name, 0.0) for name in panel.experts]
        for task in self._tasks.values():
            task.times = {id: moments for id, moments in task.times.items() if id in task.combiner}
        index, kept = panel.index, ~np.isnan(predictions)
        forecast = pd.Series(panel.uncrossed(predictions), index, name="forecast")
        return forecast[kept], pd.DataFrame(weights, index, panel.experts)[kept]

    def _experts(self) -> dict[Hashable, None]:
        return dict.fromkeys(name for task in self._tasks.values() for name in task.combiner.experts)

    def _homes(self) -> dict[Id, Id]:
        """The task of each round that is remembered."""
        return {id: key for key, task in self._tasks.items() for id in task.times}

    def _left_out(self, ids: list[Id], column: Hashable) -> list[list[Id]]:
        """For each row, the remembered rounds that differ from it in this column alone and are not among `ids`."""
        at, given, kin = self._keys.index(column), set(ids), defaultdict(list)
        for id in self._homes():
            if id not in given and id[at] is not None:
                kin[id[:at] + id[at + 1 :]].append(id)
        return [kin.get(id[:at] + id[at + 1 :], []) for id in ids]

    def _with_all_quantiles(self, panel: Panel, ids: list[Id]) -> Panel:
        """Quantiles are sorted together, so those that earlier updates gave for the same forecast are repeated."""
        if panel.level_column is None:
            return panel
        beside = {id: t for t, others in enumerate(self._left_out(ids, panel.level_column)) for id in others}
        if not beside:
            return panel
        homes, labels = self._homes(), panel.labels.iloc[list(beside.values())].copy()
        labels[panel.level_column] = [id[self._keys.index(panel.level_column)] for id in beside]
        earlier = pd.DataFrame([self._tasks[homes[id]].combiner.forecasts(id) for id in beside])
        table = pd.concat([pd.DataFrame(panel.forecasts, columns=panel.experts), earlier])
        labels = pd.concat([panel.labels, labels], ignore_index=True)
        return replace(panel, labels=labels, experts=list(table), forecasts=table.to_numpy(float), outcomes=None)

    def _task_keys(self, panel: Panel, ids: list[Id]) -> list[Id]:
        """A round keeps its task. Where a horizon is a rank, which ends a key, rows of earlier updates count too."""
        keys, homes = _tuples(panel.tasks), self._homes()
        if panel.ranks_horizons:
            for t, others in enumerate(self._left_out(ids, self.layout.time)):
                keys[t] = (*keys[t][:-1], keys[t][-1] + sum(other < ids[t] for other in others))
        return [homes.get(id, key) for id, key in zip(ids, keys, strict=True)]

    def _task(self, key: Id, point_loss: Loss, level: float) -> Task:
        if key not in self._tasks:
            loss = loss_at_level(point_loss, level)
            combiner = LiveCombiner(loss.rule, quantile=loss.quantile, method=self.method, window=self.window)
            self._tasks[key] = Task(combiner)
        return self._tasks[key]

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
