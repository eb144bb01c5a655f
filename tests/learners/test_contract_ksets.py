"""What every k-set policy promises, under every reward model that it takes. The policies are found, not listed."""

import copy
import inspect
import itertools
import pickle

import numpy as np
import pytest

import fgraph as fg
from fgraph import ksets

ITEMS, K, ROUNDS = 5, 2, 24
MODELS = {
    "requests": (ksets.Live, lambda rounds, policy: ksets.replay(rounds, K, None, policy, 0, items=ITEMS)),
    "rewards": (ksets.Live, lambda rounds, policy: ksets.replay_rewards(rounds, K, None, policy, 0)),
    "contacts": (ksets.LivePairs, lambda rounds, policy: ksets.replay_pairs(rounds, K, policy, 0, items=ITEMS)),
    "pair rewards": (ksets.LivePairs, lambda rounds, policy: ksets.replay_pair_rewards(rounds, K, policy, 0)),
    "functions": (ksets.LiveSets, lambda rounds, policy: ksets.replay_functions(rounds, K, policy, 0)),
}


def subclasses(cls):
    return {cls}.union(*map(subclasses, cls.__subclasses__()))


CLASSES = [
    cls
    for cls in subclasses(ksets.Policy) - {ksets.Policy}
    if cls.__module__.startswith("fgraph.") and not inspect.isabstract(cls) and not cls.__name__.startswith("_")
]
POLICIES = sorted({*ksets.POLICIES.values(), *(each for cls in CLASSES for each in cls.examples())}, key=repr)
CASES = [
    (policy, model)
    for policy, model in itertools.product(POLICIES, MODELS)
    if (model == "functions" or not policy.needs_functions) and not ("rewards" in model and policy.needs_requests)
]
every_case = pytest.mark.parametrize(("policy", "model"), CASES, ids=str)


def feedback(model, seed):
    rng = np.random.default_rng(seed)
    if model in ("requests", "contacts"):
        contacts = [rng.choice(ITEMS, 2, replace=False, p=[0.1, 0.1, 0.4, 0.1, 0.3]) for _ in range(ROUNDS)]
        return [int(a) if model == "requests" else (int(a), int(b)) for a, b in contacts]
    table = rng.random((ROUNDS, ITEMS)) ** np.arange(1, ITEMS + 1)
    return list(map(ksets.MaxReward, table) if model == "functions" else table)


def start(policy, model):
    return MODELS[model][0](ITEMS, K, policy, rounds=ROUNDS, dense="rewards" in model, seed=0)


def observe(live, model, told, id=None):
    if "rewards" in model:
        return live.observe_rewards(told, id=id)
    return live.observe(*told, id=id) if model == "contacts" else live.observe(told, id=id)


def test_every_exported_policy_is_found():
    exported = [getattr(ksets, name) for name in ksets.__all__]
    assert {cls for cls in exported if inspect.isclass(cls) and issubclass(cls, ksets.Policy)} == {
        *CLASSES,
        ksets.Policy,
    }


@every_case
def test_later_rounds_change_nothing_earlier(policy, model):
    rounds, half = feedback(model, 0), ROUNDS // 2
    first, second = (MODELS[model][1](each, policy) for each in (rounds, rounds[:half] + feedback(model, 1)[half:]))
    assert (first.expected_hits[:half] == second.expected_hits[:half]).all()
    assert (first.drawn_hits[:half] == second.drawn_hits[:half]).all()
    assert first.summary() != second.summary()


@every_case
def test_a_replay_equals_live_play_and_keeps_its_guarantee(policy, model):
    rounds, live = feedback(model, 0), start(policy, model)
    run, earned = MODELS[model][1](rounds, policy), [observe(live, model, told) for told in rounds]
    if model != "requests":  # a served trace lays the items out by count, so it draws other sets
        assert earned == pytest.approx(run.drawn_hits if run.union_hits is None else run.union_hits)
    if model != "functions":
        assert (live.regret, live.guarantee) == pytest.approx((run.regret, run.guarantee), abs=1e-9)
    assert run.guarantee is None or run.regret <= run.guarantee


@every_case
def test_a_saved_or_copied_policy_resumes_with_its_pending_rounds(tmp_path, policy, model):
    rounds, live = feedback(model, 0), start(policy, model)

    def play(live, first, last):
        return [(live.predict(t), t >= 3 and observe(live, model, rounds[t - 3], t - 3)) for t in range(first, last)]

    play(live, 0, 10)
    fg.save(live, tmp_path / "live")
    copies = fg.load(tmp_path / "live"), copy.copy(live), pickle.loads(pickle.dumps(live))
    played = play(live, 10, ROUNDS)
    for resumed in copies:
        assert type(resumed) is type(live) and resumed.pending == [7, 8, 9]
        assert play(resumed, 10, ROUNDS) == played and resumed.summary() == live.summary()
    assert live.guarantee is None or live.regret <= live.guarantee


@pytest.mark.parametrize("model", MODELS)
def test_a_saved_run_is_whole(tmp_path, model):
    run = MODELS[model][1](feedback(model, 0), "uniform")
    fg.save(run, tmp_path / "run")
    loaded = fg.load(tmp_path / "run")
    assert loaded.summary() == run.summary() and loaded.best == run.best and loaded.to_frame().equals(run.to_frame())
    assert model != "functions" or loaded.regret_frame(3).equals(run.regret_frame(3))
