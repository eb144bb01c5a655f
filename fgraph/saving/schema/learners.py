import numpy as np

from fgraph import learners
from fgraph.learners.live import LiveHedge, LivePlay
from fgraph.learners.run import Run
from fgraph.saving.schema import Fields, Kind, adding


def _with_front(old: Fields) -> Fields:
    """Version 1 had the pooled front alone, and kept each action's loss beyond the least."""
    delta, potential, regret, spread = old["scalars"]
    state = np.concatenate([old["play"], old["totals"], [delta, potential]])
    ledger = np.append(old["totals"] - regret, [regret, spread])
    kept = {name: old[name] for name in ("actions", "loss_range", "pending")}
    return kept | {"front": learners.PooledHedge(), "state": state, "ledger": ledger, "records": old["plays"]}


POOLED_FRONT = adding(front=learners.PooledHedge(), heat=False, ranges=None)
RUN = "learner plays incurred totals curve guarantee switched_at rounds actions best"
LIVE_HEDGE = "actions loss_range front state ledger pending records"
LIVE_PLAY = "graph actions learner loss_range observed losses pending"
KINDS = [
    Kind("hedge", learners.Hedge, was="Hedge"),
    Kind("adahedge", learners.AdaHedge, was="AdaHedge"),
    Kind("order_hedge", learners.OrderHedge, "base tol basis ranges", was={"OrderHedge": adding(ranges=None)}),
    Kind("restarting_hedge", learners.RestartingHedge, "period", was="RestartingHedge"),
    Kind("flow_hedge", learners.FlowHedge, "base tol cover ranges", was={"FlowHedge": adding(ranges=None)}),
    Kind("pooled_hedge", learners.PooledHedge, was="PooledHedge"),
    Kind(
        "guarded_hedge",
        learners.GuardedHedge,
        "base tol cover threshold front heat ranges",
        was={"GuardedHedge": POOLED_FRONT},
    ),
    Kind("leader_hedge", learners.LeaderHedge, "discount"),
    Kind("heat", learners.Heat),
    Kind("heat_learner", learners.HeatLearner, "tol engine ranges"),
    Kind("visible_hedge", learners.VisibleHedge, "rate", was="VisibleHedge"),
    Kind("minimax_learner", learners.MinimaxLearner, "solution ranges", was={"MinimaxLearner": adding(ranges=None)}),
    Kind("run", Run, RUN, was={"Run": adding(best=None)}),
    Kind("live_hedge", LiveHedge, LIVE_HEDGE, was={"LiveHedge": _with_front}),
    Kind("live_play", LivePlay, LIVE_PLAY, was="LivePlay"),
]
