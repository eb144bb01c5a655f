"""What every learner promises."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import KINDS, TRANSITIVE, graphs, sees

import fgraph as fg
from fgraph.programs.minimax import binary_sequences


class PlainHedge(fg.BaseLearner):
    """A user's own base learner."""

    mergeable = True

    def start(self, actions):
        return np.zeros(actions)

    def predict(self, state):
        weights = np.exp(-np.sqrt(8 * np.log(len(state))) * state)
        return weights / weights.sum()

    def update(self, state, loss):
        state += loss

    def guarantee(self, actions):
        return np.sqrt(np.log(actions) / 2)


ARRIVAL = ("arrival",)
LEARNERS = {
    "default": (None, KINDS),
    "order": (fg.OrderHedge(), KINDS),
    "order, tuning-free": (fg.OrderHedge(fg.AdaHedge()), KINDS),
    "restarting": (fg.RestartingHedge(1), KINDS),
    "flow": (fg.FlowHedge(), TRANSITIVE),
    "flow, tuning-free": (fg.FlowHedge(fg.AdaHedge()), TRANSITIVE),
    "pooled": (fg.PooledHedge(), ARRIVAL),
    "guarded": (fg.GuardedHedge(), ARRIVAL),
    "guarded, eager": (fg.GuardedHedge(threshold=0.2), ARRIVAL),
    "guarded, tuning-free": (fg.GuardedHedge(fg.AdaHedge(), threshold=0.2), ARRIVAL),
    "visible": (fg.VisibleHedge(0.7), KINDS),
    "leader": (fg.VisibleHedge(np.inf), KINDS),
    "minimax": (fg.MinimaxLearner(), KINDS),
}
every_learner = pytest.mark.parametrize("name", LEARNERS)
few = settings(max_examples=20)


def case(data, name, rounds=8, acyclic=False):
    learner, kinds = LEARNERS[name]
    graph = data.draw(graphs(kinds, rounds).filter(lambda each: each.is_acyclic or not acyclic))
    rng = np.random.default_rng(data.draw(st.integers(0, 10**6)))
    actions = 2 if name == "minimax" else data.draw(st.sampled_from([3, 2, 5, 1]))
    losses = rng.beta(0.3, 0.3, (len(graph), actions))
    return graph, learner and learner.prepare(graph), losses, rng


def step(live, losses, rng, moves=np.inf):
    """Make random legal moves, so that feedback comes early, late and out of order."""
    matrix, plays = sees(live.graph), {}
    while moves > 0:
        played, observed = live.snapshot()["observed"].tolist() + live.pending, live.snapshot()["observed"]
        playable = [t for t in range(len(matrix)) if t not in played and matrix[t].sum() == matrix[t, observed].sum()]
        if not playable + live.pending:
            break
        t, moves = rng.choice(playable + live.pending), moves - 1
        if t in playable:
            plays[t] = live.predict(t)
        else:
            live.observe(t, losses[t])
    return plays


@every_learner
@few
@given(st.data())
def test_plays_are_distributions_and_regret_is_as_defined(name, data):
    graph, learner, losses, _ = case(data, name)
    run = fg.play(graph, losses, learner)
    assert (run.plays >= 0).all()
    np.testing.assert_allclose(run.plays.sum(axis=1), 1)
    assert run.regret == pytest.approx((run.plays * losses).sum() - losses.sum(axis=0).min(), abs=1e-12)
    assert (run.guarantee is None) == (name in ("visible", "leader"))
    assert run.guarantee is None or run.regret <= run.guarantee + 1e-12


@every_learner
@few
@given(st.data())
def test_nothing_hidden_leaks(name, data):
    graph, learner, losses, rng = case(data, name)
    plays = fg.play(graph, losses, learner).plays
    for t, visible in enumerate(sees(graph)):
        changed = np.where(visible[:, None], losses, rng.random(losses.shape))
        assert (fg.play(graph, changed, learner).plays[t] == plays[t]).all()


@every_learner
@few
@given(st.data())
def test_replay_equals_stepping(name, data):
    graph, learner, losses, rng = case(data, name, acyclic=True)
    stepped = step(fg.LivePlay(graph, losses.shape[1], learner), losses, rng)
    replayed = fg.play(graph, losses, learner).plays
    np.testing.assert_allclose([stepped[t] for t in range(len(graph))], replayed, atol=1e-12)


@every_learner
@few
@given(st.data())
def test_save_and_resume_is_exact(tmp_path, name, data):
    graph, learner, losses, rng = case(data, name, acyclic=True)
    live = fg.LivePlay(graph, losses.shape[1], learner)
    step(live, losses, rng, moves=len(graph))
    fg.save(live, tmp_path / "live")
    resumed = fg.load(tmp_path / "live")
    assert resumed.pending == live.pending
    original, continued = (step(each, losses, np.random.default_rng(0)) for each in (live, resumed))
    assert original.keys() == continued.keys()
    assert all(original[t].tobytes() == continued[t].tobytes() for t in original)


@pytest.mark.parametrize("name", [name for name in LEARNERS if name not in ("visible", "leader")])
@settings(max_examples=8)
@given(st.data())
def test_the_guarantee_holds_on_every_binary_sequence(name, data):
    graph, learner, _, _ = case(data, name, rounds=7)
    learner = learner or fg.LivePlay(graph, 2).learner if graph.is_acyclic else learner
    for bits in binary_sequences(graph):
        run = fg.play(graph, np.stack([bits, 1 - bits], axis=1), learner)
        assert run.regret <= run.guarantee + 1e-12


@pytest.mark.parametrize("learner", [fg.OrderHedge(), fg.FlowHedge(), fg.FlowHedge(fg.AdaHedge()), fg.GuardedHedge()])
def test_the_guarantee_holds_on_every_binary_table_of_three_actions(learner):
    graph = fg.delayed(4, [1, 0, 1, 0])
    learner = learner.prepare(graph)
    runs = [fg.play(graph, bits.reshape(4, 3), learner) for bits in binary_sequences(fg.delayed(12, 0))[::3]]
    assert all(run.regret <= run.guarantee + 1e-12 for run in runs)


@pytest.mark.parametrize(("kind", "kinds"), [(fg.OrderHedge, KINDS), (fg.FlowHedge, TRANSITIVE)])
@few
@given(st.data())
def test_a_users_base_learner_plugs_in(kind, kinds, data):
    graph = data.draw(graphs(kinds))
    losses = np.random.default_rng(0).random((len(graph), 3))
    own, built_in = fg.play(graph, losses, kind(PlainHedge())), fg.play(graph, losses, kind())
    np.testing.assert_allclose(own.plays, built_in.plays)
    assert own.guarantee == pytest.approx(built_in.guarantee)


@pytest.mark.parametrize(
    "name", ["default", "order, tuning-free", "flow, tuning-free", "pooled", "guarded, tuning-free"]
)
@few
@given(st.data())
def test_natural_units_neither_matter_nor_leak(name, data):
    graph, learner, losses, rng = case(data, name)
    plain = fg.play(graph, losses, learner, loss_range=None)
    scaled = fg.play(graph, 4096 * losses - 1000, learner, loss_range=None)
    np.testing.assert_allclose(scaled.plays, plain.plays, atol=1e-6)
    assert scaled.guarantee == pytest.approx(4096 * plain.guarantee)
    assert scaled.regret <= scaled.guarantee + 1e-6
    t = rng.integers(len(graph))
    huge = np.where(sees(graph)[t, :, None], losses, 1e9 * rng.random(losses.shape))
    assert (fg.play(graph, huge, learner, loss_range=None).plays[t] == plain.plays[t]).all()
