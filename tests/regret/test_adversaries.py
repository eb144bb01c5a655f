import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import TRANSITIVE, graphs, sees
from scipy.special import ndtr

import fgraph as fg
from fgraph.forecasts.backtesting import suitable_learners


def adversaries(graph):
    makers = [fg.coin_adversary, fg.independent_set_adversary] + [fg.brownian_adversary] * graph.is_transitive
    return [make(graph, **drift) for make in makers for drift in ({}, {"drift": 0})]


@settings(max_examples=5)
@given(graphs(rounds=6))
def test_each_adversary_keeps_its_promise_against_each_learner(graph):
    learners = [*suitable_learners(graph, (0, 1)), fg.OrderHedge(), fg.VisibleHedge(1), fg.MinimaxLearner()]
    tables = [np.stack([x, 1 - x], axis=1) for x in np.arange(2 ** len(graph))[:, None] >> np.arange(len(graph)) & 1]
    prepared = [learner.prepare(graph) for learner in learners]
    regret = np.array([[fg.play(graph, table, learner).regret for table in tables] for learner in prepared])
    rng, draws = np.random.default_rng(0), 800
    for adversary in adversaries(graph):
        drawn = [int(adversary.losses(rng)[:, 0] @ 2 ** np.arange(len(graph))) for _ in range(draws)]
        measured = regret[:, drawn]
        assert (measured.mean(axis=1) + 4 * measured.std(axis=1) / math.sqrt(draws) >= adversary.forces - 1e-9).all()


@given(graphs(rounds=8))
def test_promises_lie_between_the_theorems_and_the_minimax_value(graph):
    exact = fg.minimax_regret(graph).value
    assert all(adversary.forces <= exact + 1e-7 for adversary in adversaries(graph))
    assert fg.coin_adversary(graph).forces >= fg.lower_bound(graph).value / 8 * (1 - 1e-4)
    assert fg.independent_set_adversary(graph).forces >= fg.independent_set_bound(graph).value / 8 * (1 - 1e-4)


@pytest.mark.parametrize("graph", [fg.delayed(9, 2), fg.random_dag(9, 0.5, 3)], ids=repr)
def test_the_noise_has_the_stated_law(graph):
    adversary, rng = fg.independent_set_adversary(graph), np.random.default_rng(0)
    noise = adversary.packing.noise(graph)
    covariance = np.cov([noise.drawn(rng) for _ in range(5000)], rowvar=False)
    np.testing.assert_allclose(covariance.diagonal(), adversary.masses.own, rtol=0.1)
    assert np.abs(covariance[sees(graph)]).max() < 0.03
    assert (adversary.losses(7) == adversary.losses(7)).all()


def test_drift_biases_the_coins_as_stated():
    adversary = fg.coin_adversary(fg.delayed(2500, 0), drift=20)
    shares = np.array([adversary.losses(seed)[:, 0].mean() for seed in range(40)])
    assert np.abs(shares - 0.5).mean() == pytest.approx(ndtr(20 / 50) - 0.5, abs=0.005)
    assert 10 <= (shares > 0.5).sum() <= 30


@given(graphs(rounds=8))
def test_every_argument_of_the_bracket_respects_the_minimax_value(graph):
    bounds, exact = fg.regret_bounds(graph), fg.minimax_regret(graph).value
    bounds.verify()
    assert max(bounds.floors.values()) - 1e-7 <= exact <= min(bounds.ceilings.values()) + 1e-7
    assert bounds.floors[bounds.lower_argument] == pytest.approx(bounds.lower)
    assert bounds.ceilings[bounds.upper_argument] == bounds.upper


@settings(max_examples=20)
@given(graphs(TRANSITIVE, 150))
def test_the_bracket_is_narrow_on_transitive_graphs(graph):
    bounds = fg.regret_bounds(graph, time_limit=0.3 if 12 < len(graph) <= 16 else None)
    assert bounds.lower <= bounds.upper < 1.5 * bounds.lower


@settings(max_examples=15)
@given(graphs(rounds=10), st.integers(3, 1000))
def test_more_actions_force_more_regret(graph, actions):
    actions += 16 * (len(graph) <= 7)  # the exact value for a few actions is slow, and has its own tests
    two, more = fg.regret_bounds(graph), fg.regret_bounds(graph, actions)
    assert two.lower - 1e-9 <= max(more.floors.values()) <= more.upper + 1e-9


@pytest.mark.parametrize("actions", [3, 8])
def test_the_floor_for_many_actions_equals_a_simulation_of_its_argument(actions):
    rounds, draws = 16, 40_000
    noise = np.random.default_rng(0).standard_normal((draws, rounds, (actions + 1) // 2))
    noise = np.concatenate([noise, -noise], axis=2)[:, :, :actions]
    wins = (noise[np.arange(draws), :, noise.sum(axis=1).argmax(axis=1)] > 0).sum(axis=1)
    floor = fg.regret_bounds(fg.delayed(rounds, 0), actions).floors["driftless adversary"]
    assert floor == pytest.approx(wins.mean() - rounds / 2, abs=0.04)


def test_one_action_has_no_regret():
    bounds = fg.regret_bounds(fg.delayed(20, 3), actions=1)
    assert bounds.lower == bounds.upper == 0
