"""What a user sees of an opened file, and the script that wrote tests/files/version_1_variants with release 0.1.0.

The files and `behaviour.json` there are that release's own output, so they are never written again.
"""

import datetime as dt
import decimal
import json
import uuid
from pathlib import Path
from zoneinfo import ZoneInfo

import networkx as nx
import numpy as np
import pandas as pd

import fgraph as fg

FILES = Path(__file__).parents[1] / "files"
VARIANTS = FILES / "version_1_variants"
IDS = [
    *["1", 1, 2.5, np.inf, 10**30, None, b"\xff", ("a", (1,)), frozenset([3]), uuid.UUID(int=5), "\ud800", "é"],
    *[decimal.Decimal("1.10"), dt.date(2024, 1, 1), dt.datetime(2024, 1, 2, 3), np.datetime64(9, "ns")],
    *[dt.datetime(2024, 7, 2, tzinfo=ZoneInfo("Europe/Paris")), np.timedelta64(77, "s"), pd.Period("2024-01")],
    *[pd.Timestamp("2024-01-01 00:00:00.000000001", tz="Asia/Tokyo"), pd.Timestamp("2024-06-01T00:00+05:30")],
]
ATTRIBUTES = """value lower upper gap converged mu epsilon prices neighborhood strategy distribution at_least orders
weights plays regret guarantee curve incurred best_action switched_at forecast table curves forces drift hit_rate
drawn_hits best_set union_hit_rate sampled items exact k policy actions rate period threshold graph run runs"""


def saved_files():
    return {f"{path.parent.name}/{path.stem}": path for path in sorted(FILES.glob("version_1*/*.fgraph"))}


def losses(rounds, actions):
    """Easy at first and then reversed, so that adaptive rates and guards have something to do."""
    t, action = np.ogrid[:rounds, :actions]
    return (0.5 + 0.5 * np.sin(1.7 * t * (action + 1) + action)) * np.where((t > rounds / 3) == (action > 0), 0.3, 1)


def behaviour(value):
    """Plain data, got through the names that the manual shows."""
    if isinstance(value, fg.Graph):
        return {"sees": [value.visible(t).tolist() for t in range(len(value))], "labels": behaviour(value.labels)}
    if isinstance(value, fg.LiveHedge | fg.LivePlay):
        return _resumed(value)
    if isinstance(value, fg.BaseLearner):
        return behaviour(fg.FlowHedge(value))
    if isinstance(value, fg.Learner):
        known = getattr(value, "basis", None) or getattr(value, "solution", None)
        graph = known.graph if known else fg.delayed(6, 0)  # a chain has one basis, whatever the solver
        run = fg.play(graph, losses(len(graph), 2 if isinstance(value, fg.MinimaxLearner) else 4), value)
        return {"plays": run.plays.tolist(), "guarantee": run.guarantee}
    if type(value).__module__.startswith("fgraph"):
        return _reported(value)
    if isinstance(value, pd.DataFrame):
        return {"index": behaviour(value.index), **{repr(name): value[name].tolist() for name in value}}
    if isinstance(value, pd.Series):
        return behaviour(value.to_frame())
    if isinstance(value, pd.Index):
        return {"labels": list(map(str, value)), "names": list(value.names), "zone": str(getattr(value, "tz", None))}
    if isinstance(value, dict):
        return {name: behaviour(part) for name, part in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return list(map(behaviour, value))
    return value if isinstance(value, int | float | str | None) else str(value)


def _reported(value):
    if hasattr(value, "verify"):
        value.verify()
    if hasattr(value, "floors"):  # later releases may prove more from the same certificates
        return {"actions": value.actions, "lower or more": value.lower, "upper or less": value.upper}
    parts = {name: getattr(value, name) for name in ATTRIBUTES.split() if hasattr(value, name)}
    if hasattr(value, "to_frame"):
        parts["frame"] = value.to_frame()
    if hasattr(value, "forces"):
        parts["losses"] = value.losses(5)
    return behaviour({name: part for name, part in parts.items() if not callable(part)})


def _resumed(live):
    seen = {"pending": list(map(str, live.pending)), "actions": behaviour(live.actions), "guarantee": live.guarantee}
    table = losses(200, live.actions if isinstance(live.actions, int) else len(live.actions))
    first = max(live.pending, default=-1) + 1 if isinstance(live, fg.LivePlay) else 100
    for id, loss in zip(reversed(live.pending), table, strict=False):
        live.observe(id, loss)
    plays = []
    for t in range(first, len(live.graph) if isinstance(live, fg.LivePlay) else 110):
        plays.append(live.predict(t).tolist())
        live.observe(t, table[t])
    return seen | {"plays": plays} | ({"regret": live.regret} if isinstance(live, fg.LiveHedge) else {})


def swept_graphs():
    return {
        "delayed": fg.delayed(9, [0, 3, 1, 1, np.inf, 0, 2, 0, 0]),
        "batched": fg.batched(9, [2, 4, 3]),
        "recall": fg.bounded_recall(12, 3),
        "window": fg.window(9, 2),
        "partial order": fg.random_partial_order(12, 0.3, 1),
        "dag": fg.random_dag(12, 0.5, 1),
        "cycle": fg.from_visible([[2], [0], [1]]),
        "longformer": fg.longformer(12, 2, [0]),
        "series": fg.series(fg.bounded_recall(5, 2), fg.bounded_recall(5, 2)),
    }


def _stopped_midway(graph, learner, **options):
    live, table = fg.LivePlay(graph, ["a", "b", "c"], learner, **options), losses(len(graph), 3)
    for t in range(len(graph) // 2):
        for s in set(live.pending) & set(graph.visible(t).tolist()):
            live.observe(s, table[s])
        live.predict(t)
    return live


def _variants():
    graphs, late = swept_graphs(), fg.delayed(40, np.arange(40) ** 2 % 7)
    dag, cycle, recall, order = (graphs[name] for name in ("dag", "cycle", "recall", "partial order"))
    ids, scaled = fg.LiveHedge(3), fg.LiveHedge(["x", ("y", 1), 3], loss_range=(-2, 5))
    for id in IDS:
        ids.predict(id)
    for t, loss in enumerate(losses(30, 3)):
        scaled.predict(t)
        if t >= 4:
            scaled.observe(t - 4, loss)
    indexes = {
        "zoned": pd.date_range("2024-10-27", periods=9, freq="h", tz="Europe/Paris", name="hour"),
        "offset": pd.date_range("2024-01-01T00:00+05:30", periods=9, unit="s"),
        "periods": pd.period_range("2024-01", periods=9, freq="M"),
        "durations": pd.timedelta_range(0, periods=9, freq="min"),
        "levels": pd.MultiIndex.from_product([list("abc"), [1, 2, 3]], names=["site", "hour"]),
        "text": pd.Index(list("rstuvwxyz"), name="id"),
    }
    frames = {name: pd.DataFrame(losses(9, 3), index, ["x", 2, ("z", 1)]) for name, index in indexes.items()}
    outcomes = np.append(np.linspace(0, 1, 8), np.nan)
    return {
        **{f"run_{name}": fg.play(graphs["batched"], frame) for name, frame in frames.items()},
        "run_switched": fg.play(late, losses(40, 3), fg.GuardedHedge(threshold=0.5)),
        "combination_open": fg.combine(frames["zoned"], outcomes, graphs["batched"], "pinball", quantile=0.8),
        "live_ids": ids,
        "live_new": fg.LiveHedge(2),
        "live_scaled": scaled,
        "stepped_default": _stopped_midway(late, None),
        "stepped_switched": _stopped_midway(late, fg.GuardedHedge(threshold=0.5)),
        "stepped_rangeless": _stopped_midway(late, None, loss_range=None),
        "stepped_pooled": _stopped_midway(late, fg.PooledHedge()),
        "stepped_flow": _stopped_midway(order, fg.FlowHedge(fg.AdaHedge()), loss_range=(-1, 2)),
        "stepped_order": _stopped_midway(dag, None),
        "stepped_recall": _stopped_midway(recall, None),
        "stepped_restarting": _stopped_midway(recall, fg.RestartingHedge(3)),
        "stepped_visible": _stopped_midway(recall, fg.VisibleHedge(0.7)),
        "stepped_sets": _stopped_midway(late, fg.FlowHedge(fg.ksets.AdaHedgeBase(2))),
        "guarded": fg.GuardedHedge(fg.AdaHedge(), threshold=2.0),
        "minimax_solved": fg.MinimaxLearner().prepare(cycle),
        "minimax_value": fg.minimax_regret(fg.bounded_recall(5, 2)),
        "graph_labelled": fg.from_networkx(nx.cycle_graph([uuid.UUID(int=1), "b", ("c", 2), 4], nx.DiGraph)),
        "graph_longformer": graphs["longformer"],
        "upper_general": fg.upper_bound(dag),
        "upper_cut_short": fg.upper_bound(fg.random_dag(40, 0.6, 0), time_limit=0),
        "lower_window": fg.lower_bound(graphs["window"]),
        "lower_order": fg.lower_bound(order),
        "independent_order": fg.independent_set_bound(order),
        "independent_closed": fg.independent_set_bound(dag),
        "independent_recall": fg.independent_set_bound(recall),
        "basis_arrival": fg.order_basis(late),
        "basis_window": fg.order_basis(recall),
        "bracket_general": fg.regret_bounds(fg.random_dag(14, 0.5, 1), 5),
        "adversary_brownian": fg.brownian_adversary(late, drift=0),
        "adversary_sets": fg.independent_set_adversary(dag),
        "rewards_dense": fg.ksets.replay_rewards(losses(9, 4), 2, policy="sage-ftrl", seed=0),
        "requests_sampled": fg.ksets.replay(list("abcabcadd"), 2, policy="ftpl", seed=0),
        "requests_on_graph": fg.ksets.replay(list("abcabcadd"), 2, graphs["batched"], seed=0),
    }


if __name__ == "__main__":
    assert fg.__version__ == "0.1.0"
    VARIANTS.mkdir()
    for name, value in _variants().items():
        fg.save(value, VARIANTS / f"{name}.fgraph")
    fg.compare(swept_graphs(), checkpoint=VARIANTS / "checkpoint.jsonl")
    lines = [f"{json.dumps(name)}: {json.dumps(behaviour(fg.load(path)))}" for name, path in saved_files().items()]
    (VARIANTS / "behaviour.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
