import numpy as np
import pytest
from reference import sees

import fgraph as fg

RNG = np.random.default_rng(0)
GRAPH = fg.delayed(400, RNG.integers(0, 9, 400))
LOSSES = RNG.random((400, 3)) * np.where(np.arange(400)[:, None] < 200, [0.7, 1, 1], [1, 0.5, 1])


def test_leader_hedge_follows_its_definition():
    matrix, leader, recent, fed = sees(GRAPH), np.empty((400, 3)), np.zeros(3), np.zeros(400, bool)
    rule, eager = fg.AdaHedge(), np.empty((400, 3))
    state = rule.start(3)
    for t, visible in enumerate(matrix):
        for s in np.flatnonzero(visible & ~fed):
            recent = 0.98 * recent + LOSSES[s]
            rule.update(state, LOSSES[s])
        eager[t] = rule.predict(state)
        fed, leader[t] = visible, (recent == recent.min()) / (recent == recent.min()).sum()
    pooled = fg.play(GRAPH, LOSSES, fg.PooledHedge())
    parts = np.stack([leader, pooled.plays, eager], axis=1)
    mixer = fg.play(GRAPH, np.einsum("tpk,tk->tp", parts, LOSSES), fg.PooledHedge())
    run = fg.play(GRAPH, LOSSES, fg.LeaderHedge(0.98))
    np.testing.assert_allclose(run.plays, np.einsum("tp,tpk->tk", mixer.plays, parts), atol=1e-9)
    assert run.guarantee == pytest.approx(pooled.guarantee + mixer.guarantee)
    assert run.regret < 0 < pooled.regret


def test_live_hedge_takes_the_default_front_and_resumes(tmp_path):
    live, run = fg.LiveHedge(3, front=fg.LeaderHedge()), fg.play(GRAPH, LOSSES)
    for t in range(400):
        for s in sorted(set(live.pending) & set(GRAPH.visible(t).tolist())):
            live.observe(s, LOSSES[s])
        if t == 150:
            fg.save(live, tmp_path / "live")
            live = fg.load(tmp_path / "live")
        assert (live.predict(t) == run.plays[t]).all()
        assert live.regret <= live.guarantee + 1e-12


def test_live_hedge_refuses_a_front_that_needs_a_graph():
    with pytest.raises(TypeError, match="LeaderHedge"):
        fg.LiveHedge(2, front=fg.FlowHedge())


def test_the_guard_saves_a_front_that_always_loses():
    graph, losses = fg.delayed(3000, 4), np.tile([1.0, 0, 1], (3000, 1))
    stubborn = fg.FunctionLearner(lambda t, visible: [1, 0, 0])
    run = fg.play(graph, losses, fg.GuardedHedge(front=stubborn))
    assert run.regret <= run.guarantee < 200
    assert (run.plays[: run.switched_at, 0] == 1).all()
    assert run.plays[-1, 1] > 0.99


def test_a_guarded_front_is_checked_too():
    learner = fg.GuardedHedge(front=fg.FunctionLearner(lambda t, visible: [-5, -5]))
    with pytest.raises(fg.ContractError, match="sum to 1"):
        fg.play(fg.delayed(3, 0), np.ones((3, 2)), learner)
