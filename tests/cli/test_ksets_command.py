import pytest

import fgraph as fg

REQUESTS = [7, 8, 7, 9, 7, 8] * 5


def test_policies_replay_as_in_the_library(shell):
    result = shell.json("ksets --trace trace.csv -k 2 --policies sage-hedge LRU ftpl --seed 5")
    assert result["best_set"] == [7, 8] and result["best_hit_rate"] == pytest.approx(5 / 6)
    assert list(result["policies"]) == ["sage-hedge", "lru", "ftpl"]
    for name, figures in result["policies"].items():
        run = fg.ksets.replay(REQUESTS, 2, policy=name, seed=5)
        assert figures == {key: getattr(run, key) for key in figures}
    assert "0.8333" in shell.text("ksets --trace trace.csv -k 2")


def test_on_a_graph(shell):
    run = fg.ksets.replay(REQUESTS, 2, fg.delayed(30, 4), seed=0)
    figures = shell.json("ksets --trace trace.csv -k 2 --delayed 4")["policies"]["sage-hedge"]
    assert (figures["regret"], figures["guarantee"]) == pytest.approx((run.regret, run.guarantee))


def test_requests_are_sorted_on_request(shell):
    shell.write("timed.csv", "time,page\n1,a\n3,b\n2,a\n4,b\n")
    line = "ksets --trace timed.csv --item page -k 1 --policies lru"
    rates = [shell.json(line + order)["policies"]["lru"]["hit_rate"] for order in ("", " --order-by time")]
    assert rates == [0, 0.5]


def test_named_nodes_need_a_column_of_labels(shell):
    shell.write("named.csv", "task,page\nd,y\na,x\nc,y\nb,x\n")
    line = "ksets --trace named.csv --item page -k 1 --edges edges.csv --closure"
    assert "--index" in shell.error(line)
    expected = fg.ksets.replay(list("xxyy"), 1, fg.delayed(4, 0)).hit_rate
    assert shell.json(f"{line} --index task")["policies"]["sage-hedge"]["hit_rate"] == pytest.approx(expected)


def test_the_help_lists_every_policy(shell, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    assert set(fg.ksets.POLICIES) <= set(shell.text("ksets --help").replace(",", " ").replace(";", " ").split())
