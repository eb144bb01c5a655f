from fgraph import ksets
from fgraph.saving.schema import Kind

HITS = "policy k items expected_hits drawn_hits best_so_far guarantee sampled"
KINDS = [
    Kind("set_hedge", ksets.HedgeBase, "k one_hot", was="HedgeBase"),
    Kind("set_adahedge", ksets.AdaHedgeBase, "k one_hot", was="AdaHedgeBase"),
    Kind("set_ftrl", ksets.FTRLBase, "k one_hot", was="FTRLBase"),
    Kind("set_replay", ksets.Replay, f"{HITS} best_set regret dense", was="Replay"),
    Kind("pair_replay", ksets.PairReplay, f"{HITS} union_hits pair_totals", was="PairReplay"),
    Kind("set_optimum", ksets.Optimum, "items lower upper method", was="Optimum"),
]
