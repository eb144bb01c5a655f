"""Masks, labels and time indexes reach the k-sets whole, from every library."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fgraph as fg
from fgraph import ksets

DAYS = pd.date_range("2024-01-01", periods=4)
REWARDS = {"x": [1.0, 0.5, 0.0, 1.0], "y": [0.0, 1.0, 0.25, 0.0], "z": [0.5, 0.5, 1.0, 0.0]}
MASKED = np.ma.array([[0.5, 1.0], [1.0, 0.0]], mask=[[0, 0], [1, 0]])


@pytest.mark.parametrize(
    "call",
    [
        lambda: ksets.replay_rewards(MASKED, 1),
        lambda: ksets.replay_rewards(list(MASKED), 1),
        lambda: ksets.replay_rewards(pl.DataFrame({"x": [0.5, None], "y": [1.0, 0.0]}), 1),
        lambda: ksets.replay_pair_rewards(MASKED, 1),
        lambda: ksets.best_marginals(MASKED, 1, ksets.LOG_LINK),
        lambda: ksets.replay(np.ma.array([0, 1], mask=[0, 1]), 1),
        lambda: ksets.replay(pa.array([0, None]), 1),
        lambda: ksets.replay_pairs(np.ma.array([[0, 1], [1, 2]], mask=[[0, 0], [1, 0]]), 1),
        lambda: ksets.Live(2, 1, dense=True).observe_rewards(MASKED[1]),
        lambda: ksets.MaxReward(MASKED[1]),
        lambda: ksets.madow(MASKED[1]),
    ],
)
def test_a_masked_entry_is_missing(call):
    with pytest.raises(ValueError, match="missing"):
        call()


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table, dict])
def test_every_library_gives_the_run_of_pandas(frame):
    run, reference = (ksets.replay_rewards(make(REWARDS), 2, seed=0) for make in (frame, pd.DataFrame))
    assert run.best_set == reference.best_set == ("x", "z")
    assert (run.expected_hits == reference.expected_hits).all()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_requests_and_contacts_keep_their_ids(frame):
    log = frame({"from": ["a", "b", "a"], "to": ["b", "c", "b"]})
    assert ksets.replay(log["from"], 1).best_set == ("a",)
    assert ksets.replay_pairs(log, 1).best_items(2).items == ("a", "b")


@pytest.mark.parametrize("kind", [ksets.Live, ksets.LivePairs])
@pytest.mark.parametrize("items", [["a", "b", "c"], [0, 1, 2]])
def test_a_series_of_rewards_is_matched_by_label(kind, items):
    labelled, plain = (kind(items, 1, dense=True, seed=0) for _ in range(2))
    for _ in range(20):
        assert labelled.observe_rewards(pd.Series([1, 0.5, 0], items[::-1])) == plain.observe_rewards([0, 0.5, 1])
    assert labelled.predict() == plain.predict() and items[0] not in labelled.predict()


def test_a_set_function_matches_a_series_to_its_item_numbers():
    assert ksets.MaxReward(pd.Series({2: 1.0, 1: 0.5, 0: 0.0}))({0}) == 0


def test_live_pairs_need_no_horizon():
    live = ksets.LivePairs(list("abc"), 1, seed=0)
    for _ in range(10):
        live.observe("c", "a")
    assert live.predict() == ["a", "c"]


@pytest.mark.parametrize(("index", "fault"), [(DAYS[::-1], "runs backwards"), (DAYS[[0, 0, 1, 1]], "repeats")])
@pytest.mark.parametrize(
    "call",
    [
        lambda index: ksets.replay(pd.Series(list("abab"), index), 1),
        lambda index: ksets.replay(pd.Series(list("abab"), index), 1, fg.delayed(4, 0)),
        lambda index: ksets.replay_rewards(pd.DataFrame(REWARDS, index), 1),
        lambda index: ksets.replay_rewards(pd.DataFrame(REWARDS, index), 1, fg.delayed(4, 0)),
        lambda index: ksets.replay_pair_rewards(pd.DataFrame(REWARDS, index), 1),
        lambda index: ksets.replay_pairs(pd.DataFrame([["a", "b"]] * 4, index), 1),
        lambda index: ksets.replay_functions(pd.Series([ksets.MaxReward([0, 1])] * 4, index), 1),
    ],
)
def test_no_round_sees_a_later_or_simultaneous_one(call, index, fault):
    with pytest.raises(ValueError, match=fault):
        call(index)
    assert call(DAYS).k == 1


def test_simultaneous_requests_play_in_batches():
    run = ksets.replay(pd.Series(list("aabb"), DAYS[[0, 0, 1, 1]]), 1, fg.batched(4, 2))
    assert run.expected_hits[:2] == pytest.approx(0.5)
