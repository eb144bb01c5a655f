import json
import math
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import pandas as pd
import pytest

import fgraph as fg
from fgraph.programs.catalogue import PROGRAMS, Solves

EVENTS = [0, 1, 2, 3, 5], [2, 3, None, 4, 6]
EXPIRY = [3, 4, None, 5, 7]
BLOCKS = [[1, 0, 0], [0, 1, 0], [1, 0, 1]]


@pytest.mark.parametrize(
    ("flags", "graph"),
    [
        ("--delayed 3 --rounds 1e2", fg.delayed(100, 3)),
        ("--delayed 2,0,inf,0", fg.delayed(4, [2, 0, math.inf, 0])),
        ("--batched 7 --rounds 30", fg.batched(30, 7)),
        ("--batched 3,4", fg.batched(7, [3, 4])),
        ("--bounded-recall 3 --rounds 30", fg.bounded_recall(30, 3)),
        ("--window 2 --rounds 30", fg.window(30, 2)),
        ("--window 2,1 --rounds 30", fg.window(30, 2, 1)),
        ("--random-dag 0.6 --rounds 12 --seed 3 --reach 4", fg.random_dag(12, 0.6, 3, reach=4)),
        ("--random-partial-order 0.2 --rounds 20", fg.random_partial_order(20, 0.2, 0)),
        ("--events events.csv --start sent --end answered", fg.from_events(*EVENTS)),
        ("--events events.csv --start sent --end answered --ties-visible", fg.from_events(*EVENTS, ties_visible=True)),
        ("--bounded-recall 4 --delay 2 --rounds 20", fg.bounded_recall(20, 4, delay=2)),
        ("--bounded-recall 6 --delayed 2 --intersect --rounds 20", fg.bounded_recall(20, 4, delay=2)),
        ("--bounded-recall 1 --edges edges.csv --closure --intersect", fg.bounded_recall(4, 1)),
        ("--batched 3 --memory 2 --rounds 15", fg.batched(15, 3, memory=2)),
        ("--lagged 1,3 --rounds 12", fg.lagged(12, [1, 3])),
        ("--sink-attention 2 --sinks 1 --rounds 12", fg.sink_attention(12, 2, 1)),
        ("--longformer 1 --global-rounds 0,5 --causal --rounds 12", fg.longformer(12, 1, [0, 5], causal=True)),
        ("--block-sparse blocks.txt --block-size 2 --causal", fg.block_sparse(BLOCKS, 2, causal=True)),
        ("--ring 4 --memory 2 --rounds 12", fg.agents(nx.cycle_graph(4), 3, 2)),
        ("--agents edges.csv --rounds 12", fg.agents(nx.path_graph(4, nx.DiGraph), 3)),
        ("--agents edges.csv --two-way --rounds 12", fg.agents(nx.path_graph(4), 3)),
        ("--delayed 0 --rounds 12 --drop-edges 0.3 --seed 4", fg.drop_edges(fg.delayed(12, 0), 0.3, 5)),
        ("--delayed 0 --rounds 12 --drop-losses 0.3", fg.drop_losses(fg.delayed(12, 0), 0.3, 2)),
        ("--batched 3,2 --add-edges pair.txt", fg.add_edges(fg.batched(5, [3, 2]), [(0, 1)])),
        ("--delayed 0 --rounds 5 --remove-edges pair.txt", fg.remove_edges(fg.delayed(5, 0), [(0, 1)])),
        ("--events events.csv --start sent --end answered --lifetime 1", fg.from_events(*EVENTS, expires=EXPIRY)),
        ("--events dated.csv --start s --end e --lifetime 24h", fg.from_events(*EVENTS, expires=EXPIRY)),
        ("--events dated.csv --start s --end e --expires x", fg.from_events(*EVENTS, expires=EXPIRY)),
        ("--edges edges.csv", fg.bounded_recall(4, 1)),
        ("--edges edges.csv --closure", fg.delayed(4, 0)),
    ],
)
def test_each_way_to_name_a_graph(shell, flags, graph):
    shell.write("blocks.txt", "1 0 0\n0 1 0\n1 0 1\n")
    shell.write("pair.txt", "0 1\n")
    days = pd.DataFrame({"s": EVENTS[0], "e": EVENTS[1], "x": EXPIRY}).apply(pd.to_datetime, unit="D")
    days.to_csv("dated.csv", index=False)
    result = shell.json(f"bounds {flags} --programs upper_bound lower_bound")
    assert result["graph"] == {"kind": graph.kind, "rounds": len(graph)}
    assert result["upper_bound"]["value"] == pytest.approx(fg.upper_bound(graph).value)
    assert result["lower_bound"]["value"] == pytest.approx(fg.lower_bound(graph).value)


def test_graphml(shell):
    nx.write_graphml(nx.path_graph(9, nx.DiGraph), "path.graphml")
    assert shell.json("bounds --edges path.graphml --closure")["upper_bound"]["value"] == pytest.approx(3)


@pytest.mark.parametrize(
    ("flags", "graph"), [("--batched 3,4", fg.batched(7, [3, 4])), ("--window 1 --rounds 5", fg.window(5, 1))]
)
def test_every_program_equals_its_function(shell, flags, graph):
    result, text = shell.json(f"bounds {flags} --actions 3"), shell.text(f"bounds {flags}")
    for name in "upper_bound", "dual_bound", "lower_bound", "independent_set_bound", "minimax_regret":
        assert result[name]["value"] == pytest.approx(getattr(fg, name)(graph).value)
        assert [name, f"{result[name]['value']:.6f}"] in [line.split()[:2] for line in text.splitlines()]
    assert result["regret_bounds"] == pytest.approx(fg.regret_bounds(graph, 3).summary())


@pytest.mark.parametrize("line", ["bounds", "compare --programs independent_set_bound dual_bound upper_bound"])
@pytest.mark.parametrize("graph", ["--batched 3,4", "--random-dag 0.5 --rounds 9"])
def test_the_upper_bound_is_solved_once(shell, monkeypatch, line, graph):
    calls = []
    counting = PROGRAMS["upper_bound"]._replace(solve=lambda *a, **k: calls.append(a) or fg.upper_bound(*a, **k))
    monkeypatch.setitem(PROGRAMS, "upper_bound", counting)
    for name in "dual_bound", "independent_set_bound":
        monkeypatch.setitem(PROGRAMS, name, PROGRAMS[name]._replace(solve=lambda *_, **__: pytest.fail("solved apart")))
    shell.json(f"{line} {graph}")
    assert len(calls) == 1


def test_weights(shell):
    shell.write("w.csv", "stake\n2\n1\n2\n")
    shell.write("named.csv", "task,stake\nd,1\nc,2\nb,3\na,4\n")
    line = "bounds --programs upper_bound --weights"
    named = shell.json(f"{line} named.csv --index task --edges edges.csv")["upper_bound"]["value"]
    assert named == pytest.approx(fg.upper_bound(fg.bounded_recall(4, 1), weights=[4, 3, 2, 1]).value)
    shell.write("log.csv", "s,e,w\n0,1,3\n2,3,4\n")
    own = shell.json(f"{line} log.csv --weight-column w --events log.csv --start s --end e")
    assert own["upper_bound"]["value"] == pytest.approx(5)
    result = shell.json("bounds --delayed 0 --weights w.csv --actions 2")
    assert result["upper_bound"]["value"] == pytest.approx(3)
    assert result["regret_bounds"] == pytest.approx(
        fg.regret_bounds(fg.delayed(3, 0), loss_range=(0, [2, 1, 2])).summary()
    )
    rows = shell.json("compare --delayed 0 --batched 3 --weights w.csv")["graphs"]
    assert [row["upper_bound"] for row in rows] == pytest.approx([3, 5])
    assert "3 rows, but the graph (delayed 0) has 4" in shell.error("bounds --delayed 0 --rounds 4 --weights w.csv")
    assert "--weight-column" in shell.error("bounds --delayed 0 --weights losses.csv")


def test_the_programs_share_one_time_limit(shell, monkeypatch):
    limits, get = {}, Solves.get
    monkeypatch.setattr(Solves, "get", lambda *a: limits.setdefault(a[1], a[2:]) and get(*a))
    shell.json(
        "bounds --random-dag 0.5 --rounds 9 --time-limit 9000 --programs upper_bound lower_bound open_lower_bound"
    )
    assert [limit for _, limit in limits.values()] == pytest.approx([3000, 4500, 9000], rel=0.1)


def test_the_orthogonal_bound_keeps_its_own_tolerance(shell):
    result = shell.json("bounds --batched 3,4 --programs orthogonal_bound")["orthogonal_bound"]
    assert result["converged"] and result["value"] == pytest.approx(fg.orthogonal_bound(fg.batched(7, [3, 4])).value)


def test_exact_ends_and_certificates(shell):
    line = "bounds --batched 3,4 --exact --certificate"
    result = shell.json(f"{line} --programs {' '.join(PROGRAMS)}")
    upper = result["upper_bound"]
    for low, high in upper["exact"], (upper["certificate"]["lower"], upper["certificate"]["upper"]):
        assert 4.999 < Fraction(low) <= 5 <= Fraction(high) < 5.001
    assert all(result[name]["value"] and {"certificate", "reason"} & set(result[name]) for name in PROGRAMS)
    assert repr(fg.upper_bound(fg.batched(7, [3, 4])).certificate()) in shell.text(line)


def test_only_slow_programs_get_the_default_limit(shell, monkeypatch):
    monkeypatch.setattr("fgraph.cli.program_options.DEFAULT_SECONDS", 0.0)
    assert shell.json("bounds --delayed 3 --rounds 50")["upper_bound"]["converged"]
    hard = "bounds --random-dag 0.5 --rounds 30 --programs upper_bound"
    stopped, finished = (shell.json(hard + limit)["upper_bound"] for limit in ("", " --time-limit inf"))
    assert (stopped["status"], finished["status"]) == ("not converged", "converged")
    assert stopped["lower"] <= finished["value"] <= stopped["upper"]
    assert "not converged" in shell.text(hard)


def test_a_program_that_does_not_apply_keeps_the_others(shell):
    result = shell.json("bounds --delayed 0 --rounds 100")
    assert result["upper_bound"]["value"] == pytest.approx(10)
    assert result["minimax_regret"]["status"] == "not applicable" and result["minimax_regret"]["value"] is None
    assert shell.run("bounds --delayed 0 --rounds 100 --programs minimax_regret")[0] == 1


def test_a_false_certificate_is_never_printed(shell, monkeypatch):
    forged = PROGRAMS["upper_bound"]._replace(solve=lambda graph, **_: replace(fg.upper_bound(graph), upper=4.0))
    monkeypatch.setitem(PROGRAMS, "upper_bound", forged)
    status, out, err = shell.run("bounds --batched 3,4 --json")
    result = json.loads(out)
    assert status == 1 and "certificate" in err
    assert result["upper_bound"]["value"] is None and result["lower_bound"]["converged"]
