"""What every learner and rule promises. They are found by walking the subclasses, so a new one is checked unasked."""

import inspect
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import KINDS, TRANSITIVE, graphs, sees

import fgraph as fg

ksets = import_module("fgraph.ksets")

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
]


def descendants(cls):
    return {each for child in cls.__subclasses__() for each in (child, *descendants(child))}


def found():
    """The k-set policies are tuned to a game and not to a graph; test_contract_ksets.py finds those."""
    for cls in sorted(descendants(fg.Learner) | descendants(fg.BaseLearner), key=lambda cls: cls.__name__):
        is_shipped = cls.__module__.startswith("fgraph.") and not cls.__name__.startswith("_")
        if not is_shipped or inspect.isabstract(cls) or issubclass(cls, ksets.Policy):
            continue
        if hasattr(cls, "examples"):
            yield from cls.examples()
        elif all(each.default is not each.empty for each in inspect.signature(cls).parameters.values()):
            yield cls()
        else:
            assert any(type(each) is cls for each in VARIANTS), f"list an example of {cls.__name__} in VARIANTS"


EVERY = list({repr(each): each for each in [*found(), *VARIANTS]}.values())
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
