import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import KINDS, graphs
from scipy import integrate, stats

import fgraph as fg
from fgraph.learners.rules.heat import Heat
from fgraph.programs.covers import FlowCover


def potential(lead, scale):
    return stats.foldnorm.mean(np.abs(lead) / scale, scale=scale) if scale else np.abs(lead)


def test_the_potential_is_the_mean_size():
    integral = integrate.quad(lambda z: abs(0.3 + 0.7 * z) * stats.norm.pdf(z), -12, 12, points=[-3 / 7])[0]
    assert potential(0.3, 0.7) == pytest.approx(integral)


@pytest.mark.parametrize("after", [0, 0.02, 0.4, 1.3])
@pytest.mark.parametrize("weight", [1e-7, 1e-3, 0.3, 2])
def test_a_step_raises_the_potential_most_at_a_tie(weight, after):
    leads, (predict, _, fixed), play, slopes = np.linspace(-4, 4, 161), Heat().kernels(2), np.empty(2), []
    for lead in leads:
        predict(fixed, np.array([lead]), weight, float(after), play)
        slopes.append(play[1] - play[0])
    for before in (0, 0.01, 0.4, 0.5, 1.3, 3):
        allowed = max(0, potential(weight, after) - potential(0, before))
        for y in (-1, -0.3, 0, 1):
            rise = potential(leads + weight * y, after) - potential(leads, before) - weight * y * np.array(slopes)
            assert rise.max() <= allowed + 1e-12


@settings(max_examples=25)
@given(graphs(KINDS, 7))
def test_the_worst_case_lies_between_the_minimax_value_and_the_guarantee(graph):
    learner = fg.HeatLearner().prepare(graph)
    guarantee = learner.guarantee(graph, 2)
    assert fg.minimax_regret(graph).lower - 1e-9 <= fg.worst_regret(graph, learner).regret <= guarantee + 1e-9
    assert guarantee <= 1.002 * fg.upper_bound(graph).value / math.sqrt(math.pi)


@settings(max_examples=25)
@given(graphs(["arrival", "transitive"], 7), st.integers(0, 10**6))
def test_any_flow_will_do(graph, seed):
    flow = graph.network.unit_flow(np.random.default_rng(seed).random(graph.network.arcs) ** 4)
    heat, hedge = (fg.FlowHedge(base, cover=FlowCover(flow)) for base in (Heat(), fg.Hedge()))
    assert fg.worst_regret(graph, heat).regret - 1e-9 <= heat.guarantee(graph, 2) < hedge.guarantee(graph, 2)


def mean_size_of_walk(steps):
    return np.abs(2 * np.arange(steps + 1) - steps) @ stats.binom.pmf(np.arange(steps + 1), steps, 0.5)


@pytest.mark.parametrize("graph", [fg.delayed(2000, 19), fg.batched(2000, 20)], ids=["delay", "batches"])
def test_the_guarantee_is_within_a_percent_of_what_shared_coins_force(graph):
    forced = 20 * mean_size_of_walk(100) / 2
    for solved in fg.upper_bound(graph), fg.order_basis(graph):
        assert forced <= fg.HeatLearner.on(solved).guarantee(graph, 2) <= 1.01 * forced


@pytest.mark.parametrize("graph", [fg.delayed(60, 2), fg.parallel(*[fg.delayed(30, 0)] * 2), fg.bounded_recall(60, 9)])
def test_defaults_take_it_for_two_actions(graph):
    heat, run = fg.HeatLearner().guarantee(graph, 2), fg.play(graph, np.zeros((60, 2)))
    assert run.guarantee == pytest.approx(2 * heat + 3 if graph.kind == "arrival" else heat)
    assert fg.LivePlay(graph, 2).guarantee == run.guarantee


def test_other_numbers_of_actions_are_refused():
    with pytest.raises(ValueError, match="two actions, not 3"):
        fg.play(fg.delayed(3, 0), np.zeros((3, 3)), fg.HeatLearner())
