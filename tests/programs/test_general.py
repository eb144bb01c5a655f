"""Weights, modules and the descent, on graphs that are not transitive."""

import math
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from reference import TRIANGLE, graphs, sees

import fgraph as fg
from fgraph.programs import neighborhoods
from fgraph.programs.basis import working_basis
from fgraph.programs.structures import Structure, general, structure_of
from fgraph.programs.structures.composite import NestedCover
from fgraph.programs.structures.order_search import OrthogonalWitness
from fgraph.programs.upper import UpperBound
from fgraph.solvers.progress import Progress
from fgraph.solvers.search.modules import find_modules

SEEDS = st.integers(0, 10**6)


def drawn_weights(rounds, seed):
    """Moderate, with zeros, or spread over many decades."""
    rng = np.random.default_rng(seed)
    weights = 10 ** rng.uniform(*[(-1, 1), (0, 0), (-12, 0)][seed % 3], rounds)
    return weights * (rng.random(rounds) > [0, 0.4][seed // 3 % 2])


def bare(graph):
    return fg.from_adjacency(graph.matrix().T)


@given(graphs(), SEEDS, st.sampled_from(["closed", "open"]))
def test_weighted_programs_equal_brute_force(graph, seed, neighborhood):
    matrix, weights = sees(graph), drawn_weights(len(graph), seed)
    programs = [
        (fg.upper_bound, {}, reference.upper(matrix, weights)),
        (fg.lower_bound, {"neighborhood": neighborhood}, reference.lower(matrix, neighborhood, weights)),
        (
            fg.independent_set_bound,
            {"neighborhood": neighborhood},
            reference.independent(matrix, neighborhood, weights),
        ),
    ]
    for program, options, exact in programs:
        bound = program(graph, weights=weights, **options)
        bound.verify()
        assert bound.value == pytest.approx(exact, rel=1e-5, abs=1e-6 * weights.max())
    basis = fg.order_basis(graph, weights=weights)
    basis.verify()
    assert basis.value == pytest.approx(programs[0][2], rel=1.01e-3, abs=1e-6 * weights.max())


@given(graphs(), SEEDS)
def test_weighted_models_agree(graph, seed):
    weights = drawn_weights(len(graph), 3 * seed)
    upper, lower = fg.upper_bound(graph, weights=weights).value, fg.lower_bound(graph, weights=weights).value
    for form in "compact", "literal":
        assert fg.programs.upper_model(graph, form, weights=weights).solve() == pytest.approx(upper, 1e-5, 1e-6)
        assert fg.programs.dual_model(graph, form, weights=weights).solve() == pytest.approx(upper, 1e-5, 1e-6)
        assert fg.programs.lower_model(graph, form, weights=weights).solve() == pytest.approx(lower, 1e-5, 1e-6)


def test_mu_is_the_derivative_in_the_weights():
    graph, weights = fg.random_dag(15, 0.5, 2), np.linspace(1, 2, 15)
    bound = fg.upper_bound(graph, weights=weights, tol=1e-11)
    nudged = fg.upper_bound(graph, weights=weights + 1e-4 * (np.arange(15) == 6), tol=1e-11)
    assert (nudged.value - bound.value) / 1e-4 == pytest.approx(bound.mu[6], abs=1e-3)


@pytest.mark.parametrize(
    ("weights", "cause"), [([1, -1, 1], "non-negative"), ([1, 1], "3 rounds"), ([1, np.nan, 1], "entry 1")]
)
def test_bad_weights_are_named(weights, cause):
    with pytest.raises(ValueError, match=cause):
        fg.upper_bound(TRIANGLE, weights=weights)


@given(graphs(rounds=3), graphs(rounds=2), graphs(rounds=3), SEEDS)
def test_reduced_solves_equal_brute_force(outer, inner, other, seed):
    built = [fg.lexicographic(outer, inner), fg.series(other, outer, inner), fg.parallel(inner, other, outer)][seed % 3]
    shuffled = np.random.default_rng(seed).permutation(len(built))
    for graph in built, fg.from_mask(sees(built)[np.ix_(shuffled, shuffled)]):
        weights = drawn_weights(len(graph), seed // 3)
        bound, basis = fg.upper_bound(graph, weights=weights), fg.order_basis(graph, weights=weights)
        bound.verify()
        basis.verify()
        assert bound.value == pytest.approx(reference.upper(sees(graph), weights), 1e-5, 1e-6 * weights.max())
        order = fg.heaviest_order(graph, weights)
        assert reference.is_order(sees(graph), order.rounds)
        assert order.weight == pytest.approx(max(weights[each].sum() for each in reference.order_sets(sees(graph))))


@given(graphs(["acyclic", "cyclic"], 12), graphs(rounds=4))
def test_every_module_that_is_found_is_one(outer, inner):
    matrix = sees(graph := fg.lexicographic(outer, inner))
    module = find_modules(graph.edge_lists(), True)
    assert module is not None or len(inner) == 1 or len(outer) == 1
    for number in [] if module is None else range(module.max() + 1):
        for edges in matrix, matrix.T:
            outside = edges[module == number][:, module != number]
            assert (outside == outside[0]).all()


def recall_value(rounds, memory):
    q, r = divmod(rounds, memory + 1)
    return math.sqrt(r * (q + 1) ** 2 + (memory + 1 - r) * q**2)


@pytest.mark.parametrize("given_as", [lambda graph: graph, bare], ids=["built", "bare"])
@pytest.mark.parametrize(
    ("graph", "exact"),
    [
        (fg.lexicographic(*[TRIANGLE] * 6), 3**6 / 2**3),
        (fg.batched(1080, 9, memory=5), 9 * recall_value(120, 5)),
        (fg.series(*[fg.bounded_recall(50, 3)] * 10), math.sqrt(10) * recall_value(50, 3)),
        (fg.series(*[fg.bounded_recall(9, 2)] * 60), math.sqrt(60) * recall_value(9, 2)),
        (fg.parallel(*[TRIANGLE] * 60), 60 * 3 / math.sqrt(2)),
        (fg.longformer(500, 7, [0]), math.hypot(1, recall_value(499, 7))),
        (fg.longformer(200, 3, [0, 77], causal=True), None),
    ],
    ids=["triangles", "batches", "windows", "long series", "side by side", "longformer", "causal"],
)
def test_modules_are_solved_to_full_accuracy(graph, exact, given_as):
    graph = given_as(graph)
    bound, basis = fg.upper_bound(graph), fg.order_basis(graph)
    bound.verify()
    basis.verify()
    assert isinstance(bound.cover, NestedCover)
    assert bound.value == pytest.approx(exact or fg.programs.dual_model(graph).solve(), rel=2e-8)


@given(graphs(rounds=40) | st.builds(fg.bounded_recall, st.integers(1, 60), st.integers(1, 9), delay=st.integers(1, 3)))
def test_without_time_the_orders_are_a_greedy_partition(graph):
    oracle = structure_of(graph).oracle
    orders = oracle.arranged(oracle.partition())
    assert sorted(orders.members) == list(range(len(graph)))
    assert graph.are_orders(orders)
    assert orders.sizes.all()
    fg.upper_bound(graph, time_limit=0).verify()


def test_many_different_small_parts_are_solved_together():
    weights = drawn_weights(1200, 0)
    merged = fg.upper_bound(fg.bounded_recall(600, 3), weights=weights.reshape(-1, 2).sum(axis=1))
    for graph in fg.batched(1200, 2, memory=3), fg.lexicographic(fg.bounded_recall(600, 3), fg.batched(2, 2)):
        bound = fg.upper_bound(graph, weights=weights)
        bound.verify()
        assert not isinstance(bound.cover, NestedCover)
        assert bound.value == pytest.approx(merged.value, rel=2e-8)


def test_a_nested_certificate_is_checked_on_the_users_graph():
    graph = fg.lexicographic(TRIANGLE, TRIANGLE)
    bound, matrix = fg.upper_bound(graph), sees(graph)
    matrix[0, 8] = False
    for forgery in [
        replace(bound, graph=fg.from_mask(matrix)),
        replace(bound, mu=bound.mu * 1.001),
        replace(bound, mu=bound.mu * 1.001, witness=replace(bound.witness, loads=bound.witness.loads * 1.01)),
        replace(bound, cover=replace(bound.cover, which=np.array([0, 0, 5]))),
    ]:
        with pytest.raises(fg.CertificateError):
            forgery.verify()


@given(SEEDS, st.integers(10, 150))
def test_the_oracles_of_an_expiring_log_agree(seed, rounds):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, rounds, rounds)
    end = start + rng.integers(0, 6, rounds)
    graph, x = fg.from_events(start, end, expires=end + rng.integers(0, 25, rounds)), rng.random(rounds)
    order = fg.heaviest_order(graph, x)
    assert reference.is_order(sees(graph), order.rounds)
    assert order.weight == pytest.approx(Structure(graph).oracle.heaviest_weight(x, 0, Progress("test")))
    assert order.weight == pytest.approx(structure_of(graph).heaviest_weight(x))


@pytest.mark.parametrize(
    "graph",
    [
        fg.bounded_recall(300, 12, delay=2),
        fg.drop_edges(fg.bounded_recall(300, 8), 0.1, 0),
        fg.drop_edges(fg.window(150, 4), 0.3, 0),
        fg.agents(nx.cycle_graph(4), 30, 4),
    ],
    ids=["delay", "dropped", "cyclic", "agents"],
)
def test_the_descent_and_the_interior_point_equal_enumeration(graph):
    exact = fg.programs.dual_model(graph).solve()
    for tol in 1e-3, 1e-8:
        bound = fg.upper_bound(graph, tol=tol)
        bound.verify()
        assert bound.lower * (1 - 1e-9) <= exact <= bound.upper * (1 + 1e-9)


@pytest.mark.parametrize("neighborhood", ["closed", "open"])
def test_the_descent_solves_the_lower_bound(neighborhood, monkeypatch):
    graph = fg.random_dag(300, 0.03, 0)
    factorised = fg.lower_bound(graph, neighborhood=neighborhood)
    monkeypatch.setattr(neighborhoods, "fills_in", lambda rows: True)
    monkeypatch.delattr(neighborhoods, "maximize")
    descended = fg.lower_bound(graph, neighborhood=neighborhood, tol=1e-6)
    descended.verify()
    assert descended.value == pytest.approx(factorised.value, rel=1.1e-6)


@pytest.mark.parametrize("neighborhood", ["closed", "open"])
@pytest.mark.parametrize(
    "graph", [fg.bounded_recall(200, 30, delay=3), fg.longformer(200, 25, [0, 90]), fg.random_dag(60, 0.5, 0)], ids=repr
)
def test_runs_of_visible_rounds_give_the_same_lower_bound_as_lists(graph, neighborhood, monkeypatch):
    weights = drawn_weights(len(graph), 3)
    listed = fg.lower_bound(graph, weights=weights, neighborhood=neighborhood)
    for module in general, neighborhoods:
        monkeypatch.setattr(module, "FEW_EDGES", 500)
    monkeypatch.setattr(fg.graphs.base, "BLOCK_EDGES", 500)
    assert (neighborhoods.runs_seen(graph, Progress("test")) is None) == (len(graph) == 60)
    by_runs = fg.lower_bound(graph, weights=weights, neighborhood=neighborhood)
    by_runs.verify(exact=True)
    assert by_runs.value == pytest.approx(listed.value, rel=2e-8)


@pytest.mark.parametrize("solve", [fg.upper_bound, fg.dual_bound, fg.order_basis])
def test_nested_certificates_are_saved(solve, tmp_path):
    result = solve(bare(fg.series(fg.lexicographic(TRIANGLE, TRIANGLE), fg.bounded_recall(9, 2))))
    fg.save(result, tmp_path / "result.fgraph")
    loaded = fg.load(tmp_path / "result.fgraph")
    loaded.verify()
    assert loaded.value == result.value


def test_a_working_basis_needs_no_proof_and_is_the_same_in_every_run():
    graph = fg.random_dag(200, 0.9, 0)
    one, other = working_basis(graph), working_basis(graph)
    assert not one.bound.converged
    assert np.array_equal(one.cover.shares, other.cover.shares)
    assert graph.are_orders(one.cover.orders)


def test_a_search_that_cannot_finish_takes_the_orthogonal_bound():
    graph = fg.random_dag(150, 0.9, 0)
    with Progress("test", time_limit=1e6, work_limit=3e8) as clock:
        bound = UpperBound.of(graph, structure_of(graph).solve_upper(np.ones(150), 1e-8, clock), 1e-8, None)
    assert isinstance(bound.witness, OrthogonalWitness)
    bound.verify()
    with pytest.raises(fg.CertificateError):
        replace(bound, mu=bound.mu * 1.001).verify()
