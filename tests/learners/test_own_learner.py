"""The checks that users run on their own learners must catch each kind of fault."""

import math

import numpy as np
import pytest

import fgraph as fg


def leader(visible):
    return np.eye(visible.shape[1])[visible.sum(axis=0).argmin()]


class Honest(fg.DirectLearner):
    def respond(self, t, visible):
        return leader(visible)


class OffByOne(Honest):
    def replay(self, graph, losses):
        return fg.Played(np.array([leader(losses[: t + 1]) for t in range(len(graph))]), None)


class Remembering(Honest):
    """Keeps what earlier rounds saw, which bounded recall forbids."""

    def respond(self, t, visible):
        self.seen = visible if t == 0 else np.vstack([self.seen, visible])
        return leader(self.seen)


class OtherwiseLive(Honest):
    def replay(self, graph, losses):
        return fg.Played(np.full(losses.shape, 1 / losses.shape[1]), None)


class Boastful(Honest):
    def guarantee(self, graph, actions):
        return 0.3 * math.sqrt(len(graph))


class Scribbling(Honest):
    def replay(self, graph, losses):
        played = super().replay(graph, losses)
        losses[:] = 0
        return played


class Random(Honest):
    rng = np.random.default_rng(0)

    def respond(self, t, visible):
        return self.rng.dirichlet(np.ones(visible.shape[1]))


class NotScaleFree(fg.VisibleHedge):
    scale_free = True


class Refusing(Honest):
    def prepare(self, graph):
        raise ValueError("not this one")


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (OffByOne(), "peeks: its play in round 0"),
        (OtherwiseLive(), "otherwise live than in replay"),
        (Boastful(), "above its guarantee"),
        (Scribbling(), "changed the losses"),
        (Random(), "a second time"),
        (NotScaleFree(1.0), "depend on the units"),
        (fg.FunctionLearner(lambda t, visible: [0.1, 0.1]), "sum to 1"),
        (Refusing(), "nothing could be checked: not this one"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_each_broken_promise_is_named(learner, cause):
    with pytest.raises(fg.ContractError, match=cause):
        fg.check_learner(learner)


def test_a_sound_learner_passes():
    assert fg.check_learner(Honest()) == (16, ())


@pytest.mark.parametrize("search", [fg.worst_regret, fg.search_worst_regret])
@pytest.mark.parametrize("learner", [OffByOne(), Remembering()], ids=str)
def test_a_worst_case_is_not_reported_for_a_learner_that_peeks(search, learner):
    with pytest.raises(fg.ContractError, match="peeks"):
        search(fg.bounded_recall(6, 1), learner)


@pytest.mark.parametrize("learner", [None, fg.OrderHedge(), fg.VisibleHedge(1)], ids=str)
@pytest.mark.parametrize("graph", [fg.delayed(10, 1), fg.bounded_recall(10, 3), fg.window(10, 2)], ids=repr)
def test_the_search_comes_near_the_exact_worst_case(graph, learner):
    found = fg.search_worst_regret(graph, learner, trials=400)
    assert found.regret >= 0.95 * fg.worst_regret(graph, learner).regret
    assert found.regret == pytest.approx(fg.play(graph, found.losses, learner).regret)


def test_the_search_finds_the_linear_regret_of_naive_hedge_under_bounded_recall():
    graph, naive = fg.bounded_recall(1000, 100), fg.VisibleHedge(0.1)
    trapped = fg.play(graph, fg.recall_trap(1000), naive).regret
    assert fg.search_worst_regret(graph, naive, trials=200).regret >= trapped >= 49


def test_the_search_presses_a_guarantee_that_is_nearly_tight():
    graph, learner = fg.delayed(500, 4), fg.HeatLearner()
    guarantee = learner.guarantee(graph, 2)
    assert 0.98 * guarantee <= fg.search_worst_regret(graph, learner, trials=200).regret <= guarantee + 1e-9


class Stepped(fg.BaseLearner):
    """Hedge, with attributes named as any user might name them."""

    mergeable = True

    def __init__(self, rate):
        self.schedule, self.steps = rate, 0

    def start(self, actions):
        return np.zeros(actions)

    def predict(self, state):
        weights = np.exp(self.schedule * (state.min() - state))
        return weights / weights.sum()

    def update(self, state, loss):
        state += loss

    def guarantee(self, actions):
        return np.log(actions) / self.schedule + self.schedule / 8


@pytest.mark.parametrize("routing", [fg.OrderHedge, fg.FlowHedge])
def test_a_base_keeps_its_own_names_and_its_guarantee_follows_its_settings(routing):
    graph, losses, base = fg.delayed(200, 1), [[0, 1]] * 200, Stepped(2.0)
    learner = routing(base).prepare(graph)
    tuned = fg.play(graph, losses, learner)
    base.schedule = 0.01
    slow = fg.play(graph, losses, learner)
    assert tuned.regret <= tuned.guarantee < slow.regret <= slow.guarantee


def test_a_rule_must_give_a_place_for_each_step():
    class Short(fg.Hedge):
        def schedule(self, course, actions):
            return fg.RuleSchedule(1.0, [1, 2])

    with pytest.raises(ValueError, match="places of the shape"):
        fg.play(fg.delayed(9, 1), np.zeros((9, 2)), fg.FlowHedge(Short()))
