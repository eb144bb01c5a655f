from fgraph.learners.rules.hedge import AdaHedge, Hedge

__all__ = ["AdaHedge", "Hedge"]
