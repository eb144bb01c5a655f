from fgraph.ksets.runs import Replay as PairReplay  # noqa: F401
