"""Replaying a learner on a table of losses."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fgraph.graphs.base import Graph, check_graph
from fgraph.learners.flow import FlowHedge
from fgraph.learners.learner import Learner, check_learner
from fgraph.learners.losses import LossRange, Scale, round_table
from fgraph.learners.order import OrderHedge
from fgraph.learners.pooled import GuardedHedge
from fgraph.learners.rules.hedge import AdaHedge, Hedge
from fgraph.programs.minimax import binary_sequences
from fgraph.programs.result import Report
from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.progress import Progress
from fgraph.solvers.softmax import least_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Run(Report):
    """`plays[t]` is round t's distribution, `incurred[t]` its expected loss, and `totals` each action's loss.

    `curve[i]` is the regret after i + 1 rounds in playing order, against the best action on those rounds.
    `guarantee` bounds `regret`, in the losses' own units; it is None where nothing is proved.
    `switched_at` is the round at which `GuardedHedge` fell back to the flow, if it did.
    """

    learner: str
    plays: Floats
    incurred: Floats
    totals: Floats
    curve: Floats
    guarantee: float | None
    switched_at: int | None
    rounds: Any
    actions: Any

    @property
    def regret(self) -> float:
        return float(self.curve[-1])

    @cached_property
    def best_action(self) -> Any:
        best = int(self.totals.argmin())
        return best if self.actions is None else self.actions[best]

    def summary(self) -> dict[str, Any]:
        return {
            "learner": self.learner,
            "rounds": len(self.plays),
            "actions": self.plays.shape[1],
            "loss": float(self.incurred.sum()),
            "regret": self.regret,
            "guarantee": self.guarantee,
        }

    def to_frame(self) -> "pd.DataFrame":
        """The plays, under the names that the losses came with."""
        import pandas as pd

        index = pd.Index(self.rounds, tupleize_cols=False) if isinstance(self.rounds, tuple) else self.rounds
        return pd.DataFrame(self.plays, index, self.actions, copy=True)


def play(graph: Graph, losses: ArrayLike, learner: Learner | None = None, *, loss_range: LossRange = (0, 1)) -> Run:
    """Run a learner on `losses` (rounds x actions); each round uses only the losses that it sees.

    The default is `GuardedHedge` on arrival graphs, `FlowHedge` on other transitive graphs, and `OrderHedge`
    elsewhere. A loss outside `loss_range` is an error. With `loss_range=None` losses may be any numbers, and the
    default takes its tuning-free form.

    >>> from fgraph import delayed
    >>> run = play(delayed(4, 1), [[0, 1]] * 4)
    >>> run.plays[:, 0].round(2)
    array([0.5 , 0.5 , 0.8 , 0.83])
    """
    learner = chosen_learner(check_graph(graph), learner, loss_range)
    scale, table = Scale.of(loss_range, learner), round_table(graph, losses, "losses")
    scale.check(table)
    plays, guarantee, switched_at = learner.prepare(graph).replay(graph, scale.unit(table.values))
    incurred = np.einsum("tk,tk->t", plays, table.values)
    totals, curve = regret_curve(graph, incurred, table.values, learner.picks)
    guarantee = None if guarantee is None else guarantee * scale.width
    return Run(str(learner), plays, incurred, totals, curve, guarantee, switched_at, table.rows, table.columns)


def chosen_learner(graph: Graph, learner: Learner | None, loss_range: LossRange) -> Learner:
    if learner is not None:
        return check_learner(learner)
    base = AdaHedge() if loss_range is None else Hedge()
    return {"arrival": GuardedHedge, "transitive": FlowHedge}.get(graph.kind, OrderHedge)(base)


def regret_curve(graph: Graph, incurred: Floats, losses: Floats, picks: int = 1) -> tuple[Floats, Floats]:
    """Each action's total loss, and the regret after each round against the best `picks` actions so far."""
    order = np.arange(len(graph)) if graph.playing_order is None else graph.playing_order
    totals, best = np.zeros(losses.shape[1]), np.empty(len(graph))
    _running_least(order.astype(np.int32), losses, totals, best)
    if picks > 1:
        best = np.partition(np.cumsum(losses[order], axis=0), picks - 1)[:, :picks].sum(axis=1)
    return totals, np.cumsum(incurred[order]) - best


class WorstCase(NamedTuple):
    regret: float
    losses: Floats


def worst_regret(graph: Graph, learner: Learner | None = None) -> WorstCase:
    """The learner's greatest regret over all binary losses (X, 1 - X), on up to 16 rounds, and those losses.

    An adaptive learner can do worse on fractional losses; the minimax strategy cannot.

    >>> from fgraph import delayed, VisibleHedge
    >>> worst_regret(delayed(4, 0), VisibleHedge(0)).regret
    2.0
    """
    sequences = binary_sequences(graph)
    prepared, worst = chosen_learner(graph, learner, (0, 1)).prepare(graph), WorstCase(-np.inf, np.zeros(0))
    with Progress("worst regret", len(sequences)) as clock:
        for losses in np.stack([sequences, 1 - sequences], axis=2).astype(float):
            regret = float(np.vdot(prepared.replay(graph, losses).plays, losses) - losses.sum(axis=0).min())
            worst = max(worst, WorstCase(regret, losses), key=lambda case: case.regret)
            clock.tick()
    return WorstCase(worst.regret, worst.losses.copy())


@kernel
def _running_least(order: Ints, losses: Floats, totals: Floats, best: Floats) -> None:
    for turn in range(len(order)):
        loss = losses[order[turn]]
        for i in range(len(totals)):
            totals[i] += loss[i]
        best[turn] = least_of(totals, len(totals))
