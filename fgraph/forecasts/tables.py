"""Combining many series, horizons and quantiles from one table."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fgraph._libraries import pd
from fgraph.forecasts.baselines import RIVALS, Compared, regret_of, rival_losses
from fgraph.forecasts.blends import DEFAULT, method_name
from fgraph.forecasts.columns import numbered
from fgraph.forecasts.layouts import Layout, require_columns
from fgraph.forecasts.losses import Loss, LossFunction, check_values
from fgraph.forecasts.outcomes import known_at, outcomes_for
from fgraph.forecasts.panel import Panel
from fgraph.forecasts.routing import run_afresh, timeline
from fgraph.forecasts.step import FORECAST, Ledger
from fgraph.graphs.events import from_events
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import counted_off
from fgraph.solvers.ragged import Lists


@dataclass(frozen=True, eq=False, repr=False)
class TableCombination(Compared):
    """A round for each label in `index`. `tasks[i]` lists the rounds of one combiner; `made` names their times' level.

    `regret` and `guarantee` are sums over the tasks. They and `plays` describe the quantiles before any that crossed
    were sorted, which can only lower the total loss. `left_out` counts a hub's rows of other output types or no date.
    """

    method: str
    loss: Loss
    index: Any
    made: Any
    experts: Any
    forecasts: Floats
    outcomes: Floats
    levels: Floats
    tasks: Lists
    plays: Floats
    predictions: Floats
    regret: float
    guarantee: float
    left_out: int

    @cached_property
    def losses(self) -> Floats:  # type: ignore[override]
        losses = np.empty(len(self.outcomes))
        for loss, rows in _by_loss(self.loss, self.levels):
            losses[rows] = loss(self.predictions[rows], self.outcomes[rows])
        return losses

    @cached_property
    def rival_losses(self) -> Floats:
        """The best expert and the best blend are chosen for each task apart."""
        losses = np.empty((len(self.outcomes), len(RIVALS)))
        for rows in counted_off("baselines", self.tasks):
            loss = loss_at_level(self.loss, self.levels[rows[0]])
            losses[rows] = rival_losses(self.forecasts[rows], self.outcomes[rows], loss)
        return losses

    @property
    def forecast(self) -> "pd.Series":
        return self.to_frame()["forecast"]

    @property
    def weights(self) -> "pd.DataFrame":
        return pd.DataFrame(self.plays, self.index, self.experts, copy=True)

    def baselines_by(self, *keys: Hashable) -> "pd.DataFrame":
        """The total loss of the combination and of each rival, for each value of these levels of the index."""
        losses = pd.DataFrame(np.column_stack([self.losses, self.rival_losses]), self.index, ["combination", *RIVALS])
        return losses.groupby(level=list(keys), dropna=False, observed=True).sum(min_count=1)

    def summary(self) -> dict[str, Any]:
        sizes = {"tasks": len(self.tasks), "rounds": len(self.outcomes), "experts": len(self.experts)}
        gaps = {"unscored": int(np.isnan(self.losses).sum()), "left_out": self.left_out}
        bounds = {"regret": self.regret, "guarantee": self.guarantee}
        return {"method": self.method} | sizes | gaps | self._loss_summary() | bounds

    def to_frame(self) -> "pd.DataFrame":
        return pd.DataFrame({"forecast": self.predictions, "outcome": self.outcomes, "loss": self.losses}, self.index)


def combine_table(
    forecasts: Any,
    outcomes: Any = None,
    loss: str | LossFunction | None = None,
    *,
    quantile: float | None = None,
    method: str = DEFAULT,
    **layout: Any,
) -> TableCombination:
    """`combine` for each series, horizon and quantile of a wide or long table, under the graph that its dates give.

    A forecast sees an outcome when that outcome's `time` plus `lag` is before the time it was `made`. The
    outcomes are a column of the table, or another table that is matched by series and time. Quantiles never cross.
    Tables of the hubverse and of statsforecast's cross-validation need no `layout`. For others its keywords name the
    columns: time, made, series, horizon, level and outcome, and expert and value in a long table.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"shop": list("xxyy"), "day": [1, 2, 1, 2], "sold": [10, 12, 5, None]})
    >>> table[["naive", "model"]] = [[14, 10], [16, 12], [5, 9], [6, 10]]
    >>> combine_table(table, series="shop", time="day", outcome="sold").forecast.round().tolist()
    [12.0, 13.0, 7.0, 7.0]
    """
    given, method = Layout(**layout), method_name(method)
    table, apart = given.frame(forecasts, "forecasts"), None if outcomes is None else given.frame(outcomes, "outcomes")
    panel = Panel.of(table, given.completed(table, apart))
    truth, point_loss = _outcomes(panel, table, apart), panel.point_loss(loss, quantile)
    known = known_at(panel)
    graph = from_events(panel.made, known, ties_visible=bool(panel.layout.ties_visible))
    assert isinstance(graph, ArrivalGraph)
    events, task_of = timeline(graph, np.lexsort((panel.ranks, panel.made, known))), numbered(panel.tasks)
    tasks = Lists.grouping(task_of, int(task_of.max()) + 1)
    schedules = Lists.grouping(task_of[np.maximum(events, ~events)], len(tasks))

    ledger, regret, guarantee = _ledger(panel, truth, method, point_loss), 0.0, 0.0
    for rows, schedule in zip(counted_off("combining", tasks), schedules, strict=True):
        score = loss_at_level(point_loss, panel.levels[rows[0]])
        guarantee += run_afresh(ledger, events[schedule], method, score)
        regret += regret_of(score(ledger.notes[rows, FORECAST], truth[rows]), ledger.losses[rows])
    made = panel.layout.time if panel.layout.made is None else panel.layout.made
    inputs = panel.index, made, panel.experts, ledger.forecasts.copy(), truth.copy(), panel.levels, tasks
    predictions = panel.uncrossed(ledger.notes[:, FORECAST].copy())
    return TableCombination(method, point_loss, *inputs, ledger.weights, predictions, regret, guarantee, panel.left_out)


def loss_at_level(point_loss: Loss, level: float) -> Loss:
    return point_loss if np.isnan(level) else Loss("pinball", level)


def _by_loss(point_loss: Loss, levels: Floats) -> Iterator[tuple[Loss, Ints]]:
    distinct, codes = np.unique(levels, return_inverse=True)
    for level, rows in zip(distinct, Lists.grouping(codes, len(distinct)), strict=True):
        yield loss_at_level(point_loss, level), rows


def _outcomes(panel: Panel, table: "pd.DataFrame", apart: "pd.DataFrame | None") -> Floats:
    clock = panel.clock
    if apart is None:
        require_columns(table, [panel.layout.outcome], "the forecasts")
        if panel.outcomes is None:
            raise ValueError("the outcomes cannot be the column of forecasts")
        truth = panel.outcomes
    else:
        truth, listed = outcomes_for(panel.keys, clock, apart, panel.layout)
        if not listed.any():
            raise ValueError(f"no row of the outcomes matches a forecast, such as the one {panel.row(0)}")
    check_values(truth, "the outcome", panel.row)
    return truth


def _ledger(panel: Panel, truth: Floats, method: str, point_loss: Loss) -> Ledger:
    losses, curves = np.empty(panel.forecasts.shape), np.empty((len(truth), 0))
    for loss, rows in _by_loss(point_loss, panel.levels):
        losses[rows], own = loss.score(panel.forecasts[rows], truth[rows], lambda t: panel.row(rows[t]))  # noqa: B023
        if own.size:
            curves = np.zeros((len(truth), own.shape[1]))
            curves[rows] = own
    return Ledger.blank(method, panel.forecasts, truth, losses, curves)
