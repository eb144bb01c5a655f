"""What every learner, rule and k-set policy promises. They are found, so a new one is checked unasked."""

import copy
import inspect
import itertools
import pickle
import pkgutil
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import KINDS, TRANSITIVE, graphs, sees

import fgraph as fg
from fgraph import ksets

ITEMS, K, ROUNDS = 5, 2, 24
SHORT = 8  # the rounds of a profile, which has an entry for every sequence

# The classes that need arguments, and settings that take other paths than the defaults.
VARIANTS = [
    fg.RestartingHedge(2),
    fg.VisibleHedge(0.7),
    fg.VisibleHedge(np.inf),
    fg.GuardedHedge(threshold=0.2),
    fg.GuardedHedge(fg.AdaHedge(), threshold=0.2, front=fg.PooledHedge()),
    fg.GuardedHedge(threshold=0.2, front=fg.VisibleHedge(np.inf)),
    fg.GuardedHedge(threshold=0.2, front=fg.OrderHedge()),
    fg.FunctionLearner(lambda t, visible: np.eye(visible.shape[1])[visible.sum(axis=0).argmin()]),
    *(base(k) for base in (ksets.HedgeBase, ksets.AdaHedgeBase, ksets.FTRLBase) for k in (1, 2)),
    *ksets.POLICIES.values(),
    ksets.CoverPolicy(1 - K / ITEMS + 0.01 * np.random.default_rng(0).random((ITEMS,) * SHORT)),
]


def descendants(cls):
    return {each for child in cls.__subclasses__() for each in (child, *descendants(child))}


def found():
    """One of each shipped class that needs no arguments. The others must be among the variants."""
    for package in (fg.learners, ksets, fg.regret):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    for cls in sorted(descendants(fg.Learner) | descendants(fg.BaseLearner), key=lambda cls: cls.__name__):
        is_shipped = cls.__module__.startswith("fgraph.") and not cls.__name__.startswith("_")
        if not is_shipped or inspect.isabstract(cls) or cls is ksets.Policy:
            continue
        if all(each.default is not each.empty for each in inspect.signature(cls).parameters.values()):
            yield cls()
        else:
            assert any(type(each) is cls for each in VARIANTS), f"list an example of {cls.__name__} in VARIANTS"


SHIPPED = list({repr(each): each for each in [*found(), *VARIANTS]}.values())
EVERY = [each for each in SHIPPED if not isinstance(each, ksets.Policy)]  # a policy is tuned to a game, not a graph
POLICIES = [each for each in SHIPPED if isinstance(each, ksets.Policy)]
RULES = [each for each in EVERY if isinstance(each, fg.BaseLearner)]
LEARNERS = [each for each in EVERY if isinstance(each, fg.Learner)] + [fg.FlowHedge(rule) for rule in RULES]


def test_the_walk_finds_the_learners_and_rules_of_every_package():
    names = {type(each).__name__ for each in EVERY}
    assert {"Hedge", "Heat", "HedgeBase", "FTRLBase", "LeaderHedge", "HeatLearner", "SpectralLearner"} <= names


@pytest.mark.parametrize("learner", EVERY, ids=str)
def test_no_leak_live_as_in_replay_and_within_the_guarantee(learner):
    assert fg.check_learner(learner, trials=20).passed >= 2


@pytest.mark.parametrize("learner", [each for each in LEARNERS if type(each) is not fg.FunctionLearner], ids=str)
def test_a_saved_run_resumes_exactly(tmp_path, learner):
    graph = fg.batched(8, [2, 1, 2, 3]) if type(learner) is not fg.RestartingHedge else fg.delayed(8, 0)
    losses = np.random.default_rng(0).random((8, learner.picks + 1))
    live = fg.LivePlay(graph, losses.shape[1], learner)
    for t in range(4):
        live.predict(t)
        live.observe(t, losses[t])
    live.predict(4)
    fg.save(live, tmp_path / "live")
    resumed = fg.load(tmp_path / "live")
    for t in range(5, 8):
        for each in (live, resumed):
            each.observe(t - 1, losses[t - 1])
        assert resumed.predict(t).tobytes() == live.predict(t).tobytes()


ON_RANDOM_GRAPHS = [
    (None, KINDS),
    (fg.OrderHedge(fg.AdaHedge()), KINDS),
    (fg.FlowHedge(fg.AdaHedge()), TRANSITIVE),
    (fg.GuardedHedge(threshold=0.2), ["arrival"]),
]


@pytest.mark.parametrize(("learner", "kinds"), ON_RANDOM_GRAPHS, ids=lambda each: str(each)[:24])
@settings(max_examples=20)
@given(st.data())
def test_on_random_graphs_no_hidden_loss_changes_a_bit(learner, kinds, data):
    graph, rng = data.draw(graphs(kinds, 8)), np.random.default_rng(data.draw(st.integers(0, 10**6)))
    losses, units = rng.beta(0.3, 0.3, (len(graph), rng.integers(1, 6))), learner is not None and learner.scale_free
    settings = {"learner": learner and learner.prepare(graph), "loss_range": None if units else (0, 1)}
    run = fg.play(graph, losses, **settings)
    assert run.regret == pytest.approx((run.plays * losses).sum() - losses.sum(axis=0).min(), abs=1e-12)
    assert run.regret <= run.guarantee + 1e-12
    for t, visible in enumerate(sees(graph)):
        changed = np.where(visible[:, None], losses, (1e9 if units else 1) * rng.random(losses.shape))
        assert (fg.play(graph, changed, **settings).plays[t] == run.plays[t]).all()


@pytest.mark.parametrize(("learner", "kinds"), ON_RANDOM_GRAPHS, ids=lambda each: str(each)[:24])
@settings(max_examples=20)
@given(st.data())
def test_exactly_the_open_rounds_can_be_played_in_any_order(learner, kinds, data):
    graph = data.draw(graphs(kinds, 9).filter(lambda each: each.is_acyclic))
    rng, matrix = np.random.default_rng(data.draw(st.integers(0, 10**6))), sees(graph)
    losses = rng.beta(0.3, 0.3, (len(graph), rng.integers(1, 5)))
    live, observed = fg.LivePlay(graph, losses.shape[1], learner), np.zeros(len(graph), bool)
    plays = fg.play(graph, losses, live.learner).plays
    while not observed.all():
        t = rng.choice(np.flatnonzero(~observed))
        if t in live.pending:
            live.observe(t, losses[t])
            observed[t] = True
        elif observed[matrix[t]].all():
            np.testing.assert_allclose(live.predict(t), plays[t], atol=1e-12)
        else:
            with pytest.raises(ValueError, match="has not been observed"):
                live.predict(t)


@pytest.mark.parametrize(
    ("learner", "kinds"), [*ON_RANDOM_GRAPHS, (fg.OrderHedge(), KINDS), (fg.FlowHedge(), TRANSITIVE)]
)
@settings(max_examples=8)
@given(st.data())
def test_the_guarantee_holds_on_every_binary_sequence(learner, kinds, data):
    graph = data.draw(graphs(kinds, 8))
    worst = fg.worst_regret(graph, learner)
    assert worst.regret <= fg.play(graph, worst.losses, learner).guarantee + 1e-12


MODELS = {
    "requests": (ksets.Live, lambda rounds, policy: ksets.replay(rounds, K, None, policy, 0, items=ITEMS)),
    "rewards": (ksets.Live, lambda rounds, policy: ksets.replay_rewards(rounds, K, None, policy, 0)),
    "contacts": (ksets.LivePairs, lambda rounds, policy: ksets.replay_pairs(rounds, K, policy, 0, items=ITEMS)),
    "pair rewards": (ksets.LivePairs, lambda rounds, policy: ksets.replay_pair_rewards(rounds, K, policy, 0)),
    "functions": (ksets.LiveSets, lambda rounds, policy: ksets.replay_functions(rounds, K, policy, 0)),
}


CASES = [
    (policy, model)
    for policy, model in itertools.product(POLICIES, MODELS)
    if (model == "functions" or not policy.needs_functions) and not ("rewards" in model and policy.needs_requests)
    if model in ("requests", "functions") or not isinstance(policy, ksets.CoverPolicy)
]
every_case = pytest.mark.parametrize(("policy", "model"), CASES, ids=str)


def horizon(policy):
    return SHORT if isinstance(policy, ksets.CoverPolicy) else ROUNDS


def feedback(policy, model, seed):
    rng, rounds = np.random.default_rng(seed), horizon(policy)
    if model in ("requests", "contacts"):
        contacts = [rng.choice(ITEMS, 2, replace=False, p=[0.1, 0.1, 0.4, 0.1, 0.3]) for _ in range(rounds)]
        return [int(a) if model == "requests" else (int(a), int(b)) for a, b in contacts]
    table = rng.random((rounds, ITEMS)) ** np.arange(1, ITEMS + 1)
    return list(map(ksets.MaxReward, table) if model == "functions" else table)


def start(policy, model):
    return MODELS[model][0](ITEMS, K, policy, rounds=horizon(policy), dense="rewards" in model, seed=0)


def observe(live, model, told, id=None):
    if "rewards" in model:
        return live.observe_rewards(told, id=id)
    return live.observe(*told, id=id) if model == "contacts" else live.observe(told, id=id)


def test_every_exported_policy_is_found():
    exported = [getattr(ksets, name) for name in ksets.__all__]
    policies = {cls for cls in exported if inspect.isclass(cls) and issubclass(cls, ksets.Policy)}
    assert policies == {*map(type, POLICIES), ksets.Policy}


@every_case
def test_later_rounds_change_nothing_earlier(policy, model):
    rounds, half = feedback(policy, model, 0), horizon(policy) // 2
    first, second = (
        MODELS[model][1](each, policy) for each in (rounds, rounds[:half] + feedback(policy, model, 1)[half:])
    )
    assert (first.expected_hits[:half] == second.expected_hits[:half]).all()
    assert (first.drawn_hits[:half] == second.drawn_hits[:half]).all()
    assert first.summary() != second.summary()


@every_case
def test_a_replay_equals_live_play_and_keeps_its_guarantee(policy, model):
    rounds, live = feedback(policy, model, 0), start(policy, model)
    run, earned = MODELS[model][1](rounds, policy), [observe(live, model, told) for told in rounds]
    if model != "requests":  # a served trace lays the items out by count, so it draws other sets
        assert earned == pytest.approx(run.drawn_hits if run.union_hits is None else run.union_hits)
    if model != "functions":
        assert (live.regret, live.guarantee) == pytest.approx((run.regret, run.guarantee), abs=1e-9)
    assert run.guarantee is None or run.regret <= run.guarantee


@every_case
def test_a_saved_or_copied_policy_resumes_with_its_pending_rounds(tmp_path, policy, model):
    rounds, live = feedback(policy, model, 0), start(policy, model)

    def play(live, first, last):
        return [(live.predict(t), t >= 3 and observe(live, model, rounds[t - 3], t - 3)) for t in range(first, last)]

    play(live, 0, 6)
    fg.save(live, tmp_path / "live")
    copies = fg.load(tmp_path / "live"), copy.copy(live), pickle.loads(pickle.dumps(live))
    played = play(live, 6, len(rounds))
    for resumed in copies:
        assert type(resumed) is type(live) and resumed.pending == [3, 4, 5]
        assert play(resumed, 6, len(rounds)) == played and resumed.summary() == live.summary()
    assert live.guarantee is None or live.regret <= live.guarantee


@pytest.mark.parametrize("model", MODELS)
def test_a_saved_run_is_whole(tmp_path, model):
    run = MODELS[model][1](feedback(None, model, 0), "uniform")
    fg.save(run, tmp_path / "run")
    loaded = fg.load(tmp_path / "run")
    assert loaded.summary() == run.summary() and loaded.best == run.best and loaded.to_frame().equals(run.to_frame())
    assert model != "functions" or loaded.regret_frame(3).equals(run.regret_frame(3))
