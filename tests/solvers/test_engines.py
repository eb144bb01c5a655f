import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from reference import TRANSITIVE, graphs
from scipy import sparse

import fgraph as fg
from fgraph.solvers import softmax
from fgraph.solvers.interior import newton, schedule
from fgraph.solvers.interior.frontal import Frontal
from fgraph.solvers.interior.laplacian import SampledLaplacian
from fgraph.solvers.interior.rows import Rows
from fgraph.solvers.interior.schedule import NodeTimes
from fgraph.solvers.interior.skyline import Skyline
from fgraph.solvers.kernel import lean_kernel
from fgraph.solvers.networks import flows
from fgraph.solvers.progress import Progress
from fgraph.solvers.ragged import Lists, first_twins
from fgraph.solvers.search.independent_sets import IndependentSetOracle

SEEDS = st.integers(0, 10**6)


@pytest.mark.parametrize("method", [Skyline, SampledLaplacian, newton.Dense, newton.Augmented])
@given(st.integers(1, 70), SEEDS)
def test_every_factorisation_solves_the_newton_system(method, columns, seed):
    rng = np.random.default_rng(seed)
    minus = np.append(np.arange(columns) - 1, rng.integers(-1, columns, 2 * columns))
    plus = np.append(np.arange(columns), minus[columns:] + rng.geometric(0.2, 2 * columns))
    rows = Rows.differences(minus, plus, columns)
    if method is not SampledLaplacian:
        rows = Rows.of(sparse.vstack([rows.matrix(), sparse.random_array((5, columns), density=0.3, rng=rng)], "csr"))
    matrix, system = rows.matrix().toarray(), method(rows, Progress("test"))
    for _ in range(2):
        scaling, right = 10 ** rng.uniform(-2, 2, len(rows)), rng.standard_normal(columns)
        system.factor(scaling)
        exact = np.linalg.solve(matrix.T * scaling @ matrix, right)
        np.testing.assert_allclose(system.solve(right.copy(), 1e-10), exact, atol=1e-7 * np.abs(exact).max())


@pytest.mark.parametrize("decades", [1, 5])
@given(st.integers(1, 120), st.sampled_from([0.02, 0.3]), SEEDS)
def test_frontal_elimination_is_accurate_in_energy_although_single_precision(decades, columns, locality, seed):
    rng = np.random.default_rng(seed)
    minus = np.append(np.arange(columns) - 1, rng.integers(-1, columns, 2 * columns))
    plus = np.append(np.arange(columns), minus[columns:] + rng.geometric(locality, 2 * columns))
    rows = Rows.differences(minus, plus, columns)
    matrix, system = rows.matrix().toarray(), Frontal(rows, Progress("test"))
    for _ in range(2):
        roots, target = 10 ** rng.uniform(-decades, decades, len(rows)), rng.standard_normal(len(rows))
        system.factor(roots**2)
        scaled = matrix * roots[:, None]
        basis = np.linalg.qr(scaled[by_weight := np.argsort(-roots)])[0]
        error = (scaled @ system.solve(scaled.T @ target, 0))[by_weight] - basis @ (basis.T @ target[by_weight])
        assert np.linalg.norm(error) < 1e-4 * np.linalg.norm(target)


def test_weights_beyond_single_precision_give_no_direction_rather_than_a_wrong_one():
    rows, ds = Rows.differences(np.arange(-1, 3), np.arange(4), 3), np.empty(4)
    system = newton.newton_system(rows, Progress("test"), is_rough=True)
    for heaviest, expected in (1e20, [0, 2 / 3, -1 / 3, -1 / 3]), (1e40, [np.nan] * 4):
        system.factor(np.array([heaviest, 1, 1, 1]))
        system.step(np.array([0, 1.0, 0, 0]), 1e-9, ds)
        np.testing.assert_allclose(ds, expected, atol=1e-6)


def test_a_window_is_solved_without_frontal_elimination(monkeypatch):
    """With it, a window of ten million rounds stalls at a gap of 3e-8. That size is in benchmarks/solver.py."""
    monkeypatch.setattr(newton, "Frontal", lambda *arguments: pytest.fail("frontal elimination was tried"))
    assert fg.lower_bound(fg.bounded_recall(200_000, 30), tol=2e-10).converged


@given(st.integers(3, 60), SEEDS)
def test_a_mended_step_keeps_durations_positive_and_consistent_with_node_times(rounds, seed):
    rng = np.random.default_rng(seed)
    program = NodeTimes(fg.random_partial_order(rounds, 0.3, seed).network, np.ones(rounds)).program
    matrix, s = program.rows.matrix().toarray(), program.start.copy()
    program.mended_step(s, matrix @ (30 * rng.standard_normal(matrix.shape[1])))
    directions = np.column_stack([matrix, program.start])
    assert (s > 0).all()
    np.testing.assert_allclose(directions @ np.linalg.lstsq(directions, s)[0], s, atol=1e-8)


def test_cautious_steps_take_over_from_bold_ones_that_go_nowhere(monkeypatch):
    graph = fg.delayed(300, np.random.default_rng(0).integers(0, 9, 300))
    expected, calls = fg.upper_bound(graph).value, []
    monkeypatch.setattr(schedule, "_step", lambda *arguments: calls.append(1))
    assert fg.upper_bound(graph).value == pytest.approx(expected, rel=2e-8)
    assert 0 < len(calls) < 30


@given(st.lists(st.sets(st.integers(0, 5), max_size=3), min_size=6, max_size=40))
def test_first_twins_equal_brute_force(sets):
    lists = Lists.of([np.array(sorted(each), np.int32) for each in sets])
    assert first_twins(lists.owners, lists.members, len(sets)).tolist() == [sets.index(each) for each in sets]


def vector_steps(values, rate, play, totals):
    softmax.assign(play, values)
    paid = softmax.accumulate(totals, 0.5, values, play)
    softmax.add_scaled(totals[: len(play)], 3.0, values)
    softmax.lower(totals, len(play), softmax.least_of(values, len(values)))
    return paid, softmax.weigh(values, rate, play), softmax.excess_paid(values, 0.25, play), softmax.decay(rate)


compiled_steps = lean_kernel(vector_steps)


@pytest.mark.parametrize("rate", [0.0, 0.3, 50.0, 1e4])
@given(st.integers(1, 40), SEEDS)
def test_the_compiled_softmax_equals_numpy(rate, actions, seed):
    totals, play = 20 * np.random.default_rng(seed).random(actions), np.empty(actions)
    compiled_steps(totals, rate, play, np.zeros(actions + 1))
    weights = np.exp(-rate * (totals - totals.min()))
    np.testing.assert_allclose(play, weights / weights.sum(), rtol=1e-14, atol=1e-300)


@pytest.mark.parametrize("actions", range(1, 10))
@pytest.mark.parametrize("form", [lambda x: x[:-1], lambda x: x[::2], lambda x: (9 * x).astype(int)])
def test_the_vector_instructions_equal_their_python_forms_and_stay_in_bounds(actions, form):
    values, results = form(np.random.default_rng(actions).random(40))[:actions], []
    for steps in (vector_steps, compiled_steps):
        play, totals = np.ones((2, actions + 4))
        results.append([*steps(values, 0.7, play[:actions], totals), *play, *totals])
    np.testing.assert_allclose(*results, rtol=1e-13, atol=1e-14)


@given(graphs(TRANSITIVE, 30), st.integers(0, 200))
def test_a_rounded_flow_splits_into_orders(graph, extra):
    network, flow = graph.network, fg.upper_bound(graph).cover.flow
    units = math.ceil(20 / flow[: len(graph)].min()) + extra
    rounded = flows.rounded_flow(network, flow, units, np.ones(len(graph), bool))
    assert rounded.min() >= 0
    np.testing.assert_allclose(rounded[: len(graph)], units * flow[: len(graph)], rtol=0.15)
    paths, sizes = flows.decompose(network, rounded, 10**6)
    assert sizes.sum() == units
    assert graph.are_orders(paths)
    assert (paths.totals(sizes, len(graph)) == rounded[: len(graph)]).all()


@given(graphs(TRANSITIVE, 30), st.integers(0, 200))
def test_a_flow_rounded_to_few_units_is_refused_or_holds_every_round(graph, extra):
    network, flow = graph.network, fg.upper_bound(graph).cover.flow
    units = math.ceil(1 / flow[: len(graph)].min()) + extra
    rounded = flows.rounded_flow(network, flow, units, np.ones(len(graph), bool))
    assume(rounded is not None)
    balance = np.bincount(network.head, rounded, network.nodes) - np.bincount(network.tail, rounded, network.nodes)
    assert balance.tolist() == [-units, *[0] * (network.nodes - 2), units]
    assert rounded.min() >= 0 and rounded[: len(graph)].min() >= 1


def test_a_basis_stays_small_where_many_losses_never_arrive():
    rng = np.random.default_rng(99)
    graph = fg.delayed(5000, np.where(rng.random(5000) < 0.2, np.inf, rng.integers(0, 21, 5000)))
    working, proved = fg.OrderHedge().prepare(graph).basis, fg.order_basis(graph)
    assert len(working.cover.orders.members) < 1.3 * len(proved.cover.orders.members)


def test_too_few_units_are_infeasible_and_not_a_crash():
    graph = fg.delayed(12, 3)
    assert flows.rounded_flow(graph.network, fg.upper_bound(graph).cover.flow, 3, np.ones(12, bool)) is None


@pytest.mark.parametrize("seed", range(3))
def test_the_pricing_oracles_equal_enumeration_beyond_one_machine_word(seed):
    graph, rng = fg.random_dag(70, 0.7, seed), np.random.default_rng(seed)
    gains, prices = rng.random(70), rng.random(70) / 30
    near = graph.matrix().toarray() + np.eye(70)

    def profit(chosen):
        return gains[chosen].sum() - prices @ near[:, chosen].any(axis=1)

    apart = nx.complement(nx.Graph(graph.to_networkx()))
    profits = {tuple(sorted(chosen)): profit(chosen) for chosen in nx.enumerate_all_cliques(apart)}
    oracle = IndependentSetOracle(graph.sees, closed=True)
    search = oracle.better(gains, prices, 0.0, 5, Progress("test"))
    assert search.bound == pytest.approx(max(profits.values()))
    assert profits[tuple(search.cliques[-1])] == pytest.approx(search.bound)
    nearby = oracle.nearby(Lists.of(np.arange(70)[:, None]), gains, prices, 0.5, Progress("test"))
    assert nearby
    assert all(profits[tuple(chosen)] > 0.5 for chosen in nearby)
