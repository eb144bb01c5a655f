from fgraph import learners
from fgraph.learners.live import LiveHedge, LivePlay
from fgraph.learners.run import Run
from fgraph.saving.schema import Kind, adding

RUN = "learner plays incurred totals curve guarantee switched_at rounds actions best"
LIVE_HEDGE = "actions loss_range totals play scalars pending plays"
LIVE_PLAY = "graph actions learner loss_range observed losses pending"
KINDS = [
    Kind("hedge", learners.Hedge, was="Hedge"),
    Kind("adahedge", learners.AdaHedge, was="AdaHedge"),
    Kind("order_hedge", learners.OrderHedge, "base tol basis", was="OrderHedge"),
    Kind("restarting_hedge", learners.RestartingHedge, "period", was="RestartingHedge"),
    Kind("flow_hedge", learners.FlowHedge, "base tol cover", was="FlowHedge"),
    Kind("pooled_hedge", learners.PooledHedge, was="PooledHedge"),
    Kind(
        "guarded_hedge",
        learners.GuardedHedge,
        "base tol cover threshold heat",
        was={"GuardedHedge": adding(heat=False)},
    ),
    Kind("heat", learners.Heat),
    Kind("heat_learner", learners.HeatLearner, "tol engine"),
    Kind("visible_hedge", learners.VisibleHedge, "rate", was="VisibleHedge"),
    Kind("minimax_learner", learners.MinimaxLearner, "solution", was="MinimaxLearner"),
    Kind("run", Run, RUN, was={"Run": adding(best=None)}),
    Kind("live_hedge", LiveHedge, LIVE_HEDGE, was="LiveHedge", write=LiveHedge.snapshot, read=LiveHedge.restore),
    Kind("live_play", LivePlay, LIVE_PLAY, was="LivePlay", write=LivePlay.snapshot, read=LivePlay.restore),
]
