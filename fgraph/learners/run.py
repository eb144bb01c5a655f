"""Replaying a learner on a table of losses."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph._libraries import pd
from fgraph.graphs.base import Graph, check_graph
from fgraph.inputs import Table, round_table
from fgraph.learners.flow import FlowHedge
from fgraph.learners.guard import GuardedHedge
from fgraph.learners.heat import HeatLearner
from fgraph.learners.learner import Learner, Played, as_learner, checked_plays
from fgraph.learners.losses import LossRange, Scale
from fgraph.learners.order import OrderHedge
from fgraph.learners.rules.hedge import AdaHedge, Hedge
from fgraph.programs.result import Report
from fgraph.solvers.kernel import Floats, Ints, lean_kernel
from fgraph.solvers.softmax import accumulate, least_of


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
    best: int | None = None  # rounding can tie large totals

    @staticmethod
    def of(graph: Graph, learner: str, played: Played, losses: Table, picks: int = 1) -> "Run":
        """Check and score plays. Each round counts from its least loss, so that a common offset costs no digits."""
        values, order = losses.values, graph.sequence
        plays = checked_plays(learner, played.plays, values.shape, picks, losses.rows)
        (least, paid, curve), (excess, ahead) = np.empty((3, len(graph))), np.zeros((2, values.shape[1]))
        _score(order.astype(np.int32), plays, values, least, paid, excess, ahead, curve)
        if picks > 1:
            running = np.cumsum((values - least[:, None])[order], axis=0)
            curve = np.cumsum(paid[order]) - np.partition(running, picks - 1)[:, :picks].sum(axis=1)
        scores = paid + picks * least, excess + least.sum(), curve, played.guarantee, played.switched_at
        return Run(learner, plays, *scores, losses.rows, losses.columns, int(excess.argmin()))

    @property
    def regret(self) -> float:
        return float(self.curve[-1])

    @cached_property
    def best_action(self) -> Any:
        best = int(self.totals.argmin()) if self.best is None else self.best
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
        index = pd.Index(self.rounds, tupleize_cols=False) if isinstance(self.rounds, tuple) else self.rounds
        return pd.DataFrame(self.plays, index, self.actions, copy=True)


def play(graph: Graph, losses: ArrayLike, learner: Learner | None = None, *, loss_range: LossRange = (0, 1)) -> Run:
    """Run a learner on `losses` (rounds x actions); each round uses only the losses that it sees.

    The default is `GuardedHedge` on arrival graphs. Elsewhere it is `HeatLearner` for two actions, and for more
    `FlowHedge` on a transitive graph and `OrderHedge` on any other. A loss outside `loss_range` is an error; each end
    is a number, or one for each round. With `loss_range=None` losses may be any numbers, and the default takes its
    tuning-free form.

    >>> from fgraph import delayed
    >>> run = play(delayed(4, 1), [[0, 1]] * 4)
    >>> run.plays[:, 0].round(2)
    array([0.5 , 0.5 , 0.87, 0.91])
    """
    table = round_table(check_graph(graph), losses, "losses")
    learner = chosen_learner(graph, learner, loss_range, table.values.shape[1])
    scale = Scale.of(loss_range, graph)
    scale.check(table)
    scale, prepared = scale.fit(learner, graph)
    plays, guarantee, switched_at = prepared.replay(graph, scale.scaled(table.values))
    guarantee = None if guarantee is None else guarantee * scale.unit
    return Run.of(graph, str(learner), Played(plays, guarantee, switched_at), table, learner.picks)


def chosen_learner(graph: Graph, learner: Learner | None, loss_range: LossRange, actions: int | None = None) -> Learner:
    if learner is not None:
        return as_learner(learner)
    if actions == 2 and loss_range is not None and graph.kind != "arrival":
        return HeatLearner()
    base = AdaHedge() if loss_range is None else Hedge()
    return {"arrival": GuardedHedge, "transitive": FlowHedge}.get(graph.kind, OrderHedge)(base)


@lean_kernel
def _score(
    order: Ints,
    plays: Floats,
    losses: Floats,
    least: Floats,
    paid: Floats,
    excess: Floats,
    ahead: Floats,
    curve: Floats,
) -> None:
    """`ahead` is each action's loss less the learner's, which stays small where it matters."""
    for turn in range(len(order)):
        t = order[turn]
        least[t] = least_of(losses[t], len(excess))
        paid[t] = accumulate(excess, 1.0, losses[t], plays[t])
        floor, cost = least[t], paid[t]
        for i in range(len(ahead)):
            ahead[i] += (losses[t, i] - floor) - cost
        curve[turn] = 0.0 - least_of(ahead, len(ahead))
