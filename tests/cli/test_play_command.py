import math

import numpy as np
import pandas as pd
import pytest

import fgraph as fg


@pytest.mark.parametrize(
    ("flags", "learner", "loss_range"),
    [
        ("", None, (0, 1)),
        ("--unknown-range", None, None),
        ("--adaptive", fg.GuardedHedge(fg.AdaHedge()), (0, 1)),
        ("--learner order-hedge --loss-range -1 2", fg.OrderHedge(), (-1, 2)),
        ("--learner flow-hedge --unknown-range", fg.FlowHedge(fg.AdaHedge()), None),
        ("--learner pooled-hedge", fg.PooledHedge(), (0, 1)),
        ("--learner heat", fg.HeatLearner(), (0, 1)),
        ("--learner spectral", fg.SpectralLearner(), (0, 1)),
        ("--learner leader-hedge", fg.LeaderHedge(), (0, 1)),
        ("--learner minimax", fg.MinimaxLearner(), (0, 1)),
        ("--learner visible-hedge --rate 2", fg.VisibleHedge(2), (0, 1)),
        ("--learner follow-the-leader", fg.VisibleHedge(math.inf), (0, 1)),
    ],
)
def test_each_learner_plays_as_in_the_library(shell, flags, learner, loss_range):
    run = fg.play(fg.delayed(5, 1), pd.read_csv("losses.csv"), learner, loss_range=loss_range)
    result = shell.json(f"play --losses losses.csv --delayed 1 --output plays.csv {flags}")
    assert {key: result[key] for key in run.summary()} == pytest.approx(run.summary())
    assert result["best_action"] == "ann"
    np.testing.assert_allclose(pd.read_csv("plays.csv", index_col="round")[["ann", "bob"]], run.plays)


def test_a_range_for_each_round(shell):
    shell.write("f.csv", "a,stake,b\n0.5,1,0\n9,10,2\n0,3,2.5\n")
    run = fg.play(fg.delayed(3, 0), [[0.5, 0], [9, 2], [0, 2.5]], loss_range=(0, [1, 10, 3]))
    result = shell.json("play --losses f.csv --delayed 0 --loss-range 0 stake")
    assert {key: result[key] for key in run.summary()} == pytest.approx(run.summary())


def test_the_table_shows_the_regret(shell):
    lines = [line.split() for line in shell.text("play --losses losses.csv --batched 2 --learner uniform").splitlines()]
    assert ["uniform", "2.40", "0.90", "-"] in lines and ["bob", "3.30", "0.500"] in lines


def test_forecasts_in_an_event_log_with_an_outcome_that_never_comes(shell):
    shell.write("log.csv", "sent,known,low,high,truth\n0,1,1.5,4.5,2\n2,,2.5,6.5,\n4,5,0.5,3.5,1\n6,7,1.5,2.5,3\n")
    result = shell.json(
        "play --forecasts log.csv --outcome truth --loss pinball --quantile 0.9 "
        "--events log.csv --start sent --end known --output out.parquet"
    )
    log = pd.read_csv("log.csv")
    expected = fg.combine(log[["low", "high"]], log.truth, fg.from_events(log.sent, log.known), "pinball", quantile=0.9)
    assert result["regret"] == pytest.approx(expected.regret)
    written = pd.read_parquet("out.parquet")
    assert list(written) == ["round", "forecast", "weight of low", "weight of high"]
    np.testing.assert_allclose(written.forecast, expected.predictions)
    assert "not the outcome" in shell.error("play --forecasts log.csv --outcome truth --columns low truth --delayed 0")


def test_labelled_losses_follow_the_nodes(shell):
    shell.write("named.csv", "task,x,y\nd,0,1\nb,0,1\na,1,0\nc,0,1\n")
    shell.json("play --losses named.csv --index task --edges edges.csv --learner follow-the-leader --output out.csv")
    assert pd.read_csv("out.csv", index_col="task").x.to_dict() == {"a": 0.5, "b": 0, "c": 1, "d": 1}
    assert "--index" in shell.error("play --losses named.csv --columns x y --edges edges.csv")


def test_the_graph_may_be_on_another_sheet(shell):
    with pd.ExcelWriter("book.xlsx") as book:
        for name in "events", "losses":
            pd.read_csv(f"{name}.csv").to_excel(book, sheet_name=name, index=False)
    times = "--start sent --end answered"
    from_book = shell.json(f"play --losses book.xlsx --sheet losses --events book.xlsx --graph-sheet events {times}")
    assert from_book == shell.json(f"play --losses losses.csv --events events.csv {times}")
