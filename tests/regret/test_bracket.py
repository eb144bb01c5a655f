import math
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from regret import small_graphs

import fgraph as fg
from fgraph.programs import orthogonal_matrices
from fgraph.programs.catalogue import Solves
from fgraph.regret.adversary import SharedCoinAdversary
from fgraph.regret.bracket import bracket_of

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("seed", range(30))
def test_small_games(seed):
    assert list(small_graphs.faults(seed)) == []


@pytest.mark.parametrize(
    ("graph", "actions", "width"),
    [
        (fg.delayed(491, 9), 2, 1.02),
        (fg.batched(1000, 20), 2, 1.02),
        (fg.bounded_recall(1010, 49), 2, 1.02),
        (fg.window(1000, 49), 2, 1.02),
        (fg.longformer(1000, 49, [0, 500], causal=True), 2, 1.02),
        (fg.bounded_recall(1100, 50, delay=5), 2, 1.1),
        (fg.delayed(3000, RNG.integers(0, 21, 3000)), 2, 1.2),
        (fg.delayed(3000, np.floor(5 * RNG.pareto(1.2, 3000))), 2, 1.3),
        (fg.delayed(2000, 9), 10, 1.4),
    ],
    ids=repr,
)
def test_the_width_on_the_classic_families(graph, actions, width):
    assert 1 <= fg.regret_bounds(graph, actions, time_limit=None).width <= width


@pytest.mark.parametrize("actions", [1, 2, 5])
@pytest.mark.parametrize("graph", [fg.delayed(40, 3), fg.window(30, 2), fg.random_dag(25, 0.5, 0)], ids=repr)
@pytest.mark.parametrize("by_round", [False, True])
def test_the_learner_and_the_adversary_prove_the_ends_even_after_saving(tmp_path, graph, actions, by_round):
    loss_range = (-1, np.arange(len(graph)) % 4 - 1) if by_round else (-1, 4)
    solved = fg.regret_bounds(graph, actions, loss_range=loss_range, time_limit=None)
    fg.save(solved, tmp_path / "bracket")
    bounds = fg.load(tmp_path / "bracket")
    bounds.verify()
    assert bounds.floors == solved.floors and bounds.ceilings == solved.ceilings
    assert bounds.adversary.forces == pytest.approx(bounds.lower)
    row = fg.monte_carlo(graph, bounds.adversary, bounds.learner, 40, 0, loss_range=bounds.loss_range).iloc[0]
    assert row["worst"] <= bounds.upper + 1e-9 and row["mean"] + 4 * row["stderr"] >= bounds.lower - 1e-9
    assert math.isnan(row["guarantee"]) or row["guarantee"] == pytest.approx(bounds.upper, rel=2e-3)


def test_ranges_scale_the_bracket_and_follow_labels():
    graph = fg.from_networkx(nx.path_graph("abc", nx.DiGraph))
    plain = fg.regret_bounds(graph)
    for loss_range in (2, 5), (np.full(3, 2), 5):
        assert fg.regret_bounds(graph, loss_range=loss_range).ceilings == pytest.approx(
            {k: 3 * v for k, v in plain.ceilings.items()}
        )
    table = fg.shared_coin_adversary(graph, loss_range=(0, pd.Series({"c": 3, "a": 1, "b": 2}))).losses(0)
    assert table.sum(axis=1).tolist() == [1, 2, 3]
    with pytest.raises(TypeError, match="range"):
        fg.regret_bounds(graph, loss_range=None)


def test_forged_brackets_are_refused():
    graph = fg.random_dag(10, 0.5, seed=0)
    bounds, other = fg.regret_bounds(graph), fg.regret_bounds(fg.delayed(10, 0))
    for forgery in [
        replace(bounds, exact=other.exact),
        replace(bounds, adversaries=other.adversaries),
        replace(bounds, learners=other.learners),
        replace(bounds, adversaries={"one coin": SharedCoinAdversary(graph, np.zeros(10, int))}),
        replace(bounds, bound=replace(bounds.bound, upper=bounds.bound.upper * 0.99)),
        replace(bounds, loss_range=(0, np.arange(10))),
        replace(bounds, actions=3),
    ]:
        with pytest.raises(fg.CertificateError):
            forgery.verify()


def test_programs_that_are_solved_are_reused():
    solves = Solves(fg.random_dag(9, 0.5, seed=0))
    upper, exact = solves.get("upper_bound"), solves.get("minimax_regret")
    bounds = bracket_of(solves, 2, None)
    assert bounds.bound is upper and bounds.exact is exact


def test_no_time_still_gives_a_bracket():
    graph = fg.random_dag(70, 0.5, seed=0)
    hurried, patient = fg.regret_bounds(graph, time_limit=0), fg.regret_bounds(graph, time_limit=None)
    hurried.verify()
    assert 0 < hurried.lower < patient.lower < patient.upper <= hurried.upper


def test_the_orthogonal_floor_has_no_cliff_at_its_size_limit(monkeypatch):
    monkeypatch.setattr(orthogonal_matrices, "MAX_ROUNDS", 70)
    graph, name = fg.random_dag(72, 0.5, seed=0), "orthogonal adversary"
    within, beyond = (fg.regret_bounds(graph.induced(range(size)), time_limit=None) for size in (70, 72))
    beyond.verify()
    assert len(beyond.adversaries[name].blocks) == 2 and beyond.floors[name] >= 0.99 * within.floors[name]


def test_merged_rounds_give_the_exact_regret_of_a_few_long_batches(tmp_path):
    graph, exact = fg.batched(600, [100, 300, 200]), fg.minimax_regret(fg.delayed(3, 0), 3, weights=[100, 300, 200])
    fg.save(fg.regret_bounds(graph, 3), tmp_path / "bracket")
    bounds = fg.load(tmp_path / "bracket")
    bounds.verify()
    assert bounds.lower == pytest.approx(exact.value) and bounds.lower > 1.1 * bounds.floors["shared coins"]
    row = fg.monte_carlo(graph, bounds.adversary, fg.VisibleHedge(0.01), 300, 0).iloc[0]
    assert row["mean"] + 4 * row["stderr"] >= bounds.lower
    with pytest.raises(ValueError, match="independent"):
        replace(bounds.adversary, parts=np.arange(600) % 3).forces  # noqa: B018


def test_a_solved_model_or_biases_become_an_adversary():
    graph, programs = fg.random_dag(9, 0.5, seed=3), fg.programs
    for model, expected in [
        (programs.lower_model(graph), fg.coin_adversary(graph)),
        (programs.orthogonal_model(graph), fg.orthogonal_adversary(graph, tol=1e-8)),
    ]:
        with pytest.raises(ValueError, match="solve"):
            fg.adversary_from(graph, model)
        model.solve()
        assert fg.adversary_from(graph, model).forces == pytest.approx(expected.forces, rel=1e-3)
        with pytest.raises(ValueError, match="another graph"):
            fg.adversary_from(fg.delayed(5, 1), model)
    model = programs.independent_set_model(graph)
    assert model.solve() / 8 <= fg.adversary_from(graph, model).forces <= fg.minimax_regret(graph).value
    assert fg.adversary_from(graph, fg.lower_bound(graph).epsilon).forces == fg.coin_adversary(graph).forces
    assert fg.adversary_from(graph, np.full(9, 50.0)).forces <= fg.minimax_regret(graph).value
    for wrong in [-1.0] * 9, [0.1] * 8, fg.lower_bound(fg.delayed(9, 1)):
        with pytest.raises(ValueError, match=r"biases|another graph"):
            fg.adversary_from(graph, wrong)


@pytest.mark.parametrize("actions", [3, 6])
@pytest.mark.parametrize(
    "make", [fg.coin_adversary, fg.independent_set_adversary, fg.mixture_adversary, fg.orthogonal_adversary]
)
def test_every_adversary_keeps_its_promise_with_more_actions(make, actions):
    graph, loss_range = fg.random_dag(12, 0.5, seed=0), (1, 1 + np.arange(12) % 3)
    adversary = make(graph, actions=actions, loss_range=loss_range)
    assert adversary.losses(0).shape == (12, actions)
    table = fg.monte_carlo(graph, adversary, [fg.VisibleHedge(1), fg.OrderHedge()], 200, 0, loss_range=loss_range)
    assert (table["mean"] + 4 * table["stderr"] >= adversary.forces).all()


def test_ilb_meets_ub_on_long_windows_by_a_mixture():
    for graph in fg.window(2000, 5), fg.window(2000, 2, 7):
        bound = fg.independent_set_bound(graph, weights=1 + np.arange(2000) % 7)
        bound.verify()
    assert fg.independent_set_bound(fg.window(2000, 5)).value == pytest.approx(math.sqrt(2 * 334**2 + 4 * 333**2))
