"""Several learners and baselines on one graph and one table of losses."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fgraph._libraries import pd
from fgraph.graphs.base import Graph, check_graph
from fgraph.inputs import round_table
from fgraph.learners import GuardedHedge, PooledHedge
from fgraph.learners.direct import VisibleHedge
from fgraph.learners.flow import FlowHedge
from fgraph.learners.learner import Learner, Learners, Played, named_learners
from fgraph.learners.losses import LossRange
from fgraph.learners.order import OrderHedge
from fgraph.learners.rules.hedge import AdaHedge, Hedge
from fgraph.learners.run import Run, play

BASELINES = {"uniform": VisibleHedge(0), "follow the leader": VisibleHedge(math.inf)}
HINDSIGHT = "best expert in hindsight"
NOTE = "Each loss averages the columns' losses. For uniform it is not the loss of the mean forecast: see combine."


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """`runs` by name. `table` has a row for each, and `curves` a column of regret after every round."""

    runs: dict[str, Run]

    @property
    def table(self) -> "pd.DataFrame":
        rows = pd.DataFrame([run.summary() for run in self.runs.values()], pd.Index(list(self.runs), name="learner"))
        return rows[["loss", "regret", "guarantee"]].astype(float)

    @property
    def curves(self) -> "pd.DataFrame":
        curves = pd.DataFrame({name: run.curve for name, run in self.runs.items()})
        return curves.set_axis(pd.RangeIndex(1, len(curves) + 1, name="rounds played"))

    def __repr__(self) -> str:
        return f"{self.table!r}\n{NOTE}"

    def _repr_html_(self) -> str:
        return f"{self.table.to_html()}<p>{NOTE}</p>"


def backtest(
    graph: Graph,
    losses: ArrayLike,
    learners: Learners | None = None,
    *,
    loss_range: LossRange = (0, 1),
) -> Backtest:
    """Play each learner, then uniform weights, follow the (visible) leader and the best expert in hindsight.

    By default the learners are the ones that suit the graph, in their fixed and tuning-free forms. A round's
    loss is the weighted mean of its columns' losses. If those are forecasts' errors, blending the forecasts would lose
    less, since errors cancel; `combine` does that, and reports the mean forecast's own loss.

    >>> import fgraph as fg
    >>> backtest(fg.delayed(100, 4), [[0, 1]] * 100).table.regret["uniform"].item()
    50.0
    """
    named = named_learners(suitable_learners(check_graph(graph), loss_range) if learners is None else learners)
    if named.keys() & {*BASELINES, HINDSIGHT}:
        raise ValueError("a learner and a baseline have the same name; pass a dict with distinct names")
    if any(each.picks != 1 for each in named.values()):
        raise ValueError("a backtest compares learners that play one action")
    runs = {name: play(graph, losses, each, loss_range=loss_range) for name, each in (named | BASELINES).items()}
    table = round_table(graph, losses, "losses")
    plays = np.zeros(table.values.shape)
    plays[:, (table.values - table.values[:, :1]).sum(axis=0).argmin()] = 1
    return Backtest(runs | {HINDSIGHT: Run.of(graph, HINDSIGHT, Played(plays, None), table)})


def suitable_learners(graph: Graph, loss_range: LossRange) -> list[Learner]:
    """They share one solution of the upper-bound program."""
    bases = [AdaHedge()] if loss_range is None else [Hedge(), AdaHedge()]
    if not graph.is_transitive:
        basis = OrderHedge().prepare(graph).basis
        return [OrderHedge(base, basis=basis) for base in bases]
    cover = FlowHedge().prepare(graph).cover
    adaptive = [GuardedHedge(bases[0], cover=cover), PooledHedge()] if graph.kind == "arrival" else []
    return [*adaptive, *(FlowHedge(base, cover=cover) for base in bases)]
