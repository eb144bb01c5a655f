from fgraph.learners.fronts import PooledHedge
from fgraph.learners.guard import GuardedHedge
from fgraph.learners.timeline import trips

__all__ = ["GuardedHedge", "PooledHedge", "trips"]
