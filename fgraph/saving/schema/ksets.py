from fgraph import ksets
from fgraph.ksets._inputs import Catalog
from fgraph.ksets.rewards.models import Pairs
from fgraph.saving.schema import Fields, Kind

ABSENT = dict.fromkeys(["union_hits", "pair_totals", "functions", "full", "floor"])
RUN = f"policy k items expected_hits drawn_hits best regret guarantee sampled dense best_so_far {' '.join(ABSENT)}"
LIVE = "game policy state played totals sums pending random"


def _from_sums(fields: Fields) -> Fields:
    total = float(fields["best_so_far"][-1])
    best = ksets.Optimum(fields.pop("best_set"), total, total, "sorting")
    return ABSENT | fields | {"best": best}


def _from_pairs(fields: Fields) -> Fields:
    model = Pairs(Catalog(fields["items"]), fields["k"], "uniform", None, dense=False)
    model.totals = fields["pair_totals"][tuple(model.ends)]
    regret = float(fields["best_so_far"][-1] - fields["expected_hits"].sum())
    return ABSENT | fields | {"best": model.best(), "regret": regret, "dense": False}


def _holds_code(value: object) -> Fields:
    raise TypeError(f"a {type(value).__name__} cannot be saved: it holds a Python function, and a file holds no code")


KINDS = [
    Kind("set_replay", ksets.Replay, RUN, was={"Replay": _from_sums, "PairReplay": _from_pairs}),
    Kind("set_optimum", ksets.Optimum, "items lower upper method", was="Optimum"),
    Kind("live_items", ksets.Live, LIVE),
    Kind("live_pairs", ksets.LivePairs, LIVE),
    Kind("live_sets", ksets.LiveSets, LIVE),
    Kind("hedge_base", ksets.HedgeBase, "k one_hot", was="HedgeBase"),
    Kind("adahedge_base", ksets.AdaHedgeBase, "k one_hot", was="AdaHedgeBase"),
    Kind("ftrl_base", ksets.FTRLBase, "k one_hot", was="FTRLBase"),
    Kind("sage_hedge", ksets.SageHedge, "rate budget"),
    Kind("sage_adahedge", ksets.SageAdaHedge),
    Kind("sage_ftrl", ksets.SageFTRL, "rate link"),
    Kind("component_hedge", ksets.ComponentHedge, "budget"),
    Kind("ftpl", ksets.FTPL, "scale"),
    Kind("lru", ksets.LRU),
    Kind("lfu", ksets.LFU),
    Kind("uniform_sets", ksets.Uniform),
    Kind("profile_policy", ksets.CoverPolicy, "profile"),
    Kind("quadratic_policy", ksets.QuadraticPolicy, "slope"),
    Kind("chain_ftrl", ksets.ChainFTRL, "order max_gain"),
    Kind("singleton_ftrl", ksets.SingletonFTRL, "curvature max_gain"),
    Kind("online_greedy", ksets.OnlineGreedy, "max_value"),
    Kind("set_hedge", ksets.SetHedge, "max_value"),
    Kind("sum_reward", ksets.SumReward, "rewards", write=lambda reward: {"rewards": reward.vector}),
    Kind("max_reward", ksets.MaxReward, "rewards", write=lambda reward: {"rewards": reward.vector}),
    Kind("pairwise_reward", ksets.PairwiseReward, "rewards", write=lambda reward: {"rewards": reward.vector}),
    Kind("norm_reward", ksets.NormReward, "rewards p", write=lambda reward: {"rewards": reward.vector, "p": reward.p}),
    Kind("line_reward", ksets.LineReward, "position items"),
    Kind("set_function", ksets.SetFunction, "function items submodularity", write=_holds_code),
    Kind("link", ksets.Link, "value slope name", write=_holds_code),
]
