"""Combining experts' forecasts of one series, under any feedback graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph._errors import Option, OptionError
from fgraph._libraries import pd
from fgraph.forecasts.baselines import RIVALS, Compared, regret_of, rival_losses, row_means
from fgraph.forecasts.blends import DEFAULT, method_name
from fgraph.forecasts.live import WINDOW, LiveCombiner
from fgraph.forecasts.losses import Loss, LossFunction, check_values
from fgraph.forecasts.routing import route, timeline
from fgraph.forecasts.step import Ledger
from fgraph.graphs.base import Graph, check_graph
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.inputs import Table, label_of, round_column, round_table
from fgraph.learners.learner import Learner, Played
from fgraph.learners.losses import LossRange, Scale
from fgraph.learners.run import Run, play
from fgraph.solvers.kernel import Floats


@dataclass(frozen=True, eq=False)
class History:
    """What `combine` was given. `method` is None where a learner weighed the experts."""

    graph: Graph
    forecasts: Floats
    outcomes: Floats
    loss: Loss
    method: str | None

    def __post_init__(self) -> None:
        if self.forecasts.ndim != 2 or not self.forecasts.shape[:1] == self.outcomes.shape == (len(self.graph),):
            raise ValueError("forecasts and outcomes must have a row for each round")


@dataclass(frozen=True, eq=False, repr=False)
class Combination(Compared):
    """`predictions[t]` is the weighted mean of round t's forecasts, and `losses[t]` its loss, or NaN if unknown.

    `regret` is the most by which the total loss exceeds an expert's, on the rounds when that expert was present, and
    `guarantee` bounds it. `run` plays the same weights on the experts' own losses, so its loss is a mean of losses.
    """

    predictions: Floats
    losses: Floats
    run: Run
    regret: float
    guarantee: float | None
    history: History | None = None
    saved_rivals: Floats | None = None

    @property
    def forecast(self) -> "pd.Series":
        return self.to_frame()["forecast"]

    @property
    def weights(self) -> "pd.DataFrame":
        return self.run.to_frame().mul(~np.isnan(self.predictions), axis=0)

    @cached_property
    def rival_losses(self) -> Floats:
        if self.history is not None:
            return rival_losses(self.history.forecasts, self.history.outcomes, self.history.loss)
        return np.full((len(self.losses), len(RIVALS)), np.nan) if self.saved_rivals is None else self.saved_rivals

    def summary(self) -> dict[str, Any]:
        own = {"regret": self.regret, "guarantee": self.guarantee, "best_expert": str(self.run.best_action)}
        return self.run.summary() | own | self._loss_summary()

    def to_frame(self) -> "pd.DataFrame":
        return pd.DataFrame({"forecast": self.predictions, "loss": self.losses}, self.weights.index)

    def live(self, window: int = WINDOW) -> LiveCombiner:
        """The combiner as it stood after the last forecast. Rounds with an unseen or missing outcome are pending.

        Their ids are the rows' labels. Report each outcome when it is due, and the forecasts are a longer backtest's.
        """
        past = self.history
        if past is None or past.method is None or not isinstance(past.graph, ArrivalGraph):
            raise ValueError(
                "to go on live, a combination needs an arrival graph (delays, batches or an event log) and a method in "
                "place of a learner; a saved one needs a named loss too"
            )
        weights, events = self.weights, timeline(past.graph, past.graph.playing_order)
        if not (weights.index.is_unique and weights.columns.is_unique):
            raise ValueError("to go on live, the rows and the experts need distinct labels, which become their ids")
        live = LiveCombiner(past.loss.rule, quantile=past.loss.quantile, method=past.method, window=window)
        seen = events[: np.flatnonzero(events >= 0)[-1] + 1]
        live._catch_up(weights.index, weights.columns.tolist(), past.forecasts, past.outcomes, seen)
        return live


def combine(
    forecasts: "pd.DataFrame | ArrayLike",
    outcomes: "pd.Series | ArrayLike",
    graph: Graph,
    loss: str | LossFunction = "squared",
    *,
    quantile: float | None = None,
    method: str | None = None,
    learner: Learner | None = None,
    loss_range: LossRange = None,
) -> Combination:
    """Blend the experts (the columns of `forecasts`) in each round, from the outcomes that the round sees.

    `loss` is "squared", "absolute", "percentage", "pinball" (with `quantile`), or a function of arrays (forecast,
    outcome) that is elementwise and convex in the forecast. A NaN forecast is an absent expert. A round with a NaN
    outcome gets a forecast, is never seen, and counts for no loss.

    `method` is "blend" (the default), "mlpol", "boa" or "fixed-share". The default lets BOA mix the mean, the median,
    MLpol, two least-squares fits and three inverse-loss weightings, which forget at different rates. Every method is
    guarded: on an arrival graph its regret is at most 2 (G + w) <= 4 G, where G^2 sums a_s a_u over the ordered pairs
    of rounds that do not see each other, and a_s is at most sqrt(K - 1) times the spread of round s's losses. On other
    graphs a combiner runs along each order of a basis, and the bounds add. A round costs O(K^3) at most.

    A `learner` weighs the experts by their own losses instead, within `loss_range`, and brings its own guarantee.

    >>> import fgraph as fg
    >>> polls = fg.data.approval_polls()
    >>> target = polls.pop("five_thirty_eight")
    >>> result = combine(polls, target, fg.delayed(len(polls), 7), "absolute")
    >>> result.weights.shape, result.regret < 0
    ((1001, 5), True)
    """
    if isinstance(learner, str) or not (learner is None or method is None):
        raise OptionError("give either ", Option("method"), ", which is a name, or a ", Option("learner"))
    method = method_name(DEFAULT if method is None else method) if learner is None else None
    score, table = Loss(loss, quantile), round_table(check_graph(graph), forecasts, "forecasts")
    truth = round_column(graph, outcomes, "outcomes", beside=forecasts)
    history = History(graph, table.values.copy(), truth.copy(), score, method)

    def row(t: int) -> str:
        return f"at row {label_of(table.rows, t)}"

    check_values(table.values, "a forecast", row)
    check_values(truth, "the outcome", row)
    expert_losses, curves = score.score(table.values, truth, row)
    scale = Scale.of(loss_range, graph)
    filled = table._replace(values=_filled(expert_losses, history, scale.low if scale.declared else 0.0))
    if method is None:
        run = _played(graph, table, filled, learner, loss_range)
        predictions, guarantee = np.einsum("tk,tk->t", run.plays, table.values), run.guarantee
    else:
        if scale.declared:
            scale.check(filled)
        routed = route(graph, Ledger.blank(method, table.values, truth, expert_losses, curves), method, score)
        predictions, guarantee = routed.predictions, routed.guarantee
        routed.weights[np.isnan(predictions)] = 1 / routed.weights.shape[1]  # a run must play even where nobody spoke
        switched_at = int(routed.overruled.argmax()) if routed.overruled.any() else None
        run = Run.of(graph, method, Played(routed.weights, None, switched_at), filled)
    losses = score(predictions, truth)
    if callable(loss):
        # Rounding moves a forecast by a few units in its last place, and its loss with it.
        nudged = predictions + 16 * np.spacing(abs(predictions)) * np.sign(row_means(table.values) - predictions)
        slack = abs(score(nudged, truth) - losses) + 1e-6 * np.abs(filled.values).max(axis=1)
        if (above := losses > run.incurred + slack + 1e-9).any():
            raise ValueError(f"the loss is not convex: {row(int(above.argmax()))} a blend does worse than its experts")
    return Combination(predictions, losses, run, regret_of(losses, expert_losses), guarantee, history)


def _filled(losses: Floats, history: History, neutral: Any) -> Floats:
    """The losses without gaps, for `run`. An absent expert pays the mean forecast's; one never present, the worst."""
    if not (gaps := np.isnan(losses)).any():
        return losses
    of_mean, worst = history.loss(row_means(history.forecasts), history.outcomes), np.fmax.reduce(losses, axis=1)
    filled = np.where(gaps, np.where(gaps.all(axis=0), worst[:, None], of_mean[:, None]), losses)
    return np.where(np.isnan(filled), np.reshape(neutral, (-1, 1)), filled)


def _played(graph: Graph, forecasts: Table, losses: Table, learner: Learner | None, loss_range: LossRange) -> Run:
    if (absent := np.isnan(forecasts.values)).any():
        place = forecasts.place(*np.argwhere(absent)[0])
        raise OptionError(
            f"the forecast at {place} is missing; absent experts need the default, not a ", Option("learner")
        )
    labelled = losses.values if losses.columns is None else pd.DataFrame(losses.values, losses.rows, losses.columns)
    run = play(graph, labelled, learner, loss_range=loss_range)
    if not np.allclose(run.plays.sum(axis=1), 1):
        raise ValueError("a combination needs a learner whose weights sum to 1")
    return run
