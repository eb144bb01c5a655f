"""The defaults and the baselines on each stored form of graph."""

import numpy as np
import pytest

import fgraph as fg

RECALL = fg.bounded_recall(12, 3)
FORMS = {
    "window": RECALL,
    "two-sided window": fg.window(12, 2),
    "expiring": fg.intersection(fg.delayed(12, 1), fg.bounded_recall(12, 5)),
    "lags": fg.lagged(12, [1, 2, 5]),
    "sinks": fg.sink_attention(12, 3, 2),
    "series": fg.series(fg.bounded_recall(6, 2), fg.delayed(6, 1)),
    "product": fg.lexicographic(fg.bounded_recall(4, 1), fg.bounded_recall(3, 1)),
    "edited": fg.remove_edges(RECALL, [(4, 5)]),
    "induced": fg.lagged(16, [1, 2, 5]).induced(np.arange(2, 14)),
    "partial order": fg.random_partial_order(12, 0.3, 0),
}
every_form = pytest.mark.parametrize("graph", FORMS.values(), ids=FORMS)


@every_form
def test_the_default_keeps_its_contract(graph):
    assert fg.check_learner(fg.HeatLearner(), [graph], [2], trials=20).passed == 1


@every_form
@pytest.mark.parametrize("learner", [None, fg.VisibleHedge(np.inf)], ids=str)
def test_a_huge_hidden_loss_changes_no_play(graph, learner):
    rng = np.random.default_rng(0)
    losses, learner = rng.random((12, 3)), (learner or fg.OrderHedge(fg.AdaHedge())).prepare(graph)
    plays = fg.play(graph, losses, learner, loss_range=None).plays
    for t in range(12):
        changed = 1e90 * rng.random(losses.shape)
        changed[graph.visible(t)] = losses[graph.visible(t)]
        assert (fg.play(graph, changed, learner, loss_range=None).plays[t] == plays[t]).all()
