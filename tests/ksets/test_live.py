"""Late feedback by id, what a file cannot hold, and a policy of one's own."""

import contextlib
import itertools

import numpy as np
import pytest

import fgraph as fg
from fgraph import ksets
from fgraph.programs.result import Report


def test_late_feedback_is_scored_on_the_set_that_was_drawn():
    live = ksets.Live(list("abcd"), 1, "lru")
    live.observe("a")
    assert live.predict("early") == ["a"]
    assert live.predict("next") == ["a"] and not live.observe("b", id="next")
    assert live.predict("late") == ["b"] and live.predict("early") == ["a"]
    assert live.observe("a", id="early") and not live.observe("a", id="late")
    assert (live.played, live.expected_hits, live.regret, live.pending) == (4, 1, 2, [])


@pytest.mark.parametrize("policy", ["sage-hedge", "sage-adahedge", "sage-ftrl-anytime", "component-hedge"])
def test_the_guarantee_covers_feedback_in_any_order(policy):
    for requests, arrival in itertools.product(itertools.product(range(2), repeat=4), itertools.permutations(range(3))):
        live = ksets.Live(3, 1, policy, rounds=4, seed=0)
        for t in range(3):
            live.predict(t)
        live.observe(requests[arrival[0]], id=arrival[0])
        live.predict(3)
        for t in (3, *arrival[1:]):
            live.observe(requests[t], id=t)
        assert live.regret <= live.guarantee


def test_the_guarantee_pays_for_a_long_wait():
    waiting, prompt = (ksets.Live(4, 1, rounds=400, seed=0) for _ in range(2))
    for t in range(400):
        waiting.predict(t)
    for t in range(400):
        waiting.observe(0, id=t)
        prompt.observe(0)
    assert prompt.guarantee < waiting.regret == pytest.approx(300) and waiting.regret <= waiting.guarantee


def test_a_sampled_policy_promises_nothing_once_feedback_is_late():
    live = ksets.Live(3, 1, "ftpl", rounds=9, seed=0)
    live.predict("x"), live.predict("y")
    live.observe(0, id="x")
    assert live.guarantee > 0
    live.observe(0, id="y")
    assert live.guarantee is None


def test_a_wrong_id_is_refused_and_changes_nothing():
    live = ksets.Live(3, 1, seed=0)
    live.predict("x"), live.predict("y")
    for call, message in [
        (lambda: live.observe(0, id="z"), "not pending"),
        (lambda: live.observe(0), "say which round"),
        (lambda: live.observe(7, id="x"), "not one of"),
        (lambda: live.drop("x", "z"), "not pending"),
        (lambda: live.predict(np.nan), "equal itself"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert (live.pending, live.played) == (["x", "y"], 0)
    live.drop("x")
    assert live.pending == ["y"] and isinstance(live, Report) and live.to_series()["pending"] == 1


def test_your_own_functions_are_not_saved_but_what_they_taught_is(tmp_path):
    def count(chosen):
        return len(chosen & {0, 1}) / 2

    with pytest.raises(TypeError, match="SetFunction cannot be saved"):
        fg.save(ksets.replay_functions([count] * 3, 2, items=4), tmp_path / "file")
    with pytest.raises(TypeError, match="Link cannot be saved"):
        fg.save(ksets.Live(3, 1, ksets.SageFTRL("anytime", ksets.LOG_LINK)), tmp_path / "file")
    live = ksets.LiveSets(4, 2, rounds=9, seed=np.random.Generator(np.random.MT19937(0)))
    live.observe(count)
    fg.save(live, tmp_path / "file")
    loaded = fg.load(tmp_path / "file")
    assert (loaded.marginals == live.marginals).all() and live.marginals[0] > 0.5
    assert [loaded.predict(t) for t in range(9)] == [live.predict(t) for t in range(9)]


@pytest.mark.parametrize("state", [np.zeros(3), np.full(4, np.nan)])
def test_a_state_that_does_not_fit_never_reaches_a_kernel(state):
    with pytest.raises(ValueError, match="do not fit"):
        ksets.Live.restore(**ksets.Live(3, 1).snapshot() | {"state": state})


class Leaders(ksets.Policy):
    def __init__(self, sign=1):
        self.sign = sign

    def fill(self, state, weight, place, play):
        play[:] = 0
        play[np.argsort(self.sign * state[:-1], kind="stable")[: self.game.k]] = 1
        return 0.0


def test_a_refused_policy_is_unharmed():
    policy = ksets.SageFTRL("anytime")
    for call in (lambda: policy.kernels(3), lambda: ksets.replay([0, 1], 1, fg.delayed(2, 0), policy)):
        with contextlib.suppress(ValueError):
            call()
    run = ksets.replay_rewards(np.eye(4), 2, policy=policy)
    assert run.guarantee == pytest.approx(ksets.bounds.anytime_ftrl_bound(ksets.SetGame(4, 2, 4, dense=True)))


def test_a_policy_of_ones_own_runs_under_every_reward_model():
    assert ksets.replay([2, 2, 1, 2], 1, policy=Leaders(), items=3).expected_hits.tolist() == [0, 1, 0, 1]
    assert ksets.replay([2, 2, 1, 2], 1, policy=Leaders(-1), items=3).hit_rate == 0
    assert ksets.replay_pairs([(2, 1)] * 3, 1, Leaders(), items=3).union_hits.tolist() == [0, 1, 1]
    assert ksets.replay_functions([ksets.MaxReward([0.5, 1])] * 2, 1, Leaders()).drawn_hits.tolist() == [0.5, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ksets.Live(3, 1, ksets.ChainFTRL(), rounds=5), "plays set functions"),
        (lambda: ksets.LiveSets(list("abc"), 1, rounds=5), "item numbers"),
        (lambda: ksets.LiveSets(3, 1), "give `rounds`"),
        (lambda: ksets.LiveSets(3, 1, rounds=5).observe_rewards([0, 1, 0]), "SumReward"),
        (lambda: ksets.LivePairs(3, 1, ksets.SageFTRL("anytime", ksets.LOG_LINK)), "link"),
        (lambda: ksets.LivePairs(3, 1).observe(1, 1), "two different"),
        (lambda: ksets.replay([0, 1], 1).best_items(), "pairs"),
        (lambda: ksets.replay([0, 1], 1).regret_frame(), "to_frame"),
        (lambda: ksets.replay_functions([ksets.MaxReward([0, 1])], 1).regret_curve, "regret_frame"),
        (lambda: fg.play(fg.delayed(3, 0), np.eye(3), fg.OrderHedge(ksets.SageHedge())), "HedgeBase"),
        (lambda: fg.play(fg.delayed(3, 0), np.eye(3), fg.OrderHedge(ksets.LRU())), "HedgeBase"),
        (lambda: fg.LivePlay(fg.delayed(3, 0), 3, fg.FlowHedge(ksets.SageAdaHedge())), "HedgeBase"),
    ],
)
def test_a_mismatch_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
