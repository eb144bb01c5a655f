"""Adding a rule: each of these is written once, and runs on orders, on a flow, live and streamed."""

import math

import numpy as np
import pytest

import fgraph as fg
from fgraph.solvers.kernel import kernel

GRAPH = fg.delayed(80, np.random.default_rng(0).integers(0, 6, 80))
LOSSES = np.random.default_rng(1).random((80, 3))
ENGINES = pytest.mark.parametrize("engine", [fg.OrderHedge, fg.FlowHedge])


class PlainHedge(fg.BaseLearner):
    """The four methods, in numpy."""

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


@kernel
def clipped_lead(settings, state, weight, place, play):
    play[1] = min(max(0.5 + (state[0] - state[1]) / 2, 0.0), 1.0)
    play[0] = 1 - play[1]
    return 0.0


@kernel
def add_loss(settings, state, weight, loss, play, note):
    for i in range(len(loss)):
        state[i] += weight * loss[i]


class Descent(fg.Rule):
    """A compiled rule: lazy gradient descent for two actions. Its potential is Huber's loss, which is convex."""

    mergeable = True

    def kernels(self, actions):
        if actions != 2:
            raise ValueError("two actions only")
        return fg.Steps(clipped_lead, add_loss, np.zeros(0))

    def guarantee(self, actions):
        return 0.5


def test_a_compiled_rule_keeps_the_contract():
    assert fg.check_learner(Descent(), trials=20).passed == 14


def test_a_rule_in_numpy_keeps_the_contract():
    assert fg.check_learner(PlainHedge(), trials=2, actions=[3]).passed == 14


@ENGINES
def test_python_and_compiled_loops_agree(engine):
    own, built_in = (fg.play(GRAPH, LOSSES, engine(rule)) for rule in (PlainHedge(), fg.Hedge()))
    np.testing.assert_allclose(own.plays, built_in.plays)
    assert own.guarantee == pytest.approx(built_in.guarantee)


@ENGINES
def test_a_subclass_that_overrides_a_step_is_obeyed(engine):
    class Deaf(fg.Hedge):
        def update(self, state, loss):
            super().update(state, 0 * loss)

    np.testing.assert_allclose(fg.play(GRAPH, LOSSES, engine(Deaf())).plays, 1 / 3)


@ENGINES
def test_a_rule_is_told_its_weight_and_its_place(engine):
    told = []

    def predict(settings, state, weight, place, play):
        told.append((weight, place))
        play[:] = 1 / len(play)
        return 0.0

    class Counting(fg.Rule):
        mergeable = True

        def kernels(self, actions):
            return fg.Steps(predict, add_loss, np.zeros(0))

        def guarantee(self, actions):
            return math.inf

        def schedule(self, course, actions):
            steps, network = len(course.weights), course.network
            return fg.RuleSchedule(math.inf, network.after(np.ones(steps))[network.head[:steps]])

    fg.play(fg.delayed(4, 0), np.zeros((4, 2)), engine(Counting()))
    np.testing.assert_allclose(told, [(0.5, 3), (0.5, 2), (0.5, 1), (0.5, 0)])


@ENGINES
def test_streamed_blocks_equal_replay(engine, monkeypatch):
    monkeypatch.setattr("fgraph.ksets.on_graphs.BLOCK_CELLS", 21)
    plays = fg.play(GRAPH, LOSSES, engine(fg.ksets.HedgeBase(2))).plays
    run = fg.ksets.replay_rewards(1 - LOSSES, 2, GRAPH, mixing="flow" if engine is fg.FlowHedge else "order")
    np.testing.assert_allclose(run.expected_hits, (plays * (1 - LOSSES)).sum(axis=1), atol=1e-12)
