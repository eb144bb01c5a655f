import contextlib
import datetime as dt
import json
import subprocess
import sys
import uuid
import zipfile
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from reference import TRIANGLE, sees

import fgraph as fg


@cache
def examples():
    arrival, general = fg.delayed(9, [0, 3, 1, 1, np.inf, 0, 2, 0, 0]), fg.random_dag(14, 0.5, 1)
    labelled = fg.transitive(nx.DiGraph([("a", ("b", 1)), (2.5, dt.date(2024, 1, 1))]))
    days = pd.date_range("2024-03-30", periods=9, tz="Europe/Paris", name="day")
    losses = pd.DataFrame(np.random.default_rng(0).random((9, 2)), days, ["x", "y"])
    live, stepped = fg.LiveHedge(["x", "y"], loss_range=None), fg.LivePlay(arrival, 2)
    for each in live, stepped:
        each.predict(0)
        each.observe(0, [0.25, 1])
        each.predict(1)
    return {
        "labelled": labelled,
        "upper": fg.upper_bound(labelled),
        "dual": fg.dual_bound(fg.window(9, 2)),
        "lower": fg.lower_bound(arrival, neighborhood="open"),
        "independent": fg.independent_set_bound(general, neighborhood="open"),
        "cover": fg.cover_number(arrival),
        "basis": fg.order_basis(general),
        "bracket": fg.regret_bounds(fg.delayed(4, 1)),
        "adversary": fg.coin_adversary(TRIANGLE),
        "combination": fg.combine(losses, losses.x, arrival),
        "backtest": fg.backtest(arrival, losses),
        "live": live,
        "stepped": stepped,
        "order": fg.OrderHedge(fg.AdaHedge()).prepare(TRIANGLE),
        "restarting": fg.RestartingHedge(3),
        "flow": fg.FlowHedge(fg.ksets.HedgeBase(2)),
        "adaptive_sets": fg.ksets.AdaHedgeBase(2),
        "ftrl_sets": fg.ksets.FTRLBase(2),
        "pooled": fg.PooledHedge(),
        "leader": fg.VisibleHedge(np.inf),
        "minimax": fg.MinimaxLearner(),
        "requests": fg.ksets.replay(list("abcabca"), 2, seed=0),
        "pairs": fg.ksets.replay_pairs([(0, 1), (1, 2), (0, 1)], 1, seed=0),
        "optimum": fg.ksets.best_set([fg.ksets.MaxReward([0, 1, 0.5])] * 3, 2),
    }


def use(value):
    """Whatever a user would first do with a loaded object."""
    if hasattr(value, "verify"):
        value.verify()
    if isinstance(value, fg.Graph):
        fg.upper_bound(value).verify()
    if hasattr(value, "pending"):
        value.observe(1, [1, 0])
        return value.predict(2).tolist()
    return repr(value)


def test_everything_comes_back_whole(tmp_path):
    for value in examples().values():
        fg.save(value, tmp_path / "first")
        loaded = fg.load(tmp_path / "first")
        fg.save(loaded, tmp_path / "second")
        assert type(loaded) is type(value)
        assert repr(loaded) == repr(value)
        assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
        use(loaded)


def test_an_object_that_is_met_twice_is_stored_once(tmp_path):
    basis = fg.order_basis(graph := fg.random_dag(14, 0.5, 1))
    assert basis.graph is graph is basis.bound.graph
    fg.save(basis, tmp_path / "basis")
    loaded = fg.load(tmp_path / "basis")
    assert loaded.graph is loaded.bound.graph
    assert (sees(loaded.graph) == sees(graph)).all()


def test_ids_of_every_common_type_survive(tmp_path):
    ids = ["1", 1, 2.5, 10**30, None, b"\xff", ("a", (1,)), frozenset([3]), uuid.UUID(int=5), np.int64(7), "\ud800"]
    ids += [dt.date(2024, 1, 1), dt.datetime(2024, 1, 2, tzinfo=dt.UTC), np.datetime64(9, "ns"), pd.Period("2024-01")]
    ids += [pd.Timestamp("2024-01-01 00:00:00.000000001", tz="Asia/Tokyo"), pd.Timestamp("2024-06-01T00:00+05:30")]
    live = fg.LiveHedge(2)
    for each in ids:
        live.predict(each)
    fg.save(live, tmp_path / "live")
    loaded = fg.load(tmp_path / "live")
    assert loaded.pending == ids
    loaded.drop(*ids)

    live.predict(object())
    with pytest.raises(TypeError, match="cannot be saved"):
        fg.save(live, tmp_path / "live")
    assert fg.load(tmp_path / "live").pending == ids
    assert [path.name for path in tmp_path.iterdir()] == ["live"]


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2024-01-01", periods=3, tz="America/New_York", name="day"),
        pd.period_range("2024-01", periods=3, freq="M"),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["site", "hour"]),
        pd.Index(["x", "y", "z"], name="id"),
    ],
)
def test_a_run_keeps_its_index(tmp_path, index):
    run = fg.play(fg.delayed(3, 0), pd.DataFrame(np.eye(3), index, list("abc")))
    fg.save(run, tmp_path / "run")
    pd.testing.assert_frame_equal(fg.load(tmp_path / "run").to_frame(), run.to_frame(), check_freq=False)


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path.with_name("changed"), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path.with_name("changed")


def test_a_newer_or_foreign_file_is_named_as_such(tmp_path):
    fg.save(TRIANGLE, path := tmp_path / "graph")
    newer = json.dumps({"format": "fgraph", "version": 3, "value": {"Hologram": {}}})
    with pytest.raises(ValueError, match="version 3, newer"):
        fg.load(rewritten(path, lambda members: members.update({"header.json": newer})))
    np.save(tmp_path / "pickled", np.array([{}], object))
    with pytest.raises(ValueError, match="allow_pickle"):
        fg.load(rewritten(path, lambda members: members.update({"0.npy": (tmp_path / "pickled.npy").read_bytes()})))


def test_truncation_and_flipped_bits_never_give_another_object(tmp_path):
    fg.save(examples()["stepped"], path := tmp_path / "live")
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for length in range(0, len(whole), 23):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="truncated"):
            fg.load(path)
    for position in rng.integers(len(whole), size=300):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1 << rng.integers(8)]) + whole[position + 1 :])
        with contextlib.suppress(ValueError):
            fg.save(fg.load(path), path)
            assert path.read_bytes() == whole


def mutate(members, rng):
    """Change one array entry or one node of the header, behind a valid checksum."""
    name = "header.json" if rng.random() < 0.5 else rng.choice(list(members))
    if name != "header.json":
        data = bytearray(members[name])
        data[rng.integers(min(128, len(data) - 1), len(data))] = rng.choice([0, 1, 2, 5, 127, 255])
        members[name] = bytes(data)
        return
    header = json.loads(members[name])
    places = [(header, "value")]
    for parent, key in places:
        if isinstance(node := parent[key], dict | list):
            places += [(node, each) for each in (node if isinstance(node, dict) else range(len(node)))]
    parent, key = places[rng.integers(len(places))]
    parent[key] = [None, -1, 0, 3, 2**40, 0.5, "x", [], {"array": 0}, {"array": 1}, {"tuple": []}][rng.integers(11)]
    members[name] = json.dumps(header)


@pytest.mark.parametrize("name", ["labelled", "upper", "dual", "lower", "independent", "basis", "live", "stepped"])
def test_a_forged_file_is_refused_or_harmless(tmp_path, name):
    fg.save(examples()[name], path := tmp_path / "original")
    rng, refused = np.random.default_rng(0), 0
    for _ in range(200):
        try:
            with np.errstate(all="ignore"):
                use(fg.load(rewritten(path, lambda members: mutate(members, rng))))
        except ValueError:
            refused += 1
    assert refused > 50


def test_a_save_that_is_killed_leaves_the_earlier_file_whole(tmp_path):
    fg.save(TRIANGLE, path := tmp_path / "graph")
    stalls_midway = f"""
import time, numpy, fgraph
write = numpy.save
numpy.save = lambda *given, **named: (write(*given, **named), print(flush=True), time.sleep(60))
fgraph.save(fgraph.delayed(100_000, 3), {str(path)!r})
"""
    with subprocess.Popen([sys.executable, "-c", stalls_midway], stdout=subprocess.PIPE) as saver:
        assert saver.stdout.readline()
        saver.kill()
    assert any(draft.stat().st_size > 100_000 for draft in tmp_path.glob(".fgraph-*/graph"))
    assert (sees(fg.load(path)) == sees(TRIANGLE)).all()
