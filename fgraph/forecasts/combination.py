"""Combining experts' forecasts when outcomes come late."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph._checks import one_of, real_number
from fgraph.graphs.base import Graph, check_graph
from fgraph.learners.learner import Learner
from fgraph.learners.losses import LossRange, round_table
from fgraph.learners.run import Run, play
from fgraph.programs.result import Report
from fgraph.solvers.kernel import Floats

if TYPE_CHECKING:
    import pandas as pd

Loss = Callable[[Floats, Floats], Floats]
LOSSES = ("absolute", "squared", "pinball")


@dataclass(frozen=True, eq=False, repr=False)
class Combination(Report):
    """`predictions[t]` is the weighted mean of round t's forecasts, and `losses[t]` its loss.

    `run` is the learner's run on the experts' losses. The loss is convex, so `regret` is at most the run's.
    """

    predictions: Floats
    losses: Floats
    run: Run

    @property
    def forecast(self) -> "pd.Series":
        return self.to_frame()["forecast"]

    @property
    def weights(self) -> "pd.DataFrame":
        return self.run.to_frame()

    @property
    def regret(self) -> float:
        """The combined forecast's total loss less the best expert's, in the loss's own units."""
        return float(self.losses.sum() - self.run.totals.min())

    @property
    def guarantee(self) -> float | None:
        return self.run.guarantee

    def summary(self) -> dict[str, Any]:
        own = {
            "loss": float(self.losses.sum()),
            "regret": self.regret,
            "best_expert": str(self.run.best_action),
        }
        return self.run.summary() | own

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame({"forecast": self.predictions, "loss": self.losses}, self.weights.index)


def combine(
    forecasts: "pd.DataFrame | ArrayLike",
    outcomes: "pd.Series | ArrayLike",
    graph: Graph,
    loss: str | Loss = "squared",
    *,
    quantile: float | None = None,
    learner: Learner | None = None,
    loss_range: LossRange = None,
) -> Combination:
    """Weigh the experts (the columns of `forecasts`) in each round, from the outcomes that the round sees.

    `loss` is "absolute", "squared", "pinball" (with `quantile`), or a function of arrays (forecast, outcome) that
    is elementwise and convex in the forecast. Losses stay in their own units: nothing is clipped, and no scale
    is taken from a hidden round. An outcome may be missing only where no round sees it; such a round gets a
    forecast and counts for no loss.

    >>> import fgraph as fg
    >>> polls = fg.data.approval_polls()
    >>> target = polls.pop("five_thirty_eight")
    >>> result = combine(polls, target, fg.delayed(len(polls), 7), "absolute")
    >>> result.weights.shape, result.regret < 0
    ((1001, 5), True)
    """
    import pandas as pd

    score, table = _loss_function(loss, quantile), round_table(check_graph(graph), forecasts, "forecasts")
    if not np.isfinite(table.values).all():
        raise ValueError(f"the forecast at {table.place(*np.argwhere(~np.isfinite(table.values))[0])} is not finite")
    truth = _outcomes(graph, outcomes, forecasts)
    unknown = np.isnan(truth)
    if (wrong := (unknown & ~graph.unseen) | np.isinf(truth)).any():
        row = table.place(int(wrong.argmax()), 0).rsplit(", column", 1)[0]
        raise ValueError(f"the outcome at {row} is {truth[wrong][0]}; one may be missing only if no round sees it")

    known, neutral = ~unknown, 0.0 if loss_range is None else loss_range[0]
    expert_losses = np.full(table.values.shape, float(neutral))
    expert_losses[known] = _scored(score, table.values[known], truth[known, None])
    labelled = expert_losses if table.columns is None else pd.DataFrame(expert_losses, table.rows, table.columns)
    run = play(graph, labelled, learner, loss_range=loss_range)
    if not np.allclose(run.plays.sum(axis=1), 1):
        raise ValueError("a combination needs a learner whose weights sum to 1")
    predictions, losses = np.einsum("tk,tk->t", run.plays, table.values), np.full(len(graph), float(neutral))
    losses[known] = _scored(score, predictions[known], truth[known])
    if callable(loss) and (above := ~(losses <= run.incurred + 1e-9 * (1 + np.abs(expert_losses).max(axis=1)))).any():
        raise ValueError(
            f"the loss is not convex: in round {above.argmax()} the mean forecast does worse than the mean"
        )
    return Combination(predictions, losses, run)


def _loss_function(loss: str | Loss, quantile: float | None) -> Loss:
    if (quantile is not None) != (loss == "pinball"):
        raise ValueError('the "pinball" loss, and no other, takes a quantile between 0 and 1')
    if callable(loss):
        return loss
    if one_of(loss, "loss", LOSSES) == "pinball":
        level = real_number(quantile, "quantile", 0, 1)
        return lambda forecast, outcome: np.maximum(level * (outcome - forecast), (1 - level) * (forecast - outcome))
    power = 1 if loss == "absolute" else 2
    return lambda forecast, outcome: np.abs(forecast - outcome) ** power


def _scored(score: Loss, forecast: Floats, outcome: Floats) -> Floats:
    losses = np.asarray(score(forecast, np.broadcast_to(outcome, forecast.shape)), float)
    if losses.shape != forecast.shape:
        raise ValueError(f"the loss must be elementwise, but it turned the shape {forecast.shape} into {losses.shape}")
    return losses


def _outcomes(graph: Graph, outcomes: Any, forecasts: Any) -> Floats:
    """A Series follows the forecasts' index; an array follows their rows."""
    import pandas as pd

    if np.ndim(outcomes) != 1 or len(outcomes) != len(graph):
        raise ValueError(f"outcomes must be one column of {len(graph):,} rounds, not the shape {np.shape(outcomes)}")
    if not isinstance(outcomes, pd.Series):
        column = np.asarray(outcomes, float)[:, None]
        frame = pd.DataFrame(column, forecasts.index) if isinstance(forecasts, pd.DataFrame) else column
        return round_table(graph, frame, "outcomes").values[:, 0]
    if isinstance(forecasts, pd.DataFrame) and not outcomes.index.equals(forecasts.index):
        if not (outcomes.index.is_unique and forecasts.index.is_unique and forecasts.index.isin(outcomes.index).all()):
            raise ValueError("outcomes and forecasts have different indexes, so their rows cannot be matched")
        outcomes = outcomes.reindex(forecasts.index)
    return round_table(graph, outcomes.to_frame(), "outcomes").values[:, 0]
