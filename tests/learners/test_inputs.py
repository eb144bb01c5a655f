"""Inputs and results that must be right or refused, never silently wrong."""

import copy
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import fgraph as fg
from fgraph.ksets import HedgeBase

LOSSES = np.array([[0.0, 1], [0, 1], [1, 0], [0, 1]])
DAYS = pd.date_range("2024-01-01", periods=4)


@pytest.mark.parametrize(("index", "cause"), [(DAYS[::-1], "runs backwards"), (DAYS[[0, 0, 1, 1]], "repeats")])
def test_a_time_index_cannot_show_a_round_its_own_time_or_a_later_one(index, cause):
    with pytest.raises(ValueError, match=cause):
        fg.play(fg.delayed(4, 0), pd.DataFrame(LOSSES, index))


def test_repeated_dates_are_played_as_batches():
    run = fg.play(fg.batched(4, 2), pd.DataFrame(LOSSES, DAYS[[0, 0, 1, 1]]))
    assert (run.plays == fg.play(fg.batched(4, 2), LOSSES).plays).all()


def test_losses_follow_the_labels_of_an_event_log():
    log = pd.DataFrame({"start": [0, 2, 4, 6], "end": [1, 3, 5, 7]}, index=list("abcd"))
    graph, losses = fg.from_events(log.start, log.end), pd.DataFrame(LOSSES, log.index)
    assert fg.play(graph, losses.iloc[::-1]).to_frame().equals(fg.play(graph, losses).to_frame())


@pytest.mark.parametrize("index", [[3, 2, 1, 1], ["3", "2", "1", "0"]])
def test_labels_that_contradict_the_nodes_are_refused(index):
    with pytest.raises(ValueError, match="label"):
        fg.play(fg.transitive(nx.path_graph(4, nx.DiGraph)), pd.DataFrame(LOSSES, index))


@pytest.mark.parametrize("start", [lambda: fg.LiveHedge(3), lambda: fg.LivePlay(fg.delayed(2, 0), 3)])
def test_a_series_is_matched_to_numbered_actions(start):
    live = start()
    live.predict(0)
    live.observe(0, pd.Series({2: 1, 1: 1, 0: 0}))
    assert live.predict(1).argmax() == 0


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda live: pickle.loads(pickle.dumps(live))])
@pytest.mark.parametrize("start", [lambda: fg.LiveHedge(2), lambda: fg.LivePlay(fg.delayed(2, 0), 2)])
def test_a_copy_shares_nothing(start, duplicate):
    live = start()
    live.predict(0)
    twin = duplicate(live)
    live.observe(0, [0, 1])
    assert twin.pending == [0]
    twin.observe(0, [1, 0])
    assert live.predict(1) == pytest.approx(twin.predict(1)[::-1])


@pytest.mark.parametrize("learner", [None, fg.FlowHedge(fg.AdaHedge()), fg.VisibleHedge(np.inf)], ids=str)
def test_a_common_offset_changes_no_regret(learner):
    graph, losses = fg.delayed(100_000, 5), 1.0 * (np.random.default_rng(0).random((100_000, 2)) < 0.5)
    losses[-1, 0] += losses[:, 1].sum() - losses[:, 0].sum() + 1
    plain, shifted = (fg.play(graph, losses + offset, learner, loss_range=None) for offset in (0, 1e12))
    assert plain.regret == pytest.approx((plain.plays * losses).sum() - losses.sum(axis=0).min())
    assert shifted.regret == pytest.approx(plain.regret, rel=1e-12)
    assert shifted.best_action == plain.best_action == 1


@pytest.mark.parametrize("play", [[0.1, 0.1], [-1, -1], [2, -1], [np.nan, np.nan], [1.0], [0.5, 0.25, 0.25]])
def test_a_play_off_the_simplex_is_named(play):
    class Broken(fg.VisibleHedge):
        def respond(self, t, visible):
            return np.array(play)

        def replay(self, graph, losses):
            return np.tile(play, (len(graph), 1)), None, None

    graph, learner = fg.delayed(4, 0), Broken(1)
    live = fg.LivePlay(graph, 2, learner)
    for call in (
        lambda: fg.play(graph, LOSSES, learner),
        lambda: fg.worst_regret(graph, learner),
        lambda: live.predict(0),
    ):
        with pytest.raises(ValueError, match=r"VisibleHedge\(1\) played"):
            call()
    assert live.pending == []


def test_the_worst_regret_of_k_picks_agrees_with_play():
    graph, learner = fg.delayed(4, 0), fg.FlowHedge(HedgeBase(2))
    worst = fg.worst_regret(graph, learner)
    assert worst.regret == fg.play(graph, worst.losses, learner).regret == 0
