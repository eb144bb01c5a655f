"""Every stored form against the dense matrix of its definition."""

import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import KINDS, TRIANGLE, is_order, random_graph, sees

import fgraph as fg
from fgraph.graphs.composite import CompositeGraph
from fgraph.graphs.expiring import ExpiringGraph
from fgraph.graphs.general import GeneralGraph
from fgraph.graphs.global_rounds import GlobalRoundsGraph
from fgraph.graphs.periodic import PeriodicGraph
from fgraph.graphs.views import EditedGraph, Subgraph
from fgraph.solvers.ragged import Lists

SEEDS = st.integers(0, 10**6)


def plain(rng, rounds):
    graph = random_graph(rng.choice(KINDS), rounds, int(rng.integers(10**6)))
    return graph, sees(graph)


def listed(rng, rounds):
    matrix = (rng.random((rounds, rounds)) < rng.random()) & ~np.eye(rounds, dtype=bool)
    return GeneralGraph(Lists.of([np.flatnonzero(row) for row in matrix])), matrix


def expiring(rng, rounds):
    turn = rng.permutation(rounds)
    first = np.minimum(turn + rng.integers(1, 4, rounds), rounds)
    last = np.minimum(first + rng.integers(-1, 6, rounds), rounds - 1)
    return ExpiringGraph(turn, first, last), (first <= turn[:, None]) & (turn[:, None] <= last)


def composite(rng, rounds):
    outer, between = any_form(rng, int(rng.integers(1, min(rounds, 4) + 1)))
    part = rng.permutation(np.arange(rounds) % len(outer))
    members = [rng.permutation(np.flatnonzero(part == i)) for i in range(len(outer))]
    shapes = {size: any_form(rng, size) for size in sorted(set(map(len, members)))}
    matrix = between[np.ix_(part, part)]
    for each in members:
        matrix[np.ix_(each, each)] = shapes[len(each)][1]
    return CompositeGraph(outer, [shapes[len(each)][0] for each in members], Lists.of(members)), matrix


def periodic(rng, rounds):
    period, t = int(rng.integers(1, min(rounds, 3) + 1)), np.arange(rounds)
    lags = rng.integers(rng.choice([0, 1 - rounds]), rounds, 6)
    lags = lags[lags != 0]
    phases, matrix = rng.integers(0, period, len(lags)), np.zeros((rounds, rounds), bool)
    for phase, lag in zip(phases, lags, strict=True):
        matrix |= (t[:, None] % period == phase) & (t[:, None] - t == lag)
    return PeriodicGraph(rounds, period, phases, lags), matrix


def with_hubs(rng, rounds):
    hubs = np.sort(rng.permutation(rounds)[: rng.integers(rounds)])
    local, others = fg.random_dag(rounds - len(hubs), 0.6, rng), np.delete(np.arange(rounds), hubs)
    matrix = np.tri(rounds, k=-1, dtype=bool)
    matrix[np.ix_(others, others)] = sees(local)
    return GlobalRoundsGraph(local, hubs), matrix


def subgraph(rng, rounds):
    (whole, matrix), chosen = any_form(rng, rounds + 2), rng.permutation(rounds + 2)[:rounds]
    return Subgraph(whole, chosen), matrix[np.ix_(chosen, chosen)]


def edited(rng, rounds):
    (original, matrix), rows = any_form(rng, rounds), np.unique(rng.integers(0, rounds, 2))
    matrix[rows] = listed(rng, rounds)[1][rows]
    return EditedGraph(original, rows, Lists.of([np.flatnonzero(matrix[t]) for t in rows])), matrix


FORMS = [plain, listed, expiring, composite, periodic, with_hubs, subgraph, edited]
every_form = pytest.mark.parametrize("form", FORMS)


def any_form(rng, rounds):
    return rng.choice(FORMS + [plain] * 6)(rng, rounds)


def drawn(form, seed):
    rng = np.random.default_rng(seed)
    return rng, *form(rng, int(rng.choice([1, 2, 4, 6, 7, 9])))


@every_form
@given(SEEDS)
def test_queries(form, seed):
    rng, graph, matrix = drawn(form, seed)
    asked = rng.integers(0, len(graph), 5)
    assert (sees(graph) == matrix).all()
    assert (graph.matrix(asked).toarray() == matrix[asked]).all()
    assert (graph.visible_counts == matrix.sum(axis=1)).all()
    assert (graph.unseen == ~matrix.any(axis=0)).all()
    for values in (rng.normal(size=len(graph)), rng.normal(size=(len(graph), 3))):
        np.testing.assert_allclose(graph.visible_sum(values), matrix @ values, atol=1e-12)
        np.testing.assert_allclose(graph.viewer_sum(values), matrix.T @ values, atol=1e-12)
        greatest = [values[row].max(axis=0, initial=-np.inf) for row in matrix]
        assert (graph.visible_max(values) == greatest).all()
    assert graph.is_acyclic == nx.is_directed_acyclic_graph(nx.DiGraph(matrix))
    if graph.is_acyclic:
        assert sorted(graph.playing_order) == list(range(len(graph)))
        assert not np.triu(matrix[np.ix_(graph.playing_order, graph.playing_order)]).any()


@every_form
@given(SEEDS)
def test_orders(form, seed):
    rng, graph, matrix = drawn(form, seed)
    order, found = [], [[]]
    for t in rng.integers(0, len(graph), 12).tolist():
        place = rng.integers(len(order) + 1)
        longer = [*order[:place], t, *order[place:]]
        lists = Lists.of([np.array(each, int) for each in (*found, longer, order)])
        assert graph.are_orders(lists) == is_order(matrix, longer)
        if is_order(matrix, longer):
            found.append(order := longer)


@every_form
@given(SEEDS)
def test_a_hidden_value_changes_no_bit_of_a_sum(form, seed):
    rng, graph, matrix = drawn(form, seed)
    values, t = rng.random(len(graph)), rng.integers(len(graph))
    assert graph.visible_sum(np.where(matrix[t], values, 1e30))[t] == graph.visible_sum(values)[t]


@every_form
@given(SEEDS)
def test_induced(form, seed):
    rng, graph, matrix = drawn(form, seed)
    chosen = rng.permutation(len(graph))[: rng.integers(len(graph)) + 1]
    part = graph.labelled(tuple("abcdefghi"[: len(graph)])).induced(chosen)
    assert (sees(part) == matrix[np.ix_(chosen, chosen)]).all()
    assert part.labels == tuple("abcdefghi"[t] for t in chosen)


@every_form
@given(SEEDS)
def test_graphs_are_equal_exactly_when_their_edges_are(form, seed):
    rng, graph, matrix = drawn(form, seed)
    assert {graph: 1}[fg.from_mask(matrix)] == 1
    assert graph != graph.labelled(tuple(range(1, len(graph) + 1)))
    if len(graph) > 2:
        t, s, other = rng.permutation(len(graph))[:3]
        changed = matrix.copy()
        changed[t, [s, other]] = ~matrix[t, [s, other]]
        assert not graph.same_edges(fg.from_mask(changed))


@every_form
def test_saving_and_pickling(form, tmp_path):
    graph = form(np.random.default_rng(1), 7)[0].labelled(tuple("abcdefg"))
    fg.save(graph, tmp_path / "graph")
    for copy in (fg.load(tmp_path / "graph"), pickle.loads(pickle.dumps(graph))):
        assert copy.stored_like(graph)
        assert copy == graph


def test_a_power_saves_each_factor_once(tmp_path):
    fg.save(fg.lexicographic(*[TRIANGLE] * 8), tmp_path / "graph")
    assert (tmp_path / "graph").stat().st_size < 100_000


def test_a_round_that_sees_very_many_is_searched():
    graph = fg.remove_edges(fg.delayed(60, 0), [(20, 59), (0, 59)])
    assert [graph.are_orders(Lists.of([[s, 59]])) for s in range(60)] == [s not in (0, 20, 59) for s in range(60)]


def test_a_large_part_of_a_partial_order_stays_a_network():
    graph, chosen = fg.random_partial_order(4000, 0.05, 0, reach=30), np.arange(0, 4000, 2)
    part = graph.induced(chosen)
    assert part.is_transitive
    assert (2 * part.visible(1500)).tolist() == [s for s in graph.visible(3000) if s % 2 == 0]


@pytest.mark.parametrize(
    "build",
    [
        lambda: ExpiringGraph([0, 0], [1, 2], [1, 1]),
        lambda: ExpiringGraph([0, 1], [1, 1], [1, 1]),
        lambda: ExpiringGraph([0, 1], [1, 2], [2, 1]),
        lambda: CompositeGraph(fg.delayed(1, 0), [TRIANGLE], Lists.of([[0, 1, 1]])),
        lambda: CompositeGraph(fg.delayed(2, 0), [TRIANGLE], Lists.of([[0, 1, 2]])),
        lambda: PeriodicGraph(4, 2, [0], [0]),
        lambda: PeriodicGraph(4, 2, [2], [1]),
        lambda: GlobalRoundsGraph(TRIANGLE, [0]),
        lambda: Subgraph(TRIANGLE, [0, 0]),
        lambda: EditedGraph(TRIANGLE, [0], Lists.of([[0]])),
        lambda: TRIANGLE.induced([0, 0]),
        lambda: TRIANGLE.induced([3]),
    ],
)
def test_an_impossible_form_is_refused(build):
    with pytest.raises(ValueError, match=r"must|needs"):
        build()


@given(SEEDS)
def test_a_partial_order_without_short_runs_is_summed_by_chains(seed):
    graph, values = random_graph("transitive", 12, seed), np.random.default_rng(seed).random((12, 2))
    vars(graph)["spans"] = None
    np.testing.assert_allclose(graph.visible_sum(values), sees(graph) @ values)
    np.testing.assert_allclose(graph.viewer_sum(values), sees(graph).T @ values)
